"""From a merger that holds all partial counts to each group's `Counts`."""

from dataclasses import replace

import numpy as np

from lexcount import _core
from lexcount.counting.budget import MIB, Budget
from lexcount.data.groups import Labelled
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.machine import return_freed_memory
from lexcount.parallel import for_each
from lexcount.storage.columns import Columns, gather
from lexcount.storage.spill import SpillSpace, map_file, release_pages
from lexcount.storage.stack import Stack, batches_of, divide

_MOST_KEPT_FOR_REUSE = 64 * MIB
_WORTH_RETURNING = 4 * MIB


def new_merger(budget: Budget, spill: SpillSpace) -> _core.Merger:
    _core.limit_spare_pages(min(_MOST_KEPT_FOR_REUSE, budget.table_bytes // 8))
    return _core.Merger(
        budget.kernel, budget.held_bytes, budget.working_bytes, spill.new_descriptor
    )


def finish(
    merger: _core.Merger, stack: Stack, spellings: Strings | None, budget: Budget, spill: SpillSpace
) -> Labelled:
    """`stack` has all but the rows, with its totals by group number; `spellings` is by token id."""
    whole = _ranked(merger, budget, spill, stack.has_document_frequencies)
    sizes = merger.rows_by_group()
    if budget.process_cap and (spill.used or whole.frequencies.nbytes > _WORTH_RETURNING):
        return_freed_memory()
    if stack.has_ids:
        batches = (_with_ids(rows, spellings) for rows in batches_of([whole]))
        columns = Columns(budget.table_bytes, spill)
        whole = gather(batches, columns, True, stack.has_document_frequencies)
    return stack.with_tables(divide(whole, sizes))


def _ranked(
    merger: _core.Merger, budget: Budget, spill: SpillSpace, with_documents: bool
) -> FrequencyTable:
    """All groups' rows. If they are too many for the budget, they are a map of a file."""
    merger.seal()
    threads = min(budget.threads, merger.ranges())  # a small table is done before a thread starts
    steps = min(merger.BINS, 4 * merger.ranges())

    def combine(step: int) -> None:
        for number in range(step, merger.BINS, steps):
            merger.combine(number)

    for_each(combine, range(steps), threads)
    layout = merger.lay_out(with_documents)
    ranges = range(merger.ranges())
    if layout.size <= budget.table_bytes:
        block, release = np.zeros(layout.size, np.uint8), None
        for_each(lambda number: merger.write_to_memory(number, block), ranges, threads)
    else:
        file = spill.new_file()
        file.truncate(layout.size)
        for_each(lambda number: merger.write_to_file(number, file.fileno()), ranges, threads)
        block, release = map_file(file), release_pages
    block.flags.writeable = False

    def column(start: int, extra: int = 0) -> Ints:
        return block[start : start + 8 * (layout.rows + extra)].view(np.int64)

    return FrequencyTable(
        column(layout.counts),
        column(layout.first_positions),
        Strings(block[layout.spellings :], column(layout.offsets, 1)),
        None,
        column(layout.documents) if with_documents else None,
        release,
    )


def _with_ids(rows: FrequencyTable, spellings_by_id: Strings | None) -> FrequencyTable:
    """The engine spells a model's token as its id; this gives it both."""
    ids = rows.spellings.data.view("<u4").astype(np.int64)
    spellings = Strings.empty(len(ids)) if spellings_by_id is None else spellings_by_id.take(ids)
    return replace(rows, ids=ids, spellings=spellings)
