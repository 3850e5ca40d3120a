"""Vocabularies in tiktoken's form: a pattern, and tokens that merge in the order of their ids."""

import re
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lexcount.data.table import Strings
from lexcount.errors import InputError
from lexcount.tokenizers import rules
from lexcount.tokenizers.bpe import CompiledBpe, by_id, compile_bpe, digest
from lexcount.tokenizers.cache import cached
from lexcount.tokenizers.library import Encoded, Joints, Library, failures_of

_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_OLDER_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_OLDER_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+"
)
_RULES = rules.RULES | {_R50K: rules.GPT2, _OLDER_R50K: rules.GPT2}
_RULES |= {_CL100K: rules.CL100K, _OLDER_CL100K: rules.CL100K}

# Tokens made only of bytes that occur in white space.
_WHITE = re.compile(rb"[\s\xc2\xe1-\xe3\x80-\x8a\x9a\x9f\xa0\xa8\xa9\xaf]+")


def encoding_names() -> list[str]:
    import tiktoken

    return list(tiktoken.list_encoding_names())


def read_named(name: str) -> CompiledBpe | Library:
    import tiktoken
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    def read() -> CompiledBpe | Library:
        try:
            encoding = tiktoken.get_encoding(name)
        except (OSError, ValueError) as error:
            raise InputError(
                f"tiktoken could not download it ({type(error).__name__}); without a network, "
                "set TIKTOKEN_CACHE_DIR to a copy of another machine's"
            ) from error
        return read_encoding(encoding)

    # This module pins its files by hash, whereas a plug-in may read anything.
    module = find_spec("tiktoken_ext.openai_public")
    if name in ENCODING_CONSTRUCTORS and module and module.origin:
        return cached(Path(module.origin), read, name)
    return read()


@lru_cache(maxsize=4)
def read_encoding(encoding: Any) -> CompiledBpe | Library:
    return read_ranks(encoding._pat_str, encoding._mergeable_ranks, encoding.n_vocab)


def read_ranks(pattern: str, ranks: dict[bytes, int], size: int) -> CompiledBpe | Library:
    tokens = by_id(ranks.items())
    if lacking := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise InputError(f"it has no token for the byte 0x{lacking[0]:02X}")  # tiktoken would panic
    if rule := _RULES.get(pattern):
        compiled = compile_bpe(tokens, rule, size=size)
        if pattern != _CL100K or not _final_white_space_matters(tokens, compiled.whole):
            return compiled

    import tiktoken

    with failures_of("tiktoken"):
        encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    spellings = Strings.of(tokens + [b""] * (size - len(tokens)))
    return Library(
        "tiktoken",
        digest(pattern, *Strings.of(tokens)),
        spellings,
        partial(_encode, encoding),
        [Joints(b" ")] if rule else [],
        partial(read_ranks, pattern, ranks, size),
    )


def _final_white_space_matters(tokens: list[bytes], whole: list[int]) -> bool:
    """cl100k keeps a text's last white space whole; the engine cuts after its last newline."""
    return any(_WHITE.fullmatch(tokens[token]) for token in whole) or any(
        token[-1] not in b"\r\n" and (b"\n" in token or b"\r" in token)
        for token in filter(_WHITE.fullmatch, tokens)
    )


def _encode(encoding: Any, texts: list[str]) -> Encoded:
    if sum(map(len, texts)) < 200 * len(texts):
        lists = [encoding.encode_ordinary(text) for text in texts]
        return np.fromiter(chain.from_iterable(lists), np.uint32), np.array([*map(len, lists)])
    arrays = [encoding.encode_to_numpy(text, disallowed_special=()) for text in texts]
    return np.concatenate(arrays), np.array([len(ids) for ids in arrays])
