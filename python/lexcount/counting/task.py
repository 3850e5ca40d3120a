"""What is asked of a count, and what comes of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from lexcount.counting.budget import Budget
from lexcount.data.groups import Labelled
from lexcount.data.text import Text
from lexcount.sources.batch import Stream
from lexcount.storage.stack import Stack
from lexcount.tokenizers import Tokenizer

# Called with the stored bytes read so far, and their total where it is known.
Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Sharding:
    cluster: Any  # a Dask client, its scheduler's address, or None
    checkpoint: str | None
    shard_bytes: int | None


@dataclass(frozen=True)
class Task:
    tokenizer: Tokenizer
    budget: Budget
    grouped: bool = False
    documents: bool = False
    keep: float = 0  # how many of each group's first tokens to keep in order
    stop_when_kept: bool = False
    on_caller: bool = False  # the streams run the caller's own code
    progress: Progress | None = None
    sharding: Sharding | None = None

    def resumed_at(self, done: int, total: int | None) -> "Task":
        """The task for a part of the input, whose progress is shown as that of the whole."""
        if (show := self.progress) is None:
            return self
        return replace(self, progress=lambda read, _: show(done + read, total))


@dataclass
class Outcome:
    counts: Labelled
    notes: tuple[str, ...]  # each of the counts has them too, but there may be no group
    texts: dict[str | None, Text] = field(default_factory=dict)

    def stack(self, task: Task) -> Stack:
        if self.counts:
            return Stack.of(self.counts)
        return Stack(task.tokenizer.info, [], self.notes, [], task.documents, [])


def total_size(streams: Iterable[Stream]) -> int | None:
    sizes = [stream.size for stream in streams]
    return None if None in sizes else sum(filter(None, sizes))
