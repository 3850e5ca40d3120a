"""One law on several texts: its curves overlaid, and the differences of its measures."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from lexcount.comparison.dealing import ALARM_RATE
from lexcount.comparison.keywords import small_chance
from lexcount.data.corpus import INDEPENDENT_DOCUMENTS
from lexcount.data.passages import FOLDS
from lexcount.laws.law import Law
from lexcount.result import (
    Estimate,
    EstimateRow,
    Figure,
    Interval,
    Line,
    Number,
    Panel,
    Result,
    Section,
    Skipped,
    Table,
    hidden,
    number,
    show,
)
from lexcount.stats.estimates import Floats

_ROUNDING = 1e-12  # an error this small only says that nothing varied


@dataclass(frozen=True)
class Difference:
    """The first text's value less the second's."""

    names: tuple[str, str]
    value: float
    interval: Interval | None
    p_value: float | None  # multiplied by the number of measures compared, up to 1
    significant: bool


@dataclass(frozen=True)
class ComparedMeasure:
    label: str
    values: dict[str, Estimate]  # by text
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Contrast(Result):
    """One law's measures on each text, and their differences."""

    measures: dict[str, ComparedMeasure]
    left_out: dict[str, str]  # texts that the law could not be measured on, and why
    name: str = hidden()
    title: str = hidden()
    explanation: str = hidden()
    panels: Sequence[Panel] = hidden()

    def differing(self) -> list[tuple[ComparedMeasure, Difference]]:
        measures = self.measures.values()
        return [(m, found) for m in measures for found in m.differences if found.significant]

    @property
    def verdict(self) -> str:
        if differing := self.differing():
            measure, found = min(differing, key=lambda pair: pair[1].p_value or 0)
            high, low = found.names if found.value > 0 else found.names[::-1]
            sizes = " against ".join(show(measure.values[name].value) for name in (high, low))
            more = f" (one of {len(differing)} differences)" * (len(differing) > 1)
            return f"{high} has a higher {measure.label} than {low}: {sizes}{more}."
        differences = ((m, d) for m in self.measures.values() for d in m.differences)
        if tested := next(((m, d) for m, d in differences if d.p_value is not None), None):
            measure, found = tested
            sizes = " against ".join(show(measure.values[name].value) for name in found.names)
            return f"No measure differs by more than chance allows ({measure.label}: {sizes})."
        return "Shown side by side, with no test of the difference."

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for key, measure in self.measures.items():
            for name, estimate in measure.values.items():
                yield EstimateRow(self.name, key, estimate, {"group": name})
            for found in measure.differences:
                tokens = sum(measure.values[name].tokens or 0 for name in found.names)
                estimate = Estimate(found.value, found.interval, tokens or None)
                labels = {"group": " − ".join(found.names)}
                yield EstimateRow(self.name, f"{key}_difference", estimate, labels)

    def section(self) -> Section:
        measures = list(self.measures.values())
        nulls = {d.interval.null_model for m in measures for d in m.differences if d.interval}
        return Section(
            self.title,
            explanation=self.explanation,
            verdict=self.verdict,
            tables=_tables(measures) if measures else [],
            figures=[Figure(f"compare-{self.name}", self.panels)] if self.panels else [],
            notes=[
                *([f"Intervals assume {' or '.join(sorted(nulls))}."] if nulls else []),
                *(f"{name} is left out: {reason}" for name, reason in self.left_out.items()),
            ],
            sketch=self.name == "zipf",
        )


class Spread(NamedTuple):
    """A measure on excerpts of equal length, each from other documents of one source."""

    values: Floats
    share: float  # of the documents measured, that the excerpts reach


def compared(result: Result) -> dict[str, Estimate]:
    """The estimates that a law offers for comparison, by name."""
    found = (measure for measure in result.measured() if measure.compared)
    return {m.name: m.estimate for m in found if math.isfinite(m.estimate.value)}


