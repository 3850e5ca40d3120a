"""SRT and WebVTT: each file is one document, of which only the spoken lines are counted."""

import html
import re
from collections.abc import Iterator

from lexcount.errors import keyword
from lexcount.sources.batch import FindCut, Job
from lexcount.sources.content import Content
from lexcount.sources.formats.openings import CUE_TIMES
from lexcount.sources.formats.text import document_jobs, valid_blocks

MAX_CUE_BYTES = 1 << 20
REPEATS = "repeated lines of rolling captions dropped"

_TIMES = rf"[ \t]*{CUE_TIMES.decode()}[^\n]*"
# In SRT all is spoken but a cue's number and times. WebVTT has notes and styles between its cues.
_SRT_HEADING = re.compile(rf"\n(?:\ufeff?[ \t]*\d+[ \t]*\n+)?{_TIMES}")
_VTT_CUE = re.compile(rf"\n{_TIMES}((?:\n(?![^\n]*-->)[^\n]++)*+)")
_STYLING = re.compile(r"<rt>[^<\n]*|</?[a-zA-Z][^<>\n]*>|<[\d:.]+>|\{(?:\\|[yY]:)[^{}\n]*\}")
_LINE_BREAK = re.compile(r"<br ?/?>|\\[Nh]")  # \h is a hard space
_ENTITY = re.compile(r"&(?:\w{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});")


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    return document_jobs(content, _spoken(content), find_cut, chunk_bytes)


def _spoken(content: Content) -> Iterator[bytes]:
    is_vtt = rolls = False
    previous = ""
    for number, cues in enumerate(_whole_cues(content)):
        if number == 0:
            is_vtt = cues.lstrip().startswith("WEBVTT")
            # YouTube's automatic captions time each word, and show each line again as it rolls up.
            rolls = is_vtt and "\nKind: captions" in cues[:200] and "><c" in cues
            if not is_vtt and cues.strip() and not _SRT_HEADING.search(cues):
                advice = f"{keyword('format', 'text')} counts the file whole"
                raise content.file.error(f"it has no cue of SRT or WebVTT; {advice}")
        text = "".join(_VTT_CUE.findall(cues)) if is_vtt else _SRT_HEADING.sub("", cues)
        text = _STYLING.sub("", _LINE_BREAK.sub("\n", text))
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        lines = [*filter(None, map(str.strip, text.split("\n")))]
        if rolls and lines:
            new = [
                line for line, last in zip(lines, [previous, *lines], strict=False) if line != last
            ]
            content.tallies[REPEATS] += len(lines) - len(new)
            previous, lines = lines[-1], new
        yield "\n".join([*lines, ""]).encode()


def _whole_cues(content: Content) -> Iterator[str]:
    """Parts of the file that each open with a newline, and divide no cue."""
    held = b"\n"
    for block, last in valid_blocks(content):
        held += block
        # A cue's number lies between an empty line and its times.
        end = len(held) if last else held.rfind(b"\n\n", 0, max(held.rfind(b"->"), 0))
        if end <= 0 and len(held) > MAX_CUE_BYTES:  # some files have no empty lines
            headings = re.finditer(rb"\n(?:\d+\n)?" + CUE_TIMES, held)
            end = max((heading.start() for heading in headings), default=0)
            if len(held) - end > MAX_CUE_BYTES:
                raise content.file.error("a cue is longer than the limit of 1 MiB")
        if end > 0:
            yield held[:end].decode()
            held = held[end:]
