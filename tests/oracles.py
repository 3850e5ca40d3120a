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


def words(text, keep_case=False):
    """The rule for words, without dictionaries."""
    text = normalised(text, keep_case)
    kinds = {ord(c): "w" if ucd.category(c)[0] in "LMN" else " " for c in set(text)}
    kinds |= dict.fromkeys(map(ord, "'\u200c\u200d"), "j")
    return [text[m.start() : m.end()] for m in re.finditer("w+(?:jw+)*", text.translate(kinds))]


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
UNSPACED = [*"的一是不了人我中文，。、あのーカタกำไทย𠀀", "中国", "です"]


def random_text(seed, length=300, unspaced=True):
    """Each text draws on a few symbols, so that every short arrangement of them turns up."""
    rng = random.Random(seed)
    kinds = [SPACES, ASCII, ASCII, MARKS, SPACED, *([UNSPACED] if unspaced else [])]
    alphabet = [rng.choice(rng.choice(kinds)) for _ in range(rng.choice([3, 5, 8, 14, 60]))]
    alphabet += rng.sample([" ", "\n", "a", "1", "'", "."], 2)
    repeats = [1] * 24 + [2, 2, 3, 7, 40]
    return "".join(rng.choice(alphabet) * rng.choice(repeats) for _ in range(length))
