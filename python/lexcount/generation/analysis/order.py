"""Telling looping text and gibberish from human-like text, which R and MAPE cannot do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.scores import GIBBERISH, KINDS, Kind, Scores, sums_of


@dataclass(frozen=True)
class WordOrder:
    repetition: float
    order: float
    n_words: int
    kind: Kind | None  # None if the text is too short to tell


def word_order(text: str) -> WordOrder:
    # A report goes by the commonest kind among many texts, so one false alarm does no harm.
    scores = Scores.of(sums_of(text.encode(errors="replace")), doubtful=GIBBERISH)
    repetition, order = np.nan_to_num([scores.repetition[0], scores.order[0]]).tolist()
    return WordOrder(repetition, order, int(scores.words[0]), (*KINDS, None)[int(scores.kinds[0])])
