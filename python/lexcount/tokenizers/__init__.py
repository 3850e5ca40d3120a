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

    Parameters
    ----------
    tokenizer
        A word rule: `"words"`, `"words:tr"` for Turkish, `"whitespace"`, `"characters"` or
        `"regex:PATTERN"`. Or a model's tokenizer: `"tekken"`, the name of an encoding of tiktoken,
        `"hf:REPO"`, the path of a tokenizer.json, tekken.json, GGUF file, SentencePiece model or
        folder, or an object of tiktoken, tokenizers or transformers. A vocab.txt, a vocab.json or
        tiktoken's ranks may need a family before the path, as in `"uncased:vocab.txt"`. A
        `Tokenizer` is returned as it is.
    keep_case
        Whether a word rule leaves capitals alone. A model's tokenizer has its own way with case.

    Returns
    -------
    Tokenizer
        What any function takes as `tokenizer`. Threads may share it, and it pickles. Its `info`
        gives its name, its identity and the size of its vocabulary.

    Example
    -------
    >>> cased = lexcount.load_tokenizer("words", keep_case=True)
    >>> lexcount.count_texts(["The fox saw the fox"], tokenizer=cased).most_common(2)
    [('fox', 2), ('The', 1)]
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
