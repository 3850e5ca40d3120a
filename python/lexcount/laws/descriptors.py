"""The token paper's measures of a text, as point estimates: cheap enough for thousands of texts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexcount import _core
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UsageError
from lexcount.stats.lines import fit_line

FEWEST_COUNTS_FOR_MAPE = 10  # with fewer points a loop and pure noise both fit a line perfectly
FEWEST_COUNTS_FOR_ALPHA = 3
_GROWTH_POWERS = np.linspace(0, 1, 200)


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


def describe(tokens: Counts | Text | ArrayLike) -> Descriptors:
    """R, the cumulative α and MAPE, and both of Heaps' β, without intervals or tests.

    Parameters
    ----------
    tokens : Counts, Text or array
        A bare array is read as **token ids in order**, one for each token. It is never a list of
        counts, as it is for `zipf` and `diversity`: counts alone do not give R or β.

    Returns
    -------
    Descriptors
        A measure that the text cannot support is None.

    Example
    -------
    >>> lexcount.describe([7, 3, 7, 9]).n_types
    3
    """
    if isinstance(tokens, Counts | Text):
        counts = tokens.counts if isinstance(tokens, Text) else tokens
        n, (k, types) = counts.n_tokens, counts.spectrum()
        positions: Iterable[Ints] = counts.sorted_first_positions() if counts.has_positions else ()
    else:
        if (ids := np.asarray(tokens)).ndim != 1:
            raise UsageError("give a Counts, a Text, or a flat array of token ids")
        first, frequencies = _tally(ids)
        n, (k, types) = int(frequencies.sum()), np.unique(frequencies, return_counts=True)
        positions = [np.sort(first)]
    if n < 2:
        return Descriptors(n, int(types.sum()), None, None, None, None, None)
    growth = measure_growth(positions, n) if positions else None
    slope, _, mape = _core.fit_rank_lines(k.astype(float), types.astype(float))[0, -3:].tolist()
    return Descriptors(
        n_tokens=n,
        n_types=int(types.sum()),
        R=growth.R if growth else None,
        alpha=-slope if len(k) >= FEWEST_COUNTS_FOR_ALPHA else None,
        mape=mape if len(k) >= FEWEST_COUNTS_FOR_MAPE else None,
        beta=growth.beta if growth else None,
        beta_no_prefactor=growth.beta_no_prefactor if growth and types.sum() > 1 else None,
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
    return (n_tokens**_GROWTH_POWERS).round().astype(np.int64)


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
