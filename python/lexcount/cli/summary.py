"""What `count` and `merge` print. It is plain text, since rich takes longer to load than a book."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

import click

from lexcount.counts import Counts
from lexcount.groups import Groups, labelled
from lexcount.printable import printable
from lexcount.totals import top_types, totals

_TYPE_WIDTH = 48


def print_summary(result: Counts | Groups, seconds: float, top: int, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(_as_json(result, seconds, top), indent=2))
        return
    results = labelled(result)
    n_bytes = sum(counts.n_bytes for counts in results.values())
    lines = [
        _types_table(result, top) if isinstance(result, Counts) else _groups_table(result, top)
    ]
    for counts in list(results.values())[:1]:
        speed = f"{n_bytes / 1e6:,.2f} MB in {seconds:.3f} s ({n_bytes / 1e6 / seconds:,.0f} MB/s)"
        lines.insert(0, f"{speed}, by {printable(counts.tokenizer.name)} ({counts.tokenizer.path})")
    if isinstance(result, Counts):
        sizes = {"token": result.n_tokens, "type": result.n_types, "document": result.n_documents}
        lines.insert(0, ", ".join(f"{n:,} {unit}{'s' * (n != 1)}" for unit, n in sizes.items()))
    click.echo("\n".join(lines).rstrip())


def _as_json(result: Counts | Groups, seconds: float, top: int) -> dict[str, Any]:
    results = list(labelled(result).values())
    common: dict[str, Any] = {"seconds": seconds, "notes": result.notes}
    if results:
        info = results[0].tokenizer
        common |= {"tokenizer": info.name, "identity": info.identity, "path": info.path}
    if isinstance(result, Counts):
        return {**totals(result), **common, "top": top_types(result, top)}
    groups = [
        {"group": label, **totals(c), "top": top_types(c, top)} for label, c in result.items()
    ]
    adding = ("tokens", "documents", "bytes", "file_bytes")
    return {
        **{key: sum(group[key] for group in groups) for key in adding},
        **common,
        "groups": groups,
    }


def _shown(name: str) -> str:
    """Quoted where spaces would not show, since " the" and "the" are different tokens."""
    name = printable(name if len(name) <= _TYPE_WIDTH else name[: _TYPE_WIDTH - 3] + "...")
    return f'"{name}"' if " " in name else name


def _types_table(counts: Counts, top: int) -> str:
    rows = [
        (f"{rank}", f"{count:,}", f"{count / counts.n_tokens:.2%}", _shown(name))
        for rank, (name, count) in enumerate(counts.most_common(top), 1)
    ]
    return _table(("rank", "count", "share", "type"), rows, text_columns=(3,))


def _groups_table(groups: Groups, top: int) -> str:
    rows = [
        (
            printable(label),
            *(f"{n:,}" for n in (c.n_tokens, c.n_types, c.n_documents, c.n_bytes)),
            " ".join(map(_shown, c.types(min(top, 5)))),
        )
        for label, c in groups.items()
    ]
    return _table(("group", "tokens", "types", "documents", "bytes", "top"), rows, (0, 5))


def _table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: Sequence[int]
) -> str:
    if not rows:
        return ""
    lines = [headings, *rows]
    widths = [max(_width(line[i]) for line in lines) for i in range(len(headings))]

    def cell(text: str, column: int) -> str:
        padding = " " * (widths[column] - _width(text))
        return text + padding if column in text_columns else padding + text

    return "".join("\n" + "  ".join(map(cell, line, range(len(line)))).rstrip() for line in lines)


def _width(text: str) -> int:
    return len(text) + (
        0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    )
