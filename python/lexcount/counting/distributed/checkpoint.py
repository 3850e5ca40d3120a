"""A folder of counted shards, from which a count goes on after a crash.

A shard's file is named by a digest of all that its counts depend on. So a changed input or option
can never be mistaken for the old one, and only the shards that it touches are counted again.
"""

import hashlib
import json
import logging
import os
import pickle
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexcount import __version__
from lexcount.counting.collectors import SIZES, Segment
from lexcount.counting.distributed.shards import Shard, damaged_in, paths_of
from lexcount.counting.saved import open_counts
from lexcount.counting.spool import N_COLUMNS, Spool
from lexcount.counting.task import Task
from lexcount.data.documents import N_FIGURES, DocumentTable, Files
from lexcount.data.passages import PassageCollector
from lexcount.data.scores import N_SUMS
from lexcount.data.table import Strings
from lexcount.errors import InputError, LexcountError
from lexcount.output import replacing
from lexcount.parallel import for_each
from lexcount.sources.bytes.urls import version_of
from lexcount.sources.file import is_url
from lexcount.storage.saving import save_stack
from lexcount.storage.spill import map_file, release_pages
from lexcount.storage.stacked import StackedCounts

FORMAT_VERSION = 1
_WITHOUT = "-without-"
_LOOKUPS_AT_ONCE = 16
_BYTES_AT_ONCE = 4 << 20

