"""What writes a sweep's texts: a model in this process, or a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lexcount.errors import InputError, keyword
from lexcount.generation.sweep.drafts import Drafts
from lexcount.generation.sweep.pace import Pace
from lexcount.generation.sweep.prompts import Prompt, Vocabulary
from lexcount.generation.sweep.protocol import Protocol, Sampling, TextKey
from lexcount.generation.sweep.store import GeneratedText

Keep = Callable[[list[GeneratedText]], None]
Say = Callable[[str], None]


@dataclass(frozen=True)
class Plan:
    """What a run asks for. Its prompts are in the order in which the folder numbers them."""

    protocol: Protocol
    prompts: Sequence[Prompt]
    cells: Sequence[Sampling]
    texts: int  # at each setting, from each prompt

    @property
    def n_texts(self) -> int:
        return self.texts * len(self.cells) * len(self.prompts)

    @property
    def n_tokens(self) -> int:
        """Of the longest text, with its prompt."""
        return max(map(len, self.prompts)) + self.protocol.length

    def keys(self, cells: Sequence[Sampling], texts: int) -> list[TextKey]:
        """A text at every setting comes before a second at any, so a part is a whole curve."""
        prompts = range(len(self.prompts))
        return [
            TextKey(cell, i, prompt) for i in range(texts) for prompt in prompts for cell in cells
        ]

    def seed(self, key: TextKey) -> int:
        return key.seed(self.protocol.seed, self.prompts[key.prompt_index].digest)

    def check_context(self, context: int, whose: str, remedy: str = "") -> None:
        """`whose` begins the message, as in "model.gguf was trained on"."""
        if self.n_tokens <= context:
            return
        longest = max(self.prompts, key=len)
        if len(longest) < context:
            advice = f"{keyword('length')} may be at most {context - len(longest):,}"
        else:
            advice = "shorten it" if longest.content else f"lower {keyword('prompt_tokens')}"
        raise InputError(
            f"{whose} a context of {context:,} tokens, and this sweep needs {len(longest):,} for "
            f"{longest} and {self.protocol.length:,} for the text; {advice}{remedy}"
        )


class Start(NamedTuple):
    layout: str  # in words, such as "2 texts at a time"
    doubling_depth: float  # see `Pace`


class Backend(ABC):
    vocabulary: Vocabulary
    device: str
    # Whether prompts are sent as ids. Otherwise the server tokenises them and applies the template.
    takes_ids = True
    keeps_drafts = True
    unverified: Sequence[str] = ()  # the settings that it cannot be seen to obey

    @abstractmethod
    def describe_model(self) -> dict[str, Any]:
        """For sweep.json."""

    @abstractmethod
    def accept(self, plan: Plan) -> None:
        """Take on the plan, or raise an error that says why it cannot be carried out."""

    @abstractmethod
    def begin(self, n_texts: int) -> Start:
        """Called once, before the first texts, which are so many."""

    @abstractmethod
    def describe_run(self) -> dict[str, Any]:
        """For sweep.json. It may change as texts are written."""

    @abstractmethod
    def write(
        self,
        keys: Sequence[TextKey],
        drafts: Drafts,
        keep: Keep,
        pace: Pace,
        tick: Callable[[], None],
    ) -> None:
        """Give each text to `keep` once it is whole; call `tick` now and then in this thread."""
