"""One block of memory for all threads' tokens, which then becomes the text without a second copy.

Fresh memory costs a third as much as tokenising what fills it, so `read` touches it only once.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints, Ranks
from lexcount.parallel import for_each
from lexcount.storage.spill import SpillSpace, map_file, write_all


class TokenBlock:
    """Parts lie in it in the order in which they came. Past `capacity` tokens it goes to a file."""

    def __init__(self, capacity: int, spill: SpillSpace) -> None:
        self._codes = np.empty(capacity, np.uint32)  # the system maps only what is written
        self._spill, self._lock = spill, threading.Lock()
        self._size = self._held = 0
        self._file: BinaryIO | None = None

    def append(self, codes: Ranks) -> int:
        """Returns where the codes begin."""
        with self._lock:
            start = self._size
            self._size += len(codes)
            if self._size > len(self._codes):
                self._file = self._file or self._spill.new_file()
                self._file.seek(4 * start)
                write_all(self._file, codes.data.cast("B"))
                return start
            self._held = self._size
        _core.write_codes(codes, self._codes, start)
        return start

    def seal(self) -> Ranks:
        """All the codes, which are writeable unless they are in the file."""
        codes, self._codes = self._codes, np.empty(0, np.uint32)
        codes.resize(self._held, refcheck=False)
        if self._file is None:
            return codes
        self._file.seek(0)
        write_all(self._file, codes.data.cast("B"))
        return map_file(self._file).view(np.uint32)


def rank_in_place(
    codes: Ranks, starts: Ints, sizes: Ints, ranks_of_codes: Sequence[Ranks], threads: int
) -> None:
    """Put the parts in order, where the i-th begins at `starts[i]` and has its own table of ranks.

    Parts came nearly in order, so few have to be set aside before another takes their place.
    """
    zero = np.zeros(1, np.int64)

    def parts() -> Iterator[tuple[int, Ranks, Ranks]]:
        aside: dict[int, Ranks] = {}
        by_start, place = np.argsort(starts)[::-1].tolist(), 0
        for part, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True)):
            own, target = codes[start : start + size], codes[place : place + size]
            while by_start and starts[other := by_start[-1]] < place + size:
                if by_start.pop() > part:
                    aside[other] = codes[starts[other] : starts[other] + sizes[other]].copy()
            source = aside.pop(part, None)
            if source is None:
                source = own if start == place else own.copy()
            yield part, source, target
            place += size

    def rank(item: tuple[int, Ranks, Ranks]) -> None:
        part, source, target = item
        size = sizes[part : part + 1]
        _core.renumber_ranges(source, ranks_of_codes[part], zero, size, target, zero)

    for_each(rank, parts(), threads)
