"""Models, their fits by maximum likelihood or least squares, and their ranking against rivals."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr

from lexcount import _core
from lexcount.errors import UnsupportedError
from lexcount.result import Estimate, Interval
from lexcount.stats.blocks import interval_from_halves
from lexcount.stats.estimates import INDEPENDENT_POINTS, SIGNIFICANCE, Floats, Significance

FREE = (-np.inf, np.inf)
_VUONG = "Vuong's z"


class FitError(UnsupportedError):
    """An optimisation found no fit."""


class Candidate(Protocol):
    """What ranking needs to know of a model, however it is fitted."""

    @property
    def name(self) -> str: ...
    @property
    def bounds(self) -> Mapping[str, tuple[float, float]]: ...
    @property
    def contains(self) -> str | None: ...


AnyCandidate = TypeVar("AnyCandidate", bound=Candidate)


@dataclass(frozen=True, eq=False)
class Model:
    """A curve or a distribution, as `function(x, *parameters)`.

    For a curve that gives y, and `starts(x, y)` lists points to start the search from. For a
    distribution it gives the log-probability of x, and `starts` receives (values, weights).
    """

    name: str
    formula: str
    function: Callable[..., Floats]
    bounds: Mapping[str, tuple[float, float]]  # by parameter, in the function's order
    starts: Callable[[Floats, Floats], Sequence[Sequence[float]]]
    contains: str | None = None  # the name of a model that is a special case of this one

    def __call__(self, x: ArrayLike, parameters: Fit | Sequence[float] | Floats) -> Floats:
        values = parameters.values if isinstance(parameters, Fit) else parameters
        with np.errstate(all="ignore"):
            return self.function(np.asarray(x, float), *values)


@dataclass(frozen=True)
class Fit:
    """A model's best parameters. `fit["beta"]` is a parameter's value."""

    model: str
    formula: str
    parameters: dict[str, Estimate]
    log_likelihood: float
    n: float  # observations, or points of a curve
    test: Significance | None = None  # for a curve with known errors: its χ² and p-value

    def __getitem__(self, parameter: str) -> float:
        return self.parameters[parameter].value

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(estimate.value for estimate in self.parameters.values())

    @property
    def aic(self) -> float:
        return 2 * len(self.parameters) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return float(len(self.parameters) * math.log(self.n) - 2 * self.log_likelihood)


def parameter_estimates(
    model: Candidate, values: Floats, information: Floats, null_model: str
) -> dict[str, Estimate]:
    """The parameters with Wald intervals, or with none where the optimum is no clean peak."""
    errors = np.full(len(values), np.nan)
    if np.isfinite(information).all():
        curvatures, directions = np.linalg.eigh(information)
        if curvatures[0] > 1e-300:
            errors = np.sqrt(directions**2 @ (1 / curvatures))
    return {
        name: Estimate(float(value), Interval.around(value, error, null_model))
        for name, value, error in zip(model.bounds, values.tolist(), errors.tolist(), strict=True)
    }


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
    parameters = parameter_estimates(model, best, n * _curvature(cost, best, limits), null_model)
    return Fit(model.name, model.formula, parameters, -n * cost(best), n)


def _descend(cost: Callable[[Floats], float], start: Floats, limits: Floats) -> Floats | None:
    from scipy.optimize import minimize  # slow to import, and most runs never need it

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
        return np.asarray((model.function(xs, *parameters) - ys) / errors)

    starts = [np.asarray(start, float) for start in model.starts(xs, ys)]
    with np.errstate(all="ignore"):
        searches = [_core.least_squares(residuals, start, *limits) for start in starts]
    if not (found := [minimum for minimum in searches if minimum]):
        raise FitError(f"the fit of the {model.name} did not converge")
    best, chi2, information = min(found, key=lambda minimum: minimum[1])
    test = None
    if sigma is None:
        information = information * freedom / max(chi2, 1e-100)
    else:
        test = Significance("χ²", chi2, float(chdtrc(freedom, chi2)), null_model)
    total = float(point_log_likelihoods(model(xs, best) - ys, sigma).sum())
    parameters = parameter_estimates(model, best, information, null_model)
    return Fit(model.name, model.formula, parameters, total, len(ys), test)


def point_log_likelihoods(residuals: Floats, sigma: ArrayLike | None) -> Floats:
    """Each point's Gaussian log-likelihood; unknown errors take their likeliest common value."""
    common = max(float(np.mean(residuals**2)), 1e-100)
    variance = np.asarray(common if sigma is None else np.square(sigma), float)
    return np.asarray(-0.5 * (residuals**2 / variance + np.log(2 * np.pi * variance)))


@dataclass(frozen=True)
class Ranked:
    """One model's standing. Ratios are against the reference model: positive favours this one."""

    fit: Fit
    log_likelihood_ratio: float
    aic: float
    bic: float
    log_bayes_factor: float  # by Schwarz's approximation, which is a unit-information prior
    ratio_test: Significance | None  # is the ratio more than noise? None for the reference


