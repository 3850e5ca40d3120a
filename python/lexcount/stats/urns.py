"""Ranked samples from a law over infinitely many kinds, at a cost that hardly grows with size.

Ranking changes a sample: kinds that were lucky move up, and those never drawn vanish. So a law
must be compared with ranked data through its own ranked samples, expected or simulated.
Counts are taken as independent Poisson variables, and neighbouring kinds are pooled.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from lexcount.stats.estimates import Floats
from lexcount.stats.spectrum import Spectrum

LogWeight = Callable[[Floats], Floats]  # of a kind, by its true rank, up to a constant

_LAST_RANK = 1e15  # beyond it no kind is drawn twice
_GAUSS = np.array([0.5 - 12**-0.5, 0.5 + 12**-0.5])
_SMALL = np.arange(1.0, 25)  # counts whose scatter the expected spectrum follows exactly
_RARE = 0.02  # kinds of lesser expected count add Poisson numbers to the spectrum


class Urn(NamedTuple):
    """`sizes[i]` kinds have probability `chances[i]` each; `dust` is that of all the rest."""

    sizes: Floats
    chances: Floats
    dust: float


@cache
def rank_edges(step: float) -> Floats:
    """0, 1, 2, … and then ranks that grow by the fraction `step`."""
    single = round(8 / step)
    growing = single * np.exp(np.arange(0, np.log(_LAST_RANK / single), step))
    return np.append(np.arange(single), growing.round())


def rank_nodes(support: float, step: float) -> tuple[Floats, Floats]:
    """(ranks, sizes), two to a pool, with which `sizes @ f(ranks)` sums f over 1 to `support`."""
    edges = rank_edges(step)
    if support < edges[-1]:
        edges = np.append(edges[edges < support], support)
    widths = np.diff(edges)
    # Gauss's two points for a sum: they meet at the rank itself where a pool holds one.
    spread = np.sqrt(np.maximum(widths**2 - 1, 0))[:, None] * (_GAUSS - 0.5)
    ranks = (edges[:-1] + (widths + 1) / 2)[:, None] + spread
    return ranks.ravel(), np.repeat(widths / 2, 2)


def fill_urn(log_weight: LogWeight, nodes: tuple[Floats, Floats], endless: bool) -> Urn:
    """The law at `nodes`. An `endless` one goes on as the power law in which it ends."""
    ranks, sizes = nodes
    logs = log_weight(ranks)
    weights, dust = np.exp(logs - logs.max()), 0.0
    if endless and weights[-1] > 0:
        decay = (logs[-2] - logs[-1]) / np.log(ranks[-1] / ranks[-2])
        end = sizes.sum()
        beyond = weights[-1] * (ranks[-1] / end) ** decay * end
        dust = beyond / (decay - 1) if decay > 1 else np.inf
    total = sizes @ weights + dust
    return Urn(sizes, weights / total, dust / total)


def expected_spectrum(urn: Urn, n: float) -> Spectrum:
    """The typical spectrum of `n` draws: smooth in the law's parameters, so types are fractions."""
    order = np.argsort(-urn.chances, kind="stable")
    sizes, means = urn.sizes[order], n * urn.chances[order]
    chances = _poisson(_SMALL, means)
    small = sizes @ chances
    often = means > 2  # the rest never pass the small counts, and would only add rounding
    frequent = sizes[often] @ (-np.expm1(-means[often]) - chances[often].sum(1))
    small[0] += n * urn.dust
    head = np.diff(np.minimum(np.cumsum(sizes[often]), max(frequent, 0)), prepend=0)
    # Luck adds about the same to the count at every rank of the head, as much as is left over.
    luck = (n - _SMALL @ small - head @ means[often]) / max(head.sum(), 1e-3)
    k = np.maximum(means[often] + luck, _SMALL[-1])
    return Spectrum(np.append(_SMALL, k[::-1]), np.append(small, head[::-1]))


def sampler(urn: Urn, n: float) -> Callable[[np.random.Generator, int], Spectrum]:
    """`draw(rng, size)` gives the spectra of `size` samples of about `n`. The law must not rise."""
    sizes = (2 * urn.sizes[::2]).round().astype(np.int64)
    means = n * urn.chances.reshape(-1, 2).mean(1)
    reach = 6 * np.sqrt(means) + 6  # no count strays further from its mean
    rare = (means < _RARE) & (sizes > 1)
    alone = (sizes < 2 * reach) & ~rare  # where a draw for each kind is the cheaper
    pooled = ~alone & ~rare
    alone_means = np.repeat(means[alone], sizes[alone])
    few = np.arange(8.0)
    rare_means = np.append(0, sizes[rare] @ _poisson(few[1:], means[rare])) + n * urn.dust * (
        few == 1
    )
    least = np.maximum(means[pooled] - reach[pooled], 0).astype(np.int64)
    counts = least[:, None] + np.arange(int(2 * reach[pooled].max(initial=0)) + 1)
    chances = _poisson(counts, means[pooled])
    chances /= chances.sum(1, keepdims=True)

    def one(rng: np.random.Generator) -> Spectrum:
        drawn = rng.multinomial(sizes[pooled], chances)
        tally = np.bincount(counts.ravel(), drawn.ravel(), len(few)).astype(float)
        tally[: len(few)] += rng.poisson(rare_means)
        return Spectrum.of(rng.poisson(alone_means), tally)

    return lambda rng, size: Spectrum.stack(one(rng) for _ in range(size))


def _poisson(counts: NDArray[np.number], means: Floats) -> Floats:
    """One row a mean."""
    logs = counts * np.log(np.maximum(means, 1e-300))[:, None]
    return np.asarray(np.exp(np.maximum(logs - means[:, None] - gammaln(counts + 1), -700)))
