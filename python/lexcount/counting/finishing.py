"""From a merger that holds all partial counts to each group's table."""

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from lexcount import _core
from lexcount.counting.budget import Budget
from lexcount.counting.threads import for_each
from lexcount.storage.spill import SpillSpace, map_file
from lexcount.table import Ints, Strings, Table


def new_merger(budget: Budget, spill: SpillSpace) -> _core.Merger:
    return _core.Merger(
        budget.kernel, budget.held_bytes, budget.working_bytes, spill.new_descriptor
    )


def finish(
    merger: _core.Merger, budget: Budget, spill: SpillSpace, with_documents: bool
) -> list[Table]:
    """Tables by group number. One too large for the budget is a map of a file."""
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
        for_each(partial(_write_to_memory, merger, block), ranges, threads)
    else:
        file = spill.new_file()
        file.truncate(layout.size)
        for_each(lambda number: merger.write_to_file(number, file.fileno()), ranges, threads)
        block, release = map_file(file)
    block.flags.writeable = False

    def column(start: int, extra: int = 0) -> Ints:
        return block[start : start + 8 * (layout.rows + extra)].view(np.int64)

    whole = Table(
        column(layout.counts),
        column(layout.first_positions),
        Strings(block[layout.spellings :], column(layout.offsets, 1)),
        None,
        column(layout.documents) if with_documents else None,
        release,
    )
    return [whole.rows(*rows) for rows in pairwise(accumulate(merger.rows_by_group(), initial=0))]


def _write_to_memory(merger: _core.Merger, block: np.ndarray, number: int) -> None:
    merger.write_to_memory(number, block)


def with_ids(table: Table, spellings_by_id: Strings | None) -> Table:
    """The engine spells a model's token as its id; this gives it both."""
    data, offsets = table.spellings
    ids = data[offsets[0] : offsets[-1]].view("<u4").astype(np.int64)
    spellings = Strings.empty(len(ids)) if spellings_by_id is None else spellings_by_id.take(ids)
    return replace(table, ids=ids, spellings=spellings)
