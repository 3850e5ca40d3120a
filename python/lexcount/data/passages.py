"""How a corpus hands its tokens to collectors: as batches of passages.

A passage is a document, or one of the equal parts of a document of over a million tokens. Each has
a key, a seeded hash of its content. Sorted by key, the passages make the corpus's *random order*,
which depends neither on the order of the shards nor on threads. The *folds* are sixteen
consecutive stretches of that order, and intervals come from the spread between them.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.table import Ints, Ranks
from lexcount.parallel import for_each

Keys = NDArray[np.uint64]
Batch_contra = TypeVar("Batch_contra", contravariant=True)

PASSAGE_TOKENS = 1 << 20
FOLDS = 16
_BATCH_TOKENS = 1 << 18


class Collector(Protocol[Batch_contra]):
    """Gathers something from batches that come in any order, on any thread or machine.

    Each thread fills a `fresh` copy, and the copies are merged. The result must not depend on how
    the batches were shared out, so sums are kept in integers.
    """

    def fresh(self) -> Self:
        """An empty collector with the same settings."""

    def add(self, batch: Batch_contra, /) -> None: ...

    def merge(self, other: Self, /) -> None: ...


@dataclass(eq=False)
class Passages:
    """Passage i is `ranks[offsets[i]:offsets[i + 1]]`. None is empty."""

    ranks: Ranks  # rows of the corpus's counts
    offsets: Ints
    keys: Keys
    positions: Ints  # where each begins in the corpus's random order
    whole: NDArray[np.bool_]  # whether each is all of its document
    fold_edges: Ints  # fold f is the positions from `fold_edges[f]` to below `fold_edges[f + 1]`
    _shuffled: Ranks | None = field(default=None, init=False)

    @property
    def shuffled(self) -> Ranks:
        """The control: `ranks` with each passage's tokens in random order."""
        if self._shuffled is None:
            self._shuffled = _core.shuffle_within(self.ranks, self.offsets, self.keys)
        return self._shuffled

    def blocks(self) -> tuple[Ints, Ints]:
        """(offsets, folds) of the passages once they are cut wherever a fold ends inside one."""
        first = np.searchsorted(self.fold_edges, self.positions, "right") - 1
        last = np.searchsorted(self.fold_edges, self.positions + np.diff(self.offsets)) - 1
        passage, nth = numbered_parts(last - first + 1)
        folds = first[passage] + nth
        inside = np.maximum(self.fold_edges[folds] - self.positions[passage], 0)
        return np.append(self.offsets[passage] + inside, len(self.ranks)), folds


class PassageCollector(Collector[Passages], Protocol):
    """It pickles, both empty and filled, so that checkpoints and clusters serve it."""

    @property
    def key(self) -> Hashable:
        """Its settings. A corpus collects once for all collectors of one type and key."""


class Spans(NamedTuple):
    """The passages of a corpus, in the order in which their tokens are stored."""

    starts: Ints
    lengths: Ints
    keys: Keys
    positions: Ints
    whole: NDArray[np.bool_]

    def take(self, rows: slice | NDArray[np.integer]) -> Spans:
        return Spans(*(column[rows] for column in self))  # type: ignore[arg-type]

    def divided(self, most_tokens: int) -> tuple[Spans, Ints]:
        """The spans cut into equal parts of at most `most_tokens`, and the span of each part."""
        n_parts = -(-self.lengths // most_tokens)
        parent, nth = numbered_parts(n_parts)
        own, n_parts = self.take(parent), n_parts[parent]
        begin, end = (own.lengths * part // n_parts for part in (nth, nth + 1))
        keys, whole = mixed(own.keys, nth), own.whole & (n_parts == 1)
        return Spans(own.starts + begin, end - begin, keys, own.positions + begin, whole), parent


@dataclass(frozen=True)
class Scan:
    """One reading of some passages by some collectors."""

    spans: Spans
    fold_edges: Ints
    collectors: Sequence[PassageCollector]
    renumbering: Ranks | None = None  # from the stored ranks to those that the collectors see

    def starting_between(self, start: int, stop: int) -> Scan:
        rows = slice(*np.searchsorted(self.spans.starts, [start, stop]))
        return replace(self, spans=self.spans.take(rows))

    def run(
        self, read: Callable[[int, int], Ranks], advance: Callable[[int], None]
    ) -> list[PassageCollector]:
        """`read(start, stop)` gives stored tokens, and `advance` hears how many were handled."""
        starts = self.spans.starts
        cuts = [*np.flatnonzero(np.diff(starts // _BATCH_TOKENS, prepend=-1)).tolist(), len(starts)]
        by_thread: dict[int, list[PassageCollector]] = {}

        def feed(rows: tuple[int, int]) -> None:
            if (own := by_thread.get(threading.get_ident())) is None:
                own = by_thread[threading.get_ident()] = [c.fresh() for c in self.collectors]
            batch = self._batch(self.spans.take(slice(*rows)), read)
            # A book is a single batch, so there the collectors run side by side.
            for_each(lambda c: c.add(batch), own, None if len(batch.ranks) > 1 << 15 else 1)
            advance(len(batch.ranks))

        for_each(feed, list(pairwise(cuts)))
        merged = by_thread.popitem()[1] if by_thread else [c.fresh() for c in self.collectors]
        while by_thread:
            merge_each(merged, by_thread.popitem()[1])
        return merged

    def _batch(self, spans: Spans, read: Callable[[int, int], Ranks]) -> Passages:
        offsets, first = np.append(0, np.cumsum(spans.lengths)), int(spans.starts[0])
        ranks = read(first, int(spans.starts[-1] + spans.lengths[-1]))
        if len(ranks) > offsets[-1]:
            ranks = gathered(ranks, spans.starts - first, spans.lengths)
        if self.renumbering is not None:
            ranks = self.renumbering.take(ranks)
        return Passages(ranks, offsets, spans.keys, spans.positions, spans.whole, self.fold_edges)


def shuffled(ranks: Ranks, offsets: Ints, rng: np.random.Generator) -> Ranks:
    """`ranks` with the tokens between each two offsets in random order."""
    keys = rng.integers(1 << 64, size=len(offsets) - 1, dtype=np.uint64)
    return _core.shuffle_within(ranks, offsets, keys)


def merge_each(into: Sequence[PassageCollector], others: Sequence[PassageCollector]) -> None:
    for collector, other in zip(into, others, strict=True):
        collector.merge(other)


def gathered(ranks: Ranks, starts: Ints, lengths: Ints) -> Ranks:
    """The given stretches of `ranks`, end to end."""
    joined = _core.join_strings(ranks.view(np.uint8), 4 * starts, 4 * (starts + lengths), b"")
    return joined.view(np.uint32)


def numbered_parts(n_parts: Ints) -> tuple[Ints, Ints]:
    """For items of `n_parts` parts each: every part's item, and its number within that item."""
    item = np.repeat(np.arange(len(n_parts)), n_parts)
    return item, np.arange(len(item)) - (np.cumsum(n_parts) - n_parts)[item]


def mixed(keys: Keys, salt: Ints | int) -> Keys:
    """New keys that look unrelated to the old ones and to those of any other salt."""
    keys = keys + (np.array(salt, np.uint64, ndmin=1) + 1) * np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        keys ^= keys >> 32
        keys *= np.uint64(0xD6E8FEB86659FD93)
    keys ^= keys >> 32
    return keys
