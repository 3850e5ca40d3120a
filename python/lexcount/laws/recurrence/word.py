"""The one word that recurrence and correlation show in detail: the user's, or a telling one."""

from __future__ import annotations

import unicodedata

import numpy as np
from numpy.typing import NDArray

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.passages import FOLDS
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.recurrence.gaps import FEWEST_USES, find_gaps, fit_gaps, frequent_types
from lexcount.laws.scope import RichestPassage

_CANDIDATES = 100
_FEWEST_USES_TO_TELL = 100


def chosen_word(corpus: Corpus, word: str | int | None) -> int:
    """The rank of `word`, or else of the burstiest of the commonest words."""
    if word is not None:
        return _rank_of(corpus.counts, word)
    return corpus.kept("telling word", lambda: _telling_word(corpus))


def _telling_word(corpus: Corpus) -> int:
    """Unless some word is bursty far beyond chance, this is the one with the most gaps."""
    candidates = frequent_types(corpus, _FEWEST_USES_TO_TELL, _CANDIDATES)
    if not candidates:
        return 0
    fits = fit_gaps(find_gaps(corpus, 0, candidates))
    # Six errors, so that picking the extreme of a hundred words finds nothing in shuffled text.
    bursty = np.flatnonzero((fits.beta + 6 * fits.error < 1) & (fits.n_gaps >= FEWEST_USES))
    if not len(bursty):
        return int(np.argmax(fits.n_gaps))
    ranks: list[int] = bursty[np.argsort(fits.beta[bursty], kind="stable")].tolist()
    return next((r for r in ranks if not _is_local(corpus, r, fits.gaps_by_fold[:, r])), ranks[0])


def _is_local(corpus: Corpus, rank: int, gaps_by_fold: Ints) -> bool:
    """Whether a sixteenth of the corpus holds a third of the uses, as the contents do "chapter"."""
    if len(corpus.lengths) > 1:
        return bool(3 * gaps_by_fold.max() >= gaps_by_fold.sum())
    places = np.flatnonzero(corpus.collect(RichestPassage()).passage.ranks == rank)
    third = len(places) // 3
    return bool((places[third:] - places[:-third]).min() < corpus.n_tokens // FOLDS)


def _rank_of(counts: Counts, word: str | int) -> int:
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
