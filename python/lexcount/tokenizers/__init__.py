"""Vocabularies and word rules, loaded for the engine.

Each loader is imported only when it is needed, so that counting words starts quickly.
"""

import os

from lexcount.errors import UsageError
from lexcount.tokenizers.tokenizer import Tokenizer
from lexcount.tokenizers.words import WORD_RULES, word_tokenizer

__all__ = ["Tokenizer", "load_tokenizer"]


def load_tokenizer(tokenizer: object = "words", *, keep_case: bool = False) -> Tokenizer:
    """Load a tokenizer once, for many calls of `count` or `read`.

    Takes a name, `regex:PATTERN`, `hf:REPO`, a path, or an object of tiktoken, tokenizers or
    transformers. `keep_case` is for word rules: a model's tokenizer has its own way with case.
    """
    if isinstance(tokenizer, Tokenizer):
        if keep_case and "; lower-cased;" in tokenizer.info.identity:
            raise UsageError("this tokenizer lower-cases; give keep_case=True to load_tokenizer")
        return tokenizer
    if isinstance(tokenizer, str) and tokenizer in WORD_RULES:
        return word_tokenizer(tokenizer, keep_case)
    if isinstance(tokenizer, str) and tokenizer.startswith("regex:"):
        from lexcount.tokenizers.patterns import pattern_tokenizer

        return pattern_tokenizer(tokenizer.removeprefix("regex:"), keep_case)

    from lexcount.tokenizers import models

    if isinstance(tokenizer, str):
        return models.from_name(tokenizer)
    if isinstance(tokenizer, os.PathLike):
        return models.from_path(os.fsdecode(tokenizer))
    return models.from_object(tokenizer)
