"""One input file, with all that is known of it before it is opened."""

import os
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from lexcount.errors import InputError, keyword
from lexcount.printable import printable
from lexcount.sources.formats import FORMAT_OF_SUFFIX
from lexcount.sources.options import ReadOptions, Selection

STDIN = "-"

_URL = re.compile(r"(?:\w+::)*[a-zA-Z][a-zA-Z0-9+.-]+://")
# A password may hold "/" or "@", so all up to the last "@" goes, unless it is plainly in the
# path, as the revision is in hf://datasets/name@main, or in a query after a port and a path.
_LOGIN = re.compile(r"(?![^/@]*:\d+/[^@]*\?)(?:[^/]*:.*|[^/]*)@", re.S)
_SETTINGS = re.compile(r"[?#;][^/=]*=")  # off the web, a bare "?" is a glob's and "#" a name's
_WEB_QUERY = re.compile(rf"[?#]|{_SETTINGS.pattern}")
COMPRESSION_SUFFIXES = frozenset(("gz", "gzip", "bgz", "zst", "zstd", "xz", "lzma", "bz2"))
ARCHIVE_SUFFIXES = frozenset(("zip", "tar", "tgz", "tbz2", "txz", "tzst"))
_DRAWINGS = {"svg": "an SVG image", "graphml": "a GraphML network"}  # they open as any XML does
# Markdown and templates often open with a tag or a block of code, and are plain text all the same.
_MIXED_SUFFIXES = frozenset(
    ("md", "markdown", "mdx", "rmd", "qmd", "rst", "vue", "svelte", "astro", "jsx", "tsx", "php")
)
TELLING_SUFFIXES = (
    COMPRESSION_SUFFIXES | ARCHIVE_SUFFIXES | FORMAT_OF_SUFFIX.keys() | _DRAWINGS.keys()
)
_HOST = "" if sys.platform == "win32" else os.uname().nodename


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def is_web(source: str) -> bool:
    return source[:8].lower().startswith(("http://", "https://"))


def public_name(source: str, stars: str = "") -> str:
    """`source` without the login and query of any URL in it. `stars` mark where they stood."""
    if "://" not in source:
        return source
    return "::".join(_public_link(link, stars) for link in re.split(r"::(?=\w+://)", source))


def _public_link(link: str, stars: str) -> str:
    scheme, separator, rest = link.partition("://")
    login = _LOGIN.match(rest)
    query = (_WEB_QUERY if scheme.lower().endswith(("http", "https")) else _SETTINGS).search(rest)
    address = rest[login.end() if login else 0 : query.start() if query else None]
    before, after = f"{stars}@" * bool(stars and login), f"?{stars}" * bool(stars and query)
    return scheme + separator + before + address + after


def without_query(source: str) -> str:
    """What holds the file's own name. It may still hold a password, so it is not for showing."""
    if is_web(source):
        return _WEB_QUERY.split(source, maxsplit=1)[0]
    if "::" in source and is_url(source):  # a chain is named by its first link that has a path
        links = source.split("::")
        named = (link for link in links if link.partition("://")[2])
        return without_query(next(named, links[-1]))
    return source


@lru_cache(16)  # each file is asked several times in a row
def _suffixes_of(path: str) -> list[str]:
    return os.path.basename(without_query(path)).lower().split(".")[1:]


def names_archive(path: str) -> bool:
    suffixes = _suffixes_of(path)
    compressed = not COMPRESSION_SUFFIXES.isdisjoint(suffixes[-1:])
    return not ARCHIVE_SUFFIXES.isdisjoint(suffixes[-1 - compressed :][:1])


def partitions_of(path: str) -> dict[str, str]:
    """The fields that Hive's folders, such as `lang=en/`, give a file. A null is empty."""
    if "=" not in path:
        return {}
    from urllib.parse import unquote

    folders = without_query(path).replace(os.sep, "/").split("/")[:-1]
    pairs = (folder.partition("=") for folder in folders)
    return {
        unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in pairs
        if name and equals
    }


class FileError(InputError):
    """A fault of one file."""

    path = source = ""  # of the file, and of its outermost archive or else the same


class NotTextError(FileError):
    """The file is of a kind that holds no plain text. One found in a folder is skipped."""


class UnavailableError(InputError):
    """The network or the machine is at fault. The file may be sound, so it is never skipped."""


class Stamp(NamedTuple):
    """Tells one version of a local file from the next."""

    host: str
    inode: int
    modified: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(_HOST, status.st_ino, status.st_mtime_ns)


