"""The columns of a frequency table, in rank order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.errors import InputError
from lexcount.parallel import for_each

Ints = NDArray[np.int64]
Ranks = NDArray[np.uint32]  # rows of a table: 0 is the commonest type

BATCH_ROWS = 1 << 18
MISSING = np.iinfo(np.uint32).max  # the row of a type that a table lacks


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

    @classmethod
    def joined(cls, parts: Sequence[Strings]) -> Strings:
        data = [data[offsets[0] : offsets[-1]] for data, offsets in parts]
        starts = accumulate(map(len, data), initial=0)
        ends = [own[1:] + (at - own[0]) for (_, own), at in zip(parts, starts, strict=False)]
        return cls(np.concatenate(data), np.concatenate([[0], *ends]))

    @classmethod
    def cut(cls, data: NDArray[np.uint8], begins: Ints, ends: Ints) -> Strings:
        offsets = np.zeros(len(begins) + 1, np.int64)
        np.cumsum(ends - begins, out=offsets[1:])
        return cls(_core.join_strings(data, begins, ends, b""), offsets)

    def trimmed(self) -> Strings:
        """With only their own data. One group's rows share the data of all groups."""
        start, stop = self.offsets[[0, -1]]
        return Strings(self.data[start:stop], self.offsets - start if start else self.offsets)

    def __reduce__(self) -> tuple[type[Strings], tuple[object, ...]]:
        return Strings, tuple(self.trimmed())

    def to_list(self) -> list[bytes]:
        return _core.list_bytes(*self)

    def names(self) -> list[str]:
        """As text. A model token that holds part of a character shows those bytes as \\xNN."""
        return _core.list_names(*self)

    def take(self, rows: NDArray[np.integer]) -> Strings:
        return Strings.cut(self.data, self.offsets[:-1][rows], self.offsets[1:][rows])

    def in_runs(self, n: int) -> Strings:
        """Each `n` in a row as one."""
        return Strings(self.data, np.ascontiguousarray(self.offsets[::n]))


@dataclass(frozen=True, eq=False)
class FrequencyTable:
    """One row a type. The columns may be maps of files larger than memory: see `batches`."""

    frequencies: Ints
    first_positions: Ints
    spellings: Strings
    ids: Ints | None = None  # for n-grams, a row of N for each type
    document_frequencies: Ints | None = None
    release: Callable[[], None] | None = None  # gives mapped pages back to the system

    def __len__(self) -> int:
        return len(self.frequencies)

    @property
    def ids_a_row(self) -> int:
        return 0 if self.ids is None else math.prod(self.ids.shape[1:])

    def rows(self, start: int, stop: int) -> FrequencyTable:
        """A view of consecutive rows."""
        start, stop = min(start, len(self)), min(stop, len(self))
        return FrequencyTable(
            self.frequencies[start:stop],
            self.first_positions[start:stop],
            Strings(self.spellings.data, self.spellings.offsets[start : stop + 1]),
            None if self.ids is None else self.ids[start:stop],
            None if self.document_frequencies is None else self.document_frequencies[start:stop],
            self.release,
        )

    def stretches(self) -> Iterator[FrequencyTable]:
        """All rows, in the pieces that are cheapest for one reading from end to end."""
        yield self

    def type_hashes(self) -> NDArray[np.uint32]:
        """A hash of each row's spelling or id. Unlike a rank, it is the same in any corpus."""
        return np.concatenate([_core.hash_spellings(*rows.keys()) for rows in self.batches()])

    def keys(self) -> Strings:
        """What makes a row a type of its own: the four bytes of each id, or else its spelling."""
        return self.spellings if self.ids is None else id_keys(self.ids)

    def batches(self) -> Iterator[FrequencyTable]:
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
            if (row := _core.find_string(*batch.spellings, spelling)) >= 0:
                return number * BATCH_ROWS + row
        return None

    @cached_property
    def _row_by_spelling(self) -> dict[bytes, int]:
        return dict(zip(self.spellings.to_list()[::-1], range(len(self))[::-1], strict=True))


def id_keys(ids: Ints) -> Strings:
    size = 4 * math.prod(ids.shape[1:])
    return Strings(ids.astype("<u4").ravel().view(np.uint8), size * np.arange(len(ids) + 1))


def id_names(ids: Ints) -> list[str]:
    """Such as "17", or "17 4" for a bigram."""
    return [" ".join(map(str, own)) if ids.ndim > 1 else str(own) for own in ids.tolist()]


def in_rows(ids: Ints, ids_a_row: int) -> Ints:
    return ids.reshape(-1, ids_a_row) if ids_a_row > 1 else ids


def rows_of(
    table: FrequencyTable,
    queries: Sequence[Strings],
    memory_bytes: int,
    release: Callable[[], None] | None = None,
) -> list[Ranks]:
    """For each list of keys, the first row of `table` that has each key, or `MISSING`.

    A table too large for `memory_bytes` is indexed a stretch of rows at a time. `release` is for
    queries that map a file, and is called after every batch of them.
    """
    if len(table) >= MISSING:
        raise InputError(f"at most {MISSING - 1:,} types can be ranked, not {len(table):,}")
    found = [np.full(len(own.offsets) - 1, MISSING, np.uint32) for own in queries]
    chunks = [
        (own.data, own.offsets[start : start + BATCH_ROWS + 1], rows[start : start + BATCH_ROWS])
        for own, rows in zip(queries, found, strict=True)
        for start in range(0, len(rows), BATCH_ROWS)
    ]

    def find_in(first: int, stop: int) -> None:
        index = _core.StringIndex(*table.rows(first, stop).keys())

        def find(chunk: tuple[NDArray[np.uint8], Ints, Ranks]) -> None:
            index.find(chunk[0], chunk[1], first, chunk[2])
            if release:
                release()

        for_each(find, chunks)

    at_once = max(memory_bytes // 48, BATCH_ROWS)
    for first in range(0, len(table), at_once):
        find_in(first, first + at_once)
        if table.release:
            table.release()
    return found
