"""The table of formats. Each is read by one module of this package, loaded on first use."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from lexcount.errors import keyword
from lexcount.sources.formats import openings


@dataclass(frozen=True)
class Format:
    """How a format is recognised, and which module reads it.

    That module defines `jobs(content, span, find_cut, chunk_bytes)`, which yields the jobs of an
    open `Content`. `span` is the range of bytes to read where the format is `divisible`, and None
    for the whole file in order. The module may also define `split(content, shard_bytes)`, which
    is called once before a local file is divided. It returns the file's streams, or None to leave
    the matter to `divisible`.
    """

    name: str  # as the option `format` spells it
    title: str  # as messages spell it
    module: str
    suffixes: tuple[str, ...] = ()
    # A file of this format opens in one of these ways, and passes `confirm`. Unless the format is
    # binary, both see the first 4 KB as UTF-8, without any BOM and leading white space.
    openings: tuple[bytes, ...] = ()
    confirm: Callable[[bytes], object] | None = None
    binary: bool = False  # its opening is certain, and overrules the file's name
    rows: bool = False  # it has fields
    divisible: bool = False  # byte ranges of a UTF-8 file can be read apart
    # Where the format is read only on request: what is said of a file that opens like one.
    refusal: str | None = None

    def opens(self, head: bytes) -> bool:
        return head.startswith(self.openings) and (not self.confirm or bool(self.confirm(head)))

    @property
    def reader(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module}")


def matching(pattern: bytes) -> Callable[[bytes], object]:
    """A `confirm` whose pattern is compiled only when a file needs it."""
    return lambda head: re.match(pattern, head)


_DIGITS = tuple(b"%d" % digit for digit in range(10))

# Where two formats recognise the same first bytes, the earlier wins.
_TABLE = (
    Format("text", "text", "text", divisible=True),
    Format(
        "jsonl", "JSON Lines", "json", ("jsonl", "ndjson", "jsonlines"), rows=True, divisible=True
    ),
    Format("json", "JSON", "json", ("json",), rows=True),
    Format("csv", "CSV", "csv", ("csv",), rows=True),
    Format("tsv", "TSV", "csv", ("tsv",), rows=True),
    Format("unquoted-tsv", "TSV", "csv", rows=True),
    Format(
        "parquet", "Parquet", "parquet", ("parquet", "pq"), (b"PAR1\x15",), binary=True, rows=True
    ),
    Format(
        "arrow", "Arrow", "parquet", ("arrow", "feather"), (b"ARROW1\0",), binary=True, rows=True
    ),
    Format(
        "warc",
        "WARC",
        "warc",
        ("warc", "wet"),
        (b"WARC/1.", b"WARC/0."),
        matching(rb"WARC/[\d.]+[ \t]*(?:[\r\n]|\Z)"),
        binary=True,
        rows=True,
    ),
    Format(
        "conllu",
        "CoNLL-U",
        "annotated",
        ("conllu", "conllup"),
        (b"# ", b"1\t", b"1-"),
        openings.is_conllu,
        rows=True,
    ),
    Format(
        "wikiextractor",
        "WikiExtractor",
        "annotated",
        (),
        (b"<doc ",),
        openings.is_wikiextractor,
        rows=True,
    ),
    Format(
        "vertical",
        "vertical",
        "annotated",
        ("vrt", "vert"),
        (b"<",),
        openings.is_vertical,
        rows=True,
    ),
    Format("html", "HTML", "markup", ("html", "htm", "xhtml"), (b"<",), openings.is_html),
    Format("xml", "XML", "markup", ("xml", "tei"), (b"<",), openings.is_xml),
    Format(
        "subtitles",
        "subtitles",
        "subtitles",
        ("srt", "vtt"),
        (b"WEBVTT", *_DIGITS),
        openings.is_subtitles,
    ),
    Format(
        "counts",
        "frequency list",
        "frequency_lists",
        (),
        (b"",),
        openings.is_frequency_list,
        rows=True,
        refusal=f"it seems to be a frequency list; read it with {keyword('format', 'counts')}, "
        f"or count the file whole with {keyword('format', 'text')}",
    ),
    Format("ids", "token ids", "ids", binary=True),
)

FORMATS = {format_.name: format_ for format_ in _TABLE}
_BY_KIND = {kind: [f for f in _TABLE if f.binary == kind and f.openings] for kind in (False, True)}
FORMAT_OF_SUFFIX = {suffix: format_.name for format_ in _TABLE for suffix in format_.suffixes}


def recognise(head: bytes, binary: bool) -> Format | None:
    """The binary format, or else the format of text, that opens with these bytes."""
    return next((each for each in _BY_KIND[binary] if each.opens(head)), None)
