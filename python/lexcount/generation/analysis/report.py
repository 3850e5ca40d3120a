"""`report_sweeps`: generated texts against human text of the same length."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median
from typing import TYPE_CHECKING

from lexcount.backends import backend
from lexcount.data.scores import HUMAN_ORDER, SURE_ORDER, human_order
from lexcount.errors import InputError, UnsupportedError, UsageError, keyword
from lexcount.generation.analysis.curves import NULL_MODEL, Curve, make_curve
from lexcount.generation.analysis.differences import CurveDifference, curve_differences
from lexcount.generation.analysis.figures import Cohort
from lexcount.generation.analysis.imported import Importer
from lexcount.generation.analysis.judging import Standard
from lexcount.generation.analysis.lengths import choose_lengths
from lexcount.generation.analysis.norms import Range
from lexcount.generation.analysis.phrases import overused_phrases
from lexcount.generation.analysis.reference import HumanText, OwnText
from lexcount.generation.analysis.rows import text_rows
from lexcount.generation.analysis.series import Series, Source, gather
from lexcount.generation.analysis.texts import (
    MEANS,
    ReadText,
    Setting,
    by_temperature,
    measure_setting,
    tokenise_records,
    values_of,
)
from lexcount.generation.analysis.variety import DISTINCT
from lexcount.generation.analysis.view import describe_report
from lexcount.generation.sweep.protocol import whole_number
from lexcount.laws.baselines import Baseline
from lexcount.laws.baselines.table import language_code
from lexcount.parallel import parallel_map, phase, using_threads
from lexcount.result import Estimate, EstimateRow, Interval, Result, Section, hidden

if TYPE_CHECKING:
    import pyarrow as pa

_LENGTH_FOR_LAWS = 2000  # tokens, which long-range correlation needs


@dataclass(frozen=True)
class SweepReport(Result):
    """Generated text against human text. `sweeps` has a curve for each source and sampler."""

    law = "sweep"
    tokenizer: str
    length: int  # a curve of much shorter texts has its own, and its own `human`
    include_prompt: bool
    human: Baseline | None
    human_order: tuple[float, float] | None  # the band, at the texts' median number of words
    sweeps: list[Curve]
    differences: list[CurveDifference]
    notes: list[str]
    standards: dict[int, Standard] = hidden()  # by length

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
            tokens: int,
        ) -> EstimateRow:
            estimate = Estimate(value, ends and Interval(*ends, NULL_MODEL), tokens)
            return EstimateRow(
                self.law, name, estimate, {"group": group, "temperature": temperature}
            )

        for curve in self.sweeps:
            label, tokens = curve.label, curve.length * sum(p.texts for p in curve.temperatures)
            if curve.crossing is not None:
                yield row(label, None, "crossing", curve.crossing, curve.crossing_interval, tokens)
            for name, found in (("R_peak", curve.R_peak), ("mape_minimum", curve.mape_minimum)):
                if found:
                    yield row(label, None, name, found.temperature, found.interval, tokens)
            for point, name in product(curve.temperatures, (*MEANS, *DISTINCT)):
                if (mean := getattr(point, name)) is not None:
                    at, ends = f"{point.temperature:.10g}", point.intervals.get(name)
                    n_known = len(values_of(curve.texts[point.temperature], name)) or point.texts
                    yield row(label, at, name, mean, ends, n_known * curve.length)

    def texts(self) -> pa.Table:
        """An Arrow table with one row a text: its setting, its kind and its measures."""
        return text_rows(self.sweeps)

    def save_texts(self, path: str | os.PathLike[str]) -> None:
        """Write `texts()` as .csv, .tsv, .jsonl or .parquet."""
        backend("storage.saving").save_table(self.texts(), path)

    def section(self) -> Section:
        cohorts = []
        for length, standard in self.standards.items():
            curves = [curve for curve in self.sweeps if curve.length == length]
            cohorts.append(Cohort(curves, standard, _order_band(curves, standard)))
        return describe_report(self.sweeps, cohorts, self.differences, self.notes)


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
    by: str | Sequence[str] | None = None,
    encoding: str | None = None,
    threads: int | None = None,
) -> SweepReport:
    """At which temperatures a model writes like a person, for sweeps and JSON Lines files.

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
        The field that holds the text in a JSON Lines file; a dotted path leads into it.
    by
        Fields of such a file whose values each get a curve, as its models and samplers do.
    encoding
        That of files without a byte order mark. The default is UTF-8.
    threads
        The default is all cores.

    Returns
    -------
    SweepReport
        Its `sweeps` lists the curves, each with its means by temperature and the temperatures
        that are `human_like`. `differences` tests whether two curves differ. `estimates()` has
        the means as one table, and `texts()` a row for each text.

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
    importer = Importer(field, [by] if isinstance(by, str) else list(by or ()), encoding)
    with using_threads(threads):
        series = gather(places, importer)
        records = [one.records for one in series]
        name, texts = tokenise_records(records, tokenizer, keep_case, include_prompt)
        sizes = [text.n_tokens for own in texts for text in own]
        if max(sizes) < (length or 2):
            raise InputError(
                f"the texts are too short to measure at {length or 2:,} tokens: they have "
                f"{min(sizes):,} to {max(sizes):,}"
            )
        human = (
            OwnText(reference, encoding, tokenizer, keep_case, max(sizes))
            if reference
            else HumanText(name, language)
        )
        lengths = [length] * len(series) if length else choose_lengths(texts, human.norms)
        notes = [*_length_notes(series, lengths, name, include_prompt), *importer.notes]
        if reference and language != "en":
            notes.append(f"With {keyword('reference')}, {keyword('language')} plays no part.")
        if field != "text" and all(map(os.path.isdir, places)):
            notes.append(f"In a sweep's folder, {keyword('field')} plays no part.")
        standards = {n: _standard(human, n, notes) for n in sorted(set(lengths), reverse=True)}
        with phase("Measuring texts", len(sizes), "texts") as advance:
            curves = [
                _curve(one, own, standards[n], human, advance)
                for one, own, n in zip(series, texts, lengths, strict=True)
            ]
    longest = max(lengths)
    return SweepReport(
        tokenizer=name,
        length=longest,
        include_prompt=include_prompt,
        human=standards[longest].human,
        human_order=_order_band(
            [curve for curve in curves if curve.length == longest], standards[longest]
        ),
        sweeps=curves,
        differences=curve_differences(curves),
        notes=notes + list(_notes(curves, human)),
        standards=standards,
    )


