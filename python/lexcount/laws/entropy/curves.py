"""Curves through the entropy of blocks: the law, and the simpler sources that it contains."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lexcount.laws.entropy.blocks import BlockEntropies
from lexcount.result import Estimate
from lexcount.stats.fitting import Model, Ranking, fit_curve, parameters_by_blocks, rank_curves

_POSITIVE = (0.0, np.inf)
_MISSES = "independent misses of the curve"

SCALING = Model(
    "entropy scaling",
    "a·n^β + h·n",
    lambda n, a, beta, h: a * n**beta + h * n,
    {"a": _POSITIVE, "beta": (0.0, 0.95), "h": _POSITIVE},  # at β = 1 the two terms are one
    lambda _, y: [[y[0], 0.6, 0.1]],
)
HILBERG = Model(
    "Hilberg",
    "a·√n + h·n",
    lambda n, a, h: a * np.sqrt(n) + h * n,
    {"a": _POSITIVE, "h": _POSITIVE},
    lambda _, y: [[y[0] / 2, y[0] / 2]],
)
MARKOV = Model(
    "Markov chain",
    "a + h·n",
    lambda n, a, h: a + h * n,
    {"a": _POSITIVE, "h": _POSITIVE},
    lambda _, y: [[y[0] / 2, y[0] / 2]],
)
INDEPENDENT = Model(
    "independent symbols", "h·n", lambda n, h: h * n, {"h": _POSITIVE}, lambda _, y: [[y[0]]]
)
_WITHOUT_RATE = Model(
    SCALING.name,
    "a·n^β",
    lambda n, a, beta: a * n**beta,
    {name: SCALING.bounds[name] for name in ("a", "beta")},
    lambda _, y: [[y[0], 0.6]],
)


class Chosen(NamedTuple):
    model: Model
    parameters: dict[str, Estimate]
    rivals: Ranking


def choose_curve(blocks: BlockEntropies, null_model: str) -> Chosen | None:
    """A straight line where one fits, since β means nothing there; else the law.

    None where the points are too few to test either.
    """
    n = np.arange(1, len(blocks.entropy) + 1, dtype=np.float64)
    testable = [m for m in (SCALING, HILBERG, MARKOV, INDEPENDENT) if len(m.bounds) < len(n)]
    if SCALING not in testable and not _nearly_straight(blocks):
        return None
    rivals = rank_curves(testable, n, blocks.entropy, blocks.error)
    fits = {entry.fit.model: entry.fit for entry in rivals.ranked}
    for model in (INDEPENDENT, MARKOV, SCALING):
        fit = fits.get(model.name)
        if fit and fit.test and not fit.test.rejects:
            found = parameters_by_blocks(model, fit, n, blocks.error, blocks.on_halves)
            return Chosen(model, {k: _assuming(e, null_model) for k, e in found.items()}, rivals)
    if SCALING.name not in fits:
        return None
    # The misses dwarf the errors, so weights would only pin the curve to the shortest blocks.
    fit = fit_curve(SCALING, n, blocks.entropy, null_model=_MISSES)
    if fit["h"] < 1e-6:  # at its bound h is held, and has no interval
        fit = fit_curve(_WITHOUT_RATE, n, blocks.entropy, null_model=_MISSES)
    found = {name: _within(value, *SCALING.bounds[name]) for name, value in fit.parameters.items()}
    return Chosen(SCALING, found | {"h": found.get("h", Estimate(0.0))}, rivals)


def _nearly_straight(blocks: BlockEntropies) -> bool:
    """Whether a line could fit two or three points. Most short texts are dismissed here."""
    bend = np.diff(blocks.entropy, 2, prepend=0)[-1]
    return bool(abs(bend) < 7 * blocks.error.max())


def _assuming(estimate: Estimate, null_model: str) -> Estimate:
    interval = estimate.interval and replace(estimate.interval, null_model=null_model)
    return replace(estimate, interval=interval)


def _within(estimate: Estimate, low: float, high: float) -> Estimate:
    interval = estimate.interval
    if interval:
        interval = replace(interval, low=max(interval.low, low), high=min(interval.high, high))
    return Estimate(round(estimate.value, 9), interval)
