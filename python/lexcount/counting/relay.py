"""Keeping each document with one counter, which its figures need."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lexcount import _core
from lexcount.counting.scheduler import Place


class AbandonedError(Exception):
    """An earlier batch failed, and its error is the one to report."""


class Relay:
    """Hands a counter from a batch that ends inside a document to the batch that goes on with it.

    Batches of whole documents take any idle counter and run side by side.
    """

    def __init__(self, new_counter: Callable[[], _core.Counter]) -> None:
        self._new_counter = new_counter
        self._idle: list[_core.Counter] = []
        self._handed: dict[Place, _core.Counter | None] = {}
        self._failed_at: Place | None = None
        self._changed = threading.Condition()

    @contextmanager
    def counter_for(self, place: Place, continues: bool) -> Iterator[_core.Counter]:
        following = (place[0], place[1] + 1)
        with self._changed:
            if not continues:
                self._handed[following] = None
                self._changed.notify_all()
            while place[1] > 0 and place not in self._handed:
                if self._failed_at is not None and self._failed_at < place:
                    raise AbandonedError
                self._changed.wait()
            counter = self._handed.pop(place, None) or (self._idle.pop() if self._idle else None)
        counter = counter or self._new_counter()
        yield counter
        with self._changed:
            if continues:
                self._handed[following] = counter
                self._changed.notify_all()
            else:
                self._idle.append(counter)

    def abandon(self, place: Place) -> None:
        with self._changed:
            self._failed_at = min(place, self._failed_at or place)
            self._changed.notify_all()
