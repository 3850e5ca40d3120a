"""Dividing a count into shards, and reading their tokens again where they were counted."""

from __future__ import annotations

import hashlib
import pickle
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lexcount.counting.budget import Budget
from lexcount.counting.distributed.checkpoint import Checkpoint, digest
from lexcount.counting.distributed.shards import Shard, even_shards, even_size, shrinking_shards
from lexcount.counting.distributed.steps import Partial, ShardScan, Steps
from lexcount.counting.spool import (
    LENGTHS,
    N_COLUMNS,
    SLICE_LABELS,
    SLICE_TEXT,
    Spool,
    SpoolReader,
)
from lexcount.counting.task import Outcome, Sharding, Task, resumed_at, total_size
from lexcount.data.corpus import TokenStore
from lexcount.data.counts import Counts
from lexcount.data.groups import Labelled
from lexcount.data.passages import PassageCollector, Scan, merge_each
from lexcount.data.table import FrequencyTable, Ints
from lexcount.data.text import Text
from lexcount.parallel import Progress, report
from lexcount.sources.batch import Stream


class Runner(Protocol):
    """Where the steps run: here in turn, or on a cluster. It keeps the shards' spools."""

    def count(self, shards: list[Shard], names: list[str]) -> Outcome: ...

    def spools(self, *columns: int) -> Iterator[Spool]:
        """Each shard's spool, of which these columns at least are filled."""

    def scan(
        self, table: FrequencyTable, scans: Sequence[ShardScan]
    ) -> Iterator[tuple[ShardScan, list[PassageCollector]]]: ...


def count_in_shards(streams: list[Stream], task: Task, sharding: Sharding) -> Outcome:
    checkpoint = Checkpoint(Path(sharding.checkpoint)) if sharding.checkpoint else None
    steps = Steps(replace(task, sharding=None, pruned=None, as_text=False), checkpoint)
    runner: Runner
    if sharding.cluster is None:
        runner, slots = _InTurn(steps), 1
    else:
        from lexcount.counting.distributed.cluster import Cluster

        runner = cluster = Cluster(sharding.cluster, steps)
        slots = cluster.slots()
    shards = _divided(streams, steps, sharding.shard_bytes, slots)
    names = checkpoint.names_of(shards, task) if checkpoint else [""] * len(shards)
    outcome = runner.count(shards, names)
    return replace(outcome, order=_ShardedOrder(runner, names)) if task.keep else outcome


def _divided(streams: list[Stream], steps: Steps, size: int | None, slots: int) -> list[Shard]:
    whole_documents = steps.task.by_document or bool(steps.task.keep) or steps.task.ngram > 1
    if steps.checkpoint:
        total = sum(stream.size or 0 for stream in streams)
        size = steps.checkpoint.settle_shard_size(size, even_size(total, slots))
    if size:
        return even_shards(streams, size, whole_documents)
    return shrinking_shards(streams, slots, whole_documents)


class _InTurn:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._parts: list[Partial] = []

    def count(self, shards: list[Shard], names: list[str]) -> Outcome:
        done, total = 0, total_size(stream for shard in shards for stream in shard)
        for name, shard in zip(names, shards, strict=True):
            with resumed_at(done, total):
                self._parts.append(self._steps.count(name, shard))
            done += total_size(shard) or 0
            if total:
                report(Progress("Counting", done, total, "bytes"))
        return self._steps.outcome(self._parts)

    def spools(self, *columns: int) -> Iterator[Spool]:
        return map(self._steps.spool, self._parts)

    def scan(
        self, table: FrequencyTable, scans: Sequence[ShardScan]
    ) -> Iterator[tuple[ShardScan, list[PassageCollector]]]:
        for own in scans:
            yield (
                own,
                self._steps.scan(own, [*map(self._steps.spool, self._parts[own.shards])], table),
            )


@dataclass(frozen=True)
class _ShardedOrder:
    runner: Runner
    names: list[str]

    def stores(self, counts: Labelled, budget: Budget) -> Mapping[str | None, TokenStore]:
        if None not in counts:  # a group lies in every shard, so the tokens come here instead
            return self.stores_here(counts, budget)
        return {None: _ShardedTokens(self, counts[None], budget)}

    def stores_here(self, counts: Labelled, budget: Budget) -> Mapping[str | None, TokenStore]:
        return self._gathered().stores(counts, budget)

    def texts(self, counts: Labelled, budget: Budget, limit: float) -> dict[str | None, Text]:
        return self._gathered().texts(counts, budget, limit)

    def _gathered(self) -> Spool:
        return Spool.joined(self.runner.spools(*range(N_COLUMNS)))


class _ShardedTokens:
    """The store of a corpus whose tokens stay with their shards, where collectors go to them."""

    def __init__(self, order: _ShardedOrder, counts: Counts, budget: Budget) -> None:
        self._order, self._counts, self._budget = order, counts, budget
        spools = list(order.runner.spools(LENGTHS))
        self._starts = list(accumulate((spool.n_tokens for spool in spools), initial=0))
        self.document_offsets: Ints = SpoolReader(Spool.joined(spools), budget).document_offsets

    @property
    def excerpt_bytes(self) -> NDArray[np.uint8]:
        spool = Spool.joined(self._order.runner.spools(SLICE_LABELS, SLICE_TEXT))
        return SpoolReader(spool, self._budget).excerpt(0, self._counts.n_bytes)

    def scan(self, scan: Scan, advance: Callable[[int], None]) -> list[PassageCollector]:
        merged = [collector.fresh() for collector in scan.collectors]
        for own, filled in self._order.runner.scan(self._counts.table, list(self._divided(scan))):
            merge_each(merged, filled)
            advance(int(own.scan.spans.lengths.sum()))
        return merged

    def here(self) -> TokenStore:
        return self._order.stores_here({None: self._counts}, self._budget)[None]

    def _divided(self, scan: Scan) -> Iterator[ShardScan]:
        """A shard reads the passages that begin in it. Those of joined text may run on."""
        names = self._order.names
        settings = scan.fold_edges, scan.collectors, scan.renumbering
        common = (
            digest(names),
            hashlib.sha256(pickle.dumps(settings) if names[0] else b"").hexdigest(),
        )
        for shard, (start, stop) in enumerate(pairwise(self._starts)):
            own = scan.starting_between(start, stop)
            if len(own.spans.starts):
                last = bisect_left(self._starts, own.spans.starts[-1] + own.spans.lengths[-1])
                spans = hashlib.sha256(b"".join(column.tobytes() for column in own.spans))
                name = f"scan-{digest(common, spans.hexdigest())}"
                yield ShardScan(name, slice(shard, last), start, own)
