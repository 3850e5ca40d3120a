"""One pass of the engine over streams of text."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.counting.budget import MIB
from lexcount.counting.documents import DocumentCollector
from lexcount.counting.ledger import Ledger
from lexcount.counting.merging import finish, new_merger
from lexcount.counting.parts import Part, Parts, parts_of
from lexcount.counting.scheduler import Handover, Place, Scheduler, Shift
from lexcount.counting.task import Counted, Outcome, PassCollector, Task, total_size
from lexcount.data.group_columns import GroupTotals
from lexcount.data.notes import Notes
from lexcount.data.table import Ints
from lexcount.errors import InputError, InvalidUtf8Error
from lexcount.parallel import for_each, phase
from lexcount.sources.batch import Batch, Job, Stream
from lexcount.storage.spill import SpillSpace
from lexcount.storage.stacked import StackedCounts
from lexcount.tokenizers.tokenizer import shared_cuts

_SMALLEST_SHARE = 256 << 10
_LARGEST_SHARE = 4 * MIB
_AFTER_ALL = int(np.iinfo(np.int64).max)  # an empty part there tells the merger of the last group


def run_pass(streams: Sequence[Stream], task: Task) -> Outcome:
    spill = SpillSpace(task.budget.spill_folder)
    with spill.in_use(), phase("Counting", total_size(streams), "bytes") as advance:
        return _Pass(streams, task, spill, advance).run()


class _Worker(NamedTuple):
    counter: _core.Counter
    collectors: list[PassCollector]
    prepare: Callable[[Batch], Batch] | None


_Crew = list[tuple["_Pass", _Worker]]  # a worker for each tokenizer


def _field_tokens(strings: Ints | None, by_string: Ints, by_document: Ints) -> Ints:
    """`strings` says how many of the engine's strings each field became, if not one."""
    if strings is None:
        return by_string if len(by_string) else by_document
    return np.diff(np.append(0, np.cumsum(by_string))[np.cumsum(strings)], prepend=0)


