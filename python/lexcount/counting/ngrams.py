"""Counting runs of N tokens. The text is read once, into a spool, and the runs come from that.

The spool is taken a *chunk* at a time, as many tokens as memory holds. The engine counts a chunk
(cpp/ngrams/chunk.hpp), and the merger adds up the chunks as it adds up threads and shards.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.counting.budget import Budget
from lexcount.counting.collectors import PartLog
from lexcount.counting.merging import new_merger
from lexcount.counting.one_pass import run_pass
from lexcount.counting.ranking import ranked
from lexcount.counting.spool import CODES, FIELDS, N_COLUMNS, Spool, SpoolReader
from lexcount.counting.task import Outcome, Task
from lexcount.data.counts import Pruned
from lexcount.data.documents import N_FIGURES, TOKENS, TYPES, DocumentTable, batches_by_group
from lexcount.data.table import FrequencyTable, Ints, Ranks, Strings, id_keys
from lexcount.machine import return_freed_memory
from lexcount.parallel import for_each, parallel_map, phase, using_threads
from lexcount.sources.batch import Stream
from lexcount.storage.spill import Columns, SpillSpace, release_pages
from lexcount.storage.stacked import ROWS_AT_ONCE, batches_of, divide

HASH_BITS = 56  # tests lower it, so that n-grams collide

_BYTES_A_TOKEN, _BYTES_A_RECORD = 4, 8  # in a chunk
_MOST_RECORDS = 1 << 28  # past this, bins outgrow the cache
_BYTES_A_FIELD = 288
_TOKENS_AT_ONCE = 1 << 18
_STEPS = 32  # for each thread, so that they end together and Ctrl-C is heard


@dataclass(frozen=True)
class Tokens:
    """The tokens of all groups, end to end. Each array of offsets runs from 0 to their number."""

    read: Callable[[int, Ranks], object]  # fills an array with the ranks from a position on
    spellings: Strings  # by rank
    separator: str  # between those of an n-gram
    ids: Ints | None  # by rank
    field_offsets: Ints  # no n-gram crosses one
    group_offsets: Ints
    document_offsets: Ints | None = None  # if document frequencies are wanted


def count_ngrams(streams: Sequence[Stream], task: Task) -> Outcome:
    """As `run_pass`, with n-grams for tokens."""
    single = run_pass(streams, replace(task, keep=math.inf, pruned=None))
    if not single.counts:
        return replace(single, order=Spool([], []) if task.keep else None)
    assert isinstance(single.order, Spool)
    budget, labels = task.budget, single.order.labels
    reader = SpoolReader(single.order, budget)
    tokens = _spooled(reader, [single.counts[label].table for label in labels], task)
    spill = SpillSpace(budget.spill_folder)
    with spill.in_use():
        log = PartLog(N_COLUMNS, budget.table_bytes // 8, spill) if task.keep else None
        counter = NgramCounter(tokens, task.ngram, budget, spill, task.pruned, log)
        tables = counter.count()
        pruned = counter.pruned()
        counts = dict(single.counts)
        figures = counter.figures([counts[label].by_document for label in labels])
        for group, label in enumerate(labels):
            n_ngrams = int(counter.group_sizes[group])
            own = replace(counts[label], table=tables[group], tokenizer=task.info)
            own = replace(own, n_tokens=n_ngrams, pruned=pruned[group])
            rows = slice(reader.first_document(group), reader.first_document(group + 1))
            if own.by_document is not None:
                table = replace(own.by_document, figures=figures[rows], release=release_pages)
                own = own.with_documents(table)
            if log:
                counter.log_lengths(group, reader.document_offsets[rows.start : rows.stop + 1])
            counts[label] = own
        return replace(single, counts=counts, order=Spool(labels, [log.seal()]) if log else None)


def _spooled(reader: SpoolReader, tables: list[FrequencyTable], task: Task) -> Tokens:
    read: Callable[[int, Ranks], object] = reader.read_into
    info, ids = task.tokenizer.info, None
    if task.needs_only_ids and (spellings := task.tokenizer.spellings) is not None:
        read, ids = reader.read_codes_into, np.arange(len(spellings.offsets) - 1)
    else:
        types = reader.join(tables)
        spellings, ids = types.spellings, types.ids
    if info.name.startswith("regex:"):  # a token may hold a space, which must not part it in two
        plain = (own.replace(b"\\x", b"\\x5cx") for own in spellings.to_list())
        spellings = Strings.of([own.replace(b" ", b"\\x20") for own in plain])
    groups = reader.index.offsets[CODES][reader.index.bounds] // 4
    documents = reader.document_offsets if task.documents else None
    separator = " " * (info.unit == "words")
    return Tokens(read, spellings, separator, ids, reader.offsets_of(FIELDS), groups, documents)


class _Chunk(NamedTuple):
    """The n-grams that begin from one token to below another."""

    start: int
    stop: int
    documents: range | None = None  # which it holds whole


class NgramCounter:
    """`count` gives each group's table, and the other methods what was found on the way."""

    def __init__(
        self,
        tokens: Tokens,
        n: int,
        budget: Budget,
        spill: SpillSpace,
        pruned: Pruned | None = None,
        log: PartLog | None = None,  # gets the n-grams in order, as a spool
    ) -> None:
        self._tokens, self._n, self._spill, self._pruned, self._log = tokens, n, spill, pruned, log
        self._n_tokens = int(tokens.field_offsets[-1])
        # Rounds let one chunk hold more, so that what is pruned need not be merged. That repays
        # them where most n-grams are distinct.
        takes_rounds = pruned and n > 2 and log is None and tokens.document_offsets is None
        for rounds in (1, 2, 4, 8, 1) if takes_rounds else (1,):
            a_token = _BYTES_A_TOKEN * (1 + (log is not None)) + _BYTES_A_RECORD // rounds
            self._room = min(max(budget.table_bytes // a_token, 1), _MOST_RECORDS * rounds)
            self._rounds, self._tokens_a_field = rounds, _BYTES_A_FIELD // a_token
            if self._fits(_Chunk(0, self._n_tokens)):
                break
        self._chunks = list(self._divided())
        # A document that fills several chunks has a merger of its own for a while.
        halves = tokens.document_offsets is not None and len(self._chunks) > 1
        self._budget = budget.halved() if halves else budget
        if log:  # a spool knows a type as a table does: by its ids, or else by its text
            keys = tokens.spellings if tokens.ids is None else id_keys(tokens.ids)
            self._speller = _core.NgramSpeller(*keys, tokens.separator)
        self._before = self._ngrams_before_fields()
        self._group_starts = self._ngrams_before(tokens.group_offsets)
        self.group_sizes = np.diff(self._group_starts)
        self._merger = self._new_merger()
        self._document_types = Columns(budget.table_bytes // 8, spill)
        self._left_out: list[Ints] = []
        self._n_codes = self._n_logged = 0

    def count(self) -> list[FrequencyTable]:
        self._fill_merger()
        by_document = self._tokens.document_offsets is not None
        table = ranked(self._merger, self._budget, self._spill, by_document)
        if self._budget.process_cap:
            return_freed_memory()
        return divide(self._spelled(table), self._merger.rows_by_group().tolist())

    def _spelled(self, table: FrequencyTable) -> FrequencyTable:
        """The merger's table has ranks for spellings. Text comes last, since it is far longer."""
        n, tokens, threads = self._n, self._tokens, self._budget.threads
        speller = _core.NgramSpeller(*tokens.spellings, tokens.separator)
        ranks = table.spellings.data.view(np.uint32)
        columns, size = Columns(self._budget.table_bytes, self._spill), 0
        columns.append("offsets", np.zeros(1, np.int64))
        step = n * (min(_TOKENS_AT_ONCE * 4, self._budget.working_bytes // 128) // n + 1)

        def spell(start: int) -> tuple[NDArray[np.uint8], Ints, Ints | None]:
            own = ranks[start : start + step]
            return *speller.spell(own, n), None if tokens.ids is None else tokens.ids.take(own)

        for first in range(0, len(ranks), step * threads):
            starts = range(first, len(ranks), step)[:threads]
            with using_threads(threads):
                for text, ends, ids in parallel_map(spell, starts):
                    columns.append("offsets", ends + size)
                    size = columns.append("text", text)
                    if ids is not None:
                        columns.append("ids", ids)
            release_pages()
        return replace(
            table,
            spellings=Strings(columns.bytes("text"), columns.ints("offsets")),
            ids=None if tokens.ids is None else columns.ints("ids").reshape(-1, n),
            release=release_pages if columns.spilled else table.release,
        )

    def _fill_merger(self) -> None:
        rule = (self._pruned.min_count, self._pruned.top) if self._pruned else (1, None)
        # The counts of a sole chunk are final, so what is pruned there need not be merged.
        is_final = len(self._chunks) == 1 and self._fits(self._chunks[0])
        if not is_final:
            self._merger.prune(*rule)
        tallies = self._new_tallies(self._merger, *(rule if is_final else (1, None)))
        with phase(f"Counting {self._n}-grams", self._n_tokens, "tokens") as self._advance:
            for chunk in self._chunks:
                fits = self._fits(chunk)
                distinct = self._count(chunk, tallies) if fits else self._count_document(chunk)
                self._document_types.append("types", distinct)
        for_each(_core.NgramTally.flush, tallies, self._budget.threads)
        self._left_out += [tally.left_out() for tally in tallies]

    def pruned(self) -> list[Pruned | None]:
        """What each group's table lacks, once it is ranked."""
        if self._pruned is None:
            return [None] * len(self.group_sizes)
        rows = np.concatenate([*self._left_out, self._merger.left_out()]).reshape(-1, 3)
        groups, counts, types = rows[np.argsort(rows[:, 0])].T
        bounds = np.searchsorted(groups, np.arange(len(self.group_sizes) + 1)).tolist()
        return [self._pruned.lacking(counts[a:b], types[a:b]) for a, b in pairwise(bounds)]

    def figures(self, tables: Sequence[DocumentTable | None]) -> Ints:
        """Those of all the documents, with their n-grams in place of their tokens and types."""
        offsets, distinct = self._tokens.document_offsets, self._document_types.ints("types")
        columns, start = Columns(self._budget.table_bytes // 8, self._spill), 0
        for _, _, rows in batches_by_group(own for own in tables if own is not None):
            assert offsets is not None
            figures, stop = rows.figures.copy(), start + len(rows)
            figures[:, TOKENS] = np.diff(self._ngrams_before(offsets[start : stop + 1]))
            figures[:, TYPES], start = distinct[start:stop], stop
            columns.append("figures", figures.ravel())
        return columns.ints("figures").reshape(-1, N_FIGURES)

    def log_lengths(self, group: int, document_offsets: Ints) -> None:
        for start in range(0, len(document_offsets) - 1, ROWS_AT_ONCE):
            offsets = self._ngrams_before(document_offsets[start : start + ROWS_AT_ONCE + 1])
            self._append(group, lengths=np.diff(offsets))

    def _ngrams_before(self, offsets: Ints) -> Ints:
        return self._before[self._tokens.field_offsets.searchsorted(offsets)]

    def _ngrams_before_fields(self) -> Ints:
        offsets, total = self._tokens.field_offsets, 0
        columns = Columns(self._budget.table_bytes // 8, self._spill)
        columns.append("before", np.zeros(1, np.int64))
        for start in range(0, len(offsets) - 1, ROWS_AT_ONCE):
            lengths = np.diff(offsets[start : start + ROWS_AT_ONCE + 1])
            ends = total + np.cumsum(np.maximum(lengths - (self._n - 1), 0))
            columns.append("before", ends)
            total = int(ends[-1])
            release_pages()
        return columns.ints("before")

    def _end_of_chunk(self, start: int) -> int:
        """As far as memory holds the tokens and the fields."""
        offsets = self._tokens.field_offsets
        first = int(offsets.searchsorted(start, "right"))

        def stop(n_fields: int) -> int:
            last = int(offsets[min(first + n_fields, len(offsets) - 1)])
            return min(last, start + self._room - self._tokens_a_field * n_fields)

        low, high = (
            0,
            self._room // self._tokens_a_field,
        )  # `stop` rises with the fields, and then falls
        while low < high:
            middle = (low + high) // 2
            is_rising = stop(middle) < start + self._room - self._tokens_a_field * (middle + 1)
            low, high = (middle + 1, high) if is_rising else (low, middle)
        return stop(low)

    def _fits(self, chunk: _Chunk) -> bool:
        return chunk.stop <= self._end_of_chunk(chunk.start)

    def _pieces(self, start: int, stop: int) -> Iterator[_Chunk]:
        while start < stop:
            yield _Chunk(start, start := min(self._end_of_chunk(start), stop))

    def _divided(self) -> Iterator[_Chunk]:
        """Document frequencies add up only between whole documents, so a long one stands alone."""
        if (offsets := self._tokens.document_offsets) is None:
            yield from self._pieces(0, self._n_tokens)
            return
        first = 0
        while first < len(offsets) - 1:
            start = int(offsets[first])
            last = int(offsets.searchsorted(self._end_of_chunk(start), "right")) - 1
            last = max(last, first + 1)
            yield _Chunk(start, int(offsets[last]), range(first, last))
            first = last

    def _new_merger(self) -> _core.Merger:
        merger = new_merger(self._budget, self._spill)
        merger.add_parts(np.arange(len(self.group_sizes)), 0, self.group_sizes)
        return merger

    def _new_tallies(
        self, merger: _core.Merger, min_count: int = 1, top: int | None = None
    ) -> list[_core.NgramTally]:
        threads = min(self._budget.threads, 1 + self._n_tokens // (_TOKENS_AT_ONCE // 4))
        return [_core.NgramTally(merger, min_count, top) for _ in range(threads)]

    def _count_document(self, document: _Chunk) -> Ints:
        merger = self._new_merger()
        tallies = self._new_tallies(merger)
        for piece in self._pieces(document.start, document.stop):
            self._count(piece, tallies)
        for_each(_core.NgramTally.flush, tallies, self._budget.threads)
        table = ranked(merger, self._budget, self._spill, False)
        group = self._tokens.group_offsets.searchsorted(document.start, "right") - 1

        def add(rows: FrequencyTable) -> None:
            once = np.ones(len(rows), np.int64)
            columns = rows.frequencies, rows.first_positions, once
            self._merger.add_rows(group * once, 0, *rows.spellings, *columns)

        for_each(add, batches_of([table]), len(tallies))
        return np.array([len(table)])

    def _runs(self, chunk: _Chunk) -> list[Ints]:
        """The columns of `NgramRuns`, in cpp/ngrams/chunk.hpp."""
        tokens, (start, stop, documents) = self._tokens, chunk
        first = tokens.field_offsets.searchsorted(start, "right") - 1
        offsets = tokens.field_offsets[first : tokens.field_offsets.searchsorted(stop) + 1]
        begins, ends = np.maximum(offsets[:-1], start), np.minimum(offsets[1:] - self._n + 1, stop)
        fields = np.flatnonzero(begins < ends)
        begins, ends = begins[fields], ends[fields]
        groups = tokens.group_offsets.searchsorted(begins, "right") - 1
        positions = self._before[first + fields] - self._group_starts[groups]
        positions += begins - offsets[fields]
        numbers = begins[:0]
        if documents is not None and tokens.document_offsets is not None:
            own = tokens.document_offsets[documents.start + 1 : documents.stop]
            numbers = own.searchsorted(begins, "right")
        return [begins - start, ends - start, positions, groups, numbers]

    def _count(self, chunk: _Chunk, tallies: list[_core.NgramTally]) -> Ints:
        """Returns the distinct n-grams of each of the chunk's documents."""
        runs, threads = self._runs(chunk), len(tallies)
        distinct = np.zeros(len(chunk.documents or ()), np.int64)
        if not len(runs[0]):
            self._advance(chunk.stop - chunk.start)
            return distinct
        ranks = np.empty(runs[1][-1] + self._n - 1, np.uint32)
        for_each(
            lambda at: self._tokens.read(chunk.start + at, ranks[at : at + _TOKENS_AT_ONCE]),
            range(0, len(ranks), _TOKENS_AT_ONCE),
            threads,
        )
        n_types = len(self._tokens.spellings.offsets) - 1
        binned = _core.NgramChunk(ranks, self._n, n_types, runs, HASH_BITS, self._rounds)
        firsts, idle = np.empty(len(ranks) if self._log else 0, np.uint32), list(tallies)
        size, n_bins = chunk.stop - chunk.start, binned.bins()

        def count_bins(step: tuple[int, int]) -> None:
            tally = idle.pop()
            tally.count(binned, *step, firsts)
            idle.append(tally)
            self._budget.check()
            self._advance(size * step[1] // n_bins - size * step[0] // n_bins)

        def sort_blocks(number: int, step: tuple[int, int]) -> None:
            binned.sort_blocks(number, *step)

        share = n_bins // self._rounds
        for number in range(self._rounds):
            for_each(partial(sort_blocks, number), _steps(binned.blocks(), threads), threads)
            for_each(count_bins, _steps(share, threads, number * share), threads)
        for tally in tallies:
            own = tally.take_document_types()
            distinct[: len(own)] += own
        if self._log:
            for group in np.unique(runs[3]).tolist():
                edges = self._tokens.group_offsets[group : group + 2] - chunk.start
                self._log_codes(binned, firsts, group, *np.clip(edges, 0, size).tolist())
        release_pages()
        return distinct

    def _log_codes(
        self, binned: _core.NgramChunk, firsts: Ranks, group: int, start: int, stop: int
    ) -> None:
        step = _TOKENS_AT_ONCE // self._n
        for at in range(start, stop, step):
            found = binned.number(self._speller, firsts, at, min(at + step, stop), self._n_codes)
            self._n_codes += len(found[2])
            self._append(group, codes=found[0], spellings=found[1], sizes=found[2])

    def _append(self, group: int, **given: Ints | Ranks | NDArray[np.uint8]) -> None:
        assert self._log is not None
        names = "codes", "lengths", "slice labels", "slice text", "spellings", "sizes", "fields"
        columns = (given.get(name, np.zeros(0, np.uint8)) for name in names)
        self._log.append(group, (0, self._n_logged), False, *columns)
        self._n_logged += 1


def _steps(n_items: int, threads: int, first: int = 0) -> list[tuple[int, int]]:
    n_steps = min(n_items, _STEPS * threads)
    return list(pairwise(first + n_items * step // n_steps for step in range(n_steps + 1)))
