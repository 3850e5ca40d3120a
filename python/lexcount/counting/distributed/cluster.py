"""The client's side of a count on Dask distributed."""

import logging
import os
import pickle
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from lexcount import __version__
from lexcount.counting.budget import MIB
from lexcount.counting.distributed import worker
from lexcount.counting.distributed.checkpoint import digest
from lexcount.counting.distributed.shards import Shard
from lexcount.counting.distributed.steps import Partial, ShardScan, Steps
from lexcount.counting.saved import collect
from lexcount.counting.spool import Spool
from lexcount.counting.task import Outcome, total_size
from lexcount.data.passages import PassageCollector
from lexcount.data.table import FrequencyTable
from lexcount.errors import LexcountError, import_extra
from lexcount.parallel import Progress, current_listener, report
from lexcount.sources.file import one_line
from lexcount.storage.spill import SpillSpace
from lexcount.storage.stacked import StackedCounts

_FAN_IN = 16
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_BATCH_BYTES = 8 * MIB  # of a batch and its copies in transit, at most

_log = logging.getLogger("lexcount")


class Cluster:
    """Runs the steps on Dask's workers, and holds their spools for as long as it lives."""

    def __init__(self, cluster: Any, steps: Steps) -> None:
        """`cluster` is a client, which is left open, or what a client connects to."""
        self._distributed = distributed = import_extra("distributed", "cluster")
        self._client, self._steps, self._cleanup = cluster, steps, ExitStack()
        if not isinstance(cluster, distributed.Client):
            try:
                self._client = distributed.Client(
                    cluster, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError, TypeError) as error:
                raise LexcountError(f"no Dask scheduler at {cluster}: {one_line(error)}") from None
            self._cleanup.callback(_quietly, self._client.close, timeout=0.5)
        weakref.finalize(self, self._cleanup.close)
        self._run = os.urandom(8).hex()  # Dask would take equal keys for the same work
        self._topic = f"lexcount-{self._run}"
        self._request = worker.Request(__version__, self._topic, current_listener() is not None)
        self._counted: list[Any] = []  # a future for each shard, while its spool is needed
        self._n_submitted = 0
        self._table_sent = False

    def slots(self) -> int:
        """How many tasks can run at once. Waits for the first worker."""
        with self._explained():
            if not self._client.nthreads():
                _log.warning("waiting for a worker to join the cluster")
                self._client.wait_for_workers(1)
            return max(sum(self._client.nthreads().values()), 1)

    def count(self, shards: list[Shard], names: list[str]) -> Outcome:
        read: dict[int, int] = {}
        total = total_size(stream for shard in shards for stream in shard)
        with self._explained():
            # A tokenizer takes megabytes, so it is sent once and not with every task.
            self._publish(self._topic, self._steps)
            if self._request.reports:
                self._client.subscribe_topic(self._topic, lambda event: read.update([event[1]]))
                self._cleanup.callback(_quietly, self._client.unsubscribe_topic, self._topic)
            root = self._submit_all(shards, names)
            try:
                outline = self._submit("outline", worker.outline, root)
                while not _finished(outline):
                    report(Progress("Counting", sum(read.copy().values()), total, "bytes"))
                report(Progress("Counting", total or sum(read.copy().values()), total, "bytes"))
                outcome = self._fetch(root, *outline.result())
            finally:
                root.release()  # which cancels whatever has not started
        if not self._counted:
            self._cleanup.close()
        return outcome

    def spools(self, *columns: int) -> Iterator[Spool]:
        spill = SpillSpace(self._steps.task.budget.spill_folder)
        with self._explained(), spill.in_use():
            for part in self._counted:
                found = self._submit("spool", worker.spool, self._request, columns, part)
                yield found.result().stashed(spill)

    def scan(
        self, table: FrequencyTable, scans: Sequence[ShardScan]
    ) -> Iterator[tuple[ShardScan, list[PassageCollector]]]:
        with self._explained():
            if not self._table_sent:
                self._publish(worker.table_topic(self._topic), replace(table, release=None))
                self._table_sent = True
            running = {
                self._submit(
                    "scan",
                    worker.scan,
                    self._request,
                    pickle.dumps(own),
                    *self._counted[own.shards],
                ): own
                for own in scans
            }
            for future in self._distributed.as_completed(running, loop=self._client.loop):
                yield running.pop(future), future.result()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        dask = self._distributed
        try:
            yield
        except BaseException as error:
            self._counted.clear()
            self._cleanup.close()
            if isinstance(
                error, dask.KilledWorker | dask.CancelledError | dask.comm.CommClosedError
            ):
                raise LexcountError(f"the cluster failed: {one_line(error)}") from None
            if isinstance(missing := error.__cause__ or error, ImportError):
                raise LexcountError(
                    f"the scheduler and every worker need lexcount {__version__}: "
                    f"{one_line(missing)}"
                ) from None
            raise

    def _publish(self, topic: str, value: object) -> None:
        self._client.set_metadata(topic, pickle.dumps(value))
        self._cleanup.callback(_quietly, self._client.set_metadata, topic, None)

    def _submit(self, kind: str, *call: Any, priority: int = 1) -> Any:
        self._n_submitted += 1
        key = f"{kind}-{self._run}", self._n_submitted
        return self._client.submit(*call, key=key, priority=priority)

    def _submit_all(self, shards: list[Shard], names: list[str]) -> Any:
        """A tree of merges over consecutive shards. Dask redoes any part that a worker loses."""
        request = self._request
        futures = [
            self._submit("count", worker.count, request, i, name, pickle.dumps(shard), priority=-i)
            for i, (name, shard) in enumerate(zip(names, shards, strict=True))
        ]
        if self._steps.task.keep:  # the tables travel to their merges, and the tokens stay
            self._counted = futures
            futures = [self._submit("table", worker.without_spool, part) for part in futures]
        while len(futures) > 1:
            runs = [slice(start, start + _FAN_IN) for start in range(0, len(futures), _FAN_IN)]
            names = [f"merged-{digest(names[run])}" for run in runs]
            kind, last = f"merge-{len(runs)}", len(runs) == 1
            futures = [
                self._submit(kind, worker.merge, request, last, name, *futures[run])
                for name, run in zip(names, runs, strict=True)
            ]
        return futures[0]

    def _fetch(self, root: Any, outline: Partial, n_batches: int) -> Outcome:
        """The result comes in pieces, since it may be larger than this process's memory."""
        budget = self._steps.task.budget
        at_once = min(budget.held_bytes // _BATCH_BYTES + 1, 32)

        def batches() -> Iterator[FrequencyTable]:
            for start in range(0, n_batches, at_once):
                yield from self._submit("rows", worker.rows, root, start, at_once).result()

        if isinstance(outline.kept, StackedCounts):
            return collect(replace(outline.kept, batches=batches()), budget)
        return self._steps.outcome([outline])


def _finished(future: Any) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=_POLL_SECONDS)
    return bool(future.done())


def _quietly(call: Any, *arguments: object, **keywords: object) -> None:
    with suppress(Exception):  # the scheduler may be gone
        call(*arguments, **keywords)
