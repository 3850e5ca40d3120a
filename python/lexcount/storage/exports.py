"""JSONL, CSV and TSV, for other tools. See docs/formats.md."""

import base64
import json
from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexcount.printable import printable
from lexcount.storage.arrow import text_array

_ROWS = 1 << 14
# Python's `splitlines` and JavaScript would break a line at some of these.
_JSON_ESCAPES = {c: f"\\u{c:04x}" for c in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


def export(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], suffix: str, file: BinaryIO
) -> None:
    delimiter = {".csv": ",", ".tsv": "\t"}.get(suffix)
    if delimiter:
        file.write((delimiter.join(schema.names) + "\n").encode())
    for batch in batches:
        for start in range(0, len(batch), _ROWS):
            columns = [_base64(column) for column in batch.slice(start, _ROWS).columns]
            if delimiter:
                _write_cells(schema.names, columns, delimiter, file)
            else:
                _write_objects(schema.names, columns, file)


def _base64(column: pa.Array) -> pa.Array:
    if column.type != pa.large_binary():
        return column
    return text_array([base64.b64encode(value).decode() for value in column.to_pylist()])


def _write_cells(names: list[str], columns: list[pa.Array], delimiter: str, file: BinaryIO) -> None:
    from pyarrow import csv

    cells = [column if column.type == pa.int64() else _inert(column) for column in columns]
    options = csv.WriteOptions(include_header=False, delimiter=delimiter)
    csv.write_csv(pa.RecordBatch.from_arrays(cells, names), file, options)


def _inert(column: pa.Array) -> pa.Array:
    """Cells that no spreadsheet takes for a formula and no terminal for a command."""
    column = _rewritten(column, r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]", printable)
    return _rewritten(column, r"^\p{Zs}*[=+\-@＝＋－＠]", "'".__add__)


def _write_objects(names: list[str], columns: list[pa.Array], file: BinaryIO) -> None:
    parts: list[pa.Array | str] = [""]
    for name, column in zip(names, columns, strict=True):
        opening = "{" if name == names[0] else ", "
        quote = "" if column.type == pa.int64() else '"'
        parts[-1] += f'{opening}"{name}": {quote}'
        if quote:
            column = _rewritten(column, r'["\\\p{Cc}\p{Zl}\p{Zp}]', _json_escaped)
        parts += [column.cast(pa.large_string()), quote]
    parts[-1] += "}\n"
    joined = (text_array([part])[0] if isinstance(part, str) else part for part in [*parts, ""])
    lines = pc.binary_join_element_wise(*joined)
    _, offsets, data = lines.buffers()
    file.write(data[: np.frombuffer(offsets, np.int64)[len(lines)]])


def _json_escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1].translate(_JSON_ESCAPES)


def _rewritten(column: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    """Few strings match, so only those go through Python."""
    matches = pc.match_substring_regex(column, pattern)
    if not matches.true_count:
        return column
    rewritten = [rewrite(text) for text in column.filter(matches).to_pylist()]
    return pc.replace_with_mask(column, matches, text_array(rewritten))
