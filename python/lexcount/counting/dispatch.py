"""Counting a list of sources, among which there may be saved counts."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby

from lexcount.counting.long_documents import count_here
from lexcount.counting.task import Outcome, Task
from lexcount.data.notes import Notes
from lexcount.errors import InputError, UsageError, keyword
from lexcount.sources import Plan
from lexcount.sources.batch import Stream
from lexcount.sources.file import File
from lexcount.sources.streams import FileStream
from lexcount.storage.stacked import StackedCounts


def saved_file(stream: Stream) -> File | None:
    """The stream's file, if that holds saved counts and not text."""
    if not isinstance(stream, FileStream):
        return None
    if stream.file.size is None or stream.file.format != "parquet":
        return None
    from lexcount.storage.loading import holds_counts

    try:
        return stream.file if holds_counts(stream.file.path) else None
    except InputError:
        if stream.file.options.skips:  # reading will list it
            return None
        raise


def count_plan(plan: Plan, task: Task, tokenizer_given: bool) -> Outcome:
    """Saved counts have lost their order, so with any of them the outcome has no order."""
    return _count_plan(plan, task, tokenizer_given).pruned(task.pruned)


def _count_plan(plan: Plan, task: Task, tokenizer_given: bool) -> Outcome:
    if plan.options.format == "counts":
        if task.ngram > 1:
            raise UsageError(f"{keyword('ngram')} needs text, and a frequency list has no order")
        from lexcount.counting.frequency_lists import merge_lists

        outcome = merge_lists(plan.streams, task, tokenizer_given)
        return outcome.with_notes(Notes.joined([plan.notes, outcome.notes]))
    sources, strays = [(saved_file(stream), stream) for stream in plan.streams], []
    task = replace(task, skips_damage=plan.options.skips)
    if not all(file for file, _ in sources):
        # Counts that lie in a folder of text are likely its own, and would double every figure.
        strays = [f"{f.name}: saved counts among text" for f, _ in sources if f and not f.named]
        sources = [(file, stream) for file, stream in sources if file is None or file.named]
    if any(file for file, _ in sources):
        outcome = _with_saved(sources, task, tokenizer_given)
    else:
        outcome = _count([stream for _, stream in sources], task)
        plan.require_text(outcome.notes)
    return outcome.with_notes(
        Notes.joined([plan.notes, Notes(skipped=tuple(strays)), outcome.notes])
    )


def _count(streams: list[Stream], task: Task) -> Outcome:
    if task.skips_damage:
        from lexcount.counting.skipping import count_past_damage

        return count_past_damage(streams, partial(_count, task=replace(task, skips_damage=False)))
    if task.sharding is None:
        return count_here(streams, task)
    from lexcount.counting.distributed.sharded import count_in_shards

    return count_in_shards(streams, task, task.sharding)


def _with_saved(
    sources: list[tuple[File | None, Stream]], task: Task, tokenizer_given: bool
) -> Outcome:
    from lexcount.counting.merging import merge_in_order
    from lexcount.counting.saved import as_source, collect, open_counts

    budget = task.budget if all(file for file, _ in sources) else task.budget.halved()

    def parts() -> Generator[StackedCounts]:
        for is_text, run in groupby(sources, lambda source: source[0] is None):
            files, streams = zip(*run, strict=True)
            if is_text:
                whole = replace(task, budget=budget, keep=0, pruned=None)
                yield _count(list(streams), whole).stack(task)
            for file in filter(None, files):
                with open_counts(file.path, budget) as stack:
                    yield as_source(stack, file, task, tokenizer_given)

    with closing(parts()) as stacks:
        return (
            collect(next(stacks), budget) if len(sources) == 1 else merge_in_order(stacks, budget)
        )
