"""The exponents of one series' memory: Var(t) ∝ t^γ and C(τ) ∝ τ^−α, where γ = 2 − α."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.correlation.fluctuations import (
    Series,
    autocorrelation_by_block,
    lag_bins,
    variances_by_block,
)
from lexcount.parallel import parallel_map
from lexcount.result import Interval
from lexcount.stats.blocks import BLOCKS, halves, interval_from_halves
from lexcount.stats.estimates import INDEPENDENT_TOKENS, Floats, Significance
from lexcount.stats.fitting import FitError, Model, Ranking, parameters_by_blocks, rank_curves
from lexcount.stats.lines import fit_line
from lexcount.stats.replicas import monte_carlo_test, simulate

FEWEST_EVENTS = 30
_FEWEST_WINDOWS = 50  # of the longest size; with fewer, the series' own mean bends the curve
_SIZES_FITTED = 6
_CORRECTIONS = 4
_HIGHEST_CORRECTED = 1.7  # towards γ = 2 the correction would grow without bound

# Lags are in units of the shortest one fitted.
_POWER_LAW = Model(
    "power law",
    "c·τ^−α",
    lambda lag, c, alpha: c * lag**-alpha,
    {"c": (0, 10), "alpha": (0, 5)},
    lambda _, y: [[max(y[0], 1e-6), 0.5]],
)
_EXPONENTIAL = Model(
    "exponential",
    "c·exp(−k·τ)",
    lambda lag, c, k: c * np.exp(-k * lag),
    {"c": (0, 10), "k": (0, 5)},
    lambda _, y: [[max(y[0], 1e-6), 0.1]],
)


@dataclass(frozen=True, eq=False)
class Memory:
    """One series of 0 and 1. α and its rival are fitted only where γ shows a correlation."""

    name: str
    events: int
    gamma: float
    interval: Interval | None
    shuffled_gamma: float
    test: Significance  # of γ against an uncorrelated series
    fitted_range: tuple[int, int]  # of windows and of lags
    alpha: float | None
    alpha_interval: Interval | None
    decay: Ranking | None  # the power law against an exponential, which has a finite memory
    windows: Ints
    variance: Floats
    shuffled_variance: Floats
    lags: Floats
    autocorrelation: Floats
    shuffled_autocorrelation: Floats

    @property
    def hurst(self) -> float:
        return self.gamma / 2


def memory(name: str, series: Series, shuffled: Series, replicas: int, seed: int) -> Memory:
    events = int(np.count_nonzero(series))
    if min(events, len(series) - events, int(np.count_nonzero(shuffled))) < FEWEST_EVENTS:
        raise UnsupportedError(f"needs {FEWEST_EVENTS} places with {name} and as many without")
    windows = 2 ** np.arange(1, (len(series) // _FEWEST_WINDOWS).bit_length())
    fitted, bins = windows[-_SIZES_FITTED:], lag_bins(int(windows[-1]))

    def measure(one: Series) -> tuple[Floats, Floats]:
        variances = variances_by_block(one.astype(np.float32), one.mean(), len(windows))
        return variances, autocorrelation_by_block(one, bins)

    def exponent(variances: Floats) -> Floats:
        return _exponent(np.divide(fitted, len(series)), variances[..., -len(fitted) :])

    def uncorrelated(rng: np.random.Generator, size: int) -> Floats:
        cell = int(fitted[0]) // 2
        counts = rng.binomial(cell, events / len(series), (size, len(series) // cell))
        cells = counts.astype(np.float32)
        variances = variances_by_block(cells, cells.mean(axis=1, keepdims=True), len(fitted))
        return exponent(variances.mean(axis=1))

    (variances, by_block), control = parallel_map(measure, [series, shuffled])
    gamma = float(exponent(variances.mean(axis=0)))
    if not np.isfinite(gamma):
        raise UnsupportedError(f"the count of {name} is the same in every window, as in a loop")
    simulated = simulate(uncorrelated, replicas, seed=seed, purpose="window variance")
    test = monte_carlo_test("γ", gamma, simulated, INDEPENDENT_TOKENS)
    lags = np.sqrt(bins[:-1] * (bins[1:] - 1))
    decay, alpha, alpha_interval = None, None, None
    if test.rejects:
        with suppress(FitError):
            far = lags >= fitted[0]
            decay, alpha, alpha_interval = _fit_decay(lags[far] / fitted[0], by_block[:, far])
    return Memory(
        name=name,
        events=events,
        gamma=gamma,
        interval=interval_from_halves(gamma, exponent(halves() @ variances)),
        shuffled_gamma=float(exponent(control[0].mean(axis=0))),
        test=test,
        fitted_range=(int(fitted[0]), int(fitted[-1])),
        alpha=alpha,
        alpha_interval=alpha_interval,
        decay=decay,
        windows=windows,
        variance=variances.mean(axis=0),
        shuffled_variance=control[0].mean(axis=0),
        lags=lags,
        autocorrelation=by_block.mean(axis=0),
        shuffled_autocorrelation=control[1].mean(axis=0),
    )


def _exponent(shares: Floats, variances: Floats) -> Floats:
    """γ, from windows that hold these shares of the series.

    Variance about the series' own mean falls short by share^(2 − γ), which is put back.
    """
    shortfall = np.zeros(variances.shape)
    for _ in range(_CORRECTIONS):
        with np.errstate(divide="ignore"):
            gamma = fit_line(np.log(shares), np.log(variances / (1 - shortfall))).slope
        shortfall = shares ** (2 - np.minimum(gamma, _HIGHEST_CORRECTED)[..., None])
    return gamma


def _fit_decay(lags: Floats, by_block: Floats) -> tuple[Ranking, float, Interval | None]:
    sigma = by_block.std(axis=0, ddof=1) / np.sqrt(BLOCKS)
    ranking = rank_curves([_POWER_LAW, _EXPONENTIAL], lags, by_block.mean(axis=0), sigma)
    fit, on_halves = ranking[_POWER_LAW.name].fit, halves() @ by_block / (BLOCKS / 2)
    alpha = parameters_by_blocks(_POWER_LAW, fit, lags, sigma, on_halves)["alpha"]
    return ranking, alpha.value, alpha.interval
