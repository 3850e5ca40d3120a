"""One word's gaps: the rivals of the stretched exponential, and the test of its fit."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr

from lexcount.data.table import Ints
from lexcount.laws.recurrence.gaps import Gaps, fit_gaps
from lexcount.stats.estimates import Floats, Significance
from lexcount.stats.fitting import FREE, Model, Ranking, rank_distributions
from lexcount.stats.replicas import monte_carlo_test, simulate

INDEPENDENT_GAPS = "independent gaps"
_MOST_GAPS_TESTED = 2000


def survival(gaps: Gaps) -> tuple[Ints, Floats]:
    """(τ, the share of gaps longer than τ), at each distinct gap."""
    lengths, times = np.unique(gaps, return_counts=True)
    return lengths.astype(np.int64), 1 - np.cumsum(times) / len(gaps)


def _discrete(log_survival: Callable[..., Floats]) -> Callable[..., Floats]:
    def log_probability(gap: Floats, *parameters: float) -> Floats:
        before, at = log_survival(gap - 1, *parameters), log_survival(gap, *parameters)
        return np.asarray(before + np.log(-np.expm1(at - before)))

    return log_probability


def rank_gap_models(gaps: Gaps, a: float, beta: float) -> Ranking:
    """Against the exponential, which is independent use. Each formula is the survival."""
    logs, unit = np.log(gaps), float(np.log(gaps.mean()))
    models = [
        Model(
            "exponential",
            "exp(−τ/e^s)",
            _discrete(lambda t, s: -t / np.exp(s)),
            {"s": FREE},
            lambda *_: [[unit]],
        ),
        Model(
            "stretched exponential",
            "exp(−(τ/e^s)^β)",
            _discrete(lambda t, s, b: -((t / np.exp(s)) ** b)),
            {"s": FREE, "beta": (0.01, 30)},
            lambda *_: [[-np.log(a) / beta, beta]],
            contains="exponential",
        ),
        Model(
            "log-normal",
            "Φ((s − ln τ)/σ)",
            _discrete(lambda t, s, sigma: log_ndtr((s - np.log(t)) / sigma)),
            {"s": FREE, "sigma": (0.01, 30)},
            lambda *_: [[logs.mean(), logs.std()]],
        ),
        Model(
            "shifted power law",
            "(1 + τ/(k·e^s))^−k",
            _discrete(lambda t, s, k: -k * np.log1p(t / (k * np.exp(s)))),
            {"s": FREE, "k": (0.01, 1000)},
            lambda *_: [[unit, 3.0]],
        ),
    ]
    lengths, times = np.unique(gaps, return_counts=True)
    return rank_distributions(models, lengths, times, null_model=INDEPENDENT_GAPS)


def ks_test(gaps: Gaps, replicas: int, seed: int) -> Significance:
    """Kolmogorov–Smirnov by Monte Carlo, each replica refitted. Many gaps are thinned evenly."""
    tested = gaps[:: -(-len(gaps) // _MOST_GAPS_TESTED)]
    (a,), (beta,), _ = fit_gaps(tested, np.array([len(tested)]), errors=False)

    def draw(rng: np.random.Generator, size: int) -> Floats:
        lengths = np.ceil((rng.standard_exponential((size, len(tested))) / a) ** (1 / beta))
        return _distances(np.clip(np.nan_to_num(lengths), 1, 2**32 - 1).astype(np.uint32))

    simulated = simulate(draw, replicas, seed=seed, purpose="gaps")
    return monte_carlo_test("KS", _distances(tested[None])[0], simulated, INDEPENDENT_GAPS)


def _distances(samples: Gaps) -> Floats:
    """Each row's largest difference between its measured and fitted survival."""
    rows, size = samples.shape
    a, beta, _ = (c[:, None] for c in fit_gaps(samples.ravel(), np.full(rows, size), errors=False))
    ordered, longer = np.sort(samples).astype(float), np.arange(size)[::-1] / size
    above = np.exp(-a * ordered**beta) - longer
    below = longer + 1 / size - np.exp(-a * (ordered - 1) ** beta)
    return np.asarray(np.maximum(above, below).max(axis=1))
