"""What `count` and `merge` print. It is plain text, since rich takes longer to load than a book."""

import json
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from lexcount.cli.flags import with_flags
from lexcount.data.counts import Counts, top_types, totals
from lexcount.data.groups import Groups, labelled
from lexcount.data.notes import UNLISTED, Notes
from lexcount.printable import printable
from lexcount.sources import FORMATS
from lexcount.storage.spill import release_pages

_TYPE_WIDTH = 48
_TYPES_A_GROUP = 5
_GROUPS_RESIDENT = 8


def print_summary(result: Counts | Groups, seconds: float, top: int, as_json: bool) -> None:
    """Line by line, since there may be a million groups."""
    lines = (_json_lines if as_json else _text_lines)(result, seconds, top)
    sys.stdout.writelines(line + "\n" for line in lines)


def _json_lines(result: Counts | Groups, seconds: float, top: int) -> Iterator[str]:
    common: dict[str, Any] = {"seconds": seconds, "notes": [*map(with_flags, result.notes)]}
    reading = result.reading
    common["formats"] = reading.formats
    common |= {name: [*map(with_flags, getattr(reading, name))] for name in ("skipped", "damaged")}
    if (sample := next(iter(labelled(result).values()), None)) is not None:
        info = sample.tokenizer
        common |= {"tokenizer": info.name, "identity": info.identity, "path": info.path}
    if isinstance(result, Counts):
        yield json.dumps({**totals(result), **common, "top": top_types(result, top)}, indent=2)
        return
    adding = ("tokens", "documents", "bytes", "file_bytes")
    sums = {key: sum(getattr(counts, f"n_{key}") for counts in result.values()) for key in adding}
    yield json.dumps(sums | common, indent=2).removesuffix("\n}") + ',\n  "groups": ['
    for number, (label, counts) in enumerate(_paged(result), 1):
        group = json.dumps({"group": label, **totals(counts), "top": top_types(counts, top)})
        yield f"    {group}{',' * (number < len(result))}"
    yield "  ]\n}"


def _paged(groups: Groups) -> Iterator[tuple[str, Counts]]:
    for number, (label, counts) in enumerate(groups.items()):
        yield label, counts
        if counts.table.release and number % _GROUPS_RESIDENT == 0:
            release_pages()


def _text_lines(result: Counts | Groups, seconds: float, top: int) -> Iterator[str]:
    if isinstance(result, Counts):
        sizes = {"token": result.n_tokens, "type": result.n_types, "document": result.n_documents}
        yield ", ".join(f"{n:,} {unit}{'s' * (n != 1)}" for unit, n in sizes.items())
    elif not result:
        yield "0 groups"
        return
    groups = list(labelled(result).values())
    size, info = sum(counts.n_bytes for counts in groups) / 1e6, groups[0].tokenizer
    speed = f"{size:,.2f} MB in {seconds:.3f} s ({size / seconds:,.0f} MB/s)"
    yield f"{speed}, by {printable(info.name)} ({printable(info.path)})"
    yield from _files_read(result.reading)
    yield from (
        _types_table(result, top) if isinstance(result, Counts) else _groups_table(result, top)
    )


def _files_read(reading: Notes) -> Iterator[str]:
    """Such as "Read 3 files as JSON Lines; passed over 2"."""
    titles = {name: format_.title for name, format_ in FORMATS.items()}
    read = [
        f"{n:,} file{'s' * (n != 1)} as {titles.get(name, printable(name))}"
        for name, n in reading.formats.items()
    ]
    passed = len(reading.skipped) + len(reading.damaged) + reading.tallies.get(UNLISTED, 0)
    if read:
        yield f"Read {', '.join(read)}" + f"; passed over {passed:,}" * bool(passed)


def _shown(name: str) -> str:
    """Quoted where spaces would not show, since " the" and "the" are different tokens."""
    name = printable(name if len(name) <= _TYPE_WIDTH else name[: _TYPE_WIDTH - 3] + "...")
    return f'"{name}"' if " " in name else name


def _types_table(counts: Counts, top: int) -> Iterator[str]:
    rows = [
        (f"{rank}", f"{count:,}", f"{count / counts.n_tokens:.2%}", _shown(name))
        for rank, (name, count) in enumerate(counts.most_common(top), 1)
    ]
    if rows:
        headings = "rank", "count", "share", "type"
        line = _line_format(headings[:-1], rows[:1] + rows[-1:])
        yield ""
        yield from (line.format(*row) for row in chain([headings], rows))


def _groups_table(groups: Groups, top: int) -> Iterator[str]:
    headings = "tokens", "types", "documents", "bytes"

    def numbers(counts: Counts) -> tuple[int, ...]:
        return counts.n_tokens, counts.n_types, counts.n_documents, counts.n_bytes

    largest = [f"{max(column):,}" for column in zip(*map(numbers, groups.values()), strict=True)]
    line = _line_format(headings, [largest])
    width = max(_width(printable(label)) for label in chain(["group"], groups))
    yield f"\n{'group':{width}}  {line.format(*headings, 'top')}"
    for label, counts in _paged(groups):
        name, types = (
            printable(label),
            " ".join(map(_shown, counts.types(min(top, _TYPES_A_GROUP)))),
        )
        cells = line.format(*(f"{n:,}" for n in numbers(counts)), types)
        yield f"{name}{' ' * (width - _width(name))}  {cells}".rstrip()


def _line_format(headings: Sequence[str], widest: Sequence[Sequence[str]]) -> str:
    """Numbers aligned to the right under `headings`, and then text."""
    widths = (max(len(row[i]) for row in (headings, *widest)) for i in range(len(headings)))
    return "".join(f"{{:>{width}}}  " for width in widths) + "{}"


def _width(text: str) -> int:
    return len(text) + (
        0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    )
