"""Running workers side by side, so that none outlives the model it uses."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import suppress

_TICK_SECONDS = 0.25


def run_together(
    tasks: Sequence[Callable[[], object]],
    stop: threading.Event,
    tick: Callable[[], None] = lambda: None,
) -> None:
    """A thread for each task. The first error, or Ctrl-C, sets `stop` and is raised at the end."""
    running: set[Future[object]] = set()
    with ThreadPoolExecutor(len(tasks)) as pool:
        try:
            for task in tasks:
                running.add(pool.submit(task))
            while running:
                ended, running = wait(running, _TICK_SECONDS, FIRST_EXCEPTION)
                for worker in ended:
                    worker.result()
                tick()
        except BaseException:
            stop.set()
            while not all(worker.done() for worker in running):
                # The model is freed next, so a second Ctrl-C must not cut this short.
                with suppress(KeyboardInterrupt):
                    wait(running)
            raise
