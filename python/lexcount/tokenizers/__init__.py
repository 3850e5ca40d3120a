"""Vocabularies and word rules, loaded for the engine."""

from lexcount.errors import UsageError
from lexcount.tokenizers.tokenizer import Tokenizer
from lexcount.tokenizers.words import WORD_RULES, word_tokenizer

__all__ = ["Tokenizer", "load_tokenizer"]


def load_tokenizer(tokenizer: object = "words", *, keep_case: bool = False) -> Tokenizer:
    """Load a tokenizer once, for many calls of `count` or `read`."""
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if isinstance(tokenizer, str) and tokenizer in WORD_RULES:
        return word_tokenizer(tokenizer, keep_case)
    if tokenizer == "tekken":
        from lexcount.tokenizers.cache import cached
        from lexcount.tokenizers.tekken import compile_tekken, tekken_file

        return cached(tekken_file(), compile_tekken).tokenizer("tekken")
    raise UsageError(f"unknown tokenizer {tokenizer!r}")
