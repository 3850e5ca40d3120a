"""The client's side of a count on Dask distributed."""

import logging
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from lexcount import __version__
from lexcount.counting import worker
from lexcount.counting.budget import MIB
from lexcount.counting.checkpoint import digest
from lexcount.counting.partials import Partial, Steps, Tokens
from lexcount.counting.saved import collect
from lexcount.counting.shards import Shard
from lexcount.counting.task import Outcome, total_size
from lexcount.data.table import FrequencyTable
from lexcount.errors import LexcountError, import_extra
from lexcount.sources.file import one_line
from lexcount.storage.stack import Stack

_FAN_IN = 16
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_BATCH_BYTES = 8 * MIB  # of a batch and its copies in transit, at most

_log = logging.getLogger("lexcount")


@contextmanager
def connected(cluster: Any) -> Iterator["Cluster"]:
    """`cluster` is a client, which is left open, or what a client connects to."""
    distributed = import_extra("distributed", "cluster")
    client = cluster
    if not isinstance(cluster, distributed.Client):
        try:
            client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise LexcountError(f"no Dask scheduler at {cluster}: {one_line(error)}") from None
    lost = distributed.KilledWorker, distributed.CancelledError, distributed.comm.CommClosedError
    try:
        yield Cluster(client)
    except lost as error:
        raise LexcountError(f"the cluster failed: {one_line(error)}") from None
    except (RuntimeError, ImportError) as error:
        if not isinstance(missing := error.__cause__ or error, ImportError):
            raise
        raise LexcountError(
            f"the scheduler and every worker need lexcount {__version__}: {one_line(missing)}"
        ) from None
    finally:
        if client is not cluster:
            with suppress(OSError, TimeoutError):
                client.close(timeout=0.5)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._run = os.urandom(8).hex()  # Dask would take equal keys for the same work

    def slots(self) -> int:
        """How many tasks can run at once. Waits for the first worker."""
        if not self._client.nthreads():
            _log.warning("waiting for a worker to join the cluster")
            self._client.wait_for_workers(1)
        return max(sum(self._client.nthreads().values()), 1)

    def count(self, shards: list[Shard], steps: Steps) -> tuple[Outcome, list[Tokens]]:
        task, topic = steps.task, f"lexcount-{self._run}"
        read: dict[int, int] = {}
        total = total_size(stream for shard in shards for stream in shard)
        # A tokenizer takes megabytes, so it is sent once and not with every task.
        sent = replace(steps, task=replace(task, progress=None))
        self._client.set_metadata(topic, pickle.dumps(sent))
        if task.progress:
            self._client.subscribe_topic(topic, lambda event: read.update([event[1]]))
        root = self._submit_all(
            shards, steps, worker.Order(__version__, topic, bool(task.progress))
        )
        try:
            outline = self._submit("outline", 0, worker.outline, root)
            while not _finished(outline):
                if task.progress:
                    task.progress(sum(read.copy().values()), total)
            if task.progress:
                task.progress(total or sum(read.copy().values()), total)
            result, n_batches = outline.result()
            return self._fetch(root, result, n_batches, steps)
        finally:
            root.release()  # which cancels whatever has not started
            with suppress(Exception):  # the scheduler may be gone
                self._client.set_metadata(topic, None)
                if task.progress:
                    self._client.unsubscribe_topic(topic)

    def _submit(self, kind: str, number: int, *call: Any, priority: int = 1) -> Any:
        return self._client.submit(*call, key=(f"{kind}-{self._run}", number), priority=priority)

    def _submit_all(self, shards: list[Shard], steps: Steps, order: worker.Order) -> Any:
        """A tree of merges over consecutive shards. Dask redoes any part that a worker loses."""
        checkpoint = steps.checkpoint
        names = checkpoint.names_of(shards, steps.task) if checkpoint else [""] * len(shards)
        futures = [
            self._submit("count", i, worker.count, order, i, name, pickle.dumps(shard), priority=-i)
            for i, (name, shard) in enumerate(zip(names, shards, strict=True))
        ]
        while len(futures) > 1:
            runs = [slice(start, start + _FAN_IN) for start in range(0, len(futures), _FAN_IN)]
            names = [f"merged-{digest(names[run])}" for run in runs]
            kind, last = f"merge-{len(runs)}", len(runs) == 1
            futures = [
                self._submit(kind, i, worker.merge, order, last, name, *futures[run])
                for i, (name, run) in enumerate(zip(names, runs, strict=True))
            ]
        return futures[0]

    def _fetch(
        self, root: Any, outline: Partial, n_batches: int, steps: Steps
    ) -> tuple[Outcome, list[Tokens]]:
        """The result comes in pieces, since it may be larger than this process's memory."""
        budget = steps.task.budget
        at_once = min(budget.held_bytes // _BATCH_BYTES + 1, 32)

        def batches() -> Iterator[FrequencyTable]:
            for start in range(0, n_batches, at_once):
                yield from self._submit("rows", start, worker.rows, root, start, at_once).result()

        if isinstance(outline.kept, Stack):
            return collect(
                replace(outline.kept, batches=batches()), budget
            ), outline.tokens_by_shard
        return steps.outcome([outline]), outline.tokens_by_shard


def _finished(future: Any) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=_POLL_SECONDS)
    return bool(future.done())
