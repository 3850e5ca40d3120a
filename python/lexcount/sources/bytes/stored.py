"""The bytes of a file, URL or pipe, as stored."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from lexcount.machine import widen_pipe
from lexcount.sources.bytes import urls
from lexcount.sources.bytes.compression import decompress
from lexcount.sources.file import STDIN, File, is_url
from lexcount.sources.signatures import HEAD_BYTES


class BlockReader(io.RawIOBase):
    """Blocks of bytes as a file. A read is short only at the end."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block, self._used = blocks, b"", 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        if size < 0:
            return self.readall()
        parts = []
        while size and (self._used < len(self._block) or self._advance()):
            parts.append(self._block[self._used : self._used + size])
            self._used += len(parts[-1])
            size -= len(parts[-1])
        return b"".join(parts)

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def skip_zeros(self) -> bool:
        """Whether anything follows them."""
        while not (rest := self._block[self._used :].lstrip(b"\0")):
            if not self._advance():
                return False
        self._used = len(self._block) - len(rest)
        return True

    def _advance(self) -> bool:
        self._block, self._used = next(filter(None, self._blocks), b""), 0
        return bool(self._block)


class Stored(io.RawIOBase):
    """Reads in order, and keeps count. A failure is an InputError that names the file."""

    def __init__(self, file: File, source: Any, progress: Callable[[], int] | None = None) -> None:
        """`progress` stands in for this file's own, where it is stored as part of another."""
        self._file, self._source, self._progress = file, source, progress
        self.position = self._reported = 0
        self._ended = False
        self.head = self._unread = self._fetch(HEAD_BYTES)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        if size < 0:
            return self.readall()
        if not self._unread:
            return self._fetch(size)
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    readinto = BlockReader.readinto

    def progress(self) -> int:
        """Bytes read since the last call."""
        if self._progress:
            return self._progress()
        fresh, self._reported = self.position - self._reported, self.position
        return fresh

    def _fetch(self, size: int) -> bytes:
        parts, file = [], self._file
        with _naming(file):
            while size and not self._ended:
                part = self._source.read(size)
                self._ended = not part
                self.position += len(part)
                size -= len(part)
                parts.append(part)
            if file.stamp:
                file.require_unchanged(os.fstat(self._source.fileno()))
        if self._ended and self.position < (file.size or 0):
            raise file.shrank()
        return b"".join(parts)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        with urls.fetching(file.path) if is_url(file.path) else nullcontext():
            yield
    except OSError as error:
        raise file.unreadable(error) from None


@contextmanager
def _open_url(file: File) -> Iterator[Any]:
    with urls.open_url(file.path) as source:
        coding = getattr(source, "headers", {}).get("Content-Encoding", "").strip().lower()
        if coding in ("gzip", "x-gzip"):  # object stores send what they hold, whatever is asked
            yield BlockReader(decompress("gzip", Stored(file, source), file.error, 1 << 20))
        elif coding in ("br", "deflate", "compress"):
            raise file.error(f"the server sends it as {coding}; download it with curl --compressed")
        else:
            yield source


def _open(file: File) -> AbstractContextManager[Any]:
    if is_url(file.path):
        return _open_url(file)
    if file.path != STDIN:
        return open(file.path, "rb", buffering=0)
    if sys.stdin is None:
        raise file.error("it is closed")
    # A thread that waits in the buffered reader holds a lock that Python needs in order to exit.
    return nullcontext(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))


@contextmanager
def open_stored(file: File) -> Iterator[Stored]:
    with _naming(file):
        opened = _open(file)
    with opened as source:
        if file.size is None and not is_url(file.path):
            widen_pipe(source)
        yield Stored(file, source)


def read_range(file: File, offset: int, buffer: memoryview) -> None:
    """Fill `buffer` from a regular file. Unlike a memory map, this survives truncation."""
    try:
        with open(file.path, "rb", buffering=0) as source:
            source.seek(offset)
            while len(buffer):
                if not (count := source.readinto(buffer)):
                    raise file.shrank()
                buffer = buffer[count:]
            file.require_unchanged(os.fstat(source.fileno()))
    except OSError as error:
        raise file.unreadable(error) from None
