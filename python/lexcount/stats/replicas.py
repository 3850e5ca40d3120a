"""Seeded simulation on all cores, and the Monte Carlo test."""

from __future__ import annotations

import zlib
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.corpus import check_seed
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.parallel import parallel_map
from lexcount.stats.estimates import Floats, Significance


def generator(seed: int, purpose: str, number: int = 0) -> np.random.Generator:
    """A random stream of its own for each purpose and number under one seed."""
    check_seed(seed)
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), number])


def simulate(
    draw: Callable[[np.random.Generator, int], ArrayLike],
    replicas: int,
    *,
    seed: int,
    purpose: str,
    batch: int = 25,
) -> Floats:
    """Stack `replicas` rows, of which `draw(rng, size)` makes `size` at a time.

    Each batch has its own stream, so the result never depends on the number of threads.
    """
    if replicas < 1:
        raise UsageError(f"{keyword('replicas')} must be at least 1")

    def run(start: int) -> Floats:
        size = min(batch, replicas - start)
        return np.asarray(draw(generator(seed, purpose, start), size), float)

    return np.concatenate(parallel_map(run, range(0, replicas, batch)))


def simulate_natively(
    draw: Callable[[int, int, int], Floats], replicas: int, *, seed: int, purpose: str, size: float
) -> Floats:
    """`simulate` for the C++ loops, where `draw(stream, first, count)` makes some of the rows.

    There every replica has its own stream. `size` is that of the data, and says whether the work
    is worth sharing among threads.
    """
    check_seed(seed)
    if replicas < 1:
        raise UsageError(f"{keyword('replicas')} must be at least 1")
    stream = (int(seed) << 32 | zlib.crc32(purpose.encode())) % ((1 << 64) - 1)
    if size < 50_000:
        return draw(stream, 0, replicas)
    starts = range(0, replicas, 50)
    return np.concatenate(parallel_map(lambda i: draw(stream, i, min(50, replicas - i)), starts))


def monte_carlo_test(
    statistic: str, observed: float, replicas: ArrayLike, null_model: str
) -> Significance:
    """How often the null model gives a value as large: (b + 1)/(m + 1), so never 0.

    A replica that is NaN, because its fit failed, is left out.
    """
    values = np.asarray(replicas, float)
    usable = values[~np.isnan(values)]
    if 2 * len(usable) <= len(values) or np.isnan(observed):
        raise UnsupportedError("too little data to simulate the test")
    p_value = (np.count_nonzero(usable >= observed) + 1) / (len(usable) + 1)
    return Significance(statistic, float(observed), float(p_value), null_model, len(usable))
