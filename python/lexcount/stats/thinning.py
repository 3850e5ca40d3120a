"""How far apart the terms of a series must lie to be as good as independent."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from lexcount.result import NORMAL_QUANTILE
from lexcount.stats.estimates import Floats

_CELLS_AT_ONCE = 1 << 20
_NEGLIGIBLE = 0.1


def independence_lag(series: NDArray[np.floating], offsets: NDArray[np.int64] | None = None) -> int:
    """The first lag at which the autocorrelation enters the band of a shuffled series.

    From there to twice that lag it must also be no more than noise, or a change of sign would
    pass for independence. Where that never happens, the result is the length of the longest part.

    Part j is `series[offsets[j]:offsets[j + 1]]`, and none is empty. Terms are paired only inside
    a part, and are measured from that part's own mean. Among many parts, a few long ones may never
    enter the band. So there a lag also serves if the correlation left at its multiples could add
    no more than a tenth to the variance of a mean.
    """
    n = len(series)
    offsets = np.array([0, n]) if offsets is None else offsets
    starts, lengths = offsets[:-1], np.diff(offsets)
    longest = int(lengths.max())
    centred = series.astype(np.float32)
    centred -= np.repeat(
        (np.add.reduceat(series, starts, dtype=float) / lengths).astype(np.float32), lengths
    )
    variances = np.add.reduceat(centred**2, starts, dtype=float) / lengths
    if not variances.max() > 1e-9:
        return 1
    if (reach := longest // 2) < 6:
        return longest

    def over_pairs(by_part: Floats) -> Floats:
        """At each lag, the sum over the pairs of terms that lie so far apart in one part."""
        falling = np.bincount(lengths, by_part)[:0:-1]
        return np.cumsum(np.cumsum(falling, dtype=float))[::-1][:reach]

    # Taking out a part's mean leaves a slight negative correlation, even in a shuffled series.
    excess = _lagged_products(centred, starts, lengths, reach)
    excess += over_pairs(variances / np.maximum(lengths - 1, 1))
    # Under shuffling each of these is the square of a standard normal variable.
    squares = excess**2 / np.maximum(over_pairs(variances**2), 1e-6)
    squares[0] = n
    totals, lags = np.cumsum(squares), np.arange(1, longest // 4 - 1)
    ahead = (totals[2 * lags + 2] - totals[lags - 1]) / (lags + 3)
    noise = 2 * totals[lags - 1] / n - 1  # Bartlett's: correlation at short lags adds to it
    inside = np.maximum(squares[lags], ahead / noise) <= NORMAL_QUANTILE**2
    found = int(lags[inside.argmax()]) if inside.any() else longest
    if len(lengths) > 1:
        correlations = np.abs(excess) / (variances @ lengths)
        for lag in np.unique(np.geomspace(1, min(found, reach // 2), 60).astype(int)).tolist():
            if 2 * correlations[lag::lag].sum() <= _NEGLIGIBLE:
                return int(lag)
    return found


def _lagged_products(
    centred: NDArray[np.float32], starts: NDArray[np.int64], lengths: NDArray[np.int64], reach: int
) -> Floats:
    """The sum of x[i]·x[i + lag] inside parts, by Fourier transforms of parts of like length."""
    products = np.zeros(reach)
    widths = 1 << np.ceil(np.log2(lengths + np.minimum(lengths, reach))).astype(np.int64)
    for width in np.unique(widths).tolist():
        parts, power = np.flatnonzero(widths == width), np.zeros(width // 2 + 1)
        step = max(_CELLS_AT_ONCE // width, 1)
        for some in (parts[i : i + step] for i in range(0, len(parts), step)):
            places = np.arange(lengths[some].max())
            rows = centred.take(starts[some, None] + places, mode="clip")
            rows *= places < lengths[some, None]
            power += (np.abs(np.fft.rfft(rows, width)) ** 2).sum(0, float)
        known = min(int(lengths[parts].max()), reach)
        products[:known] += np.fft.irfft(power, width)[:known]
    return products
