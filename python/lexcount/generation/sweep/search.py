"""A search: a third of a grid's texts, spent where R may cross the human mean."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.table import Ints
from lexcount.errors import InputError, UnsupportedError, UsageError
from lexcount.generation.analysis.crossing import Crossing
from lexcount.generation.analysis.texts import (
    ReadText,
    by_temperature,
    tokenise_records,
    usual_length,
)
from lexcount.generation.sweep.protocol import Protocol, Sampling
from lexcount.generation.sweep.run import SweepRun
from lexcount.laws.baselines import human_baseline
from lexcount.laws.descriptors import describe

_LATER_ROUNDS = 4
_SHORTEST = 500  # tokens; in shorter texts, R is mostly noise
_TOKENIZER = "tekken"

# Given how many texts each curve is to have at each temperature, the crossing of each curve.
Observe = Callable[[Ints], Sequence[Crossing]]


@dataclass(frozen=True)
class SearchOutcome:
    """Where a search found R to reach the human mean; None if it does nowhere in the range."""

    sampler: str
    temperature: float | None
    interval: tuple[float, float] | None


def budget(n_temperatures: int, texts: int) -> int:
    """Texts for one curve: a third of the grid's, but at least one at each temperature."""
    return max(n_temperatures, n_temperatures * texts // 3)


def search(observe: Observe, n_curves: int, n_temperatures: int, texts: int) -> Sequence[Crossing]:
    """A thin first round covers the range. Each later one follows from all the texts before it."""
    total = budget(n_temperatures, texts)
    counts = np.full((n_curves, n_temperatures), max(1, total // (5 * n_temperatures)))
    crossings = observe(counts)
    for rounds_left in range(_LATER_ROUNDS, 0, -1):
        if share := (total - int(counts[0].sum())) // rounds_left:
            counts = counts + [crossing.allot(share) for crossing in crossings]
            crossings = observe(counts)
    return crossings


def check_searchable(cells: Sequence[Sampling], protocol: Protocol, language: str) -> None:
    if len({cell.temperature for cell in cells}) < 3:
        raise UsageError("a search needs at least three temperatures to choose from")
    if protocol.length < _SHORTEST:
        raise UsageError(f"a search needs a length of at least {_SHORTEST} tokens")
    try:
        human_baseline(protocol.length, tokenizer=_TOKENIZER, language=language)
    except UnsupportedError as error:
        raise UsageError(f"cannot search: {error}") from None


def search_sweep(run: SweepRun, language: str) -> list[SearchOutcome]:
    """A round sees only the texts asked for so far, so a resumed search takes the same path."""
    cells, texts = run.plan.cells, run.plan.texts
    curves = [list(group) for _, group in groupby(cells, lambda cell: cell.filters)]
    temperatures = [cell.temperature for cell in curves[0]]
    total = len(curves) * budget(len(temperatures), texts)

    def observe(counts: Ints) -> list[Crossing]:
        wanted = [
            [key for cell, n in zip(curve, row, strict=True) for key in run.plan.keys([cell], n)]
            for curve, row in zip(curves, counts, strict=True)
        ]
        later = (total - int(counts.sum())) * len(run.plan.prompts)
        run.write([key for keys in wanted for key in keys], later)
        stored = {record.key: record for record in run.store.records()}
        _, series = tokenise_records([[stored[key] for key in keys] for keys in wanted], _TOKENIZER)
        length = min(map(usual_length, series))
        try:
            human = human_baseline(length, tokenizer=_TOKENIZER, language=language)
        except UnsupportedError as error:
            raise InputError(f"the texts came out too short to search: {error}") from None
        groups = (by_temperature(own).values() for own in series)
        return [
            Crossing(temperatures, [_r_of(group, length) for group in curve], human.R.mean)
            for curve in groups
        ]

    crossings = search(observe, len(curves), len(temperatures), texts)
    return [
        SearchOutcome(
            curve[0].describe_filters() or "pure", crossing.temperature(), crossing.interval()
        )
        for curve, crossing in zip(curves, crossings, strict=True)
    ]


def _r_of(texts: Sequence[ReadText], length: int) -> ArrayLike:
    """Texts that all fall far short, as loops of white space do, add no vocabulary."""
    long = (text.measured.ranks[:length] for text in texts if text.n_tokens >= length)
    return [describe(ranks).R or 0.0 for ranks in long] or [0.0]
