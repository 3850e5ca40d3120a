"""Cutting a file's UTF-8 into chunks that can be parsed apart."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import keyword
from lexcount.sources.batch import MAX_RECORD_BYTES, Batch, Bytes, FindCut
from lexcount.sources.bytes.decoding import repair
from lexcount.sources.bytes.stored import read_range
from lexcount.sources.content import Content
from lexcount.sources.file import File

# A cut is judged by the characters on either side, so one this near a buffer's edge is unsure.
_MARGIN = 8
_OVERREAD_BYTES = 4096
_MAX_KEPT_BYTES = 8 << 20
_CACHE_LINE = 64

_buffers = threading.local()


def scratch(purpose: str, size: int, file_offset: int = 0) -> memoryview:
    """A buffer that this thread reuses, which saves page faults and stays in its cache.

    It lies in a cache line as `file_offset` does. On Zen 3 the system reads a file four times as
    slowly into a buffer that is 1 to 31 bytes further into its page, as a fresh one often is.
    """
    buffer, skip = getattr(_buffers, purpose, None), file_offset % _CACHE_LINE
    if buffer is None or len(buffer) < skip + size:
        fresh = np.empty(size + size // 8 + 2 * _CACHE_LINE, np.uint8)
        buffer = fresh.data[-fresh.ctypes.data % _CACHE_LINE :]
        if size <= _MAX_KEPT_BYTES:
            setattr(_buffers, purpose, buffer)
    return buffer[skip : skip + size]


class Cutter(NamedTuple):
    find: FindCut
    limit: int  # of a stretch with no cut
    # Given the offset of a longer one. None: it is a line, which `past_limit` refuses or drops.
    refuse: Callable[[int], Exception] | None


@dataclass
class Chunk:
    """`data` lasts until the same thread loads another chunk."""

    file: File
    data: memoryview
    locate: Callable[[int], int]  # from an index of `data` to an offset in the file
    last: bool
    file_bytes: int
    tallies: Counter[str] = field(default_factory=Counter)
    lines_before: int | None = None  # None: to be counted from the file, if ever needed
    resumes: bool = False  # text comes before it
    dropped_rows: int = 0  # past the limit, after `data`
    has_lines: bool = True  # False where the text before it can be neither counted nor read again

    def text(self) -> memoryview:
        return repair(self.data, self.tallies) if self.file.options.replaces else self.data

    def batch(self, data: Bytes, offsets: Ints) -> Batch:
        """The batch of the strings that were found in this chunk."""
        return Batch(
            data,
            offsets,
            labels=self.file.labels,
            file_bytes=self.file_bytes,
            tallies=self.tallies,
            invalid=self.invalid,
            refuse=self.file.error,
        )

    def line_at(self, index: int) -> int:
        before = self.lines_before
        if before is None:
            before = _count_lines(self.file, self.locate(0))
        return before + _core.count_line_ends(self.data[:index]) + 1

    def invalid(self, _: int) -> Exception:
        """Looks for the fault anew, since offsets shift when text is translated or unescaped."""
        index = _core.find_invalid_utf8(self.data)
        return self.file.undecodable(
            "utf-8", self.locate(index), self.line_at(index) if self.has_lines else None
        )


def _count_lines(file: File, stop: int) -> int:
    count, block = 0, np.empty(_MAX_KEPT_BYTES + 1, np.uint8).data
    for start in range(0, stop, _MAX_KEPT_BYTES):
        # Blocks overlap by a byte, so that a CRLF between two is counted once.
        data = block[: stop - start]
        is_whole = len(data) == len(block)
        if not is_whole or (lines := file.line_counts.get(start)) is None:
            read_range(file, start, data)
            lines = _core.count_line_ends(data) - _core.count_line_ends(data[: min(start, 1)])
            if is_whole:  # many rows of one file may have to be placed
                file.line_counts[start] = lines
        count += lines
    return count


Loader = Callable[[], Chunk]


class Piece(NamedTuple):
    """A chunk still in parts: joining them is left to the threads that run side by side."""

    parts: list[memoryview]
    offset: int
    last: bool


def cut_blocks(
    blocks: Iterable[bytes | memoryview], cutter: Cutter, chunk_bytes: int
) -> Iterator[Piece]:
    """Pieces of at least `chunk_bytes`, and then a last one."""
    parts: list[memoryview] = []
    held = offset = 0
    for given in blocks:
        block, start = memoryview(given), 0
        while (wanted := max(start + chunk_bytes - held, _MARGIN)) < len(block) - _MARGIN:
            cut = cutter.find(block, wanted)
            if not 0 <= cut <= len(block) - _MARGIN:
                break
            yield Piece([*parts, block[start:cut]], offset, False)
            offset += held + cut - start
            parts, held, start = [], 0, cut
        parts.append(block[start:])
        held += len(block) - start
        if cutter.refuse and held > cutter.limit + chunk_bytes:
            raise cutter.refuse(offset + chunk_bytes)
    yield Piece(parts, offset, True)


def joined(parts: list[memoryview]) -> memoryview:
    if len(parts) == 1:
        return parts[0]
    whole = scratch("input", sum(map(len, parts)))
    if parts:
        np.concatenate([np.asarray(part) for part in parts], out=np.asarray(whole))
    return whole


def stream_loaders(
    content: Content,
    pieces: Iterable[Piece],
    original_offset: Callable[[int], int] = int,
    counts_lines: bool = False,
) -> Iterator[Loader]:
    """Loaders for the pieces of a file that is read in order.

    `counts_lines` is for one that cannot be read again to find the line of a fault.
    """

    def load(piece: Piece, file_bytes: int, tallies: Counter[str], lines: int) -> Chunk:
        def locate(index: int) -> int:
            return content.start + original_offset(piece.offset + index)

        data, resumes = joined(piece.parts), piece.offset > 0
        chunk = Chunk(content.file, data, locate, piece.last, file_bytes, tallies, resumes=resumes)
        chunk.has_lines = counts_lines or (content.in_place and content.encoding == "utf-8")
        chunk.lines_before = lines if counts_lines else None
        return chunk

    lines, after_cr = 0, False
    for piece in pieces:
        yield partial(load, piece, content.stored.progress(), content.take_tallies(), lines)
        if counts_lines and not piece.last:
            for part in filter(None, piece.parts):
                lines += _core.count_line_ends(part) - (after_cr and part[0] == ord("\n"))
                after_cr = part[-1] == ord("\r")


def range_loaders(
    file: File, start: int, span: range, cutter: Cutter, chunk_bytes: int
) -> Iterator[Loader]:
    """Independent loaders for the bytes `span` of a file whose text begins at `start`."""
    for low in range(span.start, span.stop, chunk_bytes):
        yield partial(_load_range, file, start, low, min(low + chunk_bytes, span.stop), cutter)


def _load_range(file: File, start: int, low: int, high: int, cutter: Cutter) -> Chunk:
    """From the first cut at or after `low` to the first at or after `high`."""
    size = file.size or 0
    base = max(low - _MARGIN, start)
    data = scratch("input", min(max(high, base) + _OVERREAD_BYTES, size) - base, base)
    read_range(file, base, data)

    def cut_from(offset: int, searched: int = 0) -> int | None:
        if offset <= start or offset == size:
            return max(offset, start) - base
        cut = cutter.find(data, max(offset - base, searched))
        if base + len(data) == size:
            return len(data) if cut < 0 else cut
        return cut if 0 <= cut <= len(data) - _MARGIN else None

    begin, overlong = cut_from(low), False
    if begin is None or base + begin >= high:
        begin = end = 0  # an earlier chunk runs through this range
    else:
        searched = 0
        while (found := cut_from(high, searched)) is None:
            beyond = base + len(data) - high
            if overlong := beyond > cutter.limit:
                if cutter.refuse:
                    raise cutter.refuse(high)
                found = begin + _core.whole_lines_size(data[begin : high - base])
                break
            more = min(3 * beyond, cutter.limit + 2 * _MARGIN - beyond, size - high - beyond)
            longer = np.empty(len(data) + more, np.uint8).data
            longer[: len(data)] = data
            read_range(file, base + len(data), longer[len(data) :])
            searched, data = len(data) - _MARGIN, longer
        end = found
    locate, resumes = (base + begin).__add__, base + begin > start
    chunk = Chunk(file, data[begin:end], locate, high == size, high - low, resumes=resumes)
    if overlong:
        chunk.tallies, chunk.dropped_rows = _long_row(file, chunk.line_at(end - begin)), 1
    return chunk


def past_limit(file: File, place: str, problem: str) -> Counter[str]:
    """The tally that lists a row which is past a limit. Raises, unless such rows are skipped."""
    if not file.options.skips:
        raise file.error(f"{place}: {problem}; {keyword('errors', 'skip')} gets past it")
    return Counter({f"rows skipped ({file.name}: {place}: {problem})": 1})


def _too_long() -> str:
    return f"the row is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"


def _long_row(file: File, line: int) -> Counter[str]:
    return past_limit(file, f"line {line}", _too_long())


FindEnd = Callable[[memoryview], int]  # given a row part by part, says where in one it ends, or -1


class Window:
    """A view that slides over a file, for readers that must find the ends of rows in order."""

    def __init__(
        self,
        content: Content,
        blocks: Iterator[bytes | memoryview],
        offset: int | None = None,
        lines: int = 0,
    ) -> None:
        """`offset` and `lines` say where `blocks` begin, if not where the text does."""
        self._content, self._blocks = content, blocks
        self._offset, self._lines = content.start if offset is None else offset, lines
        self._stuck = False
        self.data = memoryview(b"")
        self.last = False  # nothing follows `data`

    @property
    def ended(self) -> bool:
        return self.last and not self.data

    @property
    def overlong(self) -> bool:
        """Whether it has grown past the limit, and still holds no whole row."""
        return self._stuck and len(self.data) > MAX_RECORD_BYTES

    def fill(self, size: int) -> None:
        """Read on to `size` bytes or the end; further if nothing was taken since the last call."""
        if self.overlong:
            raise self._content.file.error(f"line {self.line_at(0)}: {_too_long()}")
        if self._stuck:
            size = max(size, min(2 * len(self.data), MAX_RECORD_BYTES), len(self.data) + 1)
        self._stuck = True
        parts, held = [np.asarray(self.data)], len(self.data)
        while held < size and not self.last:
            block = next(self._blocks, None)
            self.last = block is None
            parts.append(np.frombuffer(block or b"", np.uint8))
            held += len(parts[-1])
        if len(parts) > 1:
            self.data = np.concatenate(parts).data

    def line_at(self, index: int) -> int:
        return self._lines + _core.count_line_ends(self.data[:index]) + 1

    def advance(self, size: int) -> None:
        """Passes over the first `size` bytes."""
        data, self.data = self.data[:size], self.data[size:]
        splits_crlf = bytes(data[-1:]) + bytes(self.data[:1]) == b"\r\n"
        self._lines += _core.count_line_ends(data) - splits_crlf
        self._offset += size
        self._stuck = not size

    def take(self, size: int) -> Chunk:
        """The first `size` bytes, which stay valid as the window moves on."""
        content = self._content
        chunk = Chunk(
            content.file,
            self.data[:size],
            self._offset.__add__,
            self.last and size == len(self.data),
            content.stored.progress(),
            content.take_tallies(),
            self._lines,
        )
        self.advance(size)
        return chunk

    def drop_row(self, find_end: FindEnd) -> Chunk:
        """Passes over a row that is past the limit, without holding it. The chunk lists it."""
        listed = _long_row(self._content.file, self.line_at(0))
        while (end := find_end(self.data)) < 0 and not self.last:
            self.advance(len(self.data))
            self._stuck = False
            self.fill(_MAX_KEPT_BYTES)
        self.advance(len(self.data) if end < 0 else end)
        chunk = self.take(0)
        chunk.tallies += listed
        chunk.dropped_rows, self._stuck = 1, False
        return chunk

    def chunks(
        self,
        whole_rows: Callable[[memoryview], int],
        chunk_bytes: int,
        row_end: Callable[[], FindEnd] | None = None,
    ) -> Iterator[Chunk]:
        """All that is left, cut where `whole_rows` says that the last whole row ends.

        With `row_end`, a row that is past the limit can be skipped.
        """
        while True:
            if row_end and self.overlong:
                yield self.drop_row(row_end())
            self.fill(chunk_bytes)
            size = whole_rows(self.data)
            if self.last:
                yield self.take(len(self.data))
                return
            if size:
                yield self.take(size)
