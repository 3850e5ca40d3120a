"""Counting with several tokenizers in one reading of the sources, which may be a pipe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lexcount.counting.dispatch import count_plan, saved_file
from lexcount.counting.options import interpret, reporting_bytes
from lexcount.data.groups import Labelled
from lexcount.data.notes import Notes
from lexcount.errors import InputError
from lexcount.sources import Sources, plan
from lexcount.tokenizers import Tokenizer


def count_with_each(
    sources: Sources, tokenizers: Sequence[Tokenizer], options: Mapping[str, Any]
) -> tuple[list[Labelled], Notes]:
    """`options` are the keywords of `count`, but for documents, checkpoints and clusters."""
    first, *others = tokenizers
    reading, task = interpret({**options, "tokenizer": first})
    planned = plan(sources, reading)
    if others:
        saved = [*map(saved_file, planned.streams)]
        # As in any count, saved counts that are found in a folder of text are passed over.
        for file in filter(None, saved):
            if file.named or all(saved):
                raise InputError(f"{file.name} holds saved counts; give the text itself")
    task = replace(task, budget=task.budget.divided(len(tokenizers)), also=tuple(others))
    with reporting_bytes(options.get("progress")):
        outcome = count_plan(planned, task, True)
    return [outcome.counts, *outcome.also], outcome.notes
