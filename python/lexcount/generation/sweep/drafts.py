"""Drafts: the texts of a sweep that are under way, saved so that an interruption loses little."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from lexcount.errors import InputError
from lexcount.generation.sweep.protocol import TextKey, stored_sampling
from lexcount.output import replacing

DRAFTS = ".drafts.jsonl"


@dataclass(frozen=True)
class Draft:
    key: TextKey
    ids: list[int]
    information: tuple[float, float, float, float]  # the sampler's sums over those tokens


class Drafts:
    """The file is replaced whole at each change, and is gone when no text is under way."""

    def __init__(self, folder: Path, length: int, n_vocabulary: int):
        self._path, self._changing = folder / DRAFTS, threading.Lock()
        self._lines: dict[TextKey, bytes] = {}
        for line in self._path.read_bytes().splitlines(True) if self._path.exists() else []:
            try:
                draft = _parse(line)
                if len(draft.ids) >= length or min(draft.ids) < 0 or max(draft.ids) >= n_vocabulary:
                    raise ValueError
            except (ValueError, TypeError, KeyError):
                raise InputError(
                    f"{self._path} is damaged; delete it, and its unfinished texts begin afresh"
                ) from None
            self._lines[draft.key] = line

    def get(self, key: TextKey) -> Draft | None:
        return _parse(line) if (line := self._lines.get(key)) else None

    def length(self, key: TextKey) -> int:
        return len(draft.ids) if (draft := self.get(key)) else 0

    def save(self, drafts: Iterable[Draft]) -> None:
        if lines := {draft.key: _to_line(draft) for draft in drafts}:
            with self._changing:
                self._lines |= lines
                self._write()

    def discard(self, keys: Iterable[TextKey]) -> None:
        with self._changing:
            if [key for key in keys if self._lines.pop(key, None)]:
                self._write()

    def _write(self) -> None:
        if not self._lines:
            return self._path.unlink(missing_ok=True)
        with replacing(self._path) as file:
            file.writelines(self._lines.values())


def _to_line(draft: Draft) -> bytes:
    row = asdict(draft.key.sampling) | {"index": draft.key.index}
    row |= {"prompt_index": draft.key.prompt_index}
    row |= {"information": draft.information, "ids": draft.ids}
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def _parse(line: bytes) -> Draft:
    row = json.loads(line)
    key = TextKey(stored_sampling(row), int(row["index"]), int(row.get("prompt_index", 0)))
    entropy, surprisal, model_entropy, model_surprisal = map(float, row["information"])
    ids = list(map(int, row["ids"]))
    return Draft(key, ids, (entropy, surprisal, model_entropy, model_surprisal))
