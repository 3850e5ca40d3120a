"""How a cap on memory is shared among threads and tables."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from lexcount.errors import UsageError
from lexcount.machine import available_cores, available_memory

MIB = 1 << 20
MIN_MEMORY = 64 * MIB
MAX_THREADS = 1024

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?)?b?\s*", re.IGNORECASE)
_INTERPRETER = 192 * MIB  # Python, NumPy, Arrow and a reader's buffers, at most
_BUFFERS_A_THREAD = 48 * MIB


def parse_size(size: int | str) -> int:
    """Bytes, from a number or from text such as "512M" or "1.5GB". Units are powers of 1,024."""
    if not (match := _SIZE.fullmatch(str(size))):
        raise UsageError(f"{size!r} is not a size such as 512M or 4G")
    return int(float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower()))


def _kernel() -> str:
    return os.environ.get("LEXCOUNT_KERNEL", "")


@dataclass(frozen=True)
class Budget:
    """Nothing here changes a result."""

    threads: int
    cache_bytes: int  # each thread's tables of pieces and types
    held_bytes: int  # partial counts, before they spill
    working_bytes: int  # each thread's tables while merging
    table_bytes: int  # the result, before it goes to disk
    spill_folder: str | os.PathLike[str] | None = None
    chunk_bytes: int = MIB  # of text in one job
    window_bytes: int = 32 << 10
    kernel: str = field(default_factory=_kernel)

    @classmethod
    def of(
        cls,
        threads: int | None = None,
        memory: int | str | None = None,
        spill_folder: str | os.PathLike[str] | None = None,
    ) -> Budget:
        """All cores and half of the memory, unless told otherwise."""
        if threads is not None and not 1 <= threads <= MAX_THREADS:
            raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        cap = max(available_memory() // 2, MIN_MEMORY) if memory is None else parse_size(memory)
        if cap < MIN_MEMORY:
            raise UsageError(f"memory must be at least 64M, not {memory}")
        if spill_folder is not None and not os.path.isdir(spill_folder):
            raise UsageError(f"cannot spill to {spill_folder}: it is not a folder")
        usable = cap - min(_INTERPRETER, cap * 3 // 4)
        threads = max(1, min(threads or available_cores(), usable // 4 // _BUFFERS_A_THREAD * 2))
        # Caches gain little past a hundred megabytes, and many threads must not multiply that.
        cache = min(usable // 4 // threads, max(16 * MIB, min(192 * MIB // threads, 96 * MIB)))
        return cls(threads, cache, usable // 3, usable // 6 // threads, usable // 4, spill_folder)
