"""The columns of a frequency table, in rank order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

BATCH_ROWS = 1 << 18


class Strings(NamedTuple):
    """Byte strings laid end to end: string i is `data[offsets[i]:offsets[i + 1]]`."""

    data: NDArray[np.uint8]
    offsets: Ints

    @classmethod
    def of(cls, items: list[bytes]) -> Strings:
        offsets = np.zeros(len(items) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, items), np.int64, len(items)), out=offsets[1:])
        return cls(np.frombuffer(b"".join(items), np.uint8), offsets)

    @classmethod
    def empty(cls, count: int) -> Strings:
        return cls(np.zeros(0, np.uint8), np.zeros(count + 1, np.int64))

    def to_list(self) -> list[bytes]:
        data = self.data[self.offsets[0] : self.offsets[-1]].tobytes()
        return [data[a:b] for a, b in pairwise((self.offsets - self.offsets[0]).tolist())]

    def take(self, rows: NDArray[np.integer]) -> Strings:
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = np.zeros(len(rows) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        sources = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Strings(self.data[sources], offsets)


@dataclass(frozen=True, eq=False)
class Table:
    """One row a type. The columns may be maps of files larger than memory: see `batches`."""

    frequencies: Ints
    first_positions: Ints
    spellings: Strings
    ids: Ints | None = None
    document_frequencies: Ints | None = None
    release: Callable[[], None] | None = None  # gives mapped pages back to the system

    def __len__(self) -> int:
        return len(self.frequencies)

    def rows(self, start: int, stop: int) -> Table:
        """A view of consecutive rows."""
        start, stop = min(start, len(self)), min(stop, len(self))
        return Table(
            self.frequencies[start:stop],
            self.first_positions[start:stop],
            Strings(self.spellings.data, self.spellings.offsets[start : stop + 1]),
            None if self.ids is None else self.ids[start:stop],
            None if self.document_frequencies is None else self.document_frequencies[start:stop],
            self.release,
        )

    def batches(self) -> Iterator[Table]:
        """All rows, a bounded number at a time, with only the current ones resident."""
        for start in range(0, max(len(self), 1), BATCH_ROWS):
            yield self.rows(start, start + BATCH_ROWS)
            if self.release:
                self.release()

    def find(self, spelling: bytes) -> int | None:
        """The first row with this spelling."""
        if len(self) <= BATCH_ROWS:
            return self._row_by_spelling.get(spelling)
        for number, batch in enumerate(self.batches()):
            data, offsets = batch.spellings
            rows = np.flatnonzero(np.diff(offsets) == len(spelling))
            for column, byte in enumerate(spelling):
                rows = rows[data[offsets[rows] + column] == byte]
            if len(rows):
                return number * BATCH_ROWS + int(rows[0])
        return None

    @cached_property
    def _row_by_spelling(self) -> dict[bytes, int]:
        return dict(zip(self.spellings.to_list()[::-1], range(len(self))[::-1], strict=True))
