"""Growth curves, of a corpus and of its halves, and the measures of their shape."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.passages import FOLDS
from lexcount.data.table import Ranks
from lexcount.laws.descriptors import growth_grid
from lexcount.laws.folds import FoldCounts
from lexcount.laws.frequencies import FEWEST_TOKENS, Frequencies
from lexcount.result import Estimate, Interval
from lexcount.stats.blocks import halves, margins_from_halves
from lexcount.stats.estimates import Floats
from lexcount.stats.replicas import generator
from lexcount.stats.spectrum import Spectrum, rarefy

_SHUFFLED_TOKENS = 1_000_000
_LEAST_BEND = 0.05
_NOISY_TOKENS = 100  # a bend that is measured from earlier must be twice as large
# Each half's folds in order. The first few tokens sway β most, so each pair starts somewhere else.
_ORDERS = np.array([np.roll(np.flatnonzero(half), i // 2) for i, half in enumerate(halves())])


@dataclass(frozen=True, eq=False)
class Curve:
    """Types against tokens, at lengths evenly spaced on a log axis. Halves have a row each.

    Stretches are given as shares of the curve's length, so they mean the same in a half.
    """

    n: Floats
    types: Floats

    @cached_property
    def log_n(self) -> Floats:
        return np.log(self.n)

    @cached_property
    def log_types(self) -> Floats:
        return np.log(self.types)

    def at(self, share: float) -> Floats:
        """ln V there."""
        place = float(np.interp(share * self.n[-1], self.n, np.arange(len(self.n))))
        below = min(int(place), len(self.n) - 2)
        return self.log_types[..., below : below + 2] @ [below + 1 - place, place - below]

    def slope(self, first: float = 0, last: float = 1) -> Floats:
        """Of the least-squares line through ln V on ln n."""
        begin, end = np.searchsorted(
            self.n, [0.999 * first * self.n[-1], 1.001 * last * self.n[-1]]
        )
        x = self.log_n[begin:end]
        if len(x) < 2 or x[0] == x[-1]:
            return np.full(self.types.shape[:-1], np.nan)
        x = x - x.sum() / len(x)
        return np.asarray(self.log_types[..., begin:end] @ x / (x @ x))

    def slope_through_origin(self) -> Floats:
        """The fit of V = n^β with one point a type, as nearly as the curve's own points tell."""
        weights = np.diff(self.types, prepend=0) * self.log_n
        return np.asarray(
            (weights * self.log_types).sum(-1) / np.maximum(weights @ self.log_n, 1e-9)
        )

    def new_over_old(self) -> Floats:
        """R: the types new in the second half, over those of the first."""
        return np.expm1(self.log_types[..., -1] - self.at(0.5))


@dataclass(frozen=True)
class LocalSlope:
    """The exponent of the curve from `start` to `stop` tokens."""

    start: int
    stop: int
    beta: float
    interval: Interval | None


@dataclass(frozen=True, kw_only=True)
class Shape:
    """The measures of one growth curve."""

    beta: float
    beta_interval: Interval | None
    R: float
    R_interval: Interval | None
    late_beta: float  # the slope over the last nine tenths of the tokens
    late_beta_interval: Interval | None
    local_slopes: tuple[LocalSlope, ...]  # for each tenfold step, from the first to the last
    bend: Estimate | None  # the last of those less the first; None where there is only one
    bent: bool
    line_types: float  # how many types the line of `beta` predicts for the whole text


def shape_fields(
    frequencies: Frequencies, curve: Curve, on_halves: Curve, new_over_old: float
) -> dict[str, Any]:
    """The fields of a `Shape`."""
    n = frequencies.n_tokens
    # A short novel's bend shows only over three steps, even if the first is then a noisy one.
    shortest = max(_NOISY_TOKENS if n >= 1000 * _NOISY_TOKENS else 10, curve.n[0])
    shares = [10.0**-i for i in range(15, 1, -1) if n >= shortest * 10**i] + [0.1, 1]
    stretches = [(0.0, 1.0), *pairwise(shares)]
    beta, *slopes = (float(curve.slope(*stretch)) for stretch in stretches)
    by_half = [on_halves.slope(*stretch) for stretch in stretches]
    by_half += [by_half[-1] - by_half[1], on_halves.new_over_old()]
    ratios = np.full(len(by_half), frequencies.halves.n_types.mean() / frequencies.n_types)
    ratios[0] = 1  # on a log axis the noisy start weighs nearly as much in the whole as in a half
    margins = margins_from_halves(np.transpose(by_half), ratios).tolist()
    local = tuple(
        LocalSlope(round(first * n), round(last * n), slope, frequencies.interval(slope, margin))
        for (first, last), slope, margin in zip(stretches[1:], slopes, margins[1:-2], strict=True)
    )
    bend = slopes[-1] - slopes[0]
    least = _LEAST_BEND * (2 if local[0].start < _NOISY_TOKENS else 1)
    return {
        "beta": beta,
        "beta_interval": frequencies.interval(beta, margins[0]),
        "R": new_over_old,
        "R_interval": frequencies.interval(new_over_old, margins[-1]),
        "late_beta": slopes[-1],
        "late_beta_interval": local[-1].interval,
        "local_slopes": local,
        "bend": Estimate(bend, frequencies.interval(bend, margins[-2], -np.inf), n)
        if len(local) > 1
        else None,
        "bent": abs(bend) > least and not abs(bend) <= margins[-2],
        "line_types": float(
            np.exp(curve.log_types.mean() + beta * (curve.log_n[-1] - curve.log_n.mean()))
        ),
    }