@dataclass(frozen=True)
class Ranking:
    """Models by rising AIC, and those that could not be fitted, each with its reason."""

    reference: str
    ranked: tuple[Ranked, ...]
    failed: dict[str, str]

    @property
    def best(self) -> Ranked:
        return self.ranked[0]

    @property
    def winner(self) -> Ranked | None:
        """The best rival, if it beats the reference beyond chance, given how many were tried."""
        test = self.best.ratio_test
        return self.best if test and test.p_value * (len(self.ranked) - 1) <= SIGNIFICANCE else None

    def __getitem__(self, model: str) -> Ranked:
        return {entry.fit.model: entry for entry in self.ranked}[model]


def rank_distributions(
    models: Sequence[Model],
    values: ArrayLike,
    weights: ArrayLike = 1.0,
    *,
    null_model: str = INDEPENDENT_POINTS,
) -> Ranking:
    """Fit each model by maximum likelihood and compare it with the first."""

    def fit(model: Model) -> tuple[Fit, Floats]:
        result = fit_distribution(model, values, weights, null_model=null_model)
        return result, model(values, result)

    return rank_fits(models, fit, weights, null_model)


def rank_curves(
    models: Sequence[Model],
    x: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    null_model: str = INDEPENDENT_POINTS,
) -> Ranking:
    """Fit each curve by χ² (least squares without `sigma`) and compare it with the first."""

    def fit(model: Model) -> tuple[Fit, Floats]:
        result = fit_curve(model, x, y, sigma, null_model=null_model)
        return result, point_log_likelihoods(model(x, result) - np.asarray(y, float), sigma)

    return rank_fits(models, fit, 1.0, null_model)


def vuong_test(differences: Floats, weights: ArrayLike, null_model: str) -> Significance:
    """Whether two models that are not nested fit equally well, from pointwise log-ratios."""
    w = np.broadcast_to(np.asarray(weights, float), differences.shape)
    total = float(w @ differences)
    spread = float(np.sqrt(w @ (differences - total / w.sum()) ** 2))
    z = total / spread if spread > 1e-6 else 0.0  # else they are one model, up to rounding
    return _normal_test(z, null_model)


def rank_fits(
    models: Sequence[AnyCandidate],
    fit: Callable[[AnyCandidate], tuple[Fit, Floats]],
    weights: ArrayLike,
    null_model: str,
) -> Ranking:
    """Compare each model with the first. `fit` also gives each point's log-likelihood."""
    reference, reference_points = fit(models[0])
    ranked, failed = [_standing(reference, reference, None, null_model)], {}
    for model in models[1:]:
        try:
            rival, points = fit(model)
        except FitError as error:
            failed[model.name] = str(error)
            continue
        # Vuong's statistic is degenerate for nested models; Wilks's is not.
        nested = model.contains == reference.model
        z = None if nested else vuong_test(points - reference_points, weights, null_model).value
        ranked.append(_standing(rival, reference, z, null_model))
    return Ranking(reference.model, tuple(sorted(ranked, key=lambda entry: entry.aic)), failed)


def _standing(fit: Fit, reference: Fit, z: float | None, null_model: str) -> Ranked:
    ratio, test = fit.log_likelihood - reference.log_likelihood, None
    if z is not None:
        test = _normal_test(z, null_model)
    elif fit.model != reference.model:
        gain, extra = max(2 * ratio, 0.0), len(fit.values) - len(reference.values)
        test = Significance("2 ln ratio", gain, float(chdtrc(extra, gain)), null_model)
    return Ranked(fit, ratio, fit.aic, fit.bic, (reference.bic - fit.bic) / 2, test)


def _normal_test(z: float, null_model: str) -> Significance:
    return Significance(_VUONG, z, float(2 * ndtr(-abs(z))), null_model)


def discount(ranking: Ranking, factor: float, null_model: str) -> Ranking:
    """The same fits, where it takes `factor` correlated observations to make an independent one."""

    def widen(estimate: Estimate) -> Estimate:
        reach = estimate.interval.high - estimate.value if estimate.interval else np.nan
        wider = Interval.around(estimate.value, reach * factor**0.5, null_model, quantile=1)
        return Estimate(estimate.value, wider)

    def weaken(fit: Fit) -> Fit:
        parameters = {name: widen(estimate) for name, estimate in fit.parameters.items()}
        likelihood = fit.log_likelihood / factor
        return replace(fit, parameters=parameters, log_likelihood=likelihood, n=fit.n / factor)

    reference, ranked = weaken(ranking[ranking.reference].fit), []
    for entry in ranking.ranked:
        test = entry.ratio_test
        z = test.value / factor**0.5 if test and test.statistic == _VUONG else None
        ranked.append(_standing(weaken(entry.fit), reference, z, null_model))
    return replace(ranking, ranked=tuple(sorted(ranked, key=lambda entry: entry.aic)))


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
