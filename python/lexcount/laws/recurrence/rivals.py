"""One word's gaps: the rivals of the stretched exponential, and the test of its fit."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.laws.recurrence.gaps import Gaps
from lexcount.stats.estimates import Floats, Significance
from lexcount.stats.fitting import (
    FREE,
    Fit,
    FitError,
    Ranking,
    parameter_estimates,
    rank_fits,
)
from lexcount.stats.replicas import monte_carlo_test, simulate

INDEPENDENT_GAPS = "independent gaps"


class _Family(IntEnum):
    """The survival functions of cpp/order/gap_fit.hpp."""

    STRETCHED = 0
    LOG_NORMAL = 1
    SHIFTED_POWER = 2  # its shape is 1/k


class _Rival(NamedTuple):
    name: str
    formula: str
    family: _Family
    shape: str | None
    limits: tuple[float, float]  # of the family's shape
    contains: str | None = None

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {"s": FREE} | ({self.shape: self.limits} if self.shape else {})


_RIVALS = [
    _Rival("exponential", "exp(−τ/e^s)", _Family.STRETCHED, None, (1, 1)),
    _Rival(
        "stretched exponential",
        "exp(−(τ/e^s)^β)",
        _Family.STRETCHED,
        "beta",
        (0.01, 30),
        "exponential",
    ),
    _Rival("log-normal", "Φ((s − ln τ)/σ)", _Family.LOG_NORMAL, "sigma", (0.01, 30)),
    _Rival("shifted power law", "(1 + τ/(k·e^s))^−k", _Family.SHIFTED_POWER, "k", (0.001, 100)),
]


def survival(gaps: Gaps) -> tuple[Floats, Floats]:
    """(τ, the share of gaps longer than τ), at the end of each group that holds a gap."""
    counts = gaps.counts
    shown = (counts > 0) & np.isfinite(gaps.upper)
    return gaps.upper[shown], (1 - np.cumsum(counts) / max(counts.sum(), 1))[shown]


def rank_gap_models(gaps: Gaps) -> Ranking:
    """Against the exponential, which is independent use. Each formula is the survival."""
    held = gaps.counts > 0
    lower, upper, counts = (column[held] for column in (*gaps.log_ends(), gaps.counts))

    def fit(rival: _Rival) -> tuple[Fit, Floats]:
        s, shape, ss, sk, kk, points = _core.fit_gap_model(
            rival.family, lower, upper, counts, *rival.limits
        )
        if math.isnan(s):
            raise FitError(f"the fit of the {rival.name} did not converge")
        if rival.family is _Family.SHIFTED_POWER:
            shape, sk, kk = 1 / shape, -sk * shape**2, kk * shape**4
        n = len(rival.bounds)
        values, information = np.array([s, shape])[:n], np.array([[ss, sk], [sk, kk]])[:n, :n]
        parameters = parameter_estimates(rival, values, information, INDEPENDENT_GAPS)
        total, size = float(counts @ points), float(counts.sum())
        return Fit(rival.name, rival.formula, parameters, total, size), points

    return rank_fits(_RIVALS, fit, counts, INDEPENDENT_GAPS)


def ks_test(gaps: Gaps, a: float, beta: float, replicas: int, seed: int) -> Significance:
    """Kolmogorov–Smirnov by Monte Carlo, each replica refitted, on bins of half an octave."""
    if gaps.upper[-1] == np.inf:
        ends, observed = gaps.upper, gaps.counts
    else:
        octaves = max(math.log2(gaps.upper[-1]), min(math.log2(10 / a) / beta, 40))
        ends = np.append(np.unique(np.floor(2 ** np.arange(0, octaves, 0.5))), np.inf)
        bins = np.searchsorted(ends, gaps.upper)
        observed = np.bincount(bins, gaps.counts, len(ends)).astype(float)
    size, log_ends = int(observed.sum()), np.append(-np.inf, np.log(ends))

    def distances(samples: Floats) -> Floats:
        """Each row's largest difference between its measured and fitted survival."""
        lower, upper = (np.tile(side, len(samples)) for side in (log_ends[:-1], log_ends[1:]))
        offsets = np.arange(len(samples) + 1) * len(ends)
        fits, _ = _core.fit_gaps(lower, upper, samples.ravel(), offsets, beta, False)
        fitted = np.exp(-np.exp(np.minimum(fits[:, :1] + fits[:, 1:] * log_ends[1:], 10)))
        return np.asarray(np.abs(1 - samples.cumsum(axis=1) / size - fitted).max(axis=1))

    chances = np.diff(-np.expm1(-a * ends**beta), prepend=0)

    def draw(rng: np.random.Generator, n: int) -> Floats:
        return distances(rng.multinomial(size, chances, n).astype(float))

    simulated = simulate(draw, replicas, seed=seed, purpose="gaps", batch=1000)
    return monte_carlo_test("KS", distances(observed[None])[0], simulated, INDEPENDENT_GAPS)
