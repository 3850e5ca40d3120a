"""Dividing a corpus into the parts that a comparison deals, and counting or reading each part.

Everything here is laid along the corpus's random order of passages, so the order of the shards
changes nothing.
"""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.passages import Passages
from lexcount.data.table import Ints, Ranks
from lexcount.data.text import Text, rank_codes

_LEFT_OUT = -1


class Windows(NamedTuple):
    """Window i is the positions from `begins[i]` to below `ends[i]`."""

    begins: Ints
    ends: Ints

    @classmethod
    def spread(cls, n_tokens: int, of: int, n_windows: int) -> Windows:
        """Equal windows at equal distances, which hold exactly `n_tokens` out `of` all."""
        n_windows = min(n_windows, n_tokens)
        nth = np.arange(n_windows + 1)
        taken = nth * n_tokens // n_windows
        passed = (2 * nth[:-1] + 1) * (of - n_tokens) // (2 * n_windows)
        return cls(passed + taken[:-1], passed + taken[1:])


@dataclass(frozen=True, eq=False)
class Parts:
    """The positions from `edges[i]` to below `edges[i + 1]` lie in part `labels[i]`, or in none."""

    edges: Ints
    labels: Ints

    @classmethod
    def of_windows(cls, windows: Windows, n_tokens: int) -> Parts:
        """Each window is a part."""
        edges = np.concatenate([[0], np.column_stack(windows).ravel(), [n_tokens]])
        labels = np.full(len(edges) - 1, _LEFT_OUT)
        labels[1::2] = np.arange(len(windows.begins))
        return cls(edges, labels)._simplified()

    @classmethod
    def of_documents(cls, corpus: Corpus) -> Parts:
        """Each document is a part. They are numbered as the random order meets them."""
        edges = np.append(np.sort(corpus.positions), corpus.n_tokens)
        if len(corpus.positions) == corpus.n_documents:
            return cls(edges, np.arange(corpus.n_documents))
        return cls(edges, corpus.passage_documents[np.argsort(corpus.positions)])._renumbered()

    def __len__(self) -> int:
        return int(self.labels.max(initial=_LEFT_OUT)) + 1

    @property
    def sizes(self) -> Ints:
        """The tokens of each part."""
        return np.bincount(self.labels + 1, np.diff(self.edges))[1:].astype(np.int64)

    def within(self, windows: Windows) -> Parts:
        """What is left of the parts inside the windows. Those with nothing left are dropped."""
        inside = Parts.of_windows(windows, int(self.edges[-1]))
        if inside.labels.min() >= 0:
            return self
        edges = np.sort(np.concatenate([self.edges, inside.edges]))
        own, window = (
            parts.labels[np.searchsorted(parts.edges[1:-1], edges[:-1], "right")]
            for parts in (self, inside)
        )
        return Parts(edges, np.where(window < 0, _LEFT_OUT, own))._simplified()._renumbered()

    def grouped(self, n_groups: int) -> Parts:
        """Whole parts joined into groups of about equal size. A large part may fill several."""
        sizes = self.sizes
        if n_groups >= len(sizes):
            return self
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        groups = np.append((middles * n_groups).astype(np.int64), _LEFT_OUT)
        return Parts(self.edges, groups[self.labels])._simplified()._renumbered()

    def first(self, n_parts: int) -> Parts:
        if n_parts >= len(self):
            return self
        return Parts(self.edges, np.where(self.labels < n_parts, self.labels, _LEFT_OUT))

    def middles(self, n_tokens: int, *, exactly: bool = False) -> Parts:
        """The middle `n_tokens` of each part. A shorter one stays whole, or if `exactly` goes."""
        lengths, sizes = np.diff(self.edges), np.append(self.sizes, 0)[self.labels]
        before = np.zeros(len(lengths), np.int64)  # the tokens of its own part before each stretch
        for part in range(len(self)):
            own = self.labels == part
            before[own] = np.cumsum(lengths[own]) - lengths[own]
        start = (sizes - n_tokens) // 2 - before
        cuts = [np.zeros_like(start), *(np.clip(start + n, 0, lengths) for n in (0, n_tokens))]
        edges = np.append((self.edges[:-1] + cuts).T, self.edges[-1])
        labels = np.full(len(edges) - 1, _LEFT_OUT)
        labels[1::3] = np.where(sizes >= n_tokens * exactly, self.labels, _LEFT_OUT)
        return Parts(edges, labels)._simplified()._renumbered()

    def stretches(self, batch: Passages) -> tuple[Ints, Ints, Ints]:
        """(begins, ends, part) of the stretches of `batch.ranks` that lie in some part."""
        offsets, places = replace(batch, fold_edges=self.edges).blocks()
        kept = np.flatnonzero(self.labels[places] >= 0)
        return offsets[kept], offsets[kept + 1], self.labels[places[kept]]

    def _simplified(self) -> Parts:
        """Without empty stretches, and without edges that have one part on both sides."""
        kept = np.flatnonzero(np.diff(self.edges))
        kept = kept[np.diff(self.labels[kept], prepend=_LEFT_OUT - 1) != 0]
        return Parts(np.append(self.edges[kept], self.edges[-1]), self.labels[kept])

    def _renumbered(self) -> Parts:
        """With the parts numbered from 0, in the order in which they begin."""
        used = self.labels[self.labels >= 0]
        distinct, first = np.unique(used, return_index=True)
        numbers = np.full(len(self) + 1, _LEFT_OUT)
        numbers[distinct[np.argsort(first, kind="stable")]] = np.arange(len(distinct))
        return Parts(self.edges, numbers[self.labels])


