"""Columns and tables in memory: Arrow, pandas, polars and Hugging Face datasets."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from lexcount.sources.batch import FindCut, Job
from lexcount.sources.file import File
from lexcount.sources.formats.arrow import MAX_ROWS, sliced_jobs, wanted_columns
from lexcount.sources.formats.fields import column_for, no_such_field
from lexcount.sources.formats.strings import comes_from

_DATASET_ROWS = 4096


@dataclass(frozen=True)
class TableStream:
    table: Any
    file: File
    size = None

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        table, file, row = self.table, self.file, 0
        while comes_from(table, "datasets") and hasattr(table, "column_name"):
            inner = f".{file.options.fields[0]}" if table is not self.table else ""
            file = replace(file, options=replace(file.options, field=table.column_name + inner))
            table = table.source
        try:
            for rows in _arrays(table, file):
                yield from sliced_jobs(rows, file, chunk_bytes, row)
                row += len(rows)
        except (pa.ArrowException, UnicodeError) as error:
            raise file.unreadable(error) from None


def _arrays(table: Any, file: File) -> Iterator[pa.Array]:
    if comes_from(table, "datasets"):
        # `iter` honours a shuffle or a filter, which the dataset's own Arrow table does not.
        for part in table.with_format("arrow").iter(_DATASET_ROWS):
            yield from _arrays(part, file)
    elif comes_from(table, "pandas"):
        yield from _pandas_arrays(table, file)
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


def _pandas_arrays(table: Any, file: File) -> Iterator[pa.Array]:
    """A slice at a time, since columns of Python objects have to be copied."""
    if table.ndim == 2:
        fields = [*filter(None, (file.options.fields[0], file.group_field))]
        names = [*map(str, table.columns)]
        columns = [column_for(names, field) for field in fields]
        if None in columns:
            raise no_such_field(file, fields[columns.index(None)], names)
        table = table.iloc[:, [*dict.fromkeys(columns)]]
    for start in range(0, len(table), MAX_ROWS):
        part = table.iloc[start : start + MAX_ROWS]
        converted = pa.array(part) if part.ndim == 1 else pa.Table.from_pandas(part, None, False)
        yield from _arrays(converted, file)
