"""Checking, before any work, that output can go where the user asks and will cost no file."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lexcount.errors import InputError, LexcountError, UsageError
from lexcount.output import MAKER
from lexcount.sources import expand
from lexcount.sources.file import is_url
from lexcount.storage.suffixes import table_suffix

_ENDS = 1 << 16  # bytes; pages and images are signed near their start, and PDFs near their end
_REPORT_SUFFIXES = (".html", ".htm", ".svg", ".pdf", ".png", ".graphml")


def check_destination(path: Path, inputs: Sequence[str]) -> None:
    """For a table."""
    table_suffix(path)
    check_folder(path)
    if path.exists():
        _check_replaceable(path, inputs, skipped_in_folders=False)


def check_report(path: Path, inputs: Sequence[str]) -> None:
    """For a page, figure or graph, whose name may be any: refuse to replace what is no report."""
    if not path.exists():
        return
    ours = made_here(path)
    _check_replaceable(path, inputs, skipped_in_folders=ours)
    # `--html *.txt` would otherwise overwrite the first book.
    if not (ours or path.suffix.lower() in _REPORT_SUFFIXES or path.stat().st_size == 0):
        raise UsageError(f"{path} exists and is not a report; name a new file")


def check_folder(path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise LexcountError(f"cannot write {path}: its folder is missing or read-only")


def check_new_folder(path: Path) -> None:
    """For a folder that is made if it is missing. Only a trial tells what a disk will allow."""
    import tempfile

    nearest = next(p for p in (path, *path.absolute().parents) if os.path.lexists(p))
    try:
        os.rmdir(tempfile.mkdtemp(prefix=".lexcount-", dir=nearest))
    except NotADirectoryError:
        raise LexcountError(f"cannot write in {path}: {nearest} is not a folder") from None
    except OSError as error:
        raise LexcountError(f"cannot write in {path}: {error.strerror}") from None


def made_here(path: Path) -> bool:
    """Whether the file is a page, figure or graph that lexcount wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        ends = file.read(_ENDS)
        if ends.startswith(b"%PDF"):
            file.seek(max(0, path.stat().st_size - _ENDS))
            ends += file.read()
    openings = b"<!DOCTYPE html>", b"<?xml", b"%PDF", b"\x89PNG"
    return ends.startswith(openings) and MAKER.encode() in ends


def _check_replaceable(path: Path, inputs: Sequence[str], *, skipped_in_folders: bool) -> None:
    if not path.is_file():
        raise LexcountError(f"cannot write {path}: it is not an ordinary file")
    status = path.stat()
    if any(
        _is(status, name) or (not skipped_in_folders and _holds(name, status)) for name in inputs
    ):
        raise UsageError(f"{path} is also an input; write the output somewhere else")


def _is(status: os.stat_result, name: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(status, os.fstat(0) if name == "-" else os.stat(name))
    return False


def _holds(name: str, status: os.stat_result) -> bool:
    """Whether reading the folder or glob `name` reaches the file."""
    if is_url(name) and not name.startswith("file:"):
        return False
    with suppress(InputError):  # not every argument names files
        return any(_is(status, file.removeprefix("file://")) for file in expand(name))
    return False
