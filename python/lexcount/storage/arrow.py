"""Counts as Arrow tables."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.documents import DOCUMENTS_AT_ONCE, batches_by_group
from lexcount.data.groups import Labelled
from lexcount.data.scores import KINDS, Scores
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.errors import UsageError
from lexcount.printable import printable
from lexcount.storage.spill import release_pages
from lexcount.storage.stacked import BYTES_AT_ONCE, ROWS_AT_ONCE, StackedCounts

_TEXT = pa.large_string()
_KINDS = Strings.of([kind.encode() for kind in (*KINDS, "")])


def stack_of(results: Labelled) -> StackedCounts:
    if not results:
        raise UsageError("the input had no rows, so there are no groups to make a table of")
    if len(set(map(attrgetter("tokenizer.identity"), results.values()))) > 1:
        raise UsageError("groups that were counted by different tokenizers cannot share a table")
    return StackedCounts.of(results)


def counts_schema(stack: StackedCounts) -> pa.Schema:
    fields = [("group", _TEXT)] * stack.grouped
    fields += [("type", _TEXT), ("count", pa.int64()), ("first_position", pa.int64())]
    kind = pa.int64() if stack.tokenizer.ngram == 1 else pa.large_list(pa.int64())
    fields += [("id", kind), ("bytes", pa.large_binary())] * stack.has_ids
    return pa.schema(fields + [("document_frequency", pa.int64())] * stack.has_document_frequencies)


def counts_batches(stack: StackedCounts) -> Iterator[pa.RecordBatch]:
    schema, labels = counts_schema(stack), _Labels(stack)
    for groups, batch in stack.numbered():
        for start in range(0, len(batch), labels.rows_at_once):
            rows = batch.rows(start, start + labels.rows_at_once)
            columns = labels.columns(groups[start : start + len(rows)])
            columns += [_types(stack, rows), _ints(rows.frequencies), _ints(rows.first_positions)]
            if rows.ids is not None:
                columns += [_ids(rows.ids), _strings(rows.spellings, pa.large_binary())]
            if rows.document_frequencies is not None and stack.has_document_frequencies:
                columns.append(_ints(rows.document_frequencies))
            yield pa.RecordBatch.from_arrays(columns, schema=schema)


def to_arrow(results: Labelled) -> pa.Table:
    stack = stack_of(results)
    return pa.Table.from_batches(list(counts_batches(stack)), counts_schema(stack))


def documents_schema(stack: StackedCounts) -> pa.Schema:
    if stack.by_document is None:
        raise UsageError("these counts have no figures by document; count with documents=True")
    whole, fraction = pa.int64(), pa.float64()
    fields = [("group", _TEXT)] * stack.grouped
    fields += [("document", whole), ("tokens", whole), ("types", whole)]
    fields += [("file", _TEXT), ("row", whole), ("id", _TEXT), ("bytes", whole)]
    if all(table.score_sums is not None for table in stack.by_document):
        fields += [(name, fraction) for name in ("repetition", "order", "diversity")]
        fields += [("kind", _TEXT)]
    return pa.schema(fields)


def documents_batches(stack: StackedCounts) -> Iterator[pa.RecordBatch]:
    """One row a document. See docs/documents.md."""
    schema, labels = documents_schema(stack), _Labels(stack)
    size = min(labels.rows_at_once, DOCUMENTS_AT_ONCE)
    for groups, numbers, documents in batches_by_group(stack.by_document or (), size):
        tokens, types, n_bytes, positions = documents.figures.T
        files, rows = documents.files.locate(positions)
        columns = [*labels.columns(groups), *map(_ints, (numbers, tokens, types))]
        columns += [_text_or_null(documents.files.names.take(files)), _ints(rows)]
        columns += [_text_or_null(documents.ids), _ints(n_bytes)]
        if "kind" in schema.names and documents.score_sums is not None:
            _, *fractions, kinds = Scores.of(documents.score_sums)
            columns += map(_fractions, fractions)
            columns.append(_text_or_null(_KINDS.take(kinds)))
        yield pa.RecordBatch.from_arrays(columns, schema=schema)


def documents_table(results: Labelled) -> pa.Table:
    stack = stack_of(results)
    return pa.Table.from_batches(list(documents_batches(stack)), documents_schema(stack))


def ids_schema(counts: Mapping[str, Labelled]) -> pa.Schema:
    grouped = not any(None in groups for groups in counts.values())
    fields = [("tokenizer", _TEXT)] + [("group", _TEXT)] * grouped
    fields += [("id", pa.int64()), ("type", _TEXT), ("count", pa.int64())]
    return pa.schema([*fields, ("bytes", pa.large_binary())])


def ids_batches(
    counts: Mapping[str, Labelled], spellings: Mapping[str, Strings]
) -> Iterator[pa.RecordBatch]:
    """Every id in order, for each tokenizer and group. Both mappings are by tokenizer."""
    schema = ids_schema(counts)
    for name, groups in counts.items():
        types, raw = _names(spellings[name]), _strings(spellings[name], schema[-1].type)
        ids, same = _ints(np.arange(len(types))), _ints(np.zeros(len(types), np.int64))
        for label, own in groups.items():
            frequencies = np.zeros(len(ids), np.int64)
            frequencies[own.ids] = own.frequencies
            columns = [ids, types, _ints(frequencies), raw]
            labels = [
                text_array([printable(name)]),
                *[text_array([label or ""])] * (label is not None),
            ]
            step = min(4 * BYTES_AT_ONCE // (len(name) + len(label or "") + 1) + 1, ROWS_AT_ONCE)
            for start in range(0, len(ids), step):
                arrays = [one.take(same.slice(start, step)) for one in labels]
                arrays += [column.slice(start, step) for column in columns]
                yield pa.RecordBatch.from_arrays(arrays, schema=schema)
            if own.table.release:
                release_pages()


def ids_table(counts: Mapping[str, Labelled], spellings: Mapping[str, Strings]) -> pa.Table:
    return pa.Table.from_batches(list(ids_batches(counts, spellings)), ids_schema(counts))


def _text_or_null(strings: Strings) -> pa.Array:
    """Null for an empty string. Bytes that are not UTF-8, as in a binary id, are written \\xNN."""
    array = _strings(strings, _TEXT)
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        array = _names(strings)
    return _where(array, strings.offsets[1:] > strings.offsets[:-1])


def _fractions(values: NDArray[np.float64]) -> pa.Array:
    """Null for NaN."""
    array = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])
    return _where(array, ~np.isnan(values))


def _where(array: pa.Array, present: NDArray[np.bool_]) -> pa.Array:
    bits = pa.py_buffer(np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [bits, *array.buffers()[1:]])


class _Labels:
    def __init__(self, stack: StackedCounts) -> None:
        names = [label.encode() for label in stack.labels if label is not None]
        self._names = _strings(Strings.of(names), _TEXT) if stack.grouped else None
        longest = max(map(len, names), default=0) + 1
        self.rows_at_once = min(4 * BYTES_AT_ONCE // longest + 1, ROWS_AT_ONCE)

    def columns(self, groups: Ints) -> list[pa.Array]:
        return [] if self._names is None else [self._names.take(_ints(groups))]


# pa.array would import pandas where it is installed, which takes longer than saving a book.
def _ints(values: Ints) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, buffer])


def _ids(ids: Ints) -> pa.Array:
    if ids.ndim == 1:
        return _ints(ids)
    return pa.LargeListArray.from_arrays(
        _ints(ids.shape[1] * np.arange(len(ids) + 1)), _ints(ids.ravel())
    )


def joined_ids(lists: pa.Array, separator: str) -> pa.Array:
    import pyarrow.compute as pc

    return pc.binary_join(lists.cast(pa.large_list(_TEXT)), text_array([separator])[0])


def _strings(strings: Strings, kind: pa.DataType) -> pa.Array:
    data, offsets = strings
    parts = offsets - offsets[0], data[offsets[0] : offsets[-1]]
    return pa.Array.from_buffers(kind, len(offsets) - 1, [None, *map(pa.py_buffer, parts)])


def text_array(texts: list[str]) -> pa.Array:
    return _strings(Strings.of([text.encode() for text in texts]), _TEXT)


def _names(strings: Strings) -> pa.Array:
    return _strings(Strings(*_core.escape_invalid(*strings)), _TEXT)


def _types(stack: StackedCounts, rows: FrequencyTable) -> pa.Array:
    if rows.ids is None:
        return _strings(rows.spellings, _TEXT)
    if stack.tokenizer.unit == "ids":
        return (
            _ints(rows.ids).cast(_TEXT) if rows.ids.ndim == 1 else joined_ids(_ids(rows.ids), " ")
        )
    return _names(rows.spellings)
