"""Texts that another program wrote, from JSON Lines."""

from __future__ import annotations

from typing import Any

from lexcount.generation.files import read_lines
from lexcount.generation.sweep.protocol import AXES, Sampling
from lexcount.generation.sweep.store import TextRecord, information_of, parse_lines
from lexcount.sources.file import public_name


def import_texts(place: str, field: str, encoding: str | None) -> list[TextRecord]:
    lines = read_lines(place, encoding)
    return list(parse_lines(lines, public_name(place), lambda row: _foreign(row, field)))


def _foreign(row: dict[str, Any], field: str) -> TextRecord:
    given = {axis: row[axis] for axis in AXES if axis == "temperature" or row.get(axis) is not None}
    settings = {axis: float(v) if isinstance(v, str) else v for axis, v in given.items()}
    if settings.get("top_k") == -1:  # vLLM's way to say "all"
        del settings["top_k"]
    if not isinstance(row[field], str):
        raise ValueError(f"the field {field!r} must be a string")
    prompt = row.get("prompt") if isinstance(row.get("prompt"), str) else ""
    # A lone surrogate is no character. Like any invalid byte, it is counted and replaced later.
    data, prompt = (_encode(text) for text in (row[field].removeprefix(prompt), prompt))
    model = row["model"] if isinstance(row.get("model"), str) else ""
    return TextRecord(Sampling(**settings), data, prompt, information_of(row), model=model)  # type: ignore[arg-type]


def _encode(text: Any) -> bytes:
    try:
        return bytes(text.encode(errors="surrogateescape"))
    except UnicodeEncodeError:
        return bytes(text.encode(errors="surrogatepass"))
