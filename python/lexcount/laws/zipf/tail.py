"""Zipf's law as a distribution of counts: on all of them, or on the tail above xmin."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UsageError
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.zipf.fits import Outcome, PowerFit
from lexcount.laws.zipf.thinned import Thinned
from lexcount.result import Interval, Skipped, attempt
from lexcount.stats.estimates import INDEPENDENT_TYPES, LEVEL
from lexcount.stats.tails import Tails, bootstrap_tail, exponent_error, fit_tail, fit_tails


def zipf_tail(
    data: Counts | Text | ArrayLike, *, xmin: int | None = None, replicas: int = 199, seed: int = 0
) -> PowerFit:
    """Clauset, Shalizi and Newman's fit alone: from `xmin`, or the xmin of least KS distance.

    With `replicas=0` the test is left out.
    """
    if xmin is not None and xmin < 1:
        raise UsageError("xmin must be at least 1")
    sample = Frequencies.of(data, None, seed)
    sample.require_enough()
    return fit_power(sample, Thinned.of(sample) if replicas else None, xmin, replicas)


def fit_power(
    sample: Frequencies, thinned: Thinned | None, xmin: int | None, replicas: int
) -> PowerFit:
    fit, seed = fit_tail(sample.spectrum, xmin), sample.seed
    exponent, interval = float(fit.exponent), tail_interval(sample, fit, xmin)
    independent: Outcome = Skipped("no replicas were asked for")
    if replicas:
        trial = attempt(
            lambda: bootstrap_tail(
                sample.spectrum, xmin, replicas=replicas, seed=seed, null_model=INDEPENDENT_TYPES
            )
        )
        independent = trial if isinstance(trial, Skipped) else trial[0]
        if not isinstance(trial, Skipped) and xmin is None and sample.tokens is None:
            # The replicas chose their own xmin, which the Fisher information knows nothing of.
            reach = float(np.quantile(np.abs(trial[1] - exponent), LEVEL))
            interval = Interval.around(exponent, reach, INDEPENDENT_TYPES, quantile=1)
    test = independent
    if thinned is not None:
        null_model = f"{INDEPENDENT_TYPES} among {thinned.thinning.null_model}"
        test = attempt(
            lambda: bootstrap_tail(
                thinned.spectra[0], xmin, replicas=replicas, seed=seed, null_model=null_model
            )[0]
        )
    return PowerFit(
        alpha=_as_alpha(exponent),
        interval=interval.mapped(_as_alpha) if interval and interval.low > 1 else None,
        test=test,
        independent_test=independent,
        xmin=int(fit.xmin),
        exponent=exponent,
        exponent_interval=interval,
        n_types=int(fit.size),
        distance=float(fit.distance),
    )


def tail_interval(sample: Frequencies, fit: Tails, xmin: int | None) -> Interval | None:
    """The exponent's interval: from blocks where order is known, else from the likelihood."""
    if sample.tokens is None:
        return Interval.around(float(fit.exponent), exponent_error(fit), INDEPENDENT_TYPES)
    on_halves = fit_tails(sample.halves, xmin).exponent
    return sample.interval(float(fit.exponent), on_halves, of_types=True)


def _as_alpha(exponent: float) -> float:
    return 1 / (exponent - 1)
