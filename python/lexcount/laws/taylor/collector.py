"""One count of each document's types, which serves Taylor's law across windows and documents."""

from __future__ import annotations

from typing import Self

import numpy as np

from lexcount import _core
from lexcount.data.passages import Passages
from lexcount.laws.scope import Scope, whole_folds
from lexcount.laws.taylor.documents import SHORTEST, DocumentSums
from lexcount.laws.taylor.windows import LineSums, window_lengths


class TaylorSums:
    """Without a `scope` no document is long enough for windows."""

    def __init__(self, scope: Scope | None, window: int | None, across_documents: bool) -> None:
        self.key = scope, window, across_documents
        self.text, self.shuffled, self.documents = LineSums(), LineSums(), DocumentSums()

    def fresh(self) -> Self:
        return type(self)(*self.key)

    def add(self, batch: Passages) -> None:
        scope, window, across_documents = self.key
        lengths = np.diff(batch.offsets)
        folds = scope.folds(batch) if scope else np.zeros_like(lengths)
        windows = np.full_like(lengths, -1)  # passed over
        if scope:
            windows = np.where(lengths >= scope.shortest, window_lengths(lengths, window), windows)
            _, lines = _core.measure_windows(batch.shuffled, batch.offsets, folds, windows)
            self.shuffled.add(lines, folds)
        counted = batch.whole & (lengths >= SHORTEST) & across_documents
        windows = np.where(counted, np.maximum(windows, 0), windows)
        types, lines = _core.measure_windows(batch.ranks, batch.offsets, folds, windows)
        if scope:
            self.text.add(lines, folds)
        if across_documents:
            columns = lengths, types, whole_folds(batch), batch.keys
            self.documents.add(*(column[counted] for column in columns))  # type: ignore[arg-type]

    def merge(self, other: Self) -> None:
        self.text.merge(other.text)
        self.shuffled.merge(other.shuffled)
        self.documents.merge(other.documents)
