"""What the shipped table is made from: each book's stretches, and forecasts from its openings."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexcount.counting import read
from lexcount.data.corpus import Corpus
from lexcount.data.text import Text
from lexcount.errors import InputError
from lexcount.laws import heaps
from lexcount.laws.baselines.stretches import LABELS, OF_ORDER, inner_starts, measure_stretch
from lexcount.laws.baselines.table import ALL, SHORTEST
from lexcount.laws.law import LawOptions
from lexcount.laws.registry import choose_laws
from lexcount.result import Skipped, attempt
from lexcount.sources import expand
from lexcount.sources.metadata import Metadata
from lexcount.stats.estimates import Floats

TOKENIZERS = ("words", "tekken")
ENOUGH_BOOKS = 30
LONGEST = 256_000
_LAWS = [None, *choose_laws(OF_ORDER)]
_COMMONEST = 40


class Trial(NamedTuple):
    """A forecast for `size` tokens from a book's first `opening`, set against the truth."""

    opening: int
    size: int
    error: float  # ln(forecast / truth)
    needed_drift: float  # the least at which the interval would hold the truth


@dataclass(frozen=True, eq=False)
class Book:
    tokenizer: str
    language: str
    genre: str
    author: str
    n_tokens: int
    commonest: list[str]
    lengths: Floats  # of its stretches
    values: Floats  # a row a stretch and a column for each of `LABELS`; NaN where unsupported
    trials: list[Trial]


def measure_books(folder: str, metadata: str) -> Iterator[Book]:
    """Each book to which the table gives a `language`, by each tokenizer, one at a time."""
    table = Metadata(metadata)
    rows = {path: row for path in expand(folder) if (row := table.row(path) or {}).get("language")}
    if not rows:
        raise InputError(f"{metadata} gives no file of {folder} a language")
    sizes = Counter(row["language"] for row in rows.values())
    for path, row in rows.items():
        language, genre = row["language"], row.get("genre") or ALL
        each = -(-ENOUGH_BOOKS // sizes[language])  # few books must give more stretches
        for tokenizer in TOKENIZERS:
            text = read(path, tokenizer=tokenizer, encoding=row.get("encoding") or None)
            if len(text) < SHORTEST:
                raise InputError(f"{path} has only {len(text)} tokens; a book needs {SHORTEST}")
            rng = np.random.default_rng(zlib.crc32(text.ranks.tobytes()))
            lengths = _lengths(len(text), each, rng)
            yield Book(
                tokenizer,
                language,
                genre,
                author=row.get("author") or path,
                n_tokens=len(text),
                commonest=text.counts.types(_COMMONEST),
                lengths=lengths,
                values=np.array([_measure(text, int(length), rng) for length in lengths]),
                trials=list(_trials(text, rng)),
            )


def _lengths(n_tokens: int, each: int, rng: np.random.Generator) -> Floats:
    """`each` random lengths in every doubling, so that no band is scored where it was set.

    They start below the first row and end above the last, which thus have lengths on both sides.
    """
    doublings = math.log2(min(n_tokens, 2 * LONGEST) / (SHORTEST / 2))
    steps = np.arange(math.ceil(doublings * each))
    down = (steps + rng.random(len(steps))) / each
    return np.floor(SHORTEST / 2 * 2 ** (doublings - down[down < doublings]))


def _measure(text: Text, length: int, rng: np.random.Generator) -> list[float]:
    start = int(rng.integers(*inner_starts(len(text), length), endpoint=True))
    stretch = Corpus.of(text.stretch(start, start + length))
    found = {name: value for law in _LAWS for name, value in measure_stretch(stretch, law).items()}
    return [found.get(name, math.nan) for name in LABELS]


def _trials(text: Text, rng: np.random.Generator) -> Iterator[Trial]:
    """Tenfold from the first tenth and from two shorter openings, and twice by another factor."""
    n, first = len(text), np.concatenate([*text.counts.sorted_first_positions()])
    factors = [10, 10, 10, *10 ** rng.uniform([0.3, 1], [1, 3])]
    for factor, share in zip(factors, [1, *rng.random(4)], strict=True):
        if n < SHORTEST * factor:
            continue
        opening = round(SHORTEST * (n // factor / SHORTEST) ** share)
        size, corpus = min(int(opening * factor), n), Corpus.of(text.stretch(0, opening))
        found = attempt(lambda: heaps.LAW.measure(corpus, LawOptions(brief=True)))  # noqa: B023
        if not isinstance(found, Skipped):
            assert isinstance(found, heaps.Heaps)
            truth = int(np.searchsorted(first, size))
            error = math.log(found.vocabulary(size).n_types / truth)
            yield Trial(opening, size, error, found.forecast.needed_drift(size, truth))
