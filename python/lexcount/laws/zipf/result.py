"""`Zipf`: the result, and what it says in words and tables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.laws.baselines.matching import HumanMatch, human_numbers
from lexcount.laws.frequencies import READ_AS_COUNTS, WORD_LIST
from lexcount.laws.sampling import bracketed
from lexcount.laws.zipf.figures import zipf_curves, zipf_figures
from lexcount.laws.zipf.fits import (
    ENOUGH_TO_PASS,
    NEARLY_EVEN,
    Estimator,
    Outcome,
    PowerFit,
    RankFit,
    Thinning,
    ZipfFits,
)
from lexcount.prose import counted
from lexcount.result import (
    Cell,
    Estimate,
    Interval,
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
from lexcount.stats.estimates import INDEPENDENT_TOKENS
from lexcount.stats.fitting import Ranking

_FEWEST_TYPES = 20
_CLOSE, _ROUGH = 0.05, 0.2  # misfits; most novels lie between

_ESTIMATORS = {
    "finite_mle": "finite rank MLE",
    "rank_mle": "rank MLE",
    "frequency_mle": "frequency MLE",
    "tail": "tail MLE",
    "least_squares": "least squares",
    "binned": "binned least squares",
}
_COMPARED = ("rank_mle", "least_squares", "cumulative", "mape")
_SHOWN = (
    "finite_mle",
    "misfit",
    "rank_mle",
    "finite_mle_corrected",
    "rank_mle_corrected",
    "tail_exponent",
    "cumulative",
    "mape",
)


@dataclass(frozen=True, kw_only=True)
class Zipf(ZipfFits, Result):
    """Quote `finite_mle.alpha`; `rank_mle.alpha` is the one that the review's table has."""

    law = "zipf"
    misfit: float  # the share of tokens that must move for the counts to obey the finite law
    misfit_interval: Interval | None
    thinning: Thinning | None  # None where order is unknown, or nothing was tested
    human: HumanMatch | Skipped
    bare_counts: bool = hidden(default=False)

    def estimators(self) -> dict[str, Estimator | Skipped]:
        fits = {label: getattr(self, name) for name, label in _ESTIMATORS.items()}
        return fits | {"cumulative (1/α)": self.cumulative}

    @property
    def verdict(self) -> str:
        """The exponent, how nearly the law holds, what its test found, and how people compare."""
        if isinstance(finite := self.finite_mle, Skipped):
            return f"Zipf's law could not be fitted: {finite.skipped}."
        if self.n_types >= WORD_LIST * self.n_tokens:
            return "Nearly every type occurs once, as in a word list, which is no Zipf law."
        if float(finite.independent_corrected or finite.alpha) < NEARLY_EVEN:
            return "The types are about equally likely, which is no Zipf law."
        if self.n_types < _FEWEST_TYPES:
            return f"{self.n_types} types are too few to test Zipf's law."
        how = "closely" if self.misfit < _CLOSE else "roughly" if self.misfit < _ROUGH else "poorly"
        copies = np.gcd.reduce(self.spectrum.k.astype(np.int64))
        alpha = bracketed(Estimate(finite.alpha, finite.interval if copies == 1 else None))
        fit = (
            f"Counts follow a power of rank {how}: α = {alpha} by finite rank MLE, "
            f"and {self.misfit:.0%} of the tokens would have to move to fit it."
        )
        if copies > 1:
            return (
                f"{fit} Every count is a multiple of {copies:,}, as in a repeated text, so the "
                "tests and intervals do not apply."
            )
        human = (
            [self.human.sentence("the gap to a straight line")]
            if isinstance(self.human, HumanMatch)
            else []
        )
        return " ".join([fit, self._tested(), *human])

    def _tested(self) -> str:
        fits = {"": self.rank_mle, " on a finite vocabulary": self.finite_mle}
        tests = []
        for where, fit in fits.items():
            if isinstance(fit, RankFit) and not isinstance(fit.test, Skipped):
                if fit.corrected is not None:
                    return (
                        f"A test finds no departure from the law{where} "
                        f"(p = {fit.test.p_value:.2f}), which does not prove it; if it holds, its "
                        f"exponent is {fit.corrected:.2f} once the bias of ranking is removed."
                    )
                tests.append(fit.test)
        if tests and all(test.rejects for test in tests):
            how = "even allowing for correlation" if self.thinning else "if tokens are independent"
            p_value = max(test.p_value for test in tests)
            return f"The plain Zipf law is rejected {how} (p = {p_value:.2g}){self._rival()}."
        size = self.thinning.effective_size if self.thinning else self.n_tokens
        if size >= ENOUGH_TO_PASS:
            return "The law was not tested."
        worth = counted(size, "independent token")
        return f"Too little independent data to test the law: the text is worth {worth}."

    def _rival(self) -> str:
        if isinstance(self.rivals, Skipped):
            return ""
        if (best := self.rivals.winner) is None:
            return "; no rival fits clearly better"
        return f"; the {best.fit.model} fits best"

    def measured(self) -> list[Measure]:
        found: list[Measure] = []

        def add(
            name: str,
            label: str,
            value: float | None,
            interval: Interval | None,
            tokens: int = self.n_tokens,
        ) -> None:
            if value is not None:
                found.append(
                    Measure(name, label, Estimate(value, interval, tokens), True, name in _COMPARED)
                )

        for name, label in _ESTIMATORS.items():
            if isinstance(fit := getattr(self, name), Estimator):
                add(name, f"α by {label}", fit.alpha, fit.interval)
            if isinstance(fit, RankFit):
                tokens = self.thinning.tokens if self.thinning else self.n_tokens
                label = f"α by {label}, corrected for ranking"
                add(f"{name}_corrected", label, fit.corrected, fit.corrected_interval, tokens)
        add("misfit", "share of tokens that the law misplaces", self.misfit, self.misfit_interval)
        if isinstance(self.tail, PowerFit):
            found += self.tail.measured()
        line, cumulative = self.least_squares, self.cumulative
        add("r2", "R² of least squares", line.r2, line.r2_interval)
        add("cumulative", "cumulative slope, about 1/α", cumulative.alpha, cumulative.interval)
        add("mape", "MAPE", cumulative.mape, cumulative.mape_interval)
        return found

    def curves(self) -> list[Panel]:
        return zipf_curves(self.spectrum)

    def section(self) -> Section:
        return Section(
            "Zipf's law",
            explanation=(
                "The count of a type falls as a power of its rank, r^-α: the larger α, the more a "
                "text leans on a few types. Estimators differ because each weighs common and rare "
                "types differently. The cumulative histogram counts the types seen at least k "
                "times; its slope estimates 1/α, and MAPE is its mean relative gap to a line."
            ),
            verdict=self.verdict,
            numbers=self._numbers(),
            tables=[self._estimator_table(), *self._rival_tables()],
            figures=zipf_figures(self),
            notes=self._notes(),
            sketch=True,
        )

    def _numbers(self) -> list[Number]:
        measures = {measure.name: measure for measure in self.measured()}
        numbers = [measures[name].number() for name in _SHOWN if name in measures]
        numbers.append(measures["r2"].number(detail=True))
        numbers += human_numbers(self.human)
        return numbers

    def _estimator_table(self) -> Table:
        rows: list[list[Cell]] = []
        for name, label in _ESTIMATORS.items():
            if isinstance(fit := getattr(self, name), Estimator):
                tests = [fit.test, fit.independent_test] if self.thinning else [fit.test]
                rows.append([label, number("", fit.alpha, fit.interval), *map(_p_value, tests)])
        tests_of = ["p, thinned text"] * bool(self.thinning) + ["p, if independent"]
        return Table("Estimators", ["estimator", "α, 95%", *tests_of], rows)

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
        notes = [READ_AS_COUNTS] * self.bare_counts
        notes.append(
            "Quote the finite rank MLE, with the length of the text. The rank MLE cannot go below "
            "1, and serves for comparison with published tables. Shuffling changes no exponent."
        )
        interval = self.least_squares.interval
        null_model = interval.null_model if interval else ""
        if null_model == INDEPENDENT_TOKENS:
            notes.append(
                "Order is unknown, so intervals and tests assume independent tokens (types, for "
                "the frequency and tail MLE). On real text such intervals are too narrow."
            )
        elif null_model:
            notes.append(f"Intervals assume {null_model}.")
        if thinning := self.thinning:
            size = thinning.effective_size
            notes.append(f"Tests and rivals assume {thinning.null_model}, which leaves {size:,}.")
        parts = {**self.estimators(), "rivals": self.rivals, "human baseline": self.human}
        skipped = {name: p.skipped for name, p in parts.items() if isinstance(p, Skipped)}
        if isinstance(self.rivals, Ranking):
            skipped |= self.rivals.failed
        return [*notes, *(f"Skipped {name}: {reason}." for name, reason in skipped.items())]


def _p_value(test: Outcome) -> float | None:
    return None if isinstance(test, Skipped) else test.p_value
