"""From the sources that a user names to an ordered list of files."""

import glob
import io
import os
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import InputError, UsageError
from lexcount.machine import available_cores
from lexcount.printable import printable
from lexcount.sources.bytes import urls
from lexcount.sources.file import STDIN, is_url, public_name

Source = str | os.PathLike[str]
Sources = Source | Iterable[Source]

_PATHS_A_TASK = 4096
_MAX_THREADS = 16


class Found(NamedTuple):
    paths: list[str]
    sizes: Ints  # -1 for all but regular files
    named: bool  # rather than in a folder or matched by a glob


def expand(sources: Sources) -> list[str]:
    """Files and URLs in the order of the arguments; a folder or glob is sorted by path."""
    return [path for found in discover(sources, []) for path in found.paths]


def discover(sources: Sources, notes: list[str]) -> list[Found]:
    names = _names(sources)
    sizes = sizes_of(names)
    runs, start = [], 0
    for index in np.flatnonzero(sizes < 0).tolist():
        if found := _list(names[index], notes):
            runs += [Found(names[start:index], sizes[start:index], named=True), found]
            start = index + 1
    runs.append(Found(names[start:], sizes[start:], named=True))
    return [run for run in runs if run.paths]


def pack_paths(paths: list[str]) -> bytes:
    return os.fsencode("\0".join([*paths, ""]))


def sizes_of(paths: list[str]) -> Ints:
    """The size of each regular file, and -1 for anything else."""
    if len(paths) <= _PATHS_A_TASK:
        sizes = _core.file_sizes(pack_paths(paths))
    else:
        from concurrent.futures import ThreadPoolExecutor

        starts = range(0, len(paths), _PATHS_A_TASK)
        tasks = (pack_paths(paths[start : start + _PATHS_A_TASK]) for start in starts)
        with ThreadPoolExecutor(min(available_cores(), _MAX_THREADS)) as pool:
            sizes = np.concatenate([*pool.map(_core.file_sizes, tasks)])
    if STDIN in paths:  # even if a file has that name
        sizes[paths.index(STDIN)] = -1
    return sizes


def _names(sources: Sources) -> list[str]:
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes | io.IOBase)
    try:
        names = [*map(os.fsdecode, sources if several else [sources])]  # type: ignore[arg-type]
    except TypeError:
        raise UsageError("a source is a path or a URL; count_texts counts other objects") from None
    if not names:
        raise UsageError("no source was given")
    if names.count(STDIN) > 1:
        raise UsageError("standard input (-) can be read only once")
    if "\0" in "".join(names):
        raise UsageError("a path cannot hold a NUL character; count_texts counts strings")
    return names


def _found(paths: list[str], named: bool = False) -> Found:
    paths.sort()
    return Found(paths, sizes_of(paths), named)


def _list(source: str, notes: list[str]) -> Found | None:
    """The files in a folder or glob; None for a URL, pipe or device that is itself to be read."""
    found = None
    if is_url(source):
        if (listed := urls.list_urls(source)) is not None:
            found = _found(listed)
    elif source == STDIN:
        return None
    elif os.path.isdir(source):
        found = _found(_walk(source, set(), notes))
    elif os.path.exists(source):
        return None
    elif (at_home := os.path.expanduser(source)) != source:
        found = _list(at_home, notes) or _found([at_home], named=True)
    elif glob.escape(source) != source:
        found = _match(source)
    else:
        try:
            os.stat(source)
        except OSError as error:
            raise InputError(f"{printable(source[:300])}: {error.strerror}") from None
    if found and not found.paths:
        raise InputError(f"{printable(public_name(source))}: no files found")
    return found


def _match(pattern: str) -> Found:
    found = _found([*dict.fromkeys(glob.iglob(pattern, recursive=True))])
    irregular = (found.paths[index] for index in np.flatnonzero(found.sizes < 0))
    if not (folders := [*filter(os.path.isdir, irregular)]):
        return found
    seen: set[tuple[int, int]] = set()
    inside = {path for folder in folders for path in _walk(folder, seen, [])}
    return _found([*inside.union(found.paths).difference(folders)])


def _walk(top: str, seen: set[tuple[int, int]], notes: list[str]) -> list[str]:
    """All but hidden files. Links are followed last, and no folder is entered twice."""
    folders = deque([top])
    files: list[str] = []
    while folders:
        folder = folders.pop()
        try:
            status = os.stat(folder)
            if status.st_ino and (status.st_dev, status.st_ino) in seen:
                notes.append(f"skipped {printable(folder)}: a link to a folder that is read anyway")
                continue
            seen.add((status.st_dev, status.st_ino))
            inner: list[str] = []
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name[0] != ".":
                        (inner if entry.is_dir() else files).append(entry.path)
            for path in sorted(inner):
                (folders.appendleft if os.path.islink(path) else folders.append)(path)
        except OSError as error:
            raise InputError(f"{printable(error.filename or folder)}: {error.strerror}") from None
    return files
