"""A sweep's folder: sweep.json holds the settings, and texts.jsonl a line for each text."""

from __future__ import annotations

import base64
import json
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from lexcount.errors import InputError, LexcountError
from lexcount.generation.sweep.protocol import Sampling, TextKey, stored_sampling
from lexcount.machine import locking
from lexcount.output import replacing

INFORMATION = ("entropy", "surprisal", "model_entropy", "model_surprisal")

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class GeneratedText:
    key: TextKey
    seed: int
    prompt_ids: list[int] | None  # a server may not tell these or `ids`
    prompt_bytes: bytes
    ids: list[int] | None
    data: bytes
    information: dict[str, float]  # means over its tokens, in bits
    further: dict[str, Any]  # fields of its row: its own prompt, and what a server said


@dataclass(frozen=True)
class TextRecord:
    """What the analysis needs of a text."""

    sampling: Sampling
    data: bytes
    prompt: bytes
    information: dict[str, float]
    index: int | None = None  # in a sweep; or its row, in a file made elsewhere
    prompt_index: int = 0  # among a sweep's own prompts
    replaced: bool = False  # whether a server has put U+FFFD in place of invalid bytes

    @property
    def key(self) -> TextKey:
        return TextKey(self.sampling, self.index or 0, self.prompt_index)


def _to_line(text: GeneratedText) -> bytes:
    row = {
        "temperature": text.key.sampling.temperature,
        **asdict(text.key.sampling),
        "index": text.key.index,
        "prompt_index": text.key.prompt_index,
        "seed": text.seed,
        **text.further,
        **{name: round(value, 6) + 0.0 for name, value in text.information.items()},
        "text": text.data.decode(errors="replace"),
        "ids": text.ids,
        "bytes": base64.b64encode(text.data).decode(),
        "prompt_ids": text.prompt_ids,
        "prompt_bytes": base64.b64encode(text.prompt_bytes).decode(),
    }
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def parse_lines(
    lines: Iterable[bytes], name: str, parse: Callable[[dict[str, Any]], Parsed]
) -> Iterator[Parsed]:
    """What `parse` makes of each line's object. An error in it names the line."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.decode(errors="surrogateescape"))
            if not isinstance(row, dict):
                raise ValueError("each line must be one JSON object")
            yield parse(row)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON Lines, which has one object a line ({error.msg})"
            raise InputError(f"{name}, line {number}: {problem}") from None
        except KeyError as error:
            raise InputError(f"{name}, line {number}: no field {error}") from None
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            problem = str(error).replace("`", "")  # it names a field of the line, and no keyword
            raise InputError(f"{name}, line {number}: {problem}") from None


def _stored(row: dict[str, Any]) -> TextRecord:
    data, prompt = (
        base64.b64decode(row[name], validate=True) for name in ("bytes", "prompt_bytes")
    )
    return TextRecord(
        stored_sampling(row),
        data,
        prompt,
        information_of(row),
        int(row["index"]),
        prompt_index=int(row.get("prompt_index", 0)),
        replaced=bool(row.get("replaced")),
    )


def information_of(row: dict[str, Any]) -> dict[str, float]:
    values = {name: row.get(name) for name in INFORMATION}
    return {
        k: float(v) for k, v in values.items() if isinstance(v, int | float) and math.isfinite(v)
    }


FORMAT, VERSION = "lexcount-sweep", 2
MANIFEST, TEXTS, _LOCK = "sweep.json", "texts.jsonl", ".lock"
_PARTS = {"model": dict, "settings": dict, "prompt": dict, "axes": dict, "runs": list}

Manifest = dict[str, Any]


class SweepStore:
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
        if manifest.get("version") not in range(1, VERSION + 1):
            raise InputError(
                f"{path} has format version {manifest.get('version')}, and this lexcount reads "
                f"up to version {VERSION}; upgrade lexcount"
            )
        for part, kind in _PARTS.items():
            if not isinstance(manifest.get(part), kind):
                raise InputError(f"{path} is damaged: it has no {part}")
        return manifest

    def records(self) -> list[TextRecord]:
        """Each finished text once, in an order that does not depend on how the sweep ran."""
        if not self._texts.exists():
            return []
        with self._texts.open("rb") as file:
            lines = (line for line in file if not _is_torn(line))
            found = {r.key: r for r in parse_lines(lines, str(self._texts), _stored)}
        return sorted(found.values(), key=lambda r: (r.sampling, r.index, r.prompt_index))

    def check_writable(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; a sweep needs a folder")
        if self._texts.exists() and self.manifest() is None:
            raise InputError(f"{self._texts} belongs to no sweep, as {MANIFEST} is missing")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. The system frees the lock however the process ends."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            file = (self.folder / _LOCK).open("ab")
        except OSError as error:
            raise LexcountError(f"cannot write in {self.folder}: {error.strerror}") from error
        with file, locking(file.fileno()) as free:
            if not free:
                raise LexcountError(f"another sweep is writing to {self.folder}")
            yield

    def save_manifest(self, parts: Manifest) -> None:
        manifest = {"format": FORMAT, "version": parts["version"], **parts}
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

    def append(self, texts: list[GeneratedText]) -> None:
        lines = b"".join(map(_to_line, texts))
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
