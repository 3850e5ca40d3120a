"""What a text starts from: a random token, a stretch of a book, or a user's own prompt."""

from __future__ import annotations

import functools
import hashlib
import json
import re
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from operator import eq
from typing import NamedTuple

from lexcount.errors import InputError, keyword
from lexcount.generation.sweep.prompt_file import Content, Messages, as_chat, has_system, words_of
from lexcount.generation.sweep.protocol import Protocol, derive_seed

_CHARACTERS_PER_TOKEN = 16  # of a book, to be sure of reading enough without tokenising it all
_PLACE = "lexcount7place{}of7message"  # stands for a message in a chat template


class Vocabulary(typing.Protocol):
    """A model's, here or on a server. `LanguageModel` explains each part."""

    @property
    def n_vocabulary(self) -> int: ...
    @property
    def opening(self) -> list[int]: ...
    def is_ordinary(self, token: int) -> bool: ...
    def tokenize(self, text: str, *, special: bool = False) -> list[int]: ...
    def spell(self, ids: Iterable[int]) -> bytes: ...
    def chat(self, messages: Messages) -> str: ...


@dataclass(frozen=True)
class Prompt:
    """Token ids. Without a `stretch`, each text has a random token of its own in that place.

    An own prompt has its `content`, and all its ids as the stretch unless a server tokenises it.
    """

    before: list[int]
    stretch: list[int]
    after: list[int]
    content: Content | None = None

    def __len__(self) -> int:
        return len(self.before) + max(1, len(self.stretch)) + len(self.after)

    def __str__(self) -> str:
        if self.content is None:
            return "the prompt"
        last = self.content if isinstance(self.content, str) else self.content[-1]["content"]
        return f"the prompt “{last[:40]}{'…' * (len(last) > 40)}”"

    @functools.cached_property
    def digest(self) -> str:
        """It enters a text's seed, so that a prompt's place in its file does not."""
        if self.content is None:
            return ""
        return hashlib.sha256(json.dumps(self.content, sort_keys=True).encode()).hexdigest()

    def as_given(self) -> dict[str, Content]:
        """The field by which a stored row names an own prompt."""
        if self.content is None:
            return {}
        return {"prompt" if isinstance(self.content, str) else "messages": self.content}

    def ids(self, vocabulary: Vocabulary, seed: int) -> list[int]:
        return [*self.before, *(self.stretch or [_random_token(vocabulary, seed)]), *self.after]


class Prompts(NamedTuple):
    """A sweep has its `own` prompts, or else one that all its texts share."""

    shared: Prompt
    book: str | None = None  # its name
    own: Sequence[Prompt] = ()


def own_prompts(
    vocabulary: Vocabulary | None,
    contents: Sequence[Content],
    protocol: Protocol,
    say: Callable[[str], None],
) -> list[Prompt]:
    """Each once. Without a vocabulary they have no ids."""
    if protocol.system is not None and (n_own := sum(map(has_system, contents))):
        say(f"{keyword('system')} gives way to a prompt's own system message ({n_own:,} of them).")
    distinct: dict[str, Content] = {}
    for content in contents:
        content = as_chat(content, protocol.system) if protocol.chat else content
        distinct[Prompt([], [], [], content).digest] = content
    if n_repeats := len(contents) - len(distinct):
        say(f"Prompts that repeat an earlier one are left out ({n_repeats:,} of them).")
    if vocabulary is None:
        return [Prompt([], [], [], content) for content in distinct.values()]
    prompts = [Prompt([], _own_ids(vocabulary, c), [], c) for c in distinct.values()]
    if empty := [prompt for prompt in prompts if not prompt.stretch]:
        raise InputError(f"the model has no tokens for {empty[0]}")
    spelling = (p for p in prompts if _spells_control(vocabulary, words_of(p.content or "")))
    if first := next(spelling, None):
        say(f"In {first}, a control token's spelling stays plain text. Write a chat as messages.")
    return prompts


