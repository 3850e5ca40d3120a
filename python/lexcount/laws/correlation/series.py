"""The three series of 0 and 1, for a word, a letter and the rare words, and their collectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from copy import copy
from typing import Self

import numpy as np

from lexcount import _core
from lexcount.data.counts import Counts
from lexcount.data.passages import FOLDS, Passages
from lexcount.data.table import Ints, Ranks, Strings
from lexcount.errors import UnsupportedError
from lexcount.laws.scope import CUT, Scope, some_passages, uses_by_passage, whole_folds

# The layout of SeriesSums in cpp/order/series.hpp: a row for each class of passages.
WINDOW_SIZES = 26
TOTALS = "passages", "tokens", "places", "events", "weight", "variance"
SERIES_UNIT, VARIANCE_UNIT = 2.0**-16, 2.0**-30
_SHAPE = WINDOW_SIZES + 1, len(TOTALS) + FOLDS * (1 + 2 * WINDOW_SIZES)

_RARE_SHARE = 1 / 16
_TYPES_FOR_LETTERS = 1 << 13  # the commonest, which settle the commonest letter


class Series:
    """Collects the fluctuations of one series, in the text and in its shuffle."""

    key: Hashable

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.text = self.shuffled = np.zeros(0, np.int64)

    def fresh(self) -> Self:
        own = copy(self)
        own.text, own.shuffled = np.zeros((2, *_SHAPE), np.int64)
        return own

    def add(self, batch: Passages) -> None:
        self._add_both(batch, self.scope.folds(batch))

    def merge(self, other: Self) -> None:
        self.text += other.text
        self.shuffled += other.shuffled

    def _add_both(self, batch: Passages, folds: Ints) -> None:
        self._add(batch.ranks, batch.offsets, folds, self.text)
        self._add(batch.shuffled, batch.offsets, folds, self.shuffled)

    def _add(self, ranks: Ranks, offsets: Ints, folds: Ints, sums: Ints) -> None:
        raise NotImplementedError


class RankSeries(Series):
    """A 1 for each token whose rank is from `first` to below `last`."""

    def __init__(self, scope: Scope, first: int, last: int) -> None:
        super().__init__(scope)
        self.key, self.first, self.last = (scope, first, last), first, last

    def _add(self, ranks: Ranks, offsets: Ints, folds: Ints, sums: Ints) -> None:
        shortest = self.scope.shortest
        _core.add_rank_series(ranks, offsets, folds, shortest, self.first, self.last, sums)


class WordSeries(RankSeries):
    """Reads only the passages that hold the word, which may be few in a large corpus."""

    def __init__(self, scope: Scope, counts: Counts, rank: int) -> None:
        super().__init__(scope, rank, rank + 1)
        self.uses = int(counts.frequencies[rank])

    def add(self, batch: Passages) -> None:
        uses = uses_by_passage(batch, self.first)
        rows = np.flatnonzero((uses > 0) & (np.diff(batch.offsets) >= self.scope.shortest))
        if len(rows):
            folds = np.where(uses * FOLDS > self.uses, CUT, whole_folds(batch))
            self._add_both(some_passages(batch, rows), folds[rows])


class LetterSeries(Series):
    """A place for each character of the tokens, and for a space after each word.

    Letters come from the tokens, not from the raw text, so that a shuffle has its own.
    """

    def __init__(self, scope: Scope, counts: Counts, letter: str | None) -> None:
        super().__init__(scope)
        if counts.tokenizer.unit == "ids":
            raise UnsupportedError("token ids have no letters")
        self.letter = letter = letter or _commonest_letter(counts)
        self.key = scope, letter
        cases = {letter, letter.upper(), letter.title()}
        forms = [c.encode("utf-8", "surrogatepass") for c in cases if c.lower() == letter]
        spaced = counts.tokenizer.unit == "words"
        self._places = _core.find_letter(*counts.table.spellings, *Strings.of(forms), spaced)

    def _add(self, ranks: Ranks, offsets: Ints, folds: Ints, sums: Ints) -> None:
        _core.add_letter_series(ranks, offsets, folds, self.scope.shortest, *self._places, sums)


def _commonest_letter(counts: Counts) -> str:
    table = counts.table.rows(0, _TYPES_FOR_LETTERS)
    types = [spelling.decode(errors="ignore") for spelling in table.spellings.to_list()]
    codes = np.frombuffer("".join(types).encode("utf-32-le"), "<u4")
    uses = np.bincount(codes, np.repeat(table.frequencies, list(map(len, types))))
    letters: Counter[str] = Counter()
    for code in np.flatnonzero(uses).tolist():
        if chr(code).isalpha():
            letters[chr(code).lower()[0]] += int(uses[code])
    if not letters:
        raise UnsupportedError("the tokens have no letters")
    return letters.most_common(1)[0][0]


def first_rare_rank(counts: Counts) -> int:
    """Where the rarest types begin that make up nearest to a sixteenth of the tokens.

    The cut falls between two counts: equal counts are ranked by position, which would be a trend.
    """
    uses, types = counts.spectrum()
    if len(uses) < 2:
        raise UnsupportedError("all types are equally frequent")
    shares = np.cumsum(uses * types)[:-1] / counts.n_tokens
    rarest = int(np.argmin(np.abs(np.log(shares / _RARE_SHARE))))
    return int(types[rarest + 1 :].sum())
