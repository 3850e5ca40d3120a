"""The two steps of a sharded count, the same on one machine and on many: count, and merge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from lexcount.counting.checkpoint import Checkpoint
from lexcount.counting.long_documents import count_here
from lexcount.counting.merging import merge_in_order
from lexcount.counting.saved import collect
from lexcount.counting.shards import Shard
from lexcount.counting.task import Outcome, Task
from lexcount.storage.stack import Stack

Tokens = dict[str | None, int]  # of each group


@dataclass(frozen=True)
class Partial:
    """The counts of consecutive shards."""

    kept: Stack | str  # in memory, or under this name in the checkpoint
    tokens_by_shard: list[Tokens]

    def __sizeof__(self) -> int:
        """Tells Dask what is worth moving or spilling."""
        batches = [] if isinstance(self.kept, str) else self.kept.batches
        return sum(40 * len(rows) + rows.spellings.data.nbytes for rows in batches)


@dataclass(frozen=True)
class Steps:
    task: Task
    checkpoint: Checkpoint | None
    notes_tokens: bool = False  # whether `tokens_by_shard` is wanted

    def count(self, name: str, shard: Shard) -> Partial:
        partial = Partial(self._keep(name, lambda: count_here(shard, self.task)), [])
        if self.notes_tokens:
            with self.opened(partial) as stack:
                partial.tokens_by_shard.append({own.group: own.tokens for own in stack.totals})
        return partial

    def merge(self, name: str, parts: Sequence[Partial]) -> Partial:
        tokens = [tokens for part in parts for tokens in part.tokens_by_shard]
        return Partial(self._keep(name, lambda: self.outcome(parts)), tokens)

    def outcome(self, parts: Sequence[Partial]) -> Outcome:
        def stacks() -> Iterator[Stack]:
            for part in parts:
                with self.opened(part) as stack:
                    yield stack

        if len(parts) > 1:
            return merge_in_order(stacks(), self.task.budget)
        with self.opened(parts[0]) as stack:
            return collect(stack, self.task.budget)

    def opened(self, part: Partial) -> AbstractContextManager[Stack]:
        if isinstance(part.kept, Stack):
            return nullcontext(part.kept)
        assert self.checkpoint is not None
        return self.checkpoint.opened(part.kept, self.task)

    def _keep(self, name: str, make: Callable[[], Outcome]) -> Stack | str:
        if self.checkpoint is None:
            stack = make().stack(self.task)
            return replace(stack, batches=list(stack.batches))
        if not self.checkpoint.holds(name, self.task):
            self.checkpoint.save(name, make().stack(self.task))
        return name
