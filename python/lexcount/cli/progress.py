"""A progress bar on standard error, for terminals."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from lexcount.cli.flags import with_flags
from lexcount.parallel import Progress, listening
from lexcount.printable import printable

if TYPE_CHECKING:
    import rich.progress


_DELAY = 0.3  # seconds; a shorter job shows no bar, and so never imports rich
_NOTES_SHOWN = 12


@contextmanager
def progress_bar(quiet: bool) -> Iterator[None]:
    """Show each phase of the work in this block, with the time that it has left."""
    if quiet or not sys.stderr.isatty():
        yield
        return
    bar = _Bar()
    try:
        with listening(bar.show):
            yield
    finally:
        bar.close()


class _Bar:
    def __init__(self) -> None:
        self._started = self._phase_started = time.monotonic()
        self._last: Progress | None = None
        self._display: rich.progress.Progress | None = None
        self._lock = threading.Lock()

    def show(self, progress: Progress) -> None:
        with self._lock:
            now, last, self._last = time.monotonic(), self._last, progress
            if last is None or last.phase != progress.phase or last.done > progress.done:
                self._phase_started = now
            if self._display is None and now - self._started >= _DELAY:
                self._display = _new_display()
                self._display.add_task("", status="")
                self._display.start()
            if display := self._display:
                display.tasks[0].total = progress.total  # `update` cannot make it unknown
                display.update(
                    display.task_ids[0],
                    description=printable(progress.phase),
                    completed=progress.done,
                    status=_status(progress, now - self._phase_started),
                )

    def close(self) -> None:
        if self._display:
            self._display.stop()


def _status(progress: Progress, seconds: float) -> str:
    """Such as `120 of 900 MB, 0:00:06 left`."""
    scale, unit = (10**6, "MB") if progress.unit == "bytes" else (1, progress.unit)
    done, total, left = progress.done, progress.total, progress.seconds_left
    if left is None and total and done:
        left = seconds * max(total - done, 0) / done
    status = f"{done // scale:,}{f' of {total // scale:,}' if total else ''} {unit}"
    return status if left is None else f"{status}, {timedelta(seconds=round(left))} left"


def _new_display() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
    )


def show_notes(notes: Iterable[str], quiet: bool) -> None:
    """Say on standard error what reading skipped or changed."""
    lines = [] if quiet else list(notes)
    if (hidden := len(lines) - _NOTES_SHOWN) > 1:
        half = _NOTES_SHOWN // 2
        lines[half:-half] = [f"({hidden:,} more notes; --json lists them all)"]
    for line in lines:
        click.echo(f"note: {printable(with_flags(line))}", err=True)


def show_log(is_quiet: Callable[[], bool]) -> None:
    """Show as notes what a checkpoint or a cluster has to say while it works."""
    import logging

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show_notes([record.getMessage()], is_quiet())

    logger = logging.getLogger("lexcount")
    logger.handlers, logger.propagate = [Notes()], False
    logger.setLevel(logging.INFO)
