"""A sample known only by its spectrum: how many kinds were seen once, twice, and so on.

Work on a spectrum costs the same whatever the size of the sample.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from lexcount import _core
from lexcount.stats.blocks import BLOCKS
from lexcount.stats.estimates import Floats


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`types[i]` kinds were seen `k[i]` times each, by rising k.

    Matrices hold one sample a row, padded with entries of no types; results then have one a row.
    """

    k: Floats
    types: Floats

    @classmethod
    def of(cls, counts: ArrayLike, types_by_count: Floats | None = None) -> Spectrum:
        """From each kind's count, and more kinds already tallied by count. Zeros are left out."""
        k, types = (array.astype(float) for array in np.unique(counts, return_counts=True))
        if types_by_count is not None:
            small = np.searchsorted(k, len(types_by_count))
            tally = types_by_count.astype(float)
            tally[k[:small].astype(np.int64)] += types[:small]
            k, types = np.append(np.arange(len(tally)), k[small:]), np.append(tally, types[small:])
        seen = (k > 0) & (types > 0)
        return cls(k[seen], types[seen])

    @classmethod
    def stack(cls, spectra: Iterable[Spectrum]) -> Spectrum:
        rows = list(spectra)
        shape = len(rows), max(1, *(len(row.k) for row in rows))
        k, types = np.ones(shape), np.zeros(shape)
        for i, row in enumerate(rows):
            start = shape[1] - len(row.k)
            k[i, start:], types[i, start:] = row.k, row.types
        return cls(k, types)

    @cached_property
    def n_tokens(self) -> Floats:
        return np.asarray((self.k * self.types).sum(-1))

    @cached_property
    def at_least(self) -> Floats:
        """Kinds seen k times or more, which is the last rank of those seen k times."""
        return np.cumsum(self.types[..., ::-1], axis=-1)[..., ::-1]

    @property
    def n_types(self) -> Floats:
        return self.at_least[..., 0]

    def seen(self, times: int) -> Floats:
        return np.asarray((self.types * (self.k == times)).sum(-1))

    @property
    def log_rank_sums(self) -> Floats:
        """The sum of ln(rank) over the kinds of each entry."""
        return np.asarray(-np.diff(gammaln(self.at_least + 1), append=0))

    @property
    def mean_log_rank(self) -> Floats:
        """The mean of ln(rank) over observations."""
        return np.asarray((self.k * self.log_rank_sums).sum(-1) / self.n_tokens)

    def share_of_top(self, ranks: ArrayLike) -> Floats:
        """The share of observations that the commonest `ranks` kinds make up."""
        mass = np.cumsum(np.append(0, (self.k * self.types)[::-1]))
        return np.asarray(
            np.interp(np.asarray(ranks, float), np.append(0, self.at_least[::-1]), mass / mass[-1])
        )

    def rows(self) -> Iterator[Spectrum]:
        return map(Spectrum, self.k, self.types)


def random_halves(spectrum: Spectrum, rng: np.random.Generator) -> Spectrum:
    """Pairs of complementary halves, where each observation goes to a half at random."""
    k, types = spectrum.k.astype(np.int64), spectrum.types.astype(np.int64)
    crowded = types > k  # cheaper to split all together than a kind at a time
    alone, whole = np.repeat(k[~crowded], types[~crowded]), k[crowded, None]
    # Counting down ends each row at a possible share, where the multinomial puts its rounding.
    share = np.arange(whole.max(initial=0), -1, -1)
    rest = np.maximum(whole - share, 0)
    log_ways = gammaln(whole + 1) - gammaln(share + 1) - gammaln(rest + 1)
    chances = np.where(share <= whole, np.exp(log_ways - whole * np.log(2)), 0)
    chances /= chances.sum(1, keepdims=True)

    def pair() -> Iterator[Spectrum]:
        taken, tally = rng.binomial(alone, 0.5), rng.multinomial(types[crowded], chances)
        yield Spectrum.of(taken, tally.sum(0)[::-1].astype(float))
        yield Spectrum.of(alone - taken, np.bincount(rest.ravel(), tally.ravel()).astype(float))

    return Spectrum.stack(half for _ in range(BLOCKS - 1) for half in pair())


def rarefy(spectrum: Spectrum, n: ArrayLike, units: float | None = None) -> tuple[Floats, Floats]:
    """The exact (hypergeometric) mean number of kinds among `n` observations, and its deviation.

    With `units`, a kind of count k lies in k of that many units, such as documents, and `n` of the
    units are drawn. Only the mean then holds.
    """
    sizes, total = np.asarray(n, float), float(spectrum.n_tokens) if units is None else units
    mean, deviation = _core.rarefy(spectrum.k, spectrum.types, total, sizes).T
    return mean.reshape(sizes.shape), deviation.reshape(sizes.shape)
