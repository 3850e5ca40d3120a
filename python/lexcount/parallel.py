"""The one pool of threads, and the one way in which long work reports its progress."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from numbers import Integral
from operator import length_hint
from typing import NamedTuple, TypeVar

from lexcount import _core
from lexcount.errors import UsageError, keyword
from lexcount.machine import available_cores, resident_memory, return_freed_memory

Item = TypeVar("Item")
Value = TypeVar("Value")

MAX_THREADS = 1024
_NEGLIGIBLE_BYTES = 1 << 19  # thousands of small groups must not each ask the system
_DONE_ALONE = 3  # so few items are done before a thread starts
_PATIENCE = 0.7  # seconds; after that a thread is taken to be waiting on a pipe or a server

_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)


def check_threads(threads: int | None) -> None:
    if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= MAX_THREADS):
        raise UsageError(
            f"{keyword('threads')} must be a whole number from 1 to {MAX_THREADS}, not {threads!r}"
        )


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Limit the threads of all work in this block. None keeps the limit that is in force."""
    check_threads(threads)
    token = _THREADS.set(threads or _THREADS.get())
    try:
        yield
    finally:
        _THREADS.reset(token)


def current_threads() -> int:
    """The limit that is in force: all cores, unless `using_threads` says otherwise."""
    return _THREADS.get() or available_cores()


_MEMORY_CAP: ContextVar[float] = ContextVar("memory cap", default=math.inf)


@contextmanager
def within_memory(cap: float) -> Iterator[None]:
    """Have `threads_that_fit` keep this process's resident memory under `cap` in this block."""
    token = _MEMORY_CAP.set(min(cap, _MEMORY_CAP.get()))
    try:
        yield
    finally:
        _MEMORY_CAP.reset(token)


@contextmanager
def threads_that_fit(bytes_a_thread: int) -> Iterator[None]:
    """Limit the threads to as many as the memory that is left has room for, and one at least."""
    threads, cap = current_threads(), _MEMORY_CAP.get()
    needed = max(threads, 2) * bytes_a_thread
    if needed > _NEGLIGIBLE_BYTES and resident_memory() + needed > cap:
        _core.limit_spare_pages(0)
        return_freed_memory()
        threads = max(1, min(threads, int(cap - resident_memory()) // bytes_a_thread))
    with using_threads(threads):
        yield


def start_thread(task: Callable[..., None], *arguments: object) -> None:
    """Nothing waits for it, not even the end of the process, so it must say when it is done."""
    threading.Thread(target=copy_context().run, args=(task, *arguments), daemon=True).start()


def run_together(
    own: Callable[[], None],
    others: Callable[[], None],
    n_others: int,
    stop: Callable[[], None],
    *,
    patience: float | None = _PATIENCE,
) -> None:
    """Run `own` here, where Ctrl-C arrives, and `others` on each of `n_others` threads.

    An error or Ctrl-C calls `stop`, and is raised once the threads have ended or `patience`
    seconds have passed. With None it waits for them, as it must before freeing what they use.
    """
    errors: list[BaseException] = []

    def guarded(ended: threading.Event) -> None:
        try:
            others()
        except BaseException as error:
            errors.append(error)
            stop()
        finally:
            ended.set()

    # Events, since a join that Ctrl-C interrupts marks its thread as ended.
    running: list[threading.Event] = []
    try:
        for _ in range(n_others):
            ended = threading.Event()
            start_thread(guarded, ended)
            running.append(ended)
        own()
        for ended in running:
            ended.wait()
    except BaseException:
        stop()
        deadline = time.monotonic() + (patience or 0)
        for ended in running:
            ended.wait(max(0, deadline - time.monotonic()))
            while patience is None and not ended.is_set():
                with suppress(KeyboardInterrupt):
                    ended.wait()
        raise
    if errors:
        raise errors[0]


def for_each(
    action: Callable[[Item], object], items: Iterable[Item], threads: int | None = None
) -> None:
    """Apply `action` to every item, in no particular order. Items are drawn only as needed.

    Where several threads share the items, work nested in `action` stays on its own thread.
    """
    remaining, drawing, stopped = iter(items), threading.Lock(), threading.Event()

    def work() -> None:
        while not stopped.is_set():
            with drawing:
                drawn = list(islice(remaining, 1))
            if not drawn:
                return
            action(drawn.pop())

    if (n_items := length_hint(items, MAX_THREADS)) > 1:
        threads = min(threads or current_threads(), n_items)
    if n_items <= 1 or not threads or threads == 1:
        return work()
    with using_threads(1):
        run_together(work, work, threads - 1, stopped.set)


def in_order(
    make: Callable[[Item], Value], use: Callable[[Value], object], items: Iterable[Item], most: int
) -> None:
    """`use(make(item))` for each item, on up to `most` threads.

    Items are drawn and used one at a time and in order, while others are being made.
    """
    remaining = iter(items)
    for item in islice(remaining, _DONE_ALONE):
        use(make(item))
    if not (following := [*islice(remaining, 1)]):
        return
    numbered = enumerate(chain(following, remaining))
    drawing, changed = threading.Lock(), threading.Condition()
    turn, stopped = 0, False

    def stop() -> None:
        nonlocal stopped
        with changed:
            stopped = True
            changed.notify_all()

    def do(number: int, item: Item) -> None:
        nonlocal turn
        made = make(item)
        with changed:
            changed.wait_for(lambda: turn == number or stopped)
        if not stopped:
            use(made)
        with changed:
            turn += 1
            changed.notify_all()

    def work() -> None:
        while not stopped:
            with drawing:
                drawn = list(islice(numbered, 1))
            if not drawn:
                return
            do(*drawn.pop())

    # At any time one thread may be waiting for its turn, so several cores take one more.
    threads = min(most, current_threads() + (current_threads() > 1))
    run_together(work, work, threads - 1, stop, patience=None)


def read_ahead(
    function: Callable[[Item], Value], items: Sequence[Item], threads: int
) -> Generator[Value]:
    """`map`, with threads at work on the next few items. Closing it waits for those."""
    if min(threads, len(items)) < 2:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        started = deque(pool.submit(function, item) for item in items[:threads])
        for item in items[threads:]:
            started.append(pool.submit(function, item))
            yield started.popleft().result()
        while started:
            yield started.popleft().result()


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`map` on threads, with the results in the order of the items."""
    numbered = list(enumerate(items))
    results: dict[int, Value] = {}
    for_each(lambda entry: results.update({entry[0]: function(entry[1])}), numbered)
    return [results[number] for number in range(len(numbered))]


class Progress(NamedTuple):
    """How far one phase of the work has come."""

    phase: str  # such as "Counting"
    done: int
    total: int | None
    unit: str  # such as "bytes" or "tokens"
    seconds_left: float | None = None  # where the work knows better than a steady rate would say


Listener = Callable[[Progress], None]

_LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of all work in this block to `listener`, or with None to nobody."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def current_listener() -> Listener | None:
    return _LISTENER.get()


def report(progress: Progress) -> None:
    if listener := _LISTENER.get():
        listener(progress)


@contextmanager
def phase(name: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    """Yield a function that any thread calls with the amount that it has just done.

    Phases nested in this one are its parts, and are not reported.
    """
    listener, lock, done = _LISTENER.get(), threading.Lock(), 0

    def advance(amount: int) -> None:
        nonlocal done
        if listener:
            with lock:
                done += amount
                listener(Progress(name, done, total, unit))

    advance(0)
    with listening(None):
        yield advance
