"""The tokens of a pass in order, four bytes each, in spill files once they outgrow a small share.

Ranks are known only when the pass ends. So each counter writes codes of its own, and the spellings
that they stand for, and one join with the finished table turns codes into ranks as they are read.
"""

from __future__ import annotations

import threading
from bisect import insort
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.counting.budget import Budget
from lexcount.counting.collectors import GROUP, JOB, SIZES, STREAM, PartIndex, PartLog, Segment
from lexcount.counting.scheduler import Place
from lexcount.counting.task import Counted, Outcome, Task
from lexcount.counting.token_block import TokenBlock, rank_in_place
from lexcount.data.counts import Counts
from lexcount.data.groups import Labelled
from lexcount.data.passages import PassageCollector, Scan
from lexcount.data.table import MISSING, FrequencyTable, Ints, Ranks, Strings, rows_of
from lexcount.data.text import EXCERPT_END, Text
from lexcount.parallel import for_each, using_threads
from lexcount.storage.spill import Columns, SpillSpace, release_pages
from lexcount.storage.stacked import batches_of, gather

EXCERPT_BYTES = 4 << 20
CODES, LENGTHS, SLICE_LABELS, SLICE_TEXT, SPELLINGS, SPELLING_SIZES, FIELDS = range(7)
N_COLUMNS = 7

_HELD_BYTES = 64 << 20  # the system's cache serves the rest nearly as fast
_WORTH_A_BLOCK = 4 << 20
_TOKENS_AT_ONCE = 1 << 20
_NO_GROUP = np.iinfo(np.uint32).max


def highest_slice_key(n_bytes: int) -> int:
    """The slices up to this key make up an excerpt, and half as much again, of `n_bytes`."""
    wanted = EXCERPT_BYTES * 3 // 2
    return (1 << 32) * wanted // max(n_bytes, wanted) - 1


@dataclass(slots=True)
class _GroupSoFar:
    n_bytes: int = 0
    # With a limit: the parts that hold the first tokens, and the place from which none is needed.
    opening: list[tuple[Place, int]] = field(default_factory=list)
    n_tokens: int = 0
    end: Place | None = None

    def extend_opening(self, place: Place, n_tokens: int, limit: float) -> None:
        insort(self.opening, (place, n_tokens))
        self.n_tokens += n_tokens
        while len(self.opening) > 1 and self.n_tokens - self.opening[-1][1] >= limit:
            self.n_tokens -= self.opening.pop()[1]
        if self.n_tokens >= limit:
            stream, job = self.opening[-1][0]
            self.end = stream, job + 1


