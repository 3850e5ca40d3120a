"""One text as a line of JSON: as a sweep stores it, or as another program wrote it."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from lexcount.errors import InputError
from lexcount.generation.protocol import Job
from lexcount.generation.sampling import AXES, Sampling

INFORMATION = ("entropy", "surprisal", "model_entropy", "model_surprisal")


@dataclass(frozen=True)
class Written:
    job: Job
    seed: int
    prompt_ids: list[int]
    prompt_bytes: bytes
    ids: list[int]
    data: bytes
    information: dict[str, float]  # means over its tokens, in bits


@dataclass(frozen=True)
class Record:
    """What the analysis needs of a text."""

    sampling: Sampling
    data: bytes
    prompt: bytes
    information: dict[str, float]
    index: int | None = None  # in a sweep
    model: str = ""  # in a file made elsewhere

    @property
    def job(self) -> Job:
        return Job(self.sampling, self.index or 0)


def to_line(text: Written) -> bytes:
    row = {
        "temperature": text.job.sampling.temperature,
        **asdict(text.job.sampling),
        "index": text.job.index,
        "seed": text.seed,
        **{name: round(value, 6) + 0.0 for name, value in text.information.items()},
        "text": text.data.decode(errors="replace"),
        "ids": text.ids,
        "bytes": base64.b64encode(text.data).decode(),
        "prompt_ids": text.prompt_ids,
        "prompt_bytes": base64.b64encode(text.prompt_bytes).decode(),
    }
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def parse(lines: Iterable[bytes], name: str, field: str | None = None) -> Iterator[Record]:
    """A sweep's own lines; or, given the `field` that holds the text, another program's."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.decode(errors="surrogateescape"))
            if not isinstance(row, dict):
                raise ValueError("each line must be one JSON object")
            yield _stored(row) if field is None else _foreign(row, field)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON Lines, which has one object a line ({error.msg})"
            raise InputError(f"{name}, line {number}: {problem}") from None
        except KeyError as error:
            raise InputError(f"{name}, line {number}: no field {error}") from None
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{name}, line {number}: {error}") from None


def _stored(row: dict[str, Any]) -> Record:
    data, prompt = (base64.b64decode(row[key], validate=True) for key in ("bytes", "prompt_bytes"))
    sampling = Sampling(**{axis: row[axis] for axis in AXES})
    return Record(sampling, data, prompt, _information(row), int(row["index"]))


def _foreign(row: dict[str, Any], field: str) -> Record:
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
    return Record(Sampling(**settings), data, prompt, _information(row), model=model)  # type: ignore[arg-type]


def _encode(text: Any) -> bytes:
    try:
        return bytes(text.encode(errors="surrogateescape"))
    except UnicodeEncodeError:
        return bytes(text.encode(errors="surrogatepass"))


def _information(row: dict[str, Any]) -> dict[str, float]:
    values = {name: row.get(name) for name in INFORMATION}
    return {
        k: float(v) for k, v in values.items() if isinstance(v, int | float) and math.isfinite(v)
    }
