"""The mean and standard deviation of every word's count across windows of one text."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lexcount.laws.sequence.stream import Stream, run_starts
from lexcount.parallel import parallel_map
from lexcount.stats.blocks import BLOCKS, block_edges, halves
from lexcount.stats.estimates import Floats


class WindowCounts(NamedTuple):
    mean: Floats  # by rank
    deviation: Floats
    slopes_on_halves: Floats  # of ln deviation on ln mean, for each row of `halves()`


def window_counts(stream: Stream, window: int) -> WindowCounts:
    """Windows do not overlap, and tokens past the last whole one are left out."""
    n_windows = len(stream) // window
    sizes = np.diff(block_edges(n_windows))
    block_of = np.append(np.repeat(np.arange(BLOCKS), sizes), BLOCKS)
    subsets = np.vstack([np.ones(BLOCKS), halves()])  # the whole text, then its halves
    n = (subsets @ sizes)[:, None]

    def measure(run: tuple[int, int]) -> tuple[Floats, Floats, Floats]:
        uses = stream.frequencies[run[0] : run[1]]
        words = np.repeat(np.arange(len(uses)), uses)
        windows = stream.positions(*run) // window
        first = run_starts(words * (n_windows + 1) + windows)
        counts = np.diff(first, append=len(words)).astype(float)
        cells = block_of[windows[first]] * len(uses) + words[first]
        total, squares = (
            subsets
            @ np.bincount(cells, power, (BLOCKS + 1) * len(uses)).reshape(-1, len(uses))[:-1]
            for power in (counts, counts**2)
        )
        mean, variance = total / n, (n * squares - total**2) / (n * (n - 1))
        varies = variance > 0
        x, y = np.log(np.where(varies, mean, 1)), np.log(np.where(varies, variance, 1)) / 2
        moments = np.array([term.sum(axis=1) for term in (varies, x, y, x * x, x * y)])
        return mean[0].copy(), np.sqrt(np.maximum(variance[0], 0)), moments

    parts = parallel_map(measure, stream.groups(len(stream.frequencies)))
    means, deviations, moments = zip(*parts, strict=True)
    size, x, y, xx, xy = np.sum(moments, axis=0)[:, 1:]
    with np.errstate(all="ignore"):
        slopes = (size * xy - x * y) / (size * xx - x * x)
    return WindowCounts(np.concatenate(means), np.concatenate(deviations), slopes)
