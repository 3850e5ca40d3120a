"""Web archives: WARC, and the WET files that hold a crawl's text. Each record is a row."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, BinaryIO, NamedTuple, cast

from fastwarc import stream_io
from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from lexcount import _core
from lexcount.errors import InputError, keyword
from lexcount.sources.batch import BAD_ROWS, MAX_RECORD_BYTES, Batch, FindCut, Job
from lexcount.sources.bytes.decoding import REPLACED
from lexcount.sources.chunks import past_limit
from lexcount.sources.content import Content, skip
from lexcount.sources.file import File, one_line
from lexcount.sources.formats.fields import no_such_field
from lexcount.sources.formats.markup import declared_encoding, page_text, web_encoding
from lexcount.sources.formats.rows import Column, select
from lexcount.sources.signatures import HEAD_BYTES, bom_encoding

NO_TEXT = "WARC records without text (requests, metadata, redirects, images and the like)"
MAX_EXPANSION, FREE_EXPANSION_BYTES = 100, 1 << 20  # of a body that was compressed for transfer

_WITH_CONTENT = (WarcRecordType.conversion, WarcRecordType.response, WarcRecordType.resource)
_IS_HTML = {"text/html": True, "application/xhtml+xml": True, "text/plain": False}
_SHORT_NAMES = {"id": "WARC-Record-ID", "url": "WARC-Target-URI"}
_RECORD_COST = 256  # in bytes of text, so that empty records fill a batch too
_TOO_LONG = f"it is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"

# Some crawlers store a body decoded but keep its headers, so each coding must show in the body too.
_CODINGS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "chunked": (rb"[\da-fA-F]+(?:;[^\r\n]*)? *\r\n", stream_io.ChunkedReader),
    "gzip": (rb"\x1f\x8b", stream_io.GzipReader),
    "deflate": (rb"\x78[\x01\x5e\x9c\xda]", partial(stream_io.GzipReader, zlib=True)),
    "zstd": (rb"\x28\xb5\x2f\xfd", stream_io.ZstdReader),
    "br": (rb"(?!(?:\xef\xbb\xbf)?\s*<[!a-zA-Z?]|[\t-~]*\Z)", stream_io.BrotliReader),
}


class _Record(NamedTuple):
    offset: int
    body: bytes
    is_html: bool
    charset: str | None
    codings: str  # those of HTTP, in the order in which they were applied
    values: list[bytes | None]  # of the headers that are asked for


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    records: list[_Record] = []
    held = 0

    def job() -> Job:
        stored = content.stored.progress()
        return partial(_batch, content.file, records, find_cut, stored, content.take_tallies())

    for record in _Archive(content).records():
        records.append(record)
        held += len(record.body) + _RECORD_COST
        if held >= chunk_bytes:
            yield job()
            records, held = [], 0
    yield job()


class _Archive:
    """Reads the records that hold text. To FastWARC it is also the file that they come from."""

    def __init__(self, content: Content) -> None:
        self._content, self._file = content, content.file
        self._blocks = skip(content.blocks, content.start)
        self._block, self._position = io.BytesIO(), 0
        self._failure: BaseException | None = None
        # Some early crawls end their lines without a CR.
        self._has_crlf = b"\r\n" in content.head.lstrip()[:16]
        self._headers = {
            name: _SHORT_NAMES.get(name, name).encode()
            for name in self._file.selection.names
            if name != "text"
        }

    def read(self, size: int) -> bytes:
        if not (part := self._block.read(size)):
            try:
                self._block = io.BytesIO(next(self._blocks, b""))
            except BaseException as error:  # FastWARC would report it as a fault of the format
                self._failure = error
                raise
            part = self._block.read(size)
        self._position += len(part)
        return part

    def tell(self) -> int:
        return self._position

    def records(self) -> Iterator[_Record]:
        missing = [name for name in self._headers if name in self._file.selection.required]
        known: list[str] = []
        record = None
        try:
            for record in ArchiveIterator(
                cast(BinaryIO, self),
                parse_http=False,
                stream_detect=False,
                quirks_mode=not self._has_crlf,
            ):
                if found := self._with_text(record):
                    if missing:
                        held = record.headers
                        missing = [n for n in missing if held.get_bytes(self._headers[n]) is None]
                        known = ["text", *_SHORT_NAMES, *held.keys()]
                    yield found
        except (OSError, ValueError) as error:
            where = f" in or after {_place(record.stream_pos)}" if record else ""
            problem = f"not valid WARC{where} ({one_line(error)})"
            raise self._failure or self._file.error(problem) from None
        if record:
            self._check_end(record)
        elif self._content.head.strip():
            raise self._file.error("it has no WARC record")
        if missing and known:
            raise no_such_field(self._file, missing[0], known)

    def _with_text(self, record: WarcRecord) -> _Record | None:
        kind, headers, codings = record.record_type, record.headers, ""
        values = [headers.get_bytes(header) for header in self._headers.values()]
        has_content = kind in _WITH_CONTENT
        if has_content and record.is_http:
            record.parse_http(auto_decode="none", quirks_mode=True)
            headers = record.http_headers
            has_content = 200 <= (headers.status_code or 0) < 300
            codings = (
                f"{headers.get('Content-Encoding', '')},{headers.get('Transfer-Encoding', '')}"
            )
        usual = "text/plain" if kind == WarcRecordType.conversion else ""
        if not (found := has_content and _text_type(headers.get("Content-Type") or usual)):
            self._content.tallies[NO_TEXT] += kind != WarcRecordType.warcinfo
            return None
        if record.content_length > MAX_RECORD_BYTES:
            self._content.tallies += past_limit(self._file, _place(record.stream_pos), _TOO_LONG)
            return None
        return _Record(record.stream_pos, record.reader.read(), *found, codings, values)

    def _check_end(self, last: WarcRecord) -> None:
        """FastWARC takes the end of the file for the end of a record."""
        lines = [b"WARC/1.0", *(b": ".join(pair).strip() for pair in last.headers.items_bytes())]
        least = sum(map(len, lines)) + (1 + self._has_crlf) * (len(lines) + 1)
        length = last.headers.get("Content-Length") or ""
        if not length.isdecimal() or last.stream_pos + least + int(length) > self._position:
            raise self._file.error(f"the file is cut short, in {_place(last.stream_pos)}")


@lru_cache(maxsize=256)
def _text_type(content_type: str) -> tuple[bool, str | None] | None:
    """If it is a type of text: whether that is HTML, and any encoding that it declares."""
    kind, _, settings = content_type.lower().partition(";")
    charset = settings.partition("charset=")[2].partition(";")[0].strip("\"' ")
    is_html = _IS_HTML.get(kind.strip())
    return None if is_html is None else (is_html, web_encoding(charset))


def _place(offset: int) -> str:
    return f"the record at byte {offset}"


def _batch(
    file: File, records: list[_Record], find_cut: FindCut, file_bytes: int, tallies: Counter[str]
) -> Batch:
    headers = [name for name in file.selection.names if name != "text"]
    columns = {
        name: Column.of([record.values[number] for record in records])
        for number, name in enumerate(headers)
    }
    if "text" in file.selection.names:
        columns["text"] = Column.of([_text(file, record, tallies) for record in records])
    batch = select(file, columns, lambda row: _place(records[row].offset), find_cut)
    batch.file_bytes = file_bytes
    batch.tallies += tallies
    return batch


def _text(file: File, record: _Record, tallies: Counter[str]) -> bytes | None:
    """None if the record is skipped."""
    is_plain = not (record.is_html or record.codings or file.options.replaces)
    if is_plain and (record.charset or file.encoding) == "utf-8" and record.body[:1] < b"\xef":
        return record.body  # the engine finds invalid UTF-8 at no cost

    def get_past(problem: str) -> None:
        if not file.options.replaces:
            advice = f"{keyword('errors', 'replace')} gets past it"
            raise file.error(f"{_place(record.offset)}: {problem}; {advice}")

    try:
        body = _decompressed(record.body, record.codings) if record.codings[1:] else record.body
    except OSError as error:
        get_past(f"its body cannot be decompressed ({one_line(error)})")
        tallies[BAD_ROWS] += 1
        return None
    except OverflowError as error:
        tallies += past_limit(file, _place(record.offset), str(error))
        return None
    marked = bom_encoding(body[:4])
    declared = record.charset or (record.is_html and declared_encoding(body[:HEAD_BYTES]))
    encoding = marked or declared or file.encoding
    if marked or encoding != "utf-8" or _core.find_invalid_utf8(body) >= 0:
        try:
            text = body.decode(encoding)
        except UnicodeError:
            get_past(f"not valid {encoding.upper()}")
            text = body.decode(encoding, "replace")
            tallies[REPLACED] += len(text) - len(body.decode(encoding, "ignore"))
        body = text.removeprefix("\ufeff").encode(errors="replace")
    try:
        return page_text(body) if record.is_html else body
    except InputError as error:
        tallies += past_limit(file, _place(record.offset), str(error))
        return None


def _decompressed(body: bytes, codings: str) -> bytes:
    limit = min(FREE_EXPANSION_BYTES + MAX_EXPANSION * len(body), MAX_RECORD_BYTES)
    for name in reversed(re.findall("|".join(_CODINGS), codings.lower())[:4]):
        opening, reader_of = _CODINGS[name]
        if not re.match(opening, body):
            continue
        reader, decoded = reader_of(io.BytesIO(body)), bytearray()
        while part := reader.read(1 << 16):
            decoded += part
            if len(decoded) > limit:
                raise OverflowError(f"it expands past the limit of {MAX_EXPANSION} times its size")
        body = bytes(decoded)
    return body
