"""Jensen–Shannon divergence, beside what sampling noise alone would give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lexcount.comparison.dealing import ALARM_RATE, Deals, null_model
from lexcount.comparison.vocabulary import JointSpectrum
from lexcount.data.table import Ints
from lexcount.parallel import parallel_map
from lexcount.result import (
    Bars,
    Estimate,
    Figure,
    Measure,
    Number,
    Panel,
    Result,
    Section,
    Table,
    hidden,
    show_type,
)
from lexcount.stats.estimates import Floats, Significance, interval_of_replicas
from lexcount.stats.replicas import monte_carlo_test

_CONTRIBUTORS = 50
_IN_FIGURE = 18
_MUCH_SHARED = 0.1
_ALIKE = 0.9  # of the floor; deals of a few long documents put it a little too high
_ALL_DEALT = 1 << 15  # a vocabulary up to this size is dealt whole
_TYPES_A_STRATUM = 768
_TERMS_AT_ONCE = 1 << 15  # they stay in the processor's cache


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

    law = "divergence"
    bits: float  # at equal length
    whole_bits: float  # between the whole sources, whatever their lengths
    floor: Estimate | None  # None, like `test`, where the texts are too short to be dealt
    test: Significance | None
    significant: bool
    contributors: tuple[Contributor, ...]
    names: tuple[str, str]
    tokens: tuple[int, int]  # that `bits` rests on
    shared: float | None  # of the smaller source's tokens, in documents that both have
    whole_tokens: int = hidden()

    @property
    def verdict(self) -> str:
        if self.floor is None:
            return (
                f"The divergence is {_bits(self.bits)} bits; there is too little text to test it."
            )
        sizes = f"{_bits(self.bits)} bits, against {_bits(self.floor.value)} from sampling noise."
        if not self.significant and (sharing := self._sharing(self.floor.value)):
            return (
                f"{sharing}: {sizes} The tests assume independent sources, and here miss real "
                "differences, so go by the keywords' exact counts."
            )
        finding = "differ" if self.significant else "differ no more than chance allows"
        return f"Their frequencies {finding}: {sizes}"

    def _sharing(self, floor: float) -> str | None:
        if self.shared is not None and self.shared >= _MUCH_SHARED:
            return f"They share documents, which make up {self.shared:.0%} of the smaller source"
        if self.test and self.test.p_value == 1 and self.bits < _ALIKE * floor:
            return "They are more alike than independent samples, as when they share text"
        return None

    def measured(self) -> list[Measure]:
        found = [
            ("bits", "divergence, bits", Estimate(self.bits, tokens=sum(self.tokens))),
            ("floor", "floor from sampling noise", self.floor),
            ("whole_bits", "between the whole sources, bits", self._whole),
        ]
        return [Measure(name, label, own, True) for name, label, own in found if own is not None]

    @property
    def _whole(self) -> Estimate:
        return Estimate(self.whole_bits, tokens=self.whole_tokens)

    def section(self) -> Section:
        *numbers, whole = (measure.number() for measure in self.measured())
        if self.test:
            numbers.append(Number("p", self.test.p_value, format=".3f"))
        if self.whole_tokens != sum(self.tokens):
            numbers.append(whole)
        rows = [(show_type(c.type), *c.counts, c.bits / self.bits) for c in self.contributors]
        columns = ["type", *self.names, "share of divergence"]
        title = "Types that contribute most"
        table = Table(title, columns, rows, ["", "", "", ".2%"], terminal_rows=6, searchable=True)
        return Section(
            "Jensen–Shannon divergence",
            explanation="How far apart two frequency tables are, from 0 (equal) to 1 bit (no type "
            "in common). Two samples of one text differ by chance, so read it against its floor.",
            verdict=self.verdict,
            numbers=numbers,
            tables=[table] if rows else [],
            figures=[self._figure()] if rows else [],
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


def _bits(value: float) -> str:
    """Large corpora have small divergences, which three decimals would show as none."""
    return (
        np.format_float_positional(value, 2, fractional=False)
        if 0 < value < 0.01
        else f"{value:.3f}"
    )


class WeightedTypes(NamedTuple):
    """Types that stand for a whole vocabulary, each for `weights` of them."""

    types: Ints
    entries: Ints
    weights: Floats


def types_to_deal(spectrum: JointSpectrum) -> WeightedTypes:
    """All of a book's types. Of a corpus's, the commonest, and some from each band of frequency.

    The choice looks only at the two sources' counts together, so it favours no deal.
    """
    pooled = spectrum.counts.sum(axis=0)
    strata = (2 * np.log2(pooled)).astype(np.int64)
    n_types = np.bincount(strata, spectrum.n_types)[strata]
    small = spectrum.n_types.sum() <= _ALL_DEALT
    types, entries = spectrum.choose(np.where(small, 1, np.minimum(1, _TYPES_A_STRATUM / n_types)))
    tokens = np.bincount(strata, pooled * spectrum.n_types)
    drawn = np.bincount(strata[entries], pooled[entries])
    return WeightedTypes(types, entries, tokens[strata[entries]] / drawn[strata[entries]])


def divergence(
    compared: JointSpectrum,
    whole: JointSpectrum,
    dealt: WeightedTypes,
    deals: Deals | None,
    names: tuple[str, str],
    shared: float | None,
) -> Divergence:
    shares = _shares(compared)
    terms = _terms(*shares)
    types, entries = compared.highest(terms, _CONTRIBUTORS)
    contributors = tuple(
        Contributor(
            name,
            float(terms[entry]),
            tuple(compared.counts[:, entry].tolist()),
            int(shares[:, entry].argmax()),
        )
        for name, entry in zip(compared.vocabulary.names(types), entries, strict=True)
    )
    tokens, floor, test = tuple(compared.tokens.tolist()), None, None
    if deals:
        null = null_model(deals.unit, deals.part_tokens)
        observed, *others = under_each_deal(deals, dealt).round(12)  # so that equal values tie
        floor = Estimate(float(np.mean(others)), interval_of_replicas(others, null), sum(tokens))
        test = monte_carlo_test("Jensen–Shannon divergence", observed, others, null)
    return Divergence(
        bits=float(terms @ compared.n_types),
        whole_bits=float(_terms(*_shares(whole)) @ whole.n_types),
        floor=floor,
        test=test,
        significant=test is not None and test.p_value <= ALARM_RATE,
        contributors=contributors,
        names=names,
        tokens=tokens,
        shared=shared,
        whole_tokens=int(whole.tokens.sum()),
    )


def under_each_deal(deals: Deals, dealt: WeightedTypes) -> Floats:
    first = deals.hands @ deals.sizes
    second = deals.sizes.sum() - first
    step = max(_TERMS_AT_ONCE // len(deals.hands), 1)

    def part_of_sum(start: int) -> Floats:
        rows = slice(start, start + 16 * step)
        counts, weights = deals.counts(dealt.types[rows]).astype(float), dealt.weights[rows]
        # A type within one part is never shared, so it adds half its frequency wherever it falls.
        confined = np.count_nonzero(counts, axis=1) == 1
        by_part = weights[confined] @ counts[confined]
        held = deals.hands @ by_part
        total = (held / first + (by_part.sum() - held) / second) / 2
        counts, weights = counts[~confined], weights[~confined]
        for begin in range(0, len(counts), step):
            some = counts[begin : begin + step]
            held = some @ deals.hands.T
            others = some.sum(axis=1, keepdims=True) - held
            total += weights[begin : begin + step] @ _terms(held / first, others / second)
        return np.asarray(total)

    return np.asarray(sum(parallel_map(part_of_sum, range(0, len(dealt.types), 16 * step))))


def _shares(spectrum: JointSpectrum) -> Floats:
    return np.asarray(spectrum.counts / spectrum.tokens[:, None])


def _terms(p: Floats, q: Floats) -> Floats:
    """Each type's part of the divergence, in bits."""
    return np.maximum((_x_log_x(p) + _x_log_x(q)) / 2 - _x_log_x((p + q) / 2), 0)


def _x_log_x(x: ArrayLike) -> Floats:
    return np.asarray(x * np.log2(np.maximum(x, 1e-300)))
