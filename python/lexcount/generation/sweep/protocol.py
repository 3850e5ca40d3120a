"""What decides a text: how its tokens are drawn, the settings of its sweep, and its own seed."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from numbers import Integral, Real
from typing import Any

from lexcount.errors import UsageError, keyword

# One number, several, or text such as "0.4:1.5:0.1,2".
Values = str | float | Iterable[float]

MOST_SETTINGS = 10_000
_RULES = {
    "temperature": ("0 or more", lambda value: 0 <= value < math.inf),
    "top_k": ("a whole number, 0 or more", lambda value: 0 <= value < 2**31 and value % 1 == 0),
    "top_p": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "min_p": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "repeat_penalty": ("from 0.01 to 100", lambda value: 0.01 <= value <= 100),
    "typical": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "top_n_sigma": ("from 0 to 100", lambda value: 0 <= value <= 100),
    "xtc": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "dry": ("from 0 to 100", lambda value: 0 <= value <= 100),
    "presence_penalty": ("from -100 to 100", lambda value: -100 <= value <= 100),
    "frequency_penalty": ("from -100 to 100", lambda value: -100 <= value <= 100),
}


@dataclass(frozen=True, order=True, kw_only=True)
class Sampling:
    """By default nothing but the temperature acts. Temperature 0 is greedy."""

    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repeat_penalty: float = 1.0
    typical: float = 1.0
    top_n_sigma: float = 0.0
    xtc: float = 0.0  # the chance that it acts on a token
    dry: float = 0.0  # its multiplier
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    temperature: float = 1.0

    def __post_init__(self) -> None:
        for name, (rule, holds) in _RULES.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Real) or not holds(value):
                raise UsageError(f"{_mention(name)} must be {rule}, not {value!r:.40}")
            # So that 0.1 + 0.2 and 0.3 are one setting, with one seed.
            tidy = int(float(value)) if name == "top_k" else float(f"{float(value):.10g}") + 0.0
            object.__setattr__(self, name, tidy)

    @property
    def filters(self) -> Sampling:
        """All but the temperature: what the points of one curve share."""
        return replace(self, temperature=1.0)

    @property
    def active(self) -> dict[str, float]:
        """The filters that are on."""
        return {axis: getattr(self, axis) for axis in OFF if getattr(self, axis) != OFF[axis]}

    def describe_filters(self) -> str:
        return ", ".join(f"{axis.replace('_', '-')} {v:g}" for axis, v in self.active.items())


AXES = tuple(field.name for field in fields(Sampling))
# The value at which each filter does nothing.
OFF: dict[str, float] = {axis: getattr(Sampling, axis) for axis in AXES if axis != "temperature"}
# Those of format version 1, in the order in which they enter a seed.
FIRST_AXES = ("top_k", "top_p", "min_p", "repeat_penalty", "temperature")
PENALTIES = ("repeat_penalty", "presence_penalty", "frequency_penalty")
# The settings of a whole sweep that tune a sampler, each with the axes that it tunes.
TUNES = {
    "repeat_window": PENALTIES,
    "xtc_threshold": ("xtc",),
    **dict.fromkeys(("dry_base", "dry_allowed_length", "dry_window"), ("dry",)),
}
DRY_BREAKERS = ("\n", ":", '"', "*")  # llama.cpp's; a repeat does not reach across one


def stored_sampling(row: Mapping[str, Any]) -> Sampling:
    """A row of format version 1 lacks the later axes, which were off."""
    return Sampling(**{axis: row[axis] for axis in AXES if axis in FIRST_AXES or axis in row})


def _mention(axis: str) -> str:
    """The keyword is the plural `temperatures`, so one temperature goes by the plain word."""
    return axis if axis == "temperature" else keyword(axis)


def grid(**axes: Values) -> list[Sampling]:
    """Every combination of the values, in order and without repeats."""
    values = {name: parse_values(name, given) for name, given in axes.items()}
    if math.prod(map(len, values.values())) > MOST_SETTINGS:
        raise UsageError(f"a sweep may have at most {MOST_SETTINGS:,} settings")
    rows: Iterable[tuple[float, ...]] = product(*values.values())
    return sorted({Sampling(**dict(zip(values, row, strict=True))) for row in rows})  # type: ignore[arg-type]


def parse_values(name: str, given: Values) -> list[float]:
    if isinstance(given, str):
        values = [value for part in given.split(",") for value in _parse_range(name, part)]
    else:
        values = list(given) if isinstance(given, Iterable) else [given]
    if not values:
        raise UsageError(f"give at least one {_mention(name)}")
    return values


def _parse_range(name: str, text: str) -> list[float]:
    wrong = f"cannot read the {_mention(name)} {text!r}"
    try:
        numbers = [float(part) for part in text.split(":")]
        if len(numbers) == 1:
            return numbers
        first, last, step = numbers
    except ValueError:
        raise UsageError(f"{wrong}: write 0.8, or 0.8,1.2, or FIRST:LAST:STEP") from None
    if not (0 < step < math.inf and first <= last):
        raise UsageError(f"{wrong}: it must rise from FIRST to LAST by a positive STEP")
    if not (steps := (last - first) / step) < MOST_SETTINGS:
        raise UsageError(f"{wrong}: a sweep may have at most {MOST_SETTINGS:,} settings")
    return [first + i * step for i in range(int(steps + 1e-6) + 1)]


@dataclass(frozen=True)
class Protocol:
    length: int  # tokens to generate, after the prompt
    seed: int = 0
    chat: bool = False
    allow_end: bool = False
    repeat_window: int = 64
    fast: bool = False
    system: str | None = None
    xtc_threshold: float = 0.1  # these four are llama.cpp's defaults
    dry_base: float = 1.75
    dry_allowed_length: int = 2
    dry_window: int = 64

    def __post_init__(self) -> None:
        for name, least in (("length", 1), ("seed", 0), ("repeat_window", 1), ("dry_window", 1)):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        allowed = whole_number("dry_allowed_length", self.dry_allowed_length, most=1_000_000)
        object.__setattr__(self, "dry_allowed_length", allowed)
        for name, low, high in (("xtc_threshold", 0.001, 0.5), ("dry_base", 1, 100)):
            value = getattr(self, name)
            if (
                isinstance(value, bool)
                or not isinstance(value, Real)
                or not low <= float(value) <= high
            ):
                raise UsageError(f"{keyword(name)} must be from {low} to {high}, not {value!r:.40}")
            object.__setattr__(self, name, float(value))
        if self.system is not None and (
            not isinstance(self.system, str) or re.search("[\ud800-\udfff]", self.system)
        ):
            raise UsageError(f"{keyword('system')} must be valid text")


@dataclass(frozen=True)
class TextKey:
    """The `index`th text of one setting and one prompt."""

    sampling: Sampling
    index: int
    prompt_index: int = 0  # among the sweep's own prompts

    def seed(self, sweep_seed: int, prompt_digest: str = "") -> int:
        """It depends on no other text, and has 53 bits so that any JSON reader keeps it whole."""
        first = [getattr(self.sampling, axis) for axis in FIRST_AXES]
        # A later axis counts only where it is on, so that adding one changes no seed.
        later = [
            f"{axis}={v!r}" for axis, v in self.sampling.active.items() if axis not in FIRST_AXES
        ]
        return derive_seed(sweep_seed, *first, self.index, *later, *filter(None, [prompt_digest]))


def derive_seed(*parts: float | str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:8]) >> 11


def whole_number(name: str, value: object, least: int = 1, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{keyword(name)} must be a whole number, {least} or more")
    if int(value) > most:
        raise UsageError(f"{keyword(name)} must be at most {most:,}")
    return int(value)
