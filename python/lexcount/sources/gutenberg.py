"""Dropping Project Gutenberg's headers and licences from a stream of text.

A book lies between a START and an END marker. The oldest books have no START marker, and begin
where the "small print" of their header ends. Where files were joined, the text around a book may
be another work, so only what reads as a header or a licence goes.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from lexcount import _core

HEADERS = "Project Gutenberg headers dropped"
FOOTERS = "Project Gutenberg footers dropped"

_WINDOW = 1 << 16  # no header or licence is longer
_HELD = 3 * _WINDOW  # what is not yet searched, and a header above it
_FAR = 8000  # nor goes this long without a mention of the project
_NEAR = 1000  # past its usual first or last line, this long

# These are compiled where they are used, since that takes 8 ms and most texts need none of them.
_BOM = rb"(?:\xef\xbb\xbf)?"
_LINE_START = rb"(?<![^\r\n])"
_REST = rb"[^\r\n]{0,4000}"
_START = _BOM + rb"\*\*\* ?START OF " + _REST
_SMALL_PRINT = rb"\*END\*? ?THE SMALL PRINT%s(?:[\r\n]{1,2}Ver\.[\d./]{1,12}\*END\*)?" % _REST
_MARKER = (
    rb"(?P<start>%s)|(?P<small_print>%s)" % (_START, _SMALL_PRINT)
    + rb"| *(?i:\*\*\* ?END OF TH|End of (the |this )?Project Gutenberg)"
)
# The lines that a long title pushed a marker's closing stars onto.
_WRAPPED = rb"(?:(?:\r\n?|\n)[^\r\n*]{1,200}){0,3}[\r\n]{0,2}\*\*\*(?= *([\r\n]|\Z))"
_NEXT_START = _LINE_START + _START
_STARRED_END = rb"(?i)" + _LINE_START + rb" *\*\*\* ?END OF TH"
_LAST_LINE = rb"about\s+new\s+eBooks\.|%s|END: FULL LICENSE \*+" % _SMALL_PRINT
_MENTION = (
    rb"(?i)(?P<last>%s)|gutenberg|\be-?(book|text)|small print|\*\*\* ?END OF TH" % _LAST_LINE
)
_FIRST_LINE = rb"(?i)" + _BOM + rb"[ *]*(The )?Project Gutenberg('s|\xe2\x80\x99s| E-?[bt])"
_LINE = _REST + rb"\r?\n?"


def _line_start(text: bytes, at: int, floor: int) -> int:
    floor = max(floor, at - 4000)
    return max(text.rfind(b"\n", floor, at) + 1, text.rfind(b"\r", floor, at) + 1, floor)


def _line_end(text: bytes, at: int) -> int:
    return line.end() if (line := re.compile(_LINE).match(text, at)) else at


def _marker_end(text: bytes, at: int) -> int:
    """The end of the marker on the line from `at`, before its line break."""
    line = text[at : _line_end(text, at)].rstrip(b"\r\n")
    wrapped = not line.rstrip().endswith(b"*") and re.compile(_WRAPPED).match(text, at + len(line))
    return wrapped.end() if wrapped else at + len(line)


def _header_start(text: bytes, marker: int, floor: int) -> tuple[int, bool]:
    """Where the header above a START marker begins, and whether with its usual first line."""
    start, usual = marker, False
    for mention in reversed(
        [*re.compile(_MENTION).finditer(text, max(floor, marker - _WINDOW), marker)]
    ):
        if start - mention.end() > (_NEAR if usual else _FAR):
            break
        start = _line_start(text, mention.start(), floor)
        usual = bool(re.compile(_FIRST_LINE).match(text, start))
    return start, usual


def _licence_end(text: bytes, marker: int) -> tuple[int, bool]:
    """Where the licence from an END marker on stops, and whether after its usual last line."""
    stop = marker + _WINDOW // 2
    if following := re.compile(_NEXT_START).search(text, marker, stop):
        stop = following.start()
    starred = re.compile(_STARRED_END).search(text, marker, stop)
    end, usual = _line_end(text, _marker_end(text, starred.start() if starred else marker)), False
    for mention in re.compile(_MENTION).finditer(text, end, stop):
        if mention.start() - end > (_NEAR if usual else _FAR):
            break
        usual = usual or bool(mention["last"])
        end = mention.end() if mention["last"] else _line_end(text, mention.end())
    return end, usual


def _lacks_hints(text: bytes, scanned: int, block: bytes) -> bool:
    """Whether no marker begins in `text` from `scanned` on, nor in the block that follows it."""
    seam = text[-_NEAR:] + block[:_NEAR]
    places = (text, scanned), (seam, 0), (block, 0)
    return all(_core.find_gutenberg_hint(*place) < 0 for place in places)


class Stripper:
    def __init__(self, tallies: Counter[str]) -> None:
        self._tallies = tallies
        self._kept = 0
        self._gaps = [(0, 0)]  # (bytes kept before a gap, bytes dropped up to its end)

    def original_offset(self, offset: int) -> int:
        return offset + self._gaps[bisect_right(self._gaps, offset, key=lambda g: g[0]) - 1][1]

    def _keep(self, text: bytes, start: int, stop: int, dropped: int = 0) -> memoryview:
        self._kept += stop - start
        if dropped:
            self._gaps.append((self._kept, self._gaps[-1][1] + dropped))
        return memoryview(text)[start:stop]

    def strip(self, blocks: Iterable[bytes]) -> Iterator[memoryview]:
        text = b""
        done = scanned = 0  # text before `done` is kept or dropped already
        edge = 0  # where the last licence ended; it goes negative as the text moves on
        in_book, after_book, sure_edge = False, False, True
        for block in chain(blocks, [None]):
            if block and len(block) >= _HELD and _lacks_hints(text, scanned, block):
                # Nothing held can be a header, so the block need not be copied to join it.
                yield self._keep(text, done, len(text))
                text, done, scanned, edge = block, 0, len(block) - _WINDOW, edge - len(text)
            else:
                text = b"".join((memoryview(text)[done:], block or b""))
                done, scanned, edge = 0, scanned - done, edge - done
            horizon = len(text) - (0 if block is None else _WINDOW)
            while 0 <= (hint := _core.find_gutenberg_hint(text, scanned)) < horizon:
                scanned = hint + 1
                marker = re.compile(_MARKER).match(text, _line_start(text, hint, done))
                if not marker or (marker["start"] and in_book):
                    continue
                if marker["small_print"] and re.compile(_NEXT_START).search(
                    text, hint, hint + _FAR
                ):
                    continue  # the header goes on to a START marker
                opens = bool(marker["start"] or marker["small_print"])
                if opens:
                    start, sure = _header_start(text, marker.start(), done)
                    if not in_book and start - edge <= (_NEAR if sure and sure_edge else _FAR):
                        start = done
                    stop = _marker_end(text, marker.start()) if marker["start"] else marker.end()
                else:
                    start = marker.start()
                    stop, sure_edge = _licence_end(text, start)
                self._tallies[HEADERS if opens else FOOTERS] += 1
                in_book, after_book = opens, not opens
                yield self._keep(text, done, start, stop - start)
                done = scanned = edge = stop
            scanned = max(scanned, horizon)
            if block is not None:  # hold back what may yet prove to be a header
                settled = max(done, len(text) - _HELD)
                yield self._keep(text, done, settled)
                done = settled
        if not after_book or len(text) - edge > (_NEAR if sure_edge else _FAR):
            yield self._keep(text, done, len(text))
