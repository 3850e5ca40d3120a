"""Documents that are Python objects already."""

import math
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lexcount import _core
from lexcount.data.table import Strings
from lexcount.errors import InputError, UsageError
from lexcount.sources.batch import WITHOUT_TEXT, Batch, FindCut, Job
from lexcount.sources.bytes.decoding import REPLACED
from lexcount.sources.chunks import Piece, cut_blocks, joined
from lexcount.sources.formats.text import text_cutter
from lexcount.sources.options import ReadOptions

_SLICE_CHARACTERS = 1 << 16
_ROW_BYTES = 8  # of an offset, so that a run of empty strings fills a batch too


def comes_from(value: object, package: str) -> bool:
    """Tells without importing the package."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def is_columnar(texts: object) -> bool:
    exports = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    pandas = comes_from(texts, "pandas") and hasattr(texts, "iloc")
    return exports or pandas or comes_from(texts, "datasets")


@dataclass(frozen=True)
class StringStream:
    texts: Iterable[Any]
    options: ReadOptions
    size = None

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        texts, index = iter(self.texts), 0
        parts: list[Strings] = []
        tallies: Counter[str] = Counter()
        room, ended = chunk_bytes, False
        while not ended:
            data, offsets, unusual = _core.pack_strings(texts, room)
            ended = len(offsets) == 1 and not unusual
            index += len(offsets) - 1
            room -= len(data) + _ROW_BYTES * (len(offsets) - 1 + len(unusual))
            if len(offsets) > 1:
                parts.append(Strings(np.frombuffer(data, np.uint8), offsets))
            text = unusual[0] if unusual else ""
            if not isinstance(text, str):
                _require_missing(text, index)
                tallies[WITHOUT_TEXT] += 1
            elif 0 < len(text) <= chunk_bytes:
                parts.append(Strings.of([self._encode(text, index, tallies)]))
                room -= len(parts[-1].data)
            long = isinstance(text, str) and len(text) > chunk_bytes
            if (room <= 0 or ended or long) and (parts or tallies):
                yield partial(_batch, parts, tallies)
                parts, tallies, room = [], Counter(), chunk_bytes
            if isinstance(text, str) and long:
                yield from self._long_jobs(text, index, find_cut, chunk_bytes)
                room = chunk_bytes
            index += len(unusual)

    def _encode(self, text: str, index: int, tallies: Counter[str]) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError:
            if not self.options.replaces:
                raise InputError(
                    f"text {index} holds a lone surrogate; pass errors='replace' to replace it"
                ) from None
        text, count = re.subn("[\ud800-\udfff]", "\ufffd", text)
        tallies[REPLACED] += count
        return text.encode()

    def _long_jobs(
        self, text: str, index: int, find_cut: FindCut, chunk_bytes: int
    ) -> Iterator[Job]:
        """A long document in pieces, so that all threads share it and it is never copied whole."""
        tallies: Counter[str] = Counter()
        step = max(chunk_bytes, _SLICE_CHARACTERS)
        slices = (text[start : start + step] for start in range(0, len(text), step))
        blocks = (self._encode(part, index, tallies) for part in slices)
        for piece in cut_blocks(blocks, text_cutter(find_cut, f"text {index}"), chunk_bytes):
            yield partial(_piece_batch, piece, tallies if piece.last else Counter())


def _require_missing(value: object, index: int) -> None:
    if not (value is None or (isinstance(value, float) and math.isnan(value))):
        raise UsageError(f"text {index} is of type {type(value).__name__}, not str")


def _batch(parts: list[Strings], tallies: Counter[str]) -> Batch:
    if len(parts) == 1:
        return Batch(parts[0].data, parts[0].offsets, tallies=tallies)
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return Batch(joined([part.data.data for part in parts]), np.cumsum(lengths), tallies=tallies)


def _piece_batch(piece: Piece, tallies: Counter[str]) -> Batch:
    data = joined(piece.parts)
    offsets, resumes = np.array([0, len(data)]), piece.offset > 0
    return Batch(data, offsets, continues=not piece.last, tallies=tallies, resumes=resumes)
