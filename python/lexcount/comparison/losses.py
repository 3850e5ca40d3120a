"""How much of a text a tokenizer loses: to an unknown token, or by dropping what it cannot spell.

One unknown token can stand for a whole line, so a tokenizer that loses text seems to compress it.
The text's characters, each tokenised by itself, show how many bytes were lost.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cached_property

import numpy as np

from lexcount.counting import read_texts
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.tokenizers import Tokenizer, load_tokenizer

# What marks the edges of words in a vocabulary. It is left out of both sides of the account.
_MARKS = re.compile(rb"#|\xe2\x96\x81|\s|</w>")
_INVISIBLE = ("Z", "Cc", "Cf", "M")  # a normaliser may drop these on purpose


def characters_tokenizer() -> Tokenizer:
    return load_tokenizer("characters", keep_case=True)


class Losses:
    """What one tokenizer cannot spell."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._by_character: dict[str, tuple[int, int]] = {}  # its bytes as spelled, and as lost

    @cached_property
    def possible(self) -> bool:
        """Only then need the characters be counted. The engine's BPE spells every byte it has."""
        tokenizer, spellings = self._tokenizer, self._tokenizer.spellings
        if spellings is None or not tokenizer.reads_text:
            return False
        single = spellings.data[spellings.offsets[:-1][np.diff(spellings.offsets) == 1]]
        return tokenizer.prepare is not None or len(np.unique(single)) < 256

    @cached_property
    def folds_white_space(self) -> bool:
        """Whether indentation and line breaks leave no trace in the tokens."""
        if not self.possible:
            return False
        plain, indented = self._ids(["a b", "a\n    b"])
        return np.array_equal(plain, indented)

    def in_text(self, counts: Counts, characters: Counts) -> int:
        """The bytes lost of one text, from its counts by this tokenizer and by characters."""
        found = characters.types()
        self._learn([own for own in found if own not in self._by_character])
        sizes = np.array([self._by_character[own] for own in found], np.int64).reshape(-1, 2)
        spellable, lost = (characters.frequencies @ sizes).tolist()
        if counts.n_unknown:  # WordPiece gives up a whole word for one character, or for its length
            lost += max(spellable - int(counts.frequencies @ self._sizes[counts.ids]), 0)
        return int(min(lost, counts.n_bytes))

    def _learn(self, characters: list[str]) -> None:
        unknown = self._tokenizer.info.unknown_id
        for character, ids in zip(characters, self._ids(characters), strict=True):
            spelled = int(self._sizes[ids].sum())
            needs_token = not (
                unicodedata.category(character).startswith(_INVISIBLE) or character in "#▁"
            )
            is_lost = unknown in ids.tolist() or (needs_token and not spelled)
            self._by_character[character] = spelled, len(character.encode()) * is_lost

    def _ids(self, texts: list[str]) -> list[Ints]:
        if not texts:
            return []
        text = read_texts(texts, tokenizer=self._tokenizer, threads=1)
        assert text.counts.ids is not None
        return np.split(text.counts.ids[text.ranks], text.document_offsets[1:-1])

    @cached_property
    def _sizes(self) -> Ints:
        """The bytes of text that each id spells."""
        assert self._tokenizer.spellings is not None
        spellings = self._tokenizer.spellings.to_list()
        sizes = np.array([len(_MARKS.sub(b"", own)) for own in spellings], np.int64)
        if (unknown := self._tokenizer.info.unknown_id) is not None:
            sizes[unknown] = 0
        return sizes
