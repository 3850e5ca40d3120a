"""Two frequency tables on one list of types, and how much of it they share.

The tables may hold many millions of types, and be maps of files. Whatever depends only on a type's
two counts is therefore worked out on their joint spectrum, which is small.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexcount.data.counts import Counts
from lexcount.data.table import BATCH_ROWS, FrequencyTable, Ints, id_names, rows_of
from lexcount.parallel import parallel_map
from lexcount.result import Estimate, Measure, Number, Result, Section
from lexcount.stats.estimates import Floats
from lexcount.tokenizers.words import with_present_rule

Value = TypeVar("Value")

_TOP = 100
_TYPES_AT_ONCE = 1 << 16
_RARE = 256  # a count below this fits a byte, and rare types share their entries of the spectrum


def kind_of_types(counts: Counts) -> str:
    """Equal for tables whose types compare. Versions of the rule for words differ in few."""
    return with_present_rule(counts.tokenizer.identity)


class Uses:
    """How often each type of a table is used, in all of its text or in a sample.

    The table is in rank order, so past its first few rows a count takes one byte.
    """

    def __init__(self, table: FrequencyTable, of_rows: Callable[[int, Ints], Ints]) -> None:
        """`of_rows(start, counts)` gives the uses of a batch of rows, from their whole counts."""
        common, self._rare = [], np.zeros(len(table) + 1, np.uint8)  # the last is for row -1
        for number, batch in enumerate(table.batches()):
            start = number * BATCH_ROWS
            uses = of_rows(start, batch.frequencies)
            common.append(uses[: np.count_nonzero(batch.frequencies >= _RARE)].copy())
            self._rare[start : start + len(uses)] = uses
        self._common = np.concatenate(common)

    @classmethod
    def whole(cls, table: FrequencyTable) -> Uses:
        return cls(table, lambda _, counts: counts)

    def __len__(self) -> int:
        return len(self._rare) - 1

    def at(self, rows: NDArray[np.integer[Any]]) -> Ints:
        """The uses of these rows, and 0 for a row of -1."""
        uses = self._rare.take(rows).astype(np.int64)
        common = np.flatnonzero((rows < len(self._common)) & (rows >= 0))
        uses[common] = self._common[rows[common]]
        return uses

    def batches(self) -> Iterator[tuple[Ints, Ints]]:
        """(rows, their uses)."""
        for start in range(0, len(self), BATCH_ROWS):
            rows = np.arange(start, min(start + BATCH_ROWS, len(self)))
            yield rows, self.at(rows)

    def falling(self) -> Ints:
        """The uses that are not 0, from the highest."""
        tallies = [np.unique(uses[uses > 0], return_counts=True) for _, uses in self.batches()]
        values, n_types = np.concatenate(tallies, axis=1)
        order = np.argsort(-values)
        return np.repeat(values[order], n_types[order])

    def commonest(self, n: int) -> Ints:
        # The first rows are the commonest of the whole, so few others can match the least of them.
        least = max(int(self.at(np.arange(min(n, len(self)))).min()), 1)
        found = []
        for rows, uses in self.batches():
            some = np.flatnonzero(uses >= least)
            found.append(rows[some[np.argsort(-uses[some], kind="stable")[:n]]])
        rows = np.concatenate(found)
        return rows[np.argsort(-self.at(rows), kind="stable")[:n]]


class JointVocabulary:
    """Numbers each type by its row in the first table, or else past those by its row in the second.

    `memory` is the room in bytes for matching the spellings.
    """

    def __init__(self, first: Counts, second: Counts, memory: int) -> None:
        self.counts = first, second
        (found,) = rows_of(first.table, [second.table.keys()], memory, second.table.release)
        self._only_second = found >= first.n_types
        self._in_second = np.full(first.n_types + 1, -1, np.int32)  # the last takes the misses
        for start in range(0, len(found), BATCH_ROWS):
            rows = np.minimum(found[start : start + BATCH_ROWS], first.n_types)
            self._in_second[rows] = np.arange(start, start + len(rows))

    def rows(self, types: Ints) -> tuple[Ints, Ints]:
        """The row of each type in each table, or -1."""
        past = types - self.counts[0].n_types
        in_second = np.where(past < 0, self._in_second.take(types, mode="clip"), past)
        return np.where(past < 0, types, -1), in_second

    def names(self, types: Ints) -> list[str]:
        names = np.empty(len(types), object)
        for counts, own, rows in self._spelled_in(types):
            # In the order of the table, since a mapped one must not become resident all at once.
            for start in np.unique(rows // BATCH_ROWS) * BATCH_ROWS:
                some = np.flatnonzero((rows >= start) & (rows < start + BATCH_ROWS))
                if counts.tokenizer.unit == "ids" and counts.ids is not None:
                    names[own[some]] = id_names(counts.ids[rows[some]])
                else:
                    names[own[some]] = counts.table.spellings.take(rows[some]).names()
                self._release()
        return list(names)

    def lots(self, types: Ints) -> Floats:
        """A number from 0 to 1 for each type, which depends on its spelling alone."""
        lots = np.zeros(len(types))
        for counts, own, rows in self._spelled_in(types):
            if len(rows):
                hashes = counts.table.rows(int(rows.min()), int(rows.max()) + 1).type_hashes()
                lots[own] = hashes[rows - rows.min()] / 2**32
        return lots

    def _spelled_in(self, types: Ints) -> Iterator[tuple[Counts, Ints, Ints]]:
        """For each table: which of the types take their spelling from it, and their rows there."""
        n_first = self.counts[0].n_types
        for side, counts in enumerate(self.counts):
            own = np.flatnonzero((types >= n_first) == side)
            yield counts, own, types[own] - side * n_first

    def in_batches(
        self, uses: tuple[Uses, Uses], handle: Callable[[Ints, Ints, Ints], Value]
    ) -> list[Value]:
        """`handle(types, their uses in the first, their uses in the second)` for all the types."""
        first, second = uses

        def run(start: int) -> Value:
            if start < len(first):
                types = np.arange(start, min(start + _TYPES_AT_ONCE, len(first)))
                rows = self._in_second[start : start + len(types)]
                return handle(types, first.at(types), second.at(rows))
            start -= len(first)
            own = start + np.flatnonzero(self._only_second[start : start + _TYPES_AT_ONCE])
            return handle(len(first) + own, np.zeros(len(own), np.int64), second.at(own))

        ends = 0, len(first), len(first) + len(second)
        starts = [start for span in pairwise(ends) for start in range(*span, _TYPES_AT_ONCE)]
        return parallel_map(run, starts)

    def _release(self) -> None:
        for counts in self.counts:
            if counts.table.release:
                counts.table.release()


class Chosen(NamedTuple):
    types: Ints  # in rising order
    entries: Ints  # of each, in the joint spectrum


class JointSpectrum:
    """Entry i stands for `n_types[i]` types, with `counts[0, i]` and `counts[1, i]` uses."""

    def __init__(self, vocabulary: JointVocabulary, uses: tuple[Uses, Uses]) -> None:
        self.vocabulary, self.uses = vocabulary, uses
        rare = np.zeros(_RARE**2 + 1, np.int64)
        common = []
        for (cells, n_types), own in vocabulary.in_batches(uses, self._tally):
            rare[cells] += n_types
            common.append(own)
        rare[[0, -1]] = 0  # types that a sample lacks, and the common ones
        self._cells = np.flatnonzero(rare)
        joined = np.concatenate(common, axis=1)
        self._common_types = joined[0]
        self.counts: Ints = np.concatenate([np.divmod(self._cells, _RARE), joined[1:]], axis=1)
        self.n_types: Ints = np.append(rare[self._cells], np.ones(joined.shape[1], np.int64))
        self.tokens: Ints = self.counts @ self.n_types

    @staticmethod
    def _tally(types: Ints, first: Ints, second: Ints) -> tuple[tuple[Ints, Ints], Ints]:
        cells = _cells(first, second)
        common, tally = np.flatnonzero(cells == _RARE**2), np.bincount(cells)
        held = np.flatnonzero(tally)
        return (held, tally[held]), np.stack([types[common], first[common], second[common]])

    def choose(self, chances: Floats) -> Chosen:
        """Each type with the chance that its entry has. The lot is cast by its spelling."""
        n_rare = len(self._cells)
        by_lot = bool(np.any((chances > 0) & (chances < 1)))
        entry_of = np.full(_RARE**2 + 1, -1)
        entry_of[self._cells] = np.where(chances[:n_rare] > 0, np.arange(n_rare), -1)

        def drawn(types: Ints, entries: Ints) -> Ints:
            kept = np.flatnonzero(entries >= 0)
            if by_lot:
                kept = kept[self.vocabulary.lots(types[kept]) < chances[entries[kept]]]
            return np.stack([types[kept], entries[kept]])

        common = np.where(chances[n_rare:] > 0, np.arange(n_rare, len(chances)), -1)
        found = [drawn(self._common_types, common)]
        if chances[:n_rare].any():
            found += self.vocabulary.in_batches(
                self.uses, lambda types, *counts: drawn(types, entry_of[_cells(*counts)])
            )
        types, entries = np.concatenate(found, axis=1)
        order = np.argsort(types, kind="stable")
        return Chosen(types[order], entries[order])

    def highest(self, scores: Floats, n: int) -> Chosen:
        """The `n` types whose entries score highest, in that order. A score must be above 0."""
        best = np.flatnonzero(scores > 0)
        if len(best) > n:
            best = best[scores[best] >= np.partition(scores[best], -n)[-n]]
        chances = np.zeros(len(scores))
        chances[best] = np.minimum(1, 100 * n / self.n_types[best])  # of a million equals, a few
        best = best[np.argsort(-scores[best], kind="stable")]
        if len(last := best[np.cumsum(self.n_types[best]) >= n]):
            chances[scores < scores[last[0]]] = 0
        types, entries = self.choose(chances)
        order = np.argsort(-scores[entries], kind="stable")[:n]
        return Chosen(types[order], entries[order])


def _cells(first: Ints, second: Ints) -> Ints:
    return np.where((first | second) < _RARE, first * _RARE + second, _RARE**2)


@dataclass(frozen=True)
class Overlap(Result):
    """How much vocabulary two texts share. Pairs of values are for the first and the second."""

    law = "overlap"
    shared_types: int
    own_types: tuple[int, int]  # that the other text lacks
    jaccard: float  # shared types over all types
    tokens_covered: tuple[float, float]  # by the shared types
    shared_of_top_100: int
    names: tuple[str, str]
    tokens: tuple[int, int]

    @property
    def verdict(self) -> str:
        return (
            f"They share {self.jaccard:.0%} of their types, which cover "
            f"{self.tokens_covered[0]:.0%} of {self.names[0]} "
            f"and {self.tokens_covered[1]:.0%} of {self.names[1]}."
        )

    def measured(self) -> list[Measure]:
        found = [
            ("jaccard", "share of all types (Jaccard)", self.jaccard),
            ("shared_types", "shared types", self.shared_types),
            ("shared_of_top_100", f"shared among the top {_TOP}", self.shared_of_top_100),
        ]
        return [
            Measure(name, label, Estimate(value, tokens=sum(self.tokens)), depends_on_length=True)
            for name, label, value in found
        ]

    def section(self) -> Section:
        jaccard, *others = self.measured()
        numbers = [Number(jaccard.label, self.jaccard, format=".1%"), *(m.number() for m in others)]
        for name, own, covered in zip(self.names, self.own_types, self.tokens_covered, strict=True):
            numbers += [
                Number(f"types only in {name}", own, detail=True),
                Number(f"tokens of {name} in shared types", covered, format=".1%", detail=True),
            ]
        return Section(
            "Vocabulary overlap",
            explanation="Which types occur in both texts. Most types are rare, so even two "
            "stretches of one book share under half of theirs, and those cover most tokens.",
            verdict=self.verdict,
            numbers=numbers,
        )


def overlap(spectrum: JointSpectrum, names: tuple[str, str]) -> Overlap:
    present, n_types = spectrum.counts > 0, spectrum.n_types
    shared = present.all(axis=0)
    n_shared, own = int(n_types[shared].sum()), ((present & ~shared) @ n_types).tolist()
    covered = (spectrum.counts @ (n_types * shared) / spectrum.tokens).tolist()
    first, second = (uses.commonest(_TOP) for uses in spectrum.uses)
    n_top = len(np.intersect1d(spectrum.vocabulary.rows(first)[1], second))
    jaccard, tokens = n_shared / int(n_types.sum()), tuple(spectrum.tokens.tolist())
    return Overlap(n_shared, tuple(own), jaccard, tuple(covered), n_top, names, tokens)
