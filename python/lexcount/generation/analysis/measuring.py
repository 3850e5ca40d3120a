"""Measuring each text, cut to the length that all share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lexcount.counting import read_texts
from lexcount.data.table import Ranks
from lexcount.errors import InputError
from lexcount.generation.analysis.order import Texture, texture
from lexcount.generation.records import Record
from lexcount.laws.descriptors import Descriptors, describe

_TEXTS_PER_OUTLIER = 50
_REPLACEMENT = "\ufffd".encode()


@dataclass(frozen=True)
class Measured:
    record: Record
    invalid_bytes: int
    laws: Descriptors | None  # None, like `texture`, if the text is too short
    texture: Texture | None
    ranks: Ranks


@dataclass(frozen=True)
class Measurements:
    tokenizer: str
    length: int
    series: list[list[Measured]]


def measure(
    series: Sequence[Sequence[Record]],
    tokenizer: str = "tekken",
    keep_case: bool = False,
    length: int | None = None,
    include_prompt: bool = False,
    threads: int | None = None,
) -> Measurements:
    records = [record for one in series for record in one]
    texts = [(r.prompt * include_prompt + r.data).decode(errors="replace") for r in records]
    tokens = read_texts(texts, tokenizer=tokenizer, keep_case=keep_case, threads=threads)
    starts, sizes = tokens.document_offsets[:-1], np.diff(tokens.document_offsets)
    bounds = np.cumsum([0, *map(len, series)])
    length = length or min(_usual_length(part) for part in np.split(sizes, bounds[1:-1]))
    if not 2 <= length <= sizes.max():
        raise InputError(
            f"the texts are too short to measure at {max(length, 2):,} tokens: they have "
            f"{sizes.min():,} to {sizes.max():,}"
        )
    measured = [
        Measured(
            record,
            _invalid_bytes(record),
            describe(tokens.ranks[start : start + length]) if size >= length else None,
            texture(text[: len(text) * length // size]) if size >= length else None,
            tokens.ranks[start : start + min(size, length)],
        )
        for record, text, start, size in zip(records, texts, starts, sizes, strict=True)
    ]
    parts = [measured[start:stop] for start, stop in pairwise(bounds)]
    return Measurements(tokens.counts.tokenizer.name, length, parts)


def _usual_length(sizes: np.ndarray) -> int:
    """The shortest text's, passing over stubs and a few outliers, which must not cut them all."""
    whole = np.sort(sizes[2 * sizes >= np.median(sizes)])
    return int(whole[len(whole) // _TEXTS_PER_OUTLIER])


def _invalid_bytes(record: Record) -> int:
    invalid = len(record.data) - len(record.data.decode(errors="ignore").encode())
    # Other programs have replaced theirs already.
    return invalid + (record.data.count(_REPLACEMENT) if record.index is None else 0)
