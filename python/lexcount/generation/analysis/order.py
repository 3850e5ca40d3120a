"""Telling looping text and gibberish from human-like text, which R and MAPE cannot do.

Both measures read the text itself, so they hold for any tokenizer.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import regex

Kind = Literal["looping", "human-like", "gibberish"]
KINDS: tuple[Kind, ...] = ("looping", "human-like", "gibberish")

LOOPING_REPETITION = 0.25  # the most in any stretch of the books below is 0.13
# Words, then the 2.5%, 50% and 97.5% points of `order` in stretches that long from 14 books in
# seven languages. tests/generation/test_order.py measures them again.
HUMAN_ORDER = (
    (150, 0.002, 0.049, 0.151),
    (400, 0.026, 0.082, 0.202),
    (1500, 0.055, 0.124, 0.265),
    (6000, 0.084, 0.163, 0.340),
    (20_000, 0.121, 0.208, 0.381),
)

_RUN = 32  # characters: a repeat this long is seldom chance
_SHUFFLES = 4
_LOOPING_ORDER = 1.5  # times the band's top: a loop that varies a word on each turn
_SHUFFLED_ORDER = 0.03  # 150 shuffled words stay below it about 98 times in 100
_FEWEST_CHARACTERS = 1500  # to call a text with hardly any words gibberish
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_HAS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_WORD = regex.compile(rf"[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+")
_PART = regex.compile(r"\w+|.", regex.S)


@dataclass(frozen=True)
class WordOrder:
    repetition: float
    order: float
    n_words: int
    kind: Kind | None  # None if the text is too short to tell


def word_order(text: str) -> WordOrder:
    words = split_words(text)
    repeated, ordered = repetition(text), order(words)
    kind: Kind | None
    if repeated > LOOPING_REPETITION:
        kind = "looping"
    elif len(words) < HUMAN_ORDER[0][0]:
        kind = "gibberish" if len(text) >= _FEWEST_CHARACTERS else None
    else:
        low, _, high = human_order(len(words))
        kind = "gibberish" if ordered < max(low, _SHUFFLED_ORDER) else "human-like"
        if ordered > _LOOPING_ORDER * high:
            kind = "looping"
    return WordOrder(repeated, ordered, len(words), kind)


def human_order(n_words: float) -> tuple[float, float, float]:
    """The low end, middle and high end of the human band."""
    lengths, *columns = np.array(HUMAN_ORDER).T
    at = np.log(max(n_words, 1))
    low, middle, high = (float(np.interp(at, np.log(lengths), column)) for column in columns)
    return low, middle, high


def split_words(text: str) -> list[str]:
    """What stands between spaces, punctuation included; a character in scripts without spaces."""
    text = text.lower()
    return list(_WORD.findall(text)) if _HAS_UNSPACED.search(text) else text.split()


def order(words: list[str]) -> float:
    """How many fewer kinds of neighbouring pairs the words form than they do when shuffled.

    A pair is the end of one word (its last punctuation mark, if it has one) and the start of the
    next. Shuffled text scores 0, whatever its words.
    """
    if len(words) < 2:
        return 0.0
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(word, len(numbers)) for word in words])
    parts: dict[str, int] = {}
    pieces = ([word] if word.isalnum() else _PART.findall(word) for word in numbers)
    edges = [[parts.setdefault(p[side], len(parts)) for side in (0, -1)] for p in pieces]
    starts, ends = np.array(edges).T

    def kinds_of_pairs(sequence: np.ndarray) -> int:
        pairs = np.sort(ends[sequence[:-1]] * len(parts) + starts[sequence[1:]])
        return 1 + int(np.count_nonzero(np.diff(pairs)))

    random = np.random.default_rng(0)
    shuffled = np.mean([kinds_of_pairs(random.permutation(codes)) for _ in range(_SHUFFLES)])
    return float(1 - kinds_of_pairs(codes) / shuffled)


def repetition(text: str) -> float:
    """The share of the text's runs of 32 characters that came earlier too, digits apart."""
    # Indentation repeats in anyone's text, unless there is little else.
    squeezed = " ".join(text.split())
    text = squeezed if 2 * len(squeezed) > len(text) else text
    if len(text) < _RUN:
        return 0.0
    hashes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    hashes[(hashes >= ord("0")) & (hashes <= ord("9"))] = 0  # a loop may count its turns
    span = 1
    while span < _RUN:  # each round joins two neighbouring runs into one twice as long
        mixed = hashes[:-span] * np.uint64(0x9E3779B97F4A7C15)
        hashes = (mixed ^ (mixed >> np.uint64(29))) + hashes[span:]
        span *= 2
    return float(np.count_nonzero(np.diff(np.sort(hashes)) == 0) / len(hashes))
