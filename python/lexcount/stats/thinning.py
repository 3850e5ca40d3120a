"""How far apart the terms of a series must lie to be as good as independent."""

from __future__ import annotations

import numpy as np
from scipy import fft

from lexcount.result import NORMAL_QUANTILE
from lexcount.stats.estimates import Floats


def independence_lag(series: Floats) -> int:
    """The first lag at which the autocorrelation enters the band of a shuffled series.

    From there to twice that lag it must also be no more than noise, or a change of sign would
    pass for independence. Where that never happens, the result is the length of the series.
    """
    n, centred = len(series), (series - series.mean()).astype(np.float32)
    size = fft.next_fast_len(n + n // 2, real=True)
    products = fft.irfft(np.abs(fft.rfft(centred, size)) ** 2, size)[: n // 2].astype(float)
    if not products[0] > 0:
        return 1
    # Under shuffling each of these is the square of a standard normal variable.
    squares = (n * products / products[0]) ** 2 / (n - np.arange(n // 2))
    totals, lags = np.cumsum(squares), np.arange(1, n // 4 - 1)
    ahead = (totals[2 * lags + 2] - totals[lags - 1]) / (lags + 3)
    noise = 2 * totals[lags - 1] / n - 1  # Bartlett's: correlation at short lags adds to it
    inside = np.maximum(squares[lags], ahead / noise) <= NORMAL_QUANTILE**2
    return int(lags[inside.argmax()]) if inside.any() else n
