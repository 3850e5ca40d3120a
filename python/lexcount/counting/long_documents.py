"""Figures by document for large text files.

The engine keeps a document on one thread and all its types in memory. A file that is one document
needs neither: its own counts say all there is to know of it.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from lexcount import _core
from lexcount.counting.documents import names_of
from lexcount.counting.merging import merge_in_order
from lexcount.counting.one_pass import run_pass
from lexcount.counting.task import Outcome, Task, resumed_at, total_size
from lexcount.data.counts import Counts
from lexcount.data.documents import DocumentTable, Files
from lexcount.data.scores import BLOCK_BYTES, N_SUMS, sums_of
from lexcount.data.table import Ints, Strings
from lexcount.errors import InputError
from lexcount.parallel import for_each, phase
from lexcount.sources.batch import Stream
from lexcount.sources.content import open_content
from lexcount.sources.streams import FileStream
from lexcount.storage.stacked import StackedCounts


def is_one_document(stream: Stream) -> bool:
    if not isinstance(stream, FileStream) or stream.size is None or stream.file.format != "text":
        return False
    try:
        with open_content(stream.file) as content:
            return content.format == "text"
    except InputError:  # counting will report it, or get past it
        return False


def count_here(streams: Sequence[Stream], task: Task) -> Outcome:
    """`run_pass`, but for n-grams and long documents."""
    if task.ngram > 1:
        from lexcount.counting.ngrams import count_ngrams

        return count_ngrams(streams, task)
    if not task.documents or task.keep:
        return run_pass(streams, task)
    total, budget = total_size(streams), task.budget
    # A file is long if it would keep the other threads waiting, or its types might fill memory.
    long = min(
        max((total or 0) // (2 * budget.threads), budget.chunk_bytes), budget.held_bytes // 8
    )
    alone = [(s.size or 0) > long and is_one_document(s) for s in streams]
    if not any(alone):
        return run_pass(streams, task)
    if len(streams) == 1:
        return _one_document(streams[0], task)
    task = replace(task, budget=budget.halved())

    def parts() -> Iterator[StackedCounts]:
        done = 0
        for _, run in groupby(range(len(streams)), lambda i: i if alone[i] else -1):
            indices = list(run)
            own = [streams[i] for i in indices]
            with resumed_at(done, total):
                outcome = _one_document(own[0], task) if alone[indices[0]] else run_pass(own, task)
            yield outcome.stack(task)
            del outcome  # before the next is made
            done += total_size(own) or 0

    return merge_in_order(parts(), task.budget)


def _one_document(stream: Any, task: Task) -> Outcome:
    outcome = run_pass([stream], replace(task, documents=False, scores=False))
    sums = _score_sums(stream, task) if task.scores else None

    def as_document(counts: Counts) -> Counts:
        n = counts.n_documents  # none if it was skipped
        files = Files(names_of([stream.file.given_name][:n]), np.zeros(n, np.int64), n)
        figures = np.array([[counts.n_tokens, counts.n_types, counts.n_bytes, 0]], np.int64)
        documents = DocumentTable(figures, Strings.empty(1), sums, files).rows(0, n)
        once = np.broadcast_to(np.int64(1), counts.n_types)
        table = replace(counts.table, document_frequencies=once)
        return replace(counts, table=table).with_documents(documents)

    return replace(outcome, counts={k: as_document(own) for k, own in outcome.counts.items()})


def _score_sums(stream: Stream, task: Task) -> Ints:
    """Reads the file again and cuts it where a scorer would, so that threads share the blocks."""
    sums, lock, own = np.zeros((1, N_SUMS), np.int64), threading.Lock(), threading.local()

    def blocks(advance: Callable[[int], None]) -> Iterator[bytearray]:
        text = bytearray()
        for job in stream.jobs(task.tokenizer.find_cut, task.budget.chunk_bytes):
            batch = job()
            text += bytes(batch.data[batch.offsets[0] : batch.offsets[-1]])
            while len(text) > BLOCK_BYTES + 3:
                end = BLOCK_BYTES
                while end < BLOCK_BYTES + 3 and text[end] & 0xC0 == 0x80:  # inside a character
                    end += 1
                yield text[:end]
                del text[:end]
            advance(int(np.sum(batch.file_bytes)))
        yield text

    def add(block: bytearray) -> None:
        own.scorer = getattr(own, "scorer", None) or _core.Scorer(BLOCK_BYTES)
        found = sums_of(block, own.scorer)
        with lock:
            np.add(sums, found, out=sums)

    with phase("Scoring", stream.size, "bytes") as advance:
        for_each(add, blocks(advance), task.budget.threads)
    return sums
