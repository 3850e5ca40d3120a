"""How sources are to be read."""

import codecs
import os
from dataclasses import dataclass
from functools import cache

from lexcount.errors import UsageError
from lexcount.sources.formats import FORMATS


@cache
def codec_name(encoding: str) -> str:
    """Python's own name for a text encoding."""
    try:
        # Editors and spreadsheets say "UTF-8-BOM"; any BOM is honoured anyway.
        name = codecs.lookup(encoding.strip().lower().removesuffix("-bom")).name
        "".encode(name)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError, AttributeError, TypeError):  # the last two: it is no string
        raise UsageError(f"unknown encoding {encoding!r}") from None
    return "utf-8" if name == "utf-8-sig" else name


@dataclass(frozen=True)
class ReadOptions:
    """The options of `lexcount count` that bear on reading. See docs/sources.md."""

    field: str = "text"
    encoding: str | None = None
    errors: str = "strict"
    raw: bool = False
    strip_gutenberg: bool = False
    by: str | None = None
    metadata: str | os.PathLike[str] | None = None
    format: str | None = None  # None: by each file's name

    def __post_init__(self) -> None:
        if self.errors not in ("strict", "replace"):
            raise UsageError(f"errors must be 'strict' or 'replace', not {self.errors!r}")
        if self.format not in (None, *FORMATS):
            raise UsageError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}")
        if not self.field or self.by == "":
            raise UsageError("the name of a field cannot be empty")
        if self.encoding is not None:
            codec_name(self.encoding)

    @property
    def replaces(self) -> bool:
        return self.errors == "replace"
