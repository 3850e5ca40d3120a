"""Files for what does not fit in memory.

They have no name from the moment they are made, so no exit, not even `kill -9`, leaves one behind,
and no other user can open one.
"""

import mmap
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lexcount.errors import LexcountError
from lexcount.machine import release_mapped_pages, scratch_folder


class SpillSpace:
    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = folder
        self._files = ExitStack()
        self._lock = threading.Lock()

    def new_file(self) -> BinaryIO:
        import tempfile

        with self._lock:
            self._folder = self._folder or scratch_folder() or tempfile.gettempdir()
            return self._files.enter_context(tempfile.TemporaryFile(dir=self._folder, buffering=0))

    def new_descriptor(self) -> int:
        return self.new_file().fileno()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Closes the files afterwards, and explains a failure to write them."""
        try:
            with self._files:
                yield
        except OSError as error:
            if self._folder is None or error.errno is None or isinstance(error, BrokenPipeError):
                raise
            raise LexcountError(
                f"cannot spill to {self._folder}: {error.strerror}; "
                "make room there, name another folder with --spill-dir, or raise --memory"
            ) from error


def map_file(file: BinaryIO) -> tuple[NDArray[np.uint8], Callable[[], None]]:
    """The file's bytes, which outlast it, and a way to drop them from resident memory."""
    if os.fstat(file.fileno()).st_size == 0:
        return np.zeros(0, np.uint8), lambda: None
    mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.frombuffer(mapping, np.uint8), partial(release_mapped_pages, mapping)
