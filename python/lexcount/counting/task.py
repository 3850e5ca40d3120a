"""What is asked of a count, what its collectors see, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lexcount.counting.budget import Budget
from lexcount.counting.parts import Part
from lexcount.counting.scheduler import Place
from lexcount.data.corpus import TokenStore
from lexcount.data.counts import Pruned, TokenizerInfo
from lexcount.data.documents import NO_FILES, Files
from lexcount.data.group_columns import GroupTotals, shared_columns
from lexcount.data.groups import Labelled
from lexcount.data.notes import Notes
from lexcount.data.passages import Collector
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.parallel import Progress, current_listener, listening
from lexcount.sources.batch import Batch, Bytes, Stream
from lexcount.storage.stacked import StackedCounts
from lexcount.tokenizers import Tokenizer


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
    as_text: bool = False  # they will be read once, into a `Text`
    stop_when_kept: bool = False
    on_caller: bool = False  # the streams run the caller's own code
    sharding: Sharding | None = None
    skips_damage: bool = False
    scores: bool = False  # of each document
    # More tokenizers, which count the same batches and collect nothing. Only a plain pass has any.
    also: tuple[Tokenizer, ...] = ()
    ngram: int = 1
    ngram_given: bool = False  # if not, saved counts may be of any length
    pruned: Pruned | None = None  # rows that may be left out, since no merge will follow

    @property
    def needs_only_ids(self) -> bool:
        """The engine spools a model's own ids, so their n-grams need no table of single tokens."""
        tokenizer = self.tokenizer
        is_native = (
            tokenizer.info.unit == "model" and tokenizer.reads_text and not tokenizer.prepare
        )
        return self.ngram > 1 and is_native and not self.documents

    @property
    def by_document(self) -> bool:
        """Whether all the batches of a document must go to one counter, in turn."""
        return self.documents or any(own.in_order for own in (self.tokenizer, *self.also))

    @property
    def info(self) -> TokenizerInfo:
        return self.tokenizer.info.of_ngrams(self.ngram)


class Counted(NamedTuple):
    """The documents of one batch that share a group, once the engine has counted them."""

    group: int
    place: Place
    data: Bytes  # string i of their text is data[begins[i]:ends[i]]
    begins: Ints
    ends: Ints
    n_bytes: int
    continues: bool  # the last document goes on in the next batch
    kept: bool  # whether any collector wanted the tokens
    codes: NDArray[np.uint32]  # this and the rest are as in cpp/count/counter.hpp
    document_tokens: Ints
    document_types: Ints
    new_spellings: NDArray[np.uint8]
    new_sizes: NDArray[np.uint32]
    field_tokens: Ints  # if n-grams are counted: as `document_tokens`, for each string of the text
    batch: Batch  # all of it, before any library has tokenised it
    part: Part
    is_text: bool  # and not token ids


class PassCollector(Collector[Counted], Protocol):
    """A collector of the counting pass. Each counter has a copy of its own."""

    def wants_tokens(self, group: int, place: Place) -> bool: ...

    def finish(self, outcome: Outcome) -> Outcome:
        """`outcome`, whose groups are in the order of their numbers, with what was collected."""


class TokenOrder(Protocol):
    """What a count kept of the order of its tokens."""

    def stores(self, counts: Labelled, budget: Budget) -> Mapping[str | None, TokenStore]: ...

    def texts(self, counts: Labelled, budget: Budget, limit: float) -> dict[str | None, Text]: ...


@dataclass
class Outcome:
    counts: Labelled
    notes: Notes  # each of the counts has them too, but there may be no group
    order: TokenOrder | None = None
    files: Files | None = None  # with a table of documents; its groups have them too
    also: tuple[Labelled, ...] = ()  # by the task's other tokenizers

    def with_notes(self, notes: Notes) -> Outcome:
        if notes == self.notes:
            return self
        if found := shared_columns(self.counts.values()):
            views = map(replace(found[0], reading=notes).view, found[1].tolist())
            counts = dict(zip(self.counts, views, strict=True))
        else:
            counts = {label: replace(own, reading=notes) for label, own in self.counts.items()}
        return replace(self, counts=counts, notes=notes)

    def pruned(self, rule: Pruned | None) -> Outcome:
        if rule is None:
            return self
        counts = {label: own.prune(rule.min_count, rule.top) for label, own in self.counts.items()}
        return replace(self, counts=counts)

    def stack(self, task: Task) -> StackedCounts:
        if self.counts:
            return StackedCounts.of(self.counts)
        totals = GroupTotals.of_rows([])
        return StackedCounts(
            task.info, [], totals, self.notes, [], task.documents, [], files=self.files or NO_FILES
        )


def total_size(streams: Iterable[Stream]) -> int | None:
    sizes = [stream.size for stream in streams]
    return None if None in sizes else sum(filter(None, sizes))


@contextmanager
def resumed_at(done: int, total: int | None) -> Iterator[None]:
    """Show the progress of counting a part of the input as that of the whole."""
    listener = current_listener()

    def shifted(progress: Progress) -> None:
        assert listener is not None
        listener(progress._replace(done=done + progress.done, total=total))

    with listening(listener and shifted):
        yield
