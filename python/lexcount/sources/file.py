"""One input file, with all that is known of it before it is opened."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from lexcount.errors import InputError
from lexcount.printable import printable
from lexcount.sources.formats import FORMAT_OF_SUFFIX
from lexcount.sources.options import ReadOptions, Selection

STDIN = "-"

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
# A password may hold "/" or "@", so all up to the last "@" goes, unless it is plainly in the
# path, as the revision is in hf://datasets/name@main, or in a query after a port and a path.
_LOGIN = re.compile(r"(?![^/@]*:\d+/[^@]*\?)(?:[^/]*:.*|[^/]*)@", re.S)
_SETTINGS = re.compile(r"[?#;][^/=]*=")  # off the web, a bare "?" is a glob's and "#" a name's
_WEB_QUERY = re.compile(rf"[?#]|{_SETTINGS.pattern}")
COMPRESSION_SUFFIXES = frozenset(("gz", "gzip", "bgz", "zst", "zstd", "xz", "lzma", "bz2"))
_DRAWINGS = {"svg": "an SVG image", "graphml": "a GraphML network"}  # they open as any XML does
TELLING_SUFFIXES = COMPRESSION_SUFFIXES | FORMAT_OF_SUFFIX.keys() | _DRAWINGS.keys()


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
    return _WEB_QUERY.split(source, maxsplit=1)[0] if is_web(source) else source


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


class NotTextError(InputError):
    """The file is of a kind that holds no plain text. One found in a folder is skipped."""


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

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else printable(public_name(self.path))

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
        return os.path.basename(without_query(self.path)).lower().split(".")[1:]

    @property
    def nameless(self) -> bool:
        """Whether it is a pipe, URL or compressed file with no suffix for its format."""
        suffixes = len(self._suffixes) - self.claims_compression
        return not suffixes and (self.size is None or self.claims_compression)

    @property
    def claims_compression(self) -> bool:
        return not COMPRESSION_SUFFIXES.isdisjoint(self._suffixes[-1:])

    @property
    def format(self) -> str:
        suffixes = self._suffixes[:-1] if self.claims_compression else self._suffixes
        return self.options.format or FORMAT_OF_SUFFIX.get("".join(suffixes[-1:]), "text")

    @property
    def drawing(self) -> str | None:
        """The kind of drawing that its name says it is, unless the user named a format."""
        return None if self.options.format else _DRAWINGS.get("".join(self._suffixes[-1:]))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.name}: {problem}")

    def unreadable(self, cause: Exception) -> InputError:
        return self.error(getattr(cause, "strerror", None) or one_line(cause))

    def shrank(self) -> InputError:
        return self.error("the file shrank while it was being read")

    def not_text(self, kind: str) -> NotTextError:
        return NotTextError(f"{self.name}: {kind}, not text")

    def encoding_advice(self, example: str = "latin-1") -> str:
        if self.alone:
            return f"name its encoding with --encoding (such as {example})"
        return (
            f"give this file's encoding (such as {example}) in the `encoding` column of a "
            "--metadata table, since --encoding would apply to all the files"
        )

    def undecodable(self, encoding: str, offset: int) -> InputError:
        where = " of its uncompressed text" if self.claims_compression else ""
        return self.error(
            f"not valid {encoding.upper()} at byte offset {offset}{where}; "
            f"{self.encoding_advice()}, or use --errors replace"
        )


def one_line(cause: Exception | str) -> str:
    """A library's message, fit to quote in one of ours."""
    return printable(" ".join(str(cause).split())[:200]) or type(cause).__name__
