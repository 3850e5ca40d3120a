"""Mistral's Tekken, from the data file of mistral-common or a model's tekken.json."""

import json
from binascii import a2b_base64
from importlib.util import find_spec
from pathlib import Path

from lexcount.errors import InputError, LexcountError
from lexcount.tokenizers.bpe import MAX_TOKENS, CompiledBpe
from lexcount.tokenizers.library import Library


def tekken_file() -> Path:
    """Found without importing the package, which takes seconds."""
    package = find_spec("mistral_common")
    if package is None or package.origin is None:
        raise LexcountError("the tekken tokenizer needs: pip install mistral-common")
    return Path(package.origin).parent / "data" / "tekken_240718.json"


def read_tekken(text: str) -> CompiledBpe | Library:
    from lexcount.tokenizers.encodings import read_ranks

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
