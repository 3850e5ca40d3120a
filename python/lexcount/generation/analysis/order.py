"""Telling looping text and gibberish from human-like text, which R and MAPE cannot do."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lexcount.data.scores import GIBBERISH, HUMAN_ORDER, KINDS, SURE_ORDER, Kind, Scores, sums_of

_ENDING, _LOOPING_ENDING = 1000, 0.75  # characters, and the share of their runs that came earlier


@dataclass(frozen=True)
class WordOrder:
    repetition: float
    order: float
    n_words: int
    kind: Kind | None  # None if the text is too short to tell


def word_order(text: str, least: float = math.inf) -> WordOrder:
    """`least` is where the language's own band starts. It counts if below the usual one."""
    # A report goes by the commonest kind among many texts, so one false alarm does no harm.
    scores = Scores.of(sums_of(text.encode(errors="replace")), doubtful=GIBBERISH)
    repetition, order = np.nan_to_num([scores.repetition[0], scores.order[0]]).tolist()
    words, kind = int(scores.words[0]), (*KINDS, None)[int(scores.kinds[0])]
    if kind == "gibberish" and words >= HUMAN_ORDER[0][0] and order >= max(least, SURE_ORDER):
        kind = "human-like"
    return WordOrder(repetition, order, words, kind)


def ends_in_a_loop(text: str) -> bool:
    """A long text dilutes the loop that it falls into near its end."""
    whole, before = (sums_of(own.encode(errors="replace"))[0] for own in (text, text[:-_ENDING]))
    _, _, runs, repeated, *_ = (whole - before).tolist()
    return bool(repeated > _LOOPING_ENDING * runs)
