"""A progress bar on standard error, for terminals."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from lexcount.cli.flags import with_flags
from lexcount.printable import printable

if TYPE_CHECKING:
    import rich.progress

    from lexcount.counting.task import Progress

_DELAY = 0.3  # seconds; a shorter job shows no bar, and so never imports rich
_NOTES_SHOWN = 12


@contextmanager
def progress_bar(quiet: bool, label: str = "Counting") -> Iterator[Progress | None]:
    """What to pass as `progress=`."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    bars: list[rich.progress.Progress] = []

    def update(done: int, total: int | None) -> None:
        if not bars and time.monotonic() - started >= _DELAY:
            bars.append(_new_bar())
            bars[0].add_task(label, total=total, completed=done)
            bars[0].start()
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield update
    finally:
        for bar in bars:
            bar.stop()


def _new_bar() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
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
