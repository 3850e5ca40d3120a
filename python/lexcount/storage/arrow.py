"""Counts as Arrow tables."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lexcount.data.groups import Labelled
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.errors import UsageError
from lexcount.storage.spill import release_pages
from lexcount.storage.stacked import BYTES_AT_ONCE, ROWS_AT_ONCE, StackedCounts

_TEXT = pa.large_string()


def stack_of(results: Labelled) -> StackedCounts:
    if not results:
        raise UsageError("the input had no rows, so there are no groups to make a table of")
    if len({counts.tokenizer.identity for counts in results.values()}) > 1:
        raise UsageError("groups that were counted by different tokenizers cannot share a table")
    return StackedCounts.of(results)


def counts_schema(stack: StackedCounts) -> pa.Schema:
    fields = [("group", _TEXT)] * stack.grouped
    fields += [("type", _TEXT), ("count", pa.int64()), ("first_position", pa.int64())]
    fields += [("id", pa.int64()), ("bytes", pa.large_binary())] * stack.has_ids
    return pa.schema(fields + [("document_frequency", pa.int64())] * stack.has_document_frequencies)


def counts_batches(stack: StackedCounts) -> Iterator[pa.RecordBatch]:
    schema, labels = counts_schema(stack), _Labels(stack)
    for groups, batch in stack.numbered():
        for start in range(0, len(batch), labels.rows_at_once):
            rows = batch.rows(start, start + labels.rows_at_once)
            columns = labels.columns(groups[start : start + len(rows)])
            columns += [_types(stack, rows), _ints(rows.frequencies), _ints(rows.first_positions)]
            if rows.ids is not None:
                columns += [_ints(rows.ids), _strings(rows.spellings, pa.large_binary())]
            if rows.document_frequencies is not None and stack.has_document_frequencies:
                columns.append(_ints(rows.document_frequencies))
            yield pa.RecordBatch.from_arrays(columns, schema=schema)


def to_arrow(results: Labelled) -> pa.Table:
    stack = stack_of(results)
    return pa.Table.from_batches(list(counts_batches(stack)), counts_schema(stack))


def documents_schema(stack: StackedCounts) -> pa.Schema:
    numbers = [(name, pa.int64()) for name in ("document", "tokens", "types")]
    return pa.schema([("group", _TEXT)] * stack.grouped + numbers)


def documents_batches(stack: StackedCounts) -> Iterator[pa.RecordBatch]:
    """One row a document: its group, its number in the group, its tokens and its types."""
    schema, labels = documents_schema(stack), _Labels(stack)
    held: list[tuple[Ints, ...]] = []
    rows, step = 0, labels.rows_at_once

    def joined() -> pa.RecordBatch:
        groups, *numbers = map(np.concatenate, zip(*held, strict=True))
        held.clear()
        release_pages()
        columns = [*labels.columns(groups), *map(_ints, numbers)]
        return pa.RecordBatch.from_arrays(columns, schema=schema)

    for group, (tokens, types) in enumerate(stack.by_document or ()):
        for start in range(0, len(tokens), step):
            span = slice(start, min(start + step, len(tokens)))
            numbers = np.arange(span.start, span.stop)
            held.append((np.full(len(numbers), group), numbers, tokens[span], types[span]))
            if (rows := rows + len(numbers)) >= step:
                yield joined()
                rows = 0
    if held:
        yield joined()


class _Labels:
    def __init__(self, stack: StackedCounts) -> None:
        names = [totals.group.encode() for totals in stack.totals if totals.group is not None]
        self._names = _strings(Strings.of(names), _TEXT) if stack.grouped else None
        longest = max(map(len, names), default=0) + 1
        self.rows_at_once = min(4 * BYTES_AT_ONCE // longest + 1, ROWS_AT_ONCE)

    def columns(self, groups: Ints) -> list[pa.Array]:
        return [] if self._names is None else [self._names.take(_ints(groups))]


# pa.array would import pandas where it is installed, which takes longer than saving a book.
def _ints(values: Ints) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, buffer])


def _strings(strings: Strings, kind: pa.DataType) -> pa.Array:
    data, offsets = strings
    parts = offsets - offsets[0], data[offsets[0] : offsets[-1]]
    return pa.Array.from_buffers(kind, len(offsets) - 1, [None, *map(pa.py_buffer, parts)])


def text_array(texts: list[str]) -> pa.Array:
    return _strings(Strings.of([text.encode() for text in texts]), _TEXT)


def _types(stack: StackedCounts, rows: FrequencyTable) -> pa.Array:
    if rows.ids is None:
        return _strings(rows.spellings, _TEXT)
    if stack.tokenizer.unit == "ids":
        return _ints(rows.ids).cast(_TEXT)
    # Groups repeat the same tokens, so each is named once.
    _, first, again = np.unique(rows.ids, return_index=True, return_inverse=True)
    names = [name.encode() for name in rows.spellings.take(first).names()]
    return _strings(Strings.of(names).take(again), _TEXT)
