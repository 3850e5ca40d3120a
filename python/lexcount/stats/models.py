"""What a model is, and what fitting it gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lexcount.errors import UnsupportedError
from lexcount.result import Estimate, Interval
from lexcount.stats.estimates import Floats, Significance

FREE = (-np.inf, np.inf)


class FitError(UnsupportedError):
    """An optimisation found no fit."""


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
        return float(len(self.parameters) * np.log(self.n) - 2 * self.log_likelihood)


def estimates(
    model: Model, values: Floats, information: Floats, null_model: str
) -> dict[str, Estimate]:
    """The parameters with Wald intervals, or with none where the optimum is no clean peak."""
    errors = np.full(len(values), np.nan)
    if np.isfinite(information).all() and (np.linalg.eigvalsh(information) > 0).all():
        with np.errstate(invalid="ignore"):
            errors = np.sqrt(np.diag(np.linalg.pinv(information, rcond=0, hermitian=True)))
    return {
        name: Estimate(float(value), Interval.around(value, error, null_model))
        for name, value, error in zip(model.bounds, values, errors, strict=True)
    }
