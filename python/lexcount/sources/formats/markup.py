"""HTML, XML and TEI: each file is one document, of which only the text is counted."""

import ctypes
import re
from collections.abc import Iterator
from functools import cache

from lexcount import _core
from lexcount.errors import InputError, LexcountError, UsageError, keyword
from lexcount.sources.batch import FindCut, Job
from lexcount.sources.content import Content, peek
from lexcount.sources.file import File
from lexcount.sources.formats.text import document_jobs, valid_blocks
from lexcount.sources.options import codec_name

UNKNOWN_ENTITIES = "entities left out, since they are defined outside the file"

_NOT_ASCII = bytes(range(0x80, 0x100))
_PROOF_BYTES = 1 << 20
_DECLARATION = re.compile(
    rb"""(?:\A\s*<\?xml[^>]*?encoding|<meta\s[^>]*?charset)\s*=\s*["']?([\w.:-]+)""", re.I
)
# XHTML may write <title/>, after which HTML's rules would take the rest of the page for the title.
_EMPTY_RAW_ELEMENT = re.compile(rb"<(?:script|style|title|textarea|iframe)(?:\s[^<>]*)?/>")
_LONGEST_EMPTY_TAG = 4096
# On the web, each of these names stands for a wider encoding.
_AS_BROWSERS_READ = {"ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254"}
_AS_BROWSERS_READ |= {"gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}
_AS_BROWSERS_READ |= {"shift_jis": "cp932", "tis-620": "cp874", "big5": "cp950"}


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    use_declared_encoding(content)
    text = _html_text(content) if content.format == "html" else _xml_text(content)
    return document_jobs(content, text, find_cut, chunk_bytes)


def use_declared_encoding(content: Content) -> None:
    """Unless a BOM or the user has named one."""
    file = content.file
    if content.start or file.options.encoding or file.encoding != "utf-8":
        return
    if (declared := declared_encoding(content.head)) in (None, "utf-8"):
        return
    # A page that a scraper or an editor saved as UTF-8 still declares its old encoding.
    start, content.blocks = peek(content.blocks, _PROOF_BYTES)
    if start.isascii() or 0 <= _core.find_invalid_utf8(start) < min(len(start), _PROOF_BYTES - 3):
        content.encoding = declared or "utf-8"


def declared_encoding(head: bytes) -> str | None:
    found = _DECLARATION.search(re.sub(rb"(?s)<!--.*?(?:-->|\Z)", b"", head))
    return web_encoding(found[1].decode()) if found else None


def web_encoding(label: str) -> str | None:
    """Python's name for it. A label that was readable as ASCII cannot truly mean UTF-16."""
    try:
        name = codec_name(re.sub(r"(?i)^(?:x-)?(?:windows-(?=874|31j))?", "", label))
        is_like_ascii = b"<a+b>\\u~{".decode(name) == "<a+b>\\u~{" or name.startswith("iso2022")
    except (UsageError, ValueError):
        return None
    return _AS_BROWSERS_READ.get(name, name) if is_like_ascii else None


def page_text(page: bytes | memoryview) -> bytes:
    """The text of a whole page of HTML in valid UTF-8."""
    return _core.HtmlText(_libxml2()).feed(page, True)


def _html_text(content: Content) -> Iterator[bytes]:
    reader = _core.HtmlText(_libxml2())
    is_xhtml = b"<?xml" in content.head[:64] or ".xhtml" in content.file.path.lower()
    held = b""
    for block, last in valid_blocks(content):
        if is_xhtml:
            block, held = held + block, b""
            if not last and (start := block.rfind(b"<", -_LONGEST_EMPTY_TAG)) >= 0:
                block, held = block[:start], block[start:]
            block = _EMPTY_RAW_ELEMENT.sub(b"", block)
        try:
            text = reader.feed(block, last)
        except InputError as error:
            raise content.file.error(str(error)) from None
        yield text


def _xml_text(content: Content) -> Iterator[bytes]:
    file, reader = content.file, _core.XmlText(_named_character)
    # Expat checks the UTF-8 itself, but cannot repair it.
    repairs = file.options.replaces
    blocks = (block for block, _ in valid_blocks(content)) if repairs else content.utf8()

    def feed(block: bytes, last: bool) -> bytes:
        try:
            return reader.feed(block, last)
        except InputError as error:
            raise file.error(f"not readable as XML: {error}{_advice(error, block, file)}") from None

    opened = False
    for block in blocks:
        if not opened:  # Expat allows nothing before the declaration, not even a blank line
            block = re.sub(rb"\A\s+(?=<\?xml\s|\Z)", b"", block)
            opened = bool(block)
        yield feed(block, False)
    yield feed(b"", opened)
    content.tallies[UNKNOWN_ENTITIES] += reader.unknown_entities


def _advice(error: InputError, block: bytes, file: File) -> str:
    # Characters at the block's two ends may be whole only with their neighbours.
    if "invalid token" in str(error) and _core.find_invalid_utf8(block.strip(_NOT_ASCII)) >= 0:
        return (
            f"; it is not valid UTF-8, so {file.encoding_advice()}, or use "
            f"{keyword('errors', 'replace')}"
        )
    if "limit" in str(error):
        return ""
    if re.search("no element found|unclosed|partial", str(error)):
        return "; the file seems to be cut short"
    return (
        f"; {keyword('format', 'html')} forgives faults in markup, and "
        f"{keyword('format', 'text')} counts the file whole"
    )


def _named_character(name: str) -> str | None:
    """The DTDs of TEI, XHTML and DocBook name their characters as HTML does."""
    from html.entities import html5

    return html5.get(f"{name};")


@cache
def _libxml2() -> list[int]:
    """The addresses that cpp/markup/html.hpp needs."""
    from lxml import etree

    library = ctypes.CDLL(etree.__file__)
    names = "htmlCreatePushParserCtxt", "htmlCtxtUseOptions", "htmlParseChunk", "htmlFreeParserCtxt"
    if etree.LIBXML_VERSION < (2, 14) or not all(hasattr(library, name) for name in names):
        raise LexcountError(
            "reading HTML needs a build of lxml that exports libxml2 2.14 or later, as its wheels "
            "for Linux do (pip install --force-reinstall --only-binary lxml lxml); elsewhere, "
            "convert the pages with pandoc -t plain"
        )
    return [ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in names]
