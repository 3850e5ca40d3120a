"""How a cap on memory is shared among threads and tables."""

from __future__ import annotations

import math
import os
import re
import sys
from dataclasses import dataclass, field, replace

from lexcount import _core
from lexcount.errors import InputError, LexcountError, UsageError, keyword
from lexcount.machine import available_cores, available_memory, peak_memory, resident_memory
from lexcount.parallel import check_threads

MIB = 1 << 20
MIN_MEMORY = 64 * MIB

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?)?b?\s*", re.IGNORECASE)
_INTERPRETER = 40 * MIB  # Python and NumPy
_ARROW = 60 * MIB  # loaded for tables and for saving
# A group's objects in Python: at most, and while it is only a view of columns and is being saved.
_BYTES_A_GROUP, _BYTES_A_VIEW = 1600, 800
_BUFFERS_A_THREAD = 16 * MIB  # text in hand, and records on their way to the merger
_MOST_KEPT_FOR_REUSE = 64 * MIB
_LEAST_A_THREAD = _BUFFERS_A_THREAD + 12 * MIB


class ProcessCap(int):
    """A cap on all of this process. A plain number leaves out what the caller already holds."""


def parse_size(size: int | str, name: str = "memory") -> int:
    """Bytes, from a number or from text such as "512M" or "1.5GB". Units are powers of 1,024."""
    if not (match := _SIZE.fullmatch(str(size))):
        raise UsageError(f"{keyword(name)}: {size!r} is not a size such as 512M or 4G")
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
    process_cap: int | None = None
    cap: float = math.inf  # as it was given

    @classmethod
    def of(
        cls,
        threads: int | None = None,
        memory: int | str | None = None,
        spill_folder: str | os.PathLike[str] | None = None,
        n_groups: int = 0,
    ) -> Budget:
        """All cores and half of the memory, unless told otherwise."""
        check_threads(threads)
        if spill_folder is not None and not os.path.isdir(spill_folder):
            raise UsageError(f"cannot spill to {spill_folder}: it is not a folder")
        memory = max(available_memory() // 2, MIN_MEMORY) if memory is None else memory
        usable = _usable(memory, n_groups * _BYTES_A_GROUP)
        threads = min(threads or available_cores(), usable // _LEAST_A_THREAD)
        spare = usable - threads * _BUFFERS_A_THREAD
        # Caches gain little past a hundred megabytes, and many threads must not multiply that.
        cache = min(spare // 4 // threads, max(6 * MIB, min(192 * MIB // threads, 96 * MIB)))
        # Caches are gone before the table is made. As they grow, they briefly take half again.
        shares = cache, spare // 3, spare // 6 // threads, spare // 4
        cap = int(memory) if isinstance(memory, ProcessCap) else None
        return cls(threads, *shares, spill_folder, process_cap=cap, cap=parse_size(memory))

    def halved(self) -> Budget:
        """For each of a pass and a merge that go on at once."""
        return self.divided(2)

    def divided(self, n: int) -> Budget:
        """For each of `n` counts that go on at once."""
        return replace(
            self,
            cache_bytes=self.cache_bytes // n,
            held_bytes=self.held_bytes // n,
            working_bytes=self.working_bytes // n,
            table_bytes=self.table_bytes // n,
        )

    def beside_groups(self, n_groups: int) -> Budget:
        """Groups cannot spill, so the table does so sooner. Refuses more than a cap can hold."""
        taken = n_groups * _BYTES_A_VIEW
        least = taken + _INTERPRETER + _ARROW + _LEAST_A_THREAD
        if self.process_cap and taken > MIB and least > self.process_cap:
            raise _too_little(least, f"{n_groups:,} groups")
        return replace(self, table_bytes=max(self.table_bytes - taken // 2, 0))

    def limit_spare_pages(self) -> None:
        """The engine keeps freed pages for reuse, and those count against a cap."""
        _core.limit_spare_pages(min(_MOST_KEPT_FOR_REUSE, self.table_bytes // 8))

    def require(self, n_bytes: int, what: str) -> None:
        """Refuse at once what cannot spill and would take over half of the cap."""
        if 2 * n_bytes > self.cap:
            raise _too_little(2 * n_bytes, what)

    def check(self) -> None:
        """Some things cannot spill. Rather than pass a cap on the process, stop."""
        if self.process_cap and resident_memory() > self.process_cap:
            raise LexcountError(
                f"this input needs more than {keyword('memory', f'{self.process_cap // MIB}M')}: "
                "a very long row, a wide compression window, or very many files or groups "
                "cannot spill to disk"
            )


def _too_little(needed: int, what: str) -> InputError:
    enough = f"{-(-needed // (64 * MIB)) * 64}M"
    return InputError(f"{what} need {keyword('memory', enough)} or more")


def _usable(memory: int | str, for_groups: int) -> int:
    if not isinstance(memory, ProcessCap):
        if (cap := parse_size(memory)) < MIN_MEMORY:
            raise UsageError(
                f"{keyword('memory')} must be at least {MIN_MEMORY // MIB}M, not {memory}"
            )
        return max(cap - _INTERPRETER - _ARROW - for_groups, _LEAST_A_THREAD)
    held = resident_memory() + for_groups
    taken = held + _ARROW // (2 if "pyarrow" in sys.modules else 1)
    if memory < (needed := taken + _LEAST_A_THREAD):
        least = -(-(needed + MIB) // (8 * MIB)) * 8
        first_use = ". If this was a vocabulary's first use, a second run needs less"
        raise UsageError(
            f"{keyword('memory')} must be at least {least}M here: Python, the tokenizer and the "
            f"list of files take {held // MIB}M, and counting and saving need the rest"
            + first_use
            * (peak_memory() > held + _LEAST_A_THREAD)
        )
    return memory - taken
