"""Corpora with one token a line: CoNLL-U, and the vertical files of CWB and Sketch Engine.

A document is what `# newdoc`, `<doc>` or `<text>` opens, or else the whole file. Its text is one
column, with a space between tokens and a newline after each sentence. Where the options ask about
single tokens, such as those of one part of speech, each sentence is a document of its own.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import keyword
from lexcount.sources.batch import BAD_ROWS, MAX_RECORD_BYTES, Batch, FindCut, Job, ready
from lexcount.sources.content import Content
from lexcount.sources.formats.fields import no_such_field
from lexcount.sources.formats.markup import use_declared_encoding
from lexcount.sources.formats.rows import LEFT_OUT, Column, select, unbroken
from lexcount.sources.formats.text import text_cutter, valid_blocks

_CONLLU_COLUMNS = "id form lemma upos xpos feats head deprel deps misc"
_LINE_FORMATS = {"conllu": _core.LineFormat.CONLLU, "wikiextractor": _core.LineFormat.PROSE}
_COMMENT = re.compile(r"^#[ \t]*(?:newdoc[ \t]+|meta::)?([^=\n]+?)[ \t]*=[ \t]*(.*)", re.M)
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w:.-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_MOST_KNOWN = 99  # names of fields that are kept for an error's advice
_CUT_REACH = 4096  # how far from the end of a batch's text its last cut is looked for

Fields = dict[str, bytes]


class _Scan(NamedTuple):
    """Of a run of lines; see cpp/markup/token_lines.hpp."""

    columns: list[tuple[NDArray[np.uint8], Ints]]
    lines: Ints
    sentences: Ints
    documents: Ints
    bad_lines: Ints


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    use_declared_encoding(content)
    return map(ready, _Reader(content, find_cut).batches())


class _Reader:
    def __init__(self, content: Content, find_cut: FindCut) -> None:
        self._content, self._file, self._find_cut = content, content.file, find_cut
        self._format = _LINE_FORMATS.get(content.format, _core.LineFormat.VERTICAL)
        self._is_conllu = self._format == _core.LineFormat.CONLLU
        head = content.head.decode(content.encoding, "replace")
        self._names = _column_names(head, self._is_conllu)
        self._tag = _document_tag(head)

        selection = self._file.selection
        columns = {name: self._column_of(name) for name in selection.names}
        self._columns = {name: index for name, index in columns.items() if index is not None}
        if wrong := [name for name in selection.fields if name not in self._columns]:
            raise no_such_field(self._file, wrong[0], self._names, ", by name or number")
        self._by_sentence = len(self._columns) > 1 or selection.fields[0] in selection.keys
        self._attributes = [name for name in selection.keys if name not in self._columns]
        self._missing = {self._key(name) for name in self._attributes if name in selection.required}
        self._known: Fields = {}

        self._document: Fields | None = None  # the fields of the one that is open
        self._text = b""  # of that document since the last cut
        self._resumes = False
        self._lines_before = 0

    def _column_of(self, field: str) -> int | None:
        if field.isdecimal() and 0 < int(field[:5]) < 1000:
            return int(field) - 1
        names, field = self._names, field.lower()
        if field in ("text", "form", "word"):
            return names.index("form") if "form" in names else 0
        return names.index(field) if field in names and field != "id" else None  # a document's

    def batches(self) -> Iterator[Batch]:
        held, wanted = b"", 0
        for block, last in valid_blocks(self._content):
            held += block
            if len(held) < wanted and not last:
                continue
            scan = self._scan(memoryview(held)[: None if last else held.rfind(b"\n") + 1])
            # The last token, or sentence, waits: the next lines say whether it ends anything.
            tokens = len(scan.lines)
            if tokens and not last:
                tokens = int(scan.sentences[-1]) if self._by_sentence else tokens - 1
            end = len(held) if last else int(scan.lines[tokens]) if len(scan.lines) else 0
            if len(held) - end > MAX_RECORD_BYTES:
                limit = f"the limit of {MAX_RECORD_BYTES >> 20} MiB"
                raise self._file.error(
                    f"line {self._line_at(held, end)}: a sentence is past {limit}"
                )
            if end or last:
                yield self._batch(held, scan, tokens, end, last)
                self._lines_before += _core.count_line_ends(memoryview(held)[:end])
            held = held[end:]
            wanted = min(2 * len(held), MAX_RECORD_BYTES)
        if missing := [name for name in self._attributes if self._key(name) in self._missing]:
            raise no_such_field(self._file, missing[0], [*self._names, *self._known])

    def _scan(self, data: memoryview) -> _Scan:
        width = len(self._names) if self._is_conllu else 1
        numbered = self._is_conllu and self._names[0] == "id"
        layout = [*self._columns.values()], width, numbered, not self._by_sentence, self._tag
        return _Scan(*_core.scan_token_lines(data, self._format, *layout))

    def _line_at(self, data: bytes, offset: int) -> int:
        return self._lines_before + data.count(b"\n", 0, offset) + 1

    def _batch(self, data: bytes, scan: _Scan, tokens: int, end: int, last: bool) -> Batch:
        """That of the first so many tokens, whose lines end at `end`."""
        tallies = self._content.take_tallies() + self._bad_lines(data, scan, end)
        opened = scan.documents.reshape(-1, 3)
        opened = opened[opened[:, 1] < end]
        starts = opened[:, 0]
        fields = [self._fields(data[begin:stop]) for _, begin, stop in opened.tolist()]
        if self._document is not None or (tokens and not (len(starts) and starts[0] == 0)):
            starts, fields = np.append(0, starts), [self._document or {}, *fields]
        self._document = fields[-1] if fields else None

        rows = scan.sentences[scan.sentences < tokens] if self._by_sentence else starts
        bounds = np.append(rows, tokens)
        if self._by_sentence:
            fields = [fields[i] for i in (np.searchsorted(starts, rows, "right") - 1).tolist()]
            columns = self._sentences(scan, bounds)
        else:
            columns = {name: self._documents(scan, bounds, last) for name in self._columns}
        for name in self._attributes:
            columns[name] = Column.of([own.get(self._key(name)) for own in fields])

        lines, lines_before = np.append(scan.lines, end), self._lines_before

        def place(row: int) -> str:
            return f"line {lines_before + _core.count_line_ends(data[: lines[rows[row]]]) + 1}"

        batch = select(self._file, columns, place, self._find_cut)
        if not self._by_sentence and len(rows):
            self._link(batch, len(rows), last)
        batch.file_bytes = self._content.stored.progress()
        batch.tallies += tallies
        return batch

    def _sentences(self, scan: _Scan, bounds: Ints) -> dict[str, Column]:
        fields = self._file.selection.fields
        columns = {}
        for name, (data, offsets) in zip(self._columns, scan.columns, strict=True):
            column = Column(data, offsets[: bounds[-1] + 1], bounds)
            is_key = name in self._file.selection.keys
            columns[name] = column.beside(len(fields)) if is_key else column
        return columns

    def _documents(self, scan: _Scan, bounds: Ints, last: bool) -> Column:
        """Their texts. That of an open one ends at a cut, and the rest waits for the next batch."""
        data, offsets = scan.columns[0]
        offsets = offsets[bounds] + len(self._text)
        offsets[0] = 0
        text = self._text + data[: offsets[-1] - len(self._text)].tobytes()
        if last and text.endswith(b" "):
            text = text[:-1] + b"\n"
        elif not last and len(offsets) > 1:
            own = memoryview(text)[offsets[-2] :]
            cut = self._find_cut(own, max(len(own) - _CUT_REACH, 8))
            offsets[-1] = offsets[-2] + (cut if 0 < cut <= len(own) - 8 else 0)
            self._text = text[offsets[-1] :]
            if len(self._text) > text_cutter(self._find_cut, self._file.name).limit:
                raise self._file.error(
                    f"after line {self._lines_before}: {unbroken(self._find_cut)}"
                )
        return Column(text, offsets)

    def _link(self, batch: Batch, n_rows: int, last: bool) -> None:
        """Tells the engine of a document that goes on from or into another batch."""
        kept = range(n_rows) if batch.rows is None else batch.rows
        batch.resumes = self._resumes
        batch.continues = bool(not last and len(kept) and kept[-1] == n_rows - 1)
        has_text = batch.continues and batch.offsets[-1] > batch.offsets[-2]
        self._resumes = bool(has_text or (batch.continues and n_rows == 1 and self._resumes))
        if not last:  # the open document is counted as a row once, where it ends
            batch.n_rows -= 1
            batch.tallies[LEFT_OUT] -= not batch.continues

    def _bad_lines(self, data: bytes, scan: _Scan, end: int) -> Counter[str]:
        bad = scan.bad_lines[scan.bad_lines < end]
        if len(bad) and not self._file.options.replaces:
            found = data[bad[0] :].partition(b"\n")[0].strip().count(b"\t") + 1
            needed = len(self._names) if self._is_conllu else max(self._columns.values()) + 1
            raise self._file.error(
                f"line {self._line_at(data, bad[0])} has {found} tab-separated "
                f"column{'s' * (found > 1)}, not {needed}; "
                f"{keyword('errors', 'replace')} gets past it"
            )
        return Counter({BAD_ROWS: len(bad)})

    def _key(self, name: str) -> str:
        """Sketch Engine calls the attribute `genre` doc.genre."""
        return name.removeprefix(f"{self._tag}.")

    def _fields(self, header: bytes) -> Fields:
        if not self._attributes:
            return {}
        pairs: Sequence[tuple[str, str]]
        if self._is_conllu:
            pairs = _COMMENT.findall(header.decode())
        else:
            quoted = _ATTRIBUTE.findall(header.decode())
            pairs = [(k, html.unescape(v[1:-1] if v[0] in "\"'" else v)) for k, v in quoted]
        fields = {name: value.strip().encode() for name, value in pairs}
        self._missing -= fields.keys()
        if len(self._known) < _MOST_KNOWN:
            self._known |= fields
        return fields


def _document_tag(head: str) -> str:
    """Corpora that have neither `<doc>` nor `<text>` describe each `<article>` or the like."""
    for name in ("doc", "text", r"(?!s |p |sentence |corpus )\w+(?= )"):
        if found := re.search(rf"(?m)^\s*<({name})[ >]", head):
            return found[1]
    return "doc"


def _column_names(head: str, is_conllu: bool) -> list[str]:
    """As CoNLL-U Plus and Korp declare them. Other vertical files only open with the word."""
    declared = re.search(
        r"(?:# global\.columns =|#vrt positional-attributes:)(.*?)(?:-->|[\r\n])", head
    )
    names = (
        declared[1]
        if declared and declared[1].strip()
        else _CONLLU_COLUMNS
        if is_conllu
        else "word"
    )
    return [name.rstrip("/") for name in names.lower().split()]
