"""JSON Lines, JSON arrays and runs of JSON values: each row is one document."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount._core import JsonLayout
from lexcount.data.table import Ints
from lexcount.errors import InputError, keyword
from lexcount.sources.batch import MAX_RECORD_BYTES, Batch, Bytes, FindCut, Job
from lexcount.sources.bytes.decoding import REPLACED, transcode
from lexcount.sources.chunks import Chunk, Cutter, Loader, Window, range_loaders
from lexcount.sources.content import Content, peek
from lexcount.sources.file import File
from lexcount.sources.formats.json_outline import (
    OUT_OF_STEP,
    Rereadable,
    Table,
    Wrapping,
    find_wrapping,
    paths_in,
)
from lexcount.sources.formats.rows import (
    Column,
    Part,
    Place,
    Rows,
    Selected,
    buffer_for,
    columns_of,
    lines_of,
    require_documents,
    unwatched,
    watched,
)
from lexcount.sources.signatures import settings_kind

PARTS_WITHOUT_TEXT = "parts of messages without text"

_OPEN_LINES = (b"{\n", b"{\r", b"[\n", b"[\r")
_SPANS_LINES = re.compile(rb"[\[{] *[\r\n]")
_LOOKAHEADS = (1 << 12, 1 << 16, 1 << 20)
_BEFORE_ROW = {
    JsonLayout.SEQUENCE: re.compile(rb"\s*"),
    JsonLayout.BEFORE_ARRAY: re.compile(rb"\s*(\[?)\s*"),
    JsonLayout.IN_ARRAY: re.compile(rb"\s*(,)\s*"),
}


def settle_format(content: Content) -> str:
    """`jsonl` if a file of JSON has a row on each line, and otherwise `json`."""
    file = content.file
    if file.options.format:
        return file.options.format
    named = content.format == "jsonl"
    for size in _LOOKAHEADS + (16 << 20,) * named:
        head, content.blocks = peek(content.blocks, size)
        text = head.decode(content.encoding, "replace").lstrip("\ufeff").lstrip()
        opening = text.encode(errors="replace")
        if named and not opening.startswith(b"["):
            return "json" if _SPANS_LINES.match(opening) else "jsonl"
        end = _core.JsonSkipper(0).skip(opening)
        line_end = _core.find_line_start(opening, 0)
        if line_end >= 0 and not 0 <= end < line_end:
            return "json"
        if line_end >= 0 and opening[line_end:].strip():
            return "jsonl" if named or not opening[end:line_end].strip() else "json"
        if len(head) < size:
            break
    return "json"


def fields(content: Content) -> list[str]:
    """Those of the first rows."""
    return paths_in(peek(content.utf8(), 1 << 16)[0])


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    file = content.file
    if content.format == "json":
        return watched(file, _values(content, find_cut, chunk_bytes))
    parts = _lines(content, span, find_cut, chunk_bytes)
    is_shard = span is not None and len(span) != file.size  # it cannot tell what the file lacks
    return unwatched(parts) if is_shard else watched(file, parts)


def split(content: Content, shard_bytes: int) -> None:
    """Raises unless rows have the wanted fields, since no range of the file can tell."""
    if content.divisible:
        require_documents(content.file, _lines(content, None, None, 0))


class _Query(NamedTuple):
    """What `read_json_rows` takes, between the text and the buffer."""

    paths: list[bytes]
    n_fields: int
    bare_strings: bool
    lenient: bool

    @classmethod
    def of(cls, file: File, table: Table | None = None) -> "_Query":
        selection = file.selection
        paths = table.paths if table else dict(enumerate(selection.columns))
        n_fields = sum(index < len(selection.fields) for index in paths)
        return cls([*map(os.fsencode, paths.values())], n_fields, not table, file.options.replaces)


class _Parsed(NamedTuple):
    rows: _core.JsonRows
    out: memoryview

    @classmethod
    def of(
        cls,
        text: Bytes,
        layout: JsonLayout,
        query: _Query,
        last: bool = True,
        lasting: bool = True,
        max_rows: int | None = None,
    ) -> "_Parsed":
        out = buffer_for(text, lasting)
        return cls(_core.read_json_rows(text, layout, last, *query, max_rows, out), out)

    def as_rows(self, file: File, place: Place, known: Callable[[], list[str]]) -> Rows:
        rows = self.rows
        return Rows(
            file,
            columns_of(rows, self.out),
            place,
            known,
            rows.seen,
            rows.bad,
            f"not valid JSON: {rows.problem}",
            self.tallies,
        )

    @property
    def tallies(self) -> Counter[str]:
        return Counter(
            {REPLACED: self.rows.repaired, PARTS_WITHOUT_TEXT: self.rows.parts_without_text}
        )


def rows_of_lines(file: File, text: bytes, place: Place) -> Rows:
    """For lines that were written here, from Python's objects."""
    parsed = _Parsed.of(text, JsonLayout.LINES, _Query.of(file))
    if parsed.rows.stopped:
        raise file.error(f"{place(len(parsed.rows.starts))}: {parsed.rows.problem}")
    return parsed.as_rows(file, place, partial(paths_in, text))


