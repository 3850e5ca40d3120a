"""Computes the shipped table: python -m lexcount.laws.baselines.build FOLDER METADATA OUTPUT"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from lexcount.errors import LexcountError
from lexcount.laws.baselines.bands import (
    Score,
    borrow_spread,
    grouped,
    row_lengths,
    score_held_out,
    set_bands,
    set_drift,
)
from lexcount.laws.baselines.books import TOKENIZERS, Book, measure_books
from lexcount.laws.baselines.table import ALL
from lexcount.output import replacing

_NAMES = {
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "hu": "Hungarian",
    "ja": "Japanese",
    "pl": "Polish",
    "pt": "Portuguese",
    "ro": "Romanian",
    "ru": "Russian",
    "sl": "Slovenian",
    "zh": "Chinese",
    ALL: "all languages",
}
_COMMONEST = 20


def tabulate(books: Sequence[Book]) -> dict[str, Any]:
    """The table, as `table.py` reads it."""
    groups, bands = grouped(books), {}
    for (tokenizer, code, genre), own in groups.items():
        name = f"of {genre} " * (genre != ALL) + f"in {_NAMES.get(code, code)}"
        bands[tokenizer, code, genre] = set_bands(name, own, row_lengths(own))
    tokenizers: dict[str, Any] = {tokenizer: {} for tokenizer in TOKENIZERS}
    for (tokenizer, code, genre), found in bands.items():
        others = (own for key, own in bands.items() if key[0] == tokenizer and key[1] != ALL)
        borrow_spread(found, max(others, key=lambda own: own.books[0]))
        common = _commonest([b for b in books if (b.tokenizer, b.language) == (tokenizer, code)])
        entry = {"name": _NAMES.get(code, code), "commonest": common, "genres": {}}
        tokenizers[tokenizer].setdefault(code, entry)["genres"][genre] = asdict(found)
    drifts = {name: set_drift([b for b in books if b.tokenizer == name]) for name in TOKENIZERS}
    return {"version": 2, "drift": drifts, "tokenizers": tokenizers}


def _commonest(books: Sequence[Book]) -> list[str]:
    common = Counter(name for book in books for name in book.commonest if name.strip().isalpha())
    return [name for name, _ in common.most_common(_COMMONEST)]


def as_json(table: Mapping[str, Any]) -> str:
    """The file's text: four digits, and one line a measure."""
    rounded = json.loads(json.dumps(table), parse_float=lambda text: float(f"{float(text):.4g}"))
    text = json.dumps(rounded, indent=1, ensure_ascii=False)
    return re.sub(r'\n +(?=[-\d\[\]]|null|"[^"\n]*",?\n)', "", text) + "\n"


def report(scores: Sequence[Score]) -> Iterator[str]:
    """A Markdown table of the rates on held-out books, in which each stretch counts once."""
    yield "| Measure | Held out | Inside | Bands | The worst band |\n|---|---:|---:|---:|---|"
    rows = {score.measure: [s for s in scores if s.measure == score.measure] for score in scores}
    rows["all but the forecast"] = [score for score in scores if score.measure != "forecast"]
    for measure, own in rows.items():
        worst = min(own, key=lambda score: score.inside / score.total)
        once = [score for score in own if not score.is_pool] or own
        inside, total = sum(s.inside for s in once), sum(s.total for s in once)
        yield (
            f"| {measure} | {total:,} | {inside / total:.1%} | {len(own):,} | "
            f"{worst.inside} of {worst.total} ({', '.join(worst.group)}, {worst.length:,}) |"
        )


@click.command()
@click.argument("folder", type=click.Path(exists=True))
@click.argument("metadata", type=click.Path(exists=True))
@click.argument("output", type=click.Path(path_type=Path))
def main(folder: str, metadata: str, output: Path) -> None:
    """Measure the books of FOLDER to which the table METADATA gives a `language` code.

    The table may also give a `genre`, an `author` and an `encoding`. Where a language has 30 books,
    the bands and the forecast are then scored on authors held out.
    """
    try:
        books = list(measure_books(folder, metadata))
    except LexcountError as error:
        raise click.ClickException(str(error)) from None
    with replacing(output) as file:
        file.write(as_json(tabulate(books)).encode())
    if scores := list(score_held_out(books)):
        click.echo("\n".join(report(scores)))


if __name__ == "__main__":
    main()
