"""The tasks that run on a Dask worker. Each depends on its arguments alone, so it may run twice."""

import pickle
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from lexcount import __version__
from lexcount.counting.budget import MIN_MEMORY, Budget
from lexcount.counting.distributed.steps import Partial, Steps
from lexcount.counting.spool import Spool
from lexcount.counting.task import total_size
from lexcount.data.passages import PassageCollector
from lexcount.data.table import FrequencyTable
from lexcount.errors import LexcountError
from lexcount.machine import available_memory
from lexcount.parallel import Progress, listening
from lexcount.storage.stacked import StackedCounts

_REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Request:
    version: str
    topic: str  # where the scheduler keeps the steps, and hears of progress
    reports: bool


def count(request: Request, number: int, name: str, shard: bytes) -> Partial:
    worker, reported = _this_worker(), time.monotonic()
    steps, streams = _steps(request, threads=1), pickle.loads(shard)

    def report(progress: Progress) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _REPORT_SECONDS:
            worker.log_event(request.topic, (number, progress.done))
            reported = time.monotonic()

    if not request.reports:
        return steps.count(name, streams)
    with listening(report):
        partial = steps.count(name, streams)
    if size := total_size(streams):
        worker.log_event(request.topic, (number, size))
    return partial


def merge(request: Request, last: bool, name: str, *parts: Partial) -> Partial:
    """The last merge has the worker to itself."""
    return _steps(request, _this_worker().state.nthreads if last else 1).merge(name, parts)


def without_spool(part: Partial) -> Partial:
    return Partial(part.kept)


def spool(request: Request, columns: tuple[int, ...], part: Partial) -> Spool:
    return _steps(request, threads=1).spool(part).only(*columns)


def scan(request: Request, own: bytes, *parts: Partial) -> list[PassageCollector]:
    steps, table = _steps(request, threads=1), _fetched(table_topic(request.topic))
    return steps.scan(pickle.loads(own), [*map(steps.spool, parts)], table)


def table_topic(topic: str) -> str:
    return f"{topic}-table"


def outline(result: Partial) -> tuple[Partial, int]:
    """The result without its rows, and how many batches those make."""
    if not isinstance(result.kept, StackedCounts):
        return result, 0
    return replace(result, kept=replace(result.kept, batches=[])), len([*result.kept.batches])


def rows(result: Partial, start: int, n_batches: int) -> list[FrequencyTable]:
    assert isinstance(result.kept, StackedCounts)
    return [*result.kept.batches][start : start + n_batches]


def _this_worker() -> Any:
    from distributed import get_worker

    return get_worker()


@lru_cache(maxsize=2)
def _fetched(topic: str) -> Any:
    from distributed import get_client

    return pickle.loads(get_client().get_metadata(topic))


def _steps(request: Request, threads: int) -> Steps:
    """With a budget that fits this worker. Half of its memory is left for the tables it holds."""
    if request.version != __version__:
        raise LexcountError(
            f"a worker has lexcount {__version__}, and the client {request.version}"
        )
    steps: Steps = _fetched(request.topic)
    worker = _this_worker()
    limit = worker.memory_manager.memory_limit or available_memory()
    share = max(limit // 2 * threads // worker.state.nthreads, MIN_MEMORY)
    budget = Budget.of(threads, share, worker.local_directory)
    return replace(steps, task=replace(steps.task, budget=budget))
