"""Counts from frequency lists, which have the totals of a text and nothing of its order."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

import numpy as np

from lexcount.counting.merging import merge_in_order
from lexcount.counting.task import Outcome, Task
from lexcount.data.counts import FREQUENCY_LIST
from lexcount.data.group_columns import GroupTotals
from lexcount.data.notes import Notes
from lexcount.data.table import FrequencyTable
from lexcount.errors import InputError, UsageError, keyword
from lexcount.sources.batch import Stream
from lexcount.sources.content import open_content
from lexcount.sources.damage import is_damage
from lexcount.sources.file import File
from lexcount.sources.formats.frequency_lists import read_rows
from lexcount.storage.stacked import StackedCounts, batches_of

MAX_TOKENS = 10**18


def merge_lists(streams: Sequence[Stream], task: Task, tokenizer_given: bool) -> Outcome:
    if tokenizer_given or task.documents or task.sharding:
        raise UsageError(
            "a frequency list is taken as it is, with its own types and no documents; leave out "
            f"{keyword('tokenizer')}, {keyword('keep_case')}, {keyword('documents')}, "
            f"{keyword('checkpoint')} and {keyword('cluster')}"
        )
    with closing(_parts(streams, task)) as parts:
        return merge_in_order(parts, task.budget)


def _parts(streams: Sequence[Stream], task: Task) -> Generator[StackedCounts]:
    total = 0
    for stream in streams:
        file: File = stream.file  # type: ignore[attr-defined]
        if keys := file.selection._replace(id_field=None).keys:
            raise UsageError(f"{file.name} is a frequency list, so it has no field {keys[0]!r}")
        try:
            # Nothing of a damaged file may be counted, so one that may be skipped is read first.
            parts = list(_parts_of(file)) if file.options.skips else _parts_of(file)
        except InputError as error:
            if not is_damage(error, file) or len(streams) == 1:
                raise
            parts = [_part(file, Notes(damaged=(str(error),)))]
        for part in parts:
            if (total := total + part.totals.tokens.item()) > MAX_TOKENS:
                raise file.error("the counts add up to more than the limit of 10^18")
            yield part


def _parts_of(file: File) -> Iterator[StackedCounts]:
    with open_content(file, 1 << 22) as content:
        for types, counts in read_rows(content):
            # Positions only keep the list's order among equal counts.
            table = FrequencyTable(counts, np.arange(len(counts)), types)
            tokens = (
                int(counts.sum()) if counts.sum(dtype=float) < 2 * MAX_TOKENS else 2 * MAX_TOKENS
            )
            totals = GroupTotals.of_rows([tokens, len(counts), 0, 0, 0])
            yield StackedCounts(FREQUENCY_LIST, [file.label], totals, Notes(), batches_of([table]))
        notes = Notes(tallies=dict(content.take_tallies()), formats={"counts": 1})
        yield _part(file, notes, 1, content.stored.progress())


def _part(file: File, notes: Notes, documents: int = 0, stored: int = 0) -> StackedCounts:
    totals = GroupTotals.of_rows([0, 0, documents, 0, stored])
    return StackedCounts(FREQUENCY_LIST, [file.label], totals, notes, [])
