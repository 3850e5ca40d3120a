"""The plain law against six rivals, as distributions of rank.

Each is fitted through the ranked sample that it would give. Fitted to ranks directly, any law
with a cut-off wins, even on a sample of the plain law, because observed ranks stop.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lexcount.stats.estimates import INDEPENDENT_TOKENS, Floats
from lexcount.stats.fitting import FitError, Model, Ranking, rank_distributions
from lexcount.stats.spectrum import Spectrum
from lexcount.stats.urns import expected_spectrum, fill_urn, rank_edges, rank_nodes

PLAIN = "power law"
_STEP = 0.2
_FEWEST_BINS = 10
_ABOVE_ONE, _ANY, _LOG_RANK = (1.0001, 20.0), (0.0, 20.0), (0.0, 34.0)


@dataclass(frozen=True)
class Rival:
    """`start(ln of the number of types)` lists points to start the search from."""

    name: str
    formula: str
    log_weight: Callable[..., Floats]
    bounds: Mapping[str, tuple[float, float]]
    start: Callable[[float], Sequence[Sequence[float]]]
    contains: str | None = PLAIN

    def spectrum(self, n: float, parameters: Sequence[float]) -> Spectrum:
        """The typical ranked sample of `n` tokens."""
        urn = fill_urn(lambda r: self.log_weight(r, *parameters), _NODES, endless=True)
        return expected_spectrum(urn, n)


_NODES = rank_nodes(np.inf, _STEP)

RIVALS = [
    Rival(PLAIN, "r^-α", lambda r, a: -a * np.log(r), {"alpha": _ABOVE_ONE}, lambda _: [[1.2]]),
    Rival(
        "shifted power law",
        "(r + b)^-α, with b = e^shift − 1",
        lambda r, a, shift: -a * np.log(r + np.expm1(shift)),
        {"alpha": _ABOVE_ONE, "shift": (-3.0, 15.0)},
        lambda _: [[1.3, 1.0]],
    ),
    Rival(
        "tail cut-off",
        "r^-α exp(−r / b), with b = e^log_b",
        lambda r, a, log_b: -a * np.log(r) - r * np.exp(-log_b),
        {"alpha": _ANY, "log_b": _LOG_RANK},
        lambda log_types: [[1.0, log_types]],
    ),
    Rival(
        "head cut-off",
        "r^-α exp(−b / r)",
        lambda r, a, b: -a * np.log(r) - b / r,
        {"alpha": _ABOVE_ONE, "b": (0.0, 1e3)},
        lambda _: [[1.25, 0.5]],
    ),
    Rival(
        "log-normal",
        "r^-1 exp(−(ln r − μ)² / 2σ²)",
        lambda r, mu, sigma: -np.log(r) - (np.log(r) - mu) ** 2 / (2 * sigma**2),
        {"mu": (-100.0, 30.0), "sigma": (0.1, 30.0)},
        lambda log_types: [[log_types / 3, log_types / 3]],
        contains=None,
    ),
    Rival(
        "Weibull",
        "r^(γ − 1) exp(−b r^γ)",
        lambda r, gamma, b: (gamma - 1) * np.log(r) - b * r**gamma,
        {"gamma": (0.005, 3.0), "b": (1e-6, 100.0)},
        lambda log_types: [[2 / log_types, 0.4]],
        contains=None,
    ),
    Rival(
        "double power law",
        "r^-α up to the rank b = e^log_b, then r^-α₂",
        lambda r, a, a2, log_b: -a * np.log(r) - (a2 - a) * np.maximum(np.log(r) - log_b, 0),
        {"alpha": _ANY, "alpha2": _ABOVE_ONE, "log_b": _LOG_RANK},
        lambda log_types: [[1.0, 1.7, 0.8 * log_types], [0.8, 1.3, 0.25 * log_types]],
    ),
]


def rank_rivals(spectrum: Spectrum) -> Ranking:
    """The likelihood is over bins of rank, and the last bin holds all the rarest types."""
    edges = rank_edges(_STEP)
    edges = edges[edges <= spectrum.n_types - spectrum.types[0]]
    if len(edges) < _FEWEST_BINS:
        raise FitError(f"ranking the rivals needs {_FEWEST_BINS} types above the lowest count")
    n, log_types = float(spectrum.n_tokens), float(np.log(spectrum.n_types))

    def shares(sample: Spectrum) -> Floats:
        return np.diff(sample.share_of_top(edges), append=1)

    def model(rival: Rival) -> Model:
        def log_shares(_: Floats, *parameters: float) -> Floats:
            return np.asarray(np.log(np.maximum(shares(rival.spectrum(n, parameters)), 1e-15)))

        starts = rival.start(log_types)
        return Model(
            rival.name, rival.formula, log_shares, rival.bounds, lambda *_: starts, rival.contains
        )

    models = [model(rival) for rival in RIVALS]
    return rank_distributions(models, edges, n * shares(spectrum), null_model=INDEPENDENT_TOKENS)
