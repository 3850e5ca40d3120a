"""The tasks that run on a Dask worker. Each depends on its arguments alone, so it may run twice."""

import pickle
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from lexcount import __version__
from lexcount.counting.budget import MIN_MEMORY, Budget
from lexcount.counting.partials import Partial, Steps
from lexcount.counting.task import total_size
from lexcount.data.table import FrequencyTable
from lexcount.errors import LexcountError
from lexcount.machine import available_memory
from lexcount.storage.stack import Stack

_REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Order:
    version: str
    topic: str  # where the scheduler keeps the steps, and hears of progress
    reports: bool


def count(order: Order, number: int, name: str, shard: bytes) -> Partial:
    worker, reported = _this_worker(), time.monotonic()
    steps, streams = _steps(order, threads=1), pickle.loads(shard)

    def report(read: int, _: int | None) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _REPORT_SECONDS:
            worker.log_event(order.topic, (number, read))
            reported = time.monotonic()

    if not order.reports:
        return steps.count(name, streams)
    partial = replace(steps, task=replace(steps.task, progress=report)).count(name, streams)
    if size := total_size(streams):
        worker.log_event(order.topic, (number, size))
    return partial


def merge(order: Order, last: bool, name: str, *parts: Partial) -> Partial:
    """The last merge has the worker to itself."""
    return _steps(order, _this_worker().state.nthreads if last else 1).merge(name, parts)


def outline(result: Partial) -> tuple[Partial, int]:
    """The result without its rows, and how many batches those make."""
    if not isinstance(result.kept, Stack):
        return result, 0
    return replace(result, kept=replace(result.kept, batches=[])), len([*result.kept.batches])


def rows(result: Partial, start: int, n_batches: int) -> list[FrequencyTable]:
    assert isinstance(result.kept, Stack)
    return [*result.kept.batches][start : start + n_batches]


def _this_worker() -> Any:
    from distributed import get_worker

    return get_worker()


@lru_cache(maxsize=1)
def _fetched(topic: str) -> Steps:
    from distributed import get_client

    loaded: Steps = pickle.loads(get_client().get_metadata(topic))
    return loaded


def _steps(order: Order, threads: int) -> Steps:
    """With a budget that fits this worker. Half of its memory is left for the tables it holds."""
    if order.version != __version__:
        raise LexcountError(f"a worker has lexcount {__version__}, and the client {order.version}")
    worker, steps = _this_worker(), _fetched(order.topic)
    limit = worker.memory_manager.memory_limit or available_memory()
    share = max(limit // 2 * threads // worker.state.nthreads, MIN_MEMORY)
    budget = Budget.of(threads, share, worker.local_directory)
    return replace(steps, task=replace(steps.task, budget=budget))
