"""What each estimator of Zipf's law returns."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.result import Estimate, Interval, Result, Skipped, hidden
from lexcount.stats.estimates import Significance

Outcome = Significance | Skipped

NEARLY_EVEN = 0.15  # ranking alone makes equal probabilities look like an α this small


@dataclass(frozen=True, kw_only=True)
class Estimator(Result):
    """`interval` and `test` allow for correlation where order is known."""

    alpha: float
    interval: Interval | None
    test: Outcome
    independent_test: Outcome


@dataclass(frozen=True, kw_only=True)
class RankFit(Estimator):
    """`alpha` is the likelihood's maximum. Ranking biases it: `interval` is that of `corrected`."""

    corrected: float
    independent_corrected: Estimate
    support: int | None  # how many types a finite law has, seen or not


@dataclass(frozen=True, kw_only=True)
class PowerFit(Estimator):
    """The law k^-exponent of counts from `xmin` up, with α = 1/(exponent − 1)."""

    xmin: int
    exponent: float
    exponent_interval: Interval | None
    n_types: int
    distance: float  # Kolmogorov–Smirnov


@dataclass(frozen=True, kw_only=True)
class LineFit(Estimator):
    r2: float
    log_prefactor: float = hidden()


@dataclass(frozen=True, kw_only=True)
class CumulativeFit(Estimator):
    """This `alpha` is the token paper's, and estimates 1/α of the rank law."""

    mape: float | None  # None below ten distinct counts
    mape_interval: Interval | None
    log_prefactor: float = hidden()


@dataclass(frozen=True)
class Thinning:
    """Tokens `lag` apart are as good as independent, which leaves `effective_size` of them."""

    lag: int
    effective_size: int
    null_model: str
