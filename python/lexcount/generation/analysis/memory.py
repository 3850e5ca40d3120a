"""Memory: how much nearer together a rare word's uses lie than with the sentences shuffled.

A gap is counted in sentences, and a word once in a sentence. So the order of the words inside a
sentence, which a Markov chain can imitate, has no effect, and the mean over all shuffles is exact.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lexcount.counting import read_texts
from lexcount.data.table import Ints, Ranks
from lexcount.laws.menzerath.sentences import split_sentences
from lexcount.stats.estimates import Floats

MOST_SENTENCES = 10  # that hold a rare word
_LONGEST_SENTENCE, _PIECE = 100, 25  # words; a longer run lacks punctuation, and is cut into pieces
_FEWEST_GAPS = 10


class WordsBySentence(NamedTuple):
    """One text's words, and the number of the sentence that each is in."""

    words: Ranks
    sentences: Ints

    def memory(self) -> float | None:
        """The mean of ln(gap) in all shuffles, less that in the text. None if few words recur."""
        if not len(self.words):
            return None
        keys = np.sort(self.words.astype(np.int64) << 32 | self.sentences)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        spread = np.diff(np.flatnonzero(np.diff(keys >> 32, prepend=-1, append=-1)))
        uses, gaps = np.repeat(spread, spread)[1:], np.diff(keys)
        kept = (uses <= MOST_SENTENCES) & (keys[1:] >> 32 == keys[:-1] >> 32)
        if np.count_nonzero(kept) < _FEWEST_GAPS:
            return None
        by_chance = _shuffled_log_gaps(int(self.sentences.max()) + 1)
        return float(np.mean(by_chance[uses[kept]] - np.log(gaps[kept])))

    def shuffled(self, rng: np.random.Generator) -> WordsBySentence:
        order = rng.permutation(int(self.sentences.max(initial=0)) + 1)
        return self._replace(sentences=order[self.sentences])


def words_by_sentence(texts: Sequence[str]) -> list[WordsBySentence]:
    sentences = [split_sentences(text) for text in texts]
    # The last document keeps texts without a word from being an empty corpus.
    words = read_texts([*(one for own in sentences for one in own), "end"], threads=1)
    found = []
    for first, last in pairwise(np.cumsum([0, *map(len, sentences)])):
        offsets = words.document_offsets[first : last + 1]
        sizes = np.diff(offsets)
        place = np.arange(offsets[0], offsets[-1]) - np.repeat(offsets[:-1], sizes)
        step = np.repeat(np.where(sizes > _LONGEST_SENTENCE, _PIECE, _LONGEST_SENTENCE), sizes)
        numbers = np.cumsum(place % step == 0) - 1
        found.append(WordsBySentence(words.ranks[offsets[0] : offsets[-1]], numbers))
    return found


@lru_cache(1024)
def _shuffled_log_gaps(n: int) -> Floats:
    """Entry k is the mean of ln(gap) for a word in k of n sentences, which are drawn at random.

    A gap is g with a chance in proportion to the binomial coefficient C(n - g, k - 1).
    """
    gaps, means = np.arange(1.0, n), np.zeros(MOST_SENTENCES + 1)
    ways, logs = np.ones(n - 1), np.log(gaps)
    for k in range(2, min(n, MOST_SENTENCES) + 1):
        ways = ways * np.maximum(n - gaps - (k - 2), 0)
        means[k] = np.average(logs, weights=ways)
    return means
