"""CSV and TSV: each row is one document. We find where rows end, and pyarrow parses them."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pyarrow as pa
from pyarrow import csv

from lexcount import _core
from lexcount.sources.batch import BAD_ROWS, Batch, FindCut, Job, ready
from lexcount.sources.chunks import Chunk, Window
from lexcount.sources.content import Content
from lexcount.sources.file import File
from lexcount.sources.formats.arrow import arrow_batch
from lexcount.sources.formats.csv_header import Header, find_header, likeliest_names
from lexcount.sources.formats.fields import no_such_field

_HEAD_BYTES = 1 << 18
_QUOTED_CHARACTERS = 1000  # of a ragged row, to find its line by


@dataclass(frozen=True)
class _Dialect:
    header: Header
    quoted: bool
    columns: dict[str, str]  # the wanted fields, and pyarrow's names for them


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    file, window = content.file, Window(content, content.utf8())
    window.fill(_HEAD_BYTES)
    head = str(window.data[:_HEAD_BYTES], "utf-8", "surrogateescape")
    usual = "," if content.format == "csv" else "\t"
    if window.last and not head.strip():
        yield ready(window.take(len(window.data)).batch(b"", np.zeros(1, np.int64)))
        return
    header = find_header(head, file.options.fields[0], usual)
    if header is None:
        raise no_such_field(file, file.options.fields[0], likeliest_names(head, usual))
    columns = {}
    for field in filter(None, (file.options.fields[0], file.group_field)):
        if (index := header.column(field)) is None:
            raise no_such_field(file, field, header.names)
        columns[field] = str(index)
    header_bytes = len(head[: header.end].encode(errors="surrogateescape"))
    quoted = _is_quoted(content.format, window, header_bytes, header.delimiter)
    dialect = _Dialect(header, quoted, columns)
    yield ready(window.take(header_bytes).batch(b"", np.zeros(1, np.int64)))
    whole_rows = partial(_whole_rows, window, file, header) if quoted else _core.whole_lines_size
    for chunk in window.chunks(whole_rows, chunk_bytes):
        yield partial(_batch, chunk, dialect)


def _is_quoted(format_: str, window: Window, start: int, delimiter: str) -> bool:
    """Some TSV is quoted as CSV is. In the rest quotes are text, which soon breaks CSV's rules."""
    if format_ != "tsv":
        return format_ == "csv"
    _, misquoted, unclosed = _core.scan_csv(window.data[start:_HEAD_BYTES], delimiter)
    return misquoted < 0 and (unclosed < 0 or len(window.data) >= _HEAD_BYTES)


def _whole_rows(window: Window, file: File, header: Header, data: memoryview) -> int:
    whole, misquoted, unclosed = _core.scan_csv(data, header.delimiter)
    if misquoted >= 0 and not file.options.replaces:
        at, problem = misquoted, "a quoted cell goes on after its closing quote"
    elif unclosed >= 0 and window.last:
        at, problem = unclosed, "a quoted cell is never closed"
    else:
        return whole
    if header.delimiter == "\t":
        problem += "; if quotes are ordinary text in this file, use --format unquoted-tsv"
    elif at == misquoted:
        problem += "; --errors replace gets past it"
    raise file.error(f"line {window.line_at(at)}: {problem}")


def _batch(chunk: Chunk, dialect: _Dialect) -> Batch:
    text = chunk.text()
    if (
        bytes(text[:3]) == codecs.BOM_UTF8 or not text
    ):  # pyarrow drops the one and refuses the other
        text = memoryview(b"\n" + text)
    table = _parse(text, chunk, dialect, [*dict.fromkeys(dialect.columns.values())], chunk.tallies)
    rows = _rows(table, dialect)
    batch = arrow_batch(rows, chunk.file)
    if len(dialect.header.names) > 1 and not np.diff(batch.offsets).all():
        # Spreadsheets save a blank line as a row of empty cells.
        table = _parse(text, chunk, dialect, [], Counter())
        batch = arrow_batch(_rows(table, dialect).filter(_has_content(table)), chunk.file)
    batch.file_bytes, batch.tallies, batch.invalid = chunk.file_bytes, chunk.tallies, chunk.invalid
    return batch


def _rows(table: pa.Table, dialect: _Dialect) -> pa.StructArray:
    columns = [table[name].combine_chunks() for name in dialect.columns.values()]
    return pa.StructArray.from_arrays(columns, [*dialect.columns])


def _has_content(table: pa.Table) -> pa.BooleanArray:
    from pyarrow import compute

    lengths = reduce(compute.add, map(compute.binary_length, table.columns))
    return lengths.cast(pa.bool_()).combine_chunks()


def _parse(
    text: memoryview, chunk: Chunk, dialect: _Dialect, columns: list[str], tallies: Counter[str]
) -> pa.Table:
    """The named columns, or else all."""
    file, delimiter = chunk.file, dialect.header.delimiter
    names = [*map(str, range(len(dialect.header.names)))]
    ragged = []

    def on_ragged(row: csv.InvalidRow) -> str:
        if row.text.strip(f" \t{delimiter}"):
            if not file.options.replaces:
                ragged.append(row)
                return "error"
            tallies[BAD_ROWS] += 1
        return "skip"

    def parse(handler: Callable[[csv.InvalidRow], str] | None) -> pa.Table:
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=delimiter,
                quote_char=dialect.quoted and '"',
                newlines_in_values=dialect.quoted,
                invalid_row_handler=handler,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(columns or names, pa.binary()), include_columns=columns
            ),
        )

    with suppress(pa.ArrowInvalid):
        return parse(None)
    if _core.find_invalid_utf8(text) >= 0:  # pyarrow would fail to hand such a row to the handler
        raise chunk.invalid(0)
    try:
        return parse(on_ragged)
    except pa.ArrowInvalid as error:
        if not ragged:
            raise file.unreadable(error) from None
    row = ragged[0]
    ending = rb"(?![^\r\n])" if len(row.text) <= _QUOTED_CHARACTERS else b""
    opening = re.escape(row.text[:_QUOTED_CHARACTERS].encode())
    place = re.search(rb"(?<![^\r\n])" + opening + ending, chunk.data)
    raise file.error(
        f"line {chunk.line_at(place.start() if place else 0)} has {row.actual_columns} cells but "
        f"the header has {row.expected_columns}; --errors replace skips such rows"
    )
