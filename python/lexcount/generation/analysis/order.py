"""Telling looping text and gibberish from human-like text, which R and MAPE cannot do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.scores import KINDS, Kind, Scores, sums_of


@dataclass(frozen=True)
class WordOrder:
    repetition: float
    order: float
    n_words: int
    kind: Kind | None  # None if the text is too short to tell


def word_order(text: str) -> WordOrder:
    scores = Scores.of(sums_of(text.encode(errors="replace")))
    repetition, order = np.nan_to_num([scores.repetition[0], scores.order[0]]).tolist()
    return WordOrder(repetition, order, int(scores.words[0]), (*KINDS, None)[int(scores.kinds[0])])
