"""A table that gives files fields of their own, such as language or encoding."""

import csv
import io
import os
import unicodedata

from lexcount.errors import UsageError
from lexcount.printable import printable
from lexcount.sources.content import open_content
from lexcount.sources.file import File, public_name
from lexcount.sources.formats.csv_header import find_header
from lexcount.sources.options import ReadOptions, codec_name


def _parts(path: str) -> tuple[str, ...]:
    normal = unicodedata.normalize("NFC", os.path.normpath(path.replace("\\", "/")))
    return tuple(normal.split(os.sep))


class Metadata:
    def __init__(self, path: str) -> None:
        self.file = File(path, None, ReadOptions(format="csv"))
        header, *rows = self._rows()
        self.columns = [name.strip().casefold() for name in header]
        self._by_path: dict[tuple[str, ...], dict[str, str]] = {}
        self._by_ending: dict[tuple[str, ...], dict[str, str]] = {}
        for cells in rows:
            row = dict(zip(self.columns, map(str.strip, cells), strict=False))
            if not (name := row.pop("file", "")):
                continue
            if row.get("encoding"):
                try:
                    codec_name(row["encoding"])
                except UsageError as error:
                    raise self.file.error(f"{error} for {printable(name)}") from None
            if self._by_ending.setdefault(_parts(name), row) != row:
                raise self.file.error(f"two rows disagree about {printable(name)}")
            self._by_path[_parts(os.path.abspath(os.path.join(os.path.dirname(path), name)))] = row
        for parts, row in self._by_ending.items():
            self._by_path.setdefault(_parts(os.path.abspath(os.sep.join(parts))), row)

    def _rows(self) -> list[list[str]]:
        """The header and what follows it."""
        with open_content(self.file) as content:
            try:
                text = b"".join(content.utf8()).decode()
            except UnicodeDecodeError as error:
                problem = f"not valid UTF-8 at byte offset {error.start}; save it as UTF-8"
                raise self.file.error(problem) from None
        if not (header := find_header(text, "file", "\t")):
            raise self.file.error("a --metadata table is a CSV or TSV file with a `file` column")
        try:
            body = io.StringIO(text[header.end :], newline="")
            return [header.names, *csv.reader(body, delimiter=header.delimiter)]
        except csv.Error as error:
            raise self.file.unreadable(error) from None

    def row(self, path: str) -> dict[str, str] | None:
        """The row whose path leads to this file, or else is the longest ending of its path."""
        parts = _parts(os.path.abspath(public_name(path)))
        endings = (parts[start:] for start in range(len(parts)))
        by_ending = (self._by_ending[ending] for ending in endings if ending in self._by_ending)
        return self._by_path.get(parts, next(by_ending, None))
