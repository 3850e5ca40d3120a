"""Building columns a batch at a time: in memory while they are small, and then in files."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.storage.spill import SpillSpace, map_file, release_pages, write_all

_WRITE_BYTES = 1 << 20


class Columns:
    def __init__(self, memory_bytes: int, spill: SpillSpace) -> None:
        self._room, self._spill = memory_bytes, spill
        self._held: dict[str, bytearray] = {}
        self._files: dict[str, BinaryIO] = {}

    @property
    def spilled(self) -> bool:
        return bool(self._files)

    def append(self, name: str, values: NDArray[np.uint8] | Ints) -> None:
        held = self._held.setdefault(name, bytearray())
        held += np.ascontiguousarray(values).data
        self._room -= values.nbytes
        if self._room < 0:
            self._write()

    def _write(self) -> None:
        for name, held in self._held.items():
            if name not in self._files:
                self._files[name] = self._spill.new_file()
            write_all(self._files[name], held)
            held.clear()
        self._room = _WRITE_BYTES

    def bytes(self, name: str) -> NDArray[np.uint8]:
        """The finished column."""
        if self.spilled and name in self._held:
            self._write()
            return map_file(self._files[name])
        return np.frombuffer(memoryview(self._held.get(name, b"")).toreadonly(), np.uint8)

    def ints(self, name: str) -> Ints:
        return self.bytes(name).view(np.int64)


def gather(
    batches: Iterable[FrequencyTable], columns: Columns, ids: bool, documents: bool
) -> FrequencyTable:
    """Batches as one table. The flags say whether it has ids, and document frequencies."""
    names = ["frequencies", "first_positions"]
    names += ["ids"] * ids + ["document_frequencies"] * documents
    columns.append("offsets", np.zeros(1, np.int64))
    size = 0
    for rows in batches:
        for name in names:
            columns.append(name, getattr(rows, name))
        data, offsets = rows.spellings
        columns.append("offsets", offsets[1:] + (size - offsets[0]))
        columns.append("data", data[offsets[0] : offsets[-1]])
        size += int(offsets[-1] - offsets[0])
    return FrequencyTable(
        spellings=Strings(columns.bytes("data"), columns.ints("offsets")),
        release=release_pages if columns.spilled else None,
        **{name: columns.ints(name) for name in names},
    )
