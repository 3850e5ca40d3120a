"""Adding up counts that were made apart."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lexcount import _core
from lexcount.counting.budget import Budget
from lexcount.counting.finishing import finish, new_merger, with_ids
from lexcount.counting.threads import for_each
from lexcount.counts import Counts, TokenizerInfo
from lexcount.errors import InputError
from lexcount.groups import Labelled
from lexcount.storage.notes import merged_notes
from lexcount.storage.spill import SpillSpace
from lexcount.table import BATCH_ROWS, Strings, Table


def merge_in_order(parts: Iterable[Labelled], budget: Budget) -> Labelled:
    """What one pass over the parts' texts would give. Each part is let go once it is taken in."""
    spill = SpillSpace(budget.spill_folder)
    with spill.in_use():
        merger = new_merger(budget, spill)
        numbers: dict[str | None, int] = {}
        totals: list[list[Counts]] = []
        spellings, notes = _Spellings(), []
        for index, part in enumerate(parts):
            for label, counts in part.items():
                if totals:
                    check_same_tokenizer(totals[0][0].tokenizer, counts.tokenizer)
                if (number := numbers.setdefault(label, len(numbers))) == len(totals):
                    totals.append([])
                _take_in(merger, number, index, counts, budget.threads)
                spellings.learn(counts)
                totals[number].append(replace(counts, table=_no_rows(counts.table)))
            notes += [counts.notes for counts in list(part.values())[:1]]
        if None in numbers and len(numbers) > 1:
            raise InputError("counts by group cannot be merged with counts that have no groups")
        tables = [counts.table for group in totals for counts in group]
        with_documents = all(table.document_frequencies is not None for table in tables)
        merged = finish(merger, budget, spill, with_documents)
    by_id, all_notes = spellings.by_id(), merged_notes(notes)
    return {
        label: _total(totals[number], merged[number], by_id, all_notes)
        for label, number in numbers.items()
    }


def check_same_tokenizer(first: TokenizerInfo, other: TokenizerInfo) -> None:
    if first.identity != other.identity:
        raise InputError(
            f"counts by different tokenizers cannot be merged: {first.name} ({first.identity}) "
            f"and {other.name} ({other.identity})"
        )


def _take_in(merger: _core.Merger, group: int, part: int, counts: Counts, threads: int) -> None:
    def add(start: int) -> None:
        rows = counts.table.rows(start, start + BATCH_ROWS)
        keys = rows.spellings
        if rows.ids is not None:
            keys = Strings(rows.ids.astype("<u4").view(np.uint8), 4 * np.arange(len(rows) + 1))
        merger.add_rows(
            group, part, *keys, rows.frequencies, rows.first_positions, rows.document_frequencies
        )
        if rows.release:
            rows.release()

    merger.add_part(group, part, counts.n_tokens)
    for_each(add, range(0, counts.n_types, BATCH_ROWS), threads)


def _no_rows(table: Table) -> Table:
    """An empty table with the same columns, which keeps none of the old one alive."""
    none = np.zeros(0, np.int64)
    optional = (None if c is None else none for c in (table.ids, table.document_frequencies))
    return Table(none, none, Strings.empty(0), *optional)  # type: ignore[arg-type]


class _Spellings:
    """A model's tokens by id, as far as the parts show them."""

    def __init__(self) -> None:
        self._tokens: list[bytes] = []
        self._known = np.zeros(0, bool)

    def learn(self, counts: Counts) -> None:
        if counts.tokenizer.unit != "model" or counts.ids is None:
            return
        missing = max(0, int(counts.ids.max(initial=-1)) + 1 - len(self._tokens))
        self._tokens += [b""] * missing
        self._known = np.pad(self._known, (0, missing))
        rows = np.flatnonzero(~self._known[counts.ids])
        ids = counts.ids[rows]
        self._known[ids] = True
        for token, spelling in zip(
            ids.tolist(), counts.table.spellings.take(rows).to_list(), strict=True
        ):
            self._tokens[token] = spelling

    def by_id(self) -> Strings | None:
        return Strings.of(self._tokens) if self._tokens else None


def _total(
    parts: Sequence[Counts], table: Table, spellings: Strings | None, notes: tuple[str, ...]
) -> Counts:
    def joined(name: str) -> np.ndarray | None:
        columns = [getattr(part, name) for part in parts]
        return None if any(column is None for column in columns) else np.concatenate(columns)

    return Counts(
        table if parts[0].ids is None else with_ids(table, spellings),
        parts[0].tokenizer,
        sum(part.n_tokens for part in parts),
        sum(part.n_documents for part in parts),
        sum(part.n_bytes for part in parts),
        sum(part.n_file_bytes for part in parts),
        joined("document_tokens"),
        joined("document_types"),
        notes,
    )
