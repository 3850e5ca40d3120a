"""Byte-level BPE on the engine's own splitter and merger."""

import hashlib
import json
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.counts import TokenizerInfo
from lexcount.table import Ints, Strings
from lexcount.tokenizers.tokenizer import Tokenizer


class Contractions(IntEnum):
    NONE = 0
    LEADING = 1
    LEADING_ANY_CASE = 2
    TRAILING_ANY_CASE = 3


class SplitRule(NamedTuple):
    """The parameters of cpp/split/rule.hpp, which explains each. The defaults are GPT-2's."""

    contractions: int = Contractions.LEADING
    line_aware: bool = False
    slash_after_newline: bool = False
    split_case: bool = False
    marks_are_letters: bool = False
    digits_first: bool = False
    max_digits: int = 0
    nfc: bool = False


class CompiledBpe(NamedTuple):
    identity: str
    rule: SplitRule
    added: list[tuple[str, int]]  # tokens that are matched before the text is split
    spellings: Strings
    image: NDArray[np.uint8]

    def tokenizer(self, name: str) -> Tokenizer:
        info = TokenizerInfo(name, self.identity, "model", len(self.spellings.offsets) - 1)
        engine = _core.BpeTokenizer(self.image, _core.SplitRule(*self.rule), self.added)
        return Tokenizer(
            info, engine, self.spellings, rebuild=partial(CompiledBpe.tokenizer, self, name)
        )


def compile_bpe(
    tokens: list[bytes],
    rule: SplitRule,
    *,
    merges: Ints | None = None,
    whole_first: bool = True,
    added: dict[str, int] | None = None,
) -> CompiledBpe:
    """`tokens` is by id, and empty where merging never yields the id. See cpp/bpe/compile.hpp."""
    mergeable = Strings.of(tokens)
    image = _core.compile_vocabulary(*mergeable, merges, whole_first)
    literals = sorted((added or {}).items())
    spellings = tokens + [b""] * (max((i + 1 for _, i in literals), default=0) - len(tokens))
    for text, token in literals:
        spellings[token] = text.encode()

    digest = hashlib.sha256(json.dumps([rule, whole_first, literals]).encode())
    for column in (mergeable.data, mergeable.offsets, *([] if merges is None else [merges])):
        digest.update(np.asarray(column).tobytes())
    identity = f"byte-level BPE {digest.hexdigest()[:32]}; Unicode {_core.UNICODE_VERSION}"
    return CompiledBpe(
        identity, rule, literals, Strings.of(spellings), np.frombuffer(image, np.uint8)
    )
