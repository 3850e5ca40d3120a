"""Runs of small text files, read many to a batch."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lexcount import _core
from lexcount.sources.batch import Batch, FindCut, Job, ready
from lexcount.sources.discovery import pack_paths
from lexcount.sources.file import File
from lexcount.sources.signatures import OPENINGS
from lexcount.sources.streams import FileStream
from lexcount.table import Ints


@dataclass(frozen=True, eq=False)
class SmallFiles:
    """Files said to be UTF-8 text. One that proves unusual is handed to a `FileStream`.

    Reading is the serial part here, so a folder is planned as many of these.
    """

    like: File  # what the files have in common
    paths: list[str]
    sizes: Ints
    labels: list[str] | None

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        ends = np.cumsum(self.sizes)
        first = 0
        while first < len(self.paths):
            stop = int(
                np.searchsorted(ends, ends[first] - self.sizes[first] + chunk_bytes, "right")
            )
            batch = self._read(first, stop)
            if count := len(batch.offsets) - 1:
                yield ready(batch)
            first += count
            if first < stop or not count:
                yield from FileStream(self._file(first)).jobs(find_cut, chunk_bytes)
                first += 1

    def _file(self, index: int) -> File:
        label = None if self.labels is None else self.labels[index]
        return replace(self.like, path=self.paths[index], size=int(self.sizes[index]), label=label)

    def _read(self, first: int, stop: int) -> Batch:
        """As many of these files as are ordinary, from the first on."""
        options, sizes = self.like.options, self.sizes[first:stop]
        data = np.empty(sizes.sum(), np.uint8)
        paths = pack_paths(self.paths[first:stop])
        offsets = _core.read_small_files(
            paths, sizes, OPENINGS, options.strip_gutenberg, options.replaces, options.raw, data
        )
        count = len(offsets) - 1

        def invalid(offset: int) -> Exception:
            file = self._file(first + int(np.searchsorted(offsets, offset, "right")) - 1)
            stored = Path(file.path).read_bytes()
            return file.undecodable("utf-8", _core.find_invalid_utf8(stored))

        batch = Batch(data[: offsets[-1]], offsets, invalid=invalid)
        batch.file_bytes = int(sizes[:count].sum())
        if self.labels is not None:
            codes: dict[str, int] = {}
            groups = [codes.setdefault(name, len(codes)) for name in self.labels[first:][:count]]
            batch.labels, batch.groups = list(codes), np.array(groups, np.int64)
            batch.file_bytes = np.bincount(batch.groups, sizes[:count]).astype(np.int64).tolist()
        return batch
