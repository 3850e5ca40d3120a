"""Gathering texts from sweeps and JSON Lines files into series, one for each curve of a report."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lexcount.errors import InputError
from lexcount.generation import records
from lexcount.generation.files import read_lines
from lexcount.generation.records import Record
from lexcount.generation.sampling import Sampling
from lexcount.generation.store import MANIFEST, TEXTS, Manifest, Store
from lexcount.sources.file import public_name

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Series:
    """Texts that differ in nothing but temperature and seed."""

    label: str
    origin: str  # the model and prompt, in words
    filters: Sampling
    records: list[Record]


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


def _read(place: str, field: str, encoding: str | None) -> tuple[str, list[Record]]:
    if not os.path.isdir(place):
        return "", list(records.parse(read_lines(place, encoding), public_name(place), field))
    store = Store(place)
    if not (manifest := store.manifest()):
        raise InputError(f"{place} holds no sweep: it has no {MANIFEST}")
    try:
        return _origin(manifest), store.records()
    except (KeyError, TypeError) as error:
        raise InputError(f"the settings in {place} are damaged: {error!r}") from None


def _origin(manifest: Manifest) -> str:
    model, settings, prompt = manifest["model"], manifest["settings"], manifest["prompt"]
    stretch = len(prompt["stretch"])
    facts = [
        f"{model['file']} ({model['quantisation']})",
        f"from {stretch:,} tokens of {prompt['book']}" if stretch else "from one random token",
        "in its chat template" if settings["chat"] else "",
        "end tokens allowed" if settings["allow_end"] else "",
        f"seed {settings['seed']}",
    ]
    return ", ".join(filter(None, facts))
