"""What decides a text: the settings that a whole sweep shares, and each text's own seed."""

from __future__ import annotations

import hashlib
import json
from dataclasses import astuple, dataclass
from numbers import Integral

from lexcount.errors import UsageError
from lexcount.generation.sampling import Sampling, option_name


@dataclass(frozen=True)
class Protocol:
    length: int  # tokens to generate, after the prompt
    seed: int = 0
    chat: bool = False
    allow_end: bool = False
    repeat_window: int = 64
    fast: bool = False

    def __post_init__(self) -> None:
        for name, least in (("length", 1), ("seed", 0), ("repeat_window", 1)):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least))


@dataclass(frozen=True)
class Job:
    """The `index`th text of one setting."""

    sampling: Sampling
    index: int

    def seed(self, sweep_seed: int) -> int:
        """It depends on no other text, and has 53 bits so that any JSON reader keeps it whole."""
        return derive_seed(sweep_seed, *astuple(self.sampling), self.index)


def derive_seed(*parts: float | str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:8]) >> 11


def whole_number(name: str, value: object, least: int = 1, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{option_name(name)} must be a whole number, {least} or more")
    if int(value) > most:
        raise UsageError(f"{option_name(name)} must be at most {most:,}")
    return int(value)
