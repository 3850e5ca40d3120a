"""Measuring the norms on books: the user's own, or those of the shipped table.

python -m lexcount.generation.analysis.calibration FOLDER METADATA OUTPUT
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import Any

import click
import numpy as np

from lexcount.counting import count_texts
from lexcount.data.table import Ranks
from lexcount.errors import LexcountError
from lexcount.generation.analysis.memory import words_by_sentence
from lexcount.generation.analysis.norms import ALIKE, OFFSET, SHORTEST, Norms
from lexcount.generation.analysis.order import word_order
from lexcount.generation.analysis.phrases import PHRASE_WORDS
from lexcount.generation.analysis.texts import Tokenised, tokenise
from lexcount.generation.analysis.variety import variety
from lexcount.generation.files import read_book
from lexcount.laws.baselines.books import TOKENIZERS
from lexcount.laws.baselines.build import as_json
from lexcount.laws.baselines.stretches import starts
from lexcount.laws.baselines.table import ALL, FEW_BOOKS, languages
from lexcount.output import replacing
from lexcount.result import NORMAL_QUANTILE
from lexcount.sources import expand
from lexcount.sources.metadata import Metadata
from lexcount.stats.estimates import Floats, band

_LENGTHS = [SHORTEST << doublings for doublings in range(9)]
_STRETCHES, _FEWEST_STRETCHES = 300, 3  # of one length
_TOKENS_A_ROW = 2_000_000  # past which a row takes no more stretches or sets than it must
_TOTALS = [1000 << 2 * step for step in range(6)]
_SET_SIZES = 64, 16, 8, 4, 2
_SETS, _FEWEST_SETS = 60, 10
_PHRASE_STRETCH = 2000  # characters
_POOLED = 8  # books of each language


def measure_norms(books: Sequence[Tokenised], source: str, longest: float = math.inf) -> Norms:
    """The rows reach as far as the books allow, or as texts of `longest` tokens need."""
    rng = np.random.default_rng(0)
    books = [books[number] for number in rng.permutation(len(books))]
    lengths = [length for length in _LENGTHS if length < 2 * longest]
    memory = [row for length in lengths if (row := _memory_row(books, length, rng))]
    order = [row for length in lengths if (row := _order_row(books, length))]
    return Norms(source, memory, _variety_rows(books, rng), order, _phrase_rate(books))


def _stretches(books: Sequence[Tokenised], length: int) -> Iterator[list[str]]:
    """Those of each book in turn, as many as a row needs."""
    long = [book for book in books if len(book.ranks) >= length]
    wanted = min(_STRETCHES, max(_TOKENS_A_ROW // length, FEW_BOOKS))
    for book in long[:wanted]:
        count = min(-(-wanted // len(long)), len(book.ranks) // length)
        yield [book.stretch(at, at + length) for at in starts(len(book.ranks), length, count)]


def _order_row(books: Sequence[Tokenised], length: int) -> list[float] | None:
    orders = [word_order(text).order for own in _stretches(books, length) for text in own]
    return [length, float(band(orders)[0])] if len(orders) >= _FEWEST_STRETCHES else None


def _memory_row(
    books: Sequence[Tokenised], length: int, rng: np.random.Generator
) -> list[float] | None:
    by_book, by_chance = [], []
    for stretches in map(words_by_sentence, _stretches(books, length)):
        if found := [value for own in stretches if (value := own.memory()) is not None]:
            by_book.append(np.log(np.maximum(found, -OFFSET / 2) + OFFSET))
            by_chance += [own.shuffled(rng).memory() or 0 for own in stretches for _ in range(2)]
    if sum(map(len, by_book)) < _FEWEST_STRETCHES:
        return None
    values = np.concatenate(by_book)
    total, within = max(float(values.var(ddof=1)), 1e-6), 0.0
    if (
        len(by_book) < FEW_BOOKS
    ):  # they cannot show how writers differ, so all variation may be that
        total *= 1 + 1 / len(by_book)
    elif (freedom := len(values) - len(by_book)) >= FEW_BOOKS:
        within = min(sum(len(own) * float(own.var()) for own in by_book) / freedom, total)
    mean, chance = float(values.mean()), math.sqrt(np.mean(np.square(by_chance)))
    # Non-fiction has a long upper tail, so many books show their lower end better than a deviation.
    below = NORMAL_QUANTILE * math.sqrt(total)
    if len(by_book) >= FEW_BOOKS:
        below = mean - float(band(values)[0])
    return [length, mean, math.sqrt(total - within), math.sqrt(within), below, chance]


def _variety_rows(
    books: Sequence[Tokenised], rng: np.random.Generator
) -> dict[str, list[list[float]]]:
    rows, reach = [], np.zeros((2, len(ALIKE)))
    for total in _TOTALS:
        count = min(_SETS, max(_TOKENS_A_ROW // total, 2))
        mixed = _measured_sets([books] * max(count // 3, 2), total, rng)
        if not len(mixed):
            break
        long = [[book] for book in books if len(book.ranks) >= total]
        alike = _measured_sets(list(islice(cycle(long), count)), total, rng)
        middle = mixed.mean(axis=0)
        ends = np.array(band(np.vstack([mixed, alike]))) - middle
        # Few books are long enough to fill a large set, so it keeps the last row's reach.
        few = len(alike) < _FEWEST_SETS
        reach = np.where(few & (np.abs(reach) > np.abs(ends)), reach, ends)
        rows.append(np.vstack([np.full(len(ALIKE), total), middle + reach]).T.tolist())
    return {name: [row[column] for row in rows] for column, name in enumerate(ALIKE)}


def _measured_sets(
    shelves: Sequence[Sequence[Tokenised]], total: int, rng: np.random.Generator
) -> Floats:
    """A set of `total` tokens from each shelf that can fill one, in any number of texts."""
    sizes = [size for size in _SET_SIZES if SHORTEST / 2 <= total // size <= _LENGTHS[-3]]
    found = []
    for shelf, size in zip(shelves, cycle(sizes)):
        if len(texts := list(islice(_apart(shelf, total // size, rng), size))) == size:
            means = variety(np.array(texts)).means()
            found.append([means[name] for name in ALIKE])
    return np.array(found).reshape(-1, len(ALIKE))


def _apart(books: Sequence[Tokenised], length: int, rng: np.random.Generator) -> Iterator[Ranks]:
    """Stretches that do not overlap, from each book in turn."""
    chosen = [books[number].ranks for number in rng.permutation(len(books))]
    places = [rng.permutation(len(ranks) // length) * length for ranks in chosen]
    for turn in zip_longest(*places):
        pairs = zip(chosen, turn, strict=True)
        yield from (ranks[at : at + length] for ranks, at in pairs if at is not None)


def _phrase_rate(books: Sequence[Tokenised]) -> float:
    size, each = _PHRASE_STRETCH, -(-10 * _STRETCHES // len(books))
    stretches = [
        book.text[at : at + size]
        for book in books
        for at in starts(len(book.text), size, min(each, len(book.text) // size))
    ]
    counts = count_texts([*stretches, "end " * PHRASE_WORDS], ngram=PHRASE_WORDS, documents=True)
    assert counts.table.document_frequencies is not None
    return int(counts.table.document_frequencies.max()) / counts.n_tokens


def split_by_author(folder: str, metadata: str) -> list[dict[str, list[tuple[str, str]]]]:
    """The books that set the norms, and those held out: by language, each one's file and genre.

    The authors of a language and genre go to the two sides in turn.
    """
    table, shelves = (
        Metadata(metadata),
        defaultdict[tuple[str, str], Any](lambda: defaultdict(list)),
    )
    for path in expand(folder):
        if (row := table.row(path) or {}).get("language"):
            shelves[row["language"], row.get("genre") or ALL][row.get("author") or path].append(
                path
            )
    sides: list[dict[str, list[tuple[str, str]]]] = [defaultdict(list), defaultdict(list)]
    for (language, genre), authors in sorted(shelves.items()):
        for number, author in enumerate(sorted(authors)):
            sides[number % 2][language] += [(path, genre) for path in authors[author]]
    return sides


def tabulate(folder: str, metadata: str) -> dict[str, Any]:
    """The table, as `norms.py` reads it."""
    shelves = split_by_author(folder, metadata)[0]
    large = [own for own in shelves.values() if len(own) >= FEW_BOOKS] or shelves.values()
    shelves[ALL] = [book for own in large for book in own[:: -(-len(own) // _POOLED)]]
    table: dict[str, Any] = {tokenizer: {} for tokenizer in TOKENIZERS}
    for code, shelf in shelves.items():
        texts = [read_book(path) for path, _ in shelf]
        source = f"{'only ' * (len(texts) < FEW_BOOKS)}{len(texts)} book{'s' * (len(texts) > 1)}"
        for tokenizer in TOKENIZERS:
            books = tokenise(texts, tokenizer)[1]
            norms = measure_norms(books, f"{source} in {languages().get(code, code)}")
            table[tokenizer][code] = asdict(norms)
    return table


@click.command()
@click.argument("folder", type=click.Path(exists=True))
@click.argument("metadata", type=click.Path(exists=True))
@click.argument("output", type=click.Path(path_type=Path))
def main(folder: str, metadata: str, output: Path) -> None:
    """Measure every second author's books in FOLDER, by the `language` that METADATA gives."""
    try:
        table = tabulate(folder, metadata)
    except LexcountError as error:
        raise click.ClickException(str(error)) from None
    with replacing(output) as file:
        file.write(as_json(table).encode())


if __name__ == "__main__":
    main()
