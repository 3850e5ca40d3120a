"""The bytes of a file, URL or pipe, as stored."""

import io
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any

from lexcount.errors import InputError
from lexcount.machine import widen_pipe
from lexcount.sources.bytes import urls
from lexcount.sources.file import STDIN, File, is_url
from lexcount.sources.signatures import HEAD_BYTES


class Stored(io.RawIOBase):
    """Reads in order, and keeps count. A failure is an InputError that names the file."""

    def __init__(self, file: File, source: IO[bytes]) -> None:
        self._file, self._source = file, source
        self._position = self._reported = 0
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

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def progress(self) -> int:
        """Bytes read since the last call."""
        fresh, self._reported = self._position - self._reported, self._position
        return fresh

    def _fetch(self, size: int) -> bytes:
        parts = []
        with _naming(self._file):
            while size and not self._ended:
                part = self._source.read(size)
                self._ended = not part
                self._position += len(part)
                size -= len(part)
                parts.append(part)
        if self._ended and self._position < (self._file.size or 0):
            raise self._file.shrank()
        return b"".join(parts)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if is_url(file.path):  # each protocol has errors of its own
            raise urls.failure(file.path, error) from None
        if isinstance(error, OSError):
            raise file.unreadable(error) from None
        raise


def _open(file: File) -> AbstractContextManager[IO[bytes]]:
    if is_url(file.path):
        return urls.open_url(file.path)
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
    except OSError as error:
        raise file.unreadable(error) from None
