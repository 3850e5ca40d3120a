"""Reading saved counts, and refusing anything else with the reason."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import mul
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lexcount.data.counts import SAVED_COUNTS_KEY, is_saved_counts
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.errors import InputError
from lexcount.storage.header import decode_header
from lexcount.storage.stacked import ROWS_AT_ONCE, StackedCounts

_MAX_MODEL_ID = 1 << 24
# The metadata of a million groups is past Arrow's usual limits.
_LIMITS = {"thrift_string_size_limit": (1 << 31) - 1, "thrift_container_size_limit": 1 << 26}


def holds_counts(path: str) -> bool:
    """Whether a Parquet file says that it is saved counts. Only a truncated one is an error."""
    try:
        with open(path, "rb") as file:
            if file.read(4) != b"PAR1":
                return False
            return is_saved_counts(_open(file, path))
    except (OSError, pa.ArrowException, UnicodeDecodeError):
        return False


@contextmanager
def reading_counts(file: BinaryIO, name: str) -> Iterator[StackedCounts]:
    """The batches are read and checked as they are drawn."""
    with _explaining(name):
        parquet = _open(file, name)
        if not is_saved_counts(parquet):
            raise InputError(
                f"{name}: not saved counts: a foreign Parquet file, without lexcount's metadata"
            )
        stack = decode_header(parquet.metadata.metadata[SAVED_COUNTS_KEY], name)
        if parquet.metadata.num_rows != sum(stack.totals.types.tolist()):
            raise ValueError("the number of rows is not that in the metadata")
        spread = "document_frequency" in parquet.schema_arrow.names
    stack = replace(stack, has_document_frequencies=spread, source=name)
    with parquet:
        yield replace(stack, batches=_checked(replace(stack, batches=_rows(parquet, stack)), name))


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


def _open(file: BinaryIO, name: str) -> pq.ParquetFile:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not b"PAR1".startswith(file.read(4)):
        raise InputError(
            f"{name}: not saved counts but a foreign file; only counts saved as .parquet load again"
        )
    file.seek(max(size - 4, 0))
    if size < 12 or file.read(4) != b"PAR1":
        raise InputError(f"{name}: not a readable Parquet file: it is truncated")
    return pq.ParquetFile(
        file, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 18, **_LIMITS
    )


def _rows(parquet: pq.ParquetFile, stack: StackedCounts) -> Iterator[FrequencyTable]:
    spelled = "bytes" if stack.has_ids else "type"
    numbers = ["count", "first_position"] + ["id"] * stack.has_ids
    numbers += ["document_frequency"] * stack.has_document_frequencies
    n = stack.tokenizer.ngram
    for group in range(parquet.num_row_groups):
        for batch in parquet.iter_batches(
            ROWS_AT_ONCE // max(n // 2, 1), [group], [*numbers, spelled], False
        ):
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
    tokens = stack.totals.tokens
    found = np.zeros_like(tokens)
    if stack.pruned:
        found += [sum(map(mul, own.counts, own.types)) for own in stack.pruned]
    id_limit = _MAX_MODEL_ID if stack.tokenizer.unit == "model" else 1 << 32
    before = -1, 0, 0  # the last row's group, count and first position
    with _explaining(name):
        for groups, rows in stack.numbered():
            counts, first = rows.frequencies, rows.first_positions
            opens, rises, moves = (
                np.diff(column, prepend=last)
                for column, last in zip((groups, counts, first), before, strict=True)
            )
            in_order = (rises < 0) | ((rises == 0) & (moves > 0)) | (opens != 0)
            if counts.min() < 1 or not in_order.all():
                raise ValueError("the rows are not in rank order")
            opens[0] = 1
            starts = np.flatnonzero(opens != 0)
            own = groups[starts]
            if first.min() < 0 or np.any(np.maximum.reduceat(first, starts) >= tokens[own]):
                raise ValueError("a first position lies outside the text")
            if rows.ids is not None and not 0 <= rows.ids.min() <= rows.ids.max() < id_limit:
                raise ValueError("a token id is out of range")
            found[own] += np.add.reduceat(counts, starts)
            before = groups[-1], counts[-1], first[-1]
            yield rows
        if np.any(found != tokens):
            raise ValueError("the counts do not add up to the total in the metadata")
