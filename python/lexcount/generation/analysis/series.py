"""Gathering texts into series, one for each curve of a report, and measuring them at one length."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from lexcount.counting import read_texts
from lexcount.data.table import Ranks
from lexcount.errors import InputError
from lexcount.generation.analysis.imported import import_texts
from lexcount.generation.analysis.order import WordOrder, word_order
from lexcount.generation.sweep.manifest import describe_origin
from lexcount.generation.sweep.protocol import Sampling
from lexcount.generation.sweep.store import (
    MANIFEST,
    TEXTS,
    SweepStore,
    TextRecord,
)
from lexcount.laws.descriptors import Descriptors, describe
from lexcount.sources.file import public_name

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Series:
    """Texts that differ in nothing but temperature and seed."""

    label: str
    origin: str  # the model and prompt, in words
    filters: Sampling
    records: list[TextRecord]


def gather(sources: Sequence[Source], field: str, encoding: str | None) -> list[Series]:
    places = list(dict.fromkeys(map(_place, sources)))
    names = [Path(os.path.abspath(public_name(place))).name for place in places]
    gathered = []
    for place, name in zip(places, names, strict=True):
        name = name if names.count(name) == 1 else public_name(place)
        origin, found = _read(place, field, encoding)
        if not found:
            raise InputError(f"{public_name(place)} holds no finished text")
        groups = defaultdict(list)
        for record in found:
            groups[record.model, record.sampling.filters].append(record)
        several_models = len({model for model, _ in groups}) > 1
        for (model, filters), group in sorted(groups.items()):
            sampler = filters.describe_filters() or ("pure" if origin or len(groups) > 1 else "")
            label = ", ".join(filter(None, [name, model if several_models else None, sampler]))
            gathered.append(Series(label, origin or model or "made elsewhere", filters, group))
    return gathered


def _place(source: Source) -> str:
    """A sweep's own files stand for its folder."""
    name = os.path.expanduser(os.fspath(source))
    folder, file = os.path.split(name)
    in_sweep = file in (MANIFEST, TEXTS) and os.path.exists(os.path.join(folder, MANIFEST))
    place = folder or "." if in_sweep else name
    return os.path.normpath(place) if os.path.isdir(place) else place


def _read(place: str, field: str, encoding: str | None) -> tuple[str, list[TextRecord]]:
    if not os.path.isdir(place):
        return "", import_texts(place, field, encoding)
    store = SweepStore(place)
    if not (manifest := store.manifest()):
        raise InputError(f"{place} holds no sweep: it has no {MANIFEST}")
    try:
        return describe_origin(manifest), store.records()
    except (KeyError, TypeError) as error:
        raise InputError(f"the settings in {place} are damaged: {error!r}") from None


_TEXTS_PER_OUTLIER = 50
_REPLACEMENT = "\ufffd".encode()


@dataclass(frozen=True)
class MeasuredText:
    record: TextRecord
    invalid_bytes: int
    laws: Descriptors | None  # None, like `word_order`, if the text is too short
    word_order: WordOrder | None
    ranks: Ranks


@dataclass(frozen=True)
class Measurements:
    tokenizer: str
    length: int
    series: list[list[MeasuredText]]


def measure_texts(
    series: Sequence[Sequence[TextRecord]],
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
        MeasuredText(
            record,
            _invalid_bytes(record),
            describe(tokens.ranks[start : start + length]) if size >= length else None,
            word_order(text[: len(text) * length // size]) if size >= length else None,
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


def _invalid_bytes(record: TextRecord) -> int:
    invalid = len(record.data) - len(record.data.decode(errors="ignore").encode())
    # Other programs have replaced theirs already.
    return invalid + (record.data.count(_REPLACEMENT) if record.index is None else 0)
