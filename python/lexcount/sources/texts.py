"""Documents that are Python objects already."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lexcount.errors import InputError, UsageError
from lexcount.sources.batch import WITHOUT_TEXT, Batch, FindCut, Job, ready
from lexcount.sources.chunks import Piece, cut_blocks, joined
from lexcount.sources.decoding import REPLACED
from lexcount.sources.file import File
from lexcount.sources.options import ReadOptions
from lexcount.sources.plain import text_cutter
from lexcount.sources.planning import Plan
from lexcount.table import Strings

_SLICE_CHARACTERS = 1 << 16
_ROW_COST = 16  # so that a run of empty strings fills a batch too


def plan_texts(texts: Any, options: ReadOptions | None = None) -> Plan:
    """One document for each string of an iterable, or for each row of a column or table."""
    options = options or ReadOptions()
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, Mapping) and _is_columnar(texts):
        from lexcount.sources.tables import TableStream

        return Plan([TableStream(texts, File("the texts", None, options))])
    if options.by:
        raise UsageError("`by` needs files or a table with that column")
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping | bytes):
        raise UsageError(f"expected an iterable of strings, not {type(texts).__name__}")
    return Plan([StringStream(texts, options)])


def comes_from(value: object, package: str) -> bool:
    """Tells without importing the package."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def _is_columnar(texts: object) -> bool:
    exports = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    pandas = comes_from(texts, "pandas") and hasattr(texts, "iloc")
    return exports or pandas or comes_from(texts, "datasets")


@dataclass(frozen=True)
class StringStream:
    texts: Iterable[Any]
    options: ReadOptions
    size = None

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        strings: list[bytes] = []
        tallies: Counter[str] = Counter()
        held = 0
        for index, text in enumerate(self.texts):
            long = isinstance(text, str) and len(text) > 2 * chunk_bytes
            if held >= chunk_bytes or (held and long):
                yield ready(_batch(strings, tallies))
                strings, tallies, held = [], Counter(), 0
            if long:
                yield from self._long_jobs(text, index, find_cut, chunk_bytes)
                continue
            held += _ROW_COST
            if isinstance(text, str):
                strings.append(self._encode(text, index, tallies))
                held += len(strings[-1])
            elif text is None or (isinstance(text, float) and text != text):
                tallies[WITHOUT_TEXT] += 1
            else:
                raise UsageError(f"text {index} is of type {type(text).__name__}, not str")
        if held:
            yield ready(_batch(strings, tallies))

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


def _batch(strings: list[bytes], tallies: Counter[str]) -> Batch:
    data, offsets = Strings.of(strings)
    return Batch(data, offsets, tallies=tallies)


def _piece_batch(piece: Piece, tallies: Counter[str]) -> Batch:
    data = joined(piece.parts)
    return Batch(data, np.array([0, len(data)]), continues=not piece.last, tallies=tallies)
