"""Word types measured in syllables, and their syllables in phonemes or letters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lexcount.data.counts import Counts
from lexcount.laws.menzerath import lists
from lexcount.laws.menzerath.points import MeanSizes
from lexcount.laws.menzerath.wordnet import noun_lemmatizer
from lexcount.stats.estimates import INDEPENDENT_TYPES

_FEWEST_WORDS = 4  # for a point: with fewer, its standard error is itself mostly noise
_ENGLISH_SHARE = 0.85  # of tokens in cmudict: English books pass 0.95, others stay under 0.7
_TYPES_TO_JUDGE = 2000


@dataclass(frozen=True)
class Lexicon:
    """Where a word's syllables and phonemes come from. Without phonemes, letters serve."""

    name: str
    pronunciations: lists.Pronunciations | None
    syllables: dict[str, int] | None
    lemma: Callable[[str], str]

    def size(self, word: str) -> tuple[int, int] | None:
        """(syllables, phonemes or letters), or None for a word that is not covered."""
        word = self.lemma(word)
        size = self.pronunciations.size(word) if self.pronunciations else (0, len(word))
        if size and self.syllables is not None:
            size = self.syllables.get(word) or self.syllables.get(word.lower(), 0), size[1]
        return size if size and size[0] else None


def is_english(counts: Counts) -> bool:
    """Whether cmudict holds nearly all tokens of the commonest words, numbers aside."""
    words = [pair for pair in counts.most_common(_TYPES_TO_JUDGE) if pair[0][:1].isalpha()]
    enough = _ENGLISH_SHARE * sum(count for _, count in words)
    plain = [(word.lower(), count) for word, count in words if word.isascii()]
    if sum(count for _, count in plain) <= enough:
        return False  # without loading the dictionary
    return sum(count for word, count in plain if word in lists.english().sounds) > enough


def choose_lexicon(
    counts: Counts,
    lexicon: lists.File | None,
    hyphenation: lists.File | None,
    wordnet: lists.File | None,
    encoding: str | None,
) -> Lexicon | None:
    """The user's lists, with cmudict for English text; None where there is neither."""
    names, pronunciations, syllables = [], None, None
    if lexicon is not None:
        pronunciations = lists.parse_pronunciations(lists.read_list(lexicon, encoding), lexicon)
        names.append(Path(lexicon).name)
    elif is_english(counts):
        pronunciations = lists.english()
        names.append("cmudict")
    if hyphenation is not None:
        # WordNet's lemmas are common nouns, so with them a list's proper names are passed over.
        text = lists.read_list(hyphenation, encoding)
        syllables = lists.parse_hyphenations(text, hyphenation, fold_case=wordnet is None)
        names.append(Path(hyphenation).name)
    lemma = str if wordnet is None else noun_lemmatizer(wordnet)
    return Lexicon(" and ".join(names), pronunciations, syllables, lemma) if names else None


def syllable_sizes(counts: Counts, lexicon: Lexicon) -> tuple[MeanSizes, int]:
    """The mean size of a syllable by syllables a word, and how many types the lexicon covers."""
    tally: Counter[tuple[int, int] | None] = Counter()
    for batch in counts.table.batches():
        tally.update(map(lexicon.size, batch.spellings.names()))
    rows = [(*size, words) for size, words in tally.items() if size]
    syllables, parts, words = np.array(rows, np.int64).reshape(-1, 3).T
    with np.errstate(all="ignore"):
        n = np.bincount(syllables, words)
        mean = np.bincount(syllables, words * parts / syllables) / n
        spread = np.bincount(syllables, words * (parts / syllables - mean[syllables]) ** 2)
        error = np.sqrt(spread) / n
    x = np.flatnonzero((n >= _FEWEST_WORDS) & (error > 1e-9))
    points = MeanSizes(x.astype(float), mean[x], error[x], n[x].astype(np.int64), INDEPENDENT_TYPES)
    return points, int(words.sum())
