"""The fields that files have of their own: `file`, Hive partitions and a table of metadata."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import InputError, UsageError, keyword
from lexcount.printable import printable
from lexcount.sources.content import open_content
from lexcount.sources.file import File, names_archive, partitions_of, public_name
from lexcount.sources.formats import FORMATS
from lexcount.sources.formats.fields import enters
from lexcount.sources.options import Condition, ReadOptions, codec_name, group_label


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
        from lexcount.sources.formats.csv_header import find_header

        if not (header := find_header(text, "file", "\t")):
            raise self.file.error(
                f"a {keyword('metadata')} table is a CSV or TSV file with a column 'file'"
            )
        try:
            body = io.StringIO(text[header.end :], newline="")
            return [header.names, *csv.reader(body, delimiter=header.delimiter)]
        except csv.Error as error:
            raise self.file.unreadable(error) from None

    @cached_property
    def digest(self) -> str:
        import hashlib

        return hashlib.sha256(ascii(self._by_path).encode()).hexdigest()

    def of_groups(self, labels: Iterable[str], by: Sequence[str]) -> dict[str, dict[str, str]]:
        """By column, then by group: the values that all the files of a group share."""
        by = [name.casefold() for name in by]
        rows: dict[str, list[dict[str, str]]] = {label: [] for label in labels}
        if by == ["file"]:
            rows = {label: [self.row(label) or {}] for label in rows}
        elif set(by) <= set(self.columns) - {"file"}:
            for row in self._by_ending.values():
                rows.get(group_label([row.get(name, "") for name in by]), []).append(row)
        found = {}
        for column in (name for name in self.columns if name not in ("file", "encoding", "", *by)):
            values = {label: {row.get(column, "") for row in own} for label, own in rows.items()}
            if all(len(own) <= 1 for own in values.values()):
                found[column] = {
                    label: value for label, own in values.items() for value in own if value
                }
        return {column: values for column, values in found.items() if values}

    def row(self, path: str) -> dict[str, str] | None:
        """The row whose path leads to this file, or else is the longest ending of its path."""
        parts = _parts(os.path.abspath(public_name(path)))
        endings = (parts[start:] for start in range(len(parts)))
        by_ending = (self._by_ending[ending] for ending in endings if ending in self._by_ending)
        return self._by_path.get(parts, next(by_ending, None))


_MOST_PROBED = 200  # files
UNMATCHED = "files that do not match the conditions"

Facts = tuple[tuple[str, str], ...]


class Described(NamedTuple):
    """The files that pass the conditions on their own fields."""

    paths: list[str]
    sizes: Ints
    encodings: list[str]
    labels: list[str | None]  # for each file that is all in one group
    facts: list[Facts]
    settled: bool  # neither `by` nor `where` needs to look at rows


class Describer:
    def __init__(self, options: ReadOptions, metadata: Metadata | None, notes: list[str]) -> None:
        self._options, self._metadata, self._notes = options, metadata, notes
        self._conditions = options.conditions
        self._keys = [*dict.fromkeys([*options.by, *(each.field for each in self._conditions)])]
        self._urls_by_label: dict[str, dict[str, int]] = {}
        columns = metadata.columns if metadata else []
        self._columns = tuple(key for key in self._keys if key.casefold() in columns)

    def describe(self, paths: list[str], sizes: Ints) -> Described:
        options, usual = self._options, codec_name(self._options.encoding or "utf-8")
        if not self._metadata and not self._keys:
            return Described(paths, sizes, [usual] * len(paths), [], [()] * len(paths), True)
        rows = self._rows(paths)
        known = [*map(self._known, paths, rows)]
        if self._conditions and not all(passed := [*map(self._passes, paths, known)]):
            self._notes.append(f"{UNMATCHED}: {passed.count(False):,}")
            paths, sizes = [*compress(paths, passed)], sizes[passed]
            rows, known = [*compress(rows, passed)], [*compress(known, passed)]
        labels = [*map(self._label, known)] if options.by else []
        encodings = [codec_name(row.get("encoding") or usual) for row in rows]
        settled = all(len(own) == len(self._keys) for own in known)
        return Described(paths, sizes, encodings, labels, [(*o.items(),) for o in known], settled)

    def fields_elsewhere(self, files: Iterable[tuple[str, int]], n_files: int) -> tuple[str, ...]:
        """The wanted fields that the table has, or the first rows of some of these (path, size).

        Shards of one corpus differ in their fields, so one may lack what another has. A field that
        none is seen to have is asked of each, and a misspelt name stops the count at once.
        """
        like = File("", None, self._options, codec_name(self._options.encoding or "utf-8"))
        selection, found = like.selection, set[str]()
        columns = self._metadata.columns if self._metadata else []
        wanted = {n for n in selection.required if n != "file" and n.casefold() not in columns}
        if len(wanted) <= 1 or n_files == 1:
            return self._columns
        local = sorted(file for file in files if file[1] > 0)
        for path, size in local[:: len(local) // _MOST_PROBED + 1]:
            with suppress(InputError), open_content(replace(like, path=path, size=size)) as content:
                lister = getattr(FORMATS[content.format].reader, "fields", None)
                paths = lister(content) if lister else []
                found.update(n for n in wanted if any(enters(p, n) for p in paths))
            if wanted <= found | partitions_of(path).keys():
                break
        return (*self._columns, *sorted(found))

    def for_members(self) -> "Describer":
        """One that travels with an archive's streams, whose members are known only once read."""
        return Describer(self._options, self._metadata, [])

    def __repr__(self) -> str:
        """A checkpoint tells by it whether the table has changed."""
        return f"Describer({self._metadata and self._metadata.digest})"

    @property
    def is_idle(self) -> bool:
        return not self._metadata and not self._keys

    def member(self, file: File, name: str) -> File | None:
        """An archive's member, shown as `name`; None if it does not pass the conditions.

        Unless the table has a row for it, that of its archive holds.
        """
        rows = map(self._metadata.row, [file.path, *file.archives[::-1]]) if self._metadata else []
        row = next((row for row in rows if row is not None), {})
        known = self._known(name, row)
        if not self._passes(name, known):
            return None
        return replace(
            file,
            encoding=codec_name(row.get("encoding") or self._options.encoding or "utf-8"),
            label=self._label(known),
            facts=(*known.items(),),
        )

    def conditions_on_rows(self, paths: list[str]) -> list[str]:
        """Those whose field none of these files has of its own."""
        known = {name for path in paths if self._conditions for name in self._known(path, {})}
        pairs = zip(self._options.where, self._conditions, strict=True)
        return [text for text, condition in pairs if condition.field not in known]

    def _rows(self, paths: list[str]) -> list[dict[str, str]]:
        if not (metadata := self._metadata):
            return [{}] * len(paths)
        rows = [*map(metadata.row, paths)]
        missing = [path for path, row in zip(paths, rows, strict=True) if row is None]
        if missing := [path for path in missing if not names_archive(path)]:
            others = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
            first = printable(public_name(missing[0]))
            self._notes.append(f"{metadata.file.name} has no row for {first}{others}")
        return [row or {} for row in rows]

    def _known(self, path: str, row: dict[str, str]) -> dict[str, str]:
        known, partitions = {}, partitions_of(path)
        for key in self._keys:
            if key == "file":
                known[key] = self._name(path)
            elif key.casefold() in row:
                known[key] = row[key.casefold()]
            elif key in partitions:
                known[key] = _valid(partitions[key])
            elif key in self._columns and not FORMATS[File(path, None, self._options).format].rows:
                known[key] = ""
        return known

    def _label(self, known: dict[str, str]) -> str | None:
        """None if the group depends on the rows."""
        values = [known[name] for name in self._options.by if name in known]
        return group_label(values) if 0 < len(values) == len(self._options.by) else None

    def _name(self, path: str) -> str:
        label = _valid(public_name(path))
        if "://" not in path:
            return label
        alike = self._urls_by_label.setdefault(label, {})  # they differ only in what is hidden
        number = alike.setdefault(path, len(alike) + 1)
        return label if number == 1 else f"{label} ({number})"

    def _passes(self, path: str, known: dict[str, str]) -> bool:
        if names_archive(path):  # its members are tested
            return True
        tested = [each for each in self._conditions if each.field in known]
        verdicts = [_holds(each, known[each.field]) for each in tested]
        if False not in verdicts and None in verdicts:
            condition = tested[verdicts.index(None)]
            problem = condition.incomparable(known[condition.field])
            raise InputError(f"{printable(public_name(path))}: {problem}")
        return False not in verdicts


def _holds(condition: Condition, value: str) -> bool | None:
    return _core.test_condition(*condition.encoded, value.encode())


def _valid(name: str) -> str:
    """A label must be valid Unicode, which a file's name need not be."""
    return os.fsencode(name).decode(errors="backslashreplace")
