"""Intervals for correlated sequences, from balanced halves of their blocks.

Blocks are drawn without replacement, because a repeated block would destroy every item that
occurs once. Each half is set against its complement, which cancels the shift that a statistic
has at half the size. The halves are the rows of a Hadamard matrix: for a mean this gives exactly
the variance between blocks, with no random numbers.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from lexcount.errors import UsageError
from lexcount.result import Interval
from lexcount.stats.estimates import INDEPENDENT_BLOCKS, LEVEL, Floats

BLOCKS = 16


def block_edges(length: int, n_blocks: int = BLOCKS) -> NDArray[np.int64]:
    """Block j is `sequence[edges[j]:edges[j + 1]]`."""
    return np.arange(n_blocks + 1, dtype=np.int64) * length // n_blocks


def halves(n_blocks: int = BLOCKS) -> NDArray[np.bool_]:
    """One row a half, true for its blocks. Rows 2i and 2i + 1 are complements.

    `halves() @ sums_by_block` gives the sums of every half at once.
    """
    if n_blocks < 4 or n_blocks & (n_blocks - 1):
        raise UsageError("the number of blocks must be a power of two, at least 4")
    index = np.arange(n_blocks)
    chosen = np.bitwise_count(index[1:, None] & index) % 2 == 0
    return np.stack([chosen, ~chosen], axis=1).reshape(-1, n_blocks)


def margins_from_halves(on_halves: ArrayLike, variance_ratio: ArrayLike = 0.5) -> Floats:
    """Half the width of each statistic's interval, given its values on the rows of `halves`.

    `on_halves` has a row a half and a column a statistic. `variance_ratio` is the variance on the
    whole over that on a half: 0.5 for an average over observations, more for a statistic whose
    effective sample grows more slowly than the data. Pairs with a NaN are left out, and the margin
    is NaN when that leaves too few.
    """
    values = np.asarray(on_halves, float)
    with np.errstate(all="ignore"):
        gaps = values[0::2] - values[1::2]
        usable = np.isfinite(gaps)
        pairs = usable.sum(0)
        variance = (
            (np.where(usable, gaps, 0) ** 2).sum(0) / (2 * pairs) * np.asarray(variance_ratio)
        )
    return np.asarray(np.sqrt(variance) * _quantiles(len(gaps))[pairs])


def interval_from_halves(
    value: float,
    on_halves: ArrayLike,
    *,
    variance_ratio: float = 0.5,
    null_model: str = INDEPENDENT_BLOCKS,
) -> Interval | None:
    """The interval around `value`, given the same statistic on each row of `halves`."""
    margin = float(margins_from_halves(np.ravel(on_halves), variance_ratio))
    return Interval.around(value, margin, null_model, quantile=1)


@cache
def _quantiles(most_pairs: int) -> Floats:
    """Student's t by the number of usable pairs."""
    pairs = np.arange(most_pairs + 1)
    return np.where(2 * pairs > most_pairs, stdtrit(np.maximum(pairs, 1), (1 + LEVEL) / 2), np.nan)
