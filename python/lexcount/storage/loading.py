"""Reading saved counts, and refusing anything else with the reason."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from operator import mul
from queue import SimpleQueue
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lexcount import _core
from lexcount.data.counts import SAVED_COUNTS_KEY, is_saved_counts
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.errors import InputError
from lexcount.parallel import read_ahead
from lexcount.storage.header import decode_header
from lexcount.storage.stacked import ROWS_AT_ONCE, StackedCounts

_MAX_MODEL_ID = 1 << 24
_MOST_THREADS = 4  # one takes the rows that they decode, and more would only wait for it
# The metadata of a million groups is past Arrow's usual limits.
_LIMITS = {"thrift_string_size_limit": (1 << 31) - 1, "thrift_container_size_limit": 1 << 26}


def holds_counts(path: str) -> bool:
    """Whether a Parquet file says that it is saved counts. Only a truncated one is an error."""
    try:
        with open(path, "rb") as file:
            if file.read(4) != b"PAR1":
                return False
            return is_saved_counts(_reader(_source(file, path)))
    except (OSError, pa.ArrowException, UnicodeDecodeError):
        return False


@contextmanager
def reading_counts(file: BinaryIO, name: str, threads: int) -> Iterator[StackedCounts]:
    """The batches are read and checked as they are drawn."""
    with _explaining(name):
        parquet = _reader(source := _source(file, name))
        if not is_saved_counts(parquet):
            raise InputError(
                f"{name}: not saved counts: a foreign Parquet file, without lexcount's metadata"
            )
        stack = decode_header(parquet.metadata.metadata[SAVED_COUNTS_KEY], name)
        if parquet.metadata.num_rows != sum(stack.totals.types.tolist()):
            raise ValueError("the number of rows is not that in the metadata")
        spread = "document_frequency" in parquet.schema_arrow.names
    stack = replace(stack, has_document_frequencies=spread, source=name)
    with closing(_rows(source, parquet, stack, min(threads, _MOST_THREADS))) as batches:
        yield replace(stack, batches=_checked(replace(stack, batches=batches), name))


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        pa.ArrowException,
        ValueError,
        LookupError,
        OverflowError,
        TypeError,
        RecursionError,
    ) as error:
        if getattr(error, "errno", None):
            raise InputError(f"{name}: {getattr(error, 'strerror', error)}") from None
        cause = " ".join(str(error).split())[:200]
        cause = f"{cause} is missing" if type(error) is KeyError else cause
        raise InputError(f"{name}: these saved counts are damaged or altered: {cause}") from None


def _source(file: BinaryIO, name: str) -> pa.NativeFile:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not b"PAR1".startswith(file.read(4)):
        raise InputError(
            f"{name}: not saved counts but a foreign file; only counts saved as .parquet load again"
        )
    file.seek(max(size - 4, 0))
    if size < 12 or file.read(4) != b"PAR1":
        raise InputError(f"{name}: not a readable Parquet file: it is truncated")
    return pa.PythonFile(file, "r")


def _reader(source: pa.NativeFile, metadata: pq.FileMetaData | None = None) -> pq.ParquetFile:
    """With `metadata`, the row groups are known to be small, and need no buffer."""
    settings = {"page_checksum_verification": True, "pre_buffer": False}
    buffer_size = 0 if metadata else 1 << 18
    return pq.ParquetFile(source, metadata=metadata, buffer_size=buffer_size, **settings, **_LIMITS)


def _rows(
    source: pa.NativeFile, parquet: pq.ParquetFile, stack: StackedCounts, threads: int
) -> Generator[FrequencyTable]:
    metadata, groups = parquet.metadata, range(parquet.num_row_groups)
    threads = min(threads, len(groups))
    # Another tool may have joined the row groups into ones that are too large to hold.
    if threads < 2 or any(metadata.row_group(n).num_rows > ROWS_AT_ONCE for n in groups):
        for group in groups:
            yield from _rows_of(parquet, group, stack)
        return
    # Reads take turns at the file, but opening a reader moves its position, so all open first.
    readers: SimpleQueue[pq.ParquetFile] = SimpleQueue()
    for _ in range(threads):
        readers.put(_reader(source, metadata))

    def decoded(group: int) -> list[FrequencyTable]:
        reader = readers.get()
        try:
            return [*_rows_of(reader, group, stack)]
        finally:
            readers.put(reader)

    with closing(read_ahead(decoded, groups, threads)) as found:
        for tables in found:
            yield from tables


def _rows_of(parquet: pq.ParquetFile, group: int, stack: StackedCounts) -> Iterator[FrequencyTable]:
    spelled = "bytes" if stack.has_ids else "type"
    numbers = ["count", "first_position"] + ["id"] * stack.has_ids
    numbers += ["document_frequency"] * stack.has_document_frequencies
    n = stack.tokenizer.ngram
    at_once = ROWS_AT_ONCE // max(n // 2, 1)
    for batch in parquet.iter_batches(at_once, [group], [*numbers, spelled], False):
        if any(column.null_count for column in batch.columns):
            raise ValueError("a value is missing")
        ints = {name: _values(batch.column(name), n if name == "id" else 1) for name in numbers}
        yield FrequencyTable(
            ints["count"],
            ints["first_position"],
            _spellings(batch.column(spelled)),
            ints.get("id"),
            ints.get("document_frequency"),
        )


def _values(column: pa.Array, n_in_a_row: int = 1) -> Ints:
    if n_in_a_row > 1:
        is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
        if not is_list or np.any(np.diff(column.offsets) != n_in_a_row) or column.values.null_count:
            raise ValueError(f"a row does not have {n_in_a_row} ids")
        return _values(column.flatten()).reshape(-1, n_in_a_row)
    if column.type != pa.int64():
        raise ValueError("a column of numbers has another type")
    return np.frombuffer(column.buffers()[1], np.int64, len(column), 8 * column.offset)


def _spellings(column: pa.Array) -> Strings:
    column.validate(full=True)
    wide = column.type in (pa.large_string(), pa.large_binary())
    if not (wide or column.type in (pa.string(), pa.binary())):
        raise ValueError("its types are not strings")
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64 if wide else np.int32, column.offset + len(column) + 1)
    return Strings(np.frombuffer(data or b"", np.uint8), bounds[column.offset :].astype(np.int64))


def _checked(stack: StackedCounts, name: str) -> Iterator[FrequencyTable]:
    """Every law relies on these, so a table that another tool has edited must not pass."""
    totals, id_limit = stack.totals, _MAX_MODEL_ID if stack.tokenizer.unit == "model" else 1 << 32
    with _explaining(name):
        left_out = [sum(map(mul, own.counts, own.types)) for own in stack.pruned or ()]
        in_rows = totals.tokens - np.array(left_out or 0, np.int64)
        check = _core.RankCheck(totals.types, totals.tokens, in_rows)
        for rows in stack.batches:
            check.add(rows.frequencies, rows.first_positions)
            if rows.ids is not None and not 0 <= rows.ids.min() <= rows.ids.max() < id_limit:
                raise ValueError("a token id is out of range")
            yield rows
        check.finish()
