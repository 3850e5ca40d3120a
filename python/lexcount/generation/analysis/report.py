"""`report_sweeps`: generated texts against human text of the same length."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median

from lexcount.counting import read
from lexcount.data.scores import HUMAN_ORDER, human_order
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.generation.analysis.curves import MEANS, NULL_MODEL, Curve, make_curve, values_of
from lexcount.generation.analysis.series import Source, gather, measure_texts
from lexcount.generation.analysis.view import describe_report
from lexcount.generation.sweep.protocol import whole_number
from lexcount.laws.baselines import Baseline, human_baseline
from lexcount.laws.baselines.table import language_code
from lexcount.result import Estimate, EstimateRow, Interval, Result, Section


@dataclass(frozen=True)
class SweepReport(Result):
    """Generated text against human text. `sweeps` has a curve for each source and sampler."""

    law = "sweep"
    tokenizer: str
    length: int
    include_prompt: bool
    human: Baseline | None
    human_order: tuple[float, float] | None  # the band, at the texts' median number of words
    sweeps: list[Curve]
    notes: list[str]

    @property
    def verdict(self) -> str:
        if len(self.sweeps) == 1:
            return self.sweeps[0].verdict
        return "\n".join(f"{curve.label}: {curve.verdict}" for curve in self.sweeps)

    def estimate_rows(self) -> Iterator[EstimateRow]:
        """A curve's findings, which are temperatures, and then its means at each temperature."""

        def row(
            group: str,
            temperature: str | None,
            name: str,
            value: float,
            ends: tuple[float, float] | None,
            n_texts: int,
        ) -> EstimateRow:
            estimate = Estimate(value, ends and Interval(*ends, NULL_MODEL), n_texts * self.length)
            return EstimateRow(
                self.law, name, estimate, {"group": group, "temperature": temperature}
            )

        for curve in self.sweeps:
            label, n_texts = curve.label, sum(point.texts for point in curve.temperatures)
            if curve.crossing is not None:
                yield row(label, None, "crossing", curve.crossing, curve.crossing_interval, n_texts)
            for name, found in (("R_peak", curve.R_peak), ("mape_minimum", curve.mape_minimum)):
                if found:
                    yield row(label, None, name, found.temperature, found.interval, n_texts)
            for point, name in product(curve.temperatures, MEANS):
                if (mean := getattr(point, name)) is not None:
                    at, ends = f"{point.temperature:.10g}", point.intervals.get(name)
                    n_known = len(values_of(curve.texts[point.temperature], name))
                    yield row(label, at, name, mean, ends, n_known)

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

    Parameters
    ----------
    sources
        Folders that `sweep` wrote, or JSON Lines files whose rows have a text and a `temperature`.
    tokenizer, keep_case
        How every text is cut into tokens, as for `count`.
    language
        The language of the shipped human baseline.
    reference
        Your own human text, in place of that baseline.
    length
        How many tokens of each text to measure. The default is what nearly all of them have.
    include_prompt
        Whether a text is measured with its prompt.
    field
        The field that holds the text in a JSON Lines file.
    encoding
        That of files without a byte order mark. The default is UTF-8.
    threads
        The default is all cores.

    Returns
    -------
    SweepReport
        Its `sweeps` lists the curves, each with its means by temperature and the temperatures
        that are `human_like`. `estimates()` has the same numbers as one table.

    Example
    -------
    >>> report = lexcount.report_sweeps(["runs/base", "runs/instruct"])
    >>> report.sweeps[0].human_like
    [0.9]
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
    measured = measure_texts(records, tokenizer, keep_case, length, include_prompt, threads)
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
        notes.append(
            f"Left out as shorter: {short:,} of {len(texts):,} texts; see {keyword('length')}."
        )
    if any(text.laws and text.laws.mape is None for text in texts):
        notes.append("MAPE is left blank where half the texts or more repeat too little to fit it.")
    words = median(text.word_order.n_words for text in texts if text.word_order)
    low, _, high = human_order(words).tolist()
    return SweepReport(
        tokenizer=measured.tokenizer,
        length=measured.length,
        include_prompt=include_prompt,
        human=human,
        human_order=(low, high) if words >= HUMAN_ORDER[0][0] else None,
        sweeps=[make_curve(*pair, human) for pair in zip(series, measured.series, strict=True)],
        notes=notes,
    )