def growth_of_halves(frequencies: Frequencies, *, by_folds: bool) -> Curve:
    """The curve of each row of `blocks.halves`. Where order is unknown, the tokens are shuffled.

    The sample gives the start of each curve. If it is not the whole corpus, or `by_folds`, the
    rest comes from the counts by fold, which hold every token.
    """
    if (corpus := frequencies.ordered) is None:
        return _of_blocks(_shuffled(frequencies))
    ranks = corpus.sample.text.ranks
    if len(ranks) == corpus.n_tokens and not by_folds:
        return _of_blocks(ranks)
    sets, types = corpus.collect(FoldCounts.wanted_by(corpus)).fold_sets
    read = np.cumsum(1 << _ORDERS, axis=1)
    seen = np.array([((sets & row[:, None]) > 0) @ types for row in read])
    tokens = np.cumsum(np.diff(corpus.folds.edges)[_ORDERS], axis=1)
    start = _of_blocks(ranks if len(ranks) >= FEWEST_TOKENS else _shuffled(frequencies))
    return _continued(start, tokens, seen, corpus.n_tokens // 2)


def growth_in_random_order(corpus: Corpus, passages: Spectrum) -> Curve:
    """The exact mean over every order of the documents, from one document up."""
    n_passages = len(corpus.lengths)
    drawn = growth_grid(n_passages)
    n = drawn.astype(float) * (corpus.n_tokens / n_passages)
    return Curve(n, rarefy(passages, drawn, n_passages)[0])


def halves_in_random_order(corpus: Corpus, in_one_order: Curve) -> Curve:
    """Each half's curve, averaged from its first fold on over every order of its folds."""
    sets, types = corpus.collect(FoldCounts.wanted_by(corpus)).fold_sets
    folds = np.arange(FOLDS // 2 + 1).astype(float)
    spectra = (
        Spectrum(
            folds[1:],
            np.bincount(np.bitwise_count(sets & half), types, len(folds))[1:].astype(float),
        )
        for half in (1 << _ORDERS).sum(1)
    )
    seen = np.array([rarefy(spectrum, folds[1:], FOLDS // 2)[0] for spectrum in spectra])
    tokens = np.broadcast_to(folds[1:] * corpus.n_tokens / FOLDS, seen.shape)
    return _continued(in_one_order, tokens, seen, corpus.n_tokens // 2)


def _of_blocks(ranks: Ranks) -> Curve:
    grid = growth_grid(len(ranks) // FOLDS * FOLDS // 2)
    return Curve(grid.astype(float), _core.growth_of_halves(ranks, _ORDERS, grid))


def _continued(start: Curve, tokens: ArrayLike, types: Floats, length: int) -> Curve:
    """Each row of `start`, and then the line through that row's further points."""
    grid, rows = growth_grid(length).astype(float), []
    for early, x, y in zip(
        start.log_types, np.log(np.maximum(tokens, 1)), np.log(np.maximum(types, 1)), strict=True
    ):
        used = start.log_n < x[0] - 0.5
        ahead = y[-1] + (y[-1] - y[-3]) / max(x[-1] - x[-3], 1e-9)  # for a half that falls short
        points = np.r_[start.log_n[used], x, x[-1] + 1], np.r_[early[used], y, ahead]
        rows.append(np.interp(np.log(grid), *points))
    return Curve(grid, np.exp(rows))


def _shuffled(frequencies: Frequencies) -> Ranks:
    spectrum, n = frequencies.spectrum, frequencies.n_tokens
    k, types = spectrum.k.astype(np.int64), spectrum.types.astype(np.int64)
    chosen = generator(frequencies.seed, "random order").choice(
        n, min(n, _SHUFFLED_TOKENS), replace=False
    )
    ends = np.cumsum(k * types)
    entry = np.searchsorted(ends, chosen, side="right")
    kinds = np.cumsum(types)[entry] - (ends[entry] - 1 - chosen) // k[entry]
    return np.unique(kinds, return_inverse=True)[1].astype(np.uint32)