class SpoolWriter:
    """Collects each group's tokens, or its first `task.keep`, and an excerpt of its raw text."""

    def __init__(
        self, task: Task, spill: SpillSpace, end_at: Callable[[Place], None], n_bytes: int = 0
    ) -> None:
        """`n_bytes` is the size of the input as stored, if that is known."""
        self._task, self._spill, self._end_at = task, spill, end_at
        self._block = None
        whole = task.as_text and task.keep == np.inf and not task.grouped
        if whole and _WORTH_A_BLOCK <= n_bytes <= task.budget.table_bytes // 2:
            # Compressed text seldom has more than a few tokens to a byte.
            self._block = TokenBlock(min(task.budget.table_bytes // 8, 4 * n_bytes), spill)
        self._groups: dict[int, _GroupSoFar] = {}  # shared by all the copies, as is the lock
        self._lock = threading.Lock()
        share = min(task.budget.table_bytes // 2, _HELD_BYTES) // task.budget.threads
        self._logs = [PartLog(N_COLUMNS, share, spill)]

    def fresh(self) -> Self:
        copy = type(self)(self._task, self._spill, self._end_at)
        copy._groups, copy._lock, copy._block = self._groups, self._lock, self._block
        return copy

    def wants_tokens(self, group: int, place: Place) -> bool:
        so_far = self._groups.get(group)
        return so_far is None or so_far.end is None or place < so_far.end

    def add(self, part: Counted) -> None:
        if not part.kept:
            return
        task = self._task
        with self._lock:
            if (so_far := self._groups.get(part.group)) is None:
                so_far = self._groups[part.group] = _GroupSoFar()
            so_far.n_bytes += part.n_bytes
            if task.keep < np.inf:
                so_far.extend_opening(part.place, len(part.codes), task.keep)
        if task.stop_when_kept and so_far.end:
            self._end_at(so_far.end)
        # The share falls as the text grows, so whatever is wanted in the end is kept now.
        strings = slice(None if task.tokenizer.reads_text and task.ngram == 1 else 0)
        text, labels = _core.choose_slices(
            part.data, part.begins[strings], part.ends[strings], part.continues,
            highest_slice_key(so_far.n_bytes),
        )  # fmt: skip
        self._logs[0].append(
            part.group, part.place, part.continues,
            part.codes, part.document_tokens, labels, text, part.new_spellings, part.new_sizes,
            part.field_tokens, start=4 * self._block.append(part.codes) if self._block else None,
        )  # fmt: skip

    def merge(self, other: Self) -> None:
        self._logs += other._logs

    def finish(self, outcome: Outcome) -> Outcome:
        codes = self._block.seal().view(np.uint8) if self._block else None
        segments = [log.seal(codes) for log in self._logs]
        if self._task.keep < np.inf:
            segments = [*map(self._without_overrun, segments)]
        return replace(outcome, order=Spool([*outcome.counts], segments))

    def _without_overrun(self, segment: Segment) -> Segment:
        """Threads run past a limit by different amounts, which must change nothing."""
        parts = segment.parts.copy()
        places = parts[:, [GROUP, STREAM, JOB]].tolist()
        parts[[not self.wants_tokens(g, (s, j)) for g, s, j in places], GROUP] = _NO_GROUP
        return Segment(parts, segment.columns)


@dataclass(frozen=True)
class Spool:
    """What a pass, or several in a row, kept of the order of the tokens. It pickles."""

    labels: list[str | None]  # by the numbers that the parts give their groups
    segments: list[Segment]

    @classmethod
    def joined(cls, spools: Iterable[Spool]) -> Spool:
        numbers: dict[str | None, int] = {}
        segments, n_streams = [], 0
        for spool in spools:
            own = [numbers.setdefault(label, len(numbers)) for label in spool.labels]
            first_stream = n_streams
            for segment in spool.segments:
                parts = segment.parts.copy()
                parts[:, GROUP] = np.take([*own, _NO_GROUP], parts[:, GROUP], mode="clip")
                parts[:, STREAM] += first_stream
                n_streams = max(n_streams, int(parts[:, STREAM].max(initial=0)) + 1)
                segments.append(Segment(parts, segment.columns))
        return cls([*numbers], segments)

    @property
    def n_tokens(self) -> int:
        return sum(int(parts[:, SIZES + CODES].sum()) for parts, *_ in self.segments) // 4

    def stashed(self, spill: SpillSpace) -> Spool:
        segments = [Segment(parts, [*map(spill.stashed, own)]) for parts, own, _ in self.segments]
        return Spool(self.labels, segments)

    def only(self, *columns: int) -> Spool:
        """Without the other columns, which need not travel."""
        segments = [
            Segment(parts, [own if n in columns else own[:0] for n, own in enumerate(every)])
            for parts, every, _ in self.segments
        ]
        return Spool(self.labels, segments)

    def stores(self, counts: Labelled, budget: Budget) -> dict[str | None, SpooledTokens]:
        reader = SpoolReader(self, budget)
        if self.labels:
            reader.join([counts[label].table for label in self.labels])
        numbers = {label: number for number, label in enumerate(self.labels)}
        return {label: SpooledTokens(reader, numbers[label], own) for label, own in counts.items()}

    def texts(self, counts: Labelled, budget: Budget, limit: float) -> dict[str | None, Text]:
        """Each group's first `limit` tokens. Those past the budget are a map of a spill file.

        This uses up a spool that was made `as_text`.
        """
        stores = self.stores(counts, budget)
        sizes = [int(min(limit, store.n_tokens)) for store in stores.values()]
        spill = SpillSpace(budget.spill_folder)
        with spill.in_use():
            if len(stores) == 1 and 4 * sizes[0] <= budget.table_bytes:
                (store,) = stores.values()
                excerpts, ranks = [store.excerpt_bytes], store.in_memory(sizes[0])
                excerpts[0].flags.writeable = False
            else:
                columns, ends = Columns(budget.table_bytes // 2, spill), []
                for store, size in zip(stores.values(), sizes, strict=True):
                    ends.append(columns.append("excerpts", store.excerpt_bytes))
                    read = store.reading()
                    for start in range(0, size, _TOKENS_AT_ONCE):
                        columns.append("ranks", read(start, min(start + _TOKENS_AT_ONCE, size)))
                ranks = columns.bytes("ranks").view(np.uint32)
                excerpts = np.split(columns.bytes("excerpts"), ends[:-1])
        texts = {}
        pieces = zip(stores.items(), np.split(ranks, np.cumsum(sizes)[:-1]), excerpts, strict=False)
        for (label, store), own, excerpt in pieces:
            text = Text(own, counts[label], store.document_offsets)
            if len(own) == limit:  # the pass may have stopped anywhere past it
                text = text.stretch(0, len(own))
                text = replace(text, counts=replace(text.counts, reading=counts[label].reading))
            texts[label] = replace(text, excerpt_bytes=excerpt)
        return texts

    def __sizeof__(self) -> int:
        """Tells Dask what is worth moving or spilling."""
        return sum(column.nbytes for segment in self.segments for column in segment.columns)


class SpoolReader:
    """A spool's parts in order and, after `join`, its codes as rows of the finished tables."""

    def __init__(self, spool: Spool, budget: Budget) -> None:
        self.budget = budget
        self._rows_of_codes: list[Ranks] = []  # by segment
        self._rows_of_groups: list[Ranks] = []  # where there are several
        spill = SpillSpace(budget.spill_folder)
        with spill.in_use():
            columns = CODES, LENGTHS, SLICE_LABELS, SLICE_TEXT, FIELDS
            self.index = PartIndex(spool.segments, len(spool.labels), columns, spill)

    def join(self, tables: list[FrequencyTable]) -> FrequencyTable:
        """Find the first row with the type of each code and row, in all the tables as one."""
        budget, whole = self.budget, tables[0]
        spill = SpillSpace(budget.spill_folder)
        with spill.in_use(), using_threads(budget.threads):
            if len(tables) > 1:
                columns = Columns(budget.table_bytes // 4, spill)
                whole = gather(batches_of(tables), columns, whole.ids_a_row, False)
                (rows,) = rows_of(whole, [whole.keys()], budget.table_bytes)
                ends = np.cumsum([*map(len, tables)])
                self._rows_of_groups = np.split(spill.stashed(rows), ends[:-1])
            queries = [_spellings(segment, spill) for segment in self.index.segments]
            if whole.ids is None or whole.ids.ndim > 1 or any(len(own.data) for own in queries):
                self._rows_of_codes = rows_of(whole, queries, budget.table_bytes, release_pages)
            else:  # a model's ids are their own codes
                rows = np.full(whole.ids.max(initial=0) + 1, MISSING, np.uint32)
                for first in range(0, len(whole), _TOKENS_AT_ONCE):
                    ids = whole.ids[first : first + _TOKENS_AT_ONCE]
                    np.minimum.at(rows, ids, np.arange(first, first + len(ids), dtype=np.uint32))
                self._rows_of_codes = [rows] * len(queries)
        release_pages()
        return whole

    @cached_property
    def document_offsets(self) -> Ints:
        """Of all groups' documents, as if the groups lay end to end."""
        return self.offsets_of(LENGTHS)

    def offsets_of(self, column: int) -> Ints:
        spill, total = SpillSpace(self.budget.spill_folder), 0
        with spill.in_use():
            columns = Columns(self.budget.table_bytes // 8, spill)
            columns.append("offsets", np.zeros(1, np.int64))
            for lengths in self.index.by_document(column):
                columns.append("offsets", total + np.cumsum(lengths))
                total += int(lengths.sum())
            return columns.ints("offsets")

    def first_document(self, group: int) -> int:
        """A part that goes on in the next holds a fragment, and not a document of its own."""
        part = self.index.bounds[group]
        return int(self.index.offsets[LENGTHS][part] // 8 - self._fragments[group])

    @cached_property
    def _fragments(self) -> Ints:
        return np.searchsorted(np.flatnonzero(self.index.continues), self.index.bounds)

    def types_between(self, start: int, stop: int) -> Ranks:
        """Each token as the first row, among all groups' tables, that has its type."""
        return self.read_into(start, np.empty(stop - start, np.uint32))

    def read_into(self, start: int, types: Ranks) -> Ranks:
        stop = start + len(types)
        for number, starts, sizes, places in self.index.ranges(CODES, 4 * start, 4 * stop):
            codes = self.index.segments[number].columns[CODES].view(np.uint32)
            rows = self._rows_of_codes[number]
            _core.renumber_ranges(codes, rows, starts // 4, sizes // 4, types, places // 4)
        if stop - start > 1 << 12:
            release_pages()
        return types

    def ranked_in_place(self) -> Ranks | None:
        """If the codes lie in a `TokenBlock` in memory, they become the ranks of all the tokens."""
        segments = self.index.segments
        if not segments or segments[0].starts is None:
            return None
        codes = segments[0].columns[CODES].view(np.uint32)
        if not codes.flags.writeable:
            return None
        owners, starts, sizes = self.index.parts(CODES)
        tables = [self._rows_of_codes[owner] for owner in owners.tolist()]
        rank_in_place(codes, starts // 4, sizes // 4, tables, self.budget.threads)
        return codes

    def read_codes_into(self, start: int, codes: Ranks) -> Ranks:
        for number, starts, sizes, places in self.index.ranges(
            CODES, 4 * start, 4 * start + codes.nbytes
        ):
            column = self.index.segments[number].columns[CODES]
            _core.copy_ranges(column, starts, sizes, codes.view(np.uint8), places)
        release_pages()
        return codes

    def ranker(self, group: int, n_tokens: int) -> Callable[[Ranks], Ranks]:
        """From what `types_between` gives to the ranks of one group."""
        if not self._rows_of_groups:
            return lambda types: types
        own = self._rows_of_groups[group]
        if 16 * n_tokens < int(own.max(initial=0)):  # a small group cannot afford a large table
            order = np.argsort(own).astype(np.uint32)
            return lambda types: order[np.searchsorted(own[order], types)]
        ranks = np.zeros(int(own.max(initial=0)) + 1, np.uint32)
        ranks[own] = np.arange(len(own))
        return ranks.take

    def excerpt(self, group: int, n_bytes: int) -> NDArray[np.uint8]:
        """All of a short text. Of a long one, slices in the order of their keys."""
        parts = self.index.bounds[group : group + 2].tolist()
        keys, sizes = self.index.read(SLICE_LABELS, *parts).view(np.uint32).reshape(-1, 2).T
        start, stop = self.index.offsets[SLICE_TEXT][parts].tolist()
        if max(n_bytes, stop - start) <= EXCERPT_BYTES:
            return self.index.read(SLICE_TEXT, *parts)
        rows = np.flatnonzero(keys <= highest_slice_key(n_bytes))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        rows = rows[np.cumsum(sizes[rows]) <= EXCERPT_BYTES]
        starts = start + np.cumsum(sizes, dtype=np.int64)[rows] - sizes[rows]
        text = self.index.joined(SLICE_TEXT, starts, sizes[rows].astype(np.int64), EXCERPT_END)
        release_pages()
        return text


def _spellings(segment: Segment, spill: SpillSpace) -> Strings:
    ends = np.cumsum(segment.columns[SPELLING_SIZES].view(np.uint32), dtype=np.int64)
    return Strings(segment.columns[SPELLINGS], spill.stashed(np.append(0, ends)))


class SpooledTokens:
    """One group's tokens, as the store of a `Corpus`."""

    def __init__(self, reader: SpoolReader, group: int, counts: Counts) -> None:
        self._reader, self._group, self._counts = reader, group, counts
        parts = reader.index.bounds[group : group + 2]
        self._start, stop = (reader.index.offsets[CODES][parts] // 4).tolist()
        self.n_tokens: int = stop - self._start

    @property
    def document_offsets(self) -> Ints:
        first, last = map(self._reader.first_document, (self._group, self._group + 1))
        offsets = self._reader.document_offsets[first : last + 1]
        return offsets - self._start if self._start else offsets

    @property
    def excerpt_bytes(self) -> NDArray[np.uint8]:
        return self._reader.excerpt(self._group, self._counts.n_bytes)

    def scan(self, scan: Scan, advance: Callable[[int], None]) -> list[PassageCollector]:
        return scan.run(self.reading(), advance)

    def here(self) -> Self:
        return self

    def reading(self) -> Callable[[int, int], Ranks]:
        """A function from (start, stop) to those tokens' ranks, which threads may share."""
        reader, first = self._reader, self._start
        ranked = reader.ranker(self._group, self.n_tokens)
        return lambda start, stop: ranked(reader.types_between(first + start, first + stop))

    def in_memory(self, n_tokens: int) -> Ranks:
        if (ranks := self._reader.ranked_in_place()) is not None:
            return ranks
        read, ranks = self.reading(), np.empty(n_tokens, np.uint32)

        def fill(start: int) -> None:
            stop = min(start + _TOKENS_AT_ONCE, n_tokens)
            ranks[start:stop] = read(start, stop)

        for_each(fill, range(0, n_tokens, _TOKENS_AT_ONCE), self._reader.budget.threads)
        return ranks
