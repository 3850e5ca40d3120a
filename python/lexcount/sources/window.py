"""A view that slides over a file of rows, for readers that must find the rows' ends in order."""

from collections.abc import Callable, Iterator

import numpy as np

from lexcount import _core
from lexcount.errors import InputError
from lexcount.sources.batch import MAX_RECORD_BYTES
from lexcount.sources.chunks import Chunk
from lexcount.sources.content import Content
from lexcount.sources.file import File


def long_row(file: File, place: str) -> InputError:
    return file.error(
        f"the row at {place} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"
    )


class Window:
    def __init__(self, content: Content, blocks: Iterator[bytes]) -> None:
        self._content, self._blocks = content, blocks
        self._offset, self._lines = content.start, 0
        self._stuck = False
        self.data = memoryview(b"")
        self.last = False  # nothing follows `data`

    def fill(self, size: int) -> None:
        """Read on to `size` bytes or the end; further if nothing was taken since the last call."""
        if self._stuck:
            if len(self.data) > MAX_RECORD_BYTES:
                raise long_row(self._content.file, f"line {self.line_at(0)}")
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

    def take(self, size: int) -> Chunk:
        """The first `size` bytes, which stay valid as the window moves on."""
        content = self._content
        data, self.data = self.data[:size], self.data[size:]
        chunk = Chunk(
            content.file,
            data,
            self._offset.__add__,
            self.last and not self.data,
            content.stored.progress(),
            content.take_tallies(),
            self._lines,
        )
        splits_crlf = bytes(data[-1:]) + bytes(self.data[:1]) == b"\r\n"
        self._lines += _core.count_line_ends(data) - splits_crlf
        self._offset += size
        self._stuck = not size
        return chunk

    def chunks(self, whole_rows: Callable[[memoryview], int], chunk_bytes: int) -> Iterator[Chunk]:
        """All that is left, cut where `whole_rows` says that the last whole row ends."""
        while True:
            self.fill(chunk_bytes)
            size = whole_rows(self.data)
            if self.last:
                yield self.take(len(self.data))
                return
            if size:
                yield self.take(size)
