"""Plain Python twins of the engine, and random text that is hard on it."""

import base64
import functools
import json
import random
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import regex
import tiktoken
import unicodedata2 as ucd
from lexcount.counting.budget import Budget
from lexcount.tokenizers.encodings import tekken_file


@functools.cache
def tekken_encoding():
    description = json.loads(tekken_file().read_bytes())
    ranks = {base64.b64decode(t["token_bytes"]): t["rank"] for t in description["vocab"][:130072]}
    pattern = description["config"]["pattern"]
    return tiktoken.Encoding("tekken", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def tekken(text):
    return [rank + 1000 for rank in tekken_encoding().encode_ordinary(text)]


def normalised(text, keep_case=False):
    text = ucd.normalize("NFC", text.replace("\xad", "").replace("’", "'"))
    return text if keep_case else ucd.normalize("NFC", text.lower())


@functools.cache
def plain_spelling(char):
    if regex.match(r"(?![\u200b-\u200d])[\p{DI}\u0640\u07fa՛՜՞՟]", char):
        return char * (ucd.category(char) == "Cn")
    if char in "‘’‛´\u1ffd＇՚׳”״":
        return '"' if char in "”״" else "'"
    if ucd.category(char)[0] not in "LMN":
        return char
    if char == "\ufbdd" or "HALFWIDTH HANGUL" in ucd.name(char, ""):  # NFKC goes a step too far
        return chr(int(ucd.decomposition(char).split()[1], 16))
    if re.match(r"[ĲĳĿŀǄ-ǌǱ-ǳև\ufb00-\ufdff\ufe70-\uffef]", char):
        return ucd.normalize("NFKC", char).lstrip(" ").replace("\u0640", "")
    return char


def _kinds(text):
    """Each character as w (a letter or number), m (a mark) or a space."""
    names = {"L": "w", "N": "w", "M": "m"}
    return text.translate({ord(c): names.get(ucd.category(c)[0], " ") for c in set(text)})


def word_spans(text):
    kinds = list(_kinds(text))
    joiners = r"['\u200c\u200d]|(?<=[lL])·(?=[lL])|(?<=[\u0591-\u05f2])\"(?=[\u05d0-\u05f2])"
    for joiner in re.finditer(joiners, text):
        kinds[joiner.start()] = "z" if joiner[0] in "\u200c\u200d" else "j"
    return [found.span() for found in re.finditer("w[wm]*(?:(?:j|z+)[wm]+)*", "".join(kinds))]


def words(text, keep_case=False, turkish=False):
    """The rule for words, without dictionaries."""
    text = re.sub(r"\xad\r?\n?|\u202f(?=[\u1820-\u18aa])", "", text)
    text = ucd.normalize("NFC", text.translate({ord(c): plain_spelling(c) for c in set(text)}))
    if not keep_case:
        text = ucd.normalize("NFC", (text.replace("I", "ı") if turkish else text).lower())
        if "\u0307" in text:
            undotted = regex.sub(r"(?<=i[^\p{ccc=0}\p{ccc=230}]*)\u0307+", "", text)
            text = ucd.normalize("NFC", undotted)
    if "ʻ" in text or "ʼ" in text:
        kinds = f" {_kinds(re.sub('[ʻʼ]', ' ', text))} "
        text = re.sub(
            "[ʻʼ]", lambda m: m[0] if " " in kinds[m.start() : m.end() + 2 : 2] else "'", text
        )
    return [text[start:end] for start, end in word_spans(text)]


def table(tokens):
    """(type, count, first position) in rank order."""
    first = {}
    for position, token in enumerate(tokens):
        first.setdefault(token, position)
    return [(token, count, first[token]) for token, count in Counter(tokens).most_common()]


def rows(counts):
    """The same of a `Counts`, with ids standing for a model's tokens."""
    keys = counts.types() if counts.ids is None else counts.ids.tolist()
    columns = counts.frequencies.tolist(), counts.first_positions.tolist()
    return list(zip(keys, *columns, strict=True))


@contextmanager
def tuned(**changes):
    """Run the engine with sizes that no user would choose, such as `chunk_bytes=1`."""
    usual = Budget.of
    with mock.patch.object(Budget, "of", lambda *given: replace(usual(*given), **changes)):
        yield


SPACES = [
    *"    \n\n\t\r\x0b\x0c\x1c\x1f\x85\xa0\u1680\u2000\u2003\u2028\u202f\u3000",
    "\r\n",
    "   ",
]
ASCII = [
    *"aAeEsStTlLdDmMrRvVzZ0123456789''//..,:;!?(-_<=>^`\"\x00\x7f",
    "the",
    "The",
    "'s",
    "'LL",
    "'re",
]
MARKS = [*"\u0301\u0308\u0323\u0338\u0345\u0307\u093f\u094d\ufe0f\u20e3\xad\u200c\u200d\ufeff’"]
SPACED = [
    *"éÉßſǅʰªⓐİıΣΣσςΑοдДёЯלمकि한글\u1112\u1161\u11ab\u212b\u037e٣²½Ⅷ×÷«“—€😀𝐀𐐀\u4dc0",
    "слово",
]
FOLDED = [
    *'ʻʼ‘´·\u0387Ŀﬁﬃﻛﻻﷺ\ufe70\u0640Ｉａ２＇צהל\u05b8׳״”"՞՚ևIiÎ\u0302\u0316ᠠ\u180e\u202f',
    *"\u200b\u200e\u2060\u034f\u3164\U000e0100",
    *("\xad\n", "\xad\r\n", "l·l", 'ה"ל'),
]
UNSPACED = [*"的一是不了人我中文，。、あのーカタกำไทย𠀀", "中国", "です"]


def random_text(seed, length=300, unspaced=True):
    """Each text draws on a few symbols, so that every short arrangement of them turns up."""
    rng = random.Random(seed)
    kinds = [SPACES, ASCII, ASCII, MARKS, SPACED, FOLDED, *([UNSPACED] if unspaced else [])]
    alphabet = [rng.choice(rng.choice(kinds)) for _ in range(rng.choice([3, 5, 8, 14, 60]))]
    alphabet += rng.sample([" ", "\n", "a", "1", "'", "."], 2)
    repeats = [1] * 24 + [2, 2, 3, 7, 40]
    return "".join(rng.choice(alphabet) * rng.choice(repeats) for _ in range(length))


_ALONE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\u30fc\uff70\uff9e\uff9f"


def scored_words(text):
    """What stands between spaces, punctuation included; a character in scripts without spaces."""
    return regex.findall(rf"[{_ALONE}][^\w\s]*|[^\s{_ALONE}]+", text.lower())
