"""Columns and tables in memory: Arrow, pandas, polars and Hugging Face datasets."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from lexcount.sources.batch import FindCut, Job
from lexcount.sources.file import File
from lexcount.sources.formats.arrow import MAX_ROWS, sliced_parts, wanted_columns
from lexcount.sources.formats.fields import column_for, no_such_field
from lexcount.sources.formats.records import record_parts
from lexcount.sources.formats.rows import Part, watched
from lexcount.sources.formats.strings import comes_from

_DATASET_ROWS = 4096

# Consecutive rows: an Arrow array or, where Arrow cannot hold them, a list of Python's objects.
Slices = Iterator[Any]


@dataclass(frozen=True)
class TableStream:
    table: Any
    file: File
    size = None

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        table, file = self.table, self.file
        if comes_from(table, "datasets"):
            table, file = _dataset_of(table, file)
        try:
            yield from watched(file, _parts(table, file, find_cut, chunk_bytes))
        except (pa.ArrowException, UnicodeError) as error:
            raise file.unreadable(error) from None


def _parts(table: Any, file: File, find_cut: FindCut, chunk_bytes: int) -> Iterator[Part]:
    if isinstance(table, Iterator) and not hasattr(table, "__arrow_c_stream__"):
        yield from record_parts(table, file, find_cut, chunk_bytes)
        return
    row = 0
    for rows in _slices(table, file):
        parts = record_parts if isinstance(rows, list) else sliced_parts
        yield from parts(rows, file, find_cut, chunk_bytes, row)
        row += len(rows)


def _dataset_of(given: Any, file: File) -> tuple[Any, File]:
    """The dataset behind a column, or else an iterator where only iterating gives the rows."""
    dataset, path = given, list[str]()
    while hasattr(dataset, "column_name"):
        path.insert(0, dataset.column_name)
        dataset = dataset.source
    transforms = getattr(dataset, "format", {}).get("type") == "custom"
    if transforms or dataset.features is None or (path and file.selection.required != ("text",)):
        return iter(given), file
    if path:
        file = replace(file, options=replace(file.options, field=".".join(path), id_field=None))
    return dataset, file


def _slices(table: Any, file: File) -> Slices:
    if comes_from(table, "datasets"):
        # `iter` honours a shuffle or a filter, which the dataset's own Arrow table does not.
        for part in table.with_format("arrow").iter(_DATASET_ROWS):
            yield from _slices(part, file)
    elif comes_from(table, "pandas"):
        yield from _pandas_slices(table, file)
    elif comes_from(table, "polars"):
        yield from _polars_slices(table, file)
    elif isinstance(table, pa.Array):
        yield table
    elif not hasattr(table, "__arrow_c_stream__"):
        yield pa.array(table)
    elif hasattr(table, "columns") or hasattr(table, "schema"):
        reader = pa.RecordBatchReader.from_stream(table)
        columns = wanted_columns(reader.schema, file)
        yield from (records.select(columns).to_struct_array() for records in reader)
    else:
        yield from pa.chunked_array(table).chunks


def _wanted(names: list[str], file: File) -> list[int]:
    """Only these columns are converted, so the others may hold anything."""
    found = {name: column_for(names, name) for name in file.selection.names}
    columns = {name: index for name, index in found.items() if index is not None}
    if name := file.selection.lacking(columns):
        raise no_such_field(file, name, names)
    return sorted(set(columns.values()))


def _records(names: list[str], columns: Iterable[list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _pandas_slices(table: Any, file: File) -> Slices:
    """A slice at a time, since columns of Python objects have to be copied."""
    names, columns = [], [table]
    if table.ndim == 2:
        wanted = _wanted([*map(str, table.columns)], file)
        names, columns = [str(table.columns[i]) for i in wanted], [table.iloc[:, i] for i in wanted]
    for start in range(0, len(table), MAX_ROWS):
        parts = [column.iloc[start : start + MAX_ROWS] for column in columns]
        try:
            # Each slice of dicts would have a type of its own, and lack the fields of the others.
            arrays = [pa.array(part) for part in parts]
            regular = not any(
                part.dtype == object and pa.types.is_nested(array.type)
                for part, array in zip(parts, arrays, strict=True)
            )
        except (pa.ArrowException, UnicodeError, OverflowError):
            regular = False
        if not regular:
            values = [part.tolist() for part in parts]
            yield _records(names, values) if names else values[0]
        elif names:
            yield from pa.Table.from_arrays(arrays, names).to_struct_array().chunks
        else:
            yield from getattr(arrays[0], "chunks", arrays)


def _polars_slices(table: Any, file: File) -> Slices:
    import polars

    is_column = isinstance(table, polars.Series)
    frames: Iterable[Any]
    if is_column:
        frames = [table.to_frame()]
    else:
        names = table.collect_schema().names()
        table = table.select(polars.nth(_wanted(names, file)))
        frames = [table]
        if isinstance(table, polars.LazyFrame):
            streams = hasattr(table, "collect_batches")
            frames = table.collect_batches(chunk_size=MAX_ROWS) if streams else [table.collect()]
    for part in (part for frame in frames for part in frame.iter_slices(MAX_ROWS)):
        if polars.Object in part.dtypes:
            yield part.to_series().to_list() if is_column else part.to_dicts()
            continue
        converted = part.to_arrow(compat_level=polars.CompatLevel.newest())  # with no copy
        yield from (converted.column(0) if is_column else converted.to_struct_array()).chunks
