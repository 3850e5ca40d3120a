"""Repetition, order and diversity, which tell loops and gibberish from human-like text.

They read the text itself, so they hold for any tokenizer. `count` gives them for documents and a
sweep's report for generated texts. The sums behind them come from cpp/scores/.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexcount import _core
from lexcount.data.table import Ints

Floats = NDArray[np.float64]
Kind = Literal["looping", "human-like", "gibberish"]
KINDS: tuple[Kind, ...] = ("looping", "human-like", "gibberish")
LOOPING, HUMAN_LIKE, GIBBERISH, UNJUDGED = range(4)

N_SUMS = 8  # the fields of ScoreSums
BLOCK_BYTES = 1 << 17  # about the longest stretch that the band below was measured on

LOOPING_REPETITION = 0.25  # the most in any stretch of the books below is 0.13
# Words, then the 2.5%, 50% and 97.5% points of `order` in stretches that long from 14 books in
# seven languages. tests/generation/test_order.py measures them again.
HUMAN_ORDER = (
    (150, 0.001, 0.048, 0.155),
    (400, 0.027, 0.083, 0.199),
    (1500, 0.056, 0.124, 0.267),
    (6000, 0.083, 0.164, 0.339),
    (20_000, 0.122, 0.207, 0.382),
)

_LOOPING_ORDER = 1.5  # times the band's top: a loop that varies a word on each turn
_SHUFFLED_ORDER = 0.03  # 150 shuffled words stay below it about 98 times in 100
# Real prose falls below the band too: up to half of it at 200 words, and a sixth of Russian at any
# length. So one text is surely gibberish only from this many words, with an order below this.
SURE_WORDS, SURE_ORDER = 400, 0.02
_FEWEST_CHARACTERS = 1500  # to call a text with hardly any words gibberish
_WHOLE_BYTES = (1 << 30) - 1
_NO_BOUNDS = np.zeros(0, np.int64)


class Scores(NamedTuple):
    """One entry a text. A score that a text is too short to have is NaN."""

    words: Ints
    repetition: Floats  # the share of the runs of 32 characters that came earlier too
    order: Floats  # how many fewer kinds of neighbouring pairs there are than in a random order
    diversity: Floats  # R: the words first seen in the second half, over those of the first
    kinds: Ints  # an index into KINDS, or UNJUDGED

    @classmethod
    def of(cls, sums: Ints, doubtful: int = UNJUDGED) -> Scores:
        """`doubtful` is the kind of a text that is below the band, but may yet be prose."""
        characters, words, runs, repeated, pairs, shuffled_pairs, early, late = sums.T
        with np.errstate(invalid="ignore"):
            repetition, order, diversity = repeated / runs, 1 - pairs / shuffled_pairs, late / early
        low, _, high = human_order(words)
        is_short = words < HUMAN_ORDER[0][0]
        rules = [
            (repetition > LOOPING_REPETITION, LOOPING),
            (is_short & (characters >= _FEWEST_CHARACTERS), GIBBERISH),
            (is_short, UNJUDGED),
            (order > _LOOPING_ORDER * high, LOOPING),
            ((order < SURE_ORDER) & (words >= SURE_WORDS), GIBBERISH),
            (order < np.maximum(low, _SHUFFLED_ORDER), doubtful),
        ]
        kinds = np.select([met for met, _ in rules], [kind for _, kind in rules], HUMAN_LIKE)
        return cls(words, repetition, order, diversity, kinds)


def human_order(n_words: ArrayLike) -> Floats:
    """The low end, middle and high end of the human band."""
    lengths, *columns = np.array(HUMAN_ORDER).T
    at = np.log(np.maximum(n_words, 1))
    return np.array([np.interp(at, np.log(lengths), column) for column in columns])


def sums_of(text: bytes | bytearray, scorer: _core.Scorer | None = None) -> Ints:
    """Of one text, as a table of one row. Without a scorer, the text is a single block."""
    scorer, bounds = scorer or _core.Scorer(_WHOLE_BYTES), np.array([0, len(text)])
    return scorer.score(text, bounds[:1], bounds[1:], _NO_BOUNDS, False, False)
