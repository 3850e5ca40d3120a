"""The token paper's measures of a text, as point estimates: cheap enough for thousands of texts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UsageError
from lexcount.stats.estimates import Floats
from lexcount.stats.lines import fit_line

FEWEST_COUNTS_FOR_MAPE = 10  # with fewer points a loop and pure noise both fit a line perfectly
FEWEST_COUNTS_FOR_ALPHA = 3
_GROWTH_POINTS = 200


@dataclass(frozen=True)
class Descriptors:
    """A measure that the text cannot support is None."""

    n_tokens: int
    n_types: int
    R: float | None  # types first seen in the second half, over those first seen in the first
    alpha: float | None  # of the cumulative histogram: it estimates 1/α of the rank law
    mape: float | None
    beta: float | None
    beta_no_prefactor: float | None


class Growth(NamedTuple):
    R: float
    beta: float
    log_prefactor: float
    beta_no_prefactor: float  # of V = n^β at each type's first position
    n: Ints
    types: Ints


class CumulativeLine(NamedTuple):
    alpha: Floats
    log_prefactor: Floats
    mape: Floats


def describe(tokens: Counts | Text | ArrayLike) -> Descriptors:
    """R, the cumulative α and MAPE, and both of Heaps' β, of counts or of token ids in order."""
    if isinstance(tokens, Counts | Text):
        counts = tokens.counts if isinstance(tokens, Text) else tokens
        n, (k, types) = counts.n_tokens, counts.spectrum()
        positions: Iterable[Ints] = counts.sorted_first_positions()
    else:
        if (ids := np.asarray(tokens)).ndim != 1:
            raise UsageError("give a Counts, a Text, or a flat array of token ids")
        first, frequencies = _tally(ids)
        n, (k, types) = int(frequencies.sum()), np.unique(frequencies, return_counts=True)
        positions = [np.sort(first)]
    if n < 2:
        return Descriptors(n, int(types.sum()), None, None, None, None, None)
    growth, line = measure_growth(positions, n), cumulative_line(k, types)
    return Descriptors(
        n_tokens=n,
        n_types=int(types.sum()),
        R=growth.R,
        alpha=float(line.alpha) if len(k) >= FEWEST_COUNTS_FOR_ALPHA else None,
        mape=float(line.mape) if len(k) >= FEWEST_COUNTS_FOR_MAPE else None,
        beta=growth.beta,
        beta_no_prefactor=growth.beta_no_prefactor if types.sum() > 1 else None,
    )


def _tally(ids: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Each distinct id's first position and count."""
    if ids.dtype != np.uint32 or ids.max(initial=0) >= 4 * ids.size:
        return np.unique(ids, return_index=True, return_counts=True)[1:]
    frequencies = np.bincount(ids)  # dense ids, such as a Text's ranks, need no sort
    first = np.full(len(frequencies), len(ids))
    np.minimum.at(first, ids, np.arange(len(ids)))
    return first[frequencies > 0], frequencies[frequencies > 0]


def growth_grid(n_tokens: int) -> Ints:
    """The lengths at which β is fitted. Short ones repeat, so each decade weighs the same."""
    return np.geomspace(1, n_tokens, _GROWTH_POINTS).round().astype(np.int64)


def cumulative_line(k: ArrayLike, types: ArrayLike) -> CumulativeLine:
    """The line through ln(types with count ≥ k) on ln k, for spectra along the last axis."""
    present = np.asarray(types) > 0
    at_least = np.cumsum(np.asarray(types)[..., ::-1], axis=-1)[..., ::-1]
    with np.errstate(all="ignore"):
        log_k, log_types = np.log(k), np.log(at_least)
        line = fit_line(log_k, log_types, present)
        errors = np.expm1(line.intercept[..., None] + line.slope[..., None] * log_k - log_types)
        mape = np.where(present, np.abs(errors), 0).sum(-1) / present.sum(-1)
    return CumulativeLine(-line.slope, line.intercept, mape)


def measure_growth(sorted_positions: Iterable[Ints], n_tokens: int) -> Growth:
    """From the types' first positions, rising, in any number of batches."""
    grid = growth_grid(n_tokens)
    at = np.append(grid, n_tokens // 2)
    seen, before, products, squares = np.zeros(len(at), np.int64), 0, 0.0, 0.0
    for positions in sorted_positions:
        seen += np.searchsorted(positions, at)
        log_n = np.log1p(positions)
        products += float(log_n @ np.log(np.arange(before + 1.0, before + len(positions) + 1)))
        squares += float(log_n @ log_n)
        before += len(positions)
    line = fit_line(np.log(grid), np.log(seen[:-1]))
    ratio, through_origin = before / int(seen[-1]) - 1, products / squares if squares else np.nan
    return Growth(ratio, float(line.slope), float(line.intercept), through_origin, grid, seen[:-1])
