"""Gaps between a word's uses, and their stretched exponential, fitted to many words at once.

The model is P(gap > τ) = exp(−a·τ^β) on τ = 1, 2, …; β = 1 is exactly independent use.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount.data.table import Ints
from lexcount.laws.sequence.stream import Stream, packed, run_starts
from lexcount.parallel import parallel_map
from lexcount.stats.blocks import BLOCKS
from lexcount.stats.estimates import Floats

Gaps = NDArray[np.uint32]

_STEPS = 30
_BETAS = 0.02, 20.0  # gaps of one length, as in a loop, send β past any limit


class GapFits(NamedTuple):
    """One entry a word; NaN where the likelihood has no maximum."""

    a: Floats
    beta: Floats
    beta_error: Floats  # from the spread of the score between runs of gaps


class _Sample:
    """Gaps laid end to end, `sizes` a word, each seen `weights` times."""

    def __init__(self, gaps: Gaps, weights: Floats | float, sizes: Ints, units: Floats) -> None:
        self.weights, self.sizes, self.starts = weights, sizes, np.cumsum(sizes) - sizes
        shift = np.repeat(units, sizes)
        self.past_one = gaps > 1
        self.log_below = np.log(np.maximum(gaps - 1.0, 1.0)) - shift
        self.log_above = np.log(gaps) - shift

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values * self.weights, self.starts)

    def slopes(self, level: Floats, beta: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """Each gap's score in level and in β, and each word's three second derivatives.

        A gap's log-probability is −u + ln(1 − exp(u − v)), with u and v the cumulative hazard
        exp(level + β·ln(τ/unit)) just below the gap and at it.
        """
        levels, betas = np.repeat(level, self.sizes), np.repeat(beta, self.sizes)
        u = np.exp(levels + betas * self.log_below) * self.past_one
        v = np.exp(levels + betas * self.log_above)
        u1, v1 = u * self.log_below, v * self.log_above
        u2, v2 = u1 * self.log_below, v1 * self.log_above
        d, d1 = v - u, v1 - u1
        odds = 1 / np.expm1(d)
        bend = odds * (1 + odds)
        by_level, by_beta = odds * d - u, odds * d1 - u1
        second = by_level - bend * d * d, by_beta - bend * d * d1
        third = odds * (v2 - u2) - u2 - bend * d1 * d1
        return by_level, by_beta, [self.total(term) for term in (*second, third)]


def fit_gaps(gaps: Gaps, sizes: Ints, *, errors: bool = True) -> GapFits:
    """The exact discrete MLE for each word; `gaps` holds `sizes[i]` gaps of word i, in order."""
    words = np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)
    keys = np.sort(packed(words, gaps))
    first = run_starts(keys)
    units = np.log(np.add.reduceat(gaps, np.cumsum(sizes) - sizes, dtype=float) / sizes)
    weights = np.diff(first, append=len(keys)).astype(float)
    distinct = _Sample(keys[first].astype(np.uint32), weights, np.bincount(words[first]), units)
    with np.errstate(all="ignore"):
        level, beta = _newton(distinct)
        error = np.full(len(sizes), np.nan)
        if errors:
            error = _beta_errors(_Sample(gaps, 1.0, sizes, units), level, beta)
        return GapFits(np.exp(level - beta * units), beta, error)


def _newton(sample: _Sample) -> tuple[Floats, Floats]:
    """The likelihood is concave in (level, β), so short steps from β = 1 reach its top."""
    level, beta = np.zeros(len(sample.sizes)), np.ones(len(sample.sizes))
    for _ in range(_STEPS):
        by_level, by_beta, (ll, lb, bb) = sample.slopes(level, beta)
        rise_level, rise_beta = sample.total(by_level), sample.total(by_beta)
        determinant = ll * bb - lb * lb
        to_level = (lb * rise_beta - bb * rise_level) / determinant
        to_beta = (lb * rise_level - ll * rise_beta) / determinant
        length = np.maximum(np.abs(to_level), 2 * np.abs(to_beta) / beta)
        level += to_level / np.maximum(length, 1)
        beta += to_beta / np.maximum(length, 1)
        beta[(beta < _BETAS[0]) | (beta > _BETAS[1])] = np.nan
        moving = length > 1e-3  # the error left is about the square of the last step
        if not moving.any():
            break
    beta[moving] = np.nan
    return level, beta


def _beta_errors(sample: _Sample, level: Floats, beta: Floats) -> Floats:
    """The sandwich estimate over runs of gaps, which allows for correlation within a run."""
    by_level, by_beta, (ll, lb, bb) = sample.slopes(level, beta)
    runs = sample.starts[:, None] + np.arange(BLOCKS) * sample.sizes[:, None] // BLOCKS
    of_level, of_beta = (
        np.add.reduceat(score, runs.ravel()).reshape(runs.shape).T for score in (by_level, by_beta)
    )
    pulls = (lb * of_level - ll * of_beta) / (ll * bb - lb * lb)
    return np.asarray(np.sqrt((pulls**2).sum(axis=0) * BLOCKS / (BLOCKS - 1)))


def fit_words(stream: Stream, start: int, stop: int, *, errors: bool = True) -> GapFits:
    """The fits of ranks `start` to `stop`, each of which occurs more than `BLOCKS` times."""
    uses = stream.frequencies[start:stop]
    gaps = np.delete(np.diff(stream.positions(start, stop)), np.cumsum(uses)[:-1] - 1)
    return fit_gaps(gaps, uses - 1, errors=errors)


def fit_commonest(stream: Stream, n_types: int, *, errors: bool = True) -> GapFits:
    parts = parallel_map(lambda run: fit_words(stream, *run, errors=errors), stream.groups(n_types))
    return GapFits(*np.concatenate([np.empty((3, 0)), *parts], axis=1))


def telling_word(stream: Stream) -> int:
    """The rank of the burstiest of the commonest words; 0 unless it stands far beyond chance."""
    candidates = int(np.count_nonzero(stream.frequencies[:100] >= 100))
    fits = stream.kept("commonest gaps", lambda: fit_commonest(stream, candidates))
    # Six errors, so that picking the extreme of a hundred words finds nothing in shuffled text.
    ceiling = np.nan_to_num(fits.beta + 6 * fits.beta_error, nan=1.0)
    bursty = [rank for rank in np.argsort(fits.beta, kind="stable").tolist() if ceiling[rank] < 1]
    return min(bursty, key=lambda rank: _is_local(stream, rank), default=0)


def _is_local(stream: Stream, rank: int) -> bool:
    """Whether one place holds a third of the word's uses, as a table of contents does "chapter"."""
    positions = stream.positions(rank, rank + 1)
    third = len(positions) // 3
    return bool((positions[third:] - positions[:-third]).min() < len(stream) // BLOCKS)
