"""Intervals for a curve's parameters where its points share their noise."""

from __future__ import annotations

import numpy as np

from lexcount.result import Estimate
from lexcount.stats.blocks import interval_from_halves
from lexcount.stats.estimates import Floats
from lexcount.stats.models import Fit, Model


def parameters_by_blocks(
    model: Model, fit: Fit, x: Floats, sigma: Floats, y_on_halves: Floats
) -> dict[str, Estimate]:
    """Follow each half's points through the fit, to first order.

    A parameter that lies at its bound is held there, and gets no interval.
    """
    values, (low, high) = np.array(fit.values), np.array(list(model.bounds.values())).T
    steps = 1e-6 * np.maximum(np.abs(values), 1e-2)
    free = (values - low > 100 * steps) & (high - values > 100 * steps)
    slopes = np.array([model(x, values + step) - model(x, values) for step in np.diag(steps)])
    moved = (y_on_halves / sigma) @ np.linalg.pinv(slopes * (free / steps)[:, None] / sigma)
    values = np.where(free, values, np.where(values - low < high - values, low, high))
    return {
        name: Estimate(value, interval_from_halves(value, shifts) if moves else None)
        for name, value, shifts, moves in zip(
            model.bounds, values.tolist(), moved.T, free, strict=True
        )
    }
