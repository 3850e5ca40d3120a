"""The steps of a sharded count, the same on one machine and on many: count, merge and scan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

from lexcount.counting.distributed.checkpoint import Checkpoint
from lexcount.counting.distributed.shards import Shard
from lexcount.counting.long_documents import count_here
from lexcount.counting.merging import merge_in_order
from lexcount.counting.saved import collect
from lexcount.counting.spool import Spool, SpoolReader
from lexcount.counting.task import Outcome, Task
from lexcount.data.passages import PassageCollector, Scan
from lexcount.data.table import FrequencyTable
from lexcount.parallel import using_threads
from lexcount.storage.stacked import StackedCounts


@dataclass(frozen=True)
class Partial:
    """The counts of consecutive shards and, if one shard's order is wanted, its spool."""

    kept: StackedCounts | str  # in memory, or under this name in the checkpoint
    spool: Spool | None = None  # unless that is in the checkpoint too

    def __sizeof__(self) -> int:
        """Tells Dask what is worth moving or spilling."""
        batches = [] if isinstance(self.kept, str) else self.kept.batches
        tokens = self.spool.__sizeof__() if self.spool else 0
        return tokens + sum(
            (32 + 8 * rows.ids_a_row) * len(rows) + rows.spellings.data.nbytes for rows in batches
        )


class ShardScan(NamedTuple):
    """One shard's share of a scan."""

    name: str  # in the checkpoint
    shards: slice  # whose tokens it reads
    start: int  # the position of the first of those
    scan: Scan


@dataclass(frozen=True)
class Steps:
    task: Task
    checkpoint: Checkpoint | None

    def count(self, name: str, shard: Shard) -> Partial:
        return self._keep(name, lambda: count_here(shard, self.task), bool(self.task.keep))

    def merge(self, name: str, parts: Sequence[Partial]) -> Partial:
        return self._keep(name, lambda: self.outcome(parts), False)

    def outcome(self, parts: Sequence[Partial]) -> Outcome:
        def stacks() -> Iterator[StackedCounts]:
            for part in parts:
                with self._opened(part) as stack:
                    yield stack

        if len(parts) > 1:
            return merge_in_order(stacks(), self.task.budget)
        with self._opened(parts[0]) as stack:
            return collect(stack, self.task.budget)

    def spool(self, part: Partial) -> Spool:
        if part.spool is not None:
            return part.spool
        assert self.checkpoint is not None and isinstance(part.kept, str)
        return self.checkpoint.spool(part.kept)

    def scan(
        self, own: ShardScan, spools: Sequence[Spool], table: FrequencyTable
    ) -> list[PassageCollector]:
        """`table` is that of the whole corpus, whose ranks the collectors must see."""
        if self.checkpoint and (filled := self.checkpoint.collectors(own.name)) is not None:
            return filled
        reader = SpoolReader(Spool.joined(spools), self.task.budget)
        reader.join([table])
        with using_threads(self.task.budget.threads):
            filled = own.scan.run(
                lambda start, stop: reader.types_between(start - own.start, stop - own.start),
                lambda _: None,
            )
        if self.checkpoint:
            self.checkpoint.save_collectors(own.name, filled)
        return filled

    def _opened(self, part: Partial) -> AbstractContextManager[StackedCounts]:
        if isinstance(part.kept, StackedCounts):
            return nullcontext(part.kept)
        assert self.checkpoint is not None
        return self.checkpoint.opened(part.kept, self.task)

    def _keep(self, name: str, make: Callable[[], Outcome], with_spool: bool) -> Partial:
        if self.checkpoint is not None and self.checkpoint.holds(name, self.task, with_spool):
            return Partial(name)
        outcome = make()
        stack, spool = outcome.stack(self.task), outcome.order
        assert isinstance(spool, Spool | None)
        if self.checkpoint is None:
            return Partial(replace(stack, batches=list(stack.batches)), spool)
        self.checkpoint.save(name, stack, spool)
        return Partial(name)
