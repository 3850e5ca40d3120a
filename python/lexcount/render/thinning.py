"""Which of a mark's points are worth drawing."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

_MOST_POINTS = 900
_FINEST_GRID = 400  # cells along an axis: under a printer's point each


def floats(values: ArrayLike) -> Floats:
    return np.atleast_1d(np.asarray(values, np.float64))


def scaled(values: ArrayLike, log: bool) -> Floats:
    """Positions along an axis; NaN where the axis has no place for the value."""
    numbers = floats(values)
    if log:
        numbers = np.log10(np.where(numbers > 0, numbers, np.nan))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def visible(x: ArrayLike, y: ArrayLike, log: str, *, joined: bool) -> Rows:
    """The indices of points that the axes can show, without those hidden under others.

    Every point left out shares a small cell with one that is kept, so outliers stay.
    """
    across, up = scaled(x, "x" in log), scaled(y, "y" in log)
    rows = np.flatnonzero(~np.isnan(across + up))
    if len(rows) <= _MOST_POINTS // 3:
        return rows
    for cells in _grids(across[rows], up[rows]):
        if joined:
            kept = np.union1d(np.flatnonzero(np.diff(cells, prepend=-1)), len(rows) - 1)
        else:
            kept = np.sort(np.unique(cells, return_index=True)[1])
        if len(kept) <= _MOST_POINTS * (3 if joined else 1):
            break
    return rows[kept]


def _grids(across: Floats, up: Floats) -> Iterator[NDArray[np.int64]]:
    """Each point's cell, on ever coarser grids."""
    across, up = ((v - v.min()) / (np.ptp(v) or 1) for v in (across, up))
    for size in np.geomspace(_FINEST_GRID, 50, 7).astype(int):
        yield (across * size).astype(np.int64) * (size + 1) + (up * size).astype(np.int64)
