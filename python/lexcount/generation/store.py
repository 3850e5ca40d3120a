"""A sweep's folder: sweep.json holds the settings, and texts.jsonl only ever grows."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lexcount.errors import InputError, LexcountError, import_extra
from lexcount.generation import records
from lexcount.generation.records import Record, Written
from lexcount.output import replacing

FORMAT, VERSION = "lexcount-sweep", 1
MANIFEST, TEXTS, _LOCK = "sweep.json", "texts.jsonl", ".lock"
_PARTS = {"model": dict, "settings": dict, "prompt": dict, "axes": dict, "runs": list}

Manifest = dict[str, Any]


class Store:
    def __init__(self, folder: str | os.PathLike[str]):
        self.folder = Path(folder).expanduser()
        self._texts = self.folder / TEXTS
        self._appending = threading.Lock()

    def manifest(self) -> Manifest | None:
        """None where no sweep has begun."""
        path = self.folder / MANIFEST
        if not path.exists():
            return None
        try:
            manifest = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}") from None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise InputError(f"{path} was not written by lexcount sweep")
        if manifest.get("version") != VERSION:
            raise InputError(
                f"{path} has format version {manifest.get('version')}, and this lexcount reads "
                f"version {VERSION}; upgrade lexcount"
            )
        for part, kind in _PARTS.items():
            if not isinstance(manifest.get(part), kind):
                raise InputError(f"{path} is damaged: it has no {part}")
        return manifest

    def records(self) -> list[Record]:
        """Each finished text once, in an order that does not depend on how the sweep ran."""
        if not self._texts.exists():
            return []
        with self._texts.open("rb") as file:
            lines = (line for line in file if not _is_torn(line))
            found = {r.job: r for r in records.parse(lines, str(self._texts))}
        return sorted(found.values(), key=lambda record: (record.sampling, record.index))

    def check_writable(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; a sweep needs a folder")
        if self._texts.exists() and self.manifest() is None:
            raise InputError(f"{self._texts} belongs to no sweep, as {MANIFEST} is missing")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. The system frees the lock however the process ends."""
        filelock = import_extra("filelock", "generate")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            held = filelock.FileLock(self.folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise LexcountError(f"another sweep is writing to {self.folder}") from None
        except OSError as error:
            raise LexcountError(f"cannot write in {self.folder}: {error.strerror}") from error
        with held:
            yield

    def save_manifest(self, parts: Manifest) -> None:
        manifest = {"format": FORMAT, "version": VERSION, **parts}
        lines = ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in manifest.items())
        with replacing(self.folder / MANIFEST) as file:
            file.write(f"{{\n{lines}\n}}\n".encode())

    def _mend(self) -> None:
        """Drop the part of a line that a crash or a full disk left."""
        with self._texts.open("r+b") as file:
            for line in file:
                if _is_torn(line):
                    file.truncate(file.tell() - len(line))
                elif not line.endswith(b"\n"):
                    file.write(b"\n")

    def append(self, texts: list[Written]) -> None:
        lines = b"".join(map(records.to_line, texts))
        try:
            with self._appending:
                if self._ends_mid_line():
                    self._mend()
                with self._texts.open("ab") as file:
                    file.write(lines)
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise LexcountError(f"cannot write {self._texts}: {error.strerror}") from error

    def _ends_mid_line(self) -> bool:
        if not self._texts.exists() or not self._texts.stat().st_size:
            return False
        with self._texts.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read(1) != b"\n"


def _is_torn(line: bytes) -> bool:
    """Whether it is an unfinished last line. A whole one may merely have lost its line end."""
    if line.endswith(b"\n"):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False
