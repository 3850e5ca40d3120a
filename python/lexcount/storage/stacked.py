"""Counts on their way to or from a file, a merge or another machine."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from lexcount.data.counts import Pruned, TokenizerInfo
from lexcount.data.documents import DocumentTable, Files
from lexcount.data.group_columns import GroupColumns, GroupTotals, shared_columns
from lexcount.data.groups import Labelled
from lexcount.data.notes import Notes
from lexcount.data.table import FrequencyTable, Ints, Strings, in_rows
from lexcount.storage.spill import Columns, SpillSpace, release_pages

# A batch has at most this many rows, and this many bytes of spellings unless it is a single row.
ROWS_AT_ONCE = 1 << 16
BYTES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class StackedCounts:
    """The tables of all groups, one after another, in batches that take no notice of groups.

    So a hundred thousand small groups cost little more than a large one, and no table need fit in
    memory. `batches` may be good for one pass only.
    """

    tokenizer: TokenizerInfo
    labels: list[str | None]
    totals: GroupTotals
    notes: Notes
    batches: Iterable[FrequencyTable]
    has_document_frequencies: bool = False
    by_document: Sequence[DocumentTable] | None = None  # for each group
    source: str = ""  # the file, if it comes from one
    files: Files | None = None  # that were read for `by_document`, even if they gave no group
    pruned: Sequence[Pruned] | None = None  # for each group; `totals` count only the rows kept

    @classmethod
    def of(cls, results: Labelled) -> StackedCounts:
        """`results` must hold a group at least, and be of one tokenizer."""
        labels, groups = [*results], [*results.values()]
        if found := shared_columns(groups):
            columns, numbers = found
            totals, batches = columns.totals.take(numbers), batches_of(columns.stretches(numbers))
            spread = columns.table.document_frequencies is not None
            return cls(columns.tokenizer, labels, totals, columns.reading, batches, spread)
        figures = [c.by_document for c in groups if c.by_document is not None]
        rule = next((replace(c.pruned, counts=(), types=()) for c in groups if c.pruned), None)
        return cls(
            groups[0].tokenizer,
            labels,
            GroupTotals.of(groups),
            groups[0].reading,
            batches_of(counts.table for counts in groups),
            all(counts.document_frequencies is not None for counts in groups),
            figures if len(figures) == len(groups) else None,
            files=figures[0].files if figures else None,
            pruned=[c.pruned or rule for c in groups] if rule else None,
        )

    @property
    def has_ids(self) -> bool:
        return bool(self.tokenizer.ids_a_row)

    @property
    def grouped(self) -> bool:
        return not self.labels or self.labels[0] is not None

    def numbered(self) -> Iterator[tuple[Ints, FrequencyTable]]:
        """Each batch, after the index in `labels` of each of its rows."""
        bounds, start = np.append(0, np.cumsum(self.totals.types)), 0
        for rows in self.batches:
            stop = start + len(rows)
            first, last = np.searchsorted(bounds, [start, stop - 1], "right")
            sizes = np.diff(np.clip(bounds[first - 1 : last + 1], start, stop))
            yield np.repeat(np.arange(first - 1, last), sizes), rows
            start = stop

    def collect(self, memory_bytes: int, spill: SpillSpace) -> Labelled:
        """Columns that outgrow `memory_bytes` go to spill files, and are mapped from there."""
        columns = Columns(memory_bytes, spill)
        n_rows = int(self.totals.types.sum())
        whole = gather(
            self.batches, columns, self.tokenizer.ids_a_row, self.has_document_frequencies, n_rows
        )
        return self.with_table(whole)

    def with_table(self, whole: FrequencyTable, order: Ints | None = None) -> Labelled:
        """`whole` has all the rows. `order` lists the groups' numbers, for another order."""
        columns = GroupColumns(whole, self.totals, self.tokenizer, self.notes)
        make = columns.view if self.grouped else columns.counts
        numbers = range(len(self.labels)) if order is None else order.tolist()
        found = dict(zip(map(self.labels.__getitem__, numbers), map(make, numbers), strict=True))
        for label, pruned in zip(self.labels, self.pruned or (), strict=False):
            found[label] = replace(found[label], pruned=pruned)
        for label, documents in zip(self.labels, self.by_document or (), strict=False):
            found[label] = found[label].with_documents(documents)
        return found


def divide(whole: FrequencyTable, sizes: Iterable[int]) -> list[FrequencyTable]:
    return [whole.rows(*rows) for rows in pairwise(accumulate(sizes, initial=0))]


def batches_of(tables: Iterable[FrequencyTable]) -> Iterator[FrequencyTable]:
    """Large tables cut and small ones joined. No batch is empty, or holds more than its rows.

    Where batches end depends on the rows alone, and not on how the tables divide them.
    """
    held: list[FrequencyTable] = []
    rows = size = 0
    for table in (stretch for whole in tables for stretch in whole.stretches()):
        offsets, start = table.spellings.offsets, 0
        most_rows = ROWS_AT_ONCE // max(table.ids_a_row // 2, 1)
        while start < len(table):
            stop = min(start + most_rows - rows, len(table))
            limit = offsets[start] + BYTES_AT_ONCE - size
            if offsets[stop] > limit:
                fitting = int(np.searchsorted(offsets[start:stop], limit, "right")) - 1
                stop = start + max(fitting, not rows)
            held.append(table if stop - start == len(table) else table.rows(start, stop))
            rows, size = rows + stop - start, size + offsets[stop] - offsets[start]
            start = stop
            if stop < len(table) or rows == most_rows or size > BYTES_AT_ONCE:
                yield _joined(held)
                held, rows, size = [], 0, 0
                if table.release:
                    release_pages()
    if held:
        yield _joined(held)


def _joined(tables: list[FrequencyTable]) -> FrequencyTable:
    def column(name: str) -> Ints | None:
        parts = [getattr(table, name) for table in tables]
        return None if any(part is None for part in parts) else np.concatenate(parts)

    return FrequencyTable(
        np.concatenate([table.frequencies for table in tables]),
        np.concatenate([table.first_positions for table in tables]),
        Strings.joined([table.spellings for table in tables]),
        column("ids"),
        column("document_frequencies"),
    )


def gather(
    batches: Iterable[FrequencyTable],
    columns: Columns,
    ids_a_row: int,
    documents: bool,
    n_rows: int = 0,
) -> FrequencyTable:
    """Batches as one table. `documents` says whether it has document frequencies.

    `n_rows` is how many rows will come, where that is known.
    """
    names = ["frequencies", "first_positions"]
    names += ["ids"] * bool(ids_a_row) + ["document_frequencies"] * documents
    for name in [*names, "offsets"] if n_rows else ():
        columns.expect(
            name, 8 * (n_rows * (ids_a_row if name == "ids" else 1) + (name == "offsets"))
        )
    columns.append("offsets", np.zeros(1, np.int64))
    size = 0
    for rows in batches:
        for name in names:
            columns.append(name, getattr(rows, name).ravel())
        data, offsets = rows.spellings
        columns.append("offsets", offsets[1:] + (size - offsets[0]))
        columns.append("data", data[offsets[0] : offsets[-1]])
        size += int(offsets[-1] - offsets[0])
    return FrequencyTable(
        spellings=Strings(columns.bytes("data"), columns.ints("offsets")),
        release=release_pages if columns.spilled else None,
        **{name: in_rows(columns.ints(name), ids_a_row * (name == "ids")) for name in names},
    )
