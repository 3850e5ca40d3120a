"""Byte-level BPE on the engine's own splitter and merger."""

import json
import re
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.data.table import Ints, Strings
from lexcount.errors import InputError
from lexcount.tokenizers.rules import SplitRule
from lexcount.tokenizers.tokenizer import Tokenizer

MAX_TOKENS = 2_000_000


class CompiledBpe(NamedTuple):
    identity: str
    rule: SplitRule
    added: list[tuple[str, int]]  # tokens that are matched before the text is split
    whole: list[int]  # tokens that no merge reaches, and that only a whole pre-token yields
    spellings: Strings
    image: NDArray[np.uint8]

    def tokenizer(self, name: str) -> Tokenizer:
        info = TokenizerInfo(name, self.identity, "model", len(self.spellings.offsets) - 1)
        engine = _core.BpeTokenizer(self.image, _core.SplitRule(*self.rule), self.added)
        rebuild = partial(CompiledBpe.tokenizer, self, name)
        return Tokenizer(info, engine, self.spellings, rebuild=rebuild)

    def stored(self) -> tuple[list[Any], list[NDArray[np.uint8]]]:
        """All but the spellings: what JSON can write, and arrays."""
        return [self.identity, self.rule, self.added, self.whole], [self.image]

    @classmethod
    def restored(
        cls, fields: list[Any], spellings: Strings, arrays: list[NDArray[np.uint8]]
    ) -> Self:
        identity, rule, added, whole = fields
        literals = [(text, token) for text, token in added]
        return cls(identity, SplitRule(*rule), literals, whole, spellings, *arrays)


def by_id(tokens: Iterable[tuple[bytes, int]]) -> list[bytes]:
    """Empty where no token has the id."""
    spellings = {token: text for text, token in tokens}
    if not spellings or not 0 <= min(spellings) <= max(spellings) < MAX_TOKENS:
        raise InputError(f"a vocabulary needs tokens, with ids from 0 to {MAX_TOKENS - 1:,}")
    return [spellings.get(token, b"") for token in range(max(spellings) + 1)]


def digest(*parts: object) -> str:
    """Of arrays, and of what JSON can write. Saved counts hold it, so it must never change."""
    import hashlib

    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            data = part.tobytes()
        else:
            data = json.dumps(part, sort_keys=True).encode()
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()[:32]


def compile_bpe(
    tokens: list[bytes],
    rule: SplitRule,
    *,
    merges: Ints | None = None,
    whole_first: bool = True,
    added: dict[str, int] | None = None,
    size: int = 0,
) -> CompiledBpe:
    """`tokens` is by id, and empty where merging never yields the id. See cpp/bpe/compile.hpp.

    `size` is that of the vocabulary, if it has special tokens past these.
    """
    image, byte_ids, steps, whole_ids = _core.compile_vocabulary(
        *Strings.of(tokens), merges, whole_first
    )
    literals = sorted((added or {}).items())
    size = max([min(size, MAX_TOKENS), *(token + 1 for _, token in literals)])
    spellings = tokens + [b""] * (size - len(tokens))
    for text, token in literals:
        spellings[token] = text.encode()

    # No pattern lets a pre-token go on from a letter to punctuation, as special tokens do. Without
    # them, the identity is the same whichever kind of file held the vocabulary.
    whole = [
        i for i in whole_ids.tolist() if not re.search(rb"[A-Za-z][!-&(-/:-@\[-`{-~]", tokens[i])
    ]
    options = {name: value for name, value in rule._asdict().items() if value}
    follower = "15.1, as llama.cpp" if options.pop("as_llama_cpp", False) else _core.UNICODE_VERSION
    vocabulary = digest(options, literals, byte_ids, steps, [(i, tokens[i].hex()) for i in whole])
    return CompiledBpe(
        f"byte-level BPE {vocabulary}; Unicode {follower}",
        rule,
        literals,
        whole,
        Strings.of(spellings),
        np.frombuffer(image, np.uint8),
    )


# GPT-2's files, and their many heirs, write each byte as a printable character.
_HIDDEN = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_TO_BYTES = {byte: 0xFFFD for byte in _HIDDEN} | {256 + i: byte for i, byte in enumerate(_HIDDEN)}


def to_bytes(token: str) -> bytes:
    """Empty if no bytes are written so."""
    try:
        return token.translate(_TO_BYTES).encode("latin-1")
    except UnicodeEncodeError:
        return b""


def merge_ids(merges: Iterable[Iterable[str]], ids: dict[str, int]) -> Ints | None:
    """Pairs of ids, end to end. None unless every merge makes one token of two."""
    try:
        triples = [(ids[left], ids[right], ids[left + right]) for left, right in merges]
    except (KeyError, ValueError):
        return None
    return np.array(triples, np.int64).reshape(-1, 3)[:, :2].ravel()
