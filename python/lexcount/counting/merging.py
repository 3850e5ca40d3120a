"""Adding up partial counts, of threads or of whole passes, into each group's `Counts`."""

import threading
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lexcount import _core
from lexcount.counting.budget import Budget
from lexcount.counting.documents import DocumentCollector
from lexcount.counting.ledger import Ledger
from lexcount.counting.ranking import ranked
from lexcount.counting.task import Outcome
from lexcount.data.counts import TokenizerInfo
from lexcount.data.groups import Labelled
from lexcount.data.notes import Notes
from lexcount.data.table import FrequencyTable, Ints, Strings, in_rows
from lexcount.errors import InputError, UsageError, keyword
from lexcount.machine import return_freed_memory
from lexcount.parallel import for_each
from lexcount.storage.spill import Columns, SpillSpace
from lexcount.storage.stacked import (
    ROWS_AT_ONCE,
    StackedCounts,
    batches_of,
    gather,
)
from lexcount.tokenizers.words import with_present_rule

_ROWS_WORTH_RETURNING = 500_000


def merge_in_order(parts: Iterable[StackedCounts], budget: Budget) -> Outcome:
    """What one pass over the parts' texts would give. No part need be in memory whole."""
    spill = SpillSpace(budget.spill_folder)
    with spill.in_use():
        merge = _Merge(budget, spill)
        for part in parts:
            merge.take_in(part)
            del part  # before the next is made
        return merge.finish()


def check_alike(first: StackedCounts, other: StackedCounts) -> None:
    def described(stack: StackedCounts) -> str:
        source = f" in {stack.source}" if stack.source else ""
        return f"{stack.tokenizer.name} ({stack.tokenizer.identity}){source}"

    if other.pruned:
        source = f"{other.source}: " if other.source else ""
        raise InputError(
            f"{source}counts that keep only {other.pruned[0].rule} cannot be merged; count the "
            f"parts without {keyword('min_count')}, and give it to the merge"
        )
    if (n := first.tokenizer.ngram) != (m := other.tokenizer.ngram):
        raise InputError(
            f"counts of {n}-grams and of {m}-grams cannot be merged: "
            f"{described(first)} and {described(other)}"
        )
    if first.tokenizer.identity != other.tokenizer.identity:
        problem = f"cannot be merged: {described(first)} and {described(other)}"
        if len({with_present_rule(stack.tokenizer.identity) for stack in (first, other)}) > 1:
            raise InputError(f"counts by different tokenizers {problem}")
        raise InputError(
            f"counts by different versions of the rule for words {problem}; count the text of the "
            "older counts again with this release, or merge them only with others as old"
        )
    if first.grouped != other.grouped:
        source = f"{other.source}: " if other.source else ""
        raise InputError(f"{source}counts by group cannot be merged with counts that have none")


def _with_both(known: TokenizerInfo, other: TokenizerInfo) -> TokenizerInfo:
    """One identity can come by several paths, and release 0.1 did not save the unknown token."""
    paths = {*known.path.split(" and "), *other.path.split(" and ")}
    unknown_id = other.unknown_id if known.unknown_id is None else known.unknown_id
    return replace(known, path=" and ".join(sorted(paths)), unknown_id=unknown_id)


