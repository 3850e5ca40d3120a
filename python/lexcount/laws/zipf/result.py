"""`Zipf`: the result, and what it says in words and tables."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.laws.baselines.matching import HumanMatch
from lexcount.laws.zipf.figures import zipf_figures
from lexcount.laws.zipf.fits import (
    NEARLY_EVEN,
    CumulativeFit,
    Estimator,
    LineFit,
    Outcome,
    PowerFit,
    RankFit,
    Thinning,
)
from lexcount.result import (
    Cell,
    Estimate,
    Line,
    Measure,
    Number,
    Panel,
    Result,
    Section,
    Skipped,
    Table,
    hidden,
    number,
)
from lexcount.stats.estimates import Significance
from lexcount.stats.fitting import Ranking
from lexcount.stats.spectrum import Spectrum

ENOUGH_TO_PASS = 1000  # independent tokens; with fewer, nearly any law escapes rejection
_FEWEST_TYPES = 20


@dataclass(frozen=True)
class Zipf(Result):
    law = "zipf"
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
    thinning: Thinning | None  # None where order is unknown
    human: HumanMatch | Skipped
    spectrum: Spectrum = hidden()

    def estimators(self) -> dict[str, Estimator | Skipped]:
        return {
            "rank MLE": self.rank_mle,
            "finite rank MLE": self.finite_mle,
            "frequency MLE": self.frequency_mle,
            "tail MLE": self.tail,
            "least squares": self.least_squares,
            "binned least squares": self.binned,
            "cumulative (1/α)": self.cumulative,
        }

    @property
    def verdict(self) -> str:
        """One sentence on what the data support."""
        if isinstance(self.rank_mle, Skipped):
            return f"Zipf's law could not be fitted: {self.rank_mle.skipped}."
        if isinstance(self.finite_mle, RankFit) and self.finite_mle.corrected < NEARLY_EVEN:
            return "The types are about equally likely, which is no Zipf law."
        if self.n_types < _FEWEST_TYPES:
            return f"{self.n_types} types are too few to test Zipf's law."
        test, thinning = self.rank_mle.test, self.thinning
        size = thinning.effective_size if thinning else self.n_tokens
        if isinstance(test, Skipped) or (size < ENOUGH_TO_PASS and not test.rejects):
            return f"Too little independent data to test Zipf's law (effective size {size:,})."
        if not test.rejects:
            return f"The data are compatible with Zipf's law ({_p_and_null(test)})."
        finite = self.finite_mle if isinstance(self.finite_mle, Skipped) else self.finite_mle.test
        if not isinstance(finite, Skipped) and not finite.rejects and size >= ENOUGH_TO_PASS:
            return (
                "The data are compatible with Zipf's law only on a finite vocabulary "
                f"({_p_and_null(finite)})."
            )
        condition = "even allowing for correlation" if thinning else "if tokens are independent"
        return (
            f"The plain Zipf law is rejected {condition} (p = {test.p_value:.2g}){self._rival()}."
        )

    def _rival(self) -> str:
        if isinstance(self.rivals, Skipped):
            return ""
        if (best := self.rivals.winner) is None:
            return "; no rival fits clearly better"
        return f"; the {best.fit.model} fits best"

    def measured(self) -> list[Measure]:
        names = [
            "rank_mle",
            "finite_mle",
            "frequency_mle",
            "tail",
            "least_squares",
            "binned",
            "cumulative",
        ]
        found = []
        for name, (label, fit) in zip(names, self.estimators().items(), strict=True):
            if isinstance(fit, Estimator):
                interval = None if isinstance(fit, RankFit) else fit.interval
                compared = name in ("rank_mle", "least_squares", "cumulative")
                estimate = Estimate(fit.alpha, interval, self.n_tokens)
                found.append(Measure(name, f"α by {label}", estimate, True, compared))
        if (mape := self.cumulative.mape) is not None:
            estimate = Estimate(mape, self.cumulative.mape_interval, self.n_tokens)
            found.append(Measure("mape", "MAPE", estimate, True, True))
        return found

    def curves(self) -> list[Panel]:
        k, at_least = self.spectrum.k, self.spectrum.at_least
        ranks = Line(at_least[::-1], k[::-1] / self.n_tokens, role="data")
        return [
            Panel([ranks], "rank, r", "share of tokens", "xy"),
            Panel([Line(k, at_least, role="data")], "count, k", "types with count ≥ k", "xy"),
        ]

    def section(self) -> Section:
        return Section(
            "Zipf's law",
            explanation=(
                "The count of a type falls as a power of its rank, r^-α. Estimators differ "
                "because each weighs common and rare types differently."
            ),
            verdict=self.verdict,
            numbers=self._numbers(),
            tables=[self._estimator_table(), *self._rival_tables()],
            figures=zipf_figures(self),
            notes=self._notes(),
            sketch=True,
        )

    def _numbers(self) -> list[Number]:
        numbers = []
        if isinstance(self.rank_mle, RankFit):
            numbers += [
                Number("α, rank MLE", self.rank_mle.alpha),
                number("α, corrected for ranking", self.rank_mle.corrected, self.rank_mle.interval),
            ]
        if isinstance(tail := self.tail, PowerFit):
            label = f"exponent of counts from {tail.xmin:,} up"
            numbers.append(number(label, tail.exponent, tail.exponent_interval))
        numbers.append(Number("R² of least squares", self.least_squares.r2, detail=True))
        numbers.append(number("MAPE", self.cumulative.mape, self.cumulative.mape_interval))
        if isinstance(self.human, HumanMatch):
            numbers += self.human.numbers()[self.human.length == self.n_tokens :]
        return numbers

    def _estimator_table(self) -> Table:
        rows: list[list[Cell]] = []
        for name, fit in self.estimators().items():
            if isinstance(fit, Estimator):
                best = number(
                    "", fit.corrected if isinstance(fit, RankFit) else fit.alpha, fit.interval
                )
                tests = [fit.test, fit.independent_test] if self.thinning else [fit.test]
                rows.append([name, fit.alpha, best, *map(_p_value, tests)])
        tests_of = ["p, thinned text"] * bool(self.thinning) + ["p, if independent"]
        return Table("Estimators", ["estimator", "α", "corrected, 95%", *tests_of], rows)

    def _rival_tables(self) -> list[Table]:
        if isinstance(self.rivals, Skipped) or isinstance(self.independent_rivals, Skipped):
            return []
        rows: list[list[Cell]] = []
        details: list[list[Cell]] = []
        for entry in self.rivals.ranked:
            fit, test = entry.fit, entry.ratio_test
            gap = self.independent_rivals[fit.model].aic - self.independent_rivals.best.aic
            row: list[Cell] = [fit.model, entry.aic - self.rivals.best.aic, entry.log_bayes_factor]
            rows.append([*row, test.p_value if test else None, *[gap] * bool(self.thinning)])
            for name, estimate in fit.parameters.items():
                details.append(
                    [fit.model, fit.formula, name, number("", estimate.value, estimate.interval)]
                )
        columns = ["model", "ΔAIC", "ln Bayes factor", "p against the power law"]
        columns += ["ΔAIC, if independent"] * bool(self.thinning)
        formats = ["", ",.1f", ",.1f", ".2g", ",.1f"][: len(columns)]
        return [
            Table("Rivals", columns, rows, formats),
            Table(
                "The rivals' parameters",
                ["model", "form", "parameter", "value"],
                details,
                detail=True,
            ),
        ]

    def _notes(self) -> list[str]:
        if thinning := self.thinning:
            nulls = (
                "Intervals assume independent blocks of text. Tests, corrections and rivals "
                f"assume {thinning.null_model}, which leaves {thinning.effective_size:,}."
            )
        else:
            nulls = (
                "Order is unknown, so intervals and tests assume independent tokens (types, for "
                "the frequency and tail MLE). On real text such intervals are too narrow."
            )
        corrected = "A correction for ranking takes the plain law as true."
        parts = {**self.estimators(), "rivals": self.rivals, "human baseline": self.human}
        skipped = {name: p.skipped for name, p in parts.items() if isinstance(p, Skipped)}
        if isinstance(self.rivals, Ranking):
            skipped |= self.rivals.failed
        return [
            nulls,
            corrected,
            *(f"Skipped {name}: {reason}." for name, reason in skipped.items()),
        ]


def _p_and_null(test: Significance) -> str:
    return f"p = {test.p_value:.2f}, {test.null_model}"


def _p_value(test: Outcome) -> float | None:
    return None if isinstance(test, Skipped) else test.p_value