@dataclass(frozen=True)
class File:
    path: str  # or a URL, or STDIN
    size: int | None  # None unless it is a regular local file
    options: ReadOptions
    encoding: str = "utf-8"
    label: str | None = None  # its group, where `by` is not a field of its rows
    named: bool = True  # rather than found in a folder or by a glob
    alone: bool = True  # the only input
    # What `by` and `where` ask about that is known without its rows, from its path or metadata.
    facts: tuple[tuple[str, str], ...] = ()
    elsewhere: tuple[str, ...] = ()  # wanted fields that some of the files are known to have
    stamp: Stamp | None = field(default=None, repr=False)  # the version that was planned for
    archives: tuple[str, ...] = ()  # the paths of those that it lies in, the outermost first
    # It, or files within it, that are known to be: see damage.py.
    damaged: tuple[str, ...] = field(default=(), repr=False)
    given: str | None = None  # its path as the user wrote it, where a worker needs another

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else printable(public_name(self.path))

    @property
    def given_name(self) -> str:
        """The same on any machine, and without the secrets of a URL."""
        return public_name(self.given or self.path)

    @property
    def labels(self) -> tuple[str, ...]:
        return () if self.label is None else (self.label,)

    @property
    def group_field(self) -> str | None:
        """A field of its rows that their group depends on."""
        return next(iter(self.selection.by), None)

    @cached_property
    def line_counts(self) -> dict[int, int]:
        """How many lines end in each block of it that has been counted, by the block's offset."""
        return {}

    @cached_property
    def selection(self) -> Selection:
        options, known = self.options, dict(self.facts)
        where = tuple(each for each in options.conditions if each.field not in known)
        by = tuple(name for name in options.by if name not in known and self.label is None)
        return Selection(options.fields, where, by, options.id_field, self.elsewhere)

    @cached_property
    def _suffixes(self) -> list[str]:
        return _suffixes_of(self.path)

    @property
    def claims_compression(self) -> bool:
        return not COMPRESSION_SUFFIXES.isdisjoint(self._suffixes[-1:])

    @property
    def _suffix(self) -> str:
        """The last, but for that of any compression."""
        suffixes = self._suffixes[:-1] if self.claims_compression else self._suffixes
        return "".join(suffixes[-1:])

    @property
    def may_quote_markup(self) -> bool:
        return self._suffix in _MIXED_SUFFIXES

    @cached_property
    def format(self) -> str:
        named = self.options.format or FORMAT_OF_SUFFIX.get(self._suffix, "text")
        return "ids" if self.options.ids and named not in ("parquet", "arrow") else named

    @property
    def drawing(self) -> str | None:
        """The kind of drawing that its name says it is, unless the user named a format."""
        return None if self.options.format else _DRAWINGS.get("".join(self._suffixes[-1:]))

    def member(self, name: str) -> "File":
        """A file of this archive, named as if the archive were a folder."""
        path, archives = f"{public_name(self.path)}/{name}", (*self.archives, self.path)
        return File(
            path, None, self.options, self.encoding, self.label, False, False, self.facts,
            elsewhere=self.elsewhere, archives=archives, damaged=self.damaged,
            given=self.given and f"{self.given}/{name}",
        )  # fmt: skip

    def require_unchanged(self, status: os.stat_result) -> None:
        """A file that is read in ranges is opened many times, and all must find one version."""
        if self.stamp is None:
            return
        if status.st_size < (self.size or 0):
            raise self.shrank()
        # A worker on another machine may have a copy of its own.
        if status.st_size != self.size or (
            self.stamp.host == _HOST and Stamp.of(status) != self.stamp
        ):
            raise UnavailableError(f"{self.name}: the file changed while it was being read")

    def error(self, problem: str, kind: type[FileError] = FileError) -> FileError:
        error = kind(f"{self.name}: {problem}")
        error.path, error.source = self.path, (*self.archives, self.path)[0]
        return error

    def unreadable(self, cause: Exception) -> InputError:
        return self.error(getattr(cause, "strerror", None) or one_line(cause))

    def shrank(self) -> InputError:
        return UnavailableError(f"{self.name}: the file shrank while it was being read")

    def not_text(self, kind: str) -> FileError:
        """`kind` may go on, after a semicolon, to say what to do."""
        what, semicolon, remedy = kind.partition(";")
        return self.error(f"{what}, not text{semicolon}{remedy}", NotTextError)

    def encoding_advice(self, example: str = "cp1252") -> str:
        """The example is not latin-1, which takes Windows' quotes for controls that split words."""
        if self.alone:
            return f"name its encoding with {keyword('encoding')} (such as {example})"
        return (
            f"give this file's encoding (such as {example}) in the 'encoding' column of a "
            f"{keyword('metadata')} table, since {keyword('encoding')} would apply to all the files"
        )

    def undecodable(self, encoding: str, offset: int, line: int | None = None) -> InputError:
        where = " of its uncompressed text" if self.claims_compression else ""
        where += f", in line {line}" if line else ""
        return self.error(
            f"not valid {encoding.upper()} at byte offset {offset}{where}; "
            f"{self.encoding_advice()}, or use {keyword('errors', 'replace')}"
        )


def one_line(cause: Exception | str) -> str:
    """A library's message, fit to quote in one of ours."""
    return printable(" ".join(str(cause).split())[:200]) or type(cause).__name__
