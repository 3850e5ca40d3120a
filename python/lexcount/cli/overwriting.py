"""Whether a page or figure may take the place of the file that is there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lexcount.display.sections import MAKER
from lexcount.errors import InputError, UsageError
from lexcount.sources import expand
from lexcount.sources.file import is_url

_ENDS = 1 << 14  # bytes; pages and images are signed near their start, and PDFs near their end


def made_here(path: Path) -> bool:
    """Whether the file is a page or figure that lexcount wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_ENDS)
        file.seek(max(0, path.stat().st_size - 4 * _ENDS) if head.startswith(b"%PDF") else 0)
        signed = MAKER.encode() in head + file.read(4 * _ENDS)
    return signed and head.startswith((b"<!DOCTYPE html>", b"<?xml", b"%PDF", b"\x89PNG"))


def check_replaceable(path: Path, inputs: Sequence[str]) -> None:
    """Refuse a path whose replacement would lose an input, or what is plainly no report."""
    if not path.exists():
        return
    if not path.is_file():
        raise UsageError(f"cannot write {path}: it is not an ordinary file")
    ours = made_here(path)
    if any(_is(path, name) or (not ours and _holds(name, path)) for name in inputs):
        raise UsageError(f"{path} is also an input; write the output somewhere else")
    # `--html *.txt` would otherwise overwrite the first book.
    expected = path.suffix.lower() in (".html", ".htm", ".svg", ".pdf", ".png")
    if not (ours or expected or path.stat().st_size == 0):
        raise UsageError(f"{path} exists and is not a report; name a new file or an .html file")


def _is(path: Path, name: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(path.stat(), os.fstat(0) if name == "-" else os.stat(name))
    return False


def _holds(name: str, path: Path) -> bool:
    """Whether reading the folder or glob `name` reaches `path`."""
    if is_url(name) and not name.startswith("file:"):
        return False
    with suppress(InputError):  # not every argument names files
        return any(_is(path, file.removeprefix("file://")) for file in expand(name))
    return False
