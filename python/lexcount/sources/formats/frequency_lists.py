"""Frequency lists: each line has a type and its count, or a count alone.

They hold no text, so they yield no jobs. `counting` merges their rows as it does saved counts.
"""

import csv
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lexcount.data.table import Ints, Strings
from lexcount.errors import keyword
from lexcount.sources.batch import BAD_ROWS, FindCut, Job
from lexcount.sources.content import Content
from lexcount.sources.file import File, one_line
from lexcount.sources.formats.fields import no_such_field
from lexcount.sources.formats.text import valid_blocks

MAX_LINE_BYTES = 1 << 20
TOTALS = "rows of totals left out of frequency lists"

_TOTAL = re.compile(rb"(?i)\s*((grand )?total|sum|summe|gesamt|all|):?\s*")
_COUNT = re.compile(r"\s*\d{1,15}\s*", re.A)
_COUNT_HEADING = re.compile(r"(?i)counts?|freq(uency)?|n|f|occurrences|tokens")
_TYPE_HEADING = re.compile(r"(?i)type|word(.?form)?|token|term|form|item|n.?gram")
_SAMPLE_LINES = 200


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    raise content.file.error("a frequency list cannot be read from an archive; unpack it")


class _Layout(NamedTuple):
    delimiter: str  # a space stands for any run of spaces
    quoted: bool
    width: int
    count_column: int
    type_column: int | None
    has_header: bool


def read_rows(content: Content) -> Iterator[tuple[Strings, Ints]]:
    """Types with their counts, a block at a time. A type may come several times."""
    layout, held, line, total = None, b"", 1, 0
    for block, last in valid_blocks(content):
        held += block
        end = len(held) if last else held.rfind(b"\n") + 1
        lines, held = held[:end], held[end:]
        if len(held) > MAX_LINE_BYTES:
            raise content.file.error("a line is longer than the limit of 1 MiB")
        first, line = line, line + lines.count(b"\n")
        if layout is None and lines.strip():
            layout = _layout_of(lines, content.file)
            if layout.has_header:
                lines = re.sub(rb"\S.*", b"", lines, count=1)
        if layout and lines.strip():
            types, counts = _rows(lines, first, layout, content)
            total += int(counts.sum())
            if last and _ends_in_total(types, counts, total):
                types, counts = Strings(types.data, types.offsets[:-1]), counts[:-1]
                content.tallies[TOTALS] += 1
            yield types, counts


def _ends_in_total(types: Strings, counts: Ints, total: int) -> bool:
    """Whether the last row is the sum of the others, as a spreadsheet or `wc` adds it."""
    if len(counts) < 3 or 2 * int(counts[-1]) != total:
        return False
    return bool(_TOTAL.fullmatch(types.data[types.offsets[-2] : types.offsets[-1]].tobytes()))


def _cells(line: str, delimiter: str, quoted: bool) -> list[str]:
    if delimiter == " ":
        return re.findall("[^ \t]+", line)
    return next(csv.reader([line[:9999]], delimiter=delimiter)) if quoted else line.split(delimiter)


def _layout_of(block: bytes, file: File) -> _Layout:
    lines = [
        line for line in block[: 1 << 16].decode(errors="ignore").split("\n") if line.strip(" \t,;")
    ]
    lines = lines[: -1 if len(block) > 1 << 16 and len(lines) > 1 else None][:_SAMPLE_LINES]
    lines = lines or [""]
    delimiter = next((d for d in "\t,;" if 10 * sum(d in x for x in lines) >= 9 * len(lines)), " ")
    # A type may be a quote, so a table of tabs is taken to quote only if most of its lines do.
    in_quotes = sum(bool(re.search(r'(^|\t)"[^\t]+"(\t|$)', line)) for line in lines)
    quoted = delimiter in ",;" or (delimiter == "\t" and 2 * in_quotes >= len(lines))
    rows = [_cells(line, delimiter, quoted) for line in lines]
    has_header = not any(map(_COUNT.fullmatch, rows[0]))
    header, body = ([name.strip() for name in rows[0]], rows[1:]) if has_header else ([], rows)
    if delimiter == " " and len({len(row) for row in body}) > 1:  # some types have several words
        first = sum(bool(_COUNT.fullmatch(row[0])) for row in body)
        last = sum(bool(_COUNT.fullmatch(row[-1])) for row in body)
        body, header = [[r[0], ""] if first > last else ["", r[-1]] for r in body], []
    width = max({len(row) for row in body} or {1}, key=[len(row) for row in body].count)
    columns = [*zip(*(row for row in body if len(row) == width), strict=True)]
    numbers = {
        index: [int(cell) for cell in column if _COUNT.fullmatch(cell)]
        for index, column in enumerate(columns)
        if 3 * sum(bool(_COUNT.fullmatch(cell)) for cell in column) >= 2 * len(column)
    }
    count = _count_column(numbers, header, width, file)
    others = [index for index in range(width) if index != count]
    named = [i for i in others if i < len(header) and _TYPE_HEADING.fullmatch(header[i])]
    words = [index for index in others if index not in numbers]
    return _Layout(
        delimiter, quoted, width, count, next(iter(named + words + others), None), has_header
    )


