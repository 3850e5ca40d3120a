"""What sweep.json says of a sweep, and whether a new run may add to it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, fields
from typing import Any

from lexcount.errors import InputError, keyword
from lexcount.generation.sweep.prompts import Prompt, Prompts
from lexcount.generation.sweep.protocol import (
    AXES,
    FIRST_AXES,
    OFF,
    TUNES,
    Protocol,
    Sampling,
)
from lexcount.generation.sweep.store import Manifest
from lexcount.prose import counted

_FIRST_SETTINGS = ("length", "seed", "chat", "allow_end", "repeat_window", "fast")
_LATER_SETTINGS = {f.name: f.default for f in fields(Protocol) if f.name not in _FIRST_SETTINGS}
_PARTS = ("before", "stretch", "after")
# What tells one served model from another. Its server may move, or get another context.
_SERVED_IDENTITY = ("server", "file", "parameters", "bytes")


def describe_sweep(
    model: dict[str, Any], protocol: Protocol, prompts: Prompts, cells: Sequence[Sampling]
) -> Manifest:
    manifest: Manifest = {
        "model": model,
        "settings": asdict(protocol),
        "axes": {axis: sorted({getattr(cell, axis) for cell in cells}) for axis in AXES},
        "runs": [],
        "prompt": {
            "book": prompts.book,
            **{part: getattr(prompts.shared, part) for part in _PARTS},
        },
    }
    if prompts.own:
        manifest["prompts"] = [
            prompt.as_given() | {"ids": prompt.stretch} for prompt in prompts.own
        ]
    return _with_version(manifest)


def _with_version(manifest: Manifest) -> Manifest:
    """A reader of version 1 would pool the texts of later axes, so it is told to keep out."""
    later_axes = any(_is_on(manifest, axis) for axis in AXES if axis not in FIRST_AXES)
    later_prompts = "prompts" in manifest or manifest["settings"]["system"] is not None
    later = later_axes or later_prompts or "server" in manifest["model"]
    return manifest | {"version": 2 if later else 1}


def _is_on(manifest: Manifest, axis: str) -> bool:
    return any(value != OFF[axis] for value in manifest["axes"][axis])


def _completed(manifest: Manifest) -> Manifest:
    """With all that format version 1 may lack."""
    axes = {axis: [OFF[axis]] for axis in AXES if axis not in FIRST_AXES} | manifest["axes"]
    return manifest | {"axes": axes, "settings": _LATER_SETTINGS | manifest["settings"]}


def extend(
    old: Manifest, new: Manifest, stretch: list[int], left_out: Collection[str], folder: str
) -> Manifest:
    """`old` with the new values of its axes and the new prompts. Raises InputError if more differs.

    `stretch` is the book's own ids, which a chat template may have changed at their ends. The
    axes in `left_out` are off because the user did not name them.
    """
    try:
        old = _completed(old)
        # A setting that tunes a sampler is free until that sampler has been used.
        unused = [
            {name for name, axes in TUNES.items() if not any(_is_on(one, axis) for axis in axes)}
            for one in (old, new)
        ]
        conflicts = _model_conflicts(old["model"], new["model"]) or [
            *_setting_conflicts(old, new, unused[0] | unused[1], left_out),
            *_prompt_conflicts(old, new, stretch),
        ]
        merged = old | {
            "axes": {axis: sorted({*old["axes"][axis], *new["axes"][axis]}) for axis in AXES},
            "settings": old["settings"] | {k: new["settings"][k] for k in unused[0] - unused[1]},
        }
        known = {prompt.digest for prompt in stored_prompts(old)}
    except (KeyError, TypeError) as error:
        raise InputError(f"the settings in {folder} are damaged: {error!r}") from None
    if conflicts:
        raise InputError(
            f"{folder} holds a sweep with other settings: {'; '.join(conflicts)}. "
            "Repeat its settings, or write to another folder"
        )
    if "prompts" in new:
        added = [row for row in new["prompts"] if _own_prompt(row).digest not in known]
        merged["prompts"] = old["prompts"] + added
    return _with_version(merged)


def axes_not_in_rows(old: Manifest | None, new: Manifest) -> list[str]:
    """Those that are now on, and that the writer of the folder did not know."""
    return [axis for axis in OFF if old and axis not in old["axes"] and _is_on(new, axis)]


def stored_prompts(manifest: Manifest) -> list[Prompt]:
    """A chat template may hold today's date, so a sweep keeps to the ids that it began with."""
    if "prompts" in manifest:
        return list(map(_own_prompt, manifest["prompts"]))
    before, stretch, after = (list(manifest["prompt"][part]) for part in _PARTS)
    return [Prompt(before, stretch, after)]


