"""Adding up counts that were made apart."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from operator import add

import numpy as np

from lexcount.counting.budget import Budget
from lexcount.counting.documents import DocumentLog, Documents
from lexcount.counting.finishing import finish, new_merger
from lexcount.counting.task import Outcome
from lexcount.data.table import FrequencyTable, Ints, Strings
from lexcount.errors import InputError, UsageError
from lexcount.parallel import for_each
from lexcount.storage.notes import merged_notes
from lexcount.storage.spill import SpillSpace, release_pages
from lexcount.storage.stack import ROWS_AT_ONCE, Stack, Totals


def merge_in_order(parts: Iterable[Stack], budget: Budget) -> Outcome:
    """What one pass over the parts' texts would give. No part need be in memory whole."""
    spill = SpillSpace(budget.spill_folder)
    with spill.in_use():
        merge = _Merge(budget, spill)
        for part in parts:
            merge.take_in(part)
            del part  # before the next is made
        return merge.finish()


def check_alike(first: Stack, other: Stack) -> None:
    def described(stack: Stack) -> str:
        source = f" in {stack.source}" if stack.source else ""
        return f"{stack.tokenizer.name} ({stack.tokenizer.identity}){source}"

    if first.tokenizer.identity != other.tokenizer.identity:
        raise InputError(
            "counts by different tokenizers cannot be merged: "
            f"{described(first)} and {described(other)}"
        )
    if first.grouped != other.grouped:
        source = f"{other.source}: " if other.source else ""
        raise InputError(f"{source}counts by group cannot be merged with counts that have none")


class _Merge:
    def __init__(self, budget: Budget, spill: SpillSpace) -> None:
        self._budget, self._spill = budget, spill
        self._merger = new_merger(budget, spill)
        self._first: Stack | None = None
        self._n_parts = self._n_with_frequencies = 0
        self._numbers: dict[str | None, int] = {}
        self._totals: list[Totals] = []
        self._notes: list[tuple[str, ...]] = []
        self._documents: DocumentLog | None = DocumentLog(budget, spill)
        self._spellings = _Spellings()

    def take_in(self, part: Stack) -> None:
        self._first = self._first or replace(part, batches=[], by_document=None)
        check_alike(self._first, part)
        index, numbers = self._n_parts, np.array([*map(self._add_totals, part.totals)], np.int64)
        self._n_parts += 1
        self._n_with_frequencies += part.has_document_frequencies
        self._notes.append(part.notes)
        self._add_documents(part, index, numbers)

        def add_rows(batch: tuple[Ints, FrequencyTable]) -> None:
            groups, rows = batch
            keys = rows.spellings
            if rows.ids is not None:
                keys = Strings(rows.ids.astype("<u4").view(np.uint8), 4 * np.arange(len(rows) + 1))
                if part.tokenizer.unit == "model":
                    self._spellings.learn(rows.ids, rows.spellings)
            columns = rows.frequencies, rows.first_positions, rows.document_frequencies
            self._merger.add_rows(numbers[groups], index, keys.data, keys.offsets, *columns)
            self._budget.check()

        n_batches = 1 + sum(totals.types for totals in part.totals) // ROWS_AT_ONCE
        for_each(add_rows, part.numbered(), min(self._budget.threads, n_batches))

    def _add_totals(self, totals: Totals) -> int:
        number = self._numbers.setdefault(totals.group, len(self._numbers))
        if number == len(self._totals):
            self._totals.append(totals)
        else:
            sums = map(add, self._totals[number][1:], totals[1:])
            self._totals[number] = Totals(totals.group, *sums)
        self._merger.add_part(number, self._n_parts, totals.tokens)
        return number

    def _add_documents(self, part: Stack, index: int, numbers: Ints) -> None:
        if part.by_document is None or self._documents is None:
            self._documents = None
            return
        for number, (tokens, types) in zip(numbers.tolist(), part.by_document, strict=True):
            for start in range(0, len(tokens), ROWS_AT_ONCE):
                span = slice(start, start + ROWS_AT_ONCE)
                self._documents.add(
                    number, (index, start), Documents(tokens[span], types[span], False)
                )
                release_pages()

    def finish(self) -> Outcome:
        if self._first is None:
            raise UsageError("there is nothing to merge")
        if 0 < self._n_with_frequencies < self._n_parts:
            self._notes.append(("left out document frequencies, which not every part has",))
        stack = Stack(
            self._first.tokenizer,
            self._totals,
            merged_notes(self._notes),
            [],
            self._n_with_frequencies == self._n_parts,
            self._documents.finish(self._totals) if self._documents else None,
        )
        counts = finish(self._merger, stack, self._spellings.by_id(), self._budget, self._spill)
        return Outcome(counts, stack.notes)


class _Spellings:
    """A model's tokens by id, as far as the parts show them."""

    def __init__(self) -> None:
        self._tokens: list[bytes] = []
        self._known = np.zeros(0, bool)
        self._lock = threading.Lock()

    def learn(self, ids: Ints, spellings: Strings) -> None:
        with self._lock:
            if (missing := int(ids.max()) + 1 - len(self._tokens)) > 0:
                self._tokens += [b""] * missing
                self._known = np.pad(self._known, (0, missing))
            rows = np.flatnonzero(~self._known[ids])
            self._known[ids[rows]] = True
            for token, text in zip(ids[rows].tolist(), spellings.take(rows).to_list(), strict=True):
                self._tokens[token] = text

    def by_id(self) -> Strings | None:
        return Strings.of(self._tokens) if self._tokens else None
