"""Keeping libraries from loading what a command does not need."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_matplotlib() -> Iterator[None]:
    """igraph imports pyplot wherever it finds it, which takes longer than a book's network.

    Only for commands: a caller in Python may want igraph to draw.
    """
    hidden = sys.modules.setdefault("matplotlib", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hidden:
            del sys.modules["matplotlib"]
