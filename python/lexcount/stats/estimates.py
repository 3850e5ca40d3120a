"""Numbers that carry their uncertainty, and name the null model that it assumes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexcount.result import Interval

Floats = NDArray[np.float64]

LEVEL = 0.95  # of every interval and band
SIGNIFICANCE = 0.05

INDEPENDENT_TOKENS = "independent tokens"
INDEPENDENT_TYPES = "independent types"
INDEPENDENT_POINTS = "independent points"
INDEPENDENT_BLOCKS = "independent blocks of text"
SHUFFLED = "shuffled text"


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


def interval_of_replicas(replicas: ArrayLike, null_model: str) -> Interval:
    """The central 95% of simulated values."""
    low, high = band(replicas)
    return Interval(float(low), float(high), null_model)
