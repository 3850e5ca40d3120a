"""The word rules, with icu4py as the judge of unspaced scripts."""

import pickle
import random
import subprocess
import sys
from itertools import accumulate, pairwise
from pathlib import Path

import lexcount
import oracles
import pytest
import reference
import regex
from icu4py import icu_version
from icu4py.breakers import WordBreaker
from lexcount import _core

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\u30fc\uff70\uff9e\uff9f]"
BESIDE_UNSPACED = regex.compile(
    rf"(?!\p{{M}})(?:(?={UNSPACED})|(?<={UNSPACED}[\p{{M}}'\u200c\u200d]*))"
)
NEWEST = "\u1c89\ua7cb\ua7cc\ua7da\ua7dc"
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
    parts = [run[a:b] for a, b in pairwise(kept)]
    return [part[start:end] for part in parts for start, end in oracles.word_spans(part)]


def words(text, keep_case=False, turkish=False):
    return [word for run in oracles.words(text, keep_case, turkish) for word in split_by_icu(run)]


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


SPELLINGS = {
    "emoji": ("good ❤\ufe0f ❤\ufe0f ☀\ufe0f day❤\ufe0fday", "good day day"),
    "stray marks": ("\u0301a (\u093f) \u3164 葛\U000e0100", "a 葛"),
    "ligatures": ("first ﬁrst office oﬃce Ĳs", "first first office office ijs"),
    "Arabic": ("كتاب كتـــاب \ufedb\ufe98\ufe8e\ufe8f ـــــ \ufefb", "كتاب كتاب كتاب لا"),
    "width": ("ＡＢＣ abc ２０ 20 ｶﾒﾗ カメラ ｶﾞｽ", "abc abc 20 20 カメラ カメラ ガス"),
    "not NFKC": ("x² Acme™ ½ 100﷼", "x² acme ½ 100"),
    "invisible": ("data\u2060base data\u200ebase \u202bdata\ufeffbase\u202c", "database " * 3),
    "Mongolian": ("ᠬᠠᠷ\u180eᠠ ᠬᠠᠷ\u180bᠠ ᠬᠠᠷ\u202fᠠ", "ᠬᠠᠷᠠ " * 3),
    "spaces still part": ("oui\u202fnon a\u200bb", "oui non a b"),
    "joiners": ("می\u200cرود \u200cاب\u200d a\u200c\u200db", "می\u200cرود اب a\u200c\u200db"),
    "soft hyphen": ("infor\xad\nmation infor\xad\r\nmation infor\xadmation", "information " * 3),
    "soft hyphen before an empty line": ("a\xad\n\nb", "a b"),
    "apostrophes": ("м'ясо м’ясо мʼясо don´t", "м'ясо м'ясо м'ясо don't"),
    "okina": ("Hawaiʻi Hawai‘i o‘zbek ʻāina ‘a’", "hawai'i hawai'i o'zbek ʻāina a"),
    "Catalan": ("col·legi PARAL·LEL coŀlegi a·b", "col·legi paral·lel col·legi a b"),
    "Hebrew": ('צה״ל צה"ל ג׳ירפה ג\'ירפה "שם" é"é', "צה\"ל צה\"ל ג'ירפה ג'ירפה שם é é"),
    "Armenian": ("ինչո՞ւ ինչու գնա՛նք կ՚ուզեմ", "ինչու ինչու գնանք կ'ուզեմ"),
    "dotted I": ("İyi iyi I\u0307yi i\u0307yi Işık ışık", "iyi iyi iyi iyi işık ışık"),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings(kind, tmp_path):
    text, expected = SPELLINGS[kind]
    assert tokens(text) == words(text) == expected.split()
    path = tmp_path / "text.txt"
    path.write_bytes(f"{text} ".encode() * 9)
    with oracles.tuned(chunk_bytes=1, window_bytes=1):
        assert oracles.rows(lexcount.count(path)) == oracles.table(expected.split() * 9)


def test_turkish_reads_capital_i_as_dotless():
    text = "İyi iyi Işık ışık IRMAK MİLLÎ MI\u0307LLI\u0302"
    expected = "iyi iyi ışık ışık ırmak millî millî"
    assert tokens(text, tokenizer="words:tr") == expected.split()
    turkish, plain = (lexcount.load_tokenizer(name).info for name in ("words:tr", "words"))
    assert turkish.identity != plain.identity


def test_ascii_has_the_plainest_rule():
    rng = random.Random(0)
    text = "".join(rng.choices([*map(chr, range(128)), *"lLI'\"" * 20], k=50_000))
    assert tokens(text) == regex.findall(r"[a-z0-9]+(?:'[a-z0-9]+)*", text.lower())


def test_other_rules_do_not_fold():
    text = "ﬁ Ａ\u200e İ"
    assert tokens(text, tokenizer="whitespace") == ["ﬁ", "ａ\u200e", "i\u0307"]
    assert tokens(text, tokenizer=r"regex:\S+") == ["ﬁ", "ａ\u200e", "i\u0307"]
    assert "".join(tokens(text, tokenizer="characters")) == text.lower()


def test_every_character_at_either_end_of_a_word_and_inside_one():
    blocks = [(0x80, 0x3400), (0xA000, 0xAC00), (0xFB00, 0x10000), (0xE0000, 0xE0200)]
    characters = [chr(c) for block in blocks for c in range(*block)]
    # Python's lower case lacks the newest capitals.
    text = " ".join(f"{c}a{c}b{c}" for c in characters if c not in NEWEST)
    found = tokens(text)
    assert found == words(text)
    assert not regex.search(r"(?m)^[\p{M}\p{DI}]|(?![\u200c\u200d])\p{DI}", "\n".join(found))


@pytest.mark.parametrize("name", ["zh-hongloumeng", "ja-wagahai-wa-neko", "ru-voyna-i-mir-1"])
def test_books(name):
    text = reference.book(name)[:200_000]
    assert oracles.rows(lexcount.count_texts([text])) == oracles.table(words(text))


@pytest.mark.parametrize("kernel", _core.kernels())
@pytest.mark.parametrize(
    ("rule", "keep_case"), [("words", False), ("words", True), ("words:tr", False)]
)
def test_random_text(kernel, rule, keep_case):
    texts = [oracles.random_text(seed, 100) for seed in range(100)]
    texts += ["".join(random.Random(seed).choices(SCRIPTS, k=60)) for seed in range(100)]
    hard = [*oracles.FOLDED, *oracles.MARKS, *"lLΣa' \r\n."]
    for rng in map(random.Random, range(300)):
        texts.append("".join(rng.choices(rng.sample(hard, 6), k=60)))
    turkish = rule == "words:tr"
    expected = oracles.table([word for text in texts for word in words(text, keep_case, turkish)])
    for sizes in ({}, {"window_bytes": 7, "cache_bytes": 3000, "chunk_bytes": 500}):
        with oracles.tuned(kernel=kernel, **sizes):
            counts = lexcount.count_texts(texts, tokenizer=rule, keep_case=keep_case)
        assert oracles.rows(counts) == expected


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


@pytest.mark.parametrize("name", ["words", "words:tr", "characters", "tekken"])
def test_pickling(name):
    tokenizer = lexcount.load_tokenizer(name, keep_case=True)
    copy, text = pickle.loads(pickle.dumps(tokenizer)), "The 中文很好 the"
    assert copy.info == tokenizer.info
    assert tokens(text, tokenizer=copy) == tokens(text, tokenizer=tokenizer)


def test_counts_by_the_earlier_rule_open_but_do_not_merge_with_new_ones():
    path = Path(__file__).parents[1] / "storage/version-1/sample-words.parquet"
    old = lexcount.load(path)
    assert lexcount.count(path, tokenizer="words").n_tokens == old.n_tokens > 0
    assert lexcount.merge([path, old]).n_tokens == 2 * old.n_tokens
    with pytest.raises(lexcount.InputError, match="count the text of the older counts again"):
        lexcount.merge([path, lexcount.count_texts(["red fox"])])