class _Merge:
    def __init__(self, budget: Budget, spill: SpillSpace) -> None:
        self._budget, self._spill = budget, spill
        self._merger = new_merger(budget, spill)
        self._first: StackedCounts | None = None
        self._n_parts = self._n_with_frequencies = 0
        self._groups = Ledger()
        self._notes: list[Notes] = []
        self._documents: DocumentCollector | None = DocumentCollector(
            budget.table_bytes // 4, spill, False
        )
        self._scored: set[bool] = set()  # whether the tables of documents have scores
        self._spellings = _Spellings()

    def take_in(self, part: StackedCounts) -> None:
        self._first = self._first or replace(part, batches=[], by_document=None)
        check_alike(self._first, part)
        tokenizer = _with_both(self._first.tokenizer, part.tokenizer)
        self._first = replace(self._first, tokenizer=tokenizer)
        index, totals = self._n_parts, part.totals
        numbers = self._groups.enter(part.labels, (index, 0), np.arange(len(part.labels)))
        self._groups.add(numbers, totals)
        self._merger.add_parts(numbers, index, np.ascontiguousarray(totals.tokens))
        self._n_parts += 1
        self._n_with_frequencies += part.has_document_frequencies
        self._notes.append(part.notes)
        self._add_documents(part, index, numbers)

        def add_rows(batch: tuple[Ints, FrequencyTable]) -> None:
            groups, rows = batch
            keys = rows.keys()
            if rows.ids is not None and part.tokenizer.unit == "model":
                if part.tokenizer.ngram == 1:
                    self._spellings.learn(rows.ids, rows.spellings)
                else:  # its text does not show where its tokens meet, so it travels with the ids
                    keys = _side_by_side(keys, rows.spellings)
            columns = rows.frequencies, rows.first_positions, rows.document_frequencies
            self._merger.add_rows(numbers[groups], index, keys.data, keys.offsets, *columns)
            self._budget.check()

        n_batches = 1 + int(totals.types.sum()) // ROWS_AT_ONCE
        for_each(add_rows, part.numbered(), min(self._budget.threads, n_batches))

    def _add_documents(self, part: StackedCounts, index: int, numbers: Ints) -> None:
        if part.by_document is None or self._documents is None:
            self._documents = None
            return
        self._scored.update(table.score_sums is not None for table in part.by_document)
        self._documents.add_part(index, numbers.tolist(), part)

    def finish(self) -> Outcome:
        if self._first is None:
            raise UsageError("there is nothing to merge")
        if 0 < self._n_with_frequencies < self._n_parts:
            self._notes.append(Notes(("left out document frequencies, which not every part has",)))
        if self._documents:
            self._documents.scores = self._scored == {True}
            if len(self._scored) > 1:
                self._notes.append(Notes(("left out documents' scores, which not every part has",)))
        stack = StackedCounts(
            self._first.tokenizer,
            self._groups.labels,
            self._groups.totals,
            Notes.joined(self._notes),
            [],
            self._n_with_frequencies == self._n_parts,
        )
        counts = finish(self._merger, stack, self._spellings.by_id(), self._budget, self._spill)
        outcome = Outcome(counts, stack.notes)
        return self._documents.finish(outcome) if self._documents else outcome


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


def new_merger(budget: Budget, spill: SpillSpace) -> _core.Merger:
    budget.limit_spare_pages()
    return _core.Merger(budget.held_bytes, budget.working_bytes, spill.new_descriptor)


def finish(
    merger: _core.Merger,
    stack: StackedCounts,
    spellings: Strings | None,
    budget: Budget,
    spill: SpillSpace,
    order: Ints | None = None,
) -> Labelled:
    """`stack` has all but the rows, with its totals by group number; `spellings` is by token id."""
    budget = budget.beside_groups(len(stack.labels))
    is_plain = not (stack.grouped or stack.has_ids)
    whole = ranked(merger, budget, spill, stack.has_document_frequencies, may_defer=is_plain)
    sizes = merger.rows_by_group() if stack.grouped else np.array([len(whole)])
    stack = replace(stack, totals=stack.totals._replace(types=sizes))
    if budget.process_cap and (spill.used or len(whole) > _ROWS_WORTH_RETURNING):
        return_freed_memory()
    if stack.has_ids:
        batches = (
            _with_ids(rows, spellings, stack.tokenizer.ngram) for rows in batches_of([whole])
        )
        columns = Columns(budget.table_bytes, spill)
        whole = gather(batches, columns, stack.tokenizer.ngram, stack.has_document_frequencies)
    return stack.with_table(whole, order)


def _with_ids(rows: FrequencyTable, spellings_by_id: Strings | None, n: int) -> FrequencyTable:
    """The engine spells a model's tokens as their ids, which any text follows; this parts them."""
    data, offsets = rows.spellings
    spellings = Strings.empty(len(rows))
    if len(data) > 4 * n * len(rows):
        spellings = Strings.cut(data, offsets[:-1] + 4 * n, offsets[1:])
        data = Strings.cut(data, offsets[:-1], offsets[:-1] + 4 * n).data
    ids = data.view("<u4").astype(np.int64)
    if spellings_by_id is not None:
        spellings = spellings_by_id.take(ids)
    return replace(rows, ids=in_rows(ids, n), spellings=spellings)


def _side_by_side(first: Strings, second: Strings) -> Strings:
    """Each of the first followed by its fellow of the second."""
    offsets = np.column_stack([first.offsets, second.offsets + len(first.data)])
    data = np.concatenate([first.data, second.data])
    return Strings.cut(data, offsets[:-1].ravel(), offsets[1:].ravel()).in_runs(2)
