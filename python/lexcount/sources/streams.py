"""The streams of files: one file of any format, a part of one, or a run of small files."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import InputError, UsageError, keyword
from lexcount.sources.batch import Batch, FindCut, Job, Stream, empty_batch, ready
from lexcount.sources.content import Content, open_content
from lexcount.sources.damage import guarded, is_damage
from lexcount.sources.discovery import pack_paths
from lexcount.sources.file import File, NotTextError
from lexcount.sources.formats import FORMATS
from lexcount.sources.formats.text import small_texts
from lexcount.sources.litter import PackedLayouts
from lexcount.sources.metadata import Describer

if TYPE_CHECKING:
    from lexcount.sources.bytes.archives import Allowance, ZipEntry
    from lexcount.sources.members import ArchiveReader

_MEMBER_COST = 1 << 12  # finding a member takes about as long as counting this many bytes
# Threads that inflate small members side by side spend their time handing over the GIL. It is
# faster for one to inflate while the others count.
_SMALL_MEMBER = 1 << 13
_SMALL_MEMBERS_TURN = threading.Lock()


def no_fields(subject: str, field: str) -> UsageError:
    return UsageError(
        f"{subject} no rows, and so no field {field!r}; leave out {keyword('field')}, "
        f"or say with {keyword('format')} how the rows are written"
    )


def _content_jobs(
    content: Content, find_cut: FindCut, chunk_bytes: int, span: range | None = None
) -> Iterator[Job]:
    file, format_ = content.file, FORMATS[content.format]
    if span is None and content.divisible and (file.size or 0) > chunk_bytes:
        span = range(file.size or 0)
    if not format_.rows and (keys := file.selection._replace(id_field=None).keys):
        raise UsageError(
            f"{file.name} is a {format_.title} file, so it has no field {keys[0]!r}; "
            f"its one field is 'file', and a {keyword('metadata')} table can give it others"
        )
    if not format_.rows and file.alone and file.options.field:
        raise no_fields(f"{file.name} is read as {format_.title}, which has", file.options.field[0])
    jobs: Iterator[Job] = format_.reader.jobs(content, span, find_cut, chunk_bytes)
    if span and span.start:
        return jobs
    return _tallying(file, content.format, jobs, content.is_sniffed)


def _tallying(
    file: File, format_: str, jobs: Iterator[Job], is_sniffed: bool = False
) -> Iterator[Job]:
    """The same jobs, of which the first says what file begins, and in what format."""

    def first(job: Job) -> Batch:
        batch = job()
        batch.formats, batch.files = {format_: 1}, lambda: [file.given_name]
        if is_sniffed:
            batch.tallies[f"files whose content showed them to be {FORMATS[format_].title}"] += 1
        return batch

    yield partial(first, next(jobs, empty_batch))
    yield from jobs


@dataclass(frozen=True)
class Naming:
    """How the members of a file are named and described, should it prove to be an archive."""

    given_name: str
    describer: Describer

    def reader(
        self, file: File, find_cut: FindCut, chunk_bytes: int, allowance: Allowance
    ) -> ArchiveReader:
        from lexcount.sources.members import ArchiveReader

        read = partial(_content_jobs, find_cut=find_cut, chunk_bytes=chunk_bytes)
        return ArchiveReader(file, self.given_name, self.describer, read, chunk_bytes, allowance)


@dataclass(frozen=True)
class FileStream:
    file: File
    naming: Naming
    span: range | None = None  # only these bytes of it

    @property
    def size(self) -> int | None:
        return self.file.size if self.span is None else len(self.span)

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        return guarded(self.file, self._jobs(find_cut, chunk_bytes), is_part=bool(self.span))

    def _jobs(self, find_cut: FindCut, chunk_bytes: int) -> Iterator[Job]:
        with open_content(self.file, chunk_bytes, archives=True) as content:
            if not content.archive:
                yield from _content_jobs(content, find_cut, chunk_bytes, self.span)
                return
            from lexcount.sources.bytes.archives import Allowance

            is_zip = content.archive == "zip" and content.in_place
            allowance = Allowance(
                self.file, lambda: (self.file.size or 0) if is_zip else content.stored.position
            )
            content.blocks = allowance.metered(content.blocks)
            yield from self.naming.reader(self.file, find_cut, chunk_bytes, allowance).jobs(content)

    def split(self, shard_bytes: int) -> Sequence[Stream]:
        span = self.span or range(self.file.size or 0)
        if len(span) <= shard_bytes:
            return [self]
        try:
            with open_content(self.file, archives=True) as content:
                return self.divided(content, shard_bytes) or [self]
        except InputError as error:
            if isinstance(error, NotTextError) or is_damage(error, self.file):
                return [self]  # reading will list it
            raise

    def divided(self, content: Content, shard_bytes: int) -> Sequence[Stream]:
        """Its parts, if it has any that can be read apart."""
        if not content.in_place or content.archive == "tar":
            return []
        if content.archive:
            return ZipMembers.runs(self.file, self.naming, shard_bytes)
        own_split = getattr(FORMATS[content.format].reader, "split", None)
        if own_split and self.span is None and (parts := own_split(content, shard_bytes)):
            return FilePart.each(self.file, content.format, parts)
        span = self.span or range(self.file.size or 0)
        starts = range(0, len(span) if content.divisible else 0, shard_bytes)
        return [replace(self, span=span[start : start + shard_bytes]) for start in starts]


@dataclass(frozen=True)
class FilePart:
    """A stream of a format's own making, such as row groups, under the rules for any file."""

    file: File
    format: str
    part: Stream
    is_first: bool

    @classmethod
    def each(
        cls, file: File, format_: str, parts: Sequence[Stream], first: bool = True
    ) -> list[FilePart]:
        return [cls(file, format_, part, first and not n) for n, part in enumerate(parts)]

    @property
    def size(self) -> int | None:
        return self.part.size

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        return guarded(self.file, self._jobs(find_cut, chunk_bytes), is_part=True)

    def _jobs(self, find_cut: FindCut, chunk_bytes: int) -> Iterator[Job]:
        jobs = self.part.jobs(find_cut, chunk_bytes)
        try:
            yield from _tallying(self.file, self.format, jobs) if self.is_first else jobs
        except InputError:
            self._require_unchanged()  # another version's rows may not fit the plan
            raise
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        try:
            self.file.require_unchanged(os.stat(self.file.path))
        except OSError as error:
            raise self.file.unreadable(error) from None

    def split(self, shard_bytes: int) -> Sequence[Stream]:
        parts = self.part.split(shard_bytes) if hasattr(self.part, "split") else [self.part]
        return self.each(self.file, self.format, parts, self.is_first)