def _lines(
    content: Content, span: range | None, find_cut: FindCut | None, chunk_bytes: int
) -> Iterator[Part]:
    file, query = content.file, _Query.of(content.file)
    if span:
        cutter = Cutter(_core.find_line_start, MAX_RECORD_BYTES, None)
        loaders = range_loaders(file, content.start, span, cutter, chunk_bytes)
    else:
        window = Window(content, content.utf8())
        chunks = window.chunks(_core.whole_lines_size, chunk_bytes, lambda: _line_end)
        loaders = (partial(_itself, chunk) for chunk in chunks)
    return (partial(_select_lines, load, query, find_cut) for load in loaders)


def small_files(like: File, contents: list[bytes], find_cut: FindCut) -> tuple[Batch, Ints] | None:
    """The rows of whole files of JSON Lines as one batch, and the file of each document.

    None if any file has something to report or to look into, so that each must be read alone.
    """
    text = b"\n".join(contents)
    is_plain = all(own.startswith(b'{"') and not settings_kind(own) for own in contents)
    if not is_plain or 0 in text or _core.find_invalid_utf8(text) >= 0:
        return None
    parsed = _Parsed.of(text, JsonLayout.LINES, _Query.of(like))
    if parsed.rows.stopped:
        return None
    try:
        batch, _, problem = parsed.as_rows(like, str, list).select(find_cut)
    except InputError:
        return None
    ends = np.cumsum([len(own) + 1 for own in contents])
    files = np.searchsorted(ends, parsed.rows.starts[batch.rows], "right")
    if problem or not np.bincount(files, minlength=len(ends)).all():
        return None
    return batch, files


def _itself(chunk: Chunk) -> Chunk:
    return chunk


def _line_end(data: memoryview) -> int:
    return _core.find_line_start(data, 0)


def _select_lines(load: Loader, query: _Query, find_cut: FindCut | None, lasting: bool) -> Selected:
    chunk = load()
    if lasting:
        chunk.data = np.array(chunk.data).data
    text = chunk.text()
    parsed = _Parsed.of(text, JsonLayout.LINES, query, lasting=lasting)
    if parsed.rows.stopped:
        spans = bytes(text[parsed.rows.consumed :][:2]) in _OPEN_LINES
        advice = f"{keyword('errors', 'replace')} gets past it"
        advice = f"for rows that span lines, use {keyword('format', 'json')}" if spans else advice
        raise _bad_syntax(chunk.file, chunk.line_at(parsed.rows.consumed), parsed.rows, advice)
    rows = parsed.as_rows(chunk.file, lines_of(chunk, text, parsed.rows), partial(paths_in, text))
    return rows.select(find_cut, lasting, chunk)


def _bad_syntax(file: File, line: int, rows: _core.JsonRows, advice: str) -> InputError:
    return file.error(f"line {line}: not valid JSON: {rows.problem}{advice and '; '}{advice}")


class _Sequence:
    """Rows whose ends only parsing can find, so that they are read in order."""

    def __init__(self, file: File, window: Window, layout: JsonLayout, query: _Query) -> None:
        self._file, self.window, self._layout, self._query = file, window, layout, query

    def parse(self, max_rows: int | None) -> _Parsed:
        """The rows in the window, which stays where it is."""
        window = self.window
        parsed = _Parsed.of(window.data, self._layout, self._query, window.last, True, max_rows)
        if (rows := parsed.rows).stopped:
            advice = f"for one array a line, use {keyword('format', 'jsonl')}"
            advice *= rows.layout == JsonLayout.CLOSED
            raise _bad_syntax(self._file, window.line_at(rows.consumed), rows, advice)
        return parsed

    def next_rows(self, chunk_bytes: int, max_rows: int | None, may_drop: bool) -> _Parsed | Chunk:
        """At least one row unless none is left, or else what is left of a row that was too long."""
        while True:
            if may_drop and self.window.overlong and (chunk := self._drop_row()):
                return chunk
            self.window.fill(chunk_bytes)
            parsed = self.parse(max_rows)
            if len(parsed.rows.starts) or self.window.last:
                return parsed
            self.window.advance(parsed.rows.consumed)
            self._layout = parsed.rows.layout
            del parsed  # before the window grows

    def _drop_row(self) -> Chunk | None:
        pattern = _BEFORE_ROW.get(self._layout)
        if not (before := pattern and pattern.match(self.window.data)):
            return None
        self._layout = JsonLayout.IN_ARRAY if any(before.groups()) else JsonLayout.SEQUENCE
        self.window.advance(before.end())
        return self.window.drop_row(_core.JsonSkipper(0).skip)

    def take(self, parsed: _Parsed) -> Chunk:
        self._layout = parsed.rows.layout
        return self.window.take(parsed.rows.consumed)


