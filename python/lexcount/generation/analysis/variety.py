"""Variety: whether the texts of one setting differ from one another. Every count is exact."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lexcount.data.table import Ints, Ranks
from lexcount.stats.estimates import Floats

RUN = 8  # tokens that two texts must have in a row to share a run
_BLEU_ORDER = 4
_NO_MATCH = 0.1  # stands for a count of 0, as in NLTK's smoothing method 1, which Texygen uses
DISTINCT = tuple(f"distinct_{n}" for n in range(1, _BLEU_ORDER + 1))
BY_TEXT = ("self_bleu", "shared")
VARIETY = (*BY_TEXT, *DISTINCT)


class Variety(NamedTuple):
    self_bleu: Floats  # each text's BLEU-4, with all the others as its references
    shared: Floats  # the share of each text's runs that another text has too
    distinct: list[float]  # the kinds of n-grams in all the texts over their number, from n = 1

    def means(self) -> dict[str, float]:
        values = [float(self.self_bleu.mean()), float(self.shared.mean()), *self.distinct]
        return dict(zip(VARIETY, values, strict=True))


def variety(texts: Ranks) -> Variety:
    """`texts` has a row of tokens for each of two texts or more, at least `RUN` long."""
    ngrams = tokens = texts.astype(np.int64)
    matches, distinct = [], []
    for n in range(1, _BLEU_ORDER + 1):
        if n > 1:
            ngrams = _numbered(ngrams[:, :-1], tokens[:, n - 1 :])
        uses = _Uses.of(ngrams)
        matches.append(uses.by_text(np.minimum(uses.counts, uses.most_elsewhere)))
        distinct.append(uses.n_kinds / ngrams.size)
    precisions = np.maximum(matches, _NO_MATCH).T / (texts.shape[1] - np.arange(_BLEU_ORDER))
    # The lengths are equal, so there is no penalty for brevity.
    bleu = np.exp(np.log(precisions).mean(axis=1)) * (matches[0] > 0)
    runs = _numbered(ngrams[:, :-_BLEU_ORDER], ngrams[:, _BLEU_ORDER:])
    uses = _Uses.of(runs)
    return Variety(
        bleu, uses.by_text(uses.counts * (uses.most_elsewhere > 0)) / runs.shape[1], distinct
    )


def _numbered(first: Ints, second: Ints) -> Ints:
    """Small numbers that are equal just where both parts are."""
    return np.unique(first << 32 | second, return_inverse=True)[1].reshape(first.shape)


class _Uses(NamedTuple):
    """An entry for each n-gram in each text that has it."""

    texts: Ints
    counts: Ints
    most_elsewhere: Ints  # its highest count in any one other text
    n_kinds: int

    @classmethod
    def of(cls, ngrams: Ints) -> _Uses:
        keys, counts = np.unique(ngrams << 32 | np.arange(len(ngrams))[:, None], return_counts=True)
        opens = np.diff(keys >> 32, prepend=-1) > 0
        starts, kind = np.flatnonzero(opens), np.cumsum(opens) - 1
        most = np.maximum.reduceat(counts, starts)[kind]
        leads = counts == most
        alone = leads & (np.add.reduceat(leads, starts, dtype=np.int64)[kind] == 1)
        second = np.maximum.reduceat(np.where(leads, 0, counts), starts)[kind]
        return cls(keys & 0xFFFFFFFF, counts, np.where(alone, second, most), len(starts))

    def by_text(self, values: Ints) -> Floats:
        return np.asarray(np.bincount(self.texts, values), float)