@dataclass(frozen=True)
class ZipMembers:
    """A run of a local zip's members. Inflating is the serial part, so a zip is many of these."""

    file: File
    naming: Naming
    entries: list[ZipEntry]
    size: int

    @classmethod
    def runs(cls, file: File, naming: Naming, run_bytes: int) -> list[ZipMembers]:
        from lexcount.sources.bytes.archives import Allowance, open_zip, zip_entries

        with open_zip(file) as source:
            entries = zip_entries(source, file)
        layouts = PackedLayouts(file)
        for entry in entries:  # since a run sees only its own
            layouts.check(entry.name)
        sizes = np.array([entry.size for entry in entries], np.float64)
        Allowance(file, lambda: file.size or 0).spend(int(sizes.sum()))
        runs = np.cumsum(sizes + _MEMBER_COST) // run_bytes
        edges = [0, *(np.flatnonzero(np.diff(runs)) + 1).tolist(), len(entries)]
        packed = np.cumsum([0, *(entry.packed + 1 for entry in entries)]).tolist()
        stored = [(file.size or 0) * packed[edge] // max(packed[-1], 1) for edge in edges]
        return [
            cls(file, naming, entries[start:stop], after - before)
            for (start, stop), (before, after) in zip(
                pairwise(edges), pairwise(stored), strict=True
            )
        ]

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        return guarded(self.file, self._jobs(find_cut, chunk_bytes), is_part=True)

    def _jobs(self, find_cut: FindCut, chunk_bytes: int) -> Iterator[Job]:
        from lexcount.sources.bytes.archives import Allowance, open_zip

        allowance = Allowance(self.file, lambda: self.size, self.size / (self.file.size or 1))
        reader = self.naming.reader(self.file, find_cut, chunk_bytes, allowance)
        with open_zip(self.file) as source:
            jobs = reader.zip_jobs(self.file, source, self.entries, self.size)
            if sum(entry.size for entry in self.entries) >= _SMALL_MEMBER * len(self.entries):
                yield from jobs
                return
            while True:
                with _SMALL_MEMBERS_TURN:
                    job = next(jobs, None)
                if job is None:
                    return
                yield job


@dataclass(frozen=True, eq=False)
class SmallFiles:
    """Files said to be UTF-8 text or JSON Lines. One that proves unusual goes to a `FileStream`.

    Reading is the serial part here, so a folder is planned as many of these.
    """

    like: File  # what the files have in common
    paths: list[str]
    sizes: Ints
    labels: list[str] | None
    describer: Describer
    given: list[str] | None = None  # the paths as the user wrote them, where a worker needs others
    has_rows: bool = False

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        runs = np.cumsum(self.sizes) // chunk_bytes if self.size > 2 * chunk_bytes else [0]
        for start, stop in pairwise(
            [0, *(np.flatnonzero(np.diff(runs)) + 1).tolist(), len(self.paths)]
        ):
            for item in self._read(start, stop, find_cut):
                if isinstance(item, Batch):
                    yield ready(item)
                else:
                    file = self._file(start + item)
                    naming = Naming(file.path, self.describer)
                    yield from FileStream(file, naming).jobs(find_cut, chunk_bytes)

    def _file(self, index: int) -> File:
        label = None if self.labels is None else self.labels[index]
        path, given = self.paths[index], self.given[index] if self.given else None
        return replace(self.like, path=path, size=int(self.sizes[index]), label=label, given=given)

    def _read(self, start: int, stop: int, find_cut: FindCut) -> Iterable[Batch | int]:
        paths, sizes = self.paths[start:stop], self.sizes[start:stop]
        data = np.empty(sizes.sum(), np.uint8).data
        _core.read_small_files(pack_paths(paths), sizes, data)
        labels = self.labels and self.labels[start:stop]
        if self.has_rows:
            bounds = pairwise([0, *np.cumsum(sizes).tolist()])
            contents = [bytes(data[begin:end]) for begin, end in bounds]
            like = self._file(start)
            found = FORMATS["jsonl"].reader.small_files(like, contents, find_cut)
            if not found:
                return range(len(paths))
            batch, files = found
            batch.formats, batch.file_bytes = {"jsonl": len(paths)}, len(data)
            if labels:
                batch.label_files(labels, sizes, files)
            return [batch]
        return small_texts(
            data,
            sizes,
            sizes,
            labels,
            lambda index: self._file(start + index),
            lambda index: Path(paths[index]).read_bytes(),
            # Files of the kernel, as in /proc, claim to be empty and are not.
            unusual=np.flatnonzero(sizes == 0).tolist(),
        )
