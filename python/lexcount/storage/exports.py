"""JSONL, CSV and TSV, for other tools. See docs/formats.md."""

import base64
import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.parallel import in_order
from lexcount.printable import printable
from lexcount.storage.arrow import joined_ids, text_array

if TYPE_CHECKING:
    import regex

_ROWS = 1 << 14
_MOST_THREADS = 4  # one writes what they format, and more would only wait for it
_QUOTED = (pa.string(), pa.large_string(), pa.large_binary())
_NATIVE = (pa.int64(), pa.large_string(), pa.large_binary())
# Python's `splitlines` and JavaScript would break a line at some of these.
_JSON_ESCAPES = {c: f"\\u{c:04x}" for c in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_JSON = json.JSONEncoder(ensure_ascii=False)


def export(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], suffix: str, file: BinaryIO
) -> None:
    quotes = ['"' * (kind in _QUOTED) for kind in schema.types]
    if delimiter := {".csv": ",", ".tsv": "\t"}.get(suffix):
        names = (name if name.isidentifier() else f'"{_inert(name)}"' for name in schema.names)
        file.write((delimiter.join(names) + "\n").encode())
        openings, ending, escape, null = ["", *[delimiter] * (len(quotes) - 1)], "\n", _inert, ""
    else:
        openings = [
            f'{", " if n else "{"}"{_json_escaped(name)}": ' for n, name in enumerate(schema.names)
        ]
        ending, escape, null = "}\n", _json_escaped, "null"
    # The ids of an n-gram are an array in JSON, and else a cell with spaces between them.
    lists = [n for n, kind in enumerate(schema.types) if pa.types.is_large_list(kind)]
    before, after = list(quotes), list(quotes)
    for n in lists:
        before[n], after[n] = ('"', '"') if delimiter else ("[", "]")
    frame = [
        a + b + c for a, b, c in zip(["", *after], [*openings, ending], [*before, ""], strict=True)
    ]

    def lines_of(rows: pa.RecordBatch) -> bytes | memoryview:
        for n in lists:
            ids = joined_ids(rows[n], " " if delimiter else ", ")
            rows = rows.set_column(n, schema.names[n], ids)
        if all(own.type in _NATIVE and not own.null_count for own in rows.columns):
            return _core.format_rows([*map(_buffers, rows.columns)], frame, len(rows), escape).data
        return _formatted(rows, openings, ending, escape, null)

    slices = (own.slice(start, _ROWS) for own in batches for start in range(0, len(own), _ROWS))
    in_order(lines_of, file.write, slices, _MOST_THREADS)


def _formatted(
    rows: pa.RecordBatch, openings: list[str], ending: str, escape: Callable[[str], str], null: str
) -> bytes:
    """For fractions and missing values, which tables of counts never have."""
    import pyarrow.compute as pc

    parts: list[Any] = []
    for opening, column in zip(openings, rows.columns, strict=True):
        if column.type in _QUOTED and column.null_count < len(column):
            coded = column.dictionary_encode()
            texts = coded.dictionary.cast(pa.large_string())
            # No escaped text holds a line end.
            quoted = _core.format_rows([_buffers(texts)], ['"', '"\n'], len(texts), escape)
            cells = pc.split_pattern(text_array([str(quoted.data, "utf-8")]), "\n").flatten()
            column = cells.take(coded.indices)
        parts += [opening, column.cast(pa.string()).fill_null(null)]
    lines = pc.binary_join_element_wise(*parts, ending, "")
    return bytes(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _buffers(column: pa.Array) -> tuple[memoryview | None, Ints]:
    """(None, numbers), or the data and offsets of strings."""
    if column.type == pa.large_binary():
        column = text_array([base64.b64encode(value).decode() for value in column.to_pylist()])
    _, numbers, *data = column.buffers()
    values = np.frombuffer(numbers, np.int64, len(column) + len(data), 8 * column.offset)
    return memoryview(data[0] or b"") if data else None, values


def _inert(text: str) -> str:
    """A quoted cell that no spreadsheet takes for a formula and no terminal for a command."""
    hidden, formula = _dangers()
    text = printable(text) if hidden.search(text) else text
    return "'" * bool(formula.match(text)) + text.replace('"', '""')


@cache
def _dangers() -> tuple["regex.Pattern[str]", "regex.Pattern[str]"]:
    import regex

    return regex.compile(r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]"), regex.compile(r"\p{Zs}*[=+\-@＝＋－＠]")


def _json_escaped(text: str) -> str:
    return _JSON.encode(text)[1:-1].translate(_JSON_ESCAPES)
