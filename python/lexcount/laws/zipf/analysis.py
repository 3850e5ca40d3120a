"""`zipf` and `zipf_tail`: every estimator, with its interval and its test, and the rivals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import zeta

from lexcount import _core
from lexcount.data.corpus import Corpus, Limit
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.laws.baselines.matching import baseline_options, match_human
from lexcount.laws.descriptors import FEWEST_COUNTS_FOR_ALPHA, FEWEST_COUNTS_FOR_MAPE
from lexcount.laws.frequencies import Frequencies, fold_collectors
from lexcount.laws.law import STREAMING_LAW_BYTES, Law, LawOptions
from lexcount.laws.zipf.fits import (
    ENOUGH_TO_PASS,
    NEARLY_EVEN,
    CumulativeFit,
    LineFit,
    Outcome,
    PowerFit,
    RankFit,
)
from lexcount.laws.zipf.result import Zipf
from lexcount.laws.zipf.rivals import rank_rivals
from lexcount.laws.zipf.simulation import Thinned, Trial, try_plain_law
from lexcount.parallel import using_threads
from lexcount.result import NORMAL_QUANTILE, Estimate, Interval, Skipped, attempt
from lexcount.stats.estimates import INDEPENDENT_TOKENS, INDEPENDENT_TYPES, LEVEL
from lexcount.stats.fitting import discount
from lexcount.stats.spectrum import Spectrum
from lexcount.stats.tails import Tails, bootstrap_tail, exponent_error, fit_tail, fit_tails

Tested = TypeVar("Tested")

_REPLICAS = 199
_FEWEST_REPLICAS = 19  # with fewer, no p-value can reach 5%
_NOT_SIMULATED = Skipped("no replicas were asked for")

# The columns of `_core.estimate_rank_laws`.
_COLUMNS = [
    *("n_tokens", "n_types", "mean_log_rank", "rank_mle", "finite_mle", "normaliser", "misfit"),
    *(
        f"{line} {part}"
        for line in ("least_squares", "binned", "cumulative")
        for part in ("slope", "intercept", "quality")
    ),
]
# The three exceptions follow the common types, so they sharpen with the number of tokens.
_OF_TYPES = [name not in ("rank_mle", "finite_mle", "cumulative slope") for name in _COLUMNS]


def zipf(
    data: Corpus | Text | Counts | ArrayLike,
    *,
    text: Text | None = None,
    language: str | None = None,
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
    limit: Limit | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int = _REPLICAS,
) -> Zipf:
    """Fit Zipf's law by seven estimators, test it, and rank it against six rivals.

    Parameters
    ----------
    data : Corpus, Text, Counts or array
        A Corpus or a Text keeps order, so its intervals and tests allow for correlation. A bare
        array is read as **counts, one for each type**; give token ids as `Text.from_ids(ids)`.
    text : Text, optional
        The order of all the tokens that `data` counted.
    language : str, optional
        Chooses the human baseline for MAPE. By default it is guessed from the commonest types.
    genre : str, optional
        Narrows that baseline to "fiction" or, in English, "non-fiction".
    reference : Text or list of Text, optional
        Your own texts, to serve as that baseline.
    limit : int, optional
        The size of the sample that is thinned for the tests. All else rests on every token.
    join : bool, optional
        Whether the documents are parts of one text.
    seed : int, optional
        Decides the folds, the sample and the replicas. By default a corpus's own, or 0.
    threads : int, optional
        By default all cores. It never changes the result.
    replicas : int
        The simulated samples behind each p-value, at least 19. With 0, the tests, the rivals and
        the human baseline are left out.

    Returns
    -------
    Zipf
        `finite_mle.alpha` is the exponent to quote, and `misfit` says how nearly the law holds.

    Example
    -------
    >>> result = lexcount.zipf(lexcount.read("moby.txt"))
    >>> result.finite_mle.alpha, result.finite_mle.interval, result.verdict
    """
    if not isinstance(replicas, Integral) or not (replicas == 0 or replicas >= _FEWEST_REPLICAS):
        raise UsageError(f"{keyword('replicas')} must be at least {_FEWEST_REPLICAS} for a test")
    with using_threads(threads):
        frequencies = Frequencies.of(data, text=text, seed=seed, limit=limit, join=join)
        return _Analysis(frequencies, int(replicas)).result(
            baseline_options(language, genre, reference)
        )


def zipf_tail(
    data: Corpus | Text | Counts | ArrayLike,
    *,
    xmin: int | None = None,
    limit: Limit | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int = _REPLICAS,
) -> PowerFit:
    """Fit and test a power law of counts alone, as Clauset, Shalizi and Newman (2009) do.

    Parameters
    ----------
    data : Corpus, Text, Counts or array
        A bare array is read as **counts, one for each type**.
    xmin : int, optional
        The least count that the law covers. By default, the one of least KS distance.
    limit, join, seed, threads
        As for `zipf`.
    replicas : int
        The simulated samples behind the p-value. With 0, the test is left out.

    Returns
    -------
    PowerFit

    Example
    -------
    >>> tail = lexcount.zipf_tail(lexcount.count("moby.txt"))
    >>> tail.xmin, tail.exponent, tail.test.p_value
    """
    if xmin is not None and xmin < 1:
        raise UsageError(f"{keyword('xmin')} must be at least 1")
    with using_threads(threads):
        frequencies = Frequencies.of(data, seed=seed, limit=limit, join=join)
        frequencies.require_enough()
        return _Analysis(frequencies, replicas).power_fit(xmin)


def tail_interval(frequencies: Frequencies, fit: Tails, xmin: int | None) -> Interval | None:
    """The exponent's interval: from folds where order is known, else from the likelihood."""
    if frequencies.ordered is None:
        return Interval.around(float(fit.exponent), exponent_error(fit), INDEPENDENT_TYPES)
    margin = frequencies.margins(fit_tails(frequencies.halves, xmin).exponent, of_types=True)
    if xmin is None:  # the whole may choose a higher xmin, with fewer types, than any half can
        margin = np.maximum(margin, NORMAL_QUANTILE * exponent_error(fit))
    return frequencies.interval(float(fit.exponent), float(margin))


