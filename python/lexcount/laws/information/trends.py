"""Surprisal against length, over the frequent words of a sample and of each of its halves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.information.surprisal import Surprisals, frequency_probabilities
from lexcount.laws.sampling import WHOLE_AND_HALVES, Tokens, by_folds
from lexcount.result import Estimate, hidden
from lexcount.stats.estimates import Floats

_FEWEST_WORDS = 32
_MOST_WORDS = 25_000
_LONGEST_WORD = 40
_WORDS_A_POINT = 3
# The variance on the whole over that on a half. Much of it comes from words that enter or leave the
# list, and that part falls as the root of the length. Pairs of samples from novels bear this out.
VARIANCE_RATIO = 0.75
_STEPS_A_BIT = 64  # the halves rank their words to this precision, which needs no sorting


@dataclass(frozen=True, eq=False)
class Trend:
    """Bits against length, over words: I = intercept + slope·length, and Spearman's ρ."""

    intercept: Estimate
    slope: Estimate
    rho: Estimate
    means: Floats  # at each of the result's `lengths`
    bits: Floats = hidden()  # of each of the result's `words`
    rho_on_halves: Floats = hidden()


class FrequentWords:
    """The types used `min_count` times that hold a letter, and no part of a character.

    A half has words of its own, those that it uses half as often. So the first `n_ranks` ranks
    are followed, which reach below the words of the whole.
    """

    def __init__(self, sample: Tokens, min_count: int) -> None:
        counts = sample.counts
        self._sample, frequencies = sample, counts.frequencies
        n_frequent = int(np.count_nonzero(frequencies[:_MOST_WORDS] >= min_count))
        self._least = min_count if n_frequent < _MOST_WORDS else int(frequencies[n_frequent - 1])
        self.n_ranks = int(np.count_nonzero(2 * frequencies[: 3 * _MOST_WORDS] >= self._least))
        spellings = counts.table.rows(0, self.n_ranks).spellings.to_list()
        words = {
            rank: word
            for rank, word in enumerate(s.decode("utf-8", "replace") for s in spellings)
            if len(word) <= _LONGEST_WORD and "\ufffd" not in word and any(map(str.isalpha, word))
        }
        self._ranks = np.array(list(words), np.int64)
        self.words = [word for rank, word in words.items() if rank < n_frequent]
        if len(self.words) < _FEWEST_WORDS:
            raise UnsupportedError(
                f"needs {_FEWEST_WORDS} spelled words used {min_count} times each; "
                f"there are {len(self.words)}"
            )
        self._length = np.array([len(word.strip()) for word in words.values()], np.int64)
        self._by_length = np.bincount(self._length[: len(self.words)])
        self.lengths = np.flatnonzero(self._by_length >= _WORDS_A_POINT)
        if len(self.lengths) < 2:
            raise UnsupportedError("the tokens are all of one length")

    def by_frequency(self, surprisals: Surprisals) -> Surprisals:
        """The same uses, each as surprising as its word is rare."""
        probabilities = frequency_probabilities(self._sample.counts.frequencies)
        bits = -np.log2(np.append(probabilities[: self.n_ranks], 1))
        return surprisals._replace(bits=surprisals.uses * bits[:, None])

    def trend(self, surprisals: Surprisals) -> Trend:
        sums, uses = surprisals.bits[self._ranks], surprisals.uses[self._ranks].astype(float)
        n_words, all_uses = len(self.words), uses.sum(axis=1)
        length = self._length[:n_words]
        bits = (sums.sum(axis=1) / all_uses)[:n_words].round(9)  # so that rounding breaks no ties
        whole = _relation(length, bits, np.unique(bits, return_inverse=True)[1])
        if np.isnan(whole[2]):
            raise UnsupportedError("all words are equally frequent or equally predictable")

        def on_half(folds: Floats) -> tuple[float, float, float]:
            own_uses = uses @ folds
            kept = np.flatnonzero(2 * own_uses >= self._least)
            own_uses = own_uses[kept]
            # A model of the half alone would find a word likelier, the more the half uses it.
            own = (sums @ folds)[kept] / own_uses - np.log2(2 * own_uses / all_uses[kept])
            return _relation(self._length[kept], own, ((own + 1) * _STEPS_A_BIT).astype(np.int64))

        on_halves = np.array([on_half(folds) for folds in WHOLE_AND_HALVES[1:]]).T
        intercept, slope, rho = (
            by_folds(self._sample, *pair, VARIANCE_RATIO)
            for pair in zip(whole, on_halves, strict=True)
        )
        means = np.bincount(length, bits)[self.lengths] / self._by_length[self.lengths]
        return Trend(intercept, slope, rho, means, bits, on_halves[2])


def _relation(length: Ints, bits: Floats, order: Ints) -> tuple[float, float, float]:
    """(intercept, slope, Spearman's ρ). `order` has small integers that rank as `bits` do."""
    x, y = _centred_ranks(length), _centred_ranks(order)
    if not (spread := np.sqrt((x @ x) * (y @ y))):
        return np.nan, np.nan, np.nan
    mean = length.mean()
    slope = (length - mean) @ bits / ((length - mean) @ length)
    return bits.mean() - slope * mean, slope, x @ y / spread


def _centred_ranks(values: Ints) -> Floats:
    """Equal values share the mean of their ranks."""
    sizes = np.bincount(values)
    return np.asarray((np.cumsum(sizes) - (sizes + len(values)) / 2)[values])
