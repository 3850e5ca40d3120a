"""What a file's first bytes say it is."""

import codecs
import json
import re
from collections.abc import Container

from lexcount.errors import keyword
from lexcount.output import PAGE_OPENING
from lexcount.sources.formats import FORMATS, Format, recognise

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
_PANDOC = "convert it with pandoc -t plain"
_OFFICE = "convert it with soffice --convert-to txt, or csv for a spreadsheet"
_ZIPS = b"PK\x03\x04", b"PK\x05\x06"
TOKEN_IDS = f"Megatron's token ids; count them with {keyword('ids', True)}"
_BINARIES = {
    b"%PDF-": "a PDF file; convert it with pdftotext",
    b"%!PS": "a PostScript file; convert it with ps2ascii",
    b"{\\rtf": f"an RTF document; {_PANDOC}",
    b"\xd0\xcf\x11\xe0": f"a Word or Excel document; {_OFFICE}",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"\x93NUMPY": f"a NumPy array; if it holds token ids, count them with {keyword('ids', True)}",
    b"MMIDIDX\0": TOKEN_IDS,
    b"7z\xbc\xaf": "a 7-Zip archive; unpack it with 7z x",
    b"Rar!\x1a": "a RAR archive; unpack it with unrar x",
    b"\x04\x22\x4d\x18": "LZ4 data (pipe it through lz4 -dc)",
    b"\x1f\x9d": "compress data (pipe it through zcat)",
    PAGE_OPENING.encode(): "one of lexcount's reports",  # often left beside the texts it is about
}
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])

# Zip files that are one document, each known by a member.
_DOCUMENTS = {
    "META-INF/container.xml": f"an EPUB book; {_PANDOC}",
    "word/document.xml": f"a Word document; {_PANDOC}",
    "[Content_Types].xml": f"an Office document; {_OFFICE}",
    "mimetype": f"an OpenDocument file or EPUB book; {_PANDOC}",
    "META-INF/MANIFEST.MF": "a Java archive",
}
_LFS = b"version https://git-lfs.github.com/spec/"
_KEY = r'\{\s*"(?:[^"\\\n]|\\.)*+"\s*:'  # how a JSON object opens
_SERVER_MESSAGE = (
    rb'(?i)\{\s*"(error|message|detail)"|(<\?xml[^>]*>\s*)?<Error>|[45]\d\d:? \w[ \w]{3,40}\s*\Z|'
    rb"(\w+ )?not found\.?\s*\Z|(forbidden|unauthorized|access denied|too many requests)\.?\s*\Z|"
    rb"invalid (username or password|credentials)|access to \w+ \S+ is restricted"
)

# A file that holds no NUL, and opens in none of these ways, is ordinary text. Text may open with
# one of OPENINGS too, so `is_plain` has the last word on those.
SIGNATURES = [*(bom for bom in _BOMS if bom != codecs.BOM_UTF8), *_COMPRESSIONS, *_BINARIES, *_ZIPS]
OPENINGS = [b"{", b"[", b"<", _LFS]
for _format in FORMATS.values():
    (SIGNATURES if _format.binary else OPENINGS).extend(filter(None, _format.openings))