@dataclass(frozen=True, eq=False)
class _Analysis:
    frequencies: Frequencies
    replicas: int

    def result(self, options: LawOptions) -> Zipf:
        frequencies, spectrum = self.frequencies, self.frequencies.spectrum
        frequencies.require_enough()
        if len(spectrum.k) == 1:
            often = "once, as in a word list" if spectrum.k[0] == 1 else "equally often"
            raise UnsupportedError(f"every type occurs {often}, so counts do not fall with rank")
        if len(spectrum.k) < FEWEST_COUNTS_FOR_ALPHA:
            raise UnsupportedError(
                f"a fit needs {FEWEST_COUNTS_FOR_ALPHA} distinct counts, and every type occurs "
                f"{spectrum.k[0]:,.0f} or {spectrum.k[1]:,.0f} times"
            )
        endless, finite = self._trials(finite=False), self._trials(finite=True)
        cumulative, thinned = self._cumulative_fit(finite), self._thinned
        rivals = independent_rivals = (
            attempt(lambda: rank_rivals(spectrum)) if self.replicas else _NOT_SIMULATED
        )
        if thinned and not isinstance(rivals, Skipped):
            rivals = discount(rivals, thinned.thinning.lag, thinned.thinning.null_model)
        human = (
            match_human("mape", cumulative.mape, frequencies.corpus, options, None)
            if self.replicas
            else _NOT_SIMULATED
        )
        misfit, misfit_interval = self._estimate("misfit")
        return Zipf(
            n_tokens=frequencies.n_tokens,
            n_types=frequencies.n_types,
            rank_mle=attempt(lambda: self._rank_fit("rank_mle", endless)),
            finite_mle=attempt(lambda: self._rank_fit("finite_mle", finite)),
            frequency_mle=attempt(lambda: self.power_fit(1)),
            least_squares=self._line_fit("least_squares", finite),
            binned=self._line_fit("binned", finite),
            cumulative=cumulative,
            tail=attempt(lambda: self.power_fit(None)),
            misfit=misfit,
            misfit_interval=misfit_interval,
            rivals=rivals,
            independent_rivals=independent_rivals,
            thinning=thinned.thinning if thinned else None,
            human=human,
            spectrum=spectrum,
            bare_counts=frequencies.corpus is None,
        )

    def power_fit(self, xmin: int | None) -> PowerFit:
        frequencies = self.frequencies
        fit = fit_tail(frequencies.spectrum, xmin)
        exponent, interval = float(fit.exponent), tail_interval(frequencies, fit, xmin)

        def bootstrap(spectrum: Spectrum, among: str) -> tuple[Outcome, ArrayLike]:
            null_model = INDEPENDENT_TYPES + f" among {among}" * (among != INDEPENDENT_TOKENS)
            return bootstrap_tail(
                spectrum, xmin, replicas=self.replicas, seed=frequencies.seed, null_model=null_model
            )

        default, independent = self._on_thinned_and_all(bootstrap)
        if not isinstance(independent, Skipped) and xmin is None and frequencies.ordered is None:
            # The replicas chose their own xmin, which the Fisher information knows nothing of.
            reach = float(np.quantile(np.abs(np.subtract(independent[1], exponent)), LEVEL))
            interval = Interval.around(exponent, reach, INDEPENDENT_TYPES, quantile=1)
        return PowerFit(
            alpha=_as_alpha(exponent),
            interval=interval.mapped(_as_alpha) if interval and interval.low > 1 else None,
            test=default if isinstance(default, Skipped) else default[0],
            independent_test=independent if isinstance(independent, Skipped) else independent[0],
            xmin=int(fit.xmin),
            exponent=exponent,
            exponent_interval=interval,
            n_types=int(fit.size),
            distance=float(fit.distance),
            n_tokens=frequencies.n_tokens,
            fixed_xmin=xmin,
        )

    @cached_property
    def _thinned(self) -> Thinned | None:
        corpus = self.frequencies.ordered
        return Thinned.of(corpus) if corpus is not None and self.replicas else None

    def _on_thinned_and_all(
        self, test: Callable[[Spectrum, str], Tested]
    ) -> tuple[Tested | Skipped, Tested | Skipped]:
        """`test(spectrum, null model)` on the thinned text, if there is one, and on all tokens."""
        if not self.replicas:
            return _NOT_SIMULATED, _NOT_SIMULATED
        independent = attempt(lambda: test(self.frequencies.spectrum, INDEPENDENT_TOKENS))
        if (thinned := self._thinned) is None or thinned.thinning.null_model == INDEPENDENT_TOKENS:
            return independent, independent
        return attempt(lambda: test(thinned.spectrum, thinned.thinning.null_model)), independent

    def _trials(self, *, finite: bool) -> tuple[Trial | Skipped, Trial | Skipped]:
        seed = self.frequencies.seed
        return self._on_thinned_and_all(
            lambda spectrum, null_model: try_plain_law(
                spectrum, finite=finite, replicas=self.replicas, seed=seed, null_model=null_model
            )
        )

    @cached_property
    def _estimates(self) -> dict[str, tuple[float, float]]:
        """Each column's value and margin."""
        whole, halves = self.frequencies.spectrum, self.frequencies.halves
        on_halves = _core.estimate_rank_laws(halves.k, halves.types)
        margins = self.frequencies.margins(on_halves, of_types=_OF_TYPES).tolist()
        values = _core.estimate_rank_laws(whole.k, whole.types)[0].tolist()
        return dict(zip(_COLUMNS, zip(values, margins, strict=True), strict=True))

    def _estimate(self, column: str, sign: int = 1) -> tuple[float, Interval | None]:
        value, margin = self._estimates[column]
        return sign * value, self.frequencies.interval(sign * value, margin)

    def _rank_fit(self, name: str, trials: tuple[Trial | Skipped, Trial | Skipped]) -> RankFit:
        alpha, interval = self._estimate(name)
        if math.isnan(alpha):
            raise UnsupportedError("no power law gives ranks like these")
        (default, whole), (test, independent_test) = trials, _tests(trials, "ranks")
        independent = corrected = support = None
        if isinstance(whole, Trial):
            spread = Interval.around(whole.alpha, whole.error, INDEPENDENT_TOKENS)
            independent = _open_to_zero(Estimate(whole.alpha, spread, self.frequencies.n_tokens))
            support = int(whole.support) if math.isfinite(whole.support) else None
        thinned = self._thinned
        size = thinned.thinning.effective_size if thinned else self.frequencies.n_tokens
        if (
            isinstance(default, Trial)
            and not default.tests["ranks"].rejects
            and size >= ENOUGH_TO_PASS
        ):
            corrected = independent if thinned is None else self._corrected(default, thinned)
        normaliser = zeta(alpha) if name == "rank_mle" else self._estimates["normaliser"][0]
        return RankFit(
            alpha=alpha,
            interval=interval,
            test=test,
            independent_test=independent_test,
            corrected=corrected.value if corrected else None,
            corrected_interval=corrected.interval if corrected else None,
            independent_corrected=independent,
            support=support,
            log_prefactor=math.log(self.frequencies.n_tokens / normaliser),
        )

    def _corrected(self, trial: Trial, thinned: Thinned) -> Estimate:
        """Correlation changes the bias of ranking too, so this corrects on the thinned text."""
        summary, on_halves = thinned.summaries
        alpha = trial.alpha + float((summary - trial.summary) @ trial.slopes)
        margin = float(self.frequencies.margins(on_halves @ trial.slopes))
        return _open_to_zero(Estimate(alpha, self.frequencies.interval(alpha, margin)))

    def _line_fit(self, name: str, trials: tuple[Trial | Skipped, Trial | Skipped]) -> LineFit:
        alpha, interval = self._estimate(f"{name} slope", -1)
        r2, r2_interval = self._estimate(f"{name} quality")
        test, independent_test = _tests(trials, name)
        return LineFit(
            alpha=alpha,
            interval=interval,
            test=test,
            independent_test=independent_test,
            r2=r2,
            r2_interval=r2_interval and replace(r2_interval, high=min(r2_interval.high, 1.0)),
            log_prefactor=self._estimates[f"{name} intercept"][0],
        )

    def _cumulative_fit(self, trials: tuple[Trial | Skipped, Trial | Skipped]) -> CumulativeFit:
        alpha, interval = self._estimate("cumulative slope", -1)
        enough = len(self.frequencies.spectrum.k) >= FEWEST_COUNTS_FOR_MAPE
        mape, mape_interval = self._estimate("cumulative quality") if enough else (None, None)
        test, independent_test = _tests(trials, "cumulative")
        return CumulativeFit(
            alpha=alpha,
            interval=interval,
            test=test,
            independent_test=independent_test,
            mape=mape,
            mape_interval=mape_interval,
            log_prefactor=self._estimates["cumulative intercept"][0],
        )


def _tests(trials: Sequence[Trial | Skipped], name: str) -> list[Outcome]:
    missing = Skipped("too few distinct counts to simulate the test")
    return [t if isinstance(t, Skipped) else t.tests.get(name, missing) for t in trials]


def _open_to_zero(alpha: Estimate) -> Estimate:
    if alpha.interval is None or alpha.value >= NEARLY_EVEN:
        return alpha
    return replace(alpha, value=max(alpha.value, 0.0), interval=replace(alpha.interval, low=0.0))


def _as_alpha(exponent: float) -> float:
    return 1 / (exponent - 1)


def _measure(corpus: Corpus, options: LawOptions) -> Zipf:
    replicas = 0 if options.brief else _REPLICAS if options.replicas is None else options.replicas
    return zipf(
        corpus,
        language=options.language,
        genre=options.genre,
        reference=options.reference,
        replicas=replicas,
    )


LAW = Law(
    "zipf", "Zipf's law", _measure, fold_collectors, bytes_a_sampled_token=STREAMING_LAW_BYTES
)
