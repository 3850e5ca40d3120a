"""Counts by fold: the collector from which Zipf's law, Heaps' law and diversity get intervals."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.passages import FOLDS, Passages
from lexcount.data.table import Ints, Ranks
from lexcount.stats.blocks import block_edges
from lexcount.stats.estimates import Floats
from lexcount.stats.spectrum import Spectrum

MOST_COMMON = 1 << 16  # types with an exact count in every fold, at 136 bytes each
MOST_RARE = 1 << 22  # rarer types with a record, at 4 bytes each
_FOLD_BITS = 1 << np.arange(FOLDS)


class Layout(NamedTuple):
    """Which types are followed, and how. Types of one count are all of one kind.

    The first `n_common` ranks are counted in each fold. From `first_single` on, types occur once.
    Those between are rare: they have a record if their bit is set in `kept`.
    """

    n_common: int
    first_single: int
    kept: NDArray[np.uint64]
    before: NDArray[np.uint32]  # the bits that are set before each word of `kept`
    runs: Floats  # a row for each count of rare types: the count, its records, and their weight

    @classmethod
    def of(
        cls, counts: Counts, most_common: int = MOST_COMMON, most_rare: int = MOST_RARE
    ) -> Layout:
        """Past `most_rare`, a sample of the rarest types, drawn by spelling, stands for all."""
        if counts.n_types <= most_common:
            nothing = np.zeros(0, np.uint64), np.zeros(0, np.uint32), np.zeros((0, 3))
            return cls(counts.n_types, counts.n_types, *nothing)
        k, types = (column[::-1] for column in counts.spectrum())
        ends = np.cumsum(types)
        n_common = int(ends[ends <= most_common].max(initial=0))
        rare = (ends > n_common) & (k > 1)
        k, types, ends = k[rare], types[rare], ends[rare] - n_common
        n_rare = int(types.sum())
        kept, records = np.ones(n_rare, bool), types
        if n_rare > most_rare:
            whole = int(ends[ends <= most_rare // 2].max(initial=0))
            hashes = counts.table.type_hashes()[n_common + whole : n_common + n_rare]
            kept[whole:] = hashes < ((most_rare - whole) << 32) // (n_rare - whole)
            records = np.array([np.count_nonzero(run) for run in np.split(kept, ends[:-1])])
        words = np.packbits(np.append(kept, np.zeros(-n_rare % 64, bool)), bitorder="little").view(
            np.uint64
        )
        bits = np.bitwise_count(words)
        runs = np.column_stack([k, records, types / np.maximum(records, 1)])
        return cls(
            n_common, n_common + n_rare, words, np.cumsum(bits, dtype=np.uint32) - bits, runs
        )


class FoldCounts:
    """How each type's tokens are spread over folds and passages; see cpp/stats/folds.hpp."""

    key = None

    def __init__(self, layout: Layout, *, empty: bool = True) -> None:
        self.layout = layout
        n_common, n_records = (0, 0) if empty else (layout.n_common, int(layout.runs[:, 1].sum()))
        self.common = np.zeros((FOLDS, n_common), np.int64)
        self.common_passages = np.zeros(n_common, np.int64)
        self.rare = np.zeros((n_records, 2), np.uint16)  # the folds as bits, and the passages
        self.other_tokens = np.zeros((2, FOLDS), np.int64)  # of rare types, and of single ones

    @classmethod
    def wanted_by(cls, corpus: Corpus) -> FoldCounts:
        return corpus.kept("fold layout", lambda: cls(Layout.of(corpus.counts)))

    def fresh(self) -> Self:
        return type(self)(self.layout, empty=False)

    def add(self, batch: Passages) -> None:
        (blocks, folds), layout = batch.blocks(), self.layout
        _core.tally_folds(
            batch.ranks, batch.offsets, blocks, folds, layout.kept, layout.before,
            layout.first_single, self.common, self.common_passages, self.rare, self.other_tokens,
        )  # fmt: skip

    def merge(self, other: Self) -> None:
        self.common += other.common
        self.common_passages += other.common_passages
        self.other_tokens += other.other_tokens
        self.rare[:, 0] |= other.rare[:, 0]
        self.rare[:, 1] = np.minimum(self.rare[:, 1] + other.rare[:, 1], _core.MOST_PASSAGES)

    def halves(self) -> Spectrum:
        """The spectrum of each row of `blocks.halves`."""
        tables = self.common, self.rare, self.other_tokens
        return Spectrum(*_core.spectra_of_halves(*tables, self.layout.runs))

    def passage_spectrum(self) -> Spectrum:
        """How many types lie in one passage, in two, and so on."""
        by_passages = self._tally(self.rare[:, 1], 2)
        by_passages[1] += self.other_tokens[1].sum()
        return Spectrum.of(self.common_passages, by_passages)

    @cached_property
    def fold_sets(self) -> tuple[Ints, Floats]:
        """Each set of folds, as bits, and the number of types that lie in exactly those folds."""
        types = self._tally(self.rare[:, 0], 1 << FOLDS)
        types += np.bincount(_FOLD_BITS @ (self.common > 0), minlength=1 << FOLDS)
        types[_FOLD_BITS] += self.other_tokens[1]
        sets = np.flatnonzero(types)
        return sets, types[sets]

    def _tally(self, values: NDArray[np.uint16], least_size: int) -> Floats:
        """The rare types by a field of their records."""
        _, records, weights = self.layout.runs.T
        by_record = np.repeat(weights, records.astype(np.int64))
        # Sums of whole multiples of one fraction are exact, so the order of types cannot matter.
        return np.bincount(values, np.round(by_record * 4096), least_size) / 4096


def block_halves(ranks: Ranks) -> Spectrum:
    """`FoldCounts.halves` for sixteen equal blocks of a few tokens in memory."""
    distinct, dense = np.unique(ranks, return_inverse=True)
    folds = np.repeat(np.arange(FOLDS), np.diff(block_edges(len(ranks))))
    counts = np.bincount(folds * len(distinct) + dense, minlength=FOLDS * len(distinct))
    nothing_rare = np.zeros((0, 2), np.uint16), np.zeros((2, FOLDS), np.int64), np.zeros((0, 3))
    return Spectrum(*_core.spectra_of_halves(counts, *nothing_rare))
