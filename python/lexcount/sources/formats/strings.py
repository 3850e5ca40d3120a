"""Documents that are Python objects already."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from lexcount import _core
from lexcount.data.table import Strings
from lexcount.errors import InputError, UsageError, keyword
from lexcount.sources.batch import WITHOUT_TEXT, Batch, FindCut, Job, empty_batch, ready
from lexcount.sources.bytes.decoding import REPLACED
from lexcount.sources.chunks import Piece, cut_blocks, joined, past_limit
from lexcount.sources.file import File
from lexcount.sources.formats.records import is_missing, record_parts
from lexcount.sources.formats.rows import MAX_RUN_BYTES, is_uncuttable, unbroken, watched
from lexcount.sources.formats.text import text_cutter

_SLICE_CHARACTERS = 1 << 16
_ROW_BYTES = 8  # of an offset, so that a run of empty strings fills a batch too


def comes_from(value: object, package: str) -> bool:
    """Tells without importing the package."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def is_columnar(texts: object) -> bool:
    if comes_from(texts, "polars") and hasattr(texts, "collect"):
        return True
    exports = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    pandas = comes_from(texts, "pandas") and hasattr(texts, "iloc")
    return exports or pandas or comes_from(texts, "datasets")


@dataclass(frozen=True)
class StringStream:
    """Strings, one document each, or else dicts, which are rows."""

    texts: Iterable[Any]
    file: File
    size = None

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        rest = iter(self.texts)
        first = [*islice(rest, 1)]
        texts = chain(first, rest)
        if first and isinstance(first[0], Mapping):
            yield from watched(self.file, record_parts(texts, self.file, find_cut, chunk_bytes))
        elif first and (names := [name for name in self.file.selection.required if name != "text"]):
            raise UsageError(f"strings have no field {names[0]!r}; pass a table, or dicts")
        elif first and (self.file.options.by or self.file.options.where):
            records = ({"text": text} for text in texts)
            yield from watched(self.file, record_parts(records, self.file, find_cut, chunk_bytes))
        else:
            yield from self._string_jobs(texts, find_cut, chunk_bytes)

    def _string_jobs(
        self, texts: Iterator[Any], find_cut: FindCut, chunk_bytes: int
    ) -> Iterator[Job]:
        index = first = 0  # of the next text, and of the first in the batch
        missing: list[int] = []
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
                missing.append(index - first)
            elif 0 < len(text) <= chunk_bytes:
                parts.append(Strings.of([self._encode(text, index, tallies)]))
                room -= len(parts[-1].data)
            long = isinstance(text, str) and len(text) > chunk_bytes
            if (room <= 0 or ended or long) and (parts or tallies):
                yield partial(_batch, parts, tallies, missing)
                parts, tallies, missing, room = [], Counter(), [], chunk_bytes
            if isinstance(text, str) and long:
                yield from self._long_jobs(text, index, find_cut, chunk_bytes)
                room = chunk_bytes
            index += len(unusual)
            first = first if parts or tallies else index

    def _encode(self, text: str, index: int, tallies: Counter[str]) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError:
            if not self.file.options.replaces:
                raise InputError(
                    f"text {index} holds a lone surrogate; {keyword('errors', 'replace')} mends it"
                ) from None
        text, count = re.subn("[\ud800-\udfff]", "\ufffd", text)
        tallies[REPLACED] += count
        return text.encode()

    def _long_jobs(
        self, text: str, index: int, find_cut: FindCut, chunk_bytes: int
    ) -> Iterator[Job]:
        """A long document in pieces, so that all threads share it and it is never copied whole."""
        tallies: Counter[str] = Counter()
        refuse = partial(past_limit, self.file, f"text {index}", unbroken(find_cut))
        # What is to be skipped must be found before any of it is counted.
        if self.file.options.skips and is_uncuttable(
            memoryview(text.encode(errors="replace")), find_cut
        ):
            yield ready(replace(empty_batch(), tallies=refuse(), n_rows=1))
            return
        step = max(chunk_bytes, _SLICE_CHARACTERS)
        slices = (text[start : start + step] for start in range(0, len(text), step))
        blocks = (self._encode(part, index, tallies) for part in slices)
        for piece in cut_blocks(blocks, text_cutter(find_cut, f"text {index}"), chunk_bytes):
            if sum(map(len, piece.parts)) > MAX_RUN_BYTES and is_uncuttable(
                joined(piece.parts), find_cut
            ):
                refuse()
            yield partial(_piece_batch, piece, tallies if piece.last else Counter())


def _require_missing(value: object, index: int) -> None:
    if not is_missing(value):
        raise UsageError(f"text {index} is of type {type(value).__name__}, not str")


def _batch(parts: list[Strings], tallies: Counter[str], missing: list[int]) -> Batch:
    if len(parts) == 1:
        batch = Batch(parts[0].data, parts[0].offsets, tallies=tallies)
    else:
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        data = joined([part.data.data for part in parts])
        batch = Batch(data, np.cumsum(lengths), tallies=tallies)
    batch.n_rows = len(batch.offsets) - 1 + len(missing)
    if missing:
        batch.rows = np.delete(np.arange(batch.n_rows), missing)
    return batch


def _piece_batch(piece: Piece, tallies: Counter[str]) -> Batch:
    data = joined(piece.parts)
    offsets, resumes = np.array([0, len(data)]), piece.offset > 0
    batch = Batch(data, offsets, continues=not piece.last, tallies=tallies, resumes=resumes)
    batch.n_rows = int(piece.last)
    return batch
