"""The spectrum of a corpus or of a bare array of counts, and the intervals that it allows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.corpus import Corpus, Limit, check_seed
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.laws.folds import FoldCounts
from lexcount.result import Interval
from lexcount.stats.blocks import margins_from_halves
from lexcount.stats.estimates import INDEPENDENT_TOKENS, Floats
from lexcount.stats.replicas import generator
from lexcount.stats.spectrum import Spectrum, random_halves

FEWEST_TOKENS = 100
WORD_LIST = 0.9  # types a token, from which a text is little but a list
READ_AS_COUNTS = "The array was read as counts, one for each type, and not as token ids."
_FEWEST_TYPES = 5
_MOST_TOKENS = 10**15


@dataclass(frozen=True, eq=False)
class Frequencies:
    """What Zipf's law, Heaps' law and diversity share."""

    spectrum: Spectrum
    corpus: Corpus | None  # None for a bare array
    seed: int

    @classmethod
    def of(
        cls,
        data: Corpus | Text | Counts | ArrayLike,
        *,
        text: Text | None = None,
        seed: int | None = None,
        limit: Limit | None = None,
        join: bool | None = None,
    ) -> Frequencies:
        """`text` gives the order of the tokens that `data` counted."""
        if text is not None:
            counted = cls.of(data).n_tokens
            if not isinstance(text, Text) or len(text) != counted:
                raise UsageError(
                    f"{keyword('text')} must be a Text of all the tokens counted, since an opening "
                    "cannot stand for a corpus; give lexcount.read_corpus(...) as the data instead"
                )
            data = text
        if not isinstance(data, Corpus | Text | Counts):
            check_seed(seed := 0 if seed is None else seed)
            return cls(Spectrum.of(_checked(data)), None, seed)
        corpus = Corpus.of(data, seed=seed, limit=limit, join=join)
        k, types = corpus.counts.spectrum()
        return cls(Spectrum(k.astype(float), types.astype(float)), corpus, corpus.seed)

    @cached_property
    def n_tokens(self) -> int:
        return int(self.spectrum.n_tokens)

    @cached_property
    def n_types(self) -> int:
        return int(self.spectrum.types.sum())

    @property
    def ordered(self) -> Corpus | None:
        """The corpus, if it keeps the order of its tokens."""
        return self.corpus if self.corpus is not None and self.corpus.ordered else None

    def require_enough(self) -> None:
        if self.n_tokens < FEWEST_TOKENS or self.n_types < _FEWEST_TYPES:
            raise UnsupportedError(
                f"a fit needs {FEWEST_TOKENS} tokens of {_FEWEST_TYPES} types; "
                f"this has {self.n_tokens:,} of {self.n_types:,}"
            )

    @cached_property
    def null_model(self) -> str:
        return INDEPENDENT_TOKENS if self.ordered is None else self.ordered.folds.null_model

    @cached_property
    def halves(self) -> Spectrum:
        """Pairs of complementary halves: by folds where order is known, else at random."""
        if (corpus := self.ordered) is None:
            return random_halves(self.spectrum, generator(self.seed, "halves"))
        return corpus.kept("halves", lambda: corpus.collect(FoldCounts.wanted_by(corpus)).halves())

    def margins(self, on_halves: ArrayLike, *, of_types: ArrayLike = False) -> Floats:
        """The variance of a statistic `of_types` falls with the vocabulary, not with the length."""
        by_types = self.halves.n_types.mean() / self.n_types
        return margins_from_halves(on_halves, np.where(of_types, by_types, 0.5))

    def interval(self, value: float, margin: float, least: float = 0.0) -> Interval | None:
        if not math.isfinite(value + margin):
            return None
        value, margin = float(value), float(margin)
        return Interval(min(max(value - margin, least), value), value + margin, self.null_model)


def fold_collectors(corpus: Corpus, _: object) -> list[FoldCounts]:
    """What a law collects for `Frequencies.halves`."""
    return [FoldCounts.wanted_by(corpus)]


def _checked(data: ArrayLike) -> ArrayLike:
    try:
        counts = np.asarray(data)
    except ValueError:  # rows of unequal length
        counts = np.asarray(None)
    if counts.ndim != 1 or counts.dtype.kind not in "iuf":
        raise UsageError(
            "give a Text, a Corpus, a Counts, or a flat array of counts, one for each type"
        )
    if not np.isfinite(counts).all() or (counts % 1).any():
        raise UsageError("counts must be whole numbers, not fractions, frequencies or NaN")
    if (counts < 0).any():
        raise UsageError("counts must not be negative")
    if not counts.all():
        raise UsageError(
            "a bare array is read as counts, which must not be zero; leave out unseen types with "
            "counts[counts > 0], or give token ids as lexcount.Text.from_ids(ids)"
        )
    if counts.sum(dtype=float) > _MOST_TOKENS:
        raise UsageError("counts must not add up to more than 10^15")
    return counts
