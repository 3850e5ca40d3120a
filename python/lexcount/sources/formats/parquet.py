"""Parquet and Arrow files: each row is one document."""

import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa

from lexcount.data.counts import is_saved_counts
from lexcount.errors import InputError
from lexcount.sources.batch import FindCut, Job, empty_batch, ready
from lexcount.sources.content import Content
from lexcount.sources.file import File, one_line
from lexcount.sources.formats.arrow import (
    has_free_fields,
    paths_of,
    rows_in,
    select_arrow,
    size_of,
    sliced_parts,
    wanted_columns,
)
from lexcount.sources.formats.rows import Part, require_documents, unwatched, watched

_BUFFER_BYTES = 1 << 20
_FIRST_ROWS = 256
_MAX_STREAMS = 128  # each reads the file's footer anew


class _SavedCountsError(InputError):
    """The file holds no text, and is loaded rather than counted."""


@contextmanager
def _naming(file: File, format_: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise file.error(f"not a readable {format_.title()} file ({one_line(error)})") from None


def _open_parquet(source: Any) -> Any:
    from pyarrow import parquet

    # Unbuffered or pre-buffered reading would hold a whole row group in memory.
    return parquet.ParquetFile(
        source, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
    )


def _open_local(path: str) -> pa.NativeFile:
    return pa.OSFile(os.fsencode(path))


@dataclass(frozen=True)
class ParquetStream:
    """Consecutive row groups. They are decoded in order, so a file is planned as many of these."""

    file: File
    path: str  # the file, or a local copy of it
    groups: range
    rows: tuple[int, ...]  # the first row of each group, and the end
    size: int
    is_whole: bool = True  # only then can it tell what the file lacks

    @classmethod
    def whole(cls, file: File, path: str, size: int) -> "ParquetStream":
        with _naming(file, "parquet"), _open_local(path) as source:
            reader = _open_parquet(source)
            if is_saved_counts(reader):
                raise _SavedCountsError(
                    f"{file.name}: holds saved counts, which are a source only as a local, "
                    "uncompressed .parquet file; save them as one and name it"
                )
            wanted_columns(reader.schema_arrow, file)
            groups = range(reader.num_row_groups)
            counts = [reader.metadata.row_group(group).num_rows for group in groups]
        return cls(file, path, groups, (0, *accumulate(counts)), size)

    def _bytes_before(self, row: int) -> int:
        return self.size * (row - self.rows[0]) // max(self.rows[-1] - self.rows[0], 1)

    def split(self, shard_bytes: int) -> list["ParquetStream"]:
        if self.rows[0] == self.rows[-1]:
            return [self]
        shard_bytes = max(shard_bytes, self.size // _MAX_STREAMS)
        starts = [*map(self._bytes_before, self.rows)]
        edges = [0]
        for index in range(1, len(self.groups)):
            if starts[index] - starts[edges[-1]] >= shard_bytes:
                edges.append(index)
        if len(edges) == 1:
            return [self]
        shard = replace(self, is_whole=False)
        return [
            replace(
                shard,
                groups=self.groups[a:b],
                rows=self.rows[a : b + 1],
                size=starts[b] - starts[a],
            )
            for a, b in pairwise([*edges, len(self.groups)])
        ]

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        parts = self.parts(find_cut, chunk_bytes)
        yield from watched(self.file, parts) if self.is_whole else unwatched(parts)
        if self.rows[0] == self.rows[-1]:
            yield ready(empty_batch(self.file.labels, self.size))

    def parts(self, find_cut: FindCut | None, chunk_bytes: int) -> Iterator[Part]:
        file, row = self.file, self.rows[0]
        with _naming(file, "parquet"), _open_local(self.path) as source:
            reader = _open_parquet(source)
            schema = reader.schema_arrow
            columns = [schema.names[index] for index in wanted_columns(schema, file)]
            for records in _records(reader, self.groups, columns, chunk_bytes):
                stored = self._bytes_before(row + len(records)) - self._bytes_before(row)
                yield partial(select_arrow, records.to_struct_array(), file, find_cut, row, stored)
                row += len(records)
        if row != self.rows[-1]:
            raise file.error("it holds fewer or more rows than its footer says")


def _schema(content: Content) -> pa.Schema:
    """Of a file that is in place."""
    with _naming(content.file, content.format), _open_local(content.file.path) as source:
        if content.format == "parquet":
            return _open_parquet(source).schema_arrow
        return _open_arrow(content, source)[0]


def fields(content: Content) -> list[str]:
    return paths_of(_schema(content)) if content.in_place else []


def split(content: Content, shard_bytes: int) -> list[ParquetStream] | None:
    """Runs of row groups; None for saved counts, which are loaded whole."""
    file = content.file
    if content.format != "parquet":
        return None
    try:
        whole = ParquetStream.whole(file, file.path, file.size or 0)
    except _SavedCountsError:
        return None
    shards = whole.split(shard_bytes)
    may_skip_all = file.options.replaces and (file.selection.where or file.selection.by)
    if len(shards) > 1 and (may_skip_all or has_free_fields(_schema(content), file)):
        require_documents(file, whole.parts(None, _BUFFER_BYTES))
    return shards


def _records(
    reader: Any, groups: range, columns: list[str], chunk_bytes: int
) -> Iterator[pa.RecordBatch]:
    """Each batch is sized by the one before: the footer hides the size of shared values.

    The footer's figures by column are avoided, since pyarrow aborts if those are damaged.
    """
    step = 0
    for group in groups:
        details = reader.metadata.row_group(group)
        as_stored = rows_in(chunk_bytes, details.total_byte_size, details.num_rows)
        step = step or min(as_stored, _FIRST_ROWS)
        for records in reader.iter_batches(step, [group], columns, use_threads=False):
            yield records
            step = rows_in(chunk_bytes, size_of(records), len(records))
            reader.reader.set_batch_size(step)


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    file = content.file
    with _seekable(content) as (path, size):
        if content.format == "parquet":
            yield from ParquetStream.whole(file, path, size).jobs(find_cut, chunk_bytes)
            return
        yield from watched(file, _arrow_parts(content, path, find_cut, chunk_bytes))
        yield ready(empty_batch(file.labels, size))


def _open_arrow(
    content: Content, source: pa.NativeFile
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    if content.head.startswith(b"ARROW1"):
        reader = pa.ipc.open_file(source)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pa.ipc.open_stream(source)
    return reader.schema, iter(reader)


def _arrow_parts(
    content: Content, path: str, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Part]:
    file, row = content.file, 0
    with _naming(file, "arrow"), _open_local(path) as source:
        schema, batches = _open_arrow(content, source)
        columns = wanted_columns(schema, file)
        for records in batches:
            rows = records.select(columns).to_struct_array()
            rows.validate(full=True)  # nothing else checks the offsets that the file gave
            yield from sliced_parts(rows, file, find_cut, chunk_bytes, row)
            row += len(rows)


@contextmanager
def _seekable(content: Content) -> Iterator[tuple[str, int]]:
    """A local path and the size as stored. These formats begin at the end, so a stream is saved."""
    if content.in_place:
        yield content.file.path, content.file.size or 0
        return
    with tempfile.TemporaryDirectory(prefix="lexcount-") as folder:
        path = os.path.join(folder, "table")
        try:
            with open(path, "wb") as copy:
                copy.writelines(content.blocks)
        except OSError as error:
            raise content.file.error(f"cannot be copied to {folder}: {error.strerror}") from None
        yield path, content.stored.progress()
