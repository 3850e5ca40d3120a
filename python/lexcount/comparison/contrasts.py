"""One law on several texts: its curves overlaid, and the differences of its measures."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.special import stdtr, stdtrit

from lexcount.comparison.catalogue import COMPARED
from lexcount.comparison.divergence import LEVEL, small_chance
from lexcount.comparison.readings import Reading
from lexcount.laws.registry import Law
from lexcount.result import (
    Estimate,
    Figure,
    Interval,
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
from lexcount.stats.blocks import BLOCKS

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Difference:
    """The first text's value less the second's."""

    names: tuple[str, str]
    value: float
    interval: Interval | None
    p_value: float | None  # multiplied by the number of measures compared, up to 1
    significant: bool


@dataclass(frozen=True)
class Measure:
    label: str
    values: dict[str, Estimate]  # by text
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Contrast(Result):
    measures: dict[str, Measure]
    left_out: dict[str, str]  # texts that the law could not be measured on, and why
    name: str = hidden()
    title: str = hidden()
    explanation: str = hidden()
    panels: Sequence[Panel] = hidden()

    def differing(self) -> list[tuple[Measure, Difference]]:
        measures = self.measures.values()
        return [(m, found) for m in measures for found in m.differences if found.significant]

    def section(self) -> Section:
        measures = list(self.measures.values())
        nulls = {d.interval.null_model for m in measures for d in m.differences if d.interval}
        return Section(
            self.title,
            explanation=self.explanation,
            verdict=self._verdict(),
            tables=_tables(measures) if measures else [],
            figures=[Figure(f"compare-{self.name}", self.panels)],
            notes=[
                *([f"Intervals assume {' or '.join(sorted(nulls))}."] if nulls else []),
                *(f"{name} is left out: {reason}" for name, reason in self.left_out.items()),
            ],
            sketch=self.name == "zipf",
        )

    def _verdict(self) -> str:
        if differing := self.differing():
            measure, found = min(differing, key=lambda pair: pair[1].p_value or 0)
            high, low = found.names if found.value > 0 else found.names[::-1]
            sizes = " against ".join(show(measure.values[name].value) for name in (high, low))
            more = f" (one of {len(differing)} differences)" * (len(differing) > 1)
            return f"{high} has a higher {measure.label} than {low}: {sizes}{more}."
        if any(d.p_value is not None for m in self.measures.values() for d in m.differences):
            return "No measure differs by more than chance allows."
        return "Shown side by side, with no test of the difference."


def contrast(
    law: Law,
    readings: dict[str, Reading | Skipped],
    pairs: Pairs,
    n_tests: int,
) -> Contrast | Skipped:
    """`pairs` index `readings`; `n_tests` is the number of measures tested for each pair."""
    names = list(readings)
    usable = {n: r for n, r in readings.items() if isinstance(r, Reading)}
    left_out = {n: r.skipped for n, r in readings.items() if isinstance(r, Skipped)}
    axes = {n: (r.panels[0].x_label, r.panels[0].y_label) for n, r in usable.items()}
    for text in [n for n in axes if axes[n] != next(iter(axes.values()))]:
        left_out[text] = f"it is measured in other units ({axes[text][0]})"
        del usable[text]
    if len(usable) < 2:
        text, reason = next(iter(left_out.items()))
        return Skipped(f"{text}: {reason}", law.title)
    measures = {}
    for key, label in dict.fromkeys(k for reading in usable.values() for k in reading.measures):
        found = {n: r.measures.get((key, label)) for n, r in usable.items()}
        values = {n: e for n, e in found.items() if e and math.isfinite(e.value)}
        compared = [(names[i], names[j]) for i, j in pairs if {names[i], names[j]} <= set(values)]
        differences = tuple(_difference(pair, values, n_tests) for pair in compared)
        measures[key] = Measure(label, values, differences)
    panels = [
        replace(
            column[0],
            marks=[
                replace(panel.marks[0], label=text, group=names.index(text))
                for text, panel in zip(usable, column, strict=True)
            ],
        )
        for column in zip(*(reading.panels for reading in usable.values()), strict=True)
    ]
    return Contrast(measures, left_out, law.name, law.title, COMPARED[law.name].explanation, panels)


def _difference(names: tuple[str, str], values: dict[str, Estimate], n_tests: int) -> Difference:
    first, second = (values[name] for name in names)
    value = first.value - second.value
    if not (first.interval and second.interval):
        return Difference(names, value, None, None, False)
    reach = math.hypot(*(i.high - i.low for i in (first.interval, second.interval))) / 2
    interval = Interval(value - reach, value + reach, first.interval.null_model)
    if not reach:
        return Difference(names, value, interval, None, False)
    # Each interval rests on few blocks, so its error is itself uncertain.
    error = reach / stdtrit(BLOCKS - 1, 0.975)
    p_value = min(1.0, n_tests * 2 * float(stdtr(2 * (BLOCKS - 1), -abs(value) / error)))
    return Difference(names, value, interval, p_value, p_value <= LEVEL)


def _tables(measures: list[Measure]) -> list[Table]:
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
