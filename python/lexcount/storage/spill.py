"""Files for what does not fit in memory.

They have no name from the moment they are made, so no exit, not even `kill -9`, leaves one behind,
and no other user can open one.
"""

import mmap
import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.errors import LexcountError, keyword
from lexcount.machine import release_mapped_pages, scratch_folder

_WRITE_BYTES = 16 << 20  # Ctrl-C waits for no more
_BUFFER_BYTES = 1 << 20
_WORTH_STASHING = 4 << 20

Array = TypeVar("Array", bound=NDArray[Any])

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

    def stashed(self, values: Array) -> Array:
        """The same flat array, as a map of a file if it is large."""
        if values.nbytes < _WORTH_STASHING:
            return values
        write_all(file := self.new_file(), values.data.cast("B"))
        return cast(Array, map_file(file).view(values.dtype))

    def keep_open_for(self, owner: object) -> None:
        """The files that are open now stay so for as long as `owner` lives."""
        weakref.finalize(owner, self._files.pop_all().close)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Closes the files afterwards, and explains a failure to write them."""
        try:
            with self.explaining():
                yield
        except KeyboardInterrupt:
            # A thread may still be writing, and must not find another file under the same number.
            self.keep_open_for(self)
            raise
        finally:
            self._files.close()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.used or error.errno is None or isinstance(error, BrokenPipeError):
                raise
            raise LexcountError(
                f"cannot spill to {self._folder}: {error.strerror}; make room there, "
                f"name another folder with {keyword('spill_dir')}, or raise {keyword('memory')}"
            ) from error


def write_all(file: BinaryIO, data: bytes | bytearray | memoryview) -> None:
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


class Columns:
    """Builds columns a batch at a time: in memory while they are small, and then in files."""

    def __init__(self, memory_bytes: int, spill: SpillSpace) -> None:
        self._room, self._spill = memory_bytes, spill
        self._held: dict[Hashable, _core.GrowingBytes] = defaultdict(_core.GrowingBytes)
        self._sizes: dict[Hashable, int] = {}
        self._files: dict[Hashable, BinaryIO] = {}
        self._whole: dict[Hashable, NDArray[np.uint8]] = {}  # expected, or finished

    @property
    def spilled(self) -> bool:
        return bool(self._files)

    def expect(self, name: Hashable, n_bytes: int) -> None:
        """A column whose size is known need not grow, which costs more than filling it."""
        if n_bytes <= self._room:
            self._whole[name], self._room = np.empty(n_bytes, np.uint8), self._room - n_bytes

    def append(self, name: Hashable, values: NDArray[Any]) -> int:
        """Returns the column's size in bytes."""
        before = self._sizes.get(name, 0)
        self._sizes[name] = after = before + values.nbytes
        if name in self._whole:
            self._whole[name][before:after] = np.ascontiguousarray(values).view(np.uint8)
            return after
        held, data = self._held[name], np.ascontiguousarray(values).data
        if values.nbytes > max(self._room, _BUFFER_BYTES // 16):  # not worth copying first
            self._write()
            write_all(self._files[name], data.cast("B"))
        else:
            held.append(data)
            self._room -= values.nbytes
            if self._room < 0:
                self._write()
        return after

    def _write(self) -> None:
        for name, held in self._held.items():
            if name not in self._files:
                self._files[name] = self._spill.new_file()
            write_all(self._files[name], held.take().data)
        self._room = _BUFFER_BYTES

    def bytes(self, name: Hashable) -> NDArray[np.uint8]:
        """The finished column."""
        if self.spilled and name in self._held:
            self._write()
            return map_file(self._files[name])
        if name not in self._whole:
            self._whole[name] = self._held[name].take()
            del self._held[name]
        return np.frombuffer(self._whole[name].data.toreadonly(), np.uint8)

    def ints(self, name: Hashable) -> NDArray[np.int64]:
        return self.bytes(name).view(np.int64)


class Shelf:
    """Keeps Python objects in a spill file of its own, for as long as it lives."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._spill, self._lock = SpillSpace(folder), threading.Lock()
        with self._spill.explaining():
            self._file = self._spill.new_file()
        weakref.finalize(self, self._file.close)

    def put(self, value: object) -> tuple[int, int]:
        """Returns where it lies."""
        import pickle

        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with self._lock, self._spill.explaining():
            start = self._file.seek(0, os.SEEK_END)
            write_all(self._file, data)
        return start, len(data)

    def get(self, start: int, size: int) -> Any:
        import pickle

        with self._lock:
            self._file.seek(start)
            data = self._file.read(size)
        return pickle.loads(data)
