"""Ranking a model against its rivals: likelihood ratio, Vuong's test, AIC, BIC, Bayes factor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr

from lexcount.stats.curves import fit_curve, point_log_likelihoods
from lexcount.stats.estimates import INDEPENDENT_POINTS, Floats, Significance
from lexcount.stats.likelihood import fit_distribution
from lexcount.stats.models import Fit, FitError, Model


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
    return Significance("Vuong's z", z, float(2 * ndtr(-abs(z))), null_model)


def _rank(
    models: Sequence[Model],
    fit: Callable[[Model], tuple[Fit, Floats]],
    weights: ArrayLike,
    null_model: str,
) -> Ranking:
    reference, reference_points = fit(models[0])
    ranked, failed = [Ranked(reference, 0.0, reference.aic, reference.bic, 0.0, None)], {}
    for model in models[1:]:
        try:
            rival, points = fit(model)
        except FitError as error:
            failed[model.name] = str(error)
            continue
        ratio = rival.log_likelihood - reference.log_likelihood
        if model.contains == reference.model:
            # Vuong's statistic is degenerate for nested models; Wilks's is not.
            gain, extra = max(2 * ratio, 0.0), len(rival.values) - len(reference.values)
            test = Significance("2 ln ratio", gain, float(chdtrc(extra, gain)), null_model)
        else:
            test = vuong_test(points - reference_points, weights, null_model)
        factor = (reference.bic - rival.bic) / 2
        ranked.append(Ranked(rival, ratio, rival.aic, rival.bic, factor, test))
    return Ranking(reference.model, tuple(sorted(ranked, key=lambda entry: entry.aic)), failed)