def _count_column(numbers: dict[int, list[int]], header: list[str], width: int, file: File) -> int:
    names = header if len(header) == width else [str(index + 1) for index in range(width)]
    if len(fields := file.options.field) > 1:
        raise file.error(f"{keyword('field')} names its one column of counts, so give it once")
    if fields:
        if fields[0] in names:
            return names.index(fields[0])
        if fields[0] in map(str, range(1, width + 1)):
            return int(fields[0]) - 1
        raise no_such_field(file, fields[0], names)
    if not numbers:
        raise file.error(
            "no column holds whole numbers on most lines; counts are written in plain digits, "
            "as 1200, below one line of headings at most"
        )
    named = [index for index in numbers if _COUNT_HEADING.fullmatch(names[index])]
    unranked = [i for i, own in numbers.items() if not all(a < b for a, b in pairwise(own))]
    for candidates in (named, [*numbers], unranked):
        if len(candidates) == 1:
            return candidates[0]
    several = " and ".join(one_line(names[index]) for index in numbers)
    raise file.error(f"the columns {several} may be the counts; choose with {keyword('field')}")


def _rows(lines: bytes, first: int, layout: _Layout, content: Content) -> tuple[Strings, Ints]:
    try:
        types, counts = _parse(lines, layout)
    except pa.ArrowInvalid:
        try:
            types, counts = _parse(_sound_lines(lines, first, layout, content), layout)
        except pa.ArrowInvalid as error:
            raise content.file.error(f"after line {first}: {one_line(error)}") from None
    if types is None:  # these are named by place, so that two lists seem to share no type
        name = os.path.basename(content.file.name)
        places = [n for n, line in enumerate(lines.split(b"\n"), first) if line.strip().isdigit()]
        types = Strings.of([f"{name}:{number}".encode() for number in places])
    return (
        (types, counts)
        if counts.all()
        else (types.take(np.flatnonzero(counts)), counts[counts > 0])
    )


def _parse(lines: bytes, layout: _Layout) -> tuple[Strings | None, Ints]:
    if layout.delimiter == " ":
        lines = _with_tabs(lines, layout)
    names = [str(index) for index in range(layout.width)]
    kinds = {names[layout.count_column]: pa.uint64()}
    if layout.type_column is not None:
        kinds[names[layout.type_column]] = pa.large_binary()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(lines + b"\n"),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(lines) + 2, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter.replace(" ", "\t"), quote_char=layout.quoted and '"'
        ),
        pyarrow.csv.ConvertOptions(column_types=kinds, null_values=[], include_columns=[*kinds]),
    )
    if not len(table):
        return Strings.of([]), np.zeros(0, np.int64)
    arrays = [column.chunk(0) for column in table.combine_chunks().columns]
    counts = np.frombuffer(arrays[0].buffers()[1], np.uint64, len(table))
    if counts.max() >= 10**15:
        raise pa.ArrowInvalid("a count has more than 15 digits")
    if layout.type_column is None:
        if len(counts) != len(re.findall(rb"(?m)^[ \t]*\d+[ \t]*$", lines)):
            raise pa.ArrowInvalid("a line holds more than a count")
        return None, counts.view(np.int64)
    _, offsets, data = arrays[1].buffers()
    types = Strings(np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64, len(table) + 1))
    return types, counts.view(np.int64)


def _with_tabs(lines: bytes, layout: _Layout) -> bytes:
    is_even = lines.count(b" ") == lines.count(b"\n") * (layout.width - 1)
    if is_even and b"\n " not in b"\n" + lines and b" \n" not in lines:
        return lines.replace(b" ", b"\t")
    if layout.width != 2:
        return b"\n".join(b"\t".join(line.split()) for line in lines.split(b"\n"))
    split = bytes.split if layout.count_column == 0 else bytes.rsplit
    return b"\n".join(b"\t".join(split(line.strip(), None, 1)) for line in lines.split(b"\n"))


def _sound_lines(lines: bytes, first: int, layout: _Layout, content: Content) -> bytes:
    """The same lines, with the bad ones left empty. Raises unless those are to be skipped."""
    is_spaced = layout.delimiter == " "
    split = (_with_tabs(lines + b"\n\n", layout) if is_spaced else lines).decode().split("\n")
    sound = lines.split(b"\n")
    for index, line in enumerate(split[: len(sound)]):
        cells = _cells(line, "\t" if is_spaced else layout.delimiter, layout.quoted)
        if len(cells) == layout.width and _COUNT.fullmatch(cells[layout.count_column]):
            continue
        is_blank = not line.strip(" \t,;")  # a spreadsheet writes an empty row as its separators
        if not is_blank and not content.file.options.replaces:
            raise content.file.error(
                f"line {first + index} is not like the others, a type with a whole number for its "
                f"count: {one_line(line)[:60]!r}; {keyword('errors', 'replace')} gets past it"
            )
        content.tallies[BAD_ROWS] += not is_blank
        sound[index] = b""
    return b"\n".join(sound)
