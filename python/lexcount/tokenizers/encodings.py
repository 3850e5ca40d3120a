"""Vocabularies in tiktoken's form: a pattern, and tokens that merge in the order of their ids.

OpenAI's encodings have this form, and so has Mistral's Tekken.
"""

import json
import re
from binascii import a2b_base64
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lexcount.data.table import Strings
from lexcount.errors import InputError, LexcountError
from lexcount.tokenizers import rules
from lexcount.tokenizers.bpe import MAX_TOKENS, by_id, compile_bpe, digest
from lexcount.tokenizers.cache import cached
from lexcount.tokenizers.library import Encoded, LibraryTokenizer, Loaded, SafeCuts, failures_of

_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
CL100K_PATTERN = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_OLDER_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_OLDER_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+"
)
_RULES = rules.RULES | {_R50K: rules.GPT2, _OLDER_R50K: rules.GPT2}
_RULES |= {CL100K_PATTERN: rules.CL100K, _OLDER_CL100K: rules.CL100K}

# Tokens made only of bytes that occur in white space.
_WHITE = re.compile(rb"[\s\xc2\xe1-\xe3\x80-\x8a\x9a\x9f\xa0\xa8\xa9\xaf]+")


def encoding_names() -> list[str]:
    import tiktoken

    return list(tiktoken.list_encoding_names())


def read_named(name: str) -> Loaded:
    import tiktoken
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    def read() -> Loaded:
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
def read_encoding(encoding: Any) -> Loaded:
    return read_ranks(encoding._pat_str, encoding._mergeable_ranks, encoding.n_vocab)


def read_ranks(pattern: str, ranks: dict[bytes, int], size: int, nfc: bool = False) -> Loaded:
    """`nfc` is only for the patterns of `rules.RULES`, which are always native."""
    tokens = by_id(ranks.items())
    if lacking := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise InputError(f"it has no token for the byte 0x{lacking[0]:02X}")  # tiktoken would panic
    if rule := _RULES.get(pattern):
        compiled = compile_bpe(tokens, rule._replace(nfc=nfc), size=size)
        if pattern != CL100K_PATTERN or not _final_white_space_matters(tokens, compiled.whole):
            return compiled

    import tiktoken

    with failures_of("tiktoken"):
        encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    spellings = Strings.of(tokens + [b""] * (size - len(tokens)))
    return LibraryTokenizer(
        "tiktoken",
        digest(pattern, *Strings.of(tokens)),
        spellings,
        partial(_encode, encoding),
        [SafeCuts(b" ")] if rule else [],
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


def tekken_file() -> Path:
    """Found without importing the package, which takes seconds."""
    package = find_spec("mistral_common")
    if package is None or package.origin is None:
        raise LexcountError("the tekken tokenizer needs: pip install mistral-common")
    return Path(package.origin).parent / "data" / "tekken_240718.json"


def read_tekken(text: str) -> Loaded:
    try:
        description = json.loads(text)
        config = description["config"]
        size, special = config["default_vocab_size"], config["default_num_special_tokens"]
        rows = description["vocab"][: size - special]
        ranks = {a2b_base64(row["token_bytes"]): special + row["rank"] for row in rows}
        if not 0 <= special < size <= MAX_TOKENS or [*ranks.values()] != [*range(special, size)]:
            raise ValueError("its ranks do not fill its vocabulary in order")
        if not isinstance(pattern := config["pattern"], str):
            raise ValueError("its pattern is no string")
    except KeyError as error:
        raise InputError(f"it is no tekken.json: it lacks {error}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"it is no tekken.json: {error}") from error
    return read_ranks(pattern, ranks, size)
