"""The shipped table of human text, which `build.py` writes."""

from __future__ import annotations

import json
import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from lexcount.data.counts import Counts
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.prose import counted

FILE = "human.json"
ALL = "all"  # the languages together, or the genres
SHORTEST = 100
FEW_BOOKS = 20  # fewer cannot show what one text in twenty is like
_REACH = 10  # the longest row stands for texts up to this many times as long
_COMMON = 100
_RECOGNISED = 0.4  # the share of a language's commonest types that a text of it shares, at least


@dataclass(frozen=True)
class HumanRange:
    """One measure over stretches of human text. About 95% of them lie from `low` to `high`."""

    mean: float
    sd: float
    low: float
    high: float

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Bands:
    """One language and genre by one tokenizer, with a row for each of `lengths`."""

    name: str  # such as "of fiction in German"
    lengths: list[int]
    books: list[int]  # that are so long
    rows: dict[str, list[list[float] | None]]  # by measure: the fields of a HumanRange

    def nearest_length(self, length: int) -> int:
        """`length`, or the longest row's, where that may stand for it."""
        if not SHORTEST <= length <= _REACH * self.lengths[-1]:
            raise UnsupportedError(
                f"the human baseline covers {SHORTEST} to {_REACH * self.lengths[-1]:,} tokens, "
                f"not {length:,}"
            )
        return min(length, self.lengths[-1])

    def n_books(self, length: int) -> int:
        return self.books[bisect_left(self.lengths, length)]

    def source(self, length: int) -> str:
        books = self.n_books(length)
        return f"{'only ' * (books < FEW_BOOKS)}{counted(books, 'book')} {self.name}"

    def range(self, measure: str, length: int) -> HumanRange | None:
        """Between two rows, it is interpolated in the logarithm of the length."""
        after = bisect_left(self.lengths, length)
        before = after - (self.lengths[after] > length)
        first, second = self.rows[measure][before], self.rows[measure][after]
        if first is None or second is None:
            return None
        start, stop = self.lengths[before], self.lengths[after]
        share = math.log(length / start) / math.log(stop / start) if start < stop else 0
        return HumanRange(*(a + share * (b - a) for a, b in zip(first, second, strict=True)))


def shipped_bands(tokenizer: str, language: str, genre: str | None) -> Bands:
    code, genre = language_code(language), genre_name(genre)
    if tokenizer not in _table()["tokenizers"]:
        raise UnsupportedError(
            f"no human baseline ships for the tokenizer {tokenizer}; "
            f"give texts with {keyword('reference')}"
        )
    genres = _table()["tokenizers"][tokenizer][code]["genres"]
    if genre == ALL and len(genres) == 1:
        (genre,) = genres
    if genre not in genres:
        raise UnsupportedError(
            f"no human baseline ships for {genre} in {languages()[code]}; leave out "
            f"{keyword('genre')}, or give texts with {keyword('reference')}"
        )
    return Bands(**genres[genre])


def baseline_name(source: str, tokenizer: str, length: int) -> str:
    unit = "words" if tokenizer == "words" else f"{tokenizer} tokens"
    return f"{source}, {length:,} {unit} at a time"


def forecast_drift(tokenizer: str) -> float:
    """How far real books stray from a forecast. Another model's tokens are taken as Tekken's."""
    drifts: dict[str, float] = _table()["drift"]
    return drifts.get(tokenizer, max(drifts.values()))


def languages() -> dict[str, str]:
    """The shipped languages' names, by code."""
    return {code: entry["name"] for code, entry in _table()["tokenizers"]["words"].items()}


def language_code(language: str) -> str:
    """The code of a language given by its code or its English name."""
    for code, name in languages().items():
        if language.lower() in (code, name.lower()):
            return code
    raise UsageError(
        f"no human baseline ships for the language {language}; "
        f"choose from {', '.join(languages())}, or give texts with {keyword('reference')}"
    )


def genre_name(genre: str | None) -> str:
    """The genre as the table spells it; "nonfiction" will do for "non-fiction"."""
    if genre is None:
        return ALL
    entries = _table()["tokenizers"]["words"].values()
    known = sorted({ALL, *(name for entry in entries for name in entry["genres"])})
    for name in known:
        if genre.lower().replace("-", "") == name.replace("-", ""):
            return name
    raise UsageError(
        f"no human baseline ships for the genre {genre}; "
        f"choose from {', '.join(known)}, or give texts with {keyword('reference')}"
    )


def check_choice(language: str | None, genre: str | None, has_reference: bool) -> None:
    """Refuses a choice of baseline that no text could make good."""
    if has_reference:
        if genre is not None:
            raise UsageError(f"give either {keyword('genre')} or {keyword('reference')}")
        return
    genre_name(genre)
    if language is not None:
        try:
            shipped_bands("words", language, genre)
        except UnsupportedError as error:
            raise UsageError(str(error)) from None


def likely_language(counts: Counts) -> str:
    """The shipped language whose commonest types are common in this text too.

    It is "all" where there is none, or where a second one is found among the other types.
    """
    common, entries = set(counts.types(_COMMON)), _table()["tokenizers"].get(counts.tokenizer.name)
    lists = {code: set(entry["commonest"]) for code, entry in (entries or {}).items()}
    shares = {code: len(own & common) / len(own) for code, own in lists.items() if own}
    best = max(shares, key=shares.__getitem__, default=ALL)
    if shares.get(best, 0) < _RECOGNISED:
        return ALL
    others = (len(own & common - lists[best]) / len(own) for own in lists.values() if own)
    return ALL if max(others) > _RECOGNISED else best


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(files(__package__).joinpath(FILE).read_text("utf-8"))
    return table
