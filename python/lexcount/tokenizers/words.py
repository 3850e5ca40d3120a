"""Tokenizers whose types are strings of the text itself."""

from lexcount import _core
from lexcount.counts import TokenizerInfo
from lexcount.tokenizers.tokenizer import Tokenizer

WORD_RULES = {
    "words": _core.Cuts.WORDS,
    "whitespace": _core.Cuts.WHITESPACE,
    "characters": _core.Cuts.CHARACTERS,
}

IDS = Tokenizer(TokenizerInfo("ids", "ids", "ids"), _core.WordTokenizer(_core.Cuts.IDS, True))


def word_tokenizer(name: str, keep_case: bool) -> Tokenizer:
    identity = f"{name}; {'cased' if keep_case else 'lower-cased'}; Unicode {_core.UNICODE_VERSION}"
    info = TokenizerInfo(name, identity, "characters" if name == "characters" else "words")
    return Tokenizer(info, _core.WordTokenizer(WORD_RULES[name], keep_case))
