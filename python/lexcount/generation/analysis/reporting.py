"""`report_sweeps`: generated texts against human text of the same length."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from lexcount.counting import read
from lexcount.errors import UnsupportedError, UsageError
from lexcount.generation.analysis.curves import Curve, make_curve
from lexcount.generation.analysis.gathering import Source, gather
from lexcount.generation.analysis.measuring import measure
from lexcount.generation.analysis.order import HUMAN_ORDER, human_order
from lexcount.generation.analysis.view import describe_report
from lexcount.generation.protocol import whole_number
from lexcount.laws.baselines import Baseline, human_baseline
from lexcount.laws.baselines.lookup import language_code
from lexcount.result import Result, Section


@dataclass(frozen=True)
class SweepReport(Result):
    tokenizer: str
    length: int
    include_prompt: bool
    human: Baseline | None
    human_order: tuple[float, float] | None  # the band, at the texts' median number of words
    sweeps: list[Curve]
    notes: list[str]

    def section(self) -> Section:
        return describe_report(self.sweeps, self.human, self.human_order, self.notes)


def report_sweeps(
    sources: Source | Sequence[Source],
    *,
    tokenizer: str = "tekken",
    keep_case: bool = False,
    language: str = "en",
    reference: Source | Sequence[Source] | None = None,
    length: int | None = None,
    include_prompt: bool = False,
    field: str = "text",
    encoding: str | None = None,
    threads: int | None = None,
) -> SweepReport:
    """R, MAPE, α and β by temperature, for sweeps' folders and JSON Lines files side by side.

    Human text is the shipped baseline for `language`, or else the `reference` texts.
    """
    places = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not places:
        raise UsageError("name at least one sweep")
    if length is not None:
        whole_number("length", length, least=2)
    if not reference:
        language_code(language)
    series = gather(places, field, encoding)
    records = [one.records for one in series]
    measured = measure(records, tokenizer, keep_case, length, include_prompt, threads)
    notes = [
        f"Every text is cut to {measured.length:,} tokens ({measured.tokenizer}), "
        f"{'with' if include_prompt else 'without'} its prompt."
    ]
    books = None
    if reference:
        by_file = read(
            reference,
            by="file",
            tokenizer=tokenizer,
            keep_case=keep_case,
            encoding=encoding,
            threads=threads,
        )
        books = list(by_file.values())
    try:
        human = human_baseline(
            measured.length, tokenizer=measured.tokenizer, language=language, reference=books
        )
        notes.append(f"The human band holds 95% of stretches from {human.name}.")
    except UnsupportedError as error:
        human = None
        notes.append(f"There is no human band: {error}.")
    texts = [text for one in measured.series for text in one]
    if short := sum(text.laws is None for text in texts):
        notes.append(f"Left out as shorter: {short:,} of {len(texts):,} texts; see --length.")
    if any(text.laws and text.laws.mape is None for text in texts):
        notes.append("MAPE is left blank where half the texts or more repeat too little to fit it.")
    words = median(text.texture.n_words for text in texts if text.texture)
    low, _, high = human_order(words)
    return SweepReport(
        tokenizer=measured.tokenizer,
        length=measured.length,
        include_prompt=include_prompt,
        human=human,
        human_order=(low, high) if words >= HUMAN_ORDER[0][0] else None,
        sweeps=[make_curve(*pair, human) for pair in zip(series, measured.series, strict=True)],
        notes=notes,
    )
