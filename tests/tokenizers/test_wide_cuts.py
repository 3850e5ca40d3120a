"""The cuts beside punctuation past ASCII, and inside runs of Han and kana."""

import functools
import random

import lexcount
import pytest
import vocabularies as v
from lexcount import _core
from lexcount.tokenizers.rules import RULES

LETTERS = [*"天下大乱䷀あがかゞカー한é", "a", "B", "s"]
OTHERS = [*"，。、「！：・゛“”—…«»‧ ./'1\n", "\u3099", "\u2028", "\u3000", "〇", "０", "々"]


@functools.cache
def sparse_merges():
    """Each character is a token, and so are a third of the pairs, so seams and spans abound."""
    rng, characters = random.Random(0), [c.encode() for c in LETTERS + OTHERS]
    merges = {(c[:i], c[i : i + 1]): None for c in characters for i in range(1, len(c))}
    pairs = [(a, b) for a in characters for b in characters if rng.random() < 1 / 3]
    rng.shuffle(pairs)
    return [*merges, *pairs]


def sparse_tokens():
    return [bytes([byte]) for byte in range(256)] + [a + b for a, b in sparse_merges()]


def texts():
    for seed in range(400):
        rng = random.Random(seed)
        symbols = rng.sample(LETTERS, 4) + rng.sample(OTHERS, 3) + [*"天下大乱"] * (seed % 5)
        yield "".join(rng.choices(symbols, k=rng.choice([5, 60, 700])))


def check(tokenizer, encode, monkeypatch):
    assert tokenizer.info.path == "native"
    expected = [token for text in texts() for token in encode(text)]
    for kernel in _core.kernels():
        monkeypatch.setenv("LEXCOUNT_KERNEL", kernel)
        assert lexcount.read_texts(texts(), tokenizer=tokenizer).ids.tolist() == expected, kernel


@pytest.mark.parametrize("pattern", RULES, ids=map(str, range(len(RULES))))
def test_each_pattern(pattern, monkeypatch):
    encoding = v.new_encoding(pattern, {token: n for n, token in enumerate(sparse_tokens())})
    check(lexcount.load_tokenizer(encoding), encoding.encode_ordinary, monkeypatch)


def test_kana_that_nfc_composes(tmp_path, monkeypatch):
    merges = [[*map(v.visible, pair)] for pair in sparse_merges()]
    vocabulary = [*map(v.visible, sparse_tokens())], merges
    splitter = v.byte_level(v.split([*RULES][1]))
    file = v.saved_json(tmp_path, v.bpe_json(vocabulary, splitter, {"type": "NFC"}))
    check(lexcount.load_tokenizer(file), v.tokenizers_ids(file), monkeypatch)


def test_every_character_that_the_kernel_classes():
    """On a vocabulary in which any byte merges with the ASCII around it."""
    tokens = [bytes([byte]) for byte in range(256)]
    tokens += dict.fromkeys(p for a in tokens for b in (b"a", b".", b"1") for p in (a + b, b + a))
    codes = [*range(0x80, 0x100), *range(0x2000, 0x2040), *range(0x3000, 0x3100)]
    text = "".join(f"a{c}a.{c}.a {c}a1{c}1" for c in map(chr, [*codes, *range(0xFF00, 0xFF40)]))
    for pattern in RULES:
        encoding = v.new_encoding(pattern, {token: n for n, token in enumerate(tokens)})
        found = lexcount.read_texts([text], tokenizer=encoding).ids.tolist()
        assert found == encoding.encode_ordinary(text), pattern
