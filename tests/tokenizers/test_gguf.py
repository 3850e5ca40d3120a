"""GGUF vocabularies, with llama.cpp as the judge."""

import pickle
import sys
from unittest import mock

import lexcount
import pytest
import subword_vocabularies as s
import vocabularies as v
from lexcount.errors import InputError, LexcountError
from lexcount.tokenizers.gguf import PRETOKENIZERS, read_gguf
from lexcount.tokenizers.llama_cpp import MAX_RUN

CONTROL, USER_DEFINED = 3, 4
# Where llama.cpp parts from the other libraries: Unicode 16, the long s and case outside ASCII.
QUIRKS = ["\u0897", "\U00013460", "'ſ", "éÉ", "aÉa"]
ONE_OF_EACH = set({family: name for name, family in PRETOKENIZERS.items()}.values())


def dense(folder, pre, kinds=None, lacking=b"", **options):
    tokens, merges = v.dense_vocabulary(lacking)
    tokens += [token for token in kinds or {} if token not in tokens]
    return v.saved_gguf(folder, "gpt2", tokens, pre=pre, merges=merges, kinds=kinds, **options)


def check(file, path, extra=(), count=60):
    expected, tokenizer = v.llama_ids(file), lexcount.load_tokenizer(file)
    assert tokenizer.info.path == path
    kernels = None if path == "native" else [""]
    v.assert_same_ids(tokenizer, expected, v.hard_texts(count, [*QUIRKS, *extra]), kernels)
    return tokenizer


@pytest.mark.parametrize(
    "pre",
    [pytest.param(n, marks=[] if n in ONE_OF_EACH else [pytest.mark.slow]) for n in PRETOKENIZERS],
)
def test_native_families(tmp_path, pre):
    kinds = {"<think>": USER_DEFINED, "<|im_end|>": CONTROL, "   ": USER_DEFINED}
    check(dense(tmp_path, pre, kinds), "native", [*kinds, "aaaaaaa"])


def test_bytes_that_the_vocabulary_lacks(tmp_path):
    check(dense(tmp_path, "smollm", lacking=b"\x00\x1c.e\xb8"), "native")


@pytest.mark.parametrize("pre", ["falcon", "default", "deepseek-v3", "deepseek-coder"])
def test_other_patterns(tmp_path, pre):
    check(dense(tmp_path, pre), "llama.cpp", count=20)


@pytest.mark.parametrize(
    "kinds",
    [
        {"<|endoftext|>": USER_DEFINED},
        {"<|message|>": CONTROL},
        {"the a": USER_DEFINED, "a the 1": USER_DEFINED},
    ],
)
def test_added_tokens_that_need_the_library(tmp_path, kinds):
    check(dense(tmp_path, "gpt-2", kinds), "llama.cpp", [*kinds, "the a the 1"])


@pytest.mark.parametrize("options", [{}, {"add_space_prefix": False}, {"name": "Phi-3"}])
def test_sentencepiece(tmp_path, options):
    kinds = {"<unk>": 2, "<s>": CONTROL, "</s>": CONTROL, "<|endoftext|>": CONTROL}
    kinds |= {"(m)": USER_DEFINED}
    tokens = [*v.marked_vocabulary()[0], "<|endoftext|>", "(m)"]
    file = v.saved_gguf(tmp_path, "llama", tokens, kinds=kinds, **options)
    tokenizer = check(file, "llama.cpp", [*kinds, "> a", "(m) "])
    assert pickle.loads(pickle.dumps(tokenizer)).info == tokenizer.info


@pytest.mark.parametrize("has_prefix", [True, False])
def test_native_sentencepiece(tmp_path, has_prefix):
    kinds = {"<unk>": 2, "<s>": CONTROL, "</s>": CONTROL, "(m)": USER_DEFINED, "\n\n": USER_DEFINED}
    made_up = s.made_up(0, spans_spaces=True)[0]
    tokens = [*dict.fromkeys([*kinds, *s.BYTES, *"".join([*kinds, *s.BYTES]), "<s", *made_up])]
    file = v.saved_gguf(tmp_path, "llama", tokens, kinds=kinds, add_space_prefix=has_prefix)
    tokenizer = check(file, "native", [*kinds, "(m) "])
    v.assert_same_ids(tokenizer, v.llama_ids(file), s.strained_texts(extra=[*kinds]), [""])
    with mock.patch("lexcount.tokenizers.gguf._sentencepiece", return_value=None):
        library = read_gguf(file).tokenizer("").info
    assert (library.path, library.identity) == ("llama.cpp", tokenizer.info.identity)


def test_text_that_would_crash_llama_cpp_is_refused(tmp_path):
    file = dense(tmp_path, "falcon")
    expected, tokenizer = v.llama_ids(file), lexcount.load_tokenizer(file)
    for character in "a. ":
        text = character * (MAX_RUN - 1)
        assert lexcount.count_texts([text], tokenizer=tokenizer).n_tokens == len(expected(text))
        with pytest.raises(InputError, match="run of"):
            lexcount.count_texts([character * 1_000_000], tokenizer=tokenizer)
    file = v.saved_gguf(tmp_path, "llama", ["<unk>", "<s>", "</s>", "▁", "a"])
    assert lexcount.count_texts(["a a"], tokenizer=file).n_tokens == 4
    with pytest.raises(InputError, match="no token for 'b'"):
        lexcount.count_texts(["a b"], tokenizer=file)


def test_only_the_library_path_needs_llama_cpp(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    assert lexcount.load_tokenizer(dense(tmp_path, "qwen2")).info.path == "native"
    with pytest.raises(LexcountError, match=r"pip install '\.\[generate\]'"):
        lexcount.load_tokenizer(dense(tmp_path, "falcon"))
