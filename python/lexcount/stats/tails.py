"""The discrete power law k^-g / ζ(g, xmin): Clauset, Shalizi and Newman's fit and test."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import zeta

from lexcount import _core
from lexcount.errors import UnsupportedError
from lexcount.stats.estimates import Floats, Significance
from lexcount.stats.replicas import monte_carlo_test, simulate_natively
from lexcount.stats.spectrum import Spectrum

FEWEST_IN_TAIL = 20


class Tails(NamedTuple):
    """One entry a spectrum; NaN where there is no fit."""

    xmin: Floats
    exponent: Floats
    distance: Floats
    size: Floats


def fit_tails(spectrum: Spectrum, xmin: int | None = None) -> Tails:
    """Exact maximum likelihood from `xmin` up, or from the xmin of least KS distance."""
    fits = _core.fit_power_tails(spectrum.k, spectrum.types, xmin or 0, FEWEST_IN_TAIL)
    return Tails(*fits.T.reshape(4, *spectrum.k.shape[:-1]))


def fit_tail(spectrum: Spectrum, xmin: int | None = None) -> Tails:
    """`fit_tails` for one spectrum, which raises UnsupportedError where there is no fit."""
    fit = fit_tails(spectrum, xmin)
    if np.isnan(fit.exponent):
        raise UnsupportedError(
            f"a power law needs {FEWEST_IN_TAIL} types whose counts spread over a range"
        )
    return fit


def exponent_error(fit: Tails) -> float:
    """The standard error at a known xmin, from the Fisher information."""
    step = 1e-3 * (fit.exponent - 1)
    below, at, above = np.log(zeta(fit.exponent + step * np.arange(-1, 2), fit.xmin))
    return float(step / np.sqrt(fit.size * (below - 2 * at + above)))


def bootstrap_tail(
    spectrum: Spectrum, xmin: int | None, *, replicas: int, seed: int, null_model: str
) -> tuple[Significance, Floats]:
    """The KS test, and each replica's exponent.

    Replicas follow the data below xmin and the law from there up, and are fitted as the data were.
    """
    fit = fit_tail(spectrum, xmin)

    draw = partial(
        _core.bootstrap_power_tail, spectrum.k, spectrum.types, xmin or 0, FEWEST_IN_TAIL
    )
    size = float(spectrum.n_tokens)
    refits = Tails(*simulate_natively(draw, replicas, seed=seed, purpose="power tail", size=size).T)
    test = monte_carlo_test("KS distance", float(fit.distance), refits.distance, null_model)
    return test, refits.exponent[~np.isnan(refits.exponent)]