def _standard(human: HumanText, length: int, notes: list[str]) -> Standard:
    try:
        baseline = human.baseline(length)
        notes.append(f"The human band holds 95% of stretches from {baseline.name}.")
    except UnsupportedError as error:
        baseline = None
        notes.append(f"There is no human band at {length:,} tokens: {error}.")
    return Standard(length, baseline, human.norms)


def _curve(
    series: Series,
    texts: Sequence[ReadText],
    standard: Standard,
    human: HumanText,
    advance: Callable[[int], None],
) -> Curve:
    def measure(group: Sequence[ReadText]) -> Setting:
        setting = measure_setting(group, standard.length, standard.least_order)
        advance(len(group))
        return setting

    groups = by_temperature(texts)
    settings = dict(zip(groups, parallel_map(measure, groups.values()), strict=True))
    measured = [text for setting in settings.values() for text in setting.texts]
    rate = human.norms.phrase_rate if human.norms else None
    phrases = overused_phrases(measured, human.phrases, rate)
    return make_curve(series, settings, standard, phrases)


def _order_band(curves: Sequence[Curve], standard: Standard) -> Range | None:
    """At the texts' median number of words."""
    texts = (text for curve in curves for own in curve.texts.values() for text in own)
    words = median([text.word_order.n_words for text in texts if text.word_order] or [0])
    low, _, high = human_order(words).tolist()
    return (
        (min(low, max(standard.least_order, SURE_ORDER)), high)
        if words >= HUMAN_ORDER[0][0]
        else None
    )


def _length_notes(
    series: Sequence[Series], lengths: Sequence[int], tokenizer: str, include_prompt: bool
) -> Iterator[str]:
    whose = "its prompt" if len(set(lengths)) == 1 else "their prompts"
    yield (
        f"{'Every text is' if len(set(lengths)) == 1 else 'Texts are'} cut to {max(lengths):,} "
        f"tokens ({tokenizer}), {'with' if include_prompt else 'without'} "
        f"{whose}. Loops are sought in whole texts."
    )
    apart = [
        f"{one.label} ({n:,})" for one, n in zip(series, lengths, strict=True) if n < max(lengths)
    ]
    if apart:
        yield (
            f"Cut shorter, and so not comparable with the rest: {'; '.join(apart)}. "
            f"{keyword('length', min(lengths))} would cut all alike."
        )


def _notes(curves: Sequence[Curve], human: HumanText) -> Iterator[str]:
    if human.norms:
        yield f"The bands of memory and variety are those of {human.norms.source}."
    texts = [text for curve in curves for own in curve.texts.values() for text in own]
    if short := sum(text.laws is None for text in texts):
        yield f"Left out as shorter: {short:,} of {len(texts):,} texts; see {keyword('length')}."
    if any(text.laws and text.laws.mape is None for text in texts):
        yield "MAPE is left blank where half the texts or more repeat too little to fit it."
    if any(curve.length < _LENGTH_FOR_LAWS for curve in curves):
        yield (
            f"Long-range correlation (γ) needs texts of {_LENGTH_FOR_LAWS:,} tokens, and "
            "burstiness and Taylor's law about half that. They play no part in the verdict."
        )
    if any(curve.prompts > 1 for curve in curves):
        yield "A curve pools its prompts, and its findings are about those prompts."
