"""The exponents of one series' memory: Var(t) ∝ t^γ and C(τ) ∝ τ^−α, where γ = 2 − α."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lexcount.data.passages import FOLDS
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.correlation.series import (
    SERIES_UNIT,
    TOTALS,
    VARIANCE_UNIT,
    WINDOW_SIZES,
    Series,
)
from lexcount.result import Interval
from lexcount.stats.blocks import halves, interval_from_halves
from lexcount.stats.estimates import SHUFFLED, Floats, Significance
from lexcount.stats.fitting import FitError, Model, Ranking, parameters_by_blocks, rank_curves
from lexcount.stats.lines import fit_line
from lexcount.stats.replicas import monte_carlo_test, simulate

FEWEST_EVENTS = 30
FEWEST_WINDOWS = 50  # of the longest size, in all the documents together
_FEWEST_SIZES = 5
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
    tokens: int  # of the documents that hold an event and are long enough for the windows
    gamma: float
    interval: Interval | None
    shuffled_gamma: float
    test: Significance  # of the growth of the variance against that in the shuffle
    misfit: float  # the most that a fitted variance is off by, as a share of it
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


class _Fluctuations(NamedTuple):
    """A series in the documents that hold `n_sizes` sizes of window. Folds, the rows, add up."""

    events: int
    tokens: int
    places: int
    variance: Floats  # of sums over 2, 4, 8 … places
    autocorrelation: Floats  # at lags of 1, 2, 4 … places
    weights: Floats  # of the classes of documents of like length, in the variance
    lengths: Floats  # of the documents in each of those classes

    @classmethod
    def of(cls, sums: Ints, n_sizes: int) -> _Fluctuations:
        held = sums[n_sizes:][sums[n_sizes:, TOTALS.index("weight")] > 0]
        _, tokens, places, events, weights, variances = held[:, : len(TOTALS)].T
        weights, variances = weights * SERIES_UNIT, np.maximum(variances, 1) * VARIANCE_UNIT
        terms = held[:, len(TOTALS) :].sum(axis=0).reshape(FOLDS, -1) * SERIES_UNIT
        windows = 2.0 ** np.arange(1, n_sizes + 1)
        variance = terms[:, 1 : 1 + n_sizes] * windows / places.sum()
        covariance = np.hstack(
            [terms[:, :1], terms[:, 1 + WINDOW_SIZES :][:, :n_sizes] * 2 / windows]
        )
        # About a document's own mean, even shuffled text has a correlation of −1 over its length.
        correlation = (covariance + variances.sum() / FOLDS) / weights.sum()
        totals = int(events.sum()), int(tokens.sum()), int(places.sum())
        return cls(*totals, variance, correlation, weights / weights.sum(), weights / variances)

    def fit(self, windows: Ints, variances: Floats) -> tuple[Floats, Floats]:
        """γ and the residuals of its line, from the variances of these windows in the last axis.

        Variance about a document's own mean falls short by (window / length)^(2 − γ), which is
        put back.
        """
        shortfall, shares = np.zeros(variances.shape), windows[:, None] / self.lengths
        with np.errstate(divide="ignore", invalid="ignore"):
            for _ in range(_CORRECTIONS):
                logs = np.log(variances / (1 - shortfall))
                line = fit_line(np.log(windows), logs)
                power = 2 - np.clip(line.slope, 0, _HIGHEST_CORRECTED)
                shortfall = shares ** power[..., None, None] @ self.weights
            fitted = line.intercept[..., None] + line.slope[..., None] * np.log(windows)
            return line.slope, logs - fitted


def _window_sizes(sums: Ints) -> int:
    """The most sizes of window that fit in documents with half of the series' weight.

    Every size is then measured in the same documents. Otherwise the long windows would come from
    long documents alone, and the slope would show how those differ from the short ones.
    """
    totals = np.cumsum(sums[::-1, : len(TOTALS)], axis=0)[::-1]
    weight, places = (totals[:, TOTALS.index(name)] for name in ("weight", "places"))
    enough = (2 * weight >= weight[0]) & (places >= FEWEST_WINDOWS << np.arange(len(sums)))
    return int(np.flatnonzero(enough).max(initial=0))


def memory(
    name: str,
    series: Series,
    replicas: int,
    seed: int,
    longest_window: int | None = None,
    *,
    with_decay: bool = True,
) -> Memory:
    """`series` is a collector that has been filled."""
    too_few = UnsupportedError(
        f"needs {FEWEST_EVENTS} places with {name} and as many without, "
        f"among {FEWEST_WINDOWS << _FEWEST_SIZES:,} or more"
    )
    if (n_sizes := _window_sizes(series.text)) < _FEWEST_SIZES:
        raise too_few
    if longest_window:
        n_sizes = min(n_sizes, longest_window.bit_length() - 1)
    text, control = (_Fluctuations.of(sums, n_sizes) for sums in (series.text, series.shuffled))
    if min(text.events, text.places - text.events) < FEWEST_EVENTS:
        raise too_few
    windows = 2 ** np.arange(1, n_sizes + 1)
    fitted = windows[-_SIZES_FITTED:]
    own, shuffled = (one.variance[:, -len(fitted) :] for one in (text, control))
    rows = np.vstack([own.sum(axis=0), shuffled.sum(axis=0), halves() @ own])
    gammas, residuals = text.fit(fitted, rows)
    if not np.isfinite(gamma := float(gammas[0])):
        raise UnsupportedError(f"the count of {name} is the same in every window, as in a loop")
    test = _test_against_shuffle(
        (own - shuffled) / (rows[1].sum() / fitted.sum() * fitted), replicas, seed
    )
    lags = np.append(1.0, windows)
    decay, alpha, alpha_interval, null_model = None, None, None, series.scope.null_model
    if with_decay and test.rejects:
        with suppress(FitError):
            far = text.autocorrelation[:, -len(fitted) :]
            decay, alpha, alpha_interval = _fit_decay(fitted / fitted[0], far, null_model)
    return Memory(
        name=name,
        events=text.events,
        tokens=text.tokens,
        gamma=gamma,
        interval=interval_from_halves(gamma, gammas[2:], null_model=null_model),
        shuffled_gamma=float(gammas[1]),
        test=test,
        misfit=float(np.abs(np.expm1(residuals[0])).max()),
        fitted_range=(int(fitted[0]), int(fitted[-1])),
        alpha=alpha,
        alpha_interval=alpha_interval,
        decay=decay,
        windows=windows,
        variance=text.variance.sum(axis=0),
        shuffled_variance=control.variance.sum(axis=0),
        lags=lags,
        autocorrelation=text.autocorrelation.sum(axis=0),
        shuffled_autocorrelation=control.autocorrelation.sum(axis=0),
    )


def _test_against_shuffle(excess: Floats, replicas: int, seed: int) -> Significance:
    """Whether the variance in excess of the shuffle's grows with the window, the columns.

    Without memory a fold's text and its shuffle are alike, so each replica swaps some of them.
    """
    steps = np.arange(excess.shape[1]) - (excess.shape[1] - 1) / 2
    growth = excess @ steps / (steps @ steps)

    def swapped(rng: np.random.Generator, size: int) -> Floats:
        return np.asarray(growth.sum() - 2 * rng.integers(2, size=(size, FOLDS)) @ growth)

    simulated = simulate(swapped, replicas, seed=seed, purpose="window variance", batch=1000)
    return monte_carlo_test("growth of the excess variance", growth.sum(), simulated, SHUFFLED)


def _fit_decay(
    lags: Floats, by_fold: Floats, null_model: str
) -> tuple[Ranking, float, Interval | None]:
    sigma = by_fold.std(axis=0, ddof=1) * np.sqrt(FOLDS)
    ranking = rank_curves([_POWER_LAW, _EXPONENTIAL], lags, by_fold.sum(axis=0), sigma)
    fit = ranking[_POWER_LAW.name].fit
    alpha = parameters_by_blocks(_POWER_LAW, fit, lags, sigma, 2 * halves() @ by_fold)["alpha"]
    return ranking, alpha.value, alpha.interval and replace(alpha.interval, null_model=null_model)
