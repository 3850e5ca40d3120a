"""Counting a list of sources, among which there may be saved counts."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from lexcount.counting.budget import Budget
from lexcount.counting.one_pass import Outcome, Task, run_pass
from lexcount.errors import InputError
from lexcount.groups import Labelled
from lexcount.sources import Plan
from lexcount.sources.batch import Stream
from lexcount.sources.file import File
from lexcount.storage.notes import tally_notes
from lexcount.storage.spill import SpillSpace


def load_counts(path: str | os.PathLike[str], budget: Budget) -> Labelled:
    from lexcount.storage.loading import load_file

    spill = SpillSpace(budget.spill_folder)
    with spill.in_use():
        return load_file(path, budget.table_bytes, spill)


def saved_file(stream: Stream) -> File | None:
    """The stream's file, if that holds saved counts and not text."""
    file: File | None = getattr(stream, "file", None)
    if file is None or file.size is None or file.format != "parquet":
        return None
    from lexcount.storage.loading import holds_counts

    return file if holds_counts(file.path) else None


def count_plan(
    plan: Plan,
    task: Task,
    tokenizer_given: bool,
    run: Callable[[list[Stream], Task], Outcome] = run_pass,
) -> Outcome:
    """Saved counts have lost their order, so with any of them the outcome has no texts."""
    saved = [saved_file(stream) for stream in plan.streams]
    if not any(saved):
        return _with_notes(run(plan.streams, task), plan.notes)

    from lexcount.counting.merging import merge_in_order

    def parts() -> Iterator[Labelled]:
        for is_saved, pairs in groupby(zip(saved, plan.streams, strict=True), lambda p: bool(p[0])):
            files, streams = zip(*pairs, strict=True)
            if is_saved:
                yield from (_load_for(file, task, tokenizer_given) for file in files)
            else:
                yield _with_notes(run(list(streams), replace(task, keep=0)), []).counts

    counts = next(parts()) if len(saved) == 1 else merge_in_order(parts(), task.budget)
    return _with_notes(Outcome(counts), plan.notes)


def _load_for(file: File, task: Task, tokenizer_given: bool) -> Labelled:

    results = load_counts(file.path, task.budget)
    found, wanted = next(iter(results.values())).tokenizer, task.tokenizer.info
    if tokenizer_given and found.identity != wanted.identity:
        raise InputError(
            f"{file.name} was counted with {found.name} ({found.identity}), "
            f"not {wanted.name} ({wanted.identity})"
        )
    if task.documents:
        raise InputError(f"{file.name} holds saved counts, which keep no figures by document")
    if None in results and task.grouped:
        if file.label is None:
            raise InputError(f"{file.name} holds saved counts without groups; use --by file")
        return {file.label: results[None]}
    if None not in results and not task.grouped:
        raise InputError(f"{file.name} holds counts by group; read it with --by group")
    return results


def _with_notes(outcome: Outcome, planning_notes: list[str]) -> Outcome:
    notes = (*planning_notes, *tally_notes(outcome.tallies))
    if not notes:
        return outcome
    counts = {label: replace(c, notes=c.notes + notes) for label, c in outcome.counts.items()}
    texts = {
        label: replace(text, counts=replace(text.counts, notes=notes))
        for label, text in outcome.texts.items()
    }
    return Outcome(counts, texts)
