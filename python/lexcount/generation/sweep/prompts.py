"""What a text starts from: one random token or a stretch of a book, bare or in a chat template."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count, takewhile
from operator import eq

from lexcount.errors import InputError, keyword
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.protocol import derive_seed

_CHARACTERS_PER_TOKEN = 16  # of a book, to be sure of reading enough without tokenising it all


@dataclass(frozen=True)
class Prompt:
    """Token ids. Without a `stretch`, each text has a random token of its own in that place."""

    before: list[int]
    stretch: list[int]
    after: list[int]

    def __len__(self) -> int:
        return len(self.before) + max(1, len(self.stretch)) + len(self.after)

    def ids(self, model: LanguageModel, seed: int) -> list[int]:
        return [*self.before, *(self.stretch or [_random_token(model, seed)]), *self.after]


def make_prompt(model: LanguageModel, book: str, stretch: list[int], chat: bool) -> Prompt:
    """In a chat, the ids are those that llama.cpp gives the whole prompt."""
    if not chat:
        return Prompt(model.opening, stretch, [])

    def whole(message: str) -> list[int]:
        ids = model.tokenize(model.chat(message), special=True)
        return ids if ids[:1] == model.opening else model.opening + ids

    # Tokenised apart, the template's parts would gain spaces. They are what two prompts share.
    one, other = whole("a"), whole("I")
    if one == other:
        raise InputError(f"the chat template of {model.paths[0].name} leaves the message out")
    frame = _around_difference(one, other)
    message = model.spell(stretch).decode(errors="ignore")
    if message not in book:  # SentencePiece has put a space before it
        message = message.removeprefix(" ")
    # Nothing in a book may pass for a control token.
    if not message.strip() or model.tokenize(message, special=True) != model.tokenize(message):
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


def random_stretch(model: LanguageModel, book: str, n_tokens: int, seed: int) -> list[int]:
    """`n_tokens` consecutive tokens of the book, from a place that the seed picks."""
    span = _CHARACTERS_PER_TOKEN * n_tokens + 1000
    start = derive_seed(seed, "passage") % max(1, len(book) - span)
    ids = model.tokenize(book[start : start + span])[1 if start else 0 :]  # it may start mid-word
    if len(ids) < n_tokens:
        ids = model.tokenize(book)
    if len(ids) < n_tokens:
        raise InputError(
            f"the book has {len(ids):,} tokens, fewer than the {n_tokens:,} of "
            f"{keyword('prompt_tokens')}"
        )
    first = derive_seed(seed, "stretch") % (len(ids) - n_tokens + 1)
    return ids[first : first + n_tokens]


def _random_token(model: LanguageModel, seed: int) -> int:
    for attempt in count():
        token = derive_seed(seed, "first token", attempt) % model.n_vocabulary
        if model.is_ordinary(token) or attempt == 1000:
            break
    return token