class PartCounts:
    """Collects the count in each part of some types, given by their rows in rising order.

    Most types are rare, so a counter has only the bytes that its type's total needs. Half a million
    types then take about 30 MB for 48 parts, and the counters in use stay in the cache.
    """

    key = None

    def __init__(self, corpus: Corpus, parts: Parts, rows: Ints | None = None) -> None:
        self.parts = parts
        frequencies = corpus.counts.frequencies
        ends = [bisect_right(frequencies, -least, key=operator.neg) for least in (1 << 16, 1 << 8)]
        # Every other type shares the first counter, and the last entry here, whose width is 0.
        size = len(frequencies) if rows is None else int(rows.max(initial=-1)) + 1
        self._widths = np.zeros(size + 1, np.uint8)
        self._widths[slice(-1) if rows is None else rows] = 1
        self._widths[: ends[0]] *= 8
        self._widths[ends[0] : ends[1]] *= 2
        self._places = np.full(size + 1, 8, np.uint32)
        self._places[1:] = self._widths[:-1]
        np.cumsum(self._places, out=self._places)
        self._places[self._widths == 0] = 0
        self._row_words = int(self._places.max()) // 8 + 2
        self._counters = np.zeros((0, 0), np.uint64)

    @property
    def n_bytes(self) -> int:
        """Of the counters of each copy."""
        return 8 * len(self.parts) * self._row_words

    def fresh(self) -> Self:
        empty = copy(self)
        empty._counters = np.zeros((len(self.parts), self._row_words), np.uint64)
        return empty

    def add(self, batch: Passages) -> None:
        counters = self._counters.view(np.uint8)
        _core.count_stretches(batch.ranks, *self.parts.stretches(batch), self._places, counters)

    def merge(self, other: Self) -> None:
        self._counters += other._counters  # eight bytes at a time, since no counter can overflow

    def of(self, rows: Ints) -> Ints:
        """A row of counts for each of the table's `rows`, where -1 is a type that it lacks."""
        counters = self._counters.view(np.uint8)
        return _core.counts_by_part(counters, self._places[rows], self._widths[rows])


class PartTexts:
    """Collects the tokens of each part, which must be short."""

    key = None

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._stretches: list[tuple[int, int, Ranks]] = []  # part, position and tokens

    def fresh(self) -> Self:
        return type(self)(self._parts)

    def add(self, batch: Passages) -> None:
        for begin, end, part in zip(*self._parts.stretches(batch), strict=True):
            passage = np.searchsorted(batch.offsets, begin, "right") - 1
            position = batch.positions[passage] + begin - batch.offsets[passage]
            self._stretches.append((int(part), int(position), batch.ranks[begin:end].copy()))

    def merge(self, other: Self) -> None:
        self._stretches += other._stretches

    def texts(self, corpus: Corpus) -> Iterator[Text]:
        counts, stretches = corpus.counts, sorted(self._stretches, key=lambda own: own[:2])
        for part in range(len(self._parts)):
            documents = [ranks for label, _, ranks in stretches if label == part]
            rows, codes = np.unique(np.concatenate(documents), return_inverse=True)
            types = (
                counts.table.spellings.take(rows),
                None if counts.ids is None else counts.ids[rows],
            )
            offsets = np.cumsum([0, *map(len, documents)])
            yield rank_codes(codes.astype(np.uint32), *types, counts.tokenizer, offsets)
