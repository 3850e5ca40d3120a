"""Writing files so that a crash, a full disk or Ctrl-C never damages an earlier one."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from lexcount.errors import LexcountError
from lexcount.machine import locking

MAKER = "made by lexcount"  # in every page and figure, so that it is known from a user's own file
PAGE_OPENING = f"<!DOCTYPE html>\n<!-- {MAKER} -->\n"

_DRAFT_END = re.compile(r"[0-9a-f]{8}\.part")


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file beside `path` that takes its place once written whole.

    It gets the rights of the file that it replaces; only its owner can read a `private` one.
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
    prefix = f".{target.name[:60]}."  # at four bytes a character, still a legal name
    try:
        _remove_abandoned(target.parent, prefix)
        kept = None if private or not target.exists() else stat.S_IMODE(target.stat().st_mode)
        with ExitStack() as cleanup:
            mode = 0o600 if private or kept is not None else 0o666
            draft, file = _new_draft(target.parent, prefix, mode, cleanup)
            with file:
                if kept is not None:
                    draft.chmod(kept)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise LexcountError(f"cannot write {path}: {error.strerror or error}") from error


def _new_draft(folder: Path, prefix: str, mode: int, cleanup: ExitStack) -> tuple[Path, BinaryIO]:
    while True:
        draft = folder / f"{prefix}{os.urandom(4).hex()}.part"
        cleanup.callback(_remove, draft)
        file = open(draft, "xb", opener=partial(os.open, mode=mode))  # noqa: SIM115
        if cleanup.enter_context(locking(file.fileno())) and draft.exists():
            return draft, file
        file.close()  # another writer took it for abandoned, in the instant before the lock


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """A writer holds a lock on its draft, so one that is free was left by a killed process."""
    names = []
    with suppress(OSError):
        names = os.listdir(folder)
    for name in names:
        if name.startswith(prefix) and _DRAFT_END.fullmatch(name, len(prefix)):
            with (
                suppress(OSError),
                open(folder / name, "r+b", buffering=0) as draft,
                locking(draft.fileno()) as free,
            ):
                draft.close()
                if free:
                    _remove(folder / name)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
