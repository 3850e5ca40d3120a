"""Sharing out the jobs of ordered streams to threads."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from lexcount.parallel import run_together
from lexcount.sources.batch import Job

Place = tuple[int, int]  # which stream, and which job of it
Held = TypeVar("Held")
Open = Callable[[], Generator[Job]]

_NO_END = (1 << 62, 0)


class Shift(NamedTuple):
    """What one thread does."""

    do: Callable[[Place, Job], None]
    finish: Callable[[], None] = lambda: None  # when no job is left, while others end theirs


@dataclass
class _OpenStream:
    index: int
    jobs: Generator[Job]
    opener: int  # a thread
    drawn: int = 0
    busy: bool = False


class Scheduler:
    """A thread draws a job while it alone holds the stream, and runs it after letting go.

    Threads share a stream unless drawing is slow, as it is for a compressed file; then they open
    one each. A thread avoids going back to an earlier stream, which costs its counter a flush.
    With `apart`, where a stream's jobs may wait for each other, they share only the last streams.
    """

    def __init__(self, streams: Sequence[Open], threads: int, apart: bool = False) -> None:
        self._unopened = deque(enumerate(streams))
        self._open: list[_OpenStream] = []
        self._threads, self._apart = threads, apart
        self._changed = threading.Condition()
        self._end = _NO_END
        self._failure: tuple[Place, Exception] | None = None

    def run(self, new_shift: Callable[[], Shift]) -> None:
        """Give every job to some thread. Raises the input's earliest error."""

        def work() -> None:
            self._work(self._draw, new_shift())

        with self._finishing():
            run_together(work, work, self._threads - 1, self._stop)

    def feed(self, new_shift: Callable[[], Shift]) -> None:
        """As `run`, but only this thread draws: a caller's iterator may be tied to it."""
        if self._threads == 1:
            return self.run(new_shift)
        drawn: deque[tuple[Place, Job] | None] = deque()

        def draw_all() -> None:
            while item := self._draw(0):
                with self._changed:
                    drawn.append(item)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: len(drawn) <= self._threads or self._stopped)
            with self._changed:
                drawn.extend([None] * self._threads)
                self._changed.notify_all()

        def take(_: int) -> tuple[Place, Job] | None:
            with self._changed:
                self._changed.wait_for(lambda: drawn or self._stopped)
                self._changed.notify_all()
                return None if self._stopped else drawn.popleft()

        def work() -> None:
            self._work(take, new_shift())

        with self._finishing():
            drawn.extend(islice(iter(partial(self._draw, 0), None), 2))
            if len(drawn) == 2:
                return run_together(draw_all, work, self._threads, self._stop)
            drawn.append(None)
            return work()  # a single job is done before a thread starts

    def end_at(self, place: Place) -> None:
        """Draw no job at or after this place."""
        with self._changed:
            self._end = min(self._end, place)
            self._changed.notify_all()

    @property
    def _stopped(self) -> bool:
        return self._end < (0, 0)

    def _stop(self) -> None:
        self.end_at((-1, 0))

    @contextmanager
    def _finishing(self) -> Iterator[None]:
        try:
            yield
        finally:
            for stream in self._open:
                if not stream.busy:
                    stream.jobs.close()
        if self._failure:
            raise self._failure[1]

    def _work(self, draw: Callable[[int], tuple[Place, Job] | None], shift: Shift) -> None:
        last = 0
        while item := draw(last):
            place, job = item
            last = place[0]
            try:
                shift.do(place, job)
            except Exception as error:
                self._fail(place, error)
        if not (self._failure or self._stopped):
            shift.finish()

    def _fail(self, place: Place, error: Exception) -> None:
        with self._changed:
            if self._failure is None or place < self._failure[0]:
                self._failure = (place, error)
            # Earlier streams could take hours to finish, so only jobs in hand go on.
            self.end_at((0, 0))

    def _draw(self, last: int) -> tuple[Place, Job] | None:
        while stream := self._hold(last):
            place, job = (stream.index, stream.drawn), None
            try:
                job = next(stream.jobs, None)
            except Exception as error:
                self._fail(place, error)
            finally:
                with self._changed:
                    stream.drawn += 1
                    stream.busy = False
                    if job is None:
                        self._open.remove(stream)
                    self._changed.notify_all()
            if job is not None:
                return place, job
        return None

    def _hold(self, last: int) -> _OpenStream | None:
        thread = threading.get_ident()
        with self._changed:
            while True:
                wanted = [s for s in self._open if (s.index, s.drawn) < self._end]
                more = bool(self._unopened) and (self._unopened[0][0], 0) < self._end
                if not (wanted or more):
                    return None
                free = [s for s in wanted if not s.busy]
                own = [s for s in free if s.opener == thread] if self._apart else free
                chosen = next((s for s in own if s.index >= last), None)
                if chosen is None and more and len(self._open) < self._threads:
                    index, open_stream = self._unopened.popleft()
                    self._open.append(chosen := _OpenStream(index, open_stream(), thread))
                if chosen := chosen or next(iter(free), None):
                    chosen.busy = True
                    return chosen
                self._changed.wait()


class AbandonedError(Exception):
    """An earlier batch failed, and its error is the one to report."""


class Handover(Generic[Held]):
    """Hands a counter from a batch that ends inside a document to the batch that goes on with it.

    Batches of whole documents take any idle counter and run side by side.
    """

    def __init__(self, new_counter: Callable[[], Held]) -> None:
        self._new_counter = new_counter
        self._idle: list[Held] = []
        self._handed: dict[Place, Held | None] = {}
        self._failed_at: Place | None = None
        self._changed = threading.Condition()

    @contextmanager
    def counter_for(self, place: Place, continues: bool) -> Iterator[Held]:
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
