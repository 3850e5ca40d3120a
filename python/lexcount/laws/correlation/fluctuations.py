"""Two views of memory in a series: its autocorrelation, and the variance of its window sums.

Both come by block of text, so that their intervals can allow for correlation.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from lexcount.data.table import Ints
from lexcount.stats.blocks import BLOCKS, block_edges
from lexcount.stats.estimates import Floats

Series = NDArray[Any]

_BINS_A_DECADE = 5


def lag_bins(longest: int) -> Ints:
    """Edges of logarithmic bins: bin j holds the lags from `edges[j]` to below `edges[j + 1]`."""
    n_edges = round(_BINS_A_DECADE * np.log10(longest + 1)) + 1
    return np.unique(np.geomspace(1, longest + 1, n_edges).round().astype(np.int64))


def autocorrelation_by_block(series: Series, bins: Ints) -> Floats:
    """C(τ), averaged within each bin of lags: one row for each block in which a pair begins."""
    mean, longest = float(series.mean()), int(bins[-1]) - 1
    edges, lags = block_edges(len(series)), np.arange(1, longest + 1)
    size = fft.next_fast_len(int(np.diff(edges).max()) + longest, real=True)
    rows, squares = np.empty((BLOCKS, len(bins) - 1)), 0.0
    for block, (start, stop) in enumerate(pairwise(edges)):
        reach = np.subtract(series[start : stop + longest], mean, dtype=np.float32)
        spectrum = fft.rfft(reach, size) * fft.rfft(reach[: stop - start], size).conj()
        products = fft.irfft(spectrum, size)[: longest + 1].astype(float)
        squares += products[0]
        rows[block] = np.add.reduceat(products[1:] / (len(series) - lags), bins[:-1] - 1)
    return np.asarray(rows * BLOCKS / np.diff(bins) / (squares / len(series)))


def variances_by_block(cells: Series, mean: ArrayLike, n_windows: int) -> Floats:
    """The variance of sums over 2, 4, 8 … cells, in windows that overlap by half.

    `cells` lie along the last axis and have the given mean. That axis becomes (block, window).
    """
    columns = []
    for level in range(1, n_windows + 1):
        sums = cells[..., 1:] + cells[..., :-1]
        squares = np.square(sums - np.asarray(mean, np.float32) * 2**level, dtype=np.float32)
        edges = block_edges(squares.shape[-1])
        totals = np.add.reduceat(squares, edges[:-1], axis=-1)
        columns.append(totals.astype(float) * BLOCKS / squares.shape[-1])
        cells = sums[..., ::2]
    return np.stack(columns, axis=-1)
