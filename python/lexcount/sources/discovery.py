"""From the sources that a user names to an ordered list of files."""

import glob
import io
import os
import re
from collections import deque
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import InputError, UsageError
from lexcount.machine import available_cores
from lexcount.parallel import for_each
from lexcount.printable import printable
from lexcount.sources.bytes import urls
from lexcount.sources.file import STDIN, TELLING_SUFFIXES, is_url, public_name
from lexcount.sources.litter import find_litter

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


def discover(sources: Sources, skipped: list[str]) -> list[Found]:
    """Each file that is passed over is added to `skipped`, as "name: reason"."""
    names = _names(sources)
    sizes = _statuses(names)[:, 0]
    runs, start = [], 0
    for index in np.flatnonzero(sizes < 0).tolist():
        if found := _list(names[index], skipped):
            runs += [Found(names[start:index], sizes[start:index], named=True), found]
            start = index + 1
    runs.append(Found(names[start:], sizes[start:], named=True))
    return [run for run in runs if run.paths]


def pack_paths(paths: list[str]) -> bytes:
    return os.fsencode("\0".join([*paths, ""]))


def _statuses(paths: list[str]) -> Ints:
    """A row for each path: its size, or -1 unless it is a regular file; its device; its inode."""
    statuses = np.empty((len(paths), 3), np.int64)

    def look_up(start: int) -> None:
        run = slice(start, start + _PATHS_A_TASK)
        statuses[run] = _core.file_statuses(pack_paths(paths[run])).reshape(-1, 3)

    for_each(look_up, range(0, len(paths), _PATHS_A_TASK), min(available_cores(), _MAX_THREADS))
    if STDIN in paths:  # even if a file has that name
        statuses[paths.index(STDIN)] = -1, 0, 0
    return statuses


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


def _list(source: str, skipped: list[str]) -> Found | None:
    """The files in a folder or glob; None for a URL, pipe or device that is itself to be read."""
    if is_url(source):
        if (paths := urls.list_urls(source)) is None:
            return None
    elif source == STDIN:
        return None
    elif os.path.isdir(source):
        paths = _walk(source, set(), skipped)
    elif os.path.exists(source):
        return None
    elif (at_home := os.path.expanduser(source)) != source:
        return _list(at_home, skipped) or Found([at_home], _statuses([at_home])[:, 0], named=True)
    elif glob.escape(source) != source:
        paths = _match(source)
    else:
        try:
            os.stat(source)
        except OSError as error:
            raise InputError(f"{printable(source[:300])}: {error.strerror}") from None
        return None
    if not paths:
        raise InputError(f"{printable(public_name(source))}: no files found")
    paths.sort()
    return _each_once(_data_among(paths, source, skipped), skipped)


def _match(pattern: str) -> list[str]:
    paths = [*dict.fromkeys(glob.iglob(pattern, recursive=True))]
    irregular = compress(paths, (_statuses(paths)[:, 0] < 0).tolist())
    if not (folders := [*filter(os.path.isdir, irregular)]):
        return paths
    seen: set[tuple[int, int]] = set()
    inside = {path for folder in folders for path in _walk(folder, seen, [])}
    return [*inside.union(paths).difference(folders)]


def _data_among(paths: list[str], source: str, skipped: list[str]) -> list[str]:
    is_glob = bool(re.search(r"[*?[]", source)) and not os.path.isdir(source)
    # What the user spelled out is not litter, even if it is a folder called _temporary.
    top = re.sub(r"[^/\\]*[*?[].*", "", source, flags=re.S) if is_glob else source
    if not paths[0].startswith(top):  # fsspec may spell a URL its own way
        top = ""
    litter = find_litter(paths, top)
    if len(litter) == len(paths):
        if is_glob and os.path.basename(source).strip("*"):  # such as */README.md
            return paths
        first = f"{printable(public_name(paths[0]))} is {litter[paths[0]]}"
        raise InputError(
            f"{printable(public_name(source))}: no data found; {first}: name it to count it"
            + ", or many with a glob such as '**/README.md'" * (len(paths) > 1)
        )
    skipped += [f"{printable(public_name(path))}: {kind}" for path, kind in sorted(litter.items())]
    return [path for path in paths if path not in litter] if litter else paths


def _each_once(paths: list[str], skipped: list[str]) -> Found:
    """Of the names that links give one file, that which tells its format is kept, or the first."""
    statuses = _statuses(paths)
    inodes = np.sort(statuses[:, 2])
    repeated = np.isin(statuses[:, 2], inodes[1:][(inodes[1:] == inodes[:-1]) & (inodes[1:] != 0)])

    def preference(index: int) -> tuple[bool, bool]:
        suffix = paths[index].rpartition(".")[2].lower()
        return suffix not in TELLING_SUFFIXES, os.path.islink(paths[index])

    kept = np.ones(len(paths), bool)
    first: dict[bytes, int] = {}
    for index in sorted(np.flatnonzero(repeated).tolist(), key=preference):
        if (other := first.setdefault(statuses[index].tobytes(), index)) != index:
            kept[index] = False
            skipped.append(f"{printable(paths[index])}: the same file as {printable(paths[other])}")
    return Found(paths if kept.all() else [*compress(paths, kept)], statuses[kept, 0], named=False)


def _walk(top: str, seen: set[tuple[int, int]], skipped: list[str]) -> list[str]:
    """All but hidden files. Links are followed last, and no folder is entered twice."""
    folders = deque([top])
    files: list[str] = []
    while folders:
        folder = folders.pop()
        try:
            status = os.stat(folder)
            if status.st_ino and (status.st_dev, status.st_ino) in seen:
                skipped.append(f"{printable(folder)}: a link to a folder that is read anyway")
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
