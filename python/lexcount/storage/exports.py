"""JSONL, CSV and TSV, for other tools. See docs/formats.md."""

import base64
import json
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.printable import printable
from lexcount.storage.arrow import text_array

if TYPE_CHECKING:
    import regex

_ROWS = 1 << 14
# Python's `splitlines` and JavaScript would break a line at some of these.
_JSON_ESCAPES = {c: f"\\u{c:04x}" for c in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_JSON = json.JSONEncoder(ensure_ascii=False)


def export(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], suffix: str, file: BinaryIO
) -> None:
    cells = ["%" if kind == pa.int64() else '"%"' for kind in schema.types]
    if delimiter := {".csv": ",", ".tsv": "\t"}.get(suffix):
        file.write((delimiter.join(schema.names) + "\n").encode())
        line, escape = delimiter.join(cells), _inert
    else:
        members = (f'"{name}": {cell}' for name, cell in zip(schema.names, cells, strict=True))
        line, escape = "{" + ", ".join(members) + "}", _json_escaped
    frame = f"{line}\n".split("%")
    for batch in batches:
        for start in range(0, len(batch), _ROWS):
            rows = batch.slice(start, _ROWS)
            file.write(_core.format_rows([*map(_buffers, rows.columns)], frame, len(rows), escape))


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
