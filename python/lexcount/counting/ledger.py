"""What a pass learns about each group besides its table."""

from __future__ import annotations

from bisect import insort
from dataclasses import dataclass
from operator import itemgetter
from typing import Generic, TypeVar

from lexcount.counting.documents import Documents
from lexcount.counting.scheduler import Place
from lexcount.data.table import Ranks

T = TypeVar("T")


class Prefix(Generic[T]):
    """Keeps the items, which come in any order, that make up the first `limit` units."""

    def __init__(self, limit: float) -> None:
        self._limit, self._total = limit, 0
        self._items: list[tuple[Place, int, T]] = []
        # Nothing from this place on is needed.
        self.end: Place | None = None if limit > 0 else (0, 0)

    def wants(self, place: Place) -> bool:
        return self.end is None or place < self.end

    def add(self, place: Place, size: int, item: T) -> None:
        insort(self._items, (place, size, item), key=itemgetter(0))
        self._total += size
        while len(self._items) > 1 and self._total - self._items[-1][1] >= self._limit:
            self._total -= self._items.pop()[1]
        if self._total >= self._limit:
            stream, job = self._items[-1][0]
            self.end = (stream, job + 1)

    def take(self, before: Place | None = None) -> list[T]:
        items, self._items = self._items, []
        return [item for place, _, item in items if before is None or place < before]


@dataclass(slots=True)
class Ledger:
    number: int  # the group, as the engine knows it
    first_seen: tuple[Place, int]
    sequence: Prefix[tuple[Ranks, Documents]]
    excerpt: Prefix[bytes]
    n_tokens: int = 0
    n_documents: int = 0
    n_bytes: int = 0
    n_file_bytes: int = 0
