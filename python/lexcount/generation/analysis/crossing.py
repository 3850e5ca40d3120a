"""The temperature at which mean R first rises to the human mean, and where to look for it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from lexcount.data.table import Ints
from lexcount.stats.estimates import LEVEL, Floats

_REPLICAS = 400
_GUESSED_SD = 0.2  # of one text's R, worth one text beside those seen


class Crossing:
    """`samples[i]` holds R for each text at `temperatures[i]`. They rise, and none is empty."""

    def __init__(self, temperatures: ArrayLike, samples: Sequence[ArrayLike], target: float):
        self._temperatures, self._target = np.asarray(temperatures, float), target
        # A text that leaves a loop halfway can have any R at all, and would drown the others.
        capped = [np.minimum(sample, max(1.0, 1.25 * target)) for sample in samples]
        self._sizes = np.array([len(sample) for sample in capped])
        self._means = np.array([sample.mean() for sample in capped])
        squares, freedom = self._sizes * [sample.var() for sample in capped], self._sizes - 1
        # A few texts say little of their spread, so they borrow from their neighbours.
        nearby = (_with_neighbours(squares) + _GUESSED_SD**2) / (_with_neighbours(freedom) + 1)
        self._freedom = freedom + 2
        self._sds = np.sqrt((squares + 2 * nearby) / self._freedom)

    def temperature(self) -> float | None:
        """None where R is above the target throughout, or never reaches it."""
        found = self._locate(self._means)
        return found if math.isfinite(found) else None

    def interval(self) -> tuple[float, float] | None:
        """It ends at the range's end where the crossing may lie beyond."""
        if self.temperature() is None or self._sizes.max() < 2:
            return None
        found = np.clip([self._locate(m) for m in self._replicas()], *self._temperatures[[0, -1]])
        low, high = np.quantile(found, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return float(low), float(high)

    def allot(self, n_texts: int) -> Ints:
        """How many more texts each temperature deserves: those that may flank the crossing."""
        places, weights = np.arange(len(self._means)), np.zeros(len(self._means))
        for means in self._replicas():
            found = self._locate(means)
            place = np.interp(found, self._temperatures, places)
            if found == math.inf and means.max() < self._target:  # then it comes nearest here
                place = means.argmax()
            weights += np.maximum(0, 1 - np.abs(places - place))
        weights *= self._sds
        shares = np.round(np.cumsum(weights) / weights.sum() * n_texts).astype(np.int64)
        return np.asarray(np.diff(shares, prepend=0))

    def _replicas(self) -> Floats:
        # Student's t, since the spreads are estimates too.
        noise = np.random.default_rng(0).standard_t(self._freedom, (_REPLICAS, len(self._means)))
        return np.asarray(self._means + noise * self._sds / np.sqrt(self._sizes))

    def _locate(self, means: Floats) -> float:
        # R may fall again past a peak. Up to it, the best rising curve picks the pair.
        end = int(means.argmax()) + 1
        rising = isotonic_regression(means[:end], weights=self._sizes[:end]).x
        above = int(np.searchsorted(rising, self._target))
        if above in (0, end):
            return math.inf if above else -math.inf
        # The pair's own means flank the target too. The curve's would not do: where R dips, it
        # averages temperatures by their numbers of texts, so a search would shift what it seeks.
        pair = slice(above - 1, above + 1)
        return float(np.interp(self._target, means[pair], self._temperatures[pair]))


def _with_neighbours(values: ArrayLike) -> Floats:
    return np.convolve(np.asarray(values, float), np.ones(3))[1:-1]
