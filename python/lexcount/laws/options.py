"""What a user may choose for the laws beyond Zipf's and Heaps'. Each law has its own default."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.laws.lexicon.lists import File


@dataclass(frozen=True)
class LawOptions:
    word: str | int | None = None  # for recurrence and correlation
    letter: str | None = None  # for correlation
    window: int | None = None  # for Taylor's law
    span: int = 1  # for the network
    lexicon: File | None = None  # this and the rest are for Menzerath's law
    hyphenation: File | None = None
    wordnet: File | None = None
    lexicon_encoding: str | None = None
