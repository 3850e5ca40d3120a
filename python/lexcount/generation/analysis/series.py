"""Gathering texts into series, one for each curve of a report."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.analysis.imported import Importer, Traits
from lexcount.generation.sweep.manifest import describe_origin
from lexcount.generation.sweep.protocol import Sampling
from lexcount.generation.sweep.store import MANIFEST, TEXTS, SweepStore, TextRecord
from lexcount.sources.file import public_name

Source = str | os.PathLike[str]

_LONGEST_VALUE = 40  # characters, in a label


@dataclass(frozen=True)
class Series:
    """Texts that differ in nothing but temperature, prompt and seed."""

    label: str
    origin: str  # the model and prompt, in words
    filters: Sampling
    other_settings: dict[str, str]  # of samplers that a sweep has no axis for
    records: list[TextRecord]


def gather(sources: Sequence[Source], importer: Importer) -> list[Series]:
    places = list(dict.fromkeys(map(_place, sources)))
    if importer.by and all(map(os.path.isdir, places)):
        raise UsageError(f"{keyword('by')} divides the rows of JSON Lines files, and none is named")
    names = [Path(os.path.abspath(public_name(place))).name for place in places]
    gathered, labels = [], set[str]()
    for place, name in zip(places, names, strict=True):
        name = name if names.count(name) == 1 else public_name(place)
        origin, found = _read_sweep(place) if os.path.isdir(place) else ("", importer.read(place))
        if not found:
            raise InputError(f"{public_name(place)} holds no finished text")
        found.sort(key=_curve_of)
        groups = {key: [record for _, record in own] for key, own in groupby(found, _curve_of)}
        several_models = len({model for model, *_ in groups}) > 1
        for (model, chosen, filters, others), group in groups.items():
            sampler = ", ".join(filter(None, [filters.describe_filters(), *map(_named, others)]))
            sampler = sampler or ("pure" if origin or len(groups) > 1 else "")
            parts = [name, model * several_models, *map(_named, chosen), sampler]
            label = ", ".join(filter(None, parts))
            while label in labels:  # long values may begin alike
                label += "′"
            labels.add(label)
            made = origin or model or "made elsewhere"
            gathered.append(Series(label, made, filters, dict(others), group))
    return gathered


Pairs = tuple[tuple[str, str], ...]


def _curve_of(found: tuple[Traits, TextRecord]) -> tuple[str, Pairs, Sampling, Pairs]:
    traits, record = found
    return traits.model, traits.chosen, record.sampling.filters, traits.other_settings


def _named(setting: tuple[str, str]) -> str:
    name, value = setting
    shown = value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 1] + "…"
    return f"{name.replace('_', '-')} {shown}"


def _place(source: Source) -> str:
    """A sweep's own files stand for its folder."""
    name = os.path.expanduser(os.fspath(source))
    folder, file = os.path.split(name)
    in_sweep = file in (MANIFEST, TEXTS) and os.path.exists(os.path.join(folder, MANIFEST))
    place = folder or "." if in_sweep else name
    return os.path.normpath(place) if os.path.isdir(place) else place


def _read_sweep(place: str) -> tuple[str, list[tuple[Traits, TextRecord]]]:
    store = SweepStore(place)
    if not (manifest := store.manifest()):
        raise InputError(f"{place} holds no sweep: it has no {MANIFEST}")
    try:
        return describe_origin(manifest), [(Traits(), record) for record in store.records()]
    except (KeyError, TypeError) as error:
        raise InputError(f"the settings in {place} are damaged: {error!r}") from None
