"""What sweep.json says of a sweep, and whether a new run may add to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from lexcount import __version__
from lexcount.errors import InputError, keyword
from lexcount.generation.llama import runtime
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.prompts import Prompt
from lexcount.generation.sweep.protocol import FIRST_AXES, Protocol, Sampling
from lexcount.generation.sweep.store import Manifest


def describe_sweep(
    model: LanguageModel,
    sha256: str,
    protocol: Protocol,
    prompt: Prompt,
    book: str | None,
    cells: Sequence[Sampling],
) -> Manifest:
    return {
        "model": {
            "file": model.paths[0].name,
            "sha256": sha256,
            "quantisation": model.quantisation,
            "architecture": model.architecture,
            "parameters": model.n_parameters,
            "context": model.context,
            "end_tokens": model.end_tokens,
        },
        "settings": asdict(protocol),
        "axes": {axis: sorted({getattr(cell, axis) for cell in cells}) for axis in FIRST_AXES},
        "runs": [],
        "prompt": {"book": book, **asdict(prompt)},
    }


def describe_run(**facts: Any) -> dict[str, Any]:
    llama = runtime.llama()
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        **facts,
        "lexcount": __version__,
        "llama_cpp_python": llama.__version__,
        "llama_cpp": llama.llama_version().decode(),
        "build": llama.llama_print_system_info().decode().strip(" |"),
    }


def extend(old: Manifest, new: Manifest, stretch: list[int], folder: str) -> Manifest:
    """`old` with the new values of its axes. Raises InputError if anything else differs.

    `stretch` is the book's own ids, which a chat template may have changed at their ends.
    """
    try:
        conflicts = _conflicts(old, new, stretch)
        axes = {axis: sorted({*old["axes"][axis], *new["axes"][axis]}) for axis in FIRST_AXES}
        stored_prompt(old)
    except (KeyError, TypeError) as error:
        raise InputError(f"the settings in {folder} are damaged: {error!r}") from None
    if conflicts:
        raise InputError(
            f"{folder} holds a sweep with other settings: {'; '.join(conflicts)}. "
            "Repeat its settings, or write to another folder"
        )
    return old | {"axes": axes}


def describe_origin(manifest: Manifest) -> str:
    """The model and the prompts, in words. Raises KeyError or TypeError if they are damaged."""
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


def stored_prompt(manifest: Manifest) -> Prompt:
    """A chat template may hold today's date, so a sweep keeps to the prompt it began with."""
    return Prompt(*(list(manifest["prompt"][part]) for part in ("before", "stretch", "after")))


def _conflicts(old: Manifest, new: Manifest, own_ids: list[int]) -> list[str]:
    if old["model"]["sha256"] != new["model"]["sha256"]:
        return [f"the model was {old['model']['file']}, SHA-256 {old['model']['sha256'][:12]}…"]
    found = [
        f"{keyword(name)} was {_shown(old['settings'][name])}, not {_shown(value)}"
        for name, value in new["settings"].items()
        if old["settings"][name] != value
    ]
    # A filter may gain values. One that goes missing is most likely a forgotten option.
    found += [
        f"{keyword(axis)} was {_shown(old['axes'][axis])}, not {_shown(values)}"
        for axis, values in new["axes"].items()
        if axis != "temperature" and not set(old["axes"][axis]) <= set(values)
    ]
    if (stretch := old["prompt"]["stretch"]) not in (new["prompt"]["stretch"], own_ids):
        was = f"{len(stretch):,} tokens of {old['prompt']['book']}" if stretch else "a random token"
        found.append(f"the prompt was {was}")
    return found


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ",".join(f"{item:g}" for item in value) if isinstance(value, list) else str(value)
