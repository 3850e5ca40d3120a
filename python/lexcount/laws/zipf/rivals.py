"""The plain law against six rivals, as distributions of rank.

Each is fitted through the ranked sample that it would give. Fitted to ranks directly, any law
with a cut-off wins, even on a sample of the plain law, because observed ranks stop.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike

from lexcount import _core
from lexcount.stats.estimates import INDEPENDENT_TOKENS, Floats
from lexcount.stats.fitting import Fit, FitError, Ranking, parameter_estimates, rank_fits
from lexcount.stats.spectrum import Spectrum

PLAIN = "power law"
_FEWEST_BINS = 10
_RUGGED = 300  # from this deviance, pooling the ranks leaves dips in which a search can stop short
_ABOVE_ONE, _ANY, _LOG_RANK = (1.0001, 20.0), (0.0, 20.0), (0.0, 34.0)


@dataclass(frozen=True)
class Rival:
    """`start(ln of the number of types)` lists points to start the search from."""

    number: int  # of its RankLaw in cpp/stats/rank_laws.hpp, which computes the formula
    name: str
    formula: str
    bounds: Mapping[str, tuple[float, float]]
    start: Callable[[float], Sequence[Sequence[float]]]
    contains: str | None = PLAIN

    def spectrum(self, n: float, parameters: Sequence[float]) -> Spectrum:
        """The typical ranked sample of `n` tokens."""
        return Spectrum(*_core.typical_ranked_sample(self.number, np.array(parameters), n))


RIVALS = [
    Rival(0, PLAIN, "r^-α", {"alpha": _ABOVE_ONE}, lambda _: [[1.2]]),
    Rival(
        1,
        "shifted power law",
        "(r + b)^-α, with b = e^shift − 1",
        {"alpha": _ABOVE_ONE, "shift": (-3.0, 15.0)},
        lambda _: [[1.3, 1.0]],
    ),
    Rival(
        2,
        "tail cut-off",
        "r^-α exp(−r / b), with b = e^log_b",
        {"alpha": _ANY, "log_b": _LOG_RANK},
        lambda log_types: [[1.0, log_types]],
    ),
    Rival(
        3,
        "head cut-off",
        "r^-α exp(−b / r)",
        {"alpha": _ABOVE_ONE, "b": (0.0, 1e3)},
        lambda _: [[1.25, 0.5]],
    ),
    Rival(
        4,
        "log-normal",
        "r^-1 exp(−(ln r − μ)² / 2σ²)",
        {"mu": (-100.0, 30.0), "sigma": (0.1, 30.0)},
        lambda log_types: [[log_types / 3, log_types / 3]],
        contains=None,
    ),
    Rival(
        5,
        "Weibull",
        "r^(γ − 1) exp(−b r^γ)",
        {"gamma": (0.005, 3.0), "b": (1e-6, 100.0)},
        lambda log_types: [[2 / log_types, 0.4]],
        contains=None,
    ),
    Rival(
        6,
        "double power law",
        "r^-α up to the rank b = e^log_b, then r^-α₂",
        {"alpha": _ANY, "alpha2": _ABOVE_ONE, "log_b": _LOG_RANK},
        lambda log_types: [[1.0, 1.7, 0.8 * log_types], [0.8, 1.3, 0.25 * log_types]],
    ),
]


def rank_rivals(spectrum: Spectrum) -> Ranking:
    """The likelihood is over bins of rank, and the last bin holds all the rarest types."""
    edges = _core.rank_bin_edges()
    edges = edges[edges <= spectrum.n_types - spectrum.types[0]]
    if len(edges) < _FEWEST_BINS:
        raise FitError(f"ranking the rivals needs {_FEWEST_BINS} types above the lowest count")
    n, log_types = float(spectrum.n_tokens), float(np.log(spectrum.n_types))
    tokens = n * np.diff(spectrum.share_of_top(edges), append=1)

    def fit(rival: Rival) -> tuple[Fit, Floats]:
        low, high = np.array(list(rival.bounds.values())).T

        def search(starts: ArrayLike) -> list[tuple[Floats, float, Floats, Floats]]:
            ends = (
                _core.fit_rank_law(rival.number, tokens, s, low, high) for s in np.array(starts)
            )
            return [(*minimum, log_shares) for minimum, log_shares in ends if minimum]

        if not (found := search(rival.start(log_types))):
            raise FitError(f"the fit of the {rival.name} did not converge")
        values, deviance, _, _ = min(found, key=itemgetter(1))
        if deviance > _RUGGED:
            found += search(values + np.eye(len(values))[-1] * [[-0.15], [0.15]])
        values, _, information, log_shares = min(found, key=itemgetter(1))
        if ((values == low) | (values == high)).any():  # where the curvature describes nothing
            information = information * np.nan
        parameters = parameter_estimates(rival, values, information, INDEPENDENT_TOKENS)
        return Fit(rival.name, rival.formula, parameters, float(tokens @ log_shares), n), log_shares

    return rank_fits(RIVALS, fit, tokens, INDEPENDENT_TOKENS)
