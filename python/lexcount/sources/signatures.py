"""What a file's first bytes say it is."""

import codecs
import re

from lexcount.output import PAGE_OPENING
from lexcount.sources.formats import FORMATS

HEAD_BYTES = 4096

# UTF-32LE comes first, as its mark begins with that of UTF-16LE.
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{bytes([first, 0x2A, 0x4D, 0x18]): "zstd" for first in range(0x50, 0x60)},  # skippable frame
    b"\xfd7zXZ\0": "xz",
    b"\x5d\0\0\x80\0": "xz",  # the older .lzma format
    **{b"BZh%d" % level: "bzip2" for level in range(1, 10)},
}
_BINARIES = {
    b"%PDF-": "a PDF file",
    b"%!PS": "a PostScript file",
    b"{\\rtf": "an RTF document",
    b"PK\x03\x04": "a zip archive or an office document",
    b"PK\x05\x06": "a zip archive",
    b"\xd0\xcf\x11\xe0": "a Word or Excel document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"\x93NUMPY": "a NumPy array (count_ids counts token ids)",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x04\x22\x4d\x18": "LZ4 data (pipe it through lz4 -dc)",
    b"\x1f\x9d": "compress data (pipe it through zcat)",
    PAGE_OPENING.encode(): "one of lexcount's reports",  # often left beside the texts it is about
}
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])

# A file that opens in none of these ways and holds no NUL is ordinary text.
OPENINGS = [*(bom for bom in _BOMS if bom != codecs.BOM_UTF8), *_COMPRESSIONS, *_BINARIES]
OPENINGS += [opening for format_ in FORMATS.values() for opening in format_.openings if opening]


def _look_up(head: bytes, meanings: dict[bytes, str]) -> str | None:
    return next((meaning for start, meaning in meanings.items() if head.startswith(start)), None)


def bom_encoding(head: bytes) -> str | None:
    return _look_up(head, _BOMS)


def compression(head: bytes) -> str | None:
    return _look_up(head, _COMPRESSIONS)


def _decoded(head: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(head)
    except UnicodeError:
        return None


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, if `head` reads well as that although it has no BOM."""
    if head.count(0) < 2 or _look_up(head, _BINARIES):
        return None
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = _decoded(head, encoding) or ""
        spaced = len(re.findall(r"[ \n]", text)) * 200 > len(text)
        if text and (spaced or text.isascii()) and not re.search(r"[\0-\x08\x0e-\x1a]", text):
            return encoding
    return None


def binary_kind(head: bytes, encoding: str) -> str | None:
    """What the file is, if it is not text in `encoding`. Text may hold a stray NUL."""
    if kind := _look_up(head, _BINARIES):
        return kind
    if head[257:263] in (b"ustar\0", b"ustar ") and 0 in head[:257]:
        return "a tar archive"
    if 0 not in head or encoding.startswith(("utf-16", "utf-32")):
        return None
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(len(head) // 10, 3) or (controls > 3 and _decoded(head, "utf-8") is None):
        return "binary data"
    return None
