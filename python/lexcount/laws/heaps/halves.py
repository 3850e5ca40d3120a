"""Vocabulary growth in halves of a text, for intervals."""

from __future__ import annotations

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.table import Ranks
from lexcount.laws.descriptors import Growth, measure_growth
from lexcount.laws.frequencies import ORDER_LIMIT, Frequencies
from lexcount.result import Estimate
from lexcount.stats.blocks import BLOCKS, halves, interval_from_halves
from lexcount.stats.replicas import generator


def growth_on_halves(sample: Frequencies) -> list[Growth]:
    """One for each of `blocks.halves`. Where order is unknown, the tokens come in random order."""
    tokens = _at_random(sample) if sample.tokens is None else sample.tokens
    size = len(tokens) // BLOCKS
    length = size * BLOCKS // 2
    first = np.full((BLOCKS, int(tokens.max()) + 1), length, np.int32)
    for row, block in zip(first, tokens[: size * BLOCKS].reshape(BLOCKS, size), strict=True):
        np.minimum.at(row, block, np.arange(size, dtype=np.int32))
    starts = np.arange(0, length, size, dtype=np.int32)[:, None]
    curves = []
    for number, half in enumerate(halves()):
        # The first few tokens sway β most, so each pair of halves starts somewhere else.
        blocks = zip(np.roll(np.flatnonzero(half), number // 2), starts, strict=True)
        positions = reduce(np.minimum, (first[block] + start for block, start in blocks))
        curves.append(measure_growth([np.sort(positions[positions < length]).astype(int)], length))
    return curves


def curve_estimate(sample: Frequencies, value: float, on_halves: ArrayLike) -> Estimate:
    """On a log axis the noisy start weighs nearly as much in the whole as in a half."""
    null_model = sample.null_model
    return Estimate(
        value, interval_from_halves(value, on_halves, variance_ratio=1, null_model=null_model)
    )


def _at_random(sample: Frequencies) -> Ranks:
    spectrum, n = sample.spectrum, sample.n_tokens
    k, types = spectrum.k.astype(np.int64), spectrum.types.astype(np.int64)
    chosen = generator(sample.seed, "random order").choice(n, min(n, ORDER_LIMIT), replace=False)
    ends = np.cumsum(k * types)
    entry = np.searchsorted(ends, chosen, side="right")
    kinds = np.cumsum(types)[entry] - (ends[entry] - 1 - chosen) // k[entry]
    return np.unique(kinds, return_inverse=True)[1].astype(np.uint32)
