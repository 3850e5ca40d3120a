"""An archive read as a folder: which of its members count, and the jobs that read them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import numpy as np

from lexcount.errors import InputError
from lexcount.printable import printable
from lexcount.sources.batch import Batch, Job, empty_batch, ready
from lexcount.sources.bytes.archives import (
    MAX_NESTING,
    MEMBER_BYTES,
    Allowance,
    Member,
    ZipEntry,
    open_zip,
    tar_members,
    zip_blocks,
    zip_entries,
)
from lexcount.sources.bytes.stored import BlockReader, Stored
from lexcount.sources.content import Content
from lexcount.sources.damage import guarded, is_damage, key_of, passed_over
from lexcount.sources.file import TELLING_SUFFIXES, File, UnavailableError
from lexcount.sources.formats.text import SMALL_BYTES, small_texts, takes_small_texts
from lexcount.sources.litter import PackedLayouts, litter_kind
from lexcount.sources.metadata import UNMATCHED, Describer

_ZIP_IN_MEMORY_BYTES = 16 << 20
_MOST_LISTED = 100
_MAX_BATCH_MEMBERS = 4096


def is_hidden(name: str) -> bool:
    return name.startswith(".") or "/." in name


@dataclass
class ArchiveReader:
    """Reads one source that is an archive, and the archives within it."""

    source: File
    given_name: str  # as the user wrote it; members are labelled by it on any machine
    describer: Describer
    read_content: Callable[[Content], Iterator[Job]]  # of any other file
    chunk_bytes: int
    allowance: Allowance
    n_skipped: int = 0

    def jobs(self, content: Content) -> Iterator[Job]:
        archive, progress = content.file, content.stored.progress
        if len(archive.archives) >= MAX_NESTING:
            raise self.source.error(f"archives nest in it deeper than the limit of {MAX_NESTING}")
        if content.archive == "tar":
            members = tar_members(content.blocks, archive)
            yield from self._member_jobs(archive, members, progress)
            yield ready(empty_batch(file_bytes=progress()))
        else:
            with _seekable(content) as source:
                entries = zip_entries(source, archive)
                self.allowance.spend(sum(entry.size for entry in entries))
                size = (archive.size or 0) if content.in_place else progress()
                yield from self.zip_jobs(archive, source, entries, size)

    def zip_jobs(
        self, archive: File, source: IO[bytes], entries: list[ZipEntry], size: int
    ) -> Iterator[Job]:
        """The members share the `size` bytes as stored by their packed sizes."""
        total, drawn, reported = sum(entry.packed for entry in entries), 0, 0

        def drawing(entry: ZipEntry) -> Iterator[bytes]:
            nonlocal drawn
            drawn += entry.packed
            return zip_blocks(source, entry, archive)

        def progress() -> int:
            nonlocal reported
            before, reported = reported, size * drawn // max(total, 1)
            return reported - before

        members = (
            Member(entry.name, entry.size, None if entry.is_link else partial(drawing, entry))
            for entry in entries
        )
        yield from self._member_jobs(archive, members, progress)
        if reported < size:
            yield ready(empty_batch(file_bytes=size - reported))

    def _member_jobs(
        self, archive: File, members: Iterable[Member], progress: Callable[[], int]
    ) -> Iterator[Job]:
        """Small members are gathered, so that a batch holds many as it does of a folder's."""
        small: list[tuple[str, bytes, File]] = []
        held, seen, layouts = 0, set(), PackedLayouts(archive)
        common = archive.member("")
        plain = takes_small_texts(common) and self.describer.is_idle and not archive.damaged
        for name, size, blocks in members:
            self.allowance.spend(MEMBER_BYTES)
            if is_hidden(name):
                continue
            layouts.check(name, blocks)
            kind = litter_kind(name) or ("a link or a device" if blocks is None else None)
            if kind or blocks is None or hash(name) in seen:
                yield self._skip(
                    f"{common.name}{printable(name)}: {kind or 'a second of that name'}"
                )
                continue
            seen.add(hash(name))  # a tar may have millions of long names
            file = common if plain else self._describe(archive.member(name))
            if isinstance(file, Batch):
                yield ready(file)
                continue
            telling = name.rpartition(".")[2].lower() in TELLING_SUFFIXES
            if size <= SMALL_BYTES and not telling and (plain or takes_small_texts(file)):
                try:
                    small.append((name, b"".join(blocks()), file))
                    held += size
                except Exception as error:
                    if not is_damage(error, archive.member(name)):
                        raise
                    yield from guarded(archive.member(name), _raising(error))
                if held < self.chunk_bytes and len(small) < _MAX_BATCH_MEMBERS:
                    continue
                blocks = None
            yield from self._small_jobs(archive, small, progress)
            small, held = [], 0
            if blocks:
                yield from self._file_jobs(_own(archive, name, file), blocks, progress)
        yield from self._small_jobs(archive, small, progress)

    def _describe(self, file: File) -> File | Batch:
        """The member with its own fields, or else an empty batch if it is not to be read."""
        if file.damaged and key_of(file.path) in file.damaged:
            return empty_batch()
        inner = file.path[len(self.source.member("").path) :]
        if described := self.describer.member(file, f"{self.given_name}/{inner}"):
            return described
        batch = empty_batch()
        batch.tallies[UNMATCHED] = 1
        return batch

    def _skip(self, message: str) -> Job:
        self.n_skipped += 1
        return passed_over(message if self.n_skipped <= _MOST_LISTED else None)

    def _small_jobs(
        self, archive: File, small: list[tuple[str, bytes, File]], progress: Callable[[], int]
    ) -> Iterator[Job]:
        if not small:
            return
        names, contents, files = zip(*small, strict=True)
        sizes = np.fromiter(map(len, contents), np.int64, len(contents))
        # What is stored of them together is shared out by their sizes.
        ends = np.cumsum(sizes + 1)
        stored = np.diff((ends / ends[-1] * progress()).astype(np.int64), prepend=0)

        def file_at(index: int) -> File:
            return _own(archive, names[index], files[index])

        labels = [file.label or "" for file in files] if archive.options.by else None
        data = bytearray().join(contents)
        for item in small_texts(data, sizes, stored, labels, file_at, contents.__getitem__):
            if isinstance(item, Batch):
                yield ready(item)
            else:
                once = iter([int(stored[item])])
                yield from self._file_jobs(
                    file_at(item), contents[item : item + 1].__iter__, partial(next, once, 0)
                )
                yield from (ready(empty_batch(file_bytes=rest)) for rest in once)  # it was skipped

    def _file_jobs(
        self, file: File, blocks: Callable[[], Iterator[bytes]], progress: Callable[[], int]
    ) -> Iterator[Job]:
        def jobs() -> Iterator[Job]:
            stored = Stored(file, BlockReader(blocks()), progress)
            content = Content(file, stored, self.chunk_bytes, archives=True)
            if content.compression:
                content.blocks = self.allowance.metered(content.blocks)
            yield from self.jobs(content) if content.archive else self.read_content(content)

        return guarded(file, jobs(), self._skip)


