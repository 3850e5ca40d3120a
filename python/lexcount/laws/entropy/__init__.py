"""Entropy scaling: the entropy of blocks of n symbols grows as a·n^β + h·n."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.entropy.blocks import BlockEntropies, block_entropies, corrected_entropy
from lexcount.laws.entropy.curves import INDEPENDENT, MARKOV, SCALING, choose_curve
from lexcount.laws.law import Law
from lexcount.laws.reporting import curves_table
from lexcount.laws.sequence.spelling import code_points, spelled_out
from lexcount.laws.sequence.stream import Stream, text_and_shuffle
from lexcount.parallel import parallel_map, using_threads
from lexcount.result import (
    Estimate,
    Figure,
    Interval,
    Line,
    Mark,
    Measure,
    Number,
    Panel,
    Points,
    Result,
    Section,
    number,
)
from lexcount.stats.blocks import interval_from_halves
from lexcount.stats.estimates import Floats
from lexcount.stats.fitting import Ranking

Unit = Literal["tokens", "letters", "bytes"]

_FEWEST_TOKENS = 1000


@dataclass(frozen=True, eq=False)
class Entropy(Result):
    """Block entropies in bits. a, β and h are of `model`, the simplest that the points allow."""

    law = "entropy"

    unit: Unit
    model: str
    a: Estimate
    beta: Estimate | None  # None for independent symbols, where a = 0
    h: Estimate
    rate: float  # bits a symbol: h where memory is short, else the last step, an upper bound
    rate_interval: Interval | None
    shuffled_rate: float  # the same, of the text with its tokens shuffled
    token_entropy: float  # of single tokens, whatever the unit
    rivals: Ranking
    n: Ints
    entropy: Floats
    error: Floats
    shuffled_entropy: Floats

    def measured(self) -> list[Measure]:
        found = [Measure("rate", "rate", Estimate(self.rate, self.rate_interval), True)]
        if len(self.n) >= 4:
            bits, error = float(self.entropy[3] / 4), self.error[3] / 4
            block = Estimate(bits, Interval.around(bits, error, "independent blocks of text"))
            found.append(
                Measure("bits_a_symbol", "entropy a symbol in blocks of 4", block, True, True)
            )
        return found

    def curves(self) -> list[Panel]:
        steps = Points(self.n, np.diff(self.entropy, prepend=0), joined=True)
        return [
            Panel([steps], f"{self.unit} in the block, n", "H(n) − H(n − 1)", y_limits=(0, None))
        ]

    def section(self) -> Section:
        symbol = self.unit.removesuffix("s")
        rates = f"{self.rate:.2f} bits a {symbol} ({self.shuffled_rate:.2f} with tokens shuffled)"
        test = self.rivals[self.model].fit.test
        fit = "only roughly" if test and test.rejects else "closely"
        slower = f"Block entropy follows the law {fit}, and the rate is at most {rates}."
        verdict = {
            INDEPENDENT.name: f"The {self.unit} behave as if independent, at {rates}.",
            MARKOV.name: f"The {self.unit} remember one step back and no more, at {rates}.",
        }.get(self.model, slower)
        parameters = {"a": self.a, "β": self.beta, "h": self.h}
        notes = [f"Blocks of up to {self.n[-1]} {self.unit} are sampled well enough to fit."]
        if self.model == SCALING.name:
            notes.append("h extrapolates from these short blocks, and is no measure of the rate.")
        return Section(
            "Entropy scaling",
            explanation="The entropy of blocks of n symbols grows as a·n^β + h·n. The first term "
            "is memory; the cost of one more symbol falls towards the entropy rate.",
            verdict=verdict,
            numbers=[
                number(f"rate, bits a {symbol}", self.rate, self.rate_interval),
                number("rate shuffled", self.shuffled_rate),
                *(number(k, e.value, e.interval) for k, e in parameters.items() if e),
                Number("entropy of a token, bits", self.token_entropy, detail=True),
            ],
            tables=[
                curves_table(
                    "Curves through H(n), weighted by its errors", self.rivals, detail=True
                )
            ],
            figures=[Figure("entropy", self._panels(), "Block entropy, and its steps.")],
            notes=notes,
        )

    def _panels(self) -> list[Panel]:
        values = self.a.value, self.beta.value if self.beta else 0.0, self.h.value
        curves = (
            self.entropy,
            self.shuffled_entropy,
            SCALING(self.n, values),
            self.n * self.entropy[0],
        )

        def panel(y_label: str, text: Floats, shuffled: Floats, fit: Floats, null: Floats) -> Panel:
            marks: list[Mark] = [
                Points(self.n, text, "text"),
                Points(self.n[: len(shuffled)], shuffled, "tokens shuffled", role="control"),
                Line(self.n, fit, "a·n^β + h·n"),
                Line(self.n, null, f"independent {self.unit}", role="reference"),
            ]
            return Panel(marks, f"{self.unit} in the block, n", y_label, y_limits=(0, None))

        steps = (np.diff(curve, prepend=0) for curve in curves)
        return [panel("entropy in bits, H(n)", *curves), panel("H(n) − H(n − 1)", *steps)]


def entropy(
    text: Corpus | Text,
    *,
    unit: Unit | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Entropy:
    """Fit the entropy of blocks of tokens, letters or UTF-8 bytes.

    By default the unit is the first of those whose blocks the text samples well enough to fit.
    For a book that is letters: most of its distinct pairs of words occur only once.
    """
    if unit not in (None, *get_args(Unit)):
        raise UsageError(f"the unit must be tokens, letters or bytes, not {unit!r}")
    corpus = Corpus.of(text, seed=seed)
    corpus.require_order()
    with using_threads(threads):
        return _measure(corpus.sample.text, unit, corpus.seed)


LAW = Law("entropy", "Entropy scaling", lambda corpus, _: entropy(corpus))


def _measure(text: Text, unit: Unit | None, seed: int) -> Entropy:
    stream, shuffle = text_and_shuffle(text, seed, least=_FEWEST_TOKENS)
    tried: tuple[Unit, ...] = get_args(Unit) if unit is None else (unit,)
    for chosen in tried:
        symbols = [_symbols(text.counts, one, chosen) for one in (stream, shuffle)]
        if min(map(len, symbols)) >= _FEWEST_TOKENS:
            blocks, control = parallel_map(block_entropies, symbols)
            if curve := choose_curve(blocks):
                break
    else:
        raise UnsupportedError(
            f"too short to sample blocks of four {' or '.join(tried)}: "
            "over a tenth of them occur only once"
        )
    model, found, rivals = curve
    n = np.arange(1, len(blocks.entropy) + 1)
    rate = _last_step(blocks) if model is SCALING else found["h"]
    shuffled = control.entropy[: len(n)]
    return Entropy(
        unit=chosen,
        model=model.name,
        a=found.get("a", Estimate(0.0)),
        beta=found.get("beta", Estimate(0.0) if model is MARKOV else None),
        h=found["h"],
        rate=rate.value,
        rate_interval=rate.interval,
        shuffled_rate=float(np.diff(shuffled, prepend=0)[-1]) if len(shuffled) else np.nan,
        token_entropy=corrected_entropy(stream.frequencies.astype(np.uint32))[0],
        rivals=rivals,
        n=n,
        entropy=blocks.entropy,
        error=blocks.error,
        shuffled_entropy=shuffled,
    )


def _symbols(counts: Counts, stream: Stream, unit: Unit) -> NDArray[np.uint32]:
    if unit == "tokens":
        return stream.ranks
    letters = spelled_out(counts, stream)
    if unit == "letters":
        return code_points(letters)
    return np.frombuffer(letters.encode(), np.uint8).astype(np.uint32)


def _last_step(blocks: BlockEntropies) -> Estimate:
    step = max(float(blocks.entropy[-1] - blocks.entropy[-2]), 0.0)
    return Estimate(step, interval_from_halves(step, np.diff(blocks.on_halves)[:, -1]))
