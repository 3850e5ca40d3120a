"""The growth curve against independent words, against n / ln n, and against Zipf's exponent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.descriptors import Growth
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.heaps.halves import curve_estimate
from lexcount.laws.zipf.tail import tail_interval
from lexcount.result import Estimate, hidden
from lexcount.stats.estimates import SHUFFLED, SIGNIFICANCE, Floats, Significance
from lexcount.stats.fitting import FREE, Model, Ranking, rank_curves
from lexcount.stats.lines import fit_line
from lexcount.stats.spectrum import rarefy
from lexcount.stats.tails import fit_tail

# Both give ln V.
POWER = Model(
    "power law",
    "V = e^a n^β",
    lambda n, a, beta: a + beta * np.log(n),
    {"a": FREE, "beta": FREE},
    lambda *_: [[1, 0.7]],
)
N_OVER_LOG = Model(
    "n / ln n",
    "V = e^a n / ln n",
    lambda n, a: a + np.log(n / np.log(n)),
    {"a": FREE},
    lambda *_: [[0]],
)
_SLACK = 1.5  # types; early on the number of repeats is too small to be Gaussian


@dataclass(frozen=True)
class IndependentWords:
    """The curve of the same words in random order. The band holds all of it 95% of the time."""

    test: Significance
    share_inside: float  # of the text's own curve
    largest_gap: float  # (V − expected) / expected, where the curve is furthest outside
    n: Ints = hidden()
    types: Ints = hidden()
    expected: Floats = hidden()
    low: Floats = hidden()
    high: Floats = hidden()


@dataclass(frozen=True)
class Rivals:
    """Least squares on ln V from `start` tokens up. Errors are root mean squares of ln V."""

    start: int
    power_law_error: float
    n_over_log_error: float
    advantage: Estimate  # the second error less the first: positive favours the power law
    ranking: Ranking  # takes the points as independent, which those of one curve are not


@dataclass(frozen=True)
class ZipfRelation:
    """β = 1/α of the tail, against the slope from `start` to `stop` tokens."""

    predicted: Estimate
    measured: Estimate
    start: int
    stop: int
    agrees: bool | None  # whether the intervals overlap


def independent_words(sample: Frequencies, growth: Growth) -> IndependentWords:
    n, rows = np.unique(growth.n, return_index=True)
    types, (expected, deviation) = growth.types[rows], rarefy(sample.spectrum, n)
    scores = np.maximum(np.abs(types - expected) - _SLACK, 0) / np.maximum(deviation, 1e-9)
    # Bonferroni's bound makes one test, and one band, of all the points.
    limit, worst = -ndtri(SIGNIFICANCE / 2 / len(n)), int(scores.argmax())
    p_value = min(float(2 * len(n) * ndtr(-scores[worst])), 1.0)
    margin = limit * deviation + _SLACK
    return IndependentWords(
        Significance("largest z", float(scores[worst]), p_value, SHUFFLED),
        float(np.mean(scores <= limit)),
        float(types[worst] / expected[worst] - 1),
        n,
        types,
        expected,
        np.maximum(expected - margin, 1),
        np.minimum(expected + margin, np.minimum(n, sample.n_types)),
    )


def rivals(sample: Frequencies, growth: Growth, on_halves: Sequence[Growth]) -> Rivals:
    start = min(100, round(sample.n_tokens**0.5))  # n / ln n is meant for large n

    def errors(curve: Growth) -> tuple[float, float]:
        n, log_types = curve.n[curve.n >= start], np.log(curve.types[curve.n >= start])
        if len(n) < 3:  # half of a short stretch ends before `start`
            return np.nan, np.nan
        slope = float(fit_line(np.log(n), log_types).slope)
        misses = log_types - POWER(n, [0, slope]), log_types - N_OVER_LOG(n, [0])
        return float(misses[0].std()), float(misses[1].std())

    power, n_over_log = errors(growth)
    differences = np.diff([errors(half) for half in on_halves])
    advantage = curve_estimate(sample, n_over_log - power, differences)
    used = growth.n >= start
    ranking = rank_curves([POWER, N_OVER_LOG], growth.n[used], np.log(growth.types[used]))
    return Rivals(start, power, n_over_log, advantage, ranking)


def zipf_relation(sample: Frequencies, growth: Growth, on_halves: Sequence[Growth]) -> ZipfRelation:
    """Until N / xmin tokens the new types belong to the tail; later the vocabulary saturates."""
    tail = fit_tail(sample.spectrum)
    stop = round(sample.n_tokens / float(tail.xmin))
    start = max(stop // 100, 10)
    if stop < 5 * start:
        raise UnsupportedError("the tail of the counts covers too little of the growth curve")

    def slope(curve: Growth) -> float:
        last = min(stop, curve.n[-1])
        used = (curve.n >= start * last / stop) & (curve.n <= last)
        return float(fit_line(np.log(curve.n), np.log(curve.types), used).slope)

    measured = curve_estimate(sample, slope(growth), np.array([slope(half) for half in on_halves]))
    exponent, spread = float(tail.exponent), tail_interval(sample, tail, None)
    # A vocabulary cannot grow faster than the text.
    predicted = Estimate(min(exponent - 1, 1.0), spread and spread.mapped(lambda g: min(g - 1, 1)))
    ours, theirs = measured.interval, predicted.interval
    agrees = ours.low <= theirs.high and theirs.low <= ours.high if ours and theirs else None
    return ZipfRelation(predicted, measured, start, stop, agrees)
