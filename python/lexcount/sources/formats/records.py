"""Rows that are Python objects, such as dicts. They are read by way of JSON Lines."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from pathlib import PurePath
from typing import Any
from uuid import UUID

from lexcount.sources.batch import FindCut
from lexcount.sources.file import File
from lexcount.sources.formats.fields import enters
from lexcount.sources.formats.json import rows_of_lines
from lexcount.sources.formats.rows import Part, Place, Rows, Selected


def place_after(first_row: int) -> Place:
    return lambda row: f"row {first_row + row + 1}"


def is_missing(value: object) -> bool:
    """None, NaN, or one of pandas' marks, told without importing pandas."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: Any) -> Any:
    """What stands for a value that JSON has no form for."""
    if is_missing(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, datetime.date | datetime.time | Decimal | UUID | PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else {}  # an object is refused as text


def _lines(records: Iterable[Any], file: File, first_row: int) -> Iterator[str]:
    encode = json.JSONEncoder(default=_plain, skipkeys=True, separators=(",", ":")).encode
    names = file.selection.names
    is_wanted: dict[Any, bool] = {}
    for row, record in enumerate(records, first_row + 1):
        if isinstance(record, Mapping):
            if record.keys() - is_wanted.keys():
                is_wanted |= {key: any(enters(n, str(key)) for n in names) for key in record}
            # The others may be large or odd. Only their names are kept, for messages.
            record = {key: value if is_wanted[key] else None for key, value in record.items()}
        elif not (isinstance(record, list) and any(isinstance(item, Mapping) for item in record)):
            record = {"text": record}
        try:
            yield encode(record)
        except (ValueError, RecursionError) as error:
            raise file.error(f"row {row}: {error}") from None


def _rows_of(lines: Iterable[str], file: File, first_row: int) -> Rows:
    return rows_of_lines(file, "\n".join(lines).encode(), place_after(first_row))


def rows_of_records(records: Iterable[Any], file: File, first_row: int) -> Rows:
    return _rows_of(_lines(records, file, first_row), file, first_row)


def record_parts(
    records: Iterable[Any], file: File, find_cut: FindCut, chunk_bytes: int, first_row: int = 0
) -> Iterator[Part]:
    def select(lines: list[str], first_row: int, lasting: bool) -> Selected:
        selected = _rows_of(lines, file, first_row).select(find_cut, lasting)
        selected.batch.first_row = first_row
        return selected

    lines, size = [], 0
    for line in _lines(records, file, first_row):
        lines.append(line)
        size += len(line) + 64  # what a string takes beyond its text
        if size >= chunk_bytes:
            yield partial(select, lines, first_row)
            lines, size, first_row = [], 0, first_row + len(lines)
    if lines:
        yield partial(select, lines, first_row)
