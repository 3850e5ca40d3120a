"""An open file: decompressed, identified, and readable as UTF-8."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from lexcount.errors import UsageError
from lexcount.sources import signatures
from lexcount.sources.bytes.compression import decompress
from lexcount.sources.bytes.decoding import transcode
from lexcount.sources.bytes.stored import Stored, open_stored
from lexcount.sources.file import File
from lexcount.sources.formats import FORMATS, recognise

_FIRST_LINE_BYTES = 1 << 20


def peek(blocks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """The first `size` bytes, and all the blocks still."""
    taken, total = [], 0
    while total < size and (block := next(blocks, None)) is not None:
        taken.append(block)
        total += len(block)
    return b"".join(taken)[:size], chain(taken, blocks)


def skip(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    for block in blocks:
        if len(block) > size:
            yield block[size:]
        size = max(size - len(block), 0)


class Content:
    def __init__(self, file: File, stored: Stored, block_bytes: int) -> None:
        self.file, self.stored = file, stored
        self.tallies: Counter[str] = Counter()
        self.compression = signatures.compression(stored.head)
        if self.compression is None and file.path.endswith(".lzma"):  # it has no fixed signature
            self.compression = "xz"
        if self.compression:
            blocks = decompress(self.compression, stored, file, block_bytes)
        else:
            blocks = iter(lambda: stored.read(block_bytes), b"")
        self.head, self.blocks = peek(blocks, signatures.HEAD_BYTES)
        binary = recognise(self.head, binary=True)
        self.format = binary.name if binary else file.format
        marked = signatures.bom_encoding(self.head)
        self.encoding = marked or file.encoding
        if not FORMATS[self.format].binary:
            self._require_text()
        if not file.options.format and self.format == "text":
            self._look_at_opening()
        keeps_mark = file.options.raw and self.format == "text"
        self.start = len("\ufeff".encode(marked)) if marked and not keeps_mark else 0
        if not file.options.format and self.format == "text" and file.nameless:
            self._look_for_json_lines()
        if self.format in ("json", "jsonl"):
            self.format = FORMATS["json"].reader.settle_format(self)

    def _look_at_opening(self) -> None:
        opening = self.head.decode(self.encoding, "replace").encode(errors="replace")
        if format_ := recognise(opening.removeprefix(codecs.BOM_UTF8).lstrip(), binary=False):
            if format_.refusal:
                raise self.file.error(format_.refusal)
            self.format = format_.name

    def _look_for_json_lines(self) -> None:
        """C4 names its lines .json.gz, and a pipe or a bare .zst says nothing of what it holds."""
        field = self.file.options.fields[0]
        if self.format == "text" and field.partition(".")[0] in self._first_row():
            self.format = "jsonl"
            self.tallies["inputs of unnamed format read as JSON Lines"] = 1
        elif self.format == "text" and field != "text":
            raise UsageError(f"{self.file.name} is read as text, which has no fields; use --format")

    def _first_row(self) -> dict[str, Any]:
        """The object that fills the first line, if any next line opens another."""
        if b"{" not in self.head[:16]:
            return {}
        head, self.blocks = peek(self.blocks, _FIRST_LINE_BYTES)
        line = re.match(r"\ufeff?\s*+(\{.*+)\s*+(\{|\Z)", head.decode(self.encoding, "replace"))
        try:
            return dict(json.loads(line[1], parse_int=float)) if line else {}
        except (ValueError, RecursionError):
            return {}

    def _require_text(self) -> None:
        file = self.file
        kind = file.drawing or signatures.binary_kind(self.head, self.encoding)
        # Browsers and web servers decompress a file and keep its name, so text may pass.
        if file.claims_compression and not self.compression and (kind or len(self.head) < 6):
            raise file.error("the compressed data is truncated or corrupt")
        narrow = not self.encoding.startswith(("utf-16", "utf-32"))
        wide = signatures.wide_encoding(self.head)
        if wide and (narrow or self.encoding in ("utf-16", "utf-32")):
            raise file.error(
                f"seems to be {wide.upper()} with no BOM; {file.encoding_advice(wide)}"
            )
        if kind and self.format != "text":  # a damaged shard must not be passed over
            raise file.error(f"{kind}, not {self.format.upper()}")
        if kind:
            raise file.not_text(kind)

    @property
    def in_place(self) -> bool:
        """Whether it is a regular file that can be read at any offset."""
        return self.file.size is not None and not self.compression

    @property
    def divisible(self) -> bool:
        """Whether byte ranges of the file can be read apart from each other."""
        if self.format == "text" and self.file.options.strip_gutenberg:
            return False
        return self.in_place and self.encoding == "utf-8" and FORMATS[self.format].divisible

    def utf8(self) -> Iterator[bytes]:
        """The text after any BOM. What is said to be UTF-8 already is not checked here."""
        blocks = skip(self.blocks, self.start)
        if self.encoding == "utf-8":
            return blocks
        return transcode(blocks, self.encoding, self.file, self.start, self.tallies)

    def take_tallies(self) -> Counter[str]:
        taken = +self.tallies
        self.tallies.clear()
        return taken


@contextmanager
def open_content(file: File, block_bytes: int = signatures.HEAD_BYTES) -> Iterator[Content]:
    with open_stored(file) as stored:
        yield Content(file, stored, max(block_bytes, signatures.HEAD_BYTES))
