"""The word rules, with icu4py as the judge of unspaced scripts."""

import pickle
import random
import subprocess
import sys
from itertools import accumulate, pairwise

import lexcount
import oracles
import pytest
import reference
import regex
from icu4py import icu_version
from icu4py.breakers import WordBreaker
from lexcount import _core

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\u30fc\uff70\uff9e\uff9f]"
BESIDE_UNSPACED = regex.compile(rf"(?={UNSPACED})|(?<={UNSPACED}[\p{{M}}'\u200c\u200d]*)")
SCRIPTS = [
    *"的中国人ーカタｶｰﾞあの〱々〇กำไทย่ัລາວខ្មែរမြန်ᥐ𠀀한a1²' \u200d\u0301\ufe0f。",
    "ภาษา",
    "です",
]


def split_by_icu(run):
    if not regex.search(UNSPACED, run):
        return [run]
    ends = list(accumulate(map(len, WordBreaker(run, ""))))
    kept = [0, *(end for end in ends[:-1] if BESIDE_UNSPACED.match(run, end)), len(run)]
    parts = [run[a:b].strip("'\u200c\u200d") for a, b in pairwise(kept)]
    return [part for part in parts if part]


def words(text, keep_case=False):
    return [word for run in oracles.words(text, keep_case) for word in split_by_icu(run)]


def tokens(text, **options):
    read = lexcount.read_texts([text], **options)
    types = read.counts.types()
    return [types[rank] for rank in read.ranks.tolist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们喜欢学习中文。", "我们 喜欢 学习 中文"),
        ("吾輩は猫である", "吾輩 は 猫 で ある"),
        ("ภาษาไทยง่าย", "ภาษา ไทย ง่าย"),
        ("iPhone15手机2024年", "iphone15 手机 2024 年"),
        ("中文x²y don’t中文 4'5中文", "中文 x²y don't 中文 4'5 中文"),
        ("中文'中文", "中文 中文"),
        ("한국어를 배운다 हिन्दी", "한국어를 배운다 हिन्दी"),
    ],
)
def test_examples(text, expected):
    assert tokens(text) == expected.split()


@pytest.mark.parametrize("name", ["zh-hongloumeng", "ja-wagahai-wa-neko", "ru-voyna-i-mir-1"])
def test_books(name):
    text = reference.book(name)[:200_000]
    assert oracles.rows(lexcount.count_texts([text])) == oracles.table(words(text))


@pytest.mark.parametrize("kernel", _core.kernels())
@pytest.mark.parametrize("keep_case", [False, True])
def test_random_text(kernel, keep_case):
    texts = [oracles.random_text(seed, 100) for seed in range(100)]
    texts += ["".join(random.Random(seed).choices(SCRIPTS, k=60)) for seed in range(100)]
    expected = oracles.table([word for text in texts for word in words(text, keep_case)])
    for sizes in ({}, {"window_bytes": 7, "cache_bytes": 3000, "chunk_bytes": 500}):
        with oracles.tuned(kernel=kernel, **sizes):
            assert oracles.rows(lexcount.count_texts(texts, keep_case=keep_case)) == expected


def test_every_character_alone_has_its_word_form():
    characters = [chr(c) for c in range(0x80, 0x3400) if chr(c).isprintable()]
    text = " ".join(characters)
    assert tokens(text, tokenizer="whitespace") == oracles.normalised(text).split()


def test_a_run_splits_the_same_whatever_came_before():
    """In a new process, ICU has loaded no dictionary yet."""
    run = "ーーーコーヒーです"
    program = f"import lexcount; print(ascii(lexcount.count_texts([{run!a}]).most_common(9)))"
    fresh = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    tokens("中文")
    assert fresh.stdout.strip() == ascii(lexcount.count_texts([run]).most_common(9))


@pytest.mark.parametrize("character", "中アก")
def test_a_long_run_loses_nothing(character):
    counts = lexcount.count_texts([character * 100_000])
    assert sum(len(word) * n for word, n in counts.most_common(counts.n_types)) == 100_000


def test_identity_names_icu_only_where_it_is_used():
    assert f"ICU {icu_version}" in lexcount.load_tokenizer("words").info.identity
    assert "ICU" not in lexcount.load_tokenizer("whitespace").info.identity


@pytest.mark.parametrize("name", ["words", "characters", "tekken"])
def test_pickling(name):
    tokenizer = lexcount.load_tokenizer(name, keep_case=True)
    copy, text = pickle.loads(pickle.dumps(tokenizer)), "The 中文很好 the"
    assert copy.info == tokenizer.info
    assert tokens(text, tokenizer=copy) == tokens(text, tokenizer=tokenizer)
