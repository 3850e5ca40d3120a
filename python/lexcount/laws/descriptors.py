"""The token paper's measures of a text, as point estimates: cheap enough for thousands of texts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lexcount.counts import Counts
from lexcount.stats.estimates import Floats
from lexcount.stats.lines import fit_line
from lexcount.table import Ints
from lexcount.text import Text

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
        _, first, frequencies = np.unique(tokens, return_index=True, return_counts=True)
        n, (k, types) = int(frequencies.sum()), np.unique(frequencies, return_counts=True)
        positions = [np.sort(first)]
    if n < 2:
        return Descriptors(n, int(types.sum()), None, None, None, None, None)
    grid = growth_grid(n)
    seen, beta_no_prefactor = _read_growth(positions, np.append(grid, n // 2))
    line = cumulative_line(k, types)
    return Descriptors(
        n_tokens=n,
        n_types=int(seen[-2]),
        R=float(seen[-2] / seen[-1] - 1),
        alpha=float(line.alpha) if len(k) >= FEWEST_COUNTS_FOR_ALPHA else None,
        mape=float(line.mape) if len(k) >= FEWEST_COUNTS_FOR_MAPE else None,
        beta=float(fit_line(np.log(grid), np.log(seen[:-1])).slope),
        beta_no_prefactor=beta_no_prefactor,
    )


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


def _read_growth(sorted_positions: Iterable[Ints], at: Ints) -> tuple[Ints, float | None]:
    """Types among the first `at` tokens, and the β of V = n^β at each type's first position."""
    seen, before, products, squares = np.zeros(len(at), np.int64), 0, 0.0, 0.0
    for positions in sorted_positions:
        seen += np.searchsorted(positions, at)
        log_n = np.log1p(positions)
        products += float(log_n @ np.log(np.arange(before + 1.0, before + len(positions) + 1)))
        squares += float(log_n @ log_n)
        before += len(positions)
    return seen, products / squares if squares else None