def _own(archive: File, name: str, file: File) -> File:
    """Members that need no describing share one File, until one of them has to be named."""
    return archive.member(name) if file.path.endswith("/") else file


def _raising(error: Exception) -> Iterator[Job]:
    yield from ()
    raise error


@contextmanager
def _seekable(content: Content) -> Iterator[IO[bytes]]:
    """A zip's directory is at its end, so one that comes as a stream is kept as it is."""
    file = content.file
    if content.in_place:
        with open_zip(file) as source:
            yield source
        return
    with tempfile.SpooledTemporaryFile(_ZIP_IN_MEMORY_BYTES, prefix="lexcount-") as copy:
        try:
            for block in content.blocks:
                copy.write(block)
        except OSError as error:
            problem = f"cannot be copied to {tempfile.gettempdir()}: {error.strerror}"
            raise UnavailableError(f"{file.name}: {problem}") from None
        yield copy


def first_members(content: Content) -> list[tuple[str, int]]:
    """The names and sizes of all of a local zip's members, or of the first few of a tar's."""
    if content.archive == "tar":
        blocks = islice(content.blocks, 4096)  # of 4 kB, when a file is only looked into
        listed: list[tuple[str, int]] = []
        with suppress(InputError):  # reading will report any damage
            listed.extend(islice(((m.name, m.size) for m in tar_members(blocks, content.file)), 20))
    else:
        with _seekable(content) as source:
            listed = [(entry.name, entry.size) for entry in zip_entries(source, content.file)]
    return [(name, size) for name, size in listed if not (is_hidden(name) or litter_kind(name))]
