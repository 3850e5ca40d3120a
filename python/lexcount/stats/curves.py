"""Curves fitted by χ², or by least squares where the points' errors are unknown."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares
from scipy.special import chdtrc

from lexcount.stats.estimates import INDEPENDENT_POINTS, Floats, Significance
from lexcount.stats.models import Fit, FitError, Model, estimates
from lexcount.stats.replicas import monte_carlo_test, simulate


def fit_curve(
    model: Model,
    x: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    null_model: str = INDEPENDENT_POINTS,
) -> Fit:
    """Fit to points with standard errors `sigma`. Raises FitError where no optimum is found.

    With `sigma`, the fit's `test` holds χ² and its p-value on n − k degrees of freedom.
    """
    xs, ys = np.asarray(x, float), np.asarray(y, float)
    errors = np.broadcast_to(np.asarray(1.0 if sigma is None else sigma, float), ys.shape)
    freedom = len(ys) - len(model.bounds)
    if freedom < 1:
        raise FitError(f"{len(ys)} points are too few to fit the {model.name}")
    if not (errors > 0).all():
        raise FitError(f"a point has no error, so the {model.name} cannot be weighted")
    limits = np.array(list(model.bounds.values()), float).T

    def residuals(parameters: Floats) -> Floats:
        return np.asarray((model(xs, parameters) - ys) / errors)

    found = []
    for start in model.starts(xs, ys):
        with suppress(ValueError), np.errstate(all="ignore"):  # a start where it is undefined
            first = np.clip(start, *limits)
            result = least_squares(residuals, first, bounds=limits, x_scale="jac", ftol=1e-12)
            if result.success:
                found.append(result)
    if not found:
        raise FitError(f"the fit of the {model.name} did not converge")
    best = min(found, key=lambda result: result.cost)
    chi2, information, test = 2 * float(best.cost), best.jac.T @ best.jac, None
    if sigma is None:
        information = information * freedom / max(chi2, 1e-100)
    else:
        test = Significance("χ²", chi2, float(chdtrc(freedom, chi2)), null_model)
    total = float(point_log_likelihoods(model(xs, best.x) - ys, sigma).sum())
    parameters = estimates(model, best.x, information, null_model)
    return Fit(model.name, model.formula, parameters, total, len(ys), test)


def point_log_likelihoods(residuals: Floats, sigma: ArrayLike | None) -> Floats:
    """Each point's Gaussian log-likelihood; unknown errors take their likeliest common value."""
    common = max(float(np.mean(residuals**2)), 1e-100)
    variance = np.asarray(common if sigma is None else np.square(sigma), float)
    return np.asarray(-0.5 * (residuals**2 / variance + np.log(2 * np.pi * variance)))


def simulate_chi2(
    model: Model, fit: Fit, x: ArrayLike, sigma: ArrayLike, *, replicas: int = 199, seed: int = 0
) -> Significance:
    """The p-value of a fit's χ² by Monte Carlo: Gaussian points about the curve, each refitted."""
    if fit.test is None:
        raise FitError("χ² needs a fit to points with known errors")
    refit = Model(model.name, model.formula, model.function, model.bounds, lambda *_: [fit.values])
    curve, errors = model(x, fit), np.asarray(sigma, float)

    def chi2(y: Floats) -> float:
        with suppress(FitError):
            return float(np.sum(((refit(x, fit_curve(refit, x, y, sigma)) - y) / errors) ** 2))
        return np.nan

    def draw(rng: np.random.Generator, size: int) -> list[float]:
        return [chi2(rng.normal(curve, errors)) for _ in range(size)]

    simulated = simulate(draw, replicas, seed=seed, purpose=f"chi2 {model.name}")
    return monte_carlo_test("χ²", fit.test.value, simulated, fit.test.null_model)
