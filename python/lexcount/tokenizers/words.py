"""Tokenizers whose types are strings of the text itself."""

import ctypes
import re
from functools import cache, partial
from pathlib import Path

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.tokenizers.tokenizer import Tokenizer

WORD_RULES = {
    "words": _core.Cuts.WORDS,
    "words:tr": _core.Cuts.WORDS,
    "whitespace": _core.Cuts.WHITESPACE,
    "characters": _core.Cuts.CHARACTERS,
}
# Raise it whenever some text would give other words, so that old and new counts never merge.
_WORDS_VERSION = 2


def word_identity(rule: str, keep_case: bool) -> str:
    return f"{rule}; {'cased' if keep_case else 'lower-cased'}; Unicode {_core.UNICODE_VERSION}"


def with_present_rule(identity: str) -> str:
    """The identity that the same options give today, if this is of an earlier rule for `words`."""
    return re.sub(r"^words(:tr)?( rule \d+)?;", rf"words\1 rule {_WORDS_VERSION};", identity)


def word_tokenizer(name: str, keep_case: bool) -> Tokenizer:
    cuts = WORD_RULES[name]
    if cuts == _core.Cuts.WORDS:
        turkic = name == "words:tr" and not keep_case
        version, functions = _icu()
        rule = f"{'words:tr' if turkic else 'words'} rule {_WORDS_VERSION}"
        identity = f"{word_identity(rule, keep_case)}; ICU {version}"
        engine = _core.WordTokenizer(cuts, keep_case, turkic, functions)
    else:
        identity, engine = word_identity(name, keep_case), _core.WordTokenizer(cuts, keep_case)
    info = TokenizerInfo(name, identity, "characters" if name == "characters" else "words")
    return Tokenizer(info, engine, rebuild=partial(word_tokenizer, name, keep_case))


@cache
def _icu() -> tuple[str, list[int]]:
    """The version of icu4py's ICU, and the addresses that cpp/words/dictionary_breaks.hpp needs."""
    from icu4py import _version

    # Where ICU does not lie beside the package, a module that links to it leads to its symbols.
    module = Path(_version.__file__)
    library = ctypes.CDLL(str(next(module.parent.with_suffix(".libs").glob("*icuuc*"), module)))
    major = _version.icu_version_info[0]
    functions = [library[f"ubrk_{name}_{major}"] for name in ("open", "setText", "next", "close")]
    return _version.icu_version, [ctypes.cast(f, ctypes.c_void_p).value or 0 for f in functions]
