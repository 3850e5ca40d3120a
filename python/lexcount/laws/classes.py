"""Do these authors or languages differ? Each group, such as a book, is one observation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lexcount.errors import keyword
from lexcount.result import (
    Bars,
    Cell,
    Estimate,
    EstimateRow,
    Figure,
    Measure,
    Number,
    Panel,
    Result,
    Section,
    Table,
    hidden,
    number,
    show,
)
from lexcount.stats.classes import holm, mean_interval, share_explained, spread_ratio, welch_p_value
from lexcount.stats.estimates import SIGNIFICANCE, Floats, interval_of_replicas
from lexcount.stats.replicas import generator

INDEPENDENT_TEXTS = "independent texts"
FEWEST_TEXTS = 3  # of a class in a test; with two, Welch's test rejects far too often
_NAMED = 3
_IN_FIGURE = 30
_REPLICAS = 999

# The token paper's two exponents, and what tells the same measure under a model's tokens.
PAPER_MEASURES = ("zipf", "cumulative"), ("heaps", "beta_no_prefactor")
BY_TOKEN = "_tekken"


class Column(NamedTuple):
    """One measure in all the groups that have it."""

    measure: Measure  # as the first of them gave it
    values: dict[str, float]
    tokens: dict[str, int]


Columns = Mapping[tuple[str, str], Column]  # by law and name


@dataclass(frozen=True)
class ClassMean:
    texts: int
    mean: Estimate


@dataclass(frozen=True)
class MeasureByClass:
    """The p-values are None where too few classes have enough texts, or a class has no spread."""

    law: str
    measure: str
    label: str
    depends_on_length: bool
    means: dict[str, ClassMean]
    share_explained: float | None
    p_value: float | None
    corrected_p_value: float | None = None

    @property
    def differs(self) -> bool:
        return self.corrected_p_value is not None and self.corrected_p_value <= SIGNIFICANCE

    @property
    def title(self) -> str:
        return f"{self.law}: {self.label}"


@dataclass(frozen=True)
class Classes(Result):
    """Every measure's mean in each class of one metadata column, and whether the classes differ.

    `token_spread` tests the token paper's claim. For each of its exponents it is the spread of the
    classes' means by Tekken token over their spread by word.
    """

    field: str
    measures: list[MeasureByClass]
    token_spread: dict[str, Estimate]
    equal_length: bool = hidden()
    n_tests: int = hidden(default=0)  # in all the columns together
    confounders: tuple[str, ...] = hidden(default=())  # a sentence for each column nested with it

    def __getitem__(self, law_and_measure: tuple[str, str]) -> MeasureByClass:
        return {(own.law, own.measure): own for own in self.measures}[law_and_measure]

    @property
    def verdict(self) -> str:
        tested = [own for own in self.measures if own.p_value is not None]
        if not tested:
            return f"No test: that needs two values of {self.field} with {FEWEST_TEXTS} texts each."
        found = sorted(
            (own for own in tested if own.differs), key=lambda own: -(own.share_explained or 0)
        )
        if not found:
            return (
                f"None of the {len(tested)} measures shows a difference by {self.field}, "
                "though with this many texts a small one could be missed."
            )
        named = ", ".join(f"“{own.title}” ({own.share_explained:.0%})" for own in found[:_NAMED])
        verdict = (
            f"{len(found)} of {len(tested)} measures clearly differ by {self.field}. "
            f"The share of the variation between texts that it explains is highest for {named}."
        )
        if not self.equal_length and (n := sum(own.depends_on_length for own in found)):
            verdict += (
                f" The texts differ in length, which alone can move {n} of those measures; "
                f"{keyword('equal_length', True)} rules that out."
            )
        return " ".join([verdict, *self.confounders, *self._token_sentences()])

    def _token_sentences(self) -> Iterator[str]:
        for law, name in PAPER_MEASURES:
            ratio = self.token_spread.get(name)
            if not ratio or not ratio.interval:
                continue
            by_word, by_token = self[law, name], self[law, name + BY_TOKEN]
            if by_word.differs or by_token.differs:
                low, high = ratio.interval.low, ratio.interval.high
                how = "less" if high < 1 else "more" if low > 1 else "not clearly less"
                still = ", and they still differ" * (high < 1 and by_token.differs)
                yield (
                    f"In “{by_word.label}” the classes differ {how} by Tekken token than by word: "
                    f"{ratio.value:.2f} times as much [{low:.2f}, {high:.2f}]{still}."
                )

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for own in self.measures:
            for name, found in own.means.items():
                yield EstimateRow(own.law, own.measure, found.mean, {"class": name})

    def section(self) -> Section:
        tests: list[list[Cell]] = [
            [
                own.title,
                own.share_explained,
                own.p_value,
                own.corrected_p_value,
                own.depends_on_length,
            ]
            for own in sorted(self.measures, key=lambda own: -(own.share_explained or 0))
            if own.p_value is not None
        ]
        means: list[list[Cell]] = [
            [own.title, name, found.texts, _cell(found.mean)]
            for own in self.measures
            for name, found in own.means.items()
        ]
        headings = ["measure", "share explained", "p", "corrected p", "depends on length"]
        tables = [
            Table(f"Tests by {self.field}", headings, tests, ["", ".0%", ".2g", ".2g", ""]),
            Table(
                "Means",
                ["measure", self.field, "texts", "mean"],
                means,
                detail=True,
                searchable=True,
            ),
        ]
        return Section(
            f"By {self.field}",
            explanation=f"A class is the texts that share a value of {self.field}, and each text "
            "is one observation. Welch's test asks whether the classes' means differ, and Holm's "
            f"method corrects its p-value for all {self.n_tests} tests.",
            verdict=self.verdict,
            tables=[table for table in tables if table.rows],
            figures=list(self._figures()),
        )

    def _figures(self) -> Iterator[Figure]:
        found = sorted(
            (o for o in self.measures if o.differs), key=lambda o: -(o.share_explained or 0)
        )
        panels = []
        for own in found[:2]:
            shown = {k: m.mean for k, m in own.means.items() if m.texts >= FEWEST_TEXTS}
            shown = dict(list(shown.items())[:_IN_FIGURE])
            ends = np.array(
                [[m.value, m.interval.low, m.interval.high] for m in shown.values() if m.interval]
            )
            values, low, high = (ends - (middle := ends[:, 0].mean())).T
            bars = Bars([*shown], values, low=low, high=high)
            panels.append(Panel([bars], f"mean less {show(middle)}", "", title=own.title))
        if panels:
            caption = (
                "How far each class's mean lies from that of all the classes, with its 95% "
                "interval, in the measures that differ most."
            )
            yield Figure("classes", panels, caption)


def _cell(estimate: Estimate) -> Number:
    return number("", estimate.value, estimate.interval)


def compare_classes(
    columns: Columns, fields: Mapping[str, Mapping[str, str]], equal_length: bool, seed: int
) -> dict[str, Classes]:
    """`fields` gives, for each metadata column, the class of each group."""
    measures = {
        field: [_by_class(law, column, classes) for (law, _), column in columns.items()]
        for field, classes in fields.items()
    }
    p_values = [m.p_value for own in measures.values() for m in own if m.p_value is not None]
    corrected = iter(holm(p_values).tolist())
    return {
        field: Classes(
            field,
            [
                m if m.p_value is None else replace(m, corrected_p_value=next(corrected))
                for m in own
            ],
            dict(_token_spread(columns, fields[field], seed)),
            equal_length,
            len(p_values),
            tuple(_confounders(field, fields)),
        )
        for field, own in measures.items()
    }


def _confounders(field: str, fields: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    """Where each author writes one language, a test of either also finds the other's effect."""
    own = fields[field]
    for name, other in fields.items():
        pairs = [(value, other[group]) for group, value in own.items() if group in other]
        n_own, n_other = (len({pair[side] for pair in pairs}) for side in (0, 1))
        if name == field or 2 * (n_pairs := len(set(pairs))) > len(pairs):
            continue
        if n_pairs == n_own and n_other > 1:
            yield f"Each {field} has one {name}, which alone may be the cause."
        elif n_pairs == n_other > n_own:
            yield f"The test ignores that the texts share {n_other} values of {name}."


