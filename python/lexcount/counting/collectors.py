"""What a counting pass gathers besides its table, from batches that come in any order.

A batch falls into parts, one for each of its groups. Each counter logs arrays part by part as they
come, in memory or in spill files, and a `PartIndex` reads them back by group in the input's order.
"""

from __future__ import annotations

import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.counting.scheduler import Place
from lexcount.data.table import Ints
from lexcount.storage.spill import Columns, SpillSpace, release_pages
from lexcount.storage.stacked import ROWS_AT_ONCE

GROUP, STREAM, JOB, CONTINUES, SIZES = range(5)  # the columns of a segment's parts


class Segment(NamedTuple):
    """All that one counter logged."""

    parts: NDArray[np.uint32]  # a row for each part, which ends with its bytes in each column
    columns: list[NDArray[np.uint8]]
    starts: Ints | None = None  # of each part in the first column, if segments share that


class PartLog:
    def __init__(self, n_columns: int, memory_bytes: int, spill: SpillSpace) -> None:
        self._columns, self._n_columns = Columns(memory_bytes, spill), n_columns
        self._parts = array.array("I")
        self._starts = array.array("q")

    def append(
        self,
        group: int,
        place: Place,
        continues: bool,
        *arrays: NDArray[Any],
        start: int | None = None,
    ) -> None:
        """With `start`, the first array is not logged: it lies there in a shared column."""
        if start is not None:
            self._starts.append(start)
        self._parts.extend((group, *place, continues, *(values.nbytes for values in arrays)))
        for column, values in enumerate(arrays):
            if len(values) and (column or start is None):
                self._columns.append(column, values)
        if len(self._parts) > ROWS_AT_ONCE:
            self._move_parts()

    def seal(self, shared: NDArray[np.uint8] | None = None) -> Segment:
        self._move_parts()
        parts = self._columns.bytes("parts").view(np.uint32).reshape(-1, SIZES + self._n_columns)
        columns = [self._columns.bytes(column) for column in range(self._n_columns)]
        if shared is None:
            return Segment(parts, columns)
        return Segment(parts, [shared, *columns[1:]], np.array(self._starts, np.int64))

    def _move_parts(self) -> None:
        self._columns.append("parts", np.array(self._parts, np.uint32))
        del self._parts[:]


class PartIndex:
    """The parts of some segments by group and place. Group g's are `bounds[g]:bounds[g + 1]`."""

    def __init__(
        self, segments: Sequence[Segment], n_groups: int, columns: Sequence[int], spill: SpillSpace
    ) -> None:
        def of_parts(column: int) -> NDArray[np.uint32]:
            found = np.concatenate(
                [np.zeros(0, np.uint32), *(s.parts[:, column] for s in segments)]
            )
            release_pages()
            return np.asarray(found)

        self.segments = segments
        order = np.lexsort([of_parts(column) for column in (JOB, STREAM, GROUP)])
        self.bounds = np.searchsorted(of_parts(GROUP)[order], np.arange(n_groups + 1))
        self.continues = of_parts(CONTINUES)[order].astype(bool)
        self.continues[self.bounds[self.bounds > 0] - 1] = False  # where a limit cut a group short
        numbers = np.arange(len(segments), dtype=np.uint32)
        self._owners = spill.stashed(np.repeat(numbers, [len(s.parts) for s in segments])[order])
        self._starts: dict[int, Ints] = {}  # of each part in its segment, in bytes
        self.offsets: dict[int, Ints] = {}  # of each part if they lay end to end, in bytes
        for column in columns:
            own = [s.parts[:, SIZES + column] for s in segments]
            starts = [np.cumsum(sizes, dtype=np.int64) - sizes for sizes in own]
            if column == 0:
                starts = [
                    logged if s.starts is None else s.starts
                    for s, logged in zip(segments, starts, strict=True)
                ]
            self._starts[column] = spill.stashed(np.concatenate([order[:0], *starts])[order])
            ends = np.cumsum(of_parts(SIZES + column)[order], dtype=np.int64)
            self.offsets[column] = spill.stashed(np.append(0, ends))

    def parts(self, column: int) -> tuple[NDArray[np.uint32], Ints, Ints]:
        """Each part's segment, and its start and size in a column there."""
        return self._owners, self._starts[column], np.diff(self.offsets[column])

    def ranges(self, column: int, start: int, stop: int) -> Iterator[tuple[int, Ints, Ints, Ints]]:
        """Where a column's bytes from `start` to `stop` lie: (segment, starts, sizes, places)."""
        offsets = self.offsets[column]
        first, last = offsets.searchsorted(start, "right") - 1, offsets.searchsorted(stop)
        edges = np.minimum(np.maximum(offsets[first : last + 1], start), stop)
        starts = self._starts[column][first:last] + edges[:-1] - offsets[first:last]
        sizes, places, owners = edges[1:] - edges[:-1], edges[:-1] - start, self._owners[first:last]
        for number in set(owners.tolist()):
            own = owners == number
            yield number, starts[own], sizes[own], places[own]

    def read(self, column: int, first: int, last: int) -> NDArray[np.uint8]:
        """A column of the parts from `first` to `last`, end to end."""
        start, stop = self.offsets[column][[first, last]].tolist()
        found = np.empty(stop - start, np.uint8)
        for number, starts, sizes, places in self.ranges(column, start, stop):
            _core.copy_ranges(self.segments[number].columns[column], starts, sizes, found, places)
        return found

    def joined(self, column: int, starts: Ints, sizes: Ints, end: bytes) -> NDArray[np.uint8]:
        """Stretches of a column, none of which spans two parts, each followed by `end`."""
        offsets, places = self.offsets[column], np.cumsum(sizes + len(end)) - sizes - len(end)
        found = np.empty(int(sizes.sum()) + len(end) * len(sizes), np.uint8)
        parts = offsets.searchsorted(starts, "right") - 1
        starts, owners = starts - offsets[parts] + self._starts[column][parts], self._owners[parts]
        for number in set(owners.tolist()):
            own, source = owners == number, self.segments[number].columns[column]
            _core.copy_ranges(source, starts[own], sizes[own], found, places[own])
        found[(places + sizes)[:, None] + np.arange(len(end))] = np.frombuffer(end, np.uint8)
        return found

    def stretches(self, column: int) -> Iterator[tuple[int, int]]:
        """All parts, as ranges that are small enough to `read` and end where a document does."""
        offsets, first, n_parts = self.offsets[column], 0, len(self.continues)
        while first < n_parts:
            # Reading a few rows of a mapped file brings in their neighbours, so parts count too.
            last = int(np.searchsorted(offsets, offsets[first] + 8 * ROWS_AT_ONCE))
            last = min(last, first + 512, n_parts)
            while last < n_parts and self.continues[last - 1]:
                last += 1
            yield first, last
            release_pages()
            first = last

    def numbers(self, column: int) -> Iterator[Ints]:
        """A whole column of integers, a stretch of parts at a time."""
        for first, last in self.stretches(column):
            yield self.read(column, first, last).view(np.int64)

    def by_document(self, column: int) -> Iterator[Ints]:
        """A column with a figure for each document of a part, with fragments of one added up."""
        offsets = self.offsets[column]
        for first, last in self.stretches(column):
            figures = self.read(column, first, last).view(np.int64)
            opens = np.ones(len(figures) + 1, bool)
            ends = (offsets[first + 1 : last + 1] - offsets[first]) // 8
            opens[ends[self.continues[first:last]]] = False
            yield figures if opens.all() else np.add.reduceat(figures, np.flatnonzero(opens[:-1]))
