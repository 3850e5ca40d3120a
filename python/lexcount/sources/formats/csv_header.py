"""Finding the header, the delimiter and the wanted columns of a table as people save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from lexcount import _core
from lexcount.errors import keyword
from lexcount.sources.file import File
from lexcount.sources.formats.fields import no_such_field

FIRST_ROW_IS_DATA = "tables read as having no header"
FIRST_ROW_IS_HEADER = "tables whose first row was taken for a header"

_MAX_TITLE_ROWS = 20
_R_HEADER = re.compile(r'"[^"\r\n]*"(( "[^"\r\n]*")+[\r\n]|[\r\n]+"[^"\r\n]*" ")')  # write.table
_NUMBER = re.compile(r" *[-+]?\d+([.,]\d+)? *")


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    start: int  # in characters; a title may stand above it
    end: int

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))

    def column(self, field: str) -> int | None:
        """The column of this name, or else of this name but for case and surrounding spaces."""
        if field in self.names:
            return self.names.index(field)
        loose = [name.strip().casefold() for name in self.names]
        wanted = field.strip().casefold()
        return loose.index(wanted) if wanted in loose else None


def _possible_headers(text: str, usual_delimiter: str) -> list[Header]:
    """The first rows as each delimiter would divide them, likeliest first."""
    delimiters = dict.fromkeys(usual_delimiter + ",\t;|")
    if _R_HEADER.match(text):
        delimiters = {" ": None}
    rows = [row for delimiter in delimiters for row in _first_rows(text, delimiter)]
    return sorted(rows, key=lambda row: (row.start, -len(row.names)))


def find_header(text: str, field: str, usual_delimiter: str) -> Header | None:
    rows = _possible_headers(text, usual_delimiter)
    header = next((row for row in rows if row.column(field) is not None), None)
    if header is None:
        return None
    # Below a row as wide as itself, the field's name is only a value.
    above = [row for row in rows if row.start < header.start and row.delimiter == header.delimiter]
    return header if all(row.width < header.width for row in above) else None


def likeliest_names(text: str, usual_delimiter: str) -> list[str]:
    """The header's names, where no field's name points to it."""
    rows = _possible_headers(text, usual_delimiter)
    return next((row.names for row in rows), [])


def _first_rows(text: str, delimiter: str) -> Iterator[Header]:
    lines, start = io.StringIO(text, newline=""), 0
    with suppress(csv.Error):  # a cell too long for the csv module is no column's name
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
        for names in islice(rows, _MAX_TITLE_ROWS):
            if any(names):
                yield Header(names, delimiter, start, lines.tell())
            start = lines.tell()


class Dialect(NamedTuple):
    """See CsvDialect in cpp/sources/csv_rows.hpp."""

    delimiter: str
    quoted: bool
    spaced: bool
    escaped: bool


class Layout(NamedTuple):
    dialect: Dialect
    start: int  # of the first row, in bytes
    width: int
    cells: list[int | None]  # where each of the selection's columns is in a row
    measure: str  # the row that gives the width
    notes: tuple[str, ...]


def column_number(name: str) -> int | None:
    """The index of the column that a name such as 2 would choose."""
    return int(name) - 1 if re.fullmatch(r"[1-9][0-9]{0,5}", name) else None


def find_layout(
    head: bytes, is_all: bool, file: File, usual_delimiter: str, quoted: bool
) -> Layout:
    text, selection = head.decode(errors="surrogateescape"), file.selection
    header, has_header, notes = _find_first_row(text, file, usual_delimiter)

    def cell(name: str) -> int | None:
        named, number = header.column(name) if has_header else None, column_number(name)
        return number if named is None and (number or 0) < len(header.names) else named

    cells = [*map(cell, selection.columns)]
    if name := selection.lacking([name for name in selection.columns if cell(name) is not None]):
        numbers = map(str, range(1, len(header.names) + 1))
        raise no_such_field(file, name, header.names if has_header else numbers, as_text=True)
    line, delimiter = text[header.start : header.end], header.delimiter
    spaced = delimiter not in " \t" and line.count(f"{delimiter} ") >= max(len(header.names) - 1, 1)
    spaced &= has_header or line.count(f"{delimiter} ") == line.count(delimiter)
    start = len(text[: header.end if has_header else 0].encode(errors="surrogateescape"))
    measure = "the header" if has_header else "the first row"
    dialect = Dialect(delimiter, quoted, spaced, False)
    layout = Layout(dialect, start, len(header.names), cells, measure, notes)
    return _fitted(layout, head[start:], is_all, line.startswith('"')) if has_header else layout


def _find_first_row(text: str, file: File, usual: str) -> tuple[Header, bool, tuple[str, ...]]:
    """The header or else the first row, which of the two it is, and what to say of that."""
    selection = file.selection
    fields = selection.fields
    by_number = all(column_number(field) is not None for field in fields)
    for name in selection.required if by_number else fields:
        if column_number(name) is None and (header := find_header(text, name, usual)):
            return header, True, ()
    rows = _possible_headers(text, usual)
    if not by_number or not rows:
        if header := find_header(text, fields[0], usual):
            return header, True, ()
        hint = f", by number as in {keyword('field', '2')} if there is no header"
        raise no_such_field(file, fields[0], likeliest_names(text, usual), hint, as_text=True)
    first = next(
        (row for row in rows if row.start == rows[0].start and row.delimiter == usual), rows[0]
    )
    if len(first.names) < max(*map(int, fields), 2 * (usual == ",")):
        first = rows[0]
    if first.delimiter == "\t" and first.end - first.start > len(
        text[first.start :].splitlines(True)[0]
    ):
        line = re.match(r"[^\r\n]*", text[first.start :])  # its quote may be ordinary text
        first = first._replace(names=line[0].split("\t") if line else [])
    is_past_end = any(int(field) > len(first.names) for field in fields)
    if is_past_end and (header := find_header(text, fields[0], usual)):  # a column named 2020
        return header, True, ()
    later = [
        row.names for row in rows if row.delimiter == first.delimiter and row.start > first.start
    ]
    if _is_header(first.names, [row for row in later if len(row) == len(first.names)], fields):
        return first, True, (FIRST_ROW_IS_HEADER,)
    return first, False, (FIRST_ROW_IS_DATA,)


def _is_header(names: list[str], later: list[list[str]], fields: tuple[str, ...]) -> bool:
    """Where columns are chosen by number, only a first row unlike the others is a header."""
    if len(names) > 1 and names == [*map(str, range(len(names)))]:  # as pandas names them
        return True
    for index, name in enumerate(names):
        numbers = [bool(_NUMBER.fullmatch(row[index])) for row in later]
        if str(index + 1) in fields and name.strip().casefold() == "text":
            return True
        if numbers and not _NUMBER.fullmatch(name) and all(numbers):
            return True
        if numbers and name in fields and not any(numbers):
            return True
    return False


def _fitted(layout: Layout, rows: bytes, is_all: bool, quoted_header: bool) -> Layout:
    """The layout, or a variant of it if only that fits the first rows."""

    def parse(variant: Layout) -> _core.ParsedRows:
        sample = rows if is_all else rows[: _core.scan_csv(rows, variant.dialect)[1]]
        out, ends = bytearray(len(sample) + _core.ROW_SLACK), [0, 0, variant.width - 1]
        return _core.read_csv_rows(sample, variant.dialect, variant.width, ends, out)

    if not len(parse(layout).bad):
        return layout
    dialect = layout.dialect
    spaced = layout._replace(dialect=dialect._replace(spaced=dialect.delimiter not in " \t"))
    if not len(parse(spaced).bad):
        return spaced
    wider = layout._replace(width=layout.width + 1, measure="the first row")
    for variant in (dialect, dialect._replace(escaped=True), dialect._replace(quoted=False)):
        parsed = parse(wider._replace(dialect=variant))
        if len(parsed.bad) or not len(parsed.starts):
            continue
        _, (names, offsets, *_), (last, *_) = parsed.columns
        distinct = len(set(_core.list_bytes(names, offsets))) == len(parsed.starts)
        if not len(last):  # each row ends in a delimiter
            return wider
        if distinct and (
            quoted_header or dialect.delimiter == "\t"
        ):  # R names rows, but not that column
            return wider._replace(cells=[None if c is None else c + 1 for c in layout.cells])
    return layout
