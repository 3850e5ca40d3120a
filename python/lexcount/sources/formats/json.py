"""JSON Lines, JSON arrays and runs of JSON values: each row is one document."""

import json
import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lexcount import _core
from lexcount._core import JsonLayout
from lexcount.printable import printable
from lexcount.sources.batch import (
    BAD_ROWS,
    MAX_RECORD_BYTES,
    NO_LABEL,
    WITHOUT_TEXT,
    Batch,
    FindCut,
    Job,
    ready,
)
from lexcount.sources.bytes.decoding import REPLACED, transcode
from lexcount.sources.chunks import Chunk, Cutter, Loader, Window, long_row, range_loaders, scratch
from lexcount.sources.content import Content
from lexcount.sources.file import File
from lexcount.sources.formats.fields import no_such_field

_SAMPLE_ROWS = 100
_OPEN_LINES = (b"{\n", b"{\r", b"[\n", b"[\r")
_BETWEEN_ROWS = re.compile(r"[\s\ufeff,\[\]]*")


class _Parsed(NamedTuple):
    chunk: Chunk
    rows: _core.JsonRows
    batch: Batch


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    file = content.file
    if content.format == "json":
        yield from (ready(parsed.batch) for parsed in _checked(file, _values(content, chunk_bytes)))
        return
    loaders = _line_loaders(content, span, chunk_bytes)
    if span is None or len(span) == file.size:  # a shard cannot tell what the file lacks
        yield from (ready(parsed.batch) for parsed in _until_fields_seen(file, loaders))
    yield from (partial(_lines_batch, load) for load in loaders)


def split(content: Content, shard_bytes: int) -> None:
    """Raises unless rows have the wanted fields, since no range of the file can tell."""
    if content.divisible:
        deque(_until_fields_seen(content.file, _line_loaders(content, None, 0)), maxlen=0)


def _until_fields_seen(file: File, loaders: Iterator[Loader]) -> Iterator[_Parsed]:
    return _checked(file, (_lines(load(), keep=True) for load in loaders), until_seen=True)


def _line_loaders(content: Content, span: range | None, chunk_bytes: int) -> Iterator[Loader]:
    file = content.file
    if span:
        cutter = Cutter(
            _core.find_line_start, MAX_RECORD_BYTES, lambda at: long_row(file, f"byte offset {at}")
        )
        return range_loaders(file, content.start, span, cutter, chunk_bytes)
    return map(ready, Window(content, content.utf8()).chunks(_core.whole_lines_size, chunk_bytes))


def _lines_batch(load: Loader) -> Batch:
    return _lines(load(), keep=False).batch


def _lines(chunk: Chunk, keep: bool) -> _Parsed:
    """With `keep`, the result outlasts this thread's next chunk."""
    if keep:
        chunk.data = np.array(chunk.data).data
    text = chunk.text()
    size = len(text) + _core.JSON_SLACK
    out = np.empty(size, np.uint8).data if keep else scratch("output", size)
    rows = _read(chunk.file, text, JsonLayout.LINES, True, out)
    return _finish(chunk, rows, out)


def _values(content: Content, chunk_bytes: int) -> Iterator[_Parsed]:
    """Only parsing finds where these rows end, so it is all done in order."""
    file, blocks = content.file, content.utf8()
    if file.options.replaces:
        blocks = transcode(blocks, "utf-8", file, 0, content.tallies)
    window, layout = Window(content, blocks), JsonLayout.BEFORE_ARRAY
    while not window.last:
        window.fill(chunk_bytes)
        out = np.empty(len(window.data) + _core.JSON_SLACK, np.uint8).data
        rows = _read(file, window.data, layout, window.last, out)
        layout = rows.layout
        if rows.consumed or rows.problem or window.last:
            yield _finish(window.take(rows.consumed), rows, out)
        del out  # before the window grows


def _read(
    file: File, text: memoryview, layout: JsonLayout, last: bool, out: memoryview
) -> _core.JsonRows:
    field, group = (os.fsencode(name or "") for name in (file.options.fields[0], file.group_field))
    return _core.read_json_rows(text, layout, last, field, group, file.options.replaces, out)


def _finish(chunk: Chunk, rows: _core.JsonRows, out: memoryview) -> _Parsed:
    if rows.problem:
        raise _bad_row(chunk, rows)
    offsets, documents = rows.offsets, rows.documents
    counted = {WITHOUT_TEXT: rows.without_text, BAD_ROWS: rows.bad_rows, REPLACED: rows.surrogates}
    batch = chunk.batch(out[: offsets[-1]], offsets)
    batch.tallies += Counter(counted)
    batch.documents = None if len(documents) == len(offsets) else documents
    if chunk.file.group_field:
        try:
            batch.labels, batch.groups = [name or NO_LABEL for name in rows.labels], rows.groups
        except UnicodeDecodeError:
            raise chunk.invalid(0) from None
    return _Parsed(chunk, rows, batch)


def _bad_row(chunk: Chunk, rows: _core.JsonRows) -> Exception:
    problem = printable(os.fsdecode(rows.problem))
    advice = "; --errors replace gets past it" if rows.skippable else ""
    if rows.layout == JsonLayout.LINES and bytes(chunk.data[rows.consumed :][:2]) in _OPEN_LINES:
        advice = "; for rows that span lines, use --format json"
    elif rows.layout == JsonLayout.AFTER_ARRAY:
        advice = "; for one array a line, use --format jsonl"
    return chunk.file.error(f"line {chunk.line_at(rows.consumed)}: {problem}{advice}")


def _checked(file: File, parts: Iterator[_Parsed], until_seen: bool = False) -> Iterator[_Parsed]:
    """Passes parts on, and raises at their end if they held rows but never a wanted field."""
    missing = dict.fromkeys(filter(None, (file.options.fields[0], file.group_field)))
    fields: list[str] | None = None
    for parsed in parts:
        rows = parsed.rows
        if rows.saw_field:
            missing.pop(file.options.fields[0], None)
        if rows.saw_group:
            missing.pop(file.group_field or "", None)
        if missing and not fields and (rows.offsets[1:].size or rows.without_text or rows.bad_rows):
            fields = [name for row in _sample(parsed.chunk.data) for name in _paths(row, "")]
        yield parsed
        if until_seen and not missing:
            return
    if missing and fields is not None:
        raise no_such_field(file, next(iter(missing)), fields)


def _sample(data: memoryview) -> Iterator[Any]:
    text, at = str(data, "utf-8", "replace"), 0
    decoder = json.JSONDecoder(parse_int=float)
    with suppress(ValueError, RecursionError):
        for _ in range(_SAMPLE_ROWS):
            gap = _BETWEEN_ROWS.match(text, at)
            row, at = decoder.raw_decode(text, gap.end() if gap else at)
            yield row


def _paths(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value:
        for inner in value[:_SAMPLE_ROWS]:
            yield from _paths(inner, path)
    else:
        yield path
