"""The estimators of the rank law, for one spectrum or a matrix of them. NaN marks no fit."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln, zeta

from lexcount.stats.estimates import Floats
from lexcount.stats.fitting import solve_rising
from lexcount.stats.lines import Line, fit_line
from lexcount.stats.spectrum import Spectrum
from lexcount.stats.urns import rank_nodes

STEEPEST = 20.0
_ZETA_CURVATURE_AT_ZERO = -2.006356455908585  # the constant in the sum of ln² r
_BINS_A_DOUBLING = 2


def rank_mle(spectrum: Spectrum) -> Floats:
    """The α of r^-α / ζ(α), at which the law's mean of ln r equals the data's."""

    def excess(alpha: Floats) -> Floats:
        step = 1e-5 * (alpha - 1)
        slope = np.log(zeta(alpha + step) / zeta(alpha - step)) / (2 * step)
        return np.asarray(spectrum.mean_log_rank + slope)

    return solve_rising(excess, 1.001, STEEPEST)


def finite_mle(spectrum: Spectrum) -> float:
    """The α of r^-α on the ranks that were seen, which may lie below 1."""
    ranks, sizes = rank_nodes(float(spectrum.n_types), 0.02)
    log_ranks = np.log(ranks)

    def excess(alpha: Floats) -> Floats:
        weights = sizes * np.exp(-alpha * log_ranks)
        return np.asarray(spectrum.mean_log_rank - weights @ log_ranks / weights.sum())

    return float(solve_rising(excess, -1, STEEPEST))


def least_squares(spectrum: Spectrum) -> Line:
    """The line through ln count on ln rank, one point a type."""
    n, log_n = spectrum.n_types, np.log(spectrum.n_types)
    x, y = gammaln(n + 1) / n, (spectrum.types * np.log(spectrum.k)).sum(-1) / n
    squares = n * (log_n**2 - 2 * log_n + 2) + log_n**2 / 2 + log_n / (6 * n)
    squares += _ZETA_CURVATURE_AT_ZERO + (3 - 2 * log_n) / (360 * n**3)
    dy = np.log(spectrum.k) - y[..., None]
    sxx, sxy = squares - n * x**2, (dy * spectrum.log_rank_sums).sum(-1)
    syy = (spectrum.types * dy**2).sum(-1)
    with np.errstate(all="ignore"):
        slope = np.where(np.count_nonzero(spectrum.types, axis=-1) > 1, sxy / sxx, np.nan)
        return Line(slope, y - slope * x, slope * sxy / syy, np.full_like(slope, np.nan))


def binned_points(spectrum: Spectrum) -> tuple[Floats, Floats]:
    """(mean ln rank, ln mean count) in logarithmic bins of rank; NaN past a row's last type."""
    doublings = np.arange(_BINS_A_DOUBLING * np.log2(spectrum.n_types.max()) + 1) / _BINS_A_DOUBLING
    edges = np.append(0, np.unique(np.floor(2**doublings)))
    reached = np.minimum(edges, spectrum.n_types[..., None])
    widths = np.diff(reached)
    counts = np.diff(spectrum.share_of_top(edges)) * spectrum.n_tokens[..., None]
    with np.errstate(all="ignore"):
        return np.diff(gammaln(reached + 1)) / widths, np.log(counts / widths)


def binned_least_squares(spectrum: Spectrum) -> Line:
    """The line through logarithmic bins, which weighs each decade of rank alike."""
    x, y = binned_points(spectrum)
    return fit_line(x, y, np.isfinite(x))
