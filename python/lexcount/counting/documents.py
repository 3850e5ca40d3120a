"""Each document's tokens and types, from batches that come in any order."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from lexcount.counting.budget import Budget
from lexcount.counting.scheduler import Place
from lexcount.data.table import Ints
from lexcount.storage.columns import Columns
from lexcount.storage.spill import SpillSpace, release_pages
from lexcount.storage.stack import ROWS_AT_ONCE, ByDocument, Totals


class Documents(NamedTuple):
    """One batch's figures by document. Its first and last documents may be fragments."""

    tokens: Ints
    types: Ints
    continues: bool


def by_document(batches: list[Documents], column: str) -> Ints:
    """A column over all batches, with the fragments of each document added up."""
    values: Ints = np.concatenate([np.zeros(0, np.int64), *(getattr(b, column) for b in batches)])
    if not any(batch.continues for batch in batches):
        return values
    begins_document = np.ones(len(values) + 1, bool)
    ends = np.cumsum([len(getattr(batch, column)) for batch in batches], dtype=np.int64)
    begins_document[ends[[batch.continues for batch in batches]]] = False
    return np.add.reduceat(values, np.flatnonzero(begins_document[:-1]))


class DocumentLog:
    """A billion documents' figures are larger than memory, so these spill too."""

    def __init__(self, budget: Budget, spill: SpillSpace) -> None:
        self._share, self._spill = budget.table_bytes // 4, spill
        self._arrived = Columns(self._share, spill)
        self._entries: list[tuple[int, Place, int, int, bool]] = []
        self._size = 0

    def add(self, group: int, place: Place, documents: Documents) -> None:
        self._arrived.append("tokens", documents.tokens)
        self._arrived.append("types", documents.types)
        start, self._size = self._size, self._size + len(documents.tokens)
        self._entries.append((group, place, start, self._size, documents.continues))

    def finish(self, totals: list[Totals]) -> list[ByDocument]:
        """By group number."""
        tokens, types = self._arrived.ints("tokens"), self._arrived.ints("types")
        self._arrived = ordered = Columns(self._share, self._spill)
        held: list[Documents] = []

        def move_held() -> None:
            for column in ByDocument._fields:
                ordered.append(column, by_document(held, column))
            held.clear()
            release_pages()

        rows = 0
        for _, _, start, stop, continues in sorted(self._entries):
            held.append(Documents(tokens[start:stop], types[start:stop], continues))
            # Reading a few rows of a mapped file brings in their neighbours as well.
            if (rows := rows + stop - start + 256) >= ROWS_AT_ONCE and not continues:
                move_held()
                rows = 0
        move_held()
        self._entries.clear()
        tokens, types = ordered.ints("tokens"), ordered.ints("types")
        bounds = accumulate((own.documents for own in totals), initial=0)
        return [
            ByDocument(tokens[start:stop], types[start:stop]) for start, stop in pairwise(bounds)
        ]