def _members(groups: Iterable[str], classes: Mapping[str, str]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for group in filter(classes.__contains__, groups):
        members[classes[group]].append(group)
    return dict(sorted(members.items()))


def _values(column: Column, groups: list[str]) -> Floats:
    return np.array([column.values[group] for group in groups])


def _by_class(law: str, column: Column, classes: Mapping[str, str]) -> MeasureByClass:
    means, tested = {}, []
    for name, groups in _members(column.values, classes).items():
        values, tokens = _values(column, groups), sum(column.tokens[group] for group in groups)
        mean = Estimate(float(values.mean()), mean_interval(values, INDEPENDENT_TEXTS), tokens)
        means[name] = ClassMean(len(groups), mean)
        tested += [values] * (len(groups) >= FEWEST_TEXTS)
    share = p_value = None
    if len(tested) >= 2 and np.isfinite(found := welch_p_value(tested)):
        share, p_value = share_explained(tested), found
    own = column.measure
    return MeasureByClass(law, own.name, own.label, own.depends_on_length, means, share, p_value)


def _token_spread(
    columns: Columns, classes: Mapping[str, str], seed: int
) -> Iterator[tuple[str, Estimate]]:
    for law, name in PAPER_MEASURES:
        if (law, name) not in columns or (law, name + BY_TOKEN) not in columns:
            continue
        both = columns[law, name], columns[law, name + BY_TOKEN]
        members = _members(filter(both[1].values.__contains__, both[0].values), classes).values()
        if len(tested := [groups for groups in members if len(groups) >= FEWEST_TEXTS]) >= 2:
            words, tokens = ([_values(column, groups) for groups in tested] for column in both)
            ratio, replicas = spread_ratio(words, tokens, generator(seed, "classes"), _REPLICAS)
            if np.isfinite(replicas).all():
                yield name, Estimate(ratio, interval_of_replicas(replicas, INDEPENDENT_TEXTS))
