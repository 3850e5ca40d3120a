"""One pass of the engine over streams of text."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lexcount import _core
from lexcount.counting.documents import DocumentLog, Documents
from lexcount.counting.finishing import finish, new_merger
from lexcount.counting.ledger import Ledger, Prefix
from lexcount.counting.parts import Part, parts_of
from lexcount.counting.relay import Relay
from lexcount.counting.scheduler import Place, Scheduler
from lexcount.counting.sequence import EXCERPT_BYTES, excerpt_of, ordered_text
from lexcount.counting.task import Outcome, Task, total_size
from lexcount.data.groups import Labelled
from lexcount.errors import InputError, InvalidUtf8Error
from lexcount.parallel import for_each
from lexcount.sources.batch import Batch, Job, Stream
from lexcount.storage.notes import tally_notes
from lexcount.storage.spill import SpillSpace
from lexcount.storage.stack import Stack, Totals

_SMALLEST_SHARE = 256 << 10
_AFTER_ALL = int(np.iinfo(np.int64).max)  # an empty part there tells the merger of the last group


def run_pass(streams: Sequence[Stream], task: Task) -> Outcome:
    spill = SpillSpace(task.budget.spill_folder)
    with spill.in_use():
        return _Pass(streams, task, spill).run()


class _Pass:
    def __init__(self, streams: Sequence[Stream], task: Task, spill: SpillSpace) -> None:
        self._streams, self._task, self._spill = streams, task, spill
        budget, self._size = task.budget, total_size(streams)
        chunk_bytes, jobs = budget.chunk_bytes, budget.threads
        if self._size is not None:
            # Even a book is shared among threads, which matters where a library or ICU is slow.
            chunk_bytes = min(chunk_bytes, max(self._size // (4 * budget.threads), _SMALLEST_SHARE))
            jobs = 1 + 2 * self._size // chunk_bytes  # compressed text is more than its size
        opens = [partial(stream.jobs, task.tokenizer.find_cut, chunk_bytes) for stream in streams]
        self._scheduler = Scheduler(opens, min(budget.threads, jobs), apart=task.documents)
        # Some of a file's rows have no size as stored.
        self._by_row = [hasattr(s, "file") and bool(s.file.group_field) for s in streams]
        self._merger = new_merger(budget, spill)
        self._lexicon = _core.Lexicon(budget.kernel)
        self._counters: list[_core.Counter] = []
        self._lock = threading.Lock()
        self._ledgers: dict[str | None, Ledger] = {}
        self._documents = DocumentLog(budget, spill)
        self._nothing_kept: Prefix[Any] = Prefix(0)
        self._tallies: Counter[str] = Counter()
        self._read = 0
        if not task.grouped:
            self._ledger_of(None, ((0, 0), 0))

    def run(self) -> Outcome:
        task, notes = self._task, self._count_all()
        counts = self._finish(notes)
        texts = {
            label: ordered_text(self._ledgers[label], own, task.tokenizer, self._lexicon, task.keep)
            for label, own in (counts if task.keep else {}).items()
        }
        return Outcome(counts, notes, texts)

    def _count_all(self) -> tuple[str, ...]:
        relay = Relay(self._new_counter) if self._task.documents else None
        deal = self._scheduler.feed if self._task.on_caller else self._scheduler.run
        deal(partial(self._new_worker, relay))
        for_each(_core.Counter.flush, self._counters, self._task.budget.threads)
        del relay
        self._counters.clear()  # the merge needs their memory
        return tally_notes(self._tallies)

    def _new_counter(self) -> _core.Counter:
        task, budget = self._task, self._task.budget
        sizes = budget.cache_bytes, budget.window_bytes
        counter = _core.Counter(
            budget.kernel,
            task.tokenizer.engine,
            self._merger,
            self._lexicon,
            *sizes,
            task.documents,
        )
        self._counters.append(counter)
        return counter

    def _new_worker(self, relay: Relay | None) -> Callable[[Place, Job], None]:
        own: list[_core.Counter] = []

        def alone(place: Place, job: Job) -> None:
            if not own:
                own.append(self._new_counter())
            self._count(place, job(), own[0])

        def in_relay(place: Place, job: Job) -> None:
            assert relay is not None
            try:
                batch = job()
                with relay.counter_for(place, batch.continues) as counter:
                    self._count(place, batch, counter)
            except BaseException:
                relay.abandon(place)
                raise

        return in_relay if relay else alone

    def _count(self, place: Place, batch: Batch, counter: _core.Counter) -> None:
        prepare = self._task.tokenizer.prepare
        parts = list(parts_of(batch))
        try:
            prepared = prepare(batch) if prepare else batch
            for part, same in zip(parts, parts_of(prepared) if prepare else parts, strict=True):
                if part.label is not None or not self._task.grouped:
                    self._count_part(place, counter, batch, part, prepared, same)
        except InvalidUtf8Error as error:
            raise (batch.invalid(error.args[0]) if batch.invalid else error) from None
        except InputError as error:  # a limit of the engine or a tokenizer, which know no files
            file = getattr(self._streams[place[0]], "file", None)
            raise (file.error(str(error)) if file else error) from None
        self._task.budget.check()
        with self._lock:
            self._tallies.update(batch.tallies)
            self._read += stored if isinstance(stored := batch.file_bytes, int) else sum(stored)
            if self._task.progress:
                self._task.progress(self._read, self._size)

    def _count_part(
        self,
        place: Place,
        counter: _core.Counter,
        batch: Batch,
        part: Part,
        prepared: Batch,
        same: Part,
    ) -> None:
        """`same` is `part` as the engine takes it: they differ where a library has tokenised."""
        ledger = self._ledger_of(part.label, (place, part.first_document))
        keep = ledger.sequence.wants(place)
        n_tokens, sequence, tokens, types = counter.count(
            prepared.data, same.begins, same.ends, same.document_ends,
            same.continues, ledger.number, place, keep,
        )  # fmt: skip
        documents = Documents(tokens, types, part.continues)
        quote = keep and self._task.tokenizer.info.unit != "ids" and ledger.excerpt.wants(place)
        excerpt = excerpt_of(batch, part) if quote else b""
        with self._lock:
            ledger.n_tokens += n_tokens
            ledger.n_documents += part.n_documents
            ledger.n_bytes += part.n_bytes
            ledger.n_file_bytes += 0 if self._by_row[place[0]] else part.file_bytes
            if self._task.documents:
                self._documents.add(ledger.number, place, documents)
            if quote:
                ledger.excerpt.add(place, len(excerpt), excerpt)
            if keep:
                ledger.sequence.add(place, n_tokens, (sequence, documents))
        if self._task.stop_when_kept and ledger.sequence.end:
            self._scheduler.end_at(ledger.sequence.end)

    def _ledger_of(self, label: str | None, seen: tuple[Place, int]) -> Ledger:
        with self._lock:
            if (ledger := self._ledgers.get(label)) is None:
                ledger = Ledger(len(self._ledgers), seen, self._nothing_kept, self._nothing_kept)
                if keep := self._task.keep:
                    ledger.sequence, ledger.excerpt = Prefix(keep), Prefix(EXCERPT_BYTES)
                self._ledgers[label] = ledger
            elif seen < ledger.first_seen:
                ledger.first_seen = seen
            return ledger

    def _finish(self, notes: tuple[str, ...]) -> Labelled:
        task, ledgers = self._task, self._ledgers
        if ledgers:
            self._merger.add_part(len(ledgers) - 1, _AFTER_ALL, 0)
        is_text = task.tokenizer.info.unit != "ids"
        totals = [
            Totals(label, own.n_tokens, 0, own.n_documents, own.n_bytes * is_text, own.n_file_bytes)
            for label, own in ledgers.items()
        ]
        figures = self._documents.finish(totals) if task.documents else None
        stack = Stack(task.tokenizer.info, totals, notes, [], task.documents, figures)
        counts = finish(self._merger, stack, task.tokenizer.spellings, task.budget, self._spill)
        return {
            label: counts[label] for label in sorted(ledgers, key=lambda k: ledgers[k].first_seen)
        }
