"""Word types measured in syllables, and their syllables in phonemes or letters."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lexcount.data.counts import Counts
from lexcount.laws.law import File
from lexcount.laws.menzerath import lexicons
from lexcount.laws.menzerath.curves import MeanSizes
from lexcount.stats.estimates import INDEPENDENT_TYPES

_FEWEST_WORDS = 4  # for a point: with fewer, its standard error is itself mostly noise
_ENGLISH_SHARE = 0.85  # of tokens in cmudict: English books pass 0.95, others stay under 0.7
_TYPES_TO_JUDGE = 2000


@dataclass(frozen=True)
class Lexicon:
    """Where a word's syllables and phonemes come from. Without phonemes, letters serve."""

    name: str
    pronunciations: lexicons.Sizes | None
    syllables: dict[str, int] | None
    lemma: Callable[[str], str] | None

    def sizes(self, words: list[str]) -> Iterable[tuple[int, int] | None]:
        """Each word's (syllables, phonemes or letters). One not covered has None or no syllable."""
        words = list(map(self.lemma, words)) if self.lemma else words
        sizes: Iterable[tuple[int, int] | None] = ((0, len(word)) for word in words)
        if self.pronunciations is not None:
            sizes = map(self.pronunciations.get, map(str.lower, words))
        if (syllables := self.syllables) is None:
            return sizes
        return (
            size and (syllables.get(word) or syllables.get(word.lower(), 0), size[1])
            for word, size in zip(words, sizes, strict=True)
        )


def is_english(counts: Counts) -> bool:
    """Whether cmudict holds nearly all tokens of the commonest words, numbers aside."""
    words = [pair for pair in counts.most_common(_TYPES_TO_JUDGE) if pair[0][:1].isalpha()]
    enough = _ENGLISH_SHARE * sum(count for _, count in words)
    if sum(count for word, count in words if word.isascii()) <= enough:
        return False  # without loading the dictionary
    known = lexicons.english()
    return sum(count for word, count in words if word.lower() in known) > enough


def choose_lexicon(
    counts: Counts,
    lexicon: File | None,
    hyphenation: File | None,
    wordnet: File | None,
    encoding: str | None,
) -> Lexicon | None:
    """The user's lists, with cmudict for English text; None where there is neither."""
    english = lexicon is None and is_english(counts)
    paths = [None if path is None else os.fspath(path) for path in (lexicon, hyphenation, wordnet)]
    found = (os.stat(path) for path in paths if path and os.path.exists(path))
    versions = tuple((file.st_ino, file.st_mtime_ns, file.st_size) for file in found)
    return _load(english, *paths, encoding, versions)


@lru_cache(2)
def _load(
    english: bool,
    lexicon: File | None,
    hyphenation: File | None,
    wordnet: File | None,
    encoding: str | None,
    versions: Hashable,
) -> Lexicon | None:
    """Many groups share one reading of the lists, for as long as the files' `versions` last."""
    names, pronunciations, syllables = [], None, None
    if lexicon is not None:
        text = lexicons.read_list(lexicon, encoding)
        pronunciations = lexicons.parse_pronunciations(text, lexicon)
        names.append(Path(lexicon).name)
    elif english:
        pronunciations = lexicons.english()
        names.append("cmudict")
    if hyphenation is not None:
        # WordNet's lemmas are common nouns, so with them a list's proper names are passed over.
        text = lexicons.read_list(hyphenation, encoding)
        syllables = lexicons.parse_hyphenations(text, hyphenation, fold_case=wordnet is None)
        names.append(Path(hyphenation).name)
    lemma = None if wordnet is None else lexicons.noun_lemmatizer(wordnet)
    return Lexicon(" and ".join(names), pronunciations, syllables, lemma) if names else None


def syllable_sizes(counts: Counts, lexicon: Lexicon) -> tuple[MeanSizes, int]:
    """The mean size of a syllable by syllables a word, and how many types the lexicon covers."""
    tally: Counter[tuple[int, int]] = Counter()
    for batch in counts.table.batches():
        tally.update(filter(None, lexicon.sizes(batch.spellings.names())))
    rows = [(*size, words) for size, words in tally.items() if size[0]]
    syllables, parts, words = np.array(rows, np.int64).reshape(-1, 3).T
    with np.errstate(all="ignore"):
        n = np.bincount(syllables, words)
        mean = np.bincount(syllables, words * parts / syllables) / n
        spread = np.bincount(syllables, words * (parts / syllables - mean[syllables]) ** 2)
        error = np.sqrt(spread) / n
    x = np.flatnonzero((n >= _FEWEST_WORDS) & (error > 1e-9))
    points = MeanSizes(x.astype(float), mean[x], error[x], n[x].astype(np.int64), INDEPENDENT_TYPES)
    return points, int(words.sum())