class _Pass:
    def __init__(
        self,
        streams: Sequence[Stream],
        task: Task,
        spill: SpillSpace,
        advance: Callable[[int], None],
    ) -> None:
        self._streams, self._task, self._spill, self._advance = streams, task, spill, advance
        budget, size = task.budget, total_size(streams)
        chunk_bytes, jobs = budget.chunk_bytes, budget.threads
        if task.keep:  # an excerpt's slices end where batches do, so threads must not move those
            chunk_bytes = min(chunk_bytes, 2 * _SMALLEST_SHARE)
        elif size is not None:
            # Even a book is shared among threads, which matters where a library or ICU is slow.
            chunk_bytes = min(chunk_bytes, max(size // (4 * budget.threads), _SMALLEST_SHARE))
            if chunk_bytes >= MIB:
                # Each job holds the GIL for a while, so a large input has large ones if they fit.
                most = min(budget.cache_bytes // 12, size // (16 * budget.threads), _LARGEST_SHARE)
                chunk_bytes = max(chunk_bytes, most)
        if size is not None:
            jobs = 1 + 2 * size // chunk_bytes  # compressed text is more than its size
        find_cut = shared_cuts([task.tokenizer, *task.also])
        opens = [partial(stream.jobs, find_cut, chunk_bytes) for stream in streams]
        self._scheduler = Scheduler(opens, min(budget.threads, jobs), apart=task.by_document)
        # Some of a file's rows have no size as stored.
        self._by_row = [hasattr(s, "file") and bool(s.file.group_field) for s in streams]
        self._merger = new_merger(budget, spill)
        self._workers: list[_Worker] = []
        self._lock = threading.Lock()
        self._groups = Ledger()
        self._tallies: Counter[str] = Counter()
        self._formats: Counter[str] = Counter()
        self._skipped: list[tuple[Place, str]] = []
        self._collectors: list[PassCollector] = []
        self._documents = None
        if task.documents:
            share = budget.table_bytes // 4 // budget.threads
            self._documents = DocumentCollector(share, spill, task.scores)
            self._collectors.append(self._documents)
        if task.keep:
            from lexcount.counting.spool import SpoolWriter

            self._collectors.append(SpoolWriter(task, spill, self._scheduler.end_at, size or 0))
        if not task.grouped:
            self._groups.enter([None], (0, 0), [0])
        # These are given this pass's batches, and never read for themselves.
        self._followers = [
            _Pass(streams, replace(task, tokenizer=other, also=()), spill, lambda _: None)
            for other in task.also
        ]

    def run(self) -> Outcome:
        self._count_all()
        for each in self, *self._followers:
            each._retire_workers()
        return replace(self._outcome(), also=tuple(f._outcome().counts for f in self._followers))

    def _outcome(self) -> Outcome:
        order = self._groups.in_order()
        if not self._collectors:
            return self._merge(order)
        outcome = self._merge(None)  # collectors know the groups by number
        for collector in self._collectors:
            outcome = collector.finish(outcome)
        labels, counts = [*outcome.counts], [*outcome.counts.values()]
        outcome.counts = {labels[number]: counts[number] for number in order}
        return outcome

    def _count_all(self) -> None:
        handover = Handover(self._new_crew) if self._task.by_document else None
        share_out = self._scheduler.feed if self._task.on_caller else self._scheduler.run
        share_out(partial(self._new_thread, handover))
        if handover:  # its counters belong to no thread
            counters = [own.counter for each in (self, *self._followers) for own in each._workers]
            for_each(_core.Counter.flush, counters, self._task.budget.threads)

    def _retire_workers(self) -> None:
        while self._workers:  # the merge needs their memory
            for collector, own in zip(
                self._collectors, self._workers.pop().collectors, strict=True
            ):
                collector.merge(own)

    def _new_worker(self) -> _Worker:
        task, budget = self._task, self._task.budget
        sizes = budget.cache_bytes, budget.window_bytes
        engine = task.tokenizer.engine
        wanted = task.documents, not task.needs_only_ids, bool(self._collectors)
        counter = _core.Counter(budget.kernel, engine, self._merger, *sizes, *wanted)
        collectors = [own.fresh() for own in self._collectors]
        prepare = (
            copy(task.tokenizer.prepare) if task.tokenizer.in_order else task.tokenizer.prepare
        )
        self._workers.append(worker := _Worker(counter, collectors, prepare))
        return worker

    def _new_crew(self) -> _Crew:
        return [(each, each._new_worker()) for each in (self, *self._followers)]

    def _new_thread(self, handover: Handover[_Crew] | None) -> Shift:
        own: _Crew = []

        def count(place: Place, batch: Batch, crew: _Crew) -> None:
            for each, worker in crew:
                each._count(place, batch, worker)

        def alone(place: Place, job: Job) -> None:
            if not own:
                own.extend(self._new_crew())
            count(place, job(), own)

        def by_document(place: Place, job: Job) -> None:
            assert handover is not None
            try:
                batch = job()
                with handover.counter_for(place, batch.continues) as crew:
                    count(place, batch, crew)
            except BaseException:
                handover.abandon(place)
                raise

        def flush() -> None:
            for _, worker in own:
                worker.counter.flush()

        return Shift(by_document) if handover else Shift(alone, flush)

    def _count(self, place: Place, batch: Batch, worker: _Worker) -> None:
        try:
            prepared = worker.prepare(batch) if worker.prepare else batch
            if batch.groups is None or worker.collectors or batch.continues or batch.resumes:
                self._count_parts(place, worker, batch, prepared)
            else:
                self._count_groups(place, worker, batch, prepared)
        except InvalidUtf8Error as error:
            raise (batch.invalid(error.args[0]) if batch.invalid else error) from None
        except InputError as error:  # a limit of the engine or a tokenizer, which know no files
            file = getattr(self._streams[place[0]], "file", None)
            refuse = batch.refuse or (file and file.error)
            raise (refuse(str(error)) if refuse else error) from None
        if self._documents:
            if self._task.on_caller and place == (0, 0):
                batch.files = lambda: [""]  # what is in memory has rows, and no name
            self._documents.add_batch(place, batch)
        self._task.budget.check()
        with self._lock:
            self._tallies.update(batch.tallies)
            self._formats.update(batch.formats)
            if batch.skipped:
                self._skipped.append((place, batch.skipped))
        self._advance(stored if isinstance(stored := batch.file_bytes, int) else sum(stored))

    def _count_groups(self, place: Place, worker: _Worker, batch: Batch, prepared: Batch) -> None:
        """In one call, where nothing but their totals is wanted of the parts."""
        parts = Parts(batch)
        same = parts if prepared is batch else Parts(prepared)
        numbers = self._groups.enter(parts.labels, place, parts.first_documents)
        tokens = worker.counter.count_groups(
            prepared.data, same.begins, same.ends, same.string_bounds, numbers, place
        )
        sizes = parts.n_documents, parts.n_bytes, parts.file_bytes * (not self._by_row[place[0]])
        self._groups.add(numbers, GroupTotals(tokens, 0 * tokens, *sizes))

    def _count_parts(self, place: Place, worker: _Worker, batch: Batch, prepared: Batch) -> None:
        if self._task.grouped and not batch.labels:
            assert batch.offsets[0] == batch.offsets[-1], "text must not be left out of all groups"
            return
        parts = list(parts_of(batch))
        alike = parts if prepared is batch else parts_of(prepared)
        spans = (
            parts if prepared.fields is None else parts_of(replace(batch, offsets=prepared.fields))
        )
        labels, firsts = [own.label for own in parts], [own.first_document for own in parts]
        numbers = self._groups.enter(labels, place, firsts).tolist() if self._task.grouped else [0]
        for group, part, same, span in zip(numbers, parts, alike, spans, strict=True):
            strings = None if prepared.fields is None else span.ends - span.begins
            tokens = self._count_part(group, place, worker, batch, part, prepared, same, strings)
            stored = 0 if self._by_row[place[0]] else part.file_bytes
            self._groups.add_to(group, tokens, 0, part.n_documents, part.n_bytes, stored)

    def _count_part(
        self,
        group: int,
        place: Place,
        worker: _Worker,
        batch: Batch,
        part: Part,
        prepared: Batch,
        same: Part,
        strings: Ints | None,
    ) -> int:
        """`same` is `part` as the engine takes it: they differ where a library has tokenised."""
        keep = any(own.wants_tokens(group, place) for own in worker.collectors)
        n_tokens, codes, tokens, types, spellings, sizes, by_string = worker.counter.count(
            prepared.data, same.begins, same.ends, same.document_ends,
            same.continues, group, place, keep, batch.resumes and part.first_document == 0,
        )  # fmt: skip
        fields = _field_tokens(strings, by_string, tokens) if self._task.ngram > 1 else tokens[:0]
        for collector in worker.collectors:
            collector.add(Counted(
                group, place, batch.data, part.begins, part.ends, part.n_bytes,
                part.continues, keep, codes, tokens, types, spellings, sizes, fields,
                batch, part, self._task.tokenizer.reads_text,
            ))  # fmt: skip
        return n_tokens

    def _merge(self, order: Ints | None) -> Outcome:
        task, skipped = self._task, tuple(message for _, message in sorted(self._skipped))
        notes = Notes.joined([Notes((), skipped, self._tallies, self._formats)])
        if self._groups:
            self._merger.add_parts(np.array([len(self._groups) - 1]), _AFTER_ALL, np.array([0]))
        labels, totals = self._groups.labels, self._groups.totals
        totals = totals._replace(bytes=totals.bytes * task.tokenizer.reads_text)
        stack = StackedCounts(task.tokenizer.info, labels, totals, notes, [], task.documents)
        spellings = task.tokenizer.spellings
        counts = finish(self._merger, stack, spellings, task.budget, self._spill, order)
        return Outcome(counts, notes)