def _own_prompt(row: dict[str, Any]) -> Prompt:
    return Prompt([], list(row["ids"]), [], row["messages" if "messages" in row else "prompt"])


def describe_origin(manifest: Manifest) -> str:
    """The model and the prompts, in words. Raises KeyError or TypeError if they are damaged."""
    model, settings = manifest["model"], manifest["settings"]
    unverified = any(isinstance(run, dict) and run.get("unverified") for run in manifest["runs"])
    facts = [
        f"{model['file']} ({model['quantisation']})" if model["quantisation"] else model["file"],
        f"served by {model['server']}" if "server" in model else "",
        "sampler settings not verified" if unverified else "",
        f"from {_prompt_text(manifest)}",
        "in its chat template" if settings["chat"] else "",
        "with a system message" if settings.get("system") is not None else "",
        "end tokens allowed" if settings["allow_end"] else "",
        f"seed {settings['seed']}",
    ]
    return ", ".join(filter(None, facts))


def _prompt_text(manifest: Manifest) -> str:
    if "prompts" in manifest:
        return counted(len(manifest["prompts"]), "own prompt")
    stretch, book = manifest["prompt"]["stretch"], manifest["prompt"]["book"]
    return f"{len(stretch):,} tokens of {book}" if stretch else "one random token"


def same_served_model(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one.get(fact) == other.get(fact) for fact in _SERVED_IDENTITY)


def _model_conflicts(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    if "server" not in old:
        same, was = old["sha256"] == new["sha256"], f"SHA-256 {old['sha256'][:12]}…"
    else:
        size = f" with {old['bytes']:,} bytes of weights" if old["bytes"] else ""
        same, was = same_served_model(old, new), f"served by {old['server']}{size}"
    return [] if same else [f"the model was {old['file']}, {was}"]


def _setting_conflicts(
    old: Manifest, new: Manifest, free: Collection[str], left_out: Collection[str]
) -> list[str]:
    found = [
        f"{keyword(name)} was {_shown(old['settings'][name])}, not {_shown(value)}"
        for name, value in new["settings"].items()
        if old["settings"][name] != value and name not in free
    ]
    # A filter that has always been on and is now not named is most likely a forgotten option.
    return found + [
        f"{keyword(axis)} was {_shown(old['axes'][axis])}, and is not given "
        f"({keyword(axis, int(OFF[axis]))} adds texts without it)"
        for axis in left_out
        if OFF[axis] not in old["axes"][axis]
    ]


def _prompt_conflicts(old: Manifest, new: Manifest, own_ids: list[int]) -> list[str]:
    same_stretch = old["prompt"]["stretch"] in (new["prompt"]["stretch"], own_ids)
    if ("prompts" in old) != ("prompts" in new) or not same_stretch:
        if "prompts" in old:
            return [f"it has {_prompt_text(old)}, and {keyword('prompts')} is not given"]
        return [f"the prompt was {_prompt_text(old)}"]
    if any(old["settings"][name] != new["settings"][name] for name in ("chat", "system")):
        return []  # those change every prompt, and are named already
    # Prompts may be added. One that was changed would leave its old texts among the new ones.
    asked = {prompt.digest for prompt in stored_prompts(new)}
    missing = [prompt for prompt in stored_prompts(old) if prompt.digest not in asked]
    return [
        f"{prompt} is missing or changed (new prompts go beside the old)" for prompt in missing[:1]
    ]


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None or isinstance(value, str):
        return "none" if value is None else f"“{value:.60}”"
    return ",".join(f"{item:g}" for item in value) if isinstance(value, list) else str(value)
