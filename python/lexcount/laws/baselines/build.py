"""Computes the shipped table: python -m lexcount.laws.baselines.build FOLDER METADATA OUTPUT"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from lexcount.counting import read
from lexcount.data.text import Text
from lexcount.laws.baselines.lookup import MEASURES, POOLED, SHORTEST, measure, windows
from lexcount.output import replacing
from lexcount.sources.metadata import Metadata

_LENGTHS = [SHORTEST, 500, 1000, 2000, 4000, 8000, 16_000, 24_000, 50_000, 100_000, 200_000]
_NAMES = {
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "ja": "Japanese",
    "ru": "Russian",
    "zh": "Chinese",
    POOLED: "all languages",
}
_ENOUGH_BOOKS = 3


def tabulate(books: Mapping[str, Sequence[Text]]) -> dict[str, dict[str, Any]]:
    """One tokenizer's part of the table, from books by language code."""
    groups = {**books, POOLED: [book for group in books.values() for book in group]}
    table = {code: _entry(code, group) for code, group in groups.items()}
    richest = table[max(books, key=lambda code: len(books[code]))]
    for entry in table.values():
        _borrow_spread(entry, richest)
    return table


def _entry(code: str, books: Sequence[Text]) -> dict[str, Any]:
    # The last row is as long as the middle book, so that every row has half the books or more.
    whole = sorted(map(len, books))[(len(books) - 1) // 2]
    lengths = [length for length in _LENGTHS if length < whole] + [whole]
    rows = [measure([w for book in books for w in windows(book, n)]) for n in lengths]
    common = Counter(name for book in books for name in book.counts.types(40) if _is_word(name))
    return {
        "name": _NAMES.get(code, code),
        "commonest": [name for name, _ in common.most_common(20)],
        "lengths": lengths,
        "books": [sum(len(book) >= length for book in books) for length in lengths],
        **{name: [list(row.get(name, (None, None))) for row in rows] for name in MEASURES},
    }


def _is_word(name: str) -> bool:
    return name.strip().isalpha()


def _borrow_spread(entry: dict[str, Any], richest: dict[str, Any]) -> None:
    """One or two books cannot show how authors differ: take at least the richest language's."""
    for row, books in enumerate(entry["books"]):
        for name in MEASURES if books < _ENOUGH_BOOKS else ():
            own, other = entry[name][row], richest[name][min(row, len(richest[name]) - 1)]
            if own[0] and other[0]:
                own[1] = max(own[1], own[0] * other[1] / other[0])


def as_json(tokenizers: Mapping[str, Any]) -> str:
    """The file's text: four decimals, and one line a list."""
    rounded = json.loads(json.dumps(tokenizers), parse_float=lambda text: round(float(text), 4))
    text = json.dumps({"version": 1, "tokenizers": rounded}, indent=1, ensure_ascii=False)
    return re.sub(r"\n {5,}|\n {4}(?=\])", "", text) + "\n"


@click.command()
@click.argument("folder", type=click.Path(exists=True))
@click.argument("metadata", type=click.Path(exists=True))
@click.argument("output", type=click.Path(path_type=Path))
def main(folder: str, metadata: str, output: Path) -> None:
    """Measure the books of FOLDER to which the table METADATA gives a `language` code."""
    rows, tokenizers = Metadata(metadata), {}
    for tokenizer in "words", "tekken":
        books = defaultdict(list)
        for name, text in read(folder, by="file", metadata=metadata, tokenizer=tokenizer).items():
            if language := (rows.row(name) or {}).get("language"):
                books[language].append(text)
        tokenizers[tokenizer] = tabulate(books)
    with replacing(output) as file:
        file.write(as_json(tokenizers).encode())


if __name__ == "__main__":
    main()
