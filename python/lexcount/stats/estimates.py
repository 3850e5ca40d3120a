"""Numbers that carry their uncertainty, and name the null model that it assumes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

LEVEL = 0.95  # of every interval and band
SIGNIFICANCE = 0.05
NORMAL_QUANTILE = 1.959963984540054

INDEPENDENT_TOKENS = "independent tokens"
INDEPENDENT_TYPES = "independent types"
INDEPENDENT_POINTS = "independent points"
INDEPENDENT_BLOCKS = "independent blocks of text"
SHUFFLED = "shuffled text"


@dataclass(frozen=True)
class Interval:
    """A 95% interval."""

    low: float
    high: float
    null_model: str

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def __str__(self) -> str:
        return f"[{self.low:.4g}, {self.high:.4g}] ({self.null_model})"

    def mapped(self, function: Callable[[float], float]) -> Interval:
        """The interval of a monotonic function of the value."""
        low, high = sorted(float(function(end)) for end in (self.low, self.high))
        return Interval(low, high, self.null_model)

    @classmethod
    def around(
        cls, value: float, error: float, null_model: str, quantile: float = NORMAL_QUANTILE
    ) -> Interval | None:
        """From a standard error; None where that is not a number."""
        if not (math.isfinite(value) and math.isfinite(error)):
            return None
        return cls(float(value - quantile * error), float(value + quantile * error), null_model)

    @classmethod
    def of_replicas(cls, replicas: ArrayLike, null_model: str) -> Interval:
        """The central 95% of simulated values."""
        low, high = band(replicas)
        return cls(float(low), float(high), null_model)


@dataclass(frozen=True)
class Estimate:
    """A value, with its interval where the data give one."""

    value: float
    interval: Interval | None = None

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return f"{self.value:.4g} {self.interval or ''}".rstrip()


@dataclass(frozen=True)
class Significance:
    """The outcome of a test. `replicas` is 0 where the p-value comes from a formula."""

    statistic: str
    value: float
    p_value: float
    null_model: str
    replicas: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "p_value", max(self.p_value, 1e-300))  # underflow is not proof

    @property
    def rejects(self) -> bool:
        return self.p_value <= SIGNIFICANCE


def band(replicas: ArrayLike) -> tuple[Floats, Floats]:
    """The limits of the central 95% of replicas, which lie along the first axis."""
    # These plotting positions put a further replica inside the limits 95% of the time.
    tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    low, high = np.quantile(np.asarray(replicas, float), tails, axis=0, method="weibull")
    return low, high