def _own_ids(vocabulary: Vocabulary, content: Content) -> list[int]:
    if isinstance(content, str):
        return vocabulary.opening + vocabulary.tokenize(content)
    return _chat_ids(vocabulary, content)


def _spells_control(vocabulary: Vocabulary, text: str) -> bool:
    return vocabulary.tokenize(text, special=True) != vocabulary.tokenize(text)


def _chat_ids(vocabulary: Vocabulary, messages: Messages) -> list[int]:
    """Those that llama.cpp gives the whole prompt, but no message passes for a control token."""
    apart = {
        _PLACE.format(i): message["content"]
        for i, message in enumerate(messages)
        if _spells_control(vocabulary, message["content"])
    }
    shown = [
        message | {"content": _PLACE.format(i)} if _PLACE.format(i) in apart else message
        for i, message in enumerate(messages)
    ]
    text = vocabulary.chat(shown)
    if has_system(shown) and text == vocabulary.chat([shown[0] | {"content": _PLACE}, *shown[1:]]):
        raise InputError("the model's chat template leaves the system message out")
    ids = [
        token
        for part in (re.split(f"({'|'.join(apart)})", text) if apart else [text])
        for token in vocabulary.tokenize(apart.get(part, part), special=part not in apart)
    ]
    return ids if ids[:1] == vocabulary.opening else vocabulary.opening + ids


def chat_prompt(
    vocabulary: Vocabulary, book: str, stretch: list[int], system: str | None
) -> Prompt:
    """The stretch, or a place for a random token, as the user's message."""

    def whole(message: str) -> list[int]:
        return _chat_ids(vocabulary, as_chat(message, system))

    # Tokenised apart, the template's parts would gain spaces. They are what two prompts share.
    one, other = whole("a"), whole("I")
    if one == other:
        raise InputError("the model's chat template leaves the message out")
    frame = _around_difference(one, other)
    message = vocabulary.spell(stretch).decode(errors="ignore")
    if message not in book:  # SentencePiece has put a space before it
        message = message.removeprefix(" ")
    if not message.strip() or _spells_control(vocabulary, message):
        return Prompt(frame.before, stretch, frame.after)
    ids = whole(message)
    return max(
        (_around_difference(ids, short) for short in (one, other)), key=lambda p: len(p.stretch)
    )


def _around_difference(ids: list[int], other: list[int]) -> Prompt:
    """`ids`, with all between the ends that it shares with `other` as its stretch."""
    start = _shared_length(ids, other)
    stop = len(ids) - _shared_length(ids[start:][::-1], other[start:][::-1])
    return Prompt(ids[:start], ids[start:stop], ids[stop:])


def _shared_length(ids: list[int], other: list[int]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, ids, other)))


def random_stretch(vocabulary: Vocabulary, book: str, n_tokens: int, seed: int) -> list[int]:
    """`n_tokens` consecutive tokens of the book, from where the seed picks; or all that it has."""
    span = _CHARACTERS_PER_TOKEN * n_tokens + 1000
    start = derive_seed(seed, "passage") % max(1, len(book) - span)
    ids = vocabulary.tokenize(book[start : start + span])[
        1 if start else 0 :
    ]  # it may start mid-word
    if len(ids) < n_tokens:
        ids = vocabulary.tokenize(book)
    if len(ids) < n_tokens:
        return ids
    first = derive_seed(seed, "stretch") % (len(ids) - n_tokens + 1)
    return ids[first : first + n_tokens]


def candidate_token(vocabulary: Vocabulary, seed: int, attempt: int = 0) -> int:
    """A text's random token is the first of these that is ordinary."""
    return derive_seed(seed, "first token", attempt) % vocabulary.n_vocabulary


def _random_token(vocabulary: Vocabulary, seed: int) -> int:
    for attempt in count():
        token = candidate_token(vocabulary, seed, attempt)
        if vocabulary.is_ordinary(token) or attempt == 1000:
            break
    return token
