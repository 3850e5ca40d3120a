"""What a growth curve is held against: shuffled words, shuffled documents, n / ln n, and Zipf."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from lexcount.data.counts import Counts
from lexcount.data.passages import FOLDS
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.heaps.growth import Curve
from lexcount.laws.zipf.analysis import tail_interval
from lexcount.result import Estimate, hidden
from lexcount.stats.blocks import interval_from_halves
from lexcount.stats.estimates import SHUFFLED, SIGNIFICANCE, Floats, Significance
from lexcount.stats.fitting import FREE, Model, Ranking, rank_curves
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
_LEAST_DRIFT = 0.02
_SURGE_STEPS, _LEAST_SURGE = 32, 3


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
class Drift:
    """The curve in the order given, against the curves of the documents in random orders."""

    test: Significance
    largest_gap: float  # (V − expected) / expected, where the curves part most surely
    drifts: bool  # whether that is beyond chance, and large enough to matter


@dataclass(frozen=True)
class Surge:
    """Near token `position`, new types begin to come `ratio` times as fast as just before."""

    position: int
    ratio: float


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


def independent_words(frequencies: Frequencies, curve: Curve) -> IndependentWords:
    n, rows = np.unique(curve.n.astype(np.int64), return_index=True)
    types, (expected, deviation) = (
        curve.types[rows].astype(np.int64),
        rarefy(frequencies.spectrum, n),
    )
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
        np.minimum(expected + margin, np.minimum(n, frequencies.n_types)),
    )


def drift(curve: Curve, expected: Curve, on_halves: Curve) -> Drift:
    """Each half's curve is that of documents in a random order, so the halves give the band."""
    shares = [1 / 16, 1 / 8, 1 / 4, 1 / 2]
    own = np.array([curve.at(share) for share in shares])
    others = np.array([on_halves.at(2 * share) for share in shares])
    scores = np.abs(own - others.mean(1)) / np.maximum(others.std(1, ddof=1), 1e-6)
    worst = int(scores.argmax())
    p_value = min(float(2 * len(shares) * stdtr(FOLDS - 1, -scores[worst])), 1.0)
    test = Significance("largest t", float(scores[worst]), p_value, "documents in random order")
    gap = float(np.expm1(own[worst] - expected.at(shares[worst])))
    return Drift(test, gap, test.rejects and abs(gap) >= _LEAST_DRIFT)


def surge(counts: Counts) -> Surge | None:
    """The sharpest rise in the rate of new types, if it is one that no chapter would cause."""
    n, types = counts.growth(np.arange(_SURGE_STEPS + 1) * counts.n_tokens // _SURGE_STEPS)
    new = types[2:] - types[:-2]  # in each two steps
    before, after = new[:-2], new[2:]
    ratios = np.where(after >= 100, after / np.maximum(before, 1), 0)
    step = int(ratios.argmax())
    return Surge(int(n[step + 2]), float(ratios[step])) if ratios[step] >= _LEAST_SURGE else None


def rivals(frequencies: Frequencies, curve: Curve, on_halves: Curve) -> Rivals:
    start = min(100, round(frequencies.n_tokens**0.5))  # n / ln n is meant for large n

    def errors(of: Curve) -> tuple[Floats, Floats]:
        used = of.n >= start
        log_types, power = of.log_types[..., used], of.slope(start / of.n[-1])[..., None]
        return (log_types - power * of.log_n[used]).std(-1), (
            log_types - N_OVER_LOG(of.n[used], [0])
        ).std(-1)

    power, n_over_log = map(float, errors(curve))
    differences = -np.subtract(*errors(on_halves))
    interval = interval_from_halves(
        n_over_log - power, differences, variance_ratio=1, null_model=frequencies.null_model
    )
    used = curve.n >= start
    ranking = rank_curves([POWER, N_OVER_LOG], curve.n[used], curve.log_types[used])
    advantage = Estimate(n_over_log - power, interval, frequencies.n_tokens)
    return Rivals(start, power, n_over_log, advantage, ranking)


def zipf_relation(frequencies: Frequencies, curve: Curve, on_halves: Curve) -> ZipfRelation:
    """Until N / xmin tokens the new types belong to the tail; later the vocabulary saturates."""
    tail, n = fit_tail(frequencies.spectrum), frequencies.n_tokens
    stop = round(n / float(tail.xmin))
    start = max(stop // 100, 10)
    if stop < 5 * start:
        raise UnsupportedError("the tail of the counts covers too little of the growth curve")
    slope, last = float(curve.slope(start / n, stop / n)), min(stop / on_halves.n[-1], 1)
    by_half = on_halves.slope(last * start / stop, last)
    interval = interval_from_halves(
        slope, by_half, variance_ratio=1, null_model=frequencies.null_model
    )
    measured = Estimate(slope, interval, n)
    exponent, spread = float(tail.exponent), tail_interval(frequencies, tail, None)
    # A vocabulary cannot grow faster than the text.
    predicted = Estimate(
        min(exponent - 1, 1.0), spread and spread.mapped(lambda g: min(g - 1, 1)), n
    )
    ours, theirs = measured.interval, predicted.interval
    agrees = ours.low <= theirs.high and theirs.low <= ours.high if ours and theirs else None
    return ZipfRelation(predicted, measured, start, stop, agrees)
