"""Finding the rows of a JSON file that is one object, such as {"data": [...]} or a pandas frame.

The file is passed over once for its outline, which takes no memory. Then only the members that hold
the wanted fields are read again, and parsed.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.sources.bytes.stored import read_range
from lexcount.sources.content import Content
from lexcount.sources.file import File
from lexcount.sources.formats.fields import column_for, no_such_field

OUT_OF_STEP = "its columns do not list the same rows in the same order"

_HELD_BYTES = 16 << 20  # of a text that cannot be read again; the rest goes to a temporary file
_BLOCK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
_MOST_MEMBERS = 1000  # an object with more is a list of rows by their ids
_MOST_TOKENS = 20_000  # that are looked at for the names of fields

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_MEMBER = re.compile(rb"\s*[{,]\s*(%s)\s*:\s*(?=(\S)\s*(\S?))" % _STRING, re.S)
_NUMBERED = re.compile(rb'\{\s*"\d+"')  # an object whose members are rows
_END = re.compile(rb"\s*\}")
_TOKEN = re.compile(rb'(%s)(\s*:)?|[{}\[\]]|[^\s,"{}\[\]]+|".*' % _STRING, re.S)
_MESSAGES = ({"role", "content"}, {"role", "parts"}, {"from", "value"})


def paths_in(text: bytes | memoryview, keyed: bool = False) -> list[str]:
    """The dotted paths in the first values of a text, which may be cut off or damaged.

    With `keyed`, the text is one object whose members are rows, so their names are left out.
    """
    paths: dict[str, None] = {}
    names: list[str] = []  # of the member in hand, in each object that is open
    for token in islice(_TOKEN.finditer(text), _MOST_TOKENS):
        opening = text[token.start()]
        if token[2]:
            names[-1:] = [_name(token[1])]
        elif opening == ord("{"):
            names.append("")
        elif opening == ord("}"):
            del names[-1:]
        elif opening not in b"[]" and len(names) < 64:
            paths[".".join(filter(None, names[keyed:]))] = None
    return [*filter(None, paths)]


def _name(quoted: bytes) -> str:
    text = quoted.decode(errors="replace")
    try:
        return str(json.loads(text)) if "\\" in text else text[1:-1]
    except ValueError:
        return text[1:-1]


class Rereadable(AbstractContextManager["Rereadable"]):
    """A file's UTF-8, which is drawn in order and can be read again at any offset."""

    def __init__(self, content: Content, blocks: Iterator[bytes], chunk_bytes: int) -> None:
        import tempfile  # here, since counting JSON Lines does not need it

        self._content, self._blocks, self._size = content, blocks, 0
        file, self._step = content.file, max(chunk_bytes, 4096)
        as_stored = content.in_place and content.encoding == "utf-8" and not file.options.replaces
        self._in_place = as_stored and (file.size or 0) > _HELD_BYTES
        self._copy = tempfile.SpooledTemporaryFile(_HELD_BYTES, prefix="lexcount-")  # noqa: SIM115

    def __exit__(self, *_: object) -> None:
        self._copy.close()

    def read(self, start: int, size: int) -> bytes | memoryview:
        file = self._content.file
        try:
            while self._size < start + size and (block := next(self._blocks, None)) is not None:
                if not self._in_place:
                    self._copy.seek(self._size)
                    self._copy.write(block)
                self._size += len(block)
            size = max(min(size, self._size - start), 0)
            if not self._in_place:
                self._copy.seek(start)
                return self._copy.read(size)
        except OSError as error:
            raise file.error(
                f"cannot be copied to the temporary folder: {error.strerror}"
            ) from None
        data = np.empty(size, np.uint8).data
        read_range(file, self._content.start + start, data)
        return data

    def head(self, span: range) -> bytes:
        return bytes(self.read(span.start, min(len(span), _HEAD_BYTES)))

    def blocks(self, span: range) -> Iterator[bytes | memoryview]:
        for start in span[:: self._step]:
            yield self.read(start, min(self._step, span.stop - start))

    def all_blocks(self) -> Iterator[bytes | memoryview]:
        """The whole text, for the last time: what has not been drawn yet is not kept."""
        yield from self.blocks(range(self._size))
        yield from self._blocks

    def place(self, start: int) -> tuple[int, int]:
        """Where an offset lies in the file, and how many lines end before it."""
        lines, previous = 0, b""
        for block in self.blocks(range(start)):
            lines += _core.count_line_ends(block) - (previous + bytes(block[:1]) == b"\r\n")
            previous = bytes(block[-1:])
        return self._content.start + start, lines


class Member(NamedTuple):
    span: range  # of its value
    opening: bytes
    size: int  # in elements or members


class Table(NamedTuple):
    """A member that holds rows, or one value for all rows."""

    member: Member
    paths: dict[int, str]  # within its rows, by their index among the selection's columns


class Wrapping(NamedTuple):
    tables: list[Table]  # that of the first field comes first
    fields: Callable[[], list[str]]  # all that there are, for advice


class _Unsuited(Exception):
    """The text is not one sound object of rows. Reading it as a plain row will tell the rest."""


def find_wrapping(text: Rereadable, file: File) -> Wrapping | None:
    """Where the wanted columns lie; None if the file is to be read as rows itself."""
    try:
        return _Outline(text, file).wrapping()
    except _Unsuited:
        return None


