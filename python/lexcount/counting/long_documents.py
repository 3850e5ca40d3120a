"""Figures by document for large text files.

The engine keeps a document on one thread and all its types in memory. A file that is one document
needs neither: its own counts say all there is to know of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from lexcount.counting.merging import merge_in_order
from lexcount.counting.one_pass import run_pass
from lexcount.counting.task import Outcome, Task, resumed_at, total_size
from lexcount.data.counts import Counts
from lexcount.errors import InputError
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
    """`run_pass`, but for long documents."""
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


def _one_document(stream: Stream, task: Task) -> Outcome:
    outcome = run_pass([stream], replace(task, documents=False))
    return replace(outcome, counts={k: _as_document(own) for k, own in outcome.counts.items()})


def _as_document(counts: Counts) -> Counts:
    once = np.broadcast_to(np.int64(1), counts.n_types)
    return replace(
        counts,
        table=replace(counts.table, document_frequencies=once),
        document_tokens=np.full(counts.n_documents, counts.n_tokens),  # none if it was skipped
        document_types=np.full(counts.n_documents, counts.n_types),
    )