def _look_up(head: bytes, meanings: dict[bytes, str]) -> str | None:
    if not head.startswith(tuple(meanings)):
        return None
    return next(meaning for start, meaning in meanings.items() if head.startswith(start))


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
    if 0 not in head or encoding.startswith(("utf-16", "utf-32")):
        return None
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(len(head) // 10, 3) or (controls > 3 and _decoded(head, "utf-8") is None):
        return "binary data"
    return None


def archive_kind(head: bytes) -> str | None:
    if head.startswith(_ZIPS):
        return "zip"
    # The oldest tar files have no signature, but every header holds the sum of its own bytes.
    if len(head) >= 512 and 0 in head[:257]:
        checksum = b"%o" % (sum(head[:148]) + 8 * ord(" ") + sum(head[156:512]))
        if head[257:262] == b"ustar" or head[148:156].strip(b" \0").lstrip(b"0") == checksum:
            return "tar"
    return None


def document_kind(members: Container[str]) -> str | None:
    """What a zip file with these members is, if it is not a folder of files."""
    return next((kind for name, kind in _DOCUMENTS.items() if name in members), None)


def opening_of(head: bytes, encoding: str = "utf-8") -> bytes:
    """The head of a text as UTF-8, without any BOM and leading white space."""
    if encoding != "utf-8":
        head = head.decode(encoding, "replace").encode(errors="replace")
    return head.removeprefix(codecs.BOM_UTF8).lstrip()


def refusal(opening: bytes) -> str | None:
    """What to say of a file that stands for text, and does not hold it."""
    if opening.startswith(_LFS):
        return "a Git LFS pointer, not the file itself; fetch that with git lfs pull"
    if opening.startswith(b"<") and re.match(rb"(<\?xml[^>]*>\s*)?<mediawiki[\s>]", opening):
        return (
            "a MediaWiki dump, whose pages are wiki markup; extract them with "
            "wikiextractor, as JSON, and count the folder that it writes"
        )
    return None


def settings_kind(opening: bytes) -> str | None:
    """The files of JSON that describe a folder, under names that data may have too."""
    if not opening.startswith(b"{"):
        return None
    if re.match(rb'\{\s*"format":\s*"lexcount-sweep"', opening):
        return "a sweep's settings"
    return "a dataset's description" if re.match(rb'\{\s*"_data_files":', opening) else None


def is_web_page(opening: bytes) -> bool:
    return opening.startswith(b"<") and bool(
        re.match(rb"(?is)(<\?xml.*?>\s*|<!--.*?-->\s*)*+<(!doctype html|html|head|title)", opening)
    )


def opens_with_fragment(opening: bytes) -> bool:
    """Whether a fence or a tag opens it, and not a page, such as a wrong link downloads."""
    return opening.startswith((b"<", b"```")) and not is_web_page(opening)


def is_server_message(opening: bytes) -> bool:
    return len(opening) < HEAD_BYTES // 2 and bool(re.match(_SERVER_MESSAGE, opening))


def first_value_end(text: str) -> int | None:
    try:
        return json.JSONDecoder(parse_int=float).raw_decode(text)[1]
    except (ValueError, RecursionError):
        return None


def is_json(opening: bytes) -> bool:
    """Whether text opens as JSON rows do, whatever the first holds and however damaged it is."""
    text = opening.decode(errors="replace")
    # Most text with a brace in it has no row, and is not worth splitting into lines.
    has_row = re.search(rf"[\r\n]\s*+{_KEY}", text)
    later = re.split(r"[\r\n]\s*", text.rstrip())[1:] if has_row else []
    rows = sum(bool(re.match(_KEY, line)) for line in later)
    if re.match(rf'(\[\s*)*+{_KEY}|\[[\s\[]*+"(?:[^"\\\n]|\\.)*+"\s*(,\s*"|\])', text):
        # Prose may open with an example, or with a page's settings.
        rest = text[end:].lstrip() if (end := first_value_end(text)) else ""
        return bool(rows or not rest or re.match(r'[{\[",]|null\b', rest))
    # The head may end within a line. One row is enough only after a value.
    whole_lines = len(later) - (len(opening) > HEAD_BYTES // 2)
    return rows > 0 and rows >= max(whole_lines, 1 if first_value_end(text) else 2)


def text_format(opening: bytes) -> Format | None:
    """The format that a file's first characters show, where its name shows none."""
    if (b"{" in opening or opening.startswith(b"[")) and is_json(opening):
        has_lines = re.match(rb"[^\r\n]*[^\s\[{,:][ \t]*[\r\n]+\{", opening)
        return FORMATS["jsonl" if has_lines else "json"]
    return recognise(opening, binary=False)


def table_format(opening: bytes, field: str) -> str | None:
    """CSV or TSV, if the first line has `field` for a heading, or has columns for it to number."""
    line = next(iter(opening.decode(errors="replace").splitlines()), "").casefold()
    for delimiter in "\t,;|":
        cells = [cell.strip().strip('"') for cell in line.split(delimiter)]
        if field.casefold() in cells or (field.isdecimal() and len(cells) > 1):
            return "tsv" if delimiter == "\t" and len(cells) > 1 else "csv"
    return None


def is_plain(head: bytes) -> bool:
    opening = opening_of(head)
    return not (refusal(opening) or text_format(opening))
