"""Keywords: types that one source uses more than the other, beyond what bursts explain."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lexcount import _core
from lexcount.comparison.dealing import ALARM_RATE, Deals, Unit, null_model
from lexcount.comparison.vocabulary import Chosen, JointSpectrum
from lexcount.data.table import Ints
from lexcount.parallel import for_each, phase
from lexcount.result import (
    Estimate,
    Figure,
    Labels,
    Line,
    Mark,
    Measure,
    Number,
    Panel,
    Points,
    Result,
    Section,
    Table,
    hidden,
    show_type,
)
from lexcount.stats.estimates import Floats

FEWEST_USES = 5
MOST_TESTED = 500_000
_STRONGEST = 100  # of each source
_IN_VERDICT = 4
_COUNTS_AT_ONCE = 1 << 18
_FEW_EXPECTED = 1000  # uses; below this a tail of χ² is no substitute for the binomial's


def small_chance(chance: float | None) -> Number:
    """A p or q as a cell, without digits that no test here can stand behind."""
    return Number("", "< 0.001" if chance is not None and chance < 0.001 else chance, format=".3f")


class Keyword(NamedTuple):
    type: str
    counts: tuple[int, int]
    commoner_in: int  # 0 for the first text, 1 for the second
    log2_ratio: float  # of its frequency in the first to that in the second; a 0 counts as ½
    g2: float  # the log-likelihood keyness, which orders the list and is no test
    q: float  # the least false discovery rate at which it is significant; 1 if it was not tested


class _Listed(NamedTuple):
    """Keywords by column, since there may be hundreds of thousands that nobody looks at."""

    names: list[str]
    counts: Ints  # two rows
    q: Floats

    def rows(self, tokens: tuple[int, int], which: Ints | None = None) -> list[tuple[Any, ...]]:
        which = np.arange(len(self.q)) if which is None else which
        counts, sizes = self.counts[:, which], np.array(tokens)
        first, second = np.log2(np.maximum(counts, 0.5) / sizes[:, None])
        numbers = commoner_in(counts, sizes), first - second, g2_of(counts, sizes), self.q[which]
        names, pairs = [self.names[i] for i in which.tolist()], zip(*counts.tolist(), strict=True)
        return list(zip(names, pairs, *(column.tolist() for column in numbers), strict=True))


@dataclass(frozen=True)
class Keywords(Result):
    """Of the `keywords`, a share of at most `fdr` is expected to be false.

    `strongest` holds the hundred types with the highest G² in each source, significant or not.
    """

    law = "keywords"
    strongest: tuple[Keyword, ...]
    fdr: float
    types_tested: int
    tokens: tuple[int, int]
    unit: Unit  # what the test deals
    block_tokens: int  # the mean size of the parts dealt
    names: tuple[str, str]
    other_counts: Ints = hidden()  # two rows: the tested types that are no keywords
    listed: _Listed = hidden()

    @cached_property
    def keywords(self) -> tuple[Keyword, ...]:
        """The significant ones, strongest first."""
        return tuple(map(Keyword._make, self.listed.rows(self.tokens)))

    def of(self, side: int, n: int | None = None) -> list[Keyword]:
        """The keywords of the first text (0) or the second (1), or their `n` strongest."""
        which = np.flatnonzero(self._sides == side)[:n]
        return [Keyword._make(row) for row in self.listed.rows(self.tokens, which)]

    @cached_property
    def _sides(self) -> Ints:
        return commoner_in(self.listed.counts, np.array(self.tokens))

    @property
    def significant(self) -> bool:
        """Whether some keyword is sure enough to show that the sources differ."""
        return bool((self.listed.q <= ALARM_RATE).any())

    @property
    def verdict(self) -> str:
        clauses = [
            f"{name} favours " + ", ".join(f"“{keyword.type}”" for keyword in found)
            for side, name in enumerate(self.names)
            if (found := self.of(side, _IN_VERDICT))
        ]
        if clauses:
            return "; ".join(clauses) + "."
        if not self.strongest:
            return "No type is a keyword of either text."
        top = self.strongest[0]
        why = "is significant" if self.types_tested else "could be tested in so little text"
        uses = " against ".join(
            f"{n:,} in {name}" for n, name in zip(top.counts, self.names, strict=True)
        )
        return f"No keyword {why}. The strongest is “{top.type}”, with {uses}."

    def measured(self) -> list[Measure]:
        label = f"keywords at {self.fdr * 100:g}% false discoveries"
        found = Estimate(len(self.listed.q), tokens=sum(self.tokens))
        return [Measure("keywords", label, found, depends_on_length=True)]

    def to_dict(self) -> dict[str, Any]:
        rows = [
            {
                "type": name,
                "counts": [*counts],
                "commoner_in": side,
                "log2_ratio": ratio,
                "g2": g2,
                "q": q,
            }
            for name, counts, side, ratio, g2, q in self.listed.rows(self.tokens)
        ]
        return {"keywords": rows, **super().to_dict()}

    def section(self) -> Section:
        (found,), null = self.measured(), null_model(self.unit, self.block_tokens)
        return Section(
            "Keywords",
            explanation="Types that one source uses more than the other, by their exact counts. "
            "One is significant only if it does so all the way through, and not in a single burst.",
            verdict=self.verdict,
            numbers=[
                Number(found.label, found.estimate.value, null=null if self.types_tested else ""),
                Number("types tested", self.types_tested, detail=True),
                *(
                    Number(f"tokens of {name}", n, detail=True)
                    for name, n in zip(self.names, self.tokens, strict=True)
                ),
            ],
            tables=[table for side in (0, 1) if (table := self._table(side)).rows],
            figures=[self._figure()] if self.types_tested else [],
        )

    def _table(self, side: int) -> Table:
        own = (keyword for keyword in self.strongest if keyword.commoner_in == side)
        found = sorted(dict.fromkeys([*own, *self.of(side, _STRONGEST)]), key=lambda k: -k.g2)
        rows = [
            (
                show_type(k.type),
                *k.counts,
                2 ** abs(k.log2_ratio) if all(k.counts) else None,
                k.g2,
                small_chance(k.q),
                "yes" if k.q <= self.fdr else "no",
            )
            for k in found
        ]
        columns = ["type", *self.names, "times as frequent", "G²", "q", "significant"]
        formats = ["", "", "", ",.1f", ",.0f", "", ""]
        title = f"The strongest keywords of {self.names[side]}"
        return Table(title, columns, rows, formats, terminal_rows=4, searchable=True, finding=True)

    def _figure(self) -> Figure:
        def rates(counts: Ints) -> Floats:
            return np.asarray(np.maximum(counts, 0.5) / np.array(self.tokens)[:, None] * 1e6)

        others, found = rates(self.other_counts), rates(self.listed.counts)
        everything = np.append(others, found)
        ends = [everything.min(), everything.max()]
        marks: list[Mark] = [
            Points(others[0], others[1], "other types", role="reference"),
            Line(ends, ends, "equal frequency", role="reference"),
        ]
        for side, name in enumerate(self.names):
            x, y = found[:, self._sides == side]
            marks += [Points(x, y, f"keywords of {name}", group=side)] * bool(len(x))
        named = sorted(self.strongest, key=lambda keyword: keyword.q > self.fdr)[:30]
        x, y = rates(np.array([keyword.counts for keyword in named], np.int64).reshape(-1, 2).T)
        marks.append(Labels(x, y, [show_type(keyword.type) for keyword in named]))
        x_label, y_label = (f"per million in {name}" for name in self.names)
        caption = (
            "Each type's frequency in both texts. A type that one lacks is drawn at half a use."
        )
        return Figure("keywords", [Panel(marks, x_label, y_label, log="xy")], caption)


def types_to_test(whole: JointSpectrum) -> Chosen:
    """Those with `FEWEST_USES` or more, or the commonest `MOST_TESTED` of them."""
    # A much larger source counts for less, or it would crowd out the smaller one's own words.
    weights = np.minimum(1, 2 * whole.tokens.min() / whole.tokens)
    uses = np.where(whole.counts.sum(axis=0) >= FEWEST_USES, weights @ whole.counts, 0)
    order = np.argsort(-uses)
    past = order[np.cumsum(whole.n_types[order]) > MOST_TESTED]
    return whole.choose((uses > (uses[past[0]] if len(past) else 0)).astype(float))


def keywords(
    whole: JointSpectrum,
    tested: Chosen,
    unit: Unit,
    deals: Deals | None,
    fdr: float,
    names: tuple[str, str],
) -> Keywords:
    """Documents and blocks need `deals`; how tokens would fall is known without."""
    counts, tokens = whole.counts[:, tested.entries], whole.tokens
    if deals:
        q = dealt_false_discovery_rates(deals, tested.types, commoner_in(counts, tokens))
    elif len(tested.types):
        q = _binomial_false_discovery_rates(whole, tested.entries)
    else:
        q = np.ones(0)
    g2, sides = g2_of(whole.counts, tokens), commoner_in(whole.counts, tokens)

    def listed(types: Ints, entries: Ints) -> _Listed:
        order = np.argsort(-g2[entries], kind="stable")
        types, entries = types[order], entries[order]
        rows = np.searchsorted(tested.types, types)
        own = np.where(np.append(tested.types, -1)[rows] == types, np.append(q, 1)[rows], 1)
        return _Listed(whole.vocabulary.names(types), whole.counts[:, entries], own)

    eligible = (whole.counts.sum(axis=0) >= FEWEST_USES) & (g2 > 1e-6)
    strongest = np.hstack([whole.highest(g2 * eligible * (sides == s), _STRONGEST) for s in (0, 1)])
    sizes = tuple(tokens.tolist())
    return Keywords(
        strongest=tuple(map(Keyword._make, listed(*strongest).rows(sizes))),
        fdr=fdr,
        types_tested=len(q),
        tokens=sizes,
        unit=unit,
        block_tokens=deals.part_tokens if deals else 1,
        names=names,
        other_counts=counts[:, q > fdr],
        listed=listed(tested.types[q <= fdr], tested.entries[q <= fdr]),
    )


def _expected(counts: Ints, tokens: Ints) -> Floats:
    return np.outer(tokens / tokens.sum(), counts.sum(axis=0))


def commoner_in(counts: Ints, tokens: Ints) -> Ints:
    return np.asarray(counts[0] / tokens[0] < counts[1] / tokens[1], np.int64)


def g2_of(counts: Ints, tokens: Ints) -> Floats:
    logs = np.log(np.maximum(counts, 1) / _expected(counts, tokens))
    return np.asarray(np.maximum(2 * (counts * logs).sum(axis=0), 0))


def dealt_false_discovery_rates(deals: Deals, types: Ints, sides: Ints) -> Floats:
    """For each type, how many a random deal scores as highly, over how many really do.

    A type's score is its excess in one hand, in units of how much it varies from part to part.
    """
    shares, hands = deals.sizes / deals.sizes.sum(), deals.hands.T.astype(np.float32, order="C")
    step = max(_COUNTS_AT_ONCE // len(shares), 1)
    scores, lock = np.zeros(len(types), np.int64), threading.Lock()
    by_chance = _core.score_deals(deals.counts(types[:0]), shares, hands)[1]

    with phase("Testing keywords", len(types), "types") as advance:

        def score(start: int) -> None:
            rows = slice(start, start + step)
            scores[rows], histogram = _core.score_deals(deals.counts(types[rows]), shares, hands)
            with lock:
                by_chance[:] += histogram
            advance(len(types[rows]))

        for_each(score, range(0, len(types), step))

    def at_least(histogram: Ints) -> Ints:
        return np.cumsum(histogram[::-1])[::-1]

    # Only some of a much larger source is dealt, and an excess there must be one in the whole too.
    scores = np.maximum(scores * (1 - 2 * sides), 0)
    really = at_least(np.bincount(scores, minlength=len(by_chance)))
    rates = (at_least(by_chance) + 1) / len(deals.hands) / np.maximum(really, 1)  # 1: the real deal
    return np.where(scores > 0, np.minimum.accumulate(np.minimum(rates, 1))[scores], 1)


def _binomial_false_discovery_rates(whole: JointSpectrum, entries: Ints) -> Floats:
    """Benjamini and Hochberg's, from the chance of so uneven a split of independent tokens."""
    from scipy.special import betainc, erfc

    distinct, again, n_types = np.unique(entries, return_inverse=True, return_counts=True)
    counts, tokens = whole.counts[:, distinct], whole.tokens
    p = erfc(np.sqrt(g2_of(counts, tokens) / 2))
    few = np.flatnonzero(_expected(counts, tokens).min(axis=0) < _FEW_EXPECTED)
    rarer = 1 - commoner_in(counts[:, few], tokens)
    below = counts[1 - rarer, few], counts[rarer, few] + 1, tokens[1 - rarer] / tokens.sum()
    p[few] = 2 * betainc(*below)  # the binomial's lower tail
    order = np.argsort(p)
    rates = p[order] * len(entries) / np.cumsum(n_types[order])
    p[order] = np.minimum.accumulate(np.minimum(rates, 1)[::-1])[::-1]
    return np.asarray(p[again])
