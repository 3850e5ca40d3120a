"""Counts as Arrow tables."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lexcount.counts import Counts, type_name
from lexcount.groups import Labelled
from lexcount.table import Ints, Strings, Table


def schema_of(results: Labelled) -> pa.Schema:
    sample = next(iter(results.values()), None)
    fields = [] if None in results else [("group", pa.large_string())]
    fields += [("type", pa.large_string()), ("count", pa.int64()), ("first_position", pa.int64())]
    if sample is not None and sample.ids is not None:
        fields += [("id", pa.int64()), ("bytes", pa.large_binary())]
    if sample is not None and sample.document_frequencies is not None:
        fields.append(("document_frequency", pa.int64()))
    return pa.schema(fields)


def record_batches(results: Labelled) -> Iterator[pa.RecordBatch]:
    """All rows, a bounded number at a time. Each batch lasts until the next is drawn."""
    schema = schema_of(results)
    for label, counts in results.items():
        for rows in counts.table.batches():
            columns = (
                [] if label is None else [_strings(_repeated(label, len(rows)), pa.large_string())]
            )
            columns += [_types(counts, rows), _ints(rows.frequencies), _ints(rows.first_positions)]
            if rows.ids is not None:
                columns += [_ints(rows.ids), _strings(rows.spellings, pa.large_binary())]
            if rows.document_frequencies is not None:
                columns.append(_ints(rows.document_frequencies))
            yield pa.RecordBatch.from_arrays(columns, schema=schema)


def to_arrow(results: Labelled) -> pa.Table:
    return pa.Table.from_batches(list(record_batches(results)), schema_of(results))


# pa.array would import pandas where it is installed, which takes longer than saving a book.
def _ints(values: Ints) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, buffer])


def _strings(strings: Strings, kind: pa.DataType) -> pa.Array:
    data, offsets = strings
    buffers = [
        None,
        pa.py_buffer(offsets - offsets[0]),
        pa.py_buffer(data[offsets[0] : offsets[-1]]),
    ]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def _repeated(label: str, times: int) -> Strings:
    spelling = label.encode()
    return Strings(np.frombuffer(spelling * times, np.uint8), len(spelling) * np.arange(times + 1))


def _types(counts: Counts, rows: Table) -> pa.Array:
    names = rows.spellings
    if counts.tokenizer.unit == "ids" and rows.ids is not None:
        return _ints(rows.ids).cast(pa.large_string())
    if rows.ids is not None:
        names = Strings.of([type_name(spelling).encode() for spelling in names.to_list()])
    return _strings(names, pa.large_string())
