"""What the count-based laws are given, and the intervals that it allows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.result import Interval
from lexcount.stats.blocks import interval_from_halves
from lexcount.stats.estimates import INDEPENDENT_BLOCKS, INDEPENDENT_TOKENS
from lexcount.stats.replicas import generator
from lexcount.stats.spectrum import Spectrum, block_halves, random_halves

ORDER_LIMIT = 1_000_000  # tokens whose order is used; most single books are shorter
FEWEST_TOKENS = 100
_FEWEST_TYPES = 5
_MOST_TOKENS = 10**15


@dataclass(frozen=True, eq=False)
class Frequencies:
    """The spectrum of everything counted, and the order of its first tokens where that is known."""

    spectrum: Spectrum
    counts: Counts | None
    tokens: Ranks | None
    seed: int

    @classmethod
    def of(
        cls, data: Corpus | Counts | Text | ArrayLike, text: Text | None, seed: int
    ) -> Frequencies:
        """`text` gives the order of `data`, or of its start."""
        if isinstance(data, Corpus):
            return cls.of(data.counts, data.sample.text if data.ordered else None, seed)
        if isinstance(data, Text):
            return cls.of(data.counts, data, seed)
        if isinstance(data, Counts):
            k, types = data.spectrum()
            counts, spectrum = data, Spectrum(k.astype(float), types.astype(float))
        else:
            counts, spectrum = None, Spectrum.of(_checked(data))
        if text is None:
            return cls(spectrum, counts, None, seed)
        if not isinstance(text, Text) or len(text) > spectrum.n_tokens:
            raise UsageError("`text` must be a Text of the tokens counted, or of their start")
        too_short = len(text) < min(FEWEST_TOKENS, int(spectrum.n_tokens))  # to stand for all
        return cls(spectrum, counts, None if too_short else text.ranks[:ORDER_LIMIT], seed)

    @property
    def n_tokens(self) -> int:
        return int(self.spectrum.n_tokens)

    @property
    def n_types(self) -> int:
        return int(self.spectrum.types.sum())

    def require_enough(self) -> None:
        if self.n_tokens < FEWEST_TOKENS or self.n_types < _FEWEST_TYPES:
            raise UnsupportedError(
                f"a fit needs {FEWEST_TOKENS} tokens of {_FEWEST_TYPES} types; "
                f"this has {self.n_tokens:,} of {self.n_types:,}"
            )

    @property
    def stretch(self) -> str:
        """Names the tokens whose order is known, unless that is all of them."""
        if self.tokens is None or len(self.tokens) >= self.n_tokens:
            return ""
        return f"the first {len(self.tokens):,} tokens"

    @property
    def null_model(self) -> str:
        if self.tokens is None:
            return INDEPENDENT_TOKENS
        return f"independent blocks of {self.stretch}" if self.stretch else INDEPENDENT_BLOCKS

    @cached_property
    def halves(self) -> Spectrum:
        """Pairs of complementary halves: by blocks where order is known, else at random."""
        if self.tokens is None:
            return random_halves(self.spectrum, generator(self.seed, "halves"))
        return block_halves(self.tokens)

    def interval(
        self, value: float, on_halves: ArrayLike, *, of_types: bool = False
    ) -> Interval | None:
        """The variance of a statistic `of_types` falls with the vocabulary, not with the length."""
        ratio = 0.5
        if of_types:
            whole = self.n_types
            if self.tokens is not None and self.stretch:
                whole = int(np.count_nonzero(np.bincount(self.tokens)))
            ratio = float(self.halves.n_types.mean() / whole)
        found = interval_from_halves(
            value, on_halves, variance_ratio=ratio, null_model=self.null_model
        )
        return found and found.mapped(lambda end: max(end, 0))  # none of them can be negative


def counts_of(data: Counts | Text) -> Counts:
    if not isinstance(data, Counts | Text):
        raise UsageError("give a Counts or a Text, from lexcount.count(...) or lexcount.read(...)")
    return data.counts if isinstance(data, Text) else data


def _checked(data: ArrayLike) -> ArrayLike:
    try:
        counts = np.asarray(data)
    except ValueError:  # rows of unequal length
        counts = np.asarray(None)
    if counts.ndim != 1 or counts.dtype.kind not in "iuf":
        raise UsageError("give a Counts, a Text, or a flat array of counts, one for each type")
    if not np.isfinite(counts).all() or (counts % 1).any():
        raise UsageError("counts must be whole numbers, not fractions, frequencies or NaN")
    if (counts < 0).any():
        raise UsageError("counts must not be negative")
    if not counts.all():
        raise UsageError("counts must not be zero; leave out unseen types with counts[counts > 0]")
    if counts.sum(dtype=float) > _MOST_TOKENS:
        raise UsageError("counts must not add up to more than 10^15")
    return counts
