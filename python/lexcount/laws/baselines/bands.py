"""Bands and the forecast's drift from measured books, and their score on books held out."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lexcount.data.table import Ints
from lexcount.laws.baselines.books import ENOUGH_BOOKS, LONGEST, Book
from lexcount.laws.baselines.stretches import LABELS
from lexcount.laws.baselines.table import ALL, FEW_BOOKS, SHORTEST, Bands
from lexcount.result import NORMAL_QUANTILE
from lexcount.stats.estimates import LEVEL, Floats, band
from lexcount.stats.lines import fit_line

_ROWS = [SHORTEST, 150, 250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000, LONGEST]
_LEAST_STEP = 1.5  # from one row to the next
_FEWEST_STRETCHES = 5
_FOLDS = 10

Group = tuple[str, str, str]  # a tokenizer, a language and a genre


class Score(NamedTuple):
    """How many of one band's held-out stretches, or of some forecasts, were inside."""

    group: Group
    measure: str
    length: int
    inside: int
    total: int
    is_pool: bool  # then other scores have the same stretches


def grouped(books: Sequence[Book]) -> dict[Group, list[Book]]:
    """Each language's genres, and where there are several of either, their pools."""
    groups = defaultdict(list)
    for book in books:
        groups[book.tokenizer, book.language, book.genre].append(book)
    for tokenizer, language in {key[:2] for key in groups}:
        genres = [own for key, own in groups.items() if key[:2] == (tokenizer, language)]
        if len(genres) > 1:
            groups[tokenizer, language, ALL] = [book for own in genres for book in own]
    for tokenizer, genre in {(key[0], key[2]) for key in groups}:
        own = [book for book in books if book.tokenizer == tokenizer and genre in (book.genre, ALL)]
        sizes = Counter(book.language for book in own)
        if genre == ALL or len(sizes) > 1 or len({book.genre for book in books}) == 1:
            # The many stretches of a language with few books would outweigh whole authors.
            groups[tokenizer, ALL, genre] = [
                b for b in own if sizes[b.language] >= FEW_BOOKS
            ] or own
    return dict(sorted(groups.items()))


def row_lengths(books: Sequence[Book]) -> list[int]:
    """The last is as long as 30 books are, or half of the books where there are fewer."""
    sizes = sorted((book.n_tokens for book in books), reverse=True)
    last = min(sizes[ENOUGH_BOOKS - 1 if len(sizes) >= ENOUGH_BOOKS else len(sizes) // 2], LONGEST)
    last -= last % 10 ** (len(str(last)) - 2)
    return sorted({SHORTEST, last, *(length for length in _ROWS if length * _LEAST_STEP <= last)})


def set_bands(name: str, books: Sequence[Book], lengths: list[int]) -> Bands:
    measured = np.concatenate([book.lengths for book in books])
    values = np.concatenate([book.values for book in books])
    authors = np.unique([book.author for book in books], return_inverse=True)[1]
    authors = np.repeat(authors, [len(book.lengths) for book in books])
    rows = {
        measure: [_row(np.log2(measured / length), column, authors) for length in lengths]
        for measure, column in zip(LABELS, values.T, strict=True)
    }
    return Bands(name, lengths, [sum(b.n_tokens >= n for b in books) for n in lengths], rows)


def _row(doublings: Floats, values: Floats, authors: Ints) -> list[float] | None:
    """From the stretches half to twice as long, each brought to this length by their trend."""
    near, known = np.abs(doublings) <= 1, np.isfinite(values)
    deciding = near & (doublings >= 0) if (near & (doublings >= 0)).any() else near
    if (used := near & known).sum() < _FEWEST_STRETCHES or known[deciding].mean() <= 0.5:
        return None
    own, x = values[used], doublings[used]
    own = own * np.exp(-fit_line(x, np.log(np.maximum(own, own.mean() / 100))).slope * x)
    mean, (low, high) = float(own.mean()), band(own)
    # A few authors understate how far the next one may lie, as a small sample does in a t-test.
    n = max(len(np.unique(authors[used])), FEW_BOOKS // 2)
    widening = math.sqrt(1 + 1 / n) * stdtrit(n - 1, (1 + LEVEL) / 2) / NORMAL_QUANTILE
    low, high = (mean + widening * (float(end) - mean) for end in (low, high))
    return [mean, float(own.std(ddof=1)), max(low, 0.0), high]


def borrow_spread(few: Bands, many: Bands) -> None:
    """Few books cannot show how authors differ: take at least the relative spread of many."""
    for measure, rows in few.rows.items():
        for row, length, books in zip(rows, few.lengths, few.books, strict=True):
            other = many.range(measure, min(length, many.lengths[-1]))
            if row and other and books < FEW_BOOKS:
                mean, sd, low, high = row
                ratio = mean / other.mean
                row[1] = max(sd, ratio * other.sd)
                row[2:] = min(low, ratio * other.low), max(high, ratio * other.high)


def set_drift(books: Sequence[Book]) -> float:
    """The least drift at which 95% of the forecasts from these books' openings hold."""
    return float(np.quantile([t.needed_drift for b in books for t in b.trials] or [0], LEVEL))


def score_held_out(books: Sequence[Book]) -> Iterator[Score]:
    """Each tenth of the authors against the bands and the drift that the others give.

    A band runs from one row to the next, and a forecast counts for the power of ten below its
    opening. Groups of few books are left out.
    """
    authors = sorted({(book.language, book.author) for book in books})
    fold_of = {author: index % _FOLDS for index, author in enumerate(authors)}
    folds = {book: fold_of[book.language, book.author] for book in books}
    drifts = {
        (tokenizer, fold): set_drift(
            [b for b in books if b.tokenizer == tokenizer and folds[b] != fold]
        )
        for tokenizer in {book.tokenizer for book in books}
        for fold in range(_FOLDS)
    }
    for group, own in grouped(books).items():
        if len(own) < ENOUGH_BOOKS or len({book.author for book in own}) < _FOLDS:
            continue
        lengths, outcomes = row_lengths(own), defaultdict(list)
        shipped = set_bands("", own, lengths)
        for fold in range(_FOLDS):
            bands = set_bands("", [book for book in own if folds[book] != fold], lengths)
            for book in (book for book in own if folds[book] == fold):
                for key, inside in _outcomes(book, bands, drifts[book.tokenizer, fold]):
                    outcomes[key].append(inside)
        is_pool = group[1:] != (own[0].language, own[0].genre)
        for (measure, length), found in outcomes.items():
            if measure not in LABELS or shipped.range(measure, length + 1):
                yield Score(group, measure, length, sum(found), len(found), is_pool)


def _outcomes(book: Book, bands: Bands, drift: float) -> Iterator[tuple[tuple[str, int], bool]]:
    for length, values in zip(book.lengths.astype(int).tolist(), book.values.tolist(), strict=True):
        if SHORTEST <= length < bands.lengths[-1]:
            row = bands.lengths[bisect_right(bands.lengths, length) - 1]
            for measure, value in zip(LABELS, values, strict=True):
                if math.isfinite(value) and (human := bands.range(measure, length)):
                    yield (measure, row), value in human
    for trial in book.trials:
        yield ("forecast", 10 ** min(len(str(trial.opening)) - 1, 4)), trial.needed_drift <= drift
