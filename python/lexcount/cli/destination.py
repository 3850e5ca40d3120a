"""Checking, before any work, that a table can be written where the user asks."""

import os
from collections.abc import Sequence
from pathlib import Path

from lexcount.errors import LexcountError, UsageError
from lexcount.sources import expand
from lexcount.storage.suffixes import table_suffix


def check_destination(path: Path, inputs: Sequence[str]) -> None:
    table_suffix(path)
    folder = path.absolute().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise LexcountError(f"cannot write {path}: its folder is missing or read-only")
    if not path.exists():
        return
    if not path.is_file():
        raise LexcountError(f"cannot write {path}: it is not an ordinary file")
    status = path.stat()
    for name in expand(inputs) if inputs else ():
        local = name == "-" or os.path.exists(name)
        if local and os.path.samestat(status, os.fstat(0) if name == "-" else os.stat(name)):
            raise UsageError(f"{path} is also an input; write the output somewhere else")
