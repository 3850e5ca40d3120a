"""Between tokens and what users read: a word's rank, a rank's name, and the text's letters."""

from __future__ import annotations

import unicodedata

import numpy as np
from numpy.typing import NDArray

from lexcount.data.counts import Counts
from lexcount.data.table import Ranks, Strings
from lexcount.errors import UnsupportedError
from lexcount.laws.sequence.stream import Stream

_MOST_BYTES = 1 << 24
_TOKENS_AT_ONCE = 1 << 14


def rank_of(counts: Counts, word: str | int) -> int:
    """The rank of a word or token id. A word is also tried as the tokenizer would write it."""
    spellings = [word]
    if isinstance(word, str):
        composed = unicodedata.normalize("NFC", word)
        if counts.tokenizer.unit == "model":
            # Inside a sentence a word's token begins with a space; the bare one is a word's piece.
            spellings = [f" {composed}", word, composed]
        elif counts.tokenizer.unit == "ids":
            spellings = [int(word)] if word.isdecimal() else []
        else:
            straight = composed.replace("\u2019", "'")
            spellings += [straight, straight.lower()]
    for spelling in spellings:
        if (rank := counts.index(spelling)) is not None:
            return rank
    raise UnsupportedError(f"{word!r} does not occur in the text as one token")


def names_of(counts: Counts, ranks: NDArray[np.integer]) -> list[str]:
    if counts.tokenizer.unit == "ids" and counts.ids is not None:
        return [str(token) for token in counts.ids[ranks].tolist()]
    return counts.table.spellings.take(ranks).names()


def spelled_out(counts: Counts, stream: Stream) -> str:
    """The first 16 MB of the tokens as text, words set apart by a space; empty for bare ids.

    Letters come from the tokens, not from the raw text, so that a shuffle has its own.
    """
    if counts.tokenizer.unit == "ids":
        return ""
    return stream.kept("letters", lambda: _spell(counts, stream.ranks))


def _spell(counts: Counts, ranks: Ranks) -> str:
    data, offsets = counts.table.spellings
    if counts.tokenizer.unit == "words":
        data = np.insert(data[: offsets[-1]], offsets[1:], ord(" "))
        offsets = offsets + np.arange(len(offsets))
    spellings, joined = Strings(data, offsets), bytearray()
    for start in range(0, len(ranks), _TOKENS_AT_ONCE):
        joined += spellings.take(ranks[start : start + _TOKENS_AT_ONCE]).data.tobytes()
        if len(joined) >= _MOST_BYTES:
            break
    # Shuffled model tokens part the bytes of some characters.
    return joined[:_MOST_BYTES].decode("utf-8", "ignore")


def code_points(letters: str) -> NDArray[np.uint32]:
    return np.frombuffer(letters.encode("utf-32-le"), "<u4")
