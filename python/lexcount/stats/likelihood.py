"""Maximum likelihood for distributions."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from lexcount.stats.estimates import INDEPENDENT_POINTS, Floats
from lexcount.stats.models import Fit, FitError, Model, estimates

_IMPOSSIBLE = 1e10  # the cost where a model gives no probability; finite, for the line search


def fit_distribution(
    model: Model,
    values: ArrayLike,
    weights: ArrayLike = 1.0,
    *,
    null_model: str = INDEPENDENT_POINTS,
) -> Fit:
    """Fit to `values`, each seen `weights` times. Raises FitError where no optimum is found."""
    x, w = np.broadcast_arrays(np.asarray(values, float), np.asarray(weights, float))
    n = float(w.sum())
    if n <= len(model.bounds) or len(x) < 2:
        raise FitError(f"too few observations to fit the {model.name}")

    def cost(parameters: Floats) -> float:
        with np.errstate(all="ignore"):
            mean = -float(w @ model.function(x, *parameters)) / n
        return mean if abs(mean) < _IMPOSSIBLE else _IMPOSSIBLE

    limits = np.array(list(model.bounds.values()), float)
    searches = [_descend(cost, np.clip(s, *limits.T), limits) for s in model.starts(x, w)]
    found = [point for point in searches if point is not None]
    if not found:
        raise FitError(f"the fit of the {model.name} did not converge")
    best = min(found, key=cost)
    parameters = estimates(model, best, n * _curvature(cost, best, limits), null_model)
    return Fit(model.name, model.formula, parameters, -n * cost(best), n)


def _descend(cost: Callable[[Floats], float], start: Floats, limits: Floats) -> Floats | None:
    options = {"ftol": 1e-13, "gtol": 1e-7, "maxfun": 1500}
    result = minimize(cost, start, method="L-BFGS-B", bounds=limits, options=options)
    # A line search also stops at a wall or a kink, where the slope is still steep.
    slope = result.x - np.clip(result.x - result.jac, *limits.T)
    if not np.abs(slope).max() < 1e-4:
        options = {"xatol": 1e-6, "fatol": 1e-11, "maxfev": 2000}
        result = minimize(cost, result.x, method="Nelder-Mead", bounds=limits, options=options)
        if not result.success:
            return None
    return np.asarray(result.x) if result.fun < _IMPOSSIBLE else None


def _curvature(cost: Callable[[Floats], float], point: Floats, limits: Floats) -> Floats:
    """The Hessian by central differences; NaN at a bound, where it describes nothing."""
    sizes = 1e-4 * np.maximum(np.abs(point), 1e-2)
    hessian = np.full((len(point), len(point)), np.nan)
    if ((point - 2 * sizes < limits[:, 0]) | (point + 2 * sizes > limits[:, 1])).any():
        return hessian
    steps = np.diag(sizes)
    for i, j in combinations_with_replacement(range(len(point)), 2):
        along, across = steps[i] + steps[j], steps[i] - steps[j]
        change = cost(point + along) + cost(point - along)
        change -= cost(point + across) + cost(point - across)
        hessian[i, j] = hessian[j, i] = change / (4 * sizes[i] * sizes[j])
    return hessian


def solve_rising(
    function: Callable[[Floats], Floats], low: ArrayLike, high: ArrayLike, steps: int = 40
) -> Floats:
    """The zeros of many rising functions at once, such as the scores of many replicas.

    NaN marks one with no zero between `low` and `high`.
    """
    with np.errstate(all="ignore"):
        below, above = np.asarray(low, float), np.asarray(high, float)
        bracketed = (function(below) <= 0) & (function(above) >= 0)
        below, above = below + np.zeros(bracketed.shape), above + np.zeros(bracketed.shape)
        for _ in range(steps):
            middle = (below + above) / 2
            past = function(middle) > 0
            below, above = np.where(past, below, middle), np.where(past, middle, above)
    return np.where(bracketed, (below + above) / 2, np.nan)