class _Outline:
    def __init__(self, text: Rereadable, file: File) -> None:
        self._text, self._file, self._selection = text, file, file.selection
        self._inner: dict[range, dict[str, Member]] = {}
        if not bytes(text.read(0, 4096)).lstrip().startswith(b"{"):
            raise _Unsuited
        self._top: dict[str, Member] = {}
        end = self._read_members(0, self._top, self._selection.fields[0])
        while rest := bytes(text.read(end, _HEAD_BYTES)):
            if rest.strip():
                raise _Unsuited
            end += len(rest)
        self._whole = Member(range(end), b"{", len(self._top))
        shapes = {(member.opening, member.size) for member in self._top.values()}
        self._is_frame = len(shapes) == 1  # its members may be the columns of one table

    def _skip(self, start: int, depth: int) -> tuple[int, int]:
        """The end of a value, and how many commas it has."""
        skipper, size = _core.JsonSkipper(depth), 4096
        while part := self._text.read(start, size):
            if (end := skipper.skip(part)) >= 0 and not skipper.too_deep:
                return start + end, skipper.commas
            if skipper.too_deep:
                break
            start, size = start + len(part), min(4 * size, _BLOCK_BYTES)
        raise _Unsuited

    def _read_members(self, at: int, members: dict[str, Member], field: str | None = None) -> int:
        """Fills `members` from the object at this offset, and gives its end."""
        for _ in range(_MOST_MEMBERS):
            head = self._text.read(at, 4096)
            if not (match := _MEMBER.match(head)):
                if end := _END.match(head) or re.match(rb"\s*\{\s*\}", head):
                    return at + end.end()
                raise _Unsuited
            name, start, opening = _name(match[1]), at + match.end(), match[2]
            if name == field and opening not in b"[{":  # the usual row needs no further look
                raise _Unsuited
            at, commas = self._skip(start, 0)
            members[name] = Member(range(start, at), opening, commas + (match[3] not in b"]}"))
        return self._skip(at, 1)[0]

    def _members_of(self, member: Member) -> dict[str, Member]:
        if member.span not in self._inner:
            self._read_members(member.span.start, self._inner.setdefault(member.span, {}))
        return self._inner[member.span]

    def _follow(self, path: str) -> tuple[Member, str] | None:
        """The last member that a path leads through, and the rest of the path."""
        members, found = self._top, None
        while (index := column_for([*members], path)) is not None:
            name = [*members][index]
            found = member, path = members[name], path[len(name) + 1 :]
            members = self._members_of(member) if path and member.opening == b"{" else {}
        return found

    def wrapping(self) -> Wrapping:
        selection = self._selection
        lead, rest = self._rows()
        tables = {lead: Table(lead, {})}
        for index, path in enumerate(selection.columns):
            # A name that the wrapper lacks is that of a field of its rows.
            member, inner = (lead is not self._whole and self._follow(path)) or (lead, path)
            is_key = index >= len(selection.fields)
            if member.opening not in b"[{":
                fits = is_key and not inner
            else:
                alike = (member.opening, member.size) == (lead.opening, lead.size)
                fits = member is lead or (alike and (is_key or not rest or lead.opening == b"{"))
            if not fits and self._is_numbered(lead) and self._is_numbered(member):
                raise self._file.error(OUT_OF_STEP)
            if not fits:
                raise _Unsuited
            tables.setdefault(member, Table(member, {})).paths[index] = inner
        if lead is self._whole:
            return Wrapping([*tables.values()], partial(paths_in, self._text.head(lead.span), True))
        return Wrapping([*tables.values()], partial(_fields, self._heads(), lead.opening == b"{"))

    def _is_numbered(self, member: Member) -> bool:
        return bool(_NUMBERED.match(self._text.read(member.span.start, 256)))

    def _rows(self) -> tuple[Member, str]:
        """The member whose elements are the rows, and the first field's path within them."""
        first = self._selection.fields[0]
        if not (found := self._follow(first)):
            return self._rows_by_id(), first
        member, rest = found
        if member.opening == b"[" and rest:
            names = {path.partition(".")[0] for path in paths_in(self._text.head(member.span))}
            if not any(keys <= names for keys in _MESSAGES):  # a chat is one document
                return found
        is_column = member.opening in b"[{" and member in self._top.values()
        is_column &= self._is_frame or self._is_numbered(member)
        if is_column and not (member.opening == b"[" and rest):
            return found
        raise _Unsuited

    def _rows_by_id(self) -> Member:
        """The whole object, if it is as pandas writes with orient="index"."""
        first, members = self._selection.fields[0], [*self._top.values()]
        if not members or any(map(self._follow, self._selection.fields)):
            raise _Unsuited
        objects = all(member.opening == b"{" for member in members)
        if objects and column_for([*self._members_of(members[0])], first) is not None:
            return self._whole
        raise no_such_field(self._file, first, _fields(self._heads(), False), as_text=True)

    def _heads(self) -> dict[str, bytes]:
        return {
            name: self._text.head(member.span) for name, member in islice(self._top.items(), 40)
        }


def _fields(heads: dict[str, bytes], are_columns: bool) -> list[str]:
    """The paths in an object, from how each of its members begins."""
    fields = []
    for name, head in heads.items():
        keyed = head.startswith(b"{") and (are_columns or bool(_NUMBERED.match(head)))
        fields += [f"{name}.{path}" for path in paths_in(head, keyed)] or [name]
    return fields
