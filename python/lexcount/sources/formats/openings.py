"""What the first lines of markup, annotated corpora, subtitles and frequency lists look like.

Each function sees the first few kilobytes of a file, so the last line may be cut short.
"""

import re
from itertools import pairwise

# The declaration, comments and instructions that may come before a document's first element.
_PROLOGUE = rb"(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
_TAG_LINE = rb"\s*<[/!?\w][^\t]*>\s*"
_TIME = rb"(?:\d+:)?\d+:\d\d(?:[,.:]\d+)?"
CUE_TIMES = _TIME + rb"[ \t]*-+>[ \t]*" + _TIME


def _lines(head: bytes) -> list[bytes]:
    """Those that are whole and not blank."""
    lines = head.splitlines()
    return [line for line in (lines[:-1] if len(head) > 2000 else lines) if line.strip(b" \t,;")]


def is_html(head: bytes) -> bool:
    """A page, or a fragment that opens with a block and closes some element."""
    page = rb"<(?:!doctype\s+html|html|head|body|meta|title)[\s>]"
    fragment = rb"<(?:div|p|h[1-6]|table|[ou]l|section|script|style|main|nav)[\s>].*?</"
    if re.match(rb"<\?xml", head):  # here the same names may be those of another vocabulary
        return bool(re.match(_PROLOGUE + rb"<(?:!doctype\s+)?html[\s>]", head, re.I | re.S))
    return bool(re.match(rb"%s(?:%s|%s)" % (_PROLOGUE, page, fragment), head, re.I | re.S))


def is_xml(head: bytes) -> bool:
    """Plain text may open with a marker such as <s>, <unk> or <think>, so one tag is too little."""
    declared = rb"<\?xml\s|%s<(?:!DOCTYPE\s|TEI|teiCorpus|[\w:.-]+\s[^>]*xmlns)" % _PROLOGUE
    nested = rb"<(?!s>|think)[\w:.-]+(?:\s[^<>]*)?>\s*<[\w:.-]+[^<>]*>.*?</"
    return bool(re.match(rb"%s|%s%s" % (declared, _PROLOGUE, nested), head, re.S))


def is_conllu(head: bytes) -> bool:
    if head.startswith((b"# global.columns", b"# newdoc", b"# sent_id")):
        return True
    tokens = [line for line in _lines(head) if not line.startswith(b"#")]
    return bool(
        tokens and re.fullmatch(rb"1(?:-\d)?(?:\t[^\t]+){5}\t(?:\d+|_)(?:\t[^\t]+){3}", tokens[0])
    )


def is_wikiextractor(head: bytes) -> bool:
    return bool(re.match(rb'<doc id="\d+"(?: revid="\d+")? url="[^"]*" title=[^\t]*\Z', head))


def is_vertical(head: bytes) -> bool:
    """Tags on lines of their own, and between them lines of columns or of one token each."""
    if b"#vrt positional-attributes" in head:
        return True
    tokens = [line.strip() for line in _lines(head) if not re.fullmatch(_TAG_LINE, line)]
    if not tokens or not re.fullmatch(_TAG_LINE, _lines(head)[0]):
        return False
    if all(b"\t" in token for token in tokens):
        return True
    alone = all(not re.search(rb"\s|<.", token) for token in tokens)
    return alone and (len(tokens) >= 20 or bool(re.search(rb"(?m)^<(?:s|doc)[ >]", head)))


def is_subtitles(head: bytes) -> bool:
    """Words may follow WEBVTT, but then a cue must show that it is no sentence about the format."""
    signature = rb"WEBVTT(?:[ \t]*(?:[\r\n]|\Z)|\s.*-->)"
    return bool(re.match(signature + rb"|(?:\d+\s+)?" + CUE_TIMES, head, re.S))


def is_frequency_list(head: bytes) -> bool:
    """Each line, but for a header, is a count or a word with its count."""
    if not re.match(rb'(?:.*[\r\n]+)?(?: *\d+[\s,;]|.*\d"?[ \t]*[\r\n])', head[:400]):
        return False
    if len(lines := _lines(head)) < 4:
        return False
    shapes = (
        rb"(?P<count>\d+)(?P<word>)",
        rb'(?:\d+[ \t,;]+)?(?P<word>\S+?)[ \t,;]+"?(?P<count>\d+)"?',
        rb"(?P<count>\d+)[ \t,;]+(?P<word>\S+)",
    )
    for shape in shapes:
        if not re.fullmatch(shape, lines[1].strip()):  # as in nearly all prose
            continue
        first, *rest = [re.fullmatch(shape, line.strip()) for line in lines]
        rows = [row for row in [first, *rest] if row]
        if len(rows) < 4 or not all(rest):
            continue
        counts, words = [int(row["count"][:18]) for row in rows], {row["word"] for row in rows}
        numbered = all(after > before for before, after in pairwise(counts))
        if not numbered and len(set(counts)) > 1 and (words == {b""} or len(words) == len(rows)):
            return True
    return False