def contrast(
    law: Law,
    results: Mapping[str, Result],
    spreads: Mapping[str, Mapping[str, Spread]],
    pairs: Sequence[tuple[str, str]],
    n_tests: int,
) -> Contrast | Skipped:
    """`spreads` has an entry for each source whose documents are the unit of the tests.

    `n_tests` is the number of measures, of all the laws, that are tested for each pair.
    """
    left_out = {n: result.skipped for n, result in results.items() if isinstance(result, Skipped)}
    curves = {name: result.curves() for name, result in results.items() if name not in left_out}
    axes = {n: (own[0].x_label, own[0].y_label) for n, own in curves.items() if own}
    for name in [n for n in axes if axes[n] != next(iter(axes.values()))]:
        left_out[name] = f"it is measured in other units ({axes[name][0]})"
        del curves[name]
    if len(curves) < 2:
        name, reason = next(iter(left_out.items()))
        return Skipped(f"{name}: {reason}", law.title)
    estimates = {name: compared(results[name]) for name in curves}
    labels = {m.name: m.label for name in curves for m in results[name].measured() if m.compared}
    measures = {}
    for key, label in labels.items():
        values = {name: own[key] for name, own in estimates.items() if key in own}
        differences = (
            _difference(pair, values, [spreads[n].get(key) for n in pair if n in spreads], n_tests)
            for pair in pairs
            if {*pair} <= {*values}
        )
        measures[key] = ComparedMeasure(label, values, tuple(differences))
    panels: dict[tuple[str, ...], Panel] = {}
    for group, name in enumerate(results):
        for panel in curves.get(name, ()):
            kind = panel.x_label, panel.y_label, panel.log
            earlier = panels[kind].marks if kind in panels else []
            (curve,) = cast(Sequence[Line], panel.marks)
            mark = replace(curve, label=name, group=group)
            panels[kind] = replace(panel, marks=[*earlier, mark])
    explanation = results[next(iter(curves))].section().explanation
    return Contrast(measures, left_out, law.name, law.title, explanation, [*panels.values()])


def _difference(
    names: tuple[str, str], values: dict[str, Estimate], spreads: list[Spread | None], n_tests: int
) -> Difference:
    from scipy.special import stdtr, stdtrit  # here, so that keywords alone need no SciPy

    first, second = (values[name] for name in names)
    value = first.value - second.value
    if not (first.interval and second.interval):
        return Difference(names, value, None, None, False)
    intervals, null_model = (first.interval, second.interval), first.interval.null_model
    reach = math.hypot(*(own.high - own.low for own in intervals)) / 2
    # Each interval rests on few folds, so its error is itself uncertain.
    error = reach / stdtrit(FOLDS - 1, 0.975)
    p = 2 * stdtr(2 * (FOLDS - 1), -abs(value) / error) if reach > _ROUNDING else None
    if len(spreads) == 2 and any(own.null_model != INDEPENDENT_DOCUMENTS for own in intervals):
        if spreads[0] and spreads[1]:
            wider, chance = _between_documents(spreads[0], spreads[1], value)
            reach, null_model = max(reach, wider), INDEPENDENT_DOCUMENTS
            p = None if p is None else max(p, chance)
        else:
            p = None
    p_value = None if p is None else min(1.0, n_tests * float(p))
    interval = Interval(value - reach, value + reach, null_model)
    return Difference(
        names, value, interval, p_value, p_value is not None and p_value <= ALARM_RATE
    )


def _between_documents(first: Spread, second: Spread, value: float) -> tuple[float, float]:
    """Half the interval's width, and Welch's p. The excerpts must differ as the wholes do."""
    from scipy.special import stdtr, stdtrit

    spreads = first, second
    variances = [max(own.values.var(ddof=1) / len(own.values), _ROUNDING**2) for own in spreads]
    pairs = list(zip(variances, spreads, strict=True))
    degrees = sum(variances) ** 2 / sum(v**2 / (len(own.values) - 1) for v, own in pairs)
    error = math.sqrt(sum(v * own.share for v, own in pairs))
    apart = (first.values.mean() - second.values.mean()) * math.copysign(1, value)
    t = min(apart / math.sqrt(sum(variances)), abs(value) / error)
    return float(stdtrit(degrees, 0.975)) * error, min(1.0, 2 * float(stdtr(degrees, -t)))


def _tables(measures: list[ComparedMeasure]) -> list[Table]:
    names = list(dict.fromkeys(name for measure in measures for name in measure.values))
    if len(names) == 2:
        rows = [
            [m.label, *(m.values[name].value for name in names), _cell(d), small_chance(d.p_value)]
            for m in measures
            for d in m.differences
        ]
        return [Table("", ["", *names, "difference [95%]", "adjusted p"], rows)]
    values = [[name, *(_cell(m.values.get(name)) for m in measures)] for name in names]
    differences = [
        [m.label, " − ".join(d.names), _cell(d), small_chance(d.p_value)]
        for m in measures
        for d in m.differences
    ]
    return [
        Table("", ["", *(m.label for m in measures)], values),
        Table(
            "Differences",
            ["", "between", "difference [95%]", "adjusted p"],
            differences,
            detail=True,
        ),
    ]


def _cell(found: Estimate | Difference | None) -> Number | None:
    if found is None:
        return None
    return number("", found.value, found.interval)
