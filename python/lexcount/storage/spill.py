"""Files for what does not fit in memory.

They have no name from the moment they are made, so no exit, not even `kill -9`, leaves one behind,
and no other user can open one.
"""

import mmap
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lexcount.errors import LexcountError
from lexcount.machine import release_mapped_pages, scratch_folder

_WRITE_BYTES = 16 << 20  # Ctrl-C waits for no more
_mappings: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
_mappings_lock = threading.Lock()


class SpillSpace:
    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = folder
        self._files = ExitStack()
        self._lock = threading.Lock()
        self.used = False

    def new_file(self) -> BinaryIO:
        import tempfile

        with self._lock:
            self.used = True
            self._folder = self._folder or scratch_folder() or tempfile.gettempdir()
            return self._files.enter_context(tempfile.TemporaryFile(dir=self._folder, buffering=0))

    def new_descriptor(self) -> int:
        return self.new_file().fileno()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Closes the files afterwards, and explains a failure to write them."""
        try:
            yield
        except KeyboardInterrupt:
            # A thread may still be writing, and must not find another file under the same number.
            weakref.finalize(self, self._files.pop_all().close)
            raise
        except OSError as error:
            if not self.used or error.errno is None or isinstance(error, BrokenPipeError):
                raise
            raise LexcountError(
                f"cannot spill to {self._folder}: {error.strerror}; "
                "make room there, name another folder with --spill-dir, or raise --memory"
            ) from error
        finally:
            self._files.close()


def write_all(file: BinaryIO, data: bytes | bytearray) -> None:
    """A spill file has no buffer, so one write may fall short."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest[:_WRITE_BYTES]) :]


def map_file(file: BinaryIO) -> NDArray[np.uint8]:
    """The file's bytes, which outlast it. Call `release_pages` while going through them."""
    if os.fstat(file.fileno()).st_size == 0:
        return np.zeros(0, np.uint8)
    mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with _mappings_lock:
        _mappings.add(mapping)
    return np.frombuffer(mapping, np.uint8)


def release_pages() -> None:
    """Drop from resident memory whatever has been read of the mapped files."""
    with _mappings_lock:
        for mapping in _mappings:
            release_mapped_pages(mapping)
