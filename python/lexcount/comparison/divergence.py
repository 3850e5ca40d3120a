"""Jensen–Shannon divergence, beside what sampling noise alone would give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lexcount.comparison.dealing import Deals
from lexcount.comparison.vocabulary import JointVocabulary
from lexcount.result import (
    Bars,
    Estimate,
    Figure,
    Number,
    Panel,
    Result,
    Section,
    Table,
    show_type,
)
from lexcount.stats.estimates import Floats, Significance, interval_of_replicas
from lexcount.stats.replicas import monte_carlo_test

# A comparison makes several tests, and all together should rarely raise a false alarm.
LEVEL = 0.01
_CONTRIBUTORS = 50
_IN_FIGURE = 18


def small_chance(chance: float | None) -> Number:
    """A p or q as a cell, without digits that no test here can stand behind."""
    return Number("", "< 0.001" if chance is not None and chance < 0.001 else chance, format=".3f")


class Contributor(NamedTuple):
    type: str
    bits: float
    counts: tuple[int, int]
    commoner_in: int  # 0 for the first text, 1 for the second


@dataclass(frozen=True)
class Divergence(Result):
    """In bits: 0 for equal frequencies, and 1 for texts with no type in common.

    `bits` is the square of SciPy's `jensenshannon(p, q, base=2)`.
    """

    bits: float
    whole_bits: float | None  # between the whole sources, whatever their lengths
    floor: Estimate | None  # None, like `test`, where the texts are too short to be dealt
    test: Significance | None
    significant: bool
    contributors: tuple[Contributor, ...]
    names: tuple[str, str]

    def section(self) -> Section:
        numbers = [Number("divergence, bits", self.bits)]
        if self.floor and self.floor.interval and self.test:
            band = self.floor.interval.low, self.floor.interval.high
            numbers += [
                Number("floor from sampling noise", self.floor.value, band, self.test.null_model),
                Number("p", self.test.p_value, format=".3f"),
            ]
        if self.whole_bits not in (None, self.bits):
            numbers.append(Number("between the whole sources, bits", self.whole_bits, detail=True))
        rows = [(show_type(c.type), *c.counts, c.bits / self.bits) for c in self.contributors]
        columns = ["type", *self.names, "share of divergence"]
        title = "Types that contribute most"
        table = Table(title, columns, rows, ["", "", "", ".2%"], terminal_rows=6, searchable=True)
        return Section(
            "Jensen–Shannon divergence",
            explanation="How far apart two frequency tables are, from 0 (equal) to 1 bit (no type "
            "in common). Two samples of one text differ by chance, so read it against its floor.",
            verdict=self._verdict(),
            numbers=numbers,
            tables=[table] if rows else [],
            figures=[self._figure()] if rows else [],
        )

    def _verdict(self) -> str:
        if self.floor is None:
            return f"The divergence is {self.bits:.3f} bits; there is too little text to test it."
        finding = "differ" if self.significant else "differ no more than chance allows"
        return (
            f"Their frequencies {finding}: {self.bits:.3f} bits, "
            f"against {self.floor.value:.3f} from sampling noise."
        )

    def _figure(self) -> Figure:
        top = self.contributors[:_IN_FIGURE]
        marks = [
            Bars(
                [show_type(c.type) for c in top],
                [c.bits * 1000 * (2 * side - 1) if c.commoner_in == side else np.nan for c in top],
                f"commoner in {name}",
                group=side,
            )
            for side, name in enumerate(self.names)
        ]
        panel = Panel(marks, "part of the divergence, thousandths of a bit", "")
        caption = "The types that set the texts furthest apart. The side shows which uses it more."
        return Figure("divergence", [panel], caption)


def divergence(
    joint: JointVocabulary,
    deals: Deals | None,
    whole: JointVocabulary | None,
    names: tuple[str, str],
) -> Divergence:
    shares = _shares(joint)
    terms = _terms(*shares)
    contributors = tuple(
        Contributor(
            joint.name(row),
            float(terms[row]),
            tuple(joint.frequencies[:, row].tolist()),
            int(shares[:, row].argmax()),
        )
        for row in np.argsort(-terms, kind="stable")[:_CONTRIBUTORS].tolist()
        if terms[row] > 0
    )
    floor = test = None
    if deals:
        null_model = f"blocks of {deals.block_tokens:,} tokens dealt at random"
        observed, *dealt = _under_each_deal(deals).round(12)  # so that equal values tie
        floor = Estimate(float(np.mean(dealt)), interval_of_replicas(dealt, null_model))
        test = monte_carlo_test("Jensen–Shannon divergence", observed, dealt, null_model)
    whole_bits = float(_terms(*_shares(whole)).sum()) if whole else None
    significant = test is not None and test.p_value <= LEVEL
    return Divergence(float(terms.sum()), whole_bits, floor, test, significant, contributors, names)


def _shares(joint: JointVocabulary) -> Floats:
    return np.asarray(joint.frequencies / joint.frequencies.sum(axis=1, keepdims=True))


def _terms(p: Floats, q: Floats) -> Floats:
    """Each type's part of the divergence, in bits."""
    return np.maximum((_x_log_x(p) + _x_log_x(q)) / 2 - _x_log_x((p + q) / 2), 0)


def _x_log_x(x: ArrayLike) -> Floats:
    return np.asarray(x * np.log2(np.maximum(x, 1e-300)))


def _under_each_deal(deals: Deals) -> Floats:
    first = (deals.hands @ deals.sizes)[:, None]
    second = deals.sizes.sum() - first
    # A type within one block is never shared, so it adds half its frequency wherever it falls.
    scattered = np.diff(deals.counts.indptr) > 1
    confined = deals.counts @ ~scattered
    held = (deals.hands @ confined)[:, None]
    total = (held / first + (confined.sum() - held) / second)[:, 0] / 2
    for counts in deals.by_block(np.flatnonzero(scattered)):
        dealt = deals.hands @ counts
        total += _terms(dealt / first, (counts.sum(axis=0) - dealt) / second).sum(axis=1)
    return np.asarray(total)
