"""Finding the header and the delimiter of a table as spreadsheets save it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

_MAX_TITLE_ROWS = 20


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
        return loose.index(field.casefold()) if field.casefold() in loose else None


def _possible_headers(text: str, usual_delimiter: str) -> list[Header]:
    """The first rows as each delimiter would divide them, likeliest first."""
    delimiters = dict.fromkeys(usual_delimiter + ",\t;|")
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
        for names in islice(csv.reader(lines, delimiter=delimiter), _MAX_TITLE_ROWS):
            if any(names):
                yield Header(names, delimiter, start, lines.tell())
            start = lines.tell()
