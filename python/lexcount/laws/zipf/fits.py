"""What each estimator of Zipf's law returns."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.result import Estimate, Interval, Measure, Result, Skipped, hidden
from lexcount.stats.estimates import Significance
from lexcount.stats.fitting import Ranking
from lexcount.stats.spectrum import Spectrum

Outcome = Significance | Skipped

NEARLY_EVEN = 0.15  # ranking alone makes equal probabilities look like an α this small
ENOUGH_TO_PASS = 1000  # independent tokens; with fewer, nearly any law escapes rejection


@dataclass(frozen=True, kw_only=True)
class Estimator(Result):
    """`interval` is that of `alpha`. It and `test` allow for correlation where order is known."""

    alpha: float
    interval: Interval | None
    test: Outcome
    independent_test: Outcome


@dataclass(frozen=True, kw_only=True)
class RankFit(Estimator):
    """`alpha` is the likelihood's maximum, which describes the ranked counts as they are.

    Ranking biases it as an estimate of a true law's exponent. `corrected` removes that bias, and is
    None unless the law stands: its test had enough data, and did not reject it.
    """

    corrected: float | None
    corrected_interval: Interval | None
    independent_corrected: Estimate | None  # what it would be if independent tokens obeyed the law
    support: int | None  # how many types a finite law has, seen or not
    log_prefactor: float = hidden()  # of the count at rank 1


@dataclass(frozen=True, kw_only=True)
class PowerFit(Estimator):
    """The law k^-exponent of counts from `xmin` up, with α = 1/(exponent − 1)."""

    law = "zipf"
    xmin: int
    exponent: float
    exponent_interval: Interval | None
    n_types: int
    distance: float  # Kolmogorov–Smirnov
    n_tokens: int = hidden()
    fixed_xmin: int | None = hidden()  # None where the fit chose it

    @property
    def verdict(self) -> str:
        fit = (
            f"The {self.n_types:,} counts from {self.xmin:,} up fall off with an exponent of "
            f"{self.exponent:.2f}, and miss that law by at most {self.distance:.1%} of the types."
        )
        if isinstance(self.test, Skipped):
            return fit
        chance = "beyond" if self.test.rejects else "within"
        return f"{fit} That is {chance} chance (p = {self.test.p_value:.2g})."

    def measured(self) -> list[Measure]:
        exponent = Estimate(self.exponent, self.exponent_interval, self.n_tokens)
        name = "frequency_exponent" if self.fixed_xmin == 1 else "tail_exponent"
        if self.fixed_xmin not in (None, 1):
            name += f"_from_{self.xmin}"
        return [Measure(name, f"exponent of counts from {self.xmin:,} up", exponent, True)]


@dataclass(frozen=True, kw_only=True)
class LineFit(Estimator):
    r2: float
    r2_interval: Interval | None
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
    tokens: int  # of the sample that was thinned


@dataclass(frozen=True, kw_only=True)
class ZipfFits:
    """Every fit to one spectrum."""

    n_tokens: int
    n_types: int
    rank_mle: RankFit | Skipped
    finite_mle: RankFit | Skipped
    frequency_mle: PowerFit | Skipped
    least_squares: LineFit
    binned: LineFit
    cumulative: CumulativeFit
    tail: PowerFit | Skipped
    rivals: Ranking | Skipped  # discounted for correlation where order is known
    independent_rivals: Ranking | Skipped
    spectrum: Spectrum = hidden()
