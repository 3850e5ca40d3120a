"""Writing tables: Parquet to load again, or an export for other tools."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from lexcount.data.counts import SAVED_COUNTS_KEY
from lexcount.data.groups import Labelled
from lexcount.data.table import Strings
from lexcount.output import replacing
from lexcount.parallel import in_order
from lexcount.storage import arrow
from lexcount.storage.header import encode_header
from lexcount.storage.stacked import ROWS_AT_ONCE, StackedCounts
from lexcount.storage.suffixes import table_suffix

_REPEATING = ("group", "count", "document_frequency", "file", "kind", "tokenizer")
_RISING = ("first_position", "document", "row")


def save_counts(results: Labelled, path: str | os.PathLike[str]) -> None:
    save_stack(arrow.stack_of(results), path)


def save_stack(stack: StackedCounts, path: str | os.PathLike[str], private: bool = False) -> None:
    schema, batches = arrow.counts_schema(stack), arrow.counts_batches(stack)
    _write(schema, batches, Path(path), {SAVED_COUNTS_KEY: encode_header(stack)}, private)


def save_documents(results: Labelled, path: str | os.PathLike[str]) -> None:
    stack = arrow.stack_of(results)
    _write(arrow.documents_schema(stack), arrow.documents_batches(stack), Path(path), {}, False)


def save_ids(
    counts: Mapping[str, Labelled], spellings: Mapping[str, Strings], path: str | os.PathLike[str]
) -> None:
    _write(arrow.ids_schema(counts), arrow.ids_batches(counts, spellings), Path(path), {}, False)


def save_table(table: pa.Table, path: str | os.PathLike[str]) -> None:
    _write(table.schema, table.to_batches(ROWS_AT_ONCE), Path(path), {}, False)


def _write(
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    path: Path,
    metadata: dict[bytes, bytes],
    private: bool,
) -> None:
    suffix = table_suffix(path)
    with replacing(path, private=private) as file:
        if suffix == ".parquet":
            _write_parquet(schema, batches, metadata, file)
        else:
            from lexcount.storage.exports import export

            export(schema, batches, suffix, file)


def _write_parquet(
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    metadata: dict[bytes, bytes],
    file: BinaryIO,
) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name in _REPEATING],
        column_encoding={name: "DELTA_BINARY_PACKED" for name in schema.names if name in _RISING},
        write_statistics=[name for name in schema.names if name in _REPEATING],
        write_page_checksum=True,
        write_batch_size=ROWS_AT_ONCE,
        store_schema=False,
    ) as writer:
        in_order(lambda batch: batch, writer.write_batch, batches, 3)
        # Last, so that no failure above can leave a file that passes for whole.
        writer.add_key_value_metadata(metadata)
