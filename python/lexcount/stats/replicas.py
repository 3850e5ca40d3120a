"""Seeded simulation on all cores, and the Monte Carlo test."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lexcount.errors import UnsupportedError, UsageError
from lexcount.machine import available_cores
from lexcount.stats.estimates import Floats, Significance

Item = TypeVar("Item")
Value = TypeVar("Value")

_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Limit the threads of everything in this module. None keeps the limit that is in force."""
    if threads is not None and not (isinstance(threads, int | np.integer) and threads >= 1):
        raise UsageError(f"threads must be at least 1 and a whole number, not {threads!r}")
    token = _THREADS.set(threads or _THREADS.get())
    try:
        yield
    finally:
        _THREADS.reset(token)


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`map` on threads. Calls nested in `function` stay on their own thread."""
    work = list(items)
    threads = min(_THREADS.get() or available_cores(), len(work)) if len(work) > 1 else 1
    if threads == 1:
        return [function(item) for item in work]
    pool = ThreadPoolExecutor(threads, initializer=_THREADS.set, initargs=(1,))
    try:
        return list(pool.map(function, work))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C need not wait


def generator(seed: int, purpose: str, number: int = 0) -> np.random.Generator:
    """A random stream of its own for each purpose and number under one seed."""
    check_seed(seed)
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), number])


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UsageError("the seed must be a whole number, and must not be negative")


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
        raise UsageError("replicas must be at least 1")

    def run(start: int) -> Floats:
        size = min(batch, replicas - start)
        return np.asarray(draw(generator(seed, purpose, start), size), float)

    return np.concatenate(parallel_map(run, range(0, replicas, batch)))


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
