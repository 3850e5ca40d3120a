"""One pass of the engine over streams of text."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter

import numpy as np

from lexcount import _core
from lexcount.counting.budget import Budget
from lexcount.counting.finishing import finish, new_merger, with_ids
from lexcount.counting.ledger import Documents, Ledger, Prefix, by_document
from lexcount.counting.parts import Part, parts_of
from lexcount.counting.relay import Relay
from lexcount.counting.scheduler import Place, Scheduler
from lexcount.counting.sequence import EXCERPT_BYTES, excerpt_of, ordered_text
from lexcount.counting.threads import for_each
from lexcount.counts import Counts
from lexcount.errors import InvalidUtf8Error
from lexcount.groups import Labelled
from lexcount.sources.batch import Batch, Job, Stream
from lexcount.storage.spill import SpillSpace
from lexcount.table import Table
from lexcount.text import Text
from lexcount.tokenizers import Tokenizer

# Called with the stored bytes read so far, and their total where it is known.
Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Task:
    tokenizer: Tokenizer
    budget: Budget
    grouped: bool = False
    documents: bool = False
    keep: float = 0  # how many of each group's first tokens to keep in order
    stop_when_kept: bool = False
    on_caller: bool = False  # the streams run the caller's own code
    progress: Progress | None = None


@dataclass
class Outcome:
    counts: Labelled
    texts: dict[str | None, Text] = field(default_factory=dict)
    tallies: Counter[str] = field(default_factory=Counter)


def run_pass(streams: Sequence[Stream], task: Task) -> Outcome:
    spill = SpillSpace(task.budget.spill_folder)
    with spill.in_use():
        return _Pass(streams, task, spill).run()


class _Pass:
    def __init__(self, streams: Sequence[Stream], task: Task, spill: SpillSpace) -> None:
        self._task, self._spill = task, spill
        budget, sizes = task.budget, [stream.size for stream in streams]
        self._size = None if None in sizes else sum(filter(None, sizes))
        # A compressed file holds more text than its size says.
        jobs = budget.threads if self._size is None else 1 + 8 * self._size // budget.chunk_bytes
        opens = [partial(s.jobs, task.tokenizer.find_cut, budget.chunk_bytes) for s in streams]
        self._scheduler = Scheduler(opens, min(budget.threads, jobs))
        self._merger = new_merger(budget, spill)
        self._lexicon = _core.Lexicon(budget.kernel)
        self._counters: list[_core.Counter] = []
        self._lock = threading.Lock()
        self._ledgers: dict[str | None, Ledger] = {}
        self._tallies: Counter[str] = Counter()
        self._read = 0
        if not task.grouped:
            self._ledger_of(None, ((0, 0), 0))

    def run(self) -> Outcome:
        task = self._task
        self._count_all()
        tables = finish(self._merger, task.budget, self._spill, task.documents)
        ledgers = dict(sorted(self._ledgers.items(), key=lambda item: item[1].first_seen))
        counts = {label: self._counts(row, tables[row.number]) for label, row in ledgers.items()}
        texts = {
            label: ordered_text(ledger, counts[label], task.tokenizer, self._lexicon, task.keep)
            for label, ledger in (ledgers if task.keep else {}).items()
        }
        return Outcome(counts, texts, self._tallies)

    def _count_all(self) -> None:
        relay = Relay(self._new_counter) if self._task.documents else None
        deal = self._scheduler.feed if self._task.on_caller else self._scheduler.run
        deal(partial(self._new_worker, relay))
        if len(self._counters) > 1:
            for_each(_core.Counter.flush, self._counters, self._task.budget.threads)
        elif self._counters:
            self._counters[0].flush()
        del relay
        self._counters.clear()  # the merge needs their memory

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
        with self._lock:
            self._tallies.update(batch.tallies)
            self._read += sum(part.file_bytes for part in parts)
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
        excerpt, n_bytes = excerpt_of(batch, part) if quote else b"", part.n_bytes
        with self._lock:
            ledger.n_tokens += n_tokens
            ledger.n_documents += part.n_documents
            ledger.n_bytes += n_bytes
            ledger.n_file_bytes += part.file_bytes
            if self._task.documents:
                ledger.documents.append((place, documents))
            if quote:
                ledger.excerpt.add(place, len(excerpt), excerpt)
            if keep:
                ledger.sequence.add(place, n_tokens, (sequence, documents))
        if self._task.stop_when_kept and ledger.sequence.end:
            self._scheduler.end_at(ledger.sequence.end)

    def _ledger_of(self, label: str | None, seen: tuple[Place, int]) -> Ledger:
        with self._lock:
            if (ledger := self._ledgers.get(label)) is None:
                ledger = Ledger(
                    len(self._ledgers), seen, Prefix(self._task.keep), Prefix(EXCERPT_BYTES)
                )
                self._ledgers[label] = ledger
                self._merger.add_part(ledger.number, _AFTER_ALL, 0)
            ledger.first_seen = min(ledger.first_seen, seen)
            return ledger

    def _counts(self, ledger: Ledger, table: Table) -> Counts:
        tokenizer = self._task.tokenizer
        if tokenizer.info.unit in ("model", "ids"):
            table = with_ids(table, tokenizer.spellings)
        n_bytes = 0 if tokenizer.info.unit == "ids" else ledger.n_bytes
        counts = Counts(
            table, tokenizer.info, ledger.n_tokens, ledger.n_documents, n_bytes, ledger.n_file_bytes
        )
        if not self._task.documents:
            return counts
        batches = [documents for _, documents in sorted(ledger.documents, key=itemgetter(0))]
        tokens, types = by_document(batches, "tokens"), by_document(batches, "types")
        return replace(counts, document_tokens=tokens, document_types=types)


_AFTER_ALL = int(np.iinfo(np.int64).max)  # an empty part there gives even an empty group a table
