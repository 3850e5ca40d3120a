"""From a merger that has all its records to the table in rank order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.counting.budget import MIB, Budget
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.parallel import for_each
from lexcount.storage.spill import SpillSpace, map_file, release_pages

_WORTH_DEFERRING = 32 * MIB
_READ_ONCE = ContextVar("read once", default=False)


@contextmanager
def reading_once(wanted: bool = True) -> Iterator[None]:
    """For a caller that only saves the counts made in this block, and looks at their top rows.

    A large table is then sorted a range of ranks at a time as it is saved, and never laid out
    whole. Its partial counts, which a finished table frees, stay in memory for as long as it does.
    """
    token = _READ_ONCE.set(wanted)
    try:
        yield
    finally:
        _READ_ONCE.reset(token)


def ranked(
    merger: _core.Merger,
    budget: Budget,
    spill: SpillSpace,
    with_documents: bool,
    may_defer: bool = False,
) -> FrequencyTable:
    """All groups' rows. If they are too many for the budget, they are a map of a file."""
    merger.seal()
    steps = min(merger.BINS, 4 * merger.ranges())

    def combine(step: int) -> None:
        for number in range(step, merger.BINS, steps):
            merger.combine(number)

    # A small table is done before a thread starts.
    for_each(combine, range(steps), min(budget.threads, merger.ranges()))
    layout = merger.lay_out(with_documents)
    is_large = layout.size > min(_WORTH_DEFERRING, budget.table_bytes)
    if may_defer and is_large and not with_documents and _READ_ONCE.get():
        return _Deferred(merger, layout, budget, spill)
    return _written(merger, layout, budget, spill, with_documents)


def _written(
    merger: _core.Merger,
    layout: _core.TableLayout,
    budget: Budget,
    spill: SpillSpace,
    with_documents: bool = False,
) -> FrequencyTable:
    ranges = range(merger.ranges())
    if layout.size <= budget.table_bytes:
        block = np.zeros(layout.size, np.uint8)
        for_each(lambda number: merger.write_to_memory(number, block), ranges, budget.threads)
        return _table(block, layout, with_documents)
    file = spill.new_file()
    file.truncate(layout.size)
    for_each(lambda number: merger.write_to_file(number, file.fileno()), ranges, budget.threads)
    return _table(map_file(file), layout, with_documents, release_pages)


def _table(
    block: NDArray[np.uint8],
    layout: _core.TableLayout,
    with_documents: bool = False,
    release: Callable[[], None] | None = None,
) -> FrequencyTable:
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


class _Deferred(FrequencyTable):
    """Its length, its first rows and its `stretches` come from the merger. All else lays it out."""

    def __init__(
        self, merger: _core.Merger, layout: _core.TableLayout, budget: Budget, spill: SpillSpace
    ) -> None:
        self._merger, self._layout, self._budget, self._spill = merger, layout, budget, spill
        spill.keep_open_for(self)

    def __len__(self) -> int:
        return self._layout.rows

    @cached_property
    def _whole(self) -> FrequencyTable:
        with self._spill.in_use():
            return _written(self._merger, self._layout, self._budget, self._spill)

    frequencies: Any = property(attrgetter("_whole.frequencies"))
    first_positions: Any = property(attrgetter("_whole.first_positions"))
    spellings: Any = property(attrgetter("_whole.spellings"))
    release = staticmethod(release_pages)

    def stretches(self) -> Iterator[FrequencyTable]:
        if "_whole" in vars(self):  # which has emptied the merger
            yield self._whole
            return
        for number in range(self._merger.ranges()):
            with self._spill.explaining():
                block, layout = self._merger.range_alone(number)
            yield _table(block, layout)

    def rows(self, start: int, stop: int) -> FrequencyTable:
        head = self._whole if start else next(self.stretches())
        return (head if stop <= len(head) else self._whole).rows(start, stop)
