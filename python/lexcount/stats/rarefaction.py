"""How many kinds a smaller sample holds, drawn from a known one without replacement."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from lexcount.stats.estimates import Floats
from lexcount.stats.spectrum import Spectrum


def expected_types(spectrum: Spectrum, n: ArrayLike) -> Floats:
    """The exact (hypergeometric) mean number of kinds among `n` of the observations."""
    return np.asarray(-np.expm1(_log_missed(spectrum, n)) @ spectrum.types)


def rarefy(spectrum: Spectrum, n: ArrayLike) -> tuple[Floats, Floats]:
    """That mean, and the deviation: of kinds drawn apart, less what fixing the total removes."""
    seen, total = -np.expm1(_log_missed(spectrum, n)), spectrum.n_tokens
    missed = 1 - seen
    share = np.asarray(n, float) / total
    apart = (missed * seen) @ spectrum.types
    with_total = share * (missed @ (spectrum.k * spectrum.types))
    explained = with_total**2 / np.maximum(total * share * (1 - share), 1e-300)
    return seen @ spectrum.types, np.sqrt(np.maximum(apart - explained, 0))


def _log_missed(spectrum: Spectrum, sizes: ArrayLike) -> Floats:
    """ln[C(N − k, n) / C(N, n)], arranged so that billions of observations lose no digits."""
    n, m = np.asarray(sizes, float)[..., None], spectrum.n_tokens + 1
    possible = n + spectrum.k < m
    k = np.where(possible, spectrum.k, 0)
    log = (m - 0.5) * np.log1p(-n * k / ((m - n) * (m - k)))
    log -= n * np.log1p(-k / (m - n)) + k * np.log1p(-n / (m - k))
    log += _stirling(m - n - k) - _stirling(m - n) - _stirling(m - k) + _stirling(m)
    return np.where(possible, np.minimum(-log, 0), -np.inf)


def _stirling(size: Floats) -> Floats:
    """What Stirling's formula leaves out of ln Γ."""
    y = np.atleast_1d(size)
    rest, small = (1 / 12 - 1 / (360 * y * y)) / y, y < 100
    low = y[small]
    rest[small] = gammaln(low) - (low - 0.5) * np.log(low) + low - 0.5 * np.log(2 * np.pi)
    return rest
