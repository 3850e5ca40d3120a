"""The metadata at the start of a GGUF file. The weights after it are never read."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np

from lexcount.errors import InputError
from lexcount.tokenizers.bpe import MAX_TOKENS

_STRING, _ARRAY = 8, 9
_NUMBERS = dict(zip([*range(8), 10, 11, 12], "BbHhIif?Qqd", strict=True))
_LENGTH = struct.Struct("<Q")
_MAX_ITEMS = 4 * MAX_TOKENS  # a vocabulary may have several merges a token


def read_metadata(path: Path) -> dict[str, Any]:
    """Strings are bytes, and arrays are lists of bytes or NumPy arrays."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        reader = _Reader(data)
        try:
            if (version := reader.number("I")) not in (2, 3):
                raise InputError(f"it is not little-endian GGUF of version 2 or 3, but {version}")
            reader.number("Q")  # tensors
            return {
                reader.strings(1)[0].decode(errors="replace"): reader.value()
                for _ in range(reader.count())
            }
        except (struct.error, KeyError, OverflowError):
            raise InputError("its GGUF metadata is cut short or damaged") from None


class _Reader:
    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._position = data, len(b"GGUF")

    def number(self, code: str) -> Any:
        (value,) = struct.unpack_from(f"<{code}", self._data, self._position)
        self._position += struct.calcsize(f"<{code}")
        return value

    def count(self) -> int:
        if (count := int(self.number("Q"))) > _MAX_ITEMS:
            raise OverflowError
        return count

    def strings(self, count: int) -> list[bytes]:
        data, end, found, length_at = self._data, self._position, [], _LENGTH.unpack_from
        for _ in range(count):
            (length,) = length_at(data, end)
            if length >> 26:
                raise OverflowError
            found.append(data[end + 8 : (end := end + 8 + length)])
        self._advance_to(end)
        return found

    def value(self) -> Any:
        kind = self.number("I")
        if kind == _STRING:
            return self.strings(1)[0]
        if kind != _ARRAY:
            return self.number(_NUMBERS[kind])
        kind, count = self.number("I"), self.count()
        if kind == _STRING:
            return self.strings(count)
        dtype, start = np.dtype(f"<{_NUMBERS[kind]}"), self._position
        self._advance_to(start + count * dtype.itemsize)
        return np.frombuffer(self._data[start : self._position], dtype)

    def _advance_to(self, position: int) -> None:
        if position > len(self._data):
            raise OverflowError
        self._position = position