_log = logging.getLogger("lexcount")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    def settle_shard_size(self, wanted: int | None, default: int) -> int:
        """Makes the folder. The first run's size holds, whatever machines the later ones have."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise LexcountError(
                f"cannot keep a checkpoint in {self.folder}: {error.strerror}"
            ) from None
        path, kept = self.folder / ".lexcount-checkpoint.json", None
        with suppress(OSError, ValueError, LookupError, TypeError):
            settings = json.loads(path.read_bytes())
            if settings["format_version"] > FORMAT_VERSION:
                raise InputError(f"{self.folder} is the checkpoint of a newer lexcount")
            kept = max(int(settings["shard_bytes"]), 1)
        size = wanted or kept or default
        if size != kept:
            with replacing(path, private=True) as file:
                file.write(
                    json.dumps({"format_version": FORMAT_VERSION, "shard_bytes": size}).encode()
                )
        return size

    def names_of(self, shards: list[Shard], task: Task) -> list[str]:
        """Also says how much of the work is done already."""
        paths = {path for shard in shards for stream in shard for path in paths_of(stream)}
        versions = {path: _version(path) for path in paths if not is_url(path)}
        urls = paths - versions.keys()
        for_each(lambda url: versions.update({url: _version(url)}), urls, _LOOKUPS_AT_ONCE)
        common = __version__, task.info.identity, task.documents, str(task.keep)
        names = [
            # A stream's repr has its bytes or rows, its labels and every option of reading.
            "shard-"
            + digest(
                common, task.scores, [(repr(s), [versions[p] for p in paths_of(s)]) for s in shard]
            )
            + _left_out(shard)
            for shard in shards
        ]
        inputs = {name.partition(_WITHOUT)[0] for name in names}
        found = {path.stem for path in self.folder.glob("shard-*.parquet")}
        if others := sum(name.partition(_WITHOUT)[0] not in inputs for name in found):
            _log.warning(
                f"{others:,} of the {len(found):,} shards in {self.folder} are not used: "
                "their inputs or options have changed"
            )
        if done := sum(name in found for name in names):
            _log.info(f"resuming: {done:,} of {len(names):,} shards are counted already")
        return names

    def holds(self, name: str, task: Task, with_spool: bool) -> bool:
        """Reads it through: a damaged shard is better counted again than found in the merge."""
        extras = ["documents"] * task.documents + ["tokens"] * with_spool
        try:
            for kind in extras:
                _load_arrays(self._path(name, kind), verify=True)
            with self.opened(name, task) as stack:
                deque(stack.batches, maxlen=0)
        except InputError:
            return False
        return True

    def save(self, name: str, stack: StackedCounts, spool: Spool | None) -> None:
        if stack.by_document is not None:
            _save_documents(self._path(name, "documents"), stack)
        if spool is not None:
            arrays: list[Any] = [
                array for parts, columns, _ in spool.segments for array in (parts, *columns)
            ]
            _save_arrays(self._path(name, "tokens"), spool.labels, arrays)
        save_stack(stack, self.folder / f"{name}.parquet", private=True)

    @contextmanager
    def opened(self, name: str, task: Task) -> Iterator[StackedCounts]:
        with open_counts(str(self.folder / f"{name}.parquet"), task.budget) as stack:
            if task.documents:
                files, tables = _load_documents(self._path(name, "documents"), task.scores)
                stack = replace(stack, by_document=tables, files=files)
            yield stack

    def spool(self, name: str) -> Spool:
        labels, arrays = _load_arrays(self._path(name, "tokens"))
        segments = []
        for start in range(0, len(arrays), N_COLUMNS + 1):
            parts, *columns = arrays[start : start + N_COLUMNS + 1]
            segments.append(Segment(parts.view(np.uint32).reshape(-1, SIZES + N_COLUMNS), columns))
        return Spool(labels, segments)

    def collectors(self, name: str) -> list[PassageCollector] | None:
        """Those that `save_collectors` wrote under this name, unless they are damaged."""
        with suppress(OSError, zlib.error), open(self._path(name, "collected"), "rb") as file:
            # A pickle can run code, so one that another user put here is not opened.
            if os.fstat(file.fileno()).st_uid == getattr(os, "getuid", int)():
                filled: list[PassageCollector] = pickle.loads(zlib.decompress(file.read()))
                return filled
        return None

    def save_collectors(self, name: str, filled: list[PassageCollector]) -> None:
        with replacing(self._path(name, "collected"), private=True) as file:
            file.write(zlib.compress(pickle.dumps(filled), 1))

    def _path(self, name: str, kind: str) -> Path:
        return self.folder / f".{name}.{kind}"


def _save_documents(path: Path, stack: StackedCounts) -> None:
    """The three arrays of the files, which the tables share, and then four for each table."""
    files, tables = stack.files, stack.by_document or ()
    assert files is not None
    arrays: list[Any] = [*files.names, files.starts]
    for table in tables:
        (data, offsets), sums = table.ids, table.score_sums
        arrays += [table.figures, data[offsets[0] : offsets[-1]], offsets]
        arrays.append(table.figures[:0] if sums is None else sums)
    _save_arrays(path, files.n_rows, arrays)


def _load_documents(path: Path, scores: bool) -> tuple[Files, list[DocumentTable]]:
    n_rows, (names, offsets, starts, *arrays) = _load_arrays(path)
    files = Files(Strings(names, offsets.view(np.int64)), starts.view(np.int64), n_rows)
    tables = []
    for start in range(0, len(arrays), 4):
        figures, bounds, sums = (arrays[start + i].view(np.int64) for i in (0, 2, 3))
        tables.append(
            DocumentTable(
                figures.reshape(-1, N_FIGURES),
                Strings(arrays[start + 1], bounds - bounds[0] if bounds[0] else bounds),
                sums.reshape(-1, N_SUMS) if scores else None,
                files,
                release_pages,
            )
        )
    return files, tables


def _save_arrays(path: Path, labels: object, arrays: Sequence[NDArray[Any]]) -> None:
    """A line of JSON, each array's bytes at a multiple of eight, and a checksum of all that."""

    def blocks() -> Iterator[bytes]:
        header = json.dumps([labels, [array.nbytes for array in arrays]]).encode()
        yield header + b" " * (-(len(header) + 1) % 8) + b"\n"
        for array in arrays:
            flat, step = array.reshape(-1), _BYTES_AT_ONCE // array.itemsize
            for start in range(0, len(flat), step):
                yield flat[start : start + step].tobytes()
                if len(flat) > step:
                    release_pages()
            yield bytes(-array.nbytes % 8)

    checksum = 0
    with replacing(path, private=True) as file:
        for block in blocks():
            file.write(block)
            checksum = zlib.crc32(block, checksum)
        file.write(checksum.to_bytes(4))


def _load_arrays(path: Path, verify: bool = False) -> tuple[Any, list[NDArray[np.uint8]]]:
    try:
        with open(path, "rb") as file:
            header, whole = file.readline(), map_file(file)
        if verify:
            checksum, covered = 0, whole[:-4]
            for start in range(0, len(covered), _BYTES_AT_ONCE):
                checksum = zlib.crc32(covered[start : start + _BYTES_AT_ONCE].data, checksum)
                release_pages()
            if checksum.to_bytes(4) != whole[-4:].tobytes():
                raise ValueError
        labels, sizes = json.loads(header)
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged") from None
    starts = accumulate((size + -size % 8 for size in sizes), initial=len(header))
    return labels, [whole[start : start + size] for start, size in zip(starts, sizes, strict=False)]


def _version(path: str) -> object:
    if is_url(path):
        return version_of(path) or os.urandom(16).hex()  # then it can never be trusted again
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    # Tools that restore a file's time of modification cannot restore its time of change.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _left_out(shard: Shard) -> str:
    """Ends the name of a shard that is counted again without its damaged files."""
    damaged = [damaged_in(stream) for stream in shard]
    return _WITHOUT + digest(damaged) if any(damaged) else ""
