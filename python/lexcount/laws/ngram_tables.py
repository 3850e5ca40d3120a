"""Sorted tables of a whole corpus's n-grams, for the laws that otherwise read its sample.

A table lies in a spill file, so only the vocabulary has to fit in memory. Its counts are exact, and
what is summed from it is summed in integers, so neither threads nor the cap can change a number.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

import numpy as np

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.passages import Passages, gathered
from lexcount.data.table import Ints
from lexcount.errors import InputError, keyword
from lexcount.laws.sampling import SampleArrays
from lexcount.machine import resident_memory
from lexcount.parallel import parallel_map, phase, threads_that_fit, within_memory
from lexcount.storage.spill import SpillSpace

Value = TypeVar("Value")
Write = Callable[[_core.SortedNgramWriter, SampleArrays, Ints], None]  # with passages' positions

PARTS = range(_core.SortedNgrams.PARTS)
_RUN_BYTES = 24 << 20  # what a thread sorts at one time; the scan allows a thread 64 MB
_THREAD_BYTES = 48 << 20  # to write or to read a part
_BYTES_A_TYPE = 240  # at the peak of the network, which needs most


def table_bytes(corpus: Corpus) -> int:
    """What a law needs on one thread to read every token."""
    return _THREAD_BYTES + _BYTES_A_TYPE * corpus.counts.n_types


def room_left(corpus: Corpus) -> float:
    return corpus.memory_cap - resident_memory()


def require_room(corpus: Corpus) -> None:
    needed = table_bytes(corpus)
    with within_memory(corpus.memory_cap), threads_that_fit(needed):  # frees what it can
        taken = resident_memory()
    if taken + needed > corpus.memory_cap:
        enough = f"{((taken + needed) * 5 // 4 >> 26) + 1 << 6}M"
        raise InputError(
            f"with {keyword('limit', 'all')}, a vocabulary of {corpus.counts.n_types:,} types "
            f"needs more memory; give {keyword('memory', enough)}"
        )


def each_batch(
    corpus: Corpus, shuffled: bool, start: Callable[[], Callable[[SampleArrays, Ints], None]]
) -> None:
    """Each thread calls `start` once, and gives its batches to the function that it gets."""
    reader = _Batches(corpus.counts.n_types, shuffled, start)
    corpus.scan([reader], "Reading the shuffle" if shuffled else "Reading every token", here=True)


@contextmanager
def sorted_ngrams(
    corpus: Corpus, shuffled: bool, n: int, alphabet: int, write: Write
) -> Iterator[_core.SortedNgrams]:
    """The table of the rows that `write` makes of every batch. It lasts as long as this block."""
    spill, writers = SpillSpace(corpus.spill_dir), list[_core.SortedNgramWriter]()

    def start() -> Callable[[SampleArrays, Ints], None]:
        writers.append(writer := _core.SortedNgramWriter(table, _RUN_BYTES))
        return lambda batch, positions: write(writer, batch, positions)

    with spill.in_use():
        table = _core.SortedNgrams(n, alphabet, spill.new_descriptor())
        each_batch(corpus, shuffled, start)
        parallel_map(_core.SortedNgramWriter.flush, writers)
        writers.clear()
        each_part(corpus, table.merge, "Merging n-grams")
        yield table


def each_part(corpus: Corpus, read: Callable[[int], Value], name: str) -> list[Value]:
    a_thread = _THREAD_BYTES + 48 * corpus.counts.n_types
    with (
        within_memory(corpus.memory_cap),
        threads_that_fit(a_thread),
        phase(name, len(PARTS), "parts") as advance,
    ):

        def one(part: int) -> Value:
            found = read(part)
            advance(1)
            return found

        return parallel_map(one, PARTS)


class _Batches:
    """A collector that keeps nothing. It lays out each batch fold after fold, like a sample."""

    key = None

    def __init__(
        self,
        n_types: int,
        shuffled: bool,
        start: Callable[[], Callable[[SampleArrays, Ints], None]],
    ) -> None:
        self._n_types, self._shuffled, self._start = n_types, shuffled, start
        self._take: Callable[[SampleArrays, Ints], None] | None = None

    def fresh(self) -> Self:
        return type(self)(self._n_types, self._shuffled, self._start)

    def add(self, batch: Passages) -> None:
        order = np.argsort(batch.positions)
        positions, lengths = batch.positions[order], np.diff(batch.offsets)[order]
        ranks = batch.shuffled if self._shuffled else batch.ranks
        ranks, offsets = (
            gathered(ranks, batch.offsets[order], lengths),
            np.append(0, np.cumsum(lengths)),
        )
        last = np.maximum(np.searchsorted(positions, batch.fold_edges, "right") - 1, 0)
        edges = offsets[last] + np.clip(batch.fold_edges - positions[last], 0, lengths[last])
        self._take = self._take or self._start()
        self._take((ranks, offsets, edges, self._n_types), positions)

    def merge(self, other: Self) -> None:
        pass
