"""Reading saved counts, and refusing anything else with the reason."""

import os
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lexcount.counts import Counts
from lexcount.errors import InputError
from lexcount.groups import Labelled
from lexcount.storage.header import KEY, Header, Totals, decode_header
from lexcount.storage.spill import SpillSpace, map_file
from lexcount.table import BATCH_ROWS, Ints, Strings, Table

_MAX_MODEL_ID = 1 << 24


def holds_counts(path: str) -> bool:
    """Whether a Parquet file says that it is saved counts. A damaged one is left to its reader."""
    try:
        with open(path, "rb") as file:
            return KEY in (pq.read_metadata(file).metadata or {})
    except (OSError, pa.ArrowException):
        return False


def load_file(path: str | os.PathLike[str], memory_bytes: int, spill: SpillSpace) -> Labelled:
    """Columns that outgrow `memory_bytes` go to spill files, and are mapped from there."""
    name = os.fspath(path)
    try:
        file = open(name, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    with file:
        try:
            parquet = _open(file, name)
            header = decode_header(parquet.metadata.metadata[KEY], name)
            return _divide(_read_table(parquet, header, memory_bytes, spill), header)
        except (
            OSError,
            pa.ArrowException,
            ValueError,
            KeyError,
            TypeError,
            RecursionError,
        ) as error:
            if getattr(error, "errno", None):
                raise
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"{name}: these saved counts are damaged or altered: {cause}"
            ) from None


def _open(file: BinaryIO, name: str) -> pq.ParquetFile:
    opening, size = file.read(4), file.seek(0, os.SEEK_END)
    if not b"PAR1".startswith(opening):
        raise InputError(
            f"{name}: not saved counts: lexcount saves those as Parquet, and this is not"
        )
    file.seek(max(size - 4, 0))
    if size < 12 or file.read(4) != b"PAR1":
        raise InputError(f"{name}: the file is truncated: its end is missing")
    parquet = pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
    if KEY not in (parquet.metadata.metadata or {}):
        raise InputError(
            f"{name}: not saved counts: a foreign Parquet file, without lexcount's metadata"
        )
    return parquet


class _Column:
    """Bytes that are appended in memory, and move to a file when told to."""

    def __init__(self) -> None:
        self.held = bytearray()
        self._file: BinaryIO | None = None

    def append(self, values: np.ndarray) -> None:
        self.held += values.data

    def spill(self, space: SpillSpace) -> None:
        self._file = self._file or space.new_file()
        while self.held:
            del self.held[: self._file.write(self.held)]

    def finish(self) -> tuple[NDArray[np.uint8], Callable[[], None] | None]:
        if self._file:
            return map_file(self._file)
        return np.frombuffer(memoryview(self.held).toreadonly(), np.uint8), None


def _read_table(
    parquet: pq.ParquetFile, header: Header, memory_bytes: int, space: SpillSpace
) -> Table:
    if parquet.metadata.num_rows != sum(totals.types for totals in header.totals):
        raise ValueError("the number of rows is not that in the metadata")
    has_ids = header.tokenizer.unit in ("model", "ids")
    numbers = ["count", "first_position", *(["id"] if has_ids else [])]
    numbers += ["document_frequency"] * ("document_frequency" in parquet.schema_arrow.names)
    spelled = "bytes" if has_ids else "type"
    columns = {name: _Column() for name in (*numbers, "offsets", "data")}
    columns["offsets"].append(np.zeros(1, np.int64))
    size, spilling = 0, False
    for batch in parquet.iter_batches(BATCH_ROWS, columns=[*numbers, spelled], use_threads=False):
        if any(column.null_count for column in batch.columns):
            raise ValueError("a value is missing")
        for name in numbers:
            columns[name].append(_values(batch.column(name)))
        data, offsets = _spellings(batch.column(spelled))
        columns["offsets"].append(offsets[1:] - offsets[0] + size)
        columns["data"].append(data[offsets[0] : offsets[-1]])
        size += int(offsets[-1] - offsets[0])
        spilling = spilling or sum(len(column.held) for column in columns.values()) > memory_bytes
        for column in columns.values() if spilling else ():
            column.spill(space)

    finished = {name: column.finish() for name, column in columns.items()}
    ints = {name: finished[name][0].view(np.int64) for name in (*numbers, "offsets")}
    releases = [release for _, release in finished.values() if release]

    def release_all() -> None:
        for release in releases:
            release()

    return Table(
        ints["count"],
        ints["first_position"],
        Strings(finished["data"][0], ints["offsets"]),
        ints.get("id"),
        ints.get("document_frequency"),
        release_all if releases else None,
    )


def _values(column: pa.Array) -> Ints:
    if column.type != pa.int64():
        raise ValueError("a column of numbers has another type")
    return np.frombuffer(column.buffers()[1], np.int64, len(column), 8 * column.offset)


def _spellings(column: pa.Array) -> Strings:
    column.validate(full=True)
    if column.type not in (pa.large_string(), pa.large_binary()):
        column = column.cast(pa.large_binary())
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    return Strings(np.frombuffer(data or b"", np.uint8), bounds)


def _divide(whole: Table, header: Header) -> Labelled:
    bounds = pairwise(accumulate((totals.types for totals in header.totals), initial=0))
    results: Labelled = {}
    for totals, rows in zip(header.totals, bounds, strict=True):
        table = whole.rows(*rows)
        _check(table, totals, _MAX_MODEL_ID if header.tokenizer.unit == "model" else 1 << 32)
        sizes = totals.tokens, totals.documents, totals.bytes, totals.file_bytes
        results[totals.group] = Counts(table, header.tokenizer, *sizes, notes=header.notes)
    return results


def _check(table: Table, totals: Totals, id_limit: int) -> None:
    """Every law relies on these, so a table that another tool has edited must not pass."""
    tokens, ceiling = 0, totals.tokens
    for rows in filter(len, table.batches()):
        counts, first = rows.frequencies, rows.first_positions
        steps = np.diff(counts, prepend=ceiling)
        if counts[-1] < 1 or np.any(steps > 0) or np.any((steps[1:] == 0) & (np.diff(first) <= 0)):
            raise ValueError("the rows are not in rank order")
        if first.min() < 0 or first.max() >= totals.tokens:
            raise ValueError("a first position lies outside the text")
        if rows.ids is not None and not 0 <= rows.ids.min() <= rows.ids.max() < id_limit:
            raise ValueError("a token id is out of range")
        tokens, ceiling = tokens + int(counts.sum()), int(counts[-1])
    if tokens != totals.tokens:
        raise ValueError("the counts do not add up to the total in the metadata")
