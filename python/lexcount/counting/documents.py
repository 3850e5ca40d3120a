"""Collecting the table of documents, in a pass and in a merge. A billion documents spill too."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Self

import numpy as np

from lexcount import _core
from lexcount.counting.collectors import PartIndex, PartLog
from lexcount.counting.ledger import place_key
from lexcount.counting.parts import Part
from lexcount.counting.scheduler import Place
from lexcount.counting.task import Counted, Outcome
from lexcount.data.documents import (
    BYTES,
    DOCUMENTS_AT_ONCE,
    N_FIGURES,
    POSITION,
    TOKENS,
    TYPES,
    DocumentTable,
    Files,
)
from lexcount.data.scores import BLOCK_BYTES, N_SUMS
from lexcount.data.table import Ints, Strings
from lexcount.sources.batch import Batch
from lexcount.storage.spill import Columns, SpillSpace, release_pages
from lexcount.storage.stacked import StackedCounts

# A logged document has its figures, with its position counted from its batch's first row, and then:
_BATCH, _ID_SIZE = N_FIGURES, N_FIGURES + 1
_LOGGED = N_FIGURES + 2
_FIGURES, _ID_BYTES, _SCORE_SUMS = range(3)  # the columns of the log of documents
_BATCHES, _FILES, _NAME_BYTES = range(3)  # and of the log of rows
_NONE = np.zeros(0, np.int64)


def _own_bytes(strings: Strings) -> np.ndarray:
    return strings.data[strings.offsets[0] : strings.offsets[-1]]


def names_of(files: Sequence[str]) -> Strings:
    return Strings.of([*map(os.fsencode, files)])


class DocumentCollector:
    """A counter's copy gets the batches of one document in order, and logs it when it ends."""

    def __init__(self, memory_bytes: int, spill: SpillSpace, scores: bool) -> None:
        self._memory_bytes, self._spill, self.scores = memory_bytes, spill, scores
        self._logs = [PartLog(3, memory_bytes, spill)]
        self._rows, self._lock = PartLog(3, memory_bytes, spill), threading.Lock()
        self._scorer: _core.Scorer | None = None
        self._open: dict[int, tuple[Ints, _core.Scorer | None]] = {}  # by group

    def fresh(self) -> Self:
        return type(self)(self._memory_bytes, self._spill, self.scores)

    def wants_tokens(self, group: int, place: Place) -> bool:
        return False

    def add_batch(self, place: Place, batch: Batch) -> None:
        """Notes its rows and files, whatever documents it gave. All threads call the original."""
        bounds = batch.offsets if batch.documents is None else batch.documents
        names = names_of(batch.files() if batch.files else ())
        n_rows = batch.n_rows or len(bounds) - 1 - batch.continues
        self._add_rows(place, n_rows, names, np.arange(len(names.offsets) - 1), place_key(place))

    def _add_rows(self, place: Place, n_rows: int, names: Strings, starts: Ints, key: int) -> None:
        files = np.column_stack([np.full(len(starts), key), starts, np.diff(names.offsets)])
        batch = np.array([place_key(place), n_rows], np.int64)
        with self._lock:
            self._rows.append(0, place, False, batch, files.ravel(), _own_bytes(names))

    def add(self, counted: Counted) -> None:
        batch, part = counted.batch, counted.part
        figures = np.zeros((len(counted.document_tokens), _LOGGED), np.int64)
        if not len(figures):
            return
        indices = np.arange(len(figures)) if part.indices is None else part.indices
        figures[:, TOKENS], figures[:, TYPES] = counted.document_tokens, counted.document_types
        figures[:, BYTES] = _sizes(part) if counted.is_text else 0
        figures[:, POSITION] = indices if batch.rows is None else batch.rows[indices]
        figures[:, _BATCH] = place_key(counted.place)
        so_far, scorer = self._open.pop(counted.group, (0, None))
        figures[0, :POSITION] += so_far
        sums = _NONE
        if self.scores:
            scorer = scorer or self._scorer or _core.Scorer(BLOCK_BYTES)
            bounds = _NONE if part.document_ends is None else part.document_ends
            resumes = batch.resumes and part.first_document == 0
            sums = scorer.score(batch.data, part.begins, part.ends, bounds, resumes, part.continues)
            self._scorer = None if part.continues else scorer
        if part.continues:
            self._open[counted.group] = figures[-1, :POSITION], scorer
            figures, indices = figures[:-1], indices[:-1]
        ids = _NONE.view(np.uint8)
        if batch.ids is not None and len(batch.ids.data):
            ids, offsets = batch.ids.take(indices)
            figures[:, _ID_SIZE] = np.diff(offsets)
        self._logs[0].append(
            counted.group, counted.place, False, figures.ravel(), ids, sums.ravel()
        )

    def add_part(self, index: int, groups: Sequence[int], part: StackedCounts) -> None:
        """Part `index` of a merge. Its tables share their files, unless a user has mixed them."""
        tables, keys, n_places = part.by_document or (), {}, 0
        for files in filter(None, [part.files, *(table.files for table in tables)]):
            if id(files) in keys:
                continue
            key = keys[id(files)] = place_key((index, n_places))
            for start in range(0, len(files.starts) + 1, DOCUMENTS_AT_ONCE):
                stop = start + DOCUMENTS_AT_ONCE
                names = Strings(files.names.data, files.names.offsets[start : stop + 1])
                n_rows = 0 if start else files.n_rows
                self._add_rows((index, n_places), n_rows, names, files.starts[start:stop], key)
                n_places += 1
                release_pages()
        for group, table in zip(groups, tables, strict=False):
            for number, rows in enumerate(table.batches()):
                more = np.full(len(rows), keys[id(table.files)]), np.diff(rows.ids.offsets)
                figures = np.column_stack([rows.figures, *more]).ravel()
                sums = _NONE if rows.score_sums is None else rows.score_sums.ravel()
                self._logs[0].append(
                    group, (index, number), False, figures, _own_bytes(rows.ids), sums
                )

    def merge(self, other: Self) -> None:
        self._logs += other._logs

    def finish(self, outcome: Outcome) -> Outcome:
        whole, start = self._table(len(outcome.counts)), 0
        for label, counts in outcome.counts.items():
            own = whole.rows(start, start := start + counts.n_documents)
            outcome.counts[label] = counts.with_documents(own)
        outcome.files = whole.files
        return outcome

    def _table(self, n_groups: int) -> DocumentTable:
        """By group, and then in the order of the input."""
        columns = Columns(self._memory_bytes, self._spill)
        rows = PartIndex([self._rows.seal()], 1, range(3), self._spill)
        documents = PartIndex([log.seal() for log in self._logs], n_groups, range(3), self._spill)
        keys, n_rows = np.concatenate([_NONE, *rows.numbers(_BATCHES)]).reshape(-1, 2).T.copy()
        firsts = np.cumsum(n_rows) - n_rows

        def add_strings(name: str, sizes: Ints, before: int) -> int:
            columns.append((name, "offsets"), before + np.cumsum(sizes))
            return before + int(sizes.sum())

        for name, index, column in ("names", rows, _NAME_BYTES), ("ids", documents, _ID_BYTES):
            columns.append((name, "offsets"), np.zeros(1, np.int64))
            for first, last in index.stretches(column):
                columns.append(name, index.read(column, first, last))
        size = 0
        for numbers in rows.numbers(_FILES):
            batches, starts, sizes = numbers.reshape(-1, 3).T
            columns.append("starts", starts + firsts[keys.searchsorted(batches)])
            size = add_strings("names", sizes, size)
        size = 0
        for numbers in documents.numbers(_FIGURES):
            logged = numbers.reshape(-1, _LOGGED)
            logged[:, POSITION] += firsts[keys.searchsorted(logged[:, _BATCH])]
            columns.append("figures", logged[:, :N_FIGURES].ravel())
            size = add_strings("ids", logged[:, _ID_SIZE], size)
        for numbers in documents.numbers(_SCORE_SUMS) if self.scores else ():
            columns.append("sums", numbers)

        names, ids = (
            Strings(columns.bytes(name), columns.ints((name, "offsets")))
            for name in ("names", "ids")
        )
        return DocumentTable(
            columns.ints("figures").reshape(-1, N_FIGURES),
            ids,
            columns.ints("sums").reshape(-1, N_SUMS) if self.scores else None,
            Files(names, columns.ints("starts"), int(n_rows.sum())),
            release_pages if columns.spilled else None,
        )


def _sizes(part: Part) -> Ints:
    """The bytes of each of its documents."""
    sizes = part.ends - part.begins
    if part.document_ends is None:
        return sizes
    return np.diff(np.append(0, np.cumsum(sizes))[part.document_ends], prepend=0)
