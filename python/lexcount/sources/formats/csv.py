"""CSV and TSV: each row is one document. Rows' ends are found in order, and cells side by side."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.errors import InputError, keyword
from lexcount.sources.batch import FindCut, Job, ready
from lexcount.sources.chunks import Chunk, Window
from lexcount.sources.content import Content, peek
from lexcount.sources.file import File
from lexcount.sources.formats.csv_header import Dialect, Layout, find_layout, likeliest_names
from lexcount.sources.formats.rows import (
    Column,
    Rows,
    Selected,
    buffer_for,
    columns_of,
    lines_of,
    watched,
)

STRAY_QUOTES = "cells that go on after their closing quote"

_HEAD_BYTES = 1 << 18
_LINE_END = re.compile(rb"\r\n?|\n")


def _usual_delimiter(content: Content) -> str:
    return "," if content.format == "csv" else "\t"


def fields(content: Content) -> list[str]:
    head = peek(content.utf8(), _HEAD_BYTES)[0].decode(errors="replace")
    return likeliest_names(head, _usual_delimiter(content))


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    file, window = content.file, Window(content, content.utf8())
    window.fill(_HEAD_BYTES + 1)
    head = bytes(window.data[:_HEAD_BYTES])
    if window.last and not bytes(window.data).strip():
        yield ready(window.take(len(window.data)).batch(b"", np.zeros(1, np.int64)))
        return
    quoted = content.format != "unquoted-tsv"
    layout = find_layout(
        head, len(window.data) == len(head), file, _usual_delimiter(content), quoted
    )
    window.advance(layout.start)
    content.tallies.update(layout.notes)
    ends = _RowEnds(file, window, layout, undecided=content.format == "tsv")
    chunks = window.chunks(ends.whole_rows, chunk_bytes, ends.of_long_row)
    parts = (partial(_select, c, layout._replace(dialect=ends.dialect), find_cut) for c in chunks)
    yield from watched(file, parts)


class _Scan(NamedTuple):
    """See CsvScan in cpp/sources/csv_rows.hpp. -1 stands for none."""

    first_end: int
    whole: int
    quoted: int
    misquoted: int
    unclosed: int
    spanning: int
    spanning_end: int

    @classmethod
    def of(cls, data: bytes | memoryview, dialect: Dialect) -> "_Scan":
        return cls(*_core.scan_csv(data, dialect))


class _RowEnds:
    """Finds where rows end, and learns on the way what the file means by a quote.

    Some TSV is quoted as CSV is, and in the rest quotes are text. That is decided at the first cell
    which opens with a quote, however late it comes, from the 256 KiB that begin with its row.
    """

    def __init__(self, file: File, window: Window, layout: Layout, undecided: bool) -> None:
        self._file, self._window, self._width = file, window, layout.width
        self.dialect = layout.dialect
        self._undecided = undecided and self.dialect.delimiter == "\t"
        self._unproven = self._undecided  # no cell has yet needed its quotes to hold a line end

    def whole_rows(self, data: memoryview) -> int:
        if self._undecided:
            scan = _Scan.of(data, self.dialect)
            if scan.quoted < 0:
                return scan.whole
            if not self._window.last:
                if before := _core.whole_lines_size(data[: scan.quoted + 1]):
                    return before
                if len(data) <= _HEAD_BYTES:
                    return 0
            start = _core.whole_lines_size(data[: scan.quoted + 1])
            self._decide(data[start : start + _HEAD_BYTES], len(data) <= start + _HEAD_BYTES)
        scan = self._scan(data)
        if self._unproven and scan.spanning not in (-1, scan.unclosed):
            if self._joins_rows(data, scan):
                advice = f", and if they are not, {keyword('format', 'csv')}"
                raise self._error(scan.spanning, "a quoted cell takes in whole rows", advice)
            self._unproven = False
        if scan.misquoted >= 0 and not self._file.options.replaces:
            advice = f"; {keyword('errors', 'replace')} gets past it"
            problem = "a quoted cell goes on after its closing quote"
            raise self._error(scan.misquoted, problem, advice * (self.dialect.delimiter != "\t"))
        if scan.unclosed >= 0 and self._window.last:
            raise self._error(scan.unclosed, "a quoted cell is never closed")
        return scan.whole

    def _scan(self, data: memoryview) -> _Scan:
        """R and Spark write a quote in a cell as \\", which shows once the usual rule breaks."""
        scan = _Scan.of(data, self.dialect)
        if not self.dialect.escaped and self._is_broken(scan, self._window.last):
            escaped = self.dialect._replace(escaped=True)
            other = _Scan.of(data, escaped)
            if other != scan and not self._is_broken(other, self._window.last):
                self.dialect, scan = escaped, other
        return scan

    @staticmethod
    def _is_broken(scan: _Scan, is_all: bool) -> bool:
        return scan.misquoted >= 0 or (scan.unclosed >= 0 and is_all)

    def _decide(self, sample: memoryview, is_all: bool) -> None:
        scan, self._undecided = self._scan(sample), False
        if self._is_broken(scan, is_all) or (scan.spanning >= 0 and self._joins_rows(sample, scan)):
            self.dialect, self._unproven = self.dialect._replace(quoted=False), False

    def _joins_rows(self, data: memoryview, scan: _Scan) -> bool:
        """Whether the lines of the first cell that spans several are each a whole row."""
        start = _core.whole_lines_size(data[: scan.spanning + 1])
        end = _core.find_line_start(data, scan.spanning_end + 1)
        lines = _LINE_END.split(data[start : len(data) if end < 0 else end])
        lines = lines[:-1] if end >= 0 or scan.spanning == scan.unclosed else lines
        if self._width == 1:  # any line is a row, so only a long run without a gap tells
            return len(lines) > 100 and all(line and b'""' not in line for line in lines)
        around = _LINE_END.split(data[start : start + _HEAD_BYTES])[:-1]
        return self._are_rows(lines) and self._are_rows(around)

    def _are_rows(self, lines: list[bytes]) -> bool:
        cells = [line.count(b"\t") + 1 for line in lines if line]
        return len(lines) > 0 and cells.count(self._width) >= 0.9 * len(cells)

    def _error(self, at: int, problem: str, advice: str = "") -> InputError:
        if self.dialect.delimiter == "\t":
            unquoted = keyword("format", "unquoted-tsv")
            problem += f"; if quotes are ordinary text in this file, use {unquoted}"
        return self._file.error(f"line {self._window.line_at(at)}: {problem}{advice}")

    def of_long_row(self) -> Callable[[memoryview], int]:
        """Finds the end of one row, part by part. A few bytes stand in for the parts before."""
        before, line = b"", self._window.line_at(0)

        def find_end(part: memoryview) -> int:
            nonlocal before
            data = before + part
            scan = _Scan.of(data, self.dialect)
            if scan.misquoted >= 0 or (scan.unclosed >= 0 and self._window.last):
                raise self._file.error(f"line {line}: a quoted cell is never closed")
            if scan.first_end >= 0:
                return max(scan.first_end - len(before), 0)
            if scan.unclosed >= 0:
                before = b'"' + b"\\" * data.endswith(b"\\")
            elif _Scan.of(data + b'"', self.dialect).unclosed >= 0 and data.endswith(b'"'):
                before = b'""'  # a closing quote, unless the next part doubles it
            else:
                before = b"x" + data[-1:]
            return -1

        return find_end


def _select(chunk: Chunk, layout: Layout, find_cut: FindCut, lasting: bool) -> Selected:
    file, text = chunk.file, chunk.text()
    present = [cell for cell in layout.cells if cell is not None]
    out = buffer_for(text, lasting)
    parsed = _core.read_csv_rows(text, layout.dialect, layout.width, present, out)
    place, problem = lines_of(chunk, text, parsed), ""
    if len(parsed.bad):
        problem = f"{parsed.problem} cells but {layout.measure} has {layout.width}"
        if not file.options.replaces:
            advice = f"{keyword('errors', 'replace')} skips such rows"
            raise file.error(f"{place(parsed.bad[0])} has {problem}; {advice}")
    read, absent = iter(columns_of(parsed, out)), Column.absent(len(parsed.starts))
    columns = [absent if cell is None else next(read) for cell in layout.cells]
    tallies = Counter({STRAY_QUOTES: parsed.repaired})
    rows = Rows(file, columns, place, list, None, parsed.bad, f"it has {problem}", tallies)
    return rows.select(find_cut, lasting, chunk)
