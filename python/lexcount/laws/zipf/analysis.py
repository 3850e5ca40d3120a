"""`zipf`: every estimator, with its interval and its test, and the rivals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.baselines.matching import match_human
from lexcount.laws.descriptors import (
    FEWEST_COUNTS_FOR_ALPHA,
    FEWEST_COUNTS_FOR_MAPE,
    cumulative_line,
)
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.law import Law, LawOptions
from lexcount.laws.zipf import estimators
from lexcount.laws.zipf.fits import NEARLY_EVEN, CumulativeFit, LineFit, Outcome, RankFit
from lexcount.laws.zipf.result import Zipf
from lexcount.laws.zipf.rivals import rank_rivals
from lexcount.laws.zipf.simulation import Trial, summarise, try_plain_law
from lexcount.laws.zipf.tail import fit_power
from lexcount.laws.zipf.thinned import Thinned
from lexcount.result import Estimate, Interval, Skipped, attempt
from lexcount.stats.estimates import INDEPENDENT_TOKENS
from lexcount.stats.fitting import discount
from lexcount.stats.lines import Line
from lexcount.stats.spectrum import Spectrum

_FEWEST_REPLICAS = 19  # with fewer, no p-value can reach 5%


def zipf(
    data: Counts | Text | ArrayLike,
    *,
    text: Text | None = None,
    replicas: int = 199,
    seed: int = 0,
    language: str | None = None,
    reference: Text | Sequence[Text] | None = None,
) -> Zipf:
    """Fit, compare and test Zipf's law on a Counts, a Text, or an array of counts.

    A Text gives intervals and tests that allow for correlation; so does `text`, the start of
    what `data` counted. `language` or `reference` chooses the human baseline for MAPE.
    """
    if replicas < _FEWEST_REPLICAS:
        raise UsageError(f"a test needs at least {_FEWEST_REPLICAS} replicas")
    sample = Frequencies.of(data, text, seed)
    sample.require_enough()
    if len(sample.spectrum.k) < FEWEST_COUNTS_FOR_ALPHA:
        raise UnsupportedError(f"a fit needs {FEWEST_COUNTS_FOR_ALPHA} distinct counts")
    thinned = Thinned.of(sample)
    endless, finite = (Trials.run(sample, thinned, replicas, finite=f) for f in (False, True))
    cumulative = _fit_cumulative(sample, finite)
    rivals = independent_rivals = attempt(lambda: rank_rivals(sample.spectrum))
    if thinned and not isinstance(rivals, Skipped):
        rivals = discount(rivals, thinned.thinning.lag, thinned.thinning.null_model)
    return Zipf(
        n_tokens=sample.n_tokens,
        n_types=sample.n_types,
        rank_mle=attempt(partial(endless.fit, float(estimators.rank_mle(sample.spectrum)))),
        finite_mle=attempt(partial(finite.fit, estimators.finite_mle(sample.spectrum))),
        frequency_mle=attempt(partial(fit_power, sample, thinned, 1, replicas)),
        least_squares=_fit_line(sample, finite, "least_squares", estimators.least_squares),
        binned=_fit_line(sample, finite, "binned", estimators.binned_least_squares),
        cumulative=cumulative,
        tail=attempt(partial(fit_power, sample, thinned, None, replicas)),
        rivals=rivals,
        independent_rivals=independent_rivals,
        thinning=thinned.thinning if thinned else None,
        human=match_human("mape", cumulative.mape, sample, language, reference),
        spectrum=sample.spectrum,
    )


@dataclass(frozen=True)
class Trials:
    """The plain law tried on all tokens, and on the thinned text where order is known."""

    sample: Frequencies
    thinned: Thinned | None
    independent: Trial | Skipped
    default: Trial | Skipped

    @classmethod
    def run(
        cls, sample: Frequencies, thinned: Thinned | None, replicas: int, *, finite: bool
    ) -> Trials:
        trial = partial(try_plain_law, finite=finite, replicas=replicas, seed=sample.seed)
        default = independent = attempt(
            lambda: trial(sample.spectrum, null_model=INDEPENDENT_TOKENS)
        )
        if thinned:
            null = thinned.thinning.null_model
            default = attempt(
                lambda: trial(thinned.spectra[0], null_model=null, summary=thinned.summary)
            )
        return cls(sample, thinned, independent, default)

    def tests(self, name: str) -> tuple[Outcome, Outcome]:
        """The default test and the independent one."""
        missing = Skipped("too few distinct counts to simulate the test")
        default, independent = (
            trial if isinstance(trial, Skipped) else trial.tests.get(name, missing)
            for trial in (self.default, self.independent)
        )
        return default, independent

    def fit(self, alpha: float) -> RankFit:
        whole, sample = self.independent, self.sample
        if isinstance(whole, Skipped) or np.isnan(alpha):
            raise UnsupportedError("no power law gives ranks like these")
        corrected = independent = Estimate(
            whole.alpha, Interval.around(whole.alpha, whole.error, INDEPENDENT_TOKENS)
        )
        if self.thinned:
            # Correlation changes the bias of ranking too, so correct on the thinned text.
            if isinstance(self.default, Skipped):
                trial, on_halves = whole, summarise(sample.halves)
            else:
                trial, on_halves = self.default, self.thinned.summary_on_halves
            interval = sample.interval(trial.alpha, on_halves @ trial.law.slopes)
            corrected = Estimate(trial.alpha, interval)
        corrected, independent = _open_to_zero(corrected), _open_to_zero(independent)
        test, independent_test = self.tests("ranks")
        return RankFit(
            alpha=alpha,
            corrected=corrected.value,
            interval=corrected.interval,
            test=test,
            independent_test=independent_test,
            independent_corrected=independent,
            support=int(whole.law.support) if np.isfinite(whole.law.support) else None,
        )


def _open_to_zero(alpha: Estimate) -> Estimate:
    if alpha.interval is None or alpha.value >= NEARLY_EVEN:
        return alpha
    return Estimate(max(alpha.value, 0.0), replace(alpha.interval, low=0.0))


def _fit_line(
    sample: Frequencies, trials: Trials, name: str, estimator: Callable[[Spectrum], Line]
) -> LineFit:
    line, (test, independent_test) = estimator(sample.spectrum), trials.tests(name)
    alpha = -float(line.slope)
    return LineFit(
        alpha=alpha,
        interval=sample.interval(alpha, estimator(sample.halves).slope, of_types=True),
        test=test,
        independent_test=independent_test,
        r2=float(line.r2),
        log_prefactor=float(line.intercept),
    )


def _fit_cumulative(sample: Frequencies, trials: Trials) -> CumulativeFit:
    line, on_halves = (cumulative_line(s.k, s.types) for s in (sample.spectrum, sample.halves))
    alpha, (test, independent_test) = float(line.alpha), trials.tests("cumulative")
    mape = float(line.mape) if len(sample.spectrum.k) >= FEWEST_COUNTS_FOR_MAPE else None
    return CumulativeFit(
        alpha=alpha,
        interval=sample.interval(alpha, on_halves.alpha, of_types=True),
        test=test,
        independent_test=independent_test,
        mape=mape,
        mape_interval=sample.interval(mape, on_halves.mape, of_types=True) if mape else None,
        log_prefactor=float(line.log_prefactor),
    )


def _measure(corpus: Corpus, options: LawOptions) -> Zipf:
    return zipf(
        corpus.counts,
        text=corpus.sample.text if corpus.ordered else None,
        seed=corpus.seed,
        replicas=options.replicas or 199,
        language=options.language,
        reference=options.reference,
    )


LAW = Law("zipf", "Zipf's law", _measure)
