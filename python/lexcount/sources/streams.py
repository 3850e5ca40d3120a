"""The streams of files: one file of any format, or a run of small text files."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import UsageError
from lexcount.sources.batch import Batch, FindCut, Job, Stream, empty_batch, ready
from lexcount.sources.content import Content, open_content
from lexcount.sources.discovery import pack_paths
from lexcount.sources.file import File, NotTextError
from lexcount.sources.formats import FORMATS
from lexcount.sources.signatures import OPENINGS


@dataclass(frozen=True)
class FileStream:
    file: File
    span: range | None = None  # only these bytes of it

    @property
    def size(self) -> int | None:
        return self.file.size if self.span is None else len(self.span)

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        try:
            with open_content(self.file, chunk_bytes) as content:
                yield from self._jobs(content, find_cut, chunk_bytes)
        except NotTextError as error:
            if self.file.named:
                raise
            skipped = empty_batch()
            skipped.tallies[f"files skipped ({error})"] = 1
            yield ready(skipped)

    def _jobs(self, content: Content, find_cut: FindCut, chunk_bytes: int) -> Iterator[Job]:
        span, size = self.span, self.file.size or 0
        if span is None and content.divisible and size > chunk_bytes:
            span = range(size)
        format_ = FORMATS[content.format]
        if not format_.rows and (keys := self.file.selection._replace(id_field=None).keys):
            raise UsageError(
                f"{self.file.name} is a {format_.title} file, so it has no field {keys[0]!r}; "
                "its one field is 'file', and a --metadata table can give it others"
            )
        jobs: Iterator[Job] = format_.reader.jobs(content, span, find_cut, chunk_bytes)
        return jobs

    def split(self, shard_bytes: int) -> Sequence[Stream]:
        span = self.span or range(self.file.size or 0)
        if len(span) <= shard_bytes:
            return [self]
        with suppress(NotTextError), open_content(self.file) as content:
            own_split = getattr(FORMATS[content.format].reader, "split", None)
            if own_split and content.in_place and self.span is None:
                streams: Sequence[Stream] | None = own_split(content, shard_bytes)
                if streams:
                    return streams
            if content.divisible:
                starts = range(0, len(span), shard_bytes)
                return [replace(self, span=span[start : start + shard_bytes]) for start in starts]
        return [self]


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