def _values(content: Content, find_cut: FindCut, chunk_bytes: int) -> Iterator[Part]:
    file, blocks = content.file, content.utf8()
    if file.options.replaces:
        blocks = transcode(blocks, "utf-8", file, 0, content.tallies)
    with Rereadable(content, blocks, chunk_bytes) as text:
        if wrapping := find_wrapping(text, file):
            yield from _wrapped(content, text, wrapping, find_cut, chunk_bytes)
            return
        window = Window(content, text.all_blocks())
        sequence = _Sequence(file, window, JsonLayout.BEFORE_ARRAY, _Query.of(file))
        while not window.ended:
            if isinstance(parsed := sequence.next_rows(chunk_bytes, None, True), Chunk):
                chunk, rows = parsed, Rows.none(file)
            else:
                chunk = sequence.take(parsed)
                place = lines_of(chunk, chunk.data, parsed.rows)
                rows = parsed.as_rows(file, place, partial(paths_in, chunk.data))
            yield partial(rows.select, find_cut, chunk=chunk)
            del parsed, rows, chunk


def _wrapped(
    content: Content, text: Rereadable, wrapping: Wrapping, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Part]:
    """The rows inside one object. Several tables are the columns of those rows, read in step."""
    file, sequences, constants = content.file, [], dict[int, Column]()
    for table in wrapping.tables:
        member, query = table.member, _Query.of(file, table)
        if layout := {b"[": JsonLayout.BEFORE_ARRAY, b"{": JsonLayout.BEFORE_OBJECT}.get(
            member.opening
        ):
            window = Window(content, text.blocks(member.span), *text.place(member.span.start))
            sequences.append((table, _Sequence(file, window, layout, query)))
        else:
            parsed = _Parsed.of(b"".join(text.blocks(member.span)), JsonLayout.SEQUENCE, query)
            if parsed.rows.stopped:
                raise _bad_syntax(file, text.place(member.span.start)[1] + 1, parsed.rows, "")
            constants |= dict(zip(table.paths, columns_of(*parsed), strict=True))
    lead = sequences[0][1]
    while not lead.window.ended:
        if isinstance(found := _in_step([s for _, s in sequences], chunk_bytes), Chunk):
            yield partial(Rows.none(file).select, find_cut, chunk=found)
            continue
        if len({parsed.rows.member_names for parsed in found}) > 1:
            raise file.error(OUT_OF_STEP)
        n_rows, chunks, tallies = len(found[0].rows.starts), [], Counter[str]()
        columns = {index: column.repeated(n_rows) for index, column in constants.items()}
        seen = dict.fromkeys(constants, True)
        for (table, sequence), parsed in zip(sequences, found, strict=True):
            chunks.append(sequence.take(parsed))
            own = _with_all_fields(columns_of(*parsed), [*table.paths], len(file.selection.fields))
            columns |= dict(zip(table.paths, own, strict=True))
            seen |= dict(zip(table.paths, parsed.rows.seen, strict=True))
            tallies += parsed.tallies
        rows = Rows(
            file,
            [columns[index] for index in sorted(columns)],
            lines_of(chunks[0], chunks[0].data, found[0].rows),
            wrapping.fields,
            [seen[index] for index in sorted(seen)],
            tallies=tallies,
        )
        yield partial(rows.select, find_cut, chunk=_as_one(chunks))


def _in_step(sequences: list[_Sequence], chunk_bytes: int) -> list[_Parsed] | Chunk:
    """Equally many rows of each."""
    found, most = [], None
    for sequence in sequences:
        parsed = sequence.next_rows(chunk_bytes, most, may_drop=len(sequences) == 1)
        if isinstance(parsed, Chunk):
            return parsed
        found.append(parsed)
        most = len(parsed.rows.starts)
    pairs = zip(sequences, found, strict=True)
    return [own if len(own.rows.starts) == most else each.parse(most) for each, own in pairs]


def _with_all_fields(columns: list[Column], indices: Sequence[int], n_fields: int) -> list[Column]:
    """The columns of one table, with their scopes listed by the fields of all tables."""
    nothing = np.zeros(0, np.int64)
    scopes = (dict(zip(indices, column.scopes, strict=False)) for column in columns)
    return [
        column._replace(
            scopes=[own.get(field, nothing) for field in range(n_fields)] if own else ()
        )
        for column, own in zip(columns, scopes, strict=True)
    ]


def _as_one(chunks: list[Chunk]) -> Chunk:
    """The chunk to answer for a batch: the first with invalid UTF-8, if any has that."""
    if len(chunks) == 1:
        return chunks[0]
    chosen = next((c for c in chunks if _core.find_invalid_utf8(c.data) >= 0), chunks[0])
    chosen.file_bytes = sum(chunk.file_bytes for chunk in chunks)
    chosen.tallies = sum((chunk.tallies for chunk in chunks), Counter())
    return chosen
