"""The discrete power law k^-g / ζ(g, xmin): Clauset, Shalizi and Newman's fit and test."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import zeta

from lexcount import _core
from lexcount.errors import UnsupportedError
from lexcount.stats.estimates import Floats, Significance
from lexcount.stats.replicas import monte_carlo_test, simulate
from lexcount.stats.spectrum import Spectrum

FEWEST_IN_TAIL = 20
_EXACT_UP_TO = 256  # beyond this a rounded continuous law is exact to five digits


class Tails(NamedTuple):
    """One entry a spectrum; NaN where there is no fit."""

    xmin: Floats
    exponent: Floats
    distance: Floats
    size: Floats


def fit_tails(spectrum: Spectrum, xmin: int | None = None) -> Tails:
    """Exact maximum likelihood from `xmin` up, or from the xmin of least KS distance."""
    k, types = np.atleast_2d(spectrum.k, spectrum.types)
    fits = _core.fit_power_tails(k, types, xmin or 0, FEWEST_IN_TAIL)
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


def draw_like(spectrum: Spectrum, fit: Tails, rng: np.random.Generator, size: int) -> Spectrum:
    """Samples that follow the data below xmin and the fitted law from there up."""
    xmin, g = float(fit.xmin), float(fit.exponent)
    # Tally the values that many kinds share; draw the rare large ones singly.
    crowded_up_to = xmin * (fit.size * (g - 1) / xmin) ** (1 / g)
    end = float(np.ceil(max(xmin, _EXACT_UP_TO, float(crowded_up_to))))
    exact, body = np.arange(xmin, end), spectrum.k < xmin
    law = np.append((exact / xmin) ** -g, (end / xmin) ** -g * _scaled_zeta(g, end))
    weights = np.append(spectrum.types[body], fit.size * law / law.sum())
    tally = rng.multinomial(int(spectrum.n_types), weights / weights.sum(), size)
    drawn = np.arange(tally[:, -1].max()) < tally[:, -1:]
    growth = np.minimum(rng.standard_exponential(drawn.shape) / (g - 1), 600)
    large = np.sort(np.where(drawn, np.round((end - 0.5) * np.exp(growth)), np.inf), axis=1)
    shared = np.tile(np.append(spectrum.k[body], exact), (size, 1))
    return Spectrum(np.hstack([shared, large]), np.hstack([tally[:, :-1], drawn]).astype(float))


def bootstrap_tail(
    spectrum: Spectrum, xmin: int | None, *, replicas: int, seed: int, null_model: str
) -> tuple[Significance, Floats]:
    """The KS test, and each replica's exponent. Replicas are fitted exactly as the data were."""
    fit = fit_tail(spectrum, xmin)

    def draw(rng: np.random.Generator, size: int) -> Floats:
        return np.column_stack(fit_tails(draw_like(spectrum, fit, rng, size), xmin))

    refits = Tails(*simulate(draw, replicas, seed=seed, purpose="power tail").T)
    test = monte_carlo_test("KS distance", float(fit.distance), refits.distance, null_model)
    return test, refits.exponent[~np.isnan(refits.exponent)]


def _scaled_zeta(g: float, start: float) -> float:
    """The sum of (k / start)^-g from a large `start` up, where ζ itself may underflow."""
    return start / (g - 1) + 0.5 + g / (12 * start)
