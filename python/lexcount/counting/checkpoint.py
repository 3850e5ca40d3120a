"""A folder of counted shards, from which a count goes on after a crash.

A shard's file is named by a digest of all that its counts depend on. So a changed input or option
can never be mistaken for the old one, and only the shards that it touches are counted again.
"""

import hashlib
import json
import logging
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from lexcount import __version__
from lexcount.counting.saved import open_counts
from lexcount.counting.shards import Shard, paths_of
from lexcount.counting.task import Task
from lexcount.errors import InputError, LexcountError
from lexcount.output import replacing
from lexcount.parallel import for_each
from lexcount.sources.bytes.urls import version_of
from lexcount.sources.file import is_url
from lexcount.storage.saving import save_stack
from lexcount.storage.spill import map_file, release_pages
from lexcount.storage.stack import ROWS_AT_ONCE, ByDocument, Stack

FORMAT_VERSION = 1
_LOOKUPS_AT_ONCE = 16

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
        common = __version__, task.tokenizer.info.identity, task.documents
        names = [
            # A stream's repr has its bytes or rows, its labels and every option of reading.
            "shard-"
            + digest(common, [(repr(s), [versions[p] for p in paths_of(s)]) for s in shard])
            for shard in shards
        ]
        found = {path.stem for path in self.folder.glob("shard-*.parquet")}
        if others := len(found.difference(names)):
            _log.warning(
                f"{others:,} of the {len(found):,} shards in {self.folder} are not used: "
                "their inputs or options have changed"
            )
        if done := sum(name in found for name in names):
            _log.info(f"resuming: {done:,} of {len(names):,} shards are counted already")
        return names

    def holds(self, name: str, task: Task) -> bool:
        """Reads it through: a damaged shard is better counted again than found in the merge."""
        try:
            with self.opened(name, task) as stack:
                deque(stack.batches, maxlen=0)
        except InputError:
            return False
        return True

    def save(self, name: str, stack: Stack) -> None:
        if stack.by_document is not None:
            with replacing(self.folder / f".{name}.documents", private=True) as file:
                for tokens, types in stack.by_document:
                    for start in range(0, len(tokens), ROWS_AT_ONCE):
                        span = slice(start, start + ROWS_AT_ONCE)
                        file.write(np.column_stack([tokens[span], types[span]]).astype("<i8").data)
                        release_pages()
        save_stack(stack, self.folder / f"{name}.parquet", private=True)

    @contextmanager
    def opened(self, name: str, task: Task) -> Iterator[Stack]:
        with open_counts(str(self.folder / f"{name}.parquet"), task.budget) as stack:
            yield (
                replace(stack, by_document=self._documents(name, stack))
                if task.documents
                else stack
            )

    def _documents(self, name: str, stack: Stack) -> list[ByDocument]:
        path = self.folder / f".{name}.documents"
        bounds = list(accumulate((totals.documents for totals in stack.totals), initial=0))
        try:
            with open(path, "rb") as file:
                pairs = map_file(file).view("<i8").reshape(bounds[-1], 2)
        except (OSError, ValueError):
            raise InputError(f"{path} is missing or truncated") from None
        return [ByDocument(*pairs[start:stop].T) for start, stop in pairwise(bounds)]


def _version(path: str) -> object:
    if is_url(path):
        return version_of(path) or os.urandom(16).hex()  # then it can never be trusted again
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    # Tools that restore a file's time of modification cannot restore its time of change.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
