"""Ranking a model against its rivals: likelihood ratio, Vuong's test, AIC, BIC, Bayes factor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr

from lexcount.result import Estimate, Interval
from lexcount.stats.curves import fit_curve, point_log_likelihoods
from lexcount.stats.estimates import INDEPENDENT_POINTS, SIGNIFICANCE, Floats, Significance
from lexcount.stats.likelihood import fit_distribution
from lexcount.stats.models import Fit, FitError, Model

_VUONG = "Vuong's z"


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

    return _rank(models, fit, weights, null_model)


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

    return _rank(models, fit, 1.0, null_model)


def vuong_test(differences: Floats, weights: ArrayLike, null_model: str) -> Significance:
    """Whether two models that are not nested fit equally well, from pointwise log-ratios."""
    w = np.broadcast_to(np.asarray(weights, float), differences.shape)
    total = float(w @ differences)
    spread = float(np.sqrt(w @ (differences - total / w.sum()) ** 2))
    z = total / spread if spread > 1e-6 else 0.0  # else they are one model, up to rounding
    return _normal_test(z, null_model)


def _rank(
    models: Sequence[Model],
    fit: Callable[[Model], tuple[Fit, Floats]],
    weights: ArrayLike,
    null_model: str,
) -> Ranking:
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
