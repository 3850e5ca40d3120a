"""What this process may use: cores, memory and a cache folder. Platform differences stop here."""

import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import IO

_CGROUP = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


@cache  # finding them takes longer than counting a page
def _cgroup_values(*names: str) -> list[list[str]]:
    """The fields of control files, in this process's cgroup and in each one above it."""
    folders = {"", controller := names[0].partition(".")[0]}
    with suppress(OSError):
        for line in _contents(_OWN_CGROUPS).splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                parts = path.split("/")[1:]
                folders.update(accumulate(parts, "{}/{}".format, initial=controllers))
    values = []
    for folder in folders:
        with suppress(OSError):
            values.append(" ".join(_contents(f"{_CGROUP}/{folder}/{n}") for n in names).split())
    return values


def _contents(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())


def available_cores() -> int:
    """Cores that the affinity mask and the cgroup's quota allow."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = _cgroup_values("cpu.max") + _cgroup_values("cpu.cfs_quota_us", "cpu.cfs_period_us")
    # No quota is "max" in version 2 of cgroups, and -1 in version 1.
    return min([cores, *(-(-int(q) // int(period)) for q, period in quotas if q.isdecimal())])


def available_memory() -> int:
    """Bytes of memory that the machine or the cgroup allows, whichever is less."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total)
    # Past memory.high a process is not killed, but slowed almost to a halt.
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = [limit for name in names for limit in _cgroup_values(name)]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(limit) for (limit,) in limits if limit != "max")])


def scratch_folder() -> str | None:
    """Where spill files go by default. /tmp is often memory, which would defeat their purpose."""
    return None if os.environ.get("TMPDIR") or not os.access("/var/tmp", os.W_OK) else "/var/tmp"


def release_mapped_pages(mapping: mmap.mmap) -> None:
    """Take a mapped file's pages out of this process's resident memory."""
    if sys.platform != "win32":
        mapping.madvise(mmap.MADV_DONTNEED)


def resident_memory() -> int:
    """Bytes that this process holds in memory. Off Linux, the most that it has held."""
    with suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as status:
        return int(status.read(100).split()[1]) * mmap.PAGESIZE
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().rss)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def peak_memory() -> int:
    """The most that this process has held. On Linux, `getrusage` would count its parent's too."""
    with suppress(OSError, IndexError):
        return int(_contents("/proc/self/status").split("VmHWM:")[1].split()[0]) << 10
    return resident_memory()


def return_freed_memory() -> None:
    """glibc keeps small freed blocks resident until it is asked to let them go."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def locking(descriptor: int) -> Iterator[bool]:
    """Lock an open file, even past its closing; yields False if it is locked already.

    A lock ends with its process. Windows needs none: it refuses to delete a file that is open.
    """
    if sys.platform == "win32":
        yield True
        return
    import fcntl

    copy, free = os.dup(descriptor), True
    try:
        try:
            fcntl.flock(copy, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems have no locks
            free = not isinstance(error, BlockingIOError)
        yield free
    finally:
        os.close(copy)


def widen_pipe(source: IO[bytes]) -> None:
    """With the usual 64 kB, its writer and its reader spend their time waking each other."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is no pipe, or the system allows no more
            fcntl.fcntl(source.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)


def cache_folder() -> Path:
    """Where rebuildable files go: `LEXCOUNT_CACHE`, else the user's cache folder."""
    if chosen := os.environ.get("LEXCOUNT_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "lexcount"
