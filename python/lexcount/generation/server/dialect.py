"""What every kind of server must do for a sweep, and the fields that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from lexcount.generation.server.client import Client, Json
from lexcount.generation.sweep.backend import Plan
from lexcount.generation.sweep.prompts import Prompt, Vocabulary
from lexcount.generation.sweep.protocol import DRY_BREAKERS, Protocol, Sampling

_MOST_WINDOW = 1 << 24  # past any context; a server allocates its whole window


class Answer(NamedTuple):
    prompt_ids: list[int] | None
    prompt: str
    ids: list[int] | None
    text: str
    tokens: int | None  # None if the server does not count them
    ended: bool  # by an end token, and not for its length


class Dialect(ABC):
    """One model on one server. `entry` is what /v1/models says of it."""

    kind: str
    vocabulary: Vocabulary
    takes_ids: bool
    concurrency: int  # unless the user says otherwise
    context: int | None
    unverified: list[str]
    streams = True  # otherwise a text comes only when it is whole
    may_skip_streams = False

    def __init__(self, client: Client, entry: Json):
        self.client, self.entry, self.name = client, entry, str(entry["id"])

    def describe_model(self) -> dict[str, Any]:
        unknown = dict.fromkeys(("sha256", "quantisation", "architecture", "parameters", "bytes"))
        return {"file": self.name, "server": self.kind, **unknown, "context": self.context}

    @abstractmethod
    def check(self, plan: Plan) -> list[str]:
        """Raise an error if the server cannot follow the plan; return what the user should know."""

    @abstractmethod
    def prepare(self, seeds: Iterable[int]) -> None:
        """Get ready to pick the random tokens of these texts, so that no slot waits for that."""

    @abstractmethod
    def settings(self, sampling: Sampling, protocol: Protocol) -> Json:
        """A request without its prompt and seed."""

    @abstractmethod
    def complete(
        self,
        prompt: Prompt,
        sampling: Sampling,
        protocol: Protocol,
        seed: int,
        advance: Callable[[int], None],
    ) -> Answer:
        """Write a text, calling `advance` with the number of its tokens so far."""


def sent_seed(seed: int) -> int:
    """Servers keep 31 or 32 bits."""
    return seed % 2**31


def llama_cpp_fields(sampling: Sampling, protocol: Protocol) -> Json:
    """Every sampler that llama.cpp has, so that no default of the server's stays in force."""
    return {
        "temperature": sampling.temperature,
        "top_k": sampling.top_k,
        "top_p": sampling.top_p,
        "min_p": sampling.min_p,
        "typical_p": sampling.typical,
        "top_n_sigma": sampling.top_n_sigma or -1.0,
        "xtc_probability": sampling.xtc,
        "xtc_threshold": protocol.xtc_threshold,
        "dry_multiplier": sampling.dry,
        "dry_base": protocol.dry_base,
        "dry_allowed_length": protocol.dry_allowed_length,
        "dry_penalty_last_n": min(protocol.dry_window, _MOST_WINDOW),
        "dry_sequence_breakers": list(DRY_BREAKERS),
        "repeat_penalty": sampling.repeat_penalty,
        "presence_penalty": sampling.presence_penalty,
        "frequency_penalty": sampling.frequency_penalty,
        "repeat_last_n": min(protocol.repeat_window, _MOST_WINDOW),
        "mirostat": 0,
        "dynatemp_range": 0.0,
        "min_keep": 0,
        "ignore_eos": not protocol.allow_end,
    }
