"""The counts of all groups as columns, of which each group's `Counts` is a small view.

A million groups then cost a million small objects, and sums, saving and merging never visit them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from lexcount.data.counts import Counts, TokenizerInfo
from lexcount.data.notes import Notes
from lexcount.data.table import FrequencyTable, Ints


class GroupTotals(NamedTuple):
    """Each column has an entry for each group."""

    tokens: Ints
    types: Ints  # the rows that its table has
    documents: Ints
    bytes: Ints
    file_bytes: Ints

    @classmethod
    def of_rows(cls, rows: Any) -> GroupTotals:
        """From the five numbers of each group."""
        return cls(*np.array(rows, np.int64).reshape(-1, len(cls._fields)).T)

    @classmethod
    def of(cls, groups: Collection[Counts]) -> GroupTotals:
        if found := shared_columns(groups):
            return found[0].totals.take(found[1])
        return cls.of_rows(
            [(c.n_tokens, len(c), c.n_documents, c.n_bytes, c.n_file_bytes) for c in groups]
        )

    def take(self, numbers: Ints) -> GroupTotals:
        return GroupTotals(*(column[numbers] for column in self))


@dataclass(frozen=True, eq=False)
class GroupColumns:
    table: FrequencyTable  # one group's rows after another's
    totals: GroupTotals
    tokenizer: TokenizerInfo
    reading: Notes

    @cached_property
    def _starts(self) -> Ints:
        return np.append(0, np.cumsum(self.totals.types))

    def rows(self, first: int, stop: int) -> FrequencyTable:
        """Those of consecutive groups."""
        if stop - first == len(self.totals.types):
            return self.table
        return self.table.rows(self._starts.item(first), self._starts.item(stop))

    def stretches(self, numbers: Ints) -> Iterator[FrequencyTable]:
        """The rows of these groups, in as few pieces as their order allows."""
        breaks = np.flatnonzero(np.diff(numbers) != 1)
        firsts, lasts = numbers[np.append(0, breaks + 1)], numbers[np.append(breaks, -1)]
        return map(self.rows, firsts, lasts + 1)

    def counts(self, number: int) -> Counts:
        tokens, _, documents, size, stored = (column.item(number) for column in self.totals)
        table = self.rows(number, number + 1)
        return Counts(table, self.tokenizer, tokens, documents, size, stored, reading=self.reading)

    def view(self, number: int) -> Counts:
        view = object.__new__(_View)
        _set(view, "_columns", self)
        _set(view, "_number", number)
        return view


_set = object.__setattr__  # a `Counts` is frozen


def _total(name: str) -> Any:
    column: Callable[[_View], Ints] = attrgetter(f"_columns.totals.{name}")
    return property(lambda view: column(view).item(view._number))


class _View(Counts):
    """Makes its table when that is first wanted. A copy of it is a plain `Counts`."""

    _columns: GroupColumns
    _number: int

    def __new__(cls, *given: Any, **named: Any) -> Any:
        return Counts(*given, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, tuple(getattr(self, field.name) for field in fields(Counts))

    table: Any = cached_property(lambda view: view._columns.rows(view._number, view._number + 1))
    tokenizer: Any = property(attrgetter("_columns.tokenizer"))
    reading: Any = property(attrgetter("_columns.reading"))
    n_tokens, n_types, n_documents, n_bytes, n_file_bytes = map(_total, GroupTotals._fields)


def shared_columns(groups: Collection[Counts]) -> tuple[GroupColumns, Ints] | None:
    """If all are views of the same columns: those, and the number of each there."""
    if set(map(type, groups)) != {_View}:
        return None
    columns, *others = set(map(attrgetter("_columns"), groups))
    numbers = np.fromiter(map(attrgetter("_number"), groups), np.int64, len(groups))
    return None if others else (columns, numbers)


def for_one_use(counts: Counts) -> Counts:
    """Going through a million groups in this way leaves none of their tables behind."""
    return counts._columns.counts(counts._number) if isinstance(counts, _View) else counts
