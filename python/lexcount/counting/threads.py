"""Running work on several threads, so that an error or Ctrl-C stops them all at once."""

import threading
import time
from collections.abc import Callable, Iterable
from itertools import islice
from operator import length_hint
from typing import TypeVar

T = TypeVar("T")

_PATIENCE = 0.7  # seconds; after that a thread is taken to be waiting on a pipe or a server


def run_together(
    own: Callable[[], None], others: Callable[[], None], n_others: int, stop: Callable[[], None]
) -> None:
    """Run `own` here, where Ctrl-C arrives, and `others` on each of `n_others` threads."""
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            others()
        except BaseException as error:
            errors.append(error)
            stop()

    threads = [threading.Thread(target=guarded, daemon=True) for _ in range(n_others)]
    try:
        for thread in threads:
            thread.start()
        own()
        for thread in threads:
            thread.join()
    except BaseException:
        stop()
        deadline = time.monotonic() + _PATIENCE
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))
        raise
    if errors:
        raise errors[0]


def for_each(action: Callable[[T], object], items: Iterable[T], threads: int) -> None:
    """Apply `action` to every item, in no particular order. Items are drawn only as needed."""
    remaining, drawing, stopped = iter(items), threading.Lock(), threading.Event()

    def work() -> None:
        while not stopped.is_set():
            with drawing:
                drawn = list(islice(remaining, 1))
            if not drawn:
                return
            action(drawn.pop())

    run_together(work, work, min(threads, length_hint(items, threads)) - 1, stopped.set)
