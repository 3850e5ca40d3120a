"""Curves through the entropy of blocks: the law, and the simpler sources that it contains."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lexcount.laws.sequence.blocks import BlockEntropies
from lexcount.laws.sequence.intervals import parameters_by_blocks
from lexcount.stats.comparison import Ranking, rank_curves
from lexcount.stats.curves import fit_curve
from lexcount.stats.estimates import Estimate
from lexcount.stats.models import Model

_POSITIVE = (0.0, np.inf)

LAW = Model(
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


class Chosen(NamedTuple):
    model: Model
    parameters: dict[str, Estimate]
    rivals: Ranking


def choose_curve(blocks: BlockEntropies) -> Chosen | None:
    """A straight line where one fits, since β means nothing there; else the law.

    None where the points are too few to test either.
    """
    n = np.arange(1.0, len(blocks.entropy) + 1)
    testable = [m for m in (LAW, HILBERG, MARKOV, INDEPENDENT) if len(m.bounds) < len(n)]
    if not testable:
        return None
    rivals = rank_curves(testable, n, blocks.entropy, blocks.error)
    fits = {entry.fit.model: entry.fit for entry in rivals.ranked}
    for model in (INDEPENDENT, MARKOV, LAW):
        fit = fits.get(model.name)
        if fit and fit.test and not fit.test.rejects:
            found = parameters_by_blocks(model, fit, n, blocks.error, blocks.on_halves)
            return Chosen(model, found, rivals)
    if LAW.name not in fits:
        return None
    # The misses dwarf the errors, so weights would only pin the curve to the shortest blocks.
    fit = fit_curve(LAW, n, blocks.entropy, null_model="independent misses of the curve")
    found = {name: _within(fit.parameters[name], *LAW.bounds[name]) for name in LAW.bounds}
    return Chosen(LAW, found, rivals)


def _within(estimate: Estimate, low: float, high: float) -> Estimate:
    interval = estimate.interval
    if interval:
        interval = replace(interval, low=max(interval.low, low), high=min(interval.high, high))
    return Estimate(round(estimate.value, 9), interval)
