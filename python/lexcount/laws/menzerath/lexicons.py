"""Reading the CMU dictionary, and users' pronunciations, hyphenation lists and WordNet."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from lexcount.errors import InputError, LexcountError, UsageError, keyword
from lexcount.laws.law import File
from lexcount.sources.signatures import bom_encoding

Sizes = dict[str, tuple[int, int]]  # the (syllables, phonemes) of each word, in lower case

_ENTRY = re.compile(
    r"""^[ "]* ([^\s,;"#(]+) (?:\(\d+\))? "?    # a word, perhaps numbered as a variant
        (?: [ ]*[\t,;][ \t"]* | [ ]+(?!.*\t) )  # a column's end; spaces only if no tab follows
        (?: \d+\.\d+[ \t,;]+ | \d+[\t,;] )*     # probabilities or counts
        ([^#\t,;"\n]+)                          # its sounds, up to a comment or a further column
    """,
    re.MULTILINE | re.VERBOSE,
)
_PHONEME = re.compile(r"\S*[^\s./|ˈˌ-]\S*")
_STRESSED_VOWEL = re.compile(r"[A-Za-z][012]\b")
_SYLLABLE = re.compile(r"^|\s[.|-]\s")
_IPA_VOWELS = "aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏ"
# A phoneme that holds a vowel not marked as a glide, or that is marked as syllabic.
_IPA_NUCLEUS = re.compile(rf"\S*(?:[{_IPA_VOWELS}](?![\u0300-\u036f]*\u032f)|[\u0329\u030d])\S*")
_HYPHENATION_MARKS = "•·‧|=¥\u00ad"  # ¥ is the Moby list's bullet, read as Latin-1
# WordNet's rules of detachment for nouns, and "ves", which NLTK adds to them.
_ENDINGS = (
    ("s", ""),
    ("ses", "s"),
    ("ves", "f"),
    ("xes", "x"),
    ("zes", "z"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("men", "man"),
    ("ies", "y"),
)


def read_list(path: File, encoding: str | None = None) -> str:
    """A file's text, spelled as the word tokenizer spells words."""
    try:
        data = Path(path).read_bytes()
        text = data.decode(bom_encoding(data) or encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'}: name its encoding with "
            f"{keyword('lexicon_encoding')} (the Moby hyphenation list is mac-roman)"
        ) from error
    except LookupError as error:
        raise UsageError(f"unknown encoding {encoding!r}") from error
    return unicodedata.normalize("NFC", text).replace("\u2019", "'").replace("\r", "\n")


def parse_pronunciations(text: str, source: File) -> Sizes:
    """Lines of a word and its phonemes. Stress digits, dots or IPA vowels give the syllables.

    A word's first entry counts.
    """
    entries = _ENTRY.findall(text)
    sample = [sounds.strip() for _, sounds in entries[:: len(entries) // 1000 + 1]]
    if 2 * sum(len(_PHONEME.findall(sounds)) > 1 for sounds in sample) <= len(sample):
        raise InputError(
            f"{source} is not a lexicon: each line needs a word, then its phonemes set apart "
            "by spaces, as in 'whale W EY1 L'"
        )
    if 2 * sum(bool(_STRESSED_VOWEL.search(sounds)) for sounds in sample) > len(sample):
        nucleus = _STRESSED_VOWEL
    elif any(len(_SYLLABLE.findall(sounds)) > 1 for sounds in sample):
        nucleus = _SYLLABLE
    else:
        nucleus = _IPA_NUCLEUS
    first = {word.lower(): unicodedata.normalize("NFD", own) for word, own in reversed(entries)}
    return {
        word: (len(nucleus.findall(own)), len(_PHONEME.findall(own))) for word, own in first.items()
    }


@cache
def english() -> Sizes:
    """The CMU dictionary, from the package of CMU's PocketSphinx, which is never imported.

    Its lines read "whale W EY L", so it is measured as one array, ten times as fast as by lines.
    """
    if not ((package := find_spec("pocketsphinx")) and package.origin):
        raise LexcountError("the CMU dictionary is missing; run: pip install pocketsphinx")
    text = (Path(package.origin).parent / "model/en-us/cmudict-en-us.dict").read_text("utf-8")
    data = np.frombuffer(text.encode(), np.uint8)
    spaces = np.flatnonzero(data == ord(" "))
    edges = np.append(0, np.searchsorted(spaces, np.flatnonzero(data == ord("\n"))))
    vowels = np.append(0, np.cumsum(np.isin(data[spaces + 1], list(b"AEIOU"))))
    sizes = zip(np.diff(vowels[edges])[::-1].tolist(), np.diff(edges)[::-1].tolist(), strict=True)
    words = re.findall(r"([^ (]+).*\n", text)
    return dict(zip(reversed(words), sizes, strict=True))


def parse_hyphenations(text: str, source: File, *, fold_case: bool) -> dict[str, int]:
    """{word: syllables}, from lines such as 'hy•phen'. Of equal words the last counts."""
    mark = max(_HYPHENATION_MARKS + "-", key=text.count)
    if mark not in text:
        raise InputError(
            f"{source} is not a hyphenation list: each line needs one word, with - or • between "
            "its syllables"
        )
    lines = [line.strip(' \t",;') for line in text.split("\n")]
    syllables = {line.replace(mark, ""): line.count(mark) + 1 for line in lines if line}
    if not fold_case:
        return syllables
    return {word.lower(): count for word, count in syllables.items()} | syllables


def noun_lemmatizer(folder: File) -> Callable[[str], str]:
    """Maps a word to the shortest noun that it can be a form of, or else to itself."""

    def lines(name: str) -> list[str]:
        return read_list(Path(folder, name)).splitlines()

    nouns = {line.partition(" ")[0] for line in lines("index.noun")} - {""}
    rows = (line.split() for line in lines("noun.exc"))
    irregular = {row[0]: row[1:] for row in rows if row}

    def lemma(word: str) -> str:
        stems = irregular.get(word) or [
            word.removesuffix(ending) + stem for ending, stem in _ENDINGS if word.endswith(ending)
        ]
        return min((form for form in (word, *stems) if form in nouns), key=len, default=word)

    return lemma
