"""Straight lines by least squares, for one series or many at once. Needs only NumPy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lexcount.stats.estimates import Floats


class Line(NamedTuple):
    """Each field has the inputs' shape less its last axis. NaN marks a line with no fit."""

    slope: Floats
    intercept: Floats
    r2: Floats
    slope_error: Floats  # holds only if the points are independent


def fit_line(x: ArrayLike, y: ArrayLike, weights: ArrayLike = 1.0) -> Line:
    """Least squares along the last axis. A point of weight 0 is left out, whatever its value."""
    xs, ys, w = np.broadcast_arrays(*(np.asarray(a, float) for a in (x, y, weights)))
    xs, ys = np.where(w > 0, xs, 0.0), np.where(w > 0, ys, 0.0)
    with np.errstate(all="ignore"):
        total = w.sum(-1)
        mean_x, mean_y = (w * xs).sum(-1) / total, (w * ys).sum(-1) / total
        dx, dy = xs - mean_x[..., None], ys - mean_y[..., None]
        sxx, sxy, syy = (w * dx * dx).sum(-1), (w * dx * dy).sum(-1), (w * dy * dy).sum(-1)
        slope = sxy / sxx
        unexplained = np.maximum(syy - slope * sxy, 0)
        error = np.sqrt(unexplained / sxx / (np.count_nonzero(w, axis=-1) - 2))
        return Line(slope, mean_y - slope * mean_x, 1 - unexplained / syy, error)
