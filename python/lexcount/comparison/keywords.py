"""Keywords: types that one text uses more than the other, beyond what bursts explain."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from lexcount.comparison.dealing import DEALS, Deals
from lexcount.comparison.divergence import small_chance
from lexcount.comparison.vocabulary import JointVocabulary
from lexcount.data.table import Ints
from lexcount.result import (
    Figure,
    Labels,
    Line,
    Mark,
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
_IN_TABLE = 200
_IN_VERDICT = 4


class Keyword(NamedTuple):
    type: str
    counts: tuple[int, int]
    commoner_in: int  # 0 for the first text, 1 for the second
    log2_ratio: float  # of its frequency in the first to that in the second; a 0 counts as ½
    g2: float  # the log-likelihood keyness, which orders the list and is no test
    q: float  # the least false discovery rate at which it is a keyword


@dataclass(frozen=True)
class Keywords(Result):
    """Of the `keywords`, a share of at most `fdr` is expected to be false."""

    keywords: tuple[Keyword, ...]
    fdr: float
    types_tested: int
    tokens: tuple[int, int]
    block_tokens: int
    names: tuple[str, str]
    other_counts: Ints = hidden()  # two rows: the tested types that are no keywords

    def of(self, side: int) -> list[Keyword]:
        """The keywords of the first text (0) or the second (1), strongest first."""
        return [keyword for keyword in self.keywords if keyword.commoner_in == side]

    def section(self) -> Section:
        null = f"blocks of {self.block_tokens:,} tokens dealt at random"
        return Section(
            "Keywords",
            explanation="Types that one text uses more than the other all the way through. "
            "Whole blocks of text are swapped to judge chance, so a single burst makes no keyword.",
            verdict=self._verdict(),
            numbers=[
                Number(
                    f"keywords at {self.fdr * 100:g}% false discoveries",
                    len(self.keywords),
                    null=null,
                ),
                Number(
                    f"types tested, with {FEWEST_USES} uses or more", self.types_tested, detail=True
                ),
                *(
                    Number(f"tokens of {name}", n, detail=True)
                    for name, n in zip(self.names, self.tokens, strict=True)
                ),
            ],
            tables=[self._table(side) for side in (0, 1) if self.of(side)],
            figures=[self._figure()] if self.types_tested else [],
        )

    def _verdict(self) -> str:
        clauses = [
            f"{name} favours " + ", ".join(f"“{k.type}”" for k in self.of(side)[:_IN_VERDICT])
            for side, name in enumerate(self.names)
            if self.of(side)
        ]
        return "; ".join(clauses) + "." if clauses else "No type is a keyword of either text."

    def _table(self, side: int) -> Table:
        found = self.of(side)
        rows = [
            (show_type(k.type), *k.counts, 2 ** abs(k.log2_ratio), k.g2, small_chance(k.q))
            for k in found[:_IN_TABLE]
        ]
        columns = ["type", *self.names, "times as frequent", "G²", "q"]
        formats = ["", "", "", ",.1f", ",.0f", ""]
        title = f"The strongest keywords of {self.names[side]}"
        return Table(title, columns, rows, formats, terminal_rows=5, searchable=True)

    def _figure(self) -> Figure:
        def rates(counts: ArrayLike) -> Floats:
            uses = np.maximum(np.reshape(counts, (-1, 2)), 0.5)
            return np.asarray(uses / self.tokens * 1e6).T

        everything = rates([*self.other_counts.T, *(k.counts for k in self.keywords)])
        ends = [everything.min(), everything.max()]
        x, y = rates(self.other_counts.T)
        marks: list[Mark] = [
            Points(x, y, "other types", role="reference"),
            Line(ends, ends, "equal frequency", role="reference"),
        ]
        for side, name in enumerate(self.names):
            if found := self.of(side):
                x, y = rates([k.counts for k in found])
                marks.append(Points(x, y, f"keywords of {name}", group=side))
        named = self.keywords[:30]
        x, y = rates([k.counts for k in named])
        marks.append(Labels(x, y, [show_type(k.type) for k in named]))
        x_label, y_label = (f"per million in {name}" for name in self.names)
        caption = (
            "Each type's frequency in both texts. A type that one lacks is drawn at half a use."
        )
        return Figure("keywords", [Panel(marks, x_label, y_label, log="xy")], caption)


def keywords(joint: JointVocabulary, deals: Deals, fdr: float, names: tuple[str, str]) -> Keywords:
    tested = np.flatnonzero(joint.frequencies.sum(axis=0) >= FEWEST_USES)
    q = _false_discovery_rates(deals, tested)
    counts, tokens = joint.frequencies[:, tested], joint.frequencies.sum(axis=1, keepdims=True)
    expected = counts.sum(axis=0) * tokens / tokens.sum()
    g2 = 2 * xlogy(counts, counts / expected).sum(axis=0)
    first, second = np.log2(np.maximum(counts, 0.5) / tokens)
    found = tuple(
        Keyword(
            joint.name(tested[i]),
            tuple(counts[:, i].tolist()),
            int(counts[0, i] < expected[0, i]),
            float(first[i] - second[i]),
            float(g2[i]),
            float(q[i]),
        )
        for i in np.argsort(-g2, kind="stable")
        if q[i] <= fdr
    )
    lengths = tuple(tokens[:, 0].tolist())
    return Keywords(found, fdr, len(tested), lengths, deals.block_tokens, names, counts[:, q > fdr])


def _false_discovery_rates(deals: Deals, types: Ints) -> Floats:
    """For each type, how many a random deal scores as highly, over how many really do."""
    observed = np.concatenate([[], *(s[0] for s in _scores(deals, types, deals.hands[:1]))])
    thresholds = np.sort(observed) - 1e-9  # so that equal scores tie
    by_chance = np.ones(len(types))  # the real division is one of the deals
    for scores in _scores(deals, types, deals.hands[1:]):
        by_chance += scores.size - np.searchsorted(np.sort(scores, axis=None), thresholds)
    really = len(types) - np.searchsorted(np.sort(observed), thresholds)
    rates = np.minimum.accumulate(np.minimum(by_chance / (DEALS + 1) / really, 1))
    return np.asarray(rates[np.searchsorted(thresholds, observed - 1e-9)])


def _scores(deals: Deals, types: Ints, hands: Floats) -> Iterator[Floats]:
    """A type's excess in each hand, in units of how much it varies from block to block."""
    for counts in deals.by_block(types):
        excess = counts - np.outer(deals.sizes / deals.sizes.sum(), counts.sum(axis=0))
        yield np.abs(hands @ (excess / np.maximum(np.linalg.norm(excess, axis=0), 1e-3)))
