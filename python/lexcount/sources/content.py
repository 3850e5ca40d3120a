"""An open file: decompressed, identified, and readable as UTF-8."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from lexcount.sources import signatures
from lexcount.sources.bytes.compression import decompress
from lexcount.sources.bytes.decoding import transcode
from lexcount.sources.bytes.stored import Stored, open_stored
from lexcount.sources.file import File, names_archive
from lexcount.sources.formats import FORMATS, recognise

_MARKUP = ("html", "xml")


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
    """What a file is, by the one rule of docs/sources.md, wherever its bytes come from."""

    def __init__(
        self, file: File, stored: Stored, block_bytes: int, archives: bool = False
    ) -> None:
        """An archive is refused, unless `archives` says that the caller will read its members."""
        self.file, self.stored = file, stored
        self.tallies: Counter[str] = Counter()
        block_bytes = max(block_bytes, signatures.HEAD_BYTES)
        # Flat token ids can begin with any bytes, so there it is the name that tells.
        may_be_packed = file.format != "ids" or file.claims_compression or names_archive(file.path)
        self.compression = signatures.compression(stored.head) if may_be_packed else None
        if self.compression is None and file.path.endswith(".lzma"):  # it has no fixed signature
            self.compression = "xz"
        if self.compression:
            blocks = decompress(self.compression, stored, file.error, block_bytes)
        else:
            blocks = iter(lambda: stored.read(block_bytes), b"")
        self.head, self.blocks = peek(blocks, signatures.HEAD_BYTES)
        if (
            self.compression
            and file.format != "ids"
            and (inner := signatures.compression(self.head))
        ):
            # Two layers multiply their ratios, so that a kilobyte could unpack to terabytes.
            raise file.error(
                f"it is compressed twice, with {inner} and then {self.compression}; "
                f"unpack it once with {self.compression} -d and count that"
            )
        marked = signatures.bom_encoding(self.head)
        self.encoding = marked or file.encoding
        self.archive = signatures.archive_kind(self.head) if may_be_packed else None
        binary = recognise(self.head, binary=True)
        if binary and file.options.format == "text" and not signatures.binary_kind(self.head, ""):
            binary = None  # such as a web archive, whose records are text
        self.format = binary.name if binary else file.format
        if self.archive and not archives:
            raise file.not_text(f"a {self.archive} archive")
        if not (self.archive or binary):
            opening = signatures.opening_of(self.head, self.encoding)
            self._require_what_it_claims(opening)
            if not FORMATS[self.format].binary:
                self._require_text()
                if not file.options.format:
                    self._choose_format(opening)
        keeps_mark = file.options.raw and self.format == "text"
        self.start = len("\ufeff".encode(marked)) if marked and not keeps_mark else 0
        if self.format in ("json", "jsonl") and not self.archive:
            self.format = FORMATS["json"].reader.settle_format(self)

    def _require_what_it_claims(self, opening: bytes) -> None:
        """A failed download leaves something else under the file's name."""
        file = self.file
        if file.options.format != "text" and (problem := signatures.refusal(opening)):
            raise file.error(problem)
        is_archive = names_archive(file.path)
        unpacked = is_archive or (file.claims_compression and not self.compression)
        table = FORMATS[self.format].rows and self.format not in _MARKUP
        page = signatures.is_web_page(opening) and self.format not in _MARKUP
        if file.options.format != "text" and (
            (page and (unpacked or table))
            or ((unpacked or FORMATS[self.format].binary) and signatures.is_server_message(opening))
        ):
            raise file.error(
                "a server's error page, not the file that its name says; download it again"
            )
        if is_archive:
            raise file.error("the archive is truncated or corrupt")
        skips_bad_lines = self.format == "jsonl" and file.options.replaces
        if self.format in ("json", "jsonl") and opening.startswith(b"```") and not skips_bad_lines:
            raise file.error("line 1: the JSON is in a Markdown fence; delete the lines of ```")

    def _choose_format(self, opening: bytes) -> None:
        file = self.file
        if kind := signatures.settings_kind(opening):
            raise file.not_text(kind)
        if self.format == "text":
            if file.may_quote_markup and signatures.opens_with_fragment(opening):
                return
            shown = signatures.text_format(opening)
            if shown and shown.refusal and not self._table_format(opening):
                raise file.error(shown.refusal)
            known = shown.name if shown and not shown.refusal else None
            self.format = known or self._table_format(opening) or "text"
        elif self.format == "xml" and b"\t" in opening and FORMATS["vertical"].opens(opening):
            self.format = "vertical"
        elif self.format in ("csv", "tsv") and not file.options.field and _lists_counts(opening):
            raise file.error(str(FORMATS["counts"].refusal))
        elif self.format != "jsonl" and opening.startswith(b"{") and signatures.is_json(opening):
            self.format = "json"

    def _table_format(self, opening: bytes) -> str | None:
        """CSV or TSV, if a field was asked for and the first line has it for a heading."""
        fields = self.file.options.field
        return signatures.table_format(opening, fields[0]) if fields else None

    def _require_text(self) -> None:
        file = self.file
        kind = file.drawing or signatures.binary_kind(self.head, self.encoding)
        if file.path.endswith(".bin") and os.path.isfile(file.path.removesuffix("bin") + "idx"):
            raise file.not_text(signatures.TOKEN_IDS)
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
            raise file.error(f"{kind.partition(';')[0]}, not {FORMATS[self.format].title}")
        if kind:
            raise file.not_text(kind)

    @property
    def is_sniffed(self) -> bool:
        """Whether its first characters made it other than the text that its name suggests."""
        return self.file.format == "text" != self.format and not FORMATS[self.format].binary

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


def _lists_counts(opening: bytes) -> bool:
    """Whether a table is a frequency list, and has no column that would be counted as text."""
    return FORMATS["counts"].opens(opening) and b"text" not in opening.splitlines()[0].lower()


@contextmanager
def open_content(file: File, block_bytes: int = 0, archives: bool = False) -> Iterator[Content]:
    with open_stored(file) as stored:
        yield Content(file, stored, block_bytes, archives)
