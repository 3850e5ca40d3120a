"""Writing tables: Parquet to load again, and JSONL, CSV and TSV for other tools."""

import base64
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from lexcount.errors import UsageError
from lexcount.groups import Labelled
from lexcount.output import replacing
from lexcount.storage.arrow import record_batches, schema_of
from lexcount.storage.header import KEY, encode_header
from lexcount.storage.suffixes import table_suffix
from lexcount.table import BATCH_ROWS

Batches = Iterable[pa.RecordBatch]


def save(results: Labelled, path: str | os.PathLike[str]) -> None:
    if not results:
        raise UsageError("there are no groups to save")
    schema = schema_of(results).with_metadata({KEY: encode_header(results)})
    _write(schema, record_batches(results), Path(path))


def save_documents(results: Labelled, path: str | os.PathLike[str]) -> None:
    """One row a document: its group, its number in the group, its tokens and its types."""
    names = ["document", "tokens", "types"]
    group = [] if None in results else [("group", pa.large_string())]
    schema = pa.schema(group + [(name, pa.int64()) for name in names])

    def batches() -> Iterator[pa.RecordBatch]:
        for label, counts in results.items():
            n = counts.n_documents
            columns = [np.arange(n), counts.document_tokens, counts.document_types]
            labels = [] if label is None else [pa.repeat(pa.scalar(label, pa.large_string()), n)]
            yield from pa.table(labels + columns, schema=schema).to_batches(BATCH_ROWS)

    _write(schema, batches(), Path(path))


def _write(schema: pa.Schema, batches: Batches, path: Path) -> None:
    write = _WRITERS[table_suffix(path)]
    with replacing(path) as file:
        write(schema, batches, file)


def _write_parquet(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    repeating = [name for name in ("group", "count", "document_frequency") if name in schema.names]
    with pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=repeating, write_page_checksum=True
    ) as writer:
        # Small groups share a row group, or the footer would outgrow the data.
        held: list[pa.RecordBatch] = []
        rows = 0
        for batch in batches:
            held.append(batch)
            if (rows := rows + len(batch)) >= BATCH_ROWS:
                writer.write_table(pa.Table.from_batches(held))
                held, rows = [], 0
        if rows:
            writer.write_table(pa.Table.from_batches(held))


def _write_jsonl(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    line = "{" + ", ".join(f'"{name}": %s' for name in schema.names) + "}\n"
    # Python's `splitlines` and JavaScript would break a line at these.
    escapes = {c: f"\\u{c:04x}" for c in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
    for batch in _sliced(batches):
        columns = [
            column.to_pylist() if column.type == pa.int64() else map(encode, _texts(column))
            for column in batch.columns
        ]
        text = "".join(map(line.__mod__, zip(*columns, strict=True)))
        file.write(
            (text if text.isascii() and "\x7f" not in text else text.translate(escapes)).encode()
        )


def _delimited(delimiter: str) -> Callable[[pa.Schema, Batches, BinaryIO], None]:
    def write(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
        import pyarrow.csv as csv

        file.write((delimiter.join(schema.names) + "\n").encode())
        options = csv.WriteOptions(include_header=False, delimiter=delimiter)
        for batch in _sliced(batches):
            columns = [c if c.type == pa.int64() else _inert(c) for c in batch.columns]
            csv.write_csv(pa.table(columns, schema.names), file, options)

    return write


def _sliced(batches: Batches, rows: int = 1 << 15) -> Iterator[pa.RecordBatch]:
    return (batch.slice(start, rows) for batch in batches for start in range(0, len(batch), rows))


def _texts(column: pa.Array) -> list[str]:
    values = column.to_pylist()
    return (
        [base64.b64encode(v).decode() for v in values]
        if column.type == pa.large_binary()
        else values
    )


def _inert(column: pa.Array) -> pa.Array:
    """Cells that no spreadsheet takes for a formula and no terminal for a command."""
    import pyarrow.compute as pc

    from lexcount.printable import printable

    if column.type == pa.large_binary():
        column = pa.array(_texts(column), pa.large_string())
    if pc.any(pc.match_substring_regex(column, r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]")).as_py():
        column = pa.array(map(printable, column.to_pylist()), pa.large_string())
    return pc.replace_substring_regex(column, r"^(\s*[=+\-@])", r"'\1")


_WRITERS = {
    ".parquet": _write_parquet,
    ".jsonl": _write_jsonl,
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
}
