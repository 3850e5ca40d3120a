"""The byte-level BPE families, on vocabularies in which a wrong boundary changes the ids."""

import lexcount
import pytest
import regex
import vocabularies as v
from lexcount.tokenizers.rules import RULES

DIGITS = {"type": "Digits", "individual_digits": True}
GPT2 = v.BYTE_LEVEL | {"use_regex": True}
SMOLLM = {"type": "Sequence", "pretokenizers": [DIGITS, GPT2]}
PATTERNS = list(RULES)
LINE_AWARE = v.byte_level(v.split(PATTERNS[1]))


def check_json(folder, description, path, extra=()):
    file = v.saved_json(folder, description)
    tokenizer = lexcount.load_tokenizer(file)
    assert tokenizer.info.path == path
    v.assert_same_ids(tokenizer, v.tokenizers_ids(file), v.hard_texts(extra=extra))


def check_encoding(encoding, path):
    tokenizer = lexcount.load_tokenizer(encoding)
    assert tokenizer.info.path == path
    v.assert_same_ids(tokenizer, encoding.encode_ordinary, v.hard_texts())


@pytest.mark.parametrize("pattern", PATTERNS, ids=map(str, range(len(PATTERNS))))
def test_each_pattern(pattern):
    check_encoding(v.new_encoding(pattern, v.dense_ranks()), "native")


@pytest.mark.parametrize("name", ["r50k_base", "o200k_base"])
def test_patterns_as_tiktoken_spells_them(name):
    check_encoding(v.new_encoding(v.openai_pattern(name), v.dense_ranks()), "native")


def test_cl100k_is_native_only_if_no_token_spans_the_last_newline():
    pattern, ranks = v.openai_pattern("cl100k_base"), v.dense_ranks()
    check_encoding(v.new_encoding(pattern, ranks), "tiktoken")
    white = regex.compile(rb"[\s\x80-\xe3]{2,}")
    kept = {
        token: rank
        for token, rank in ranks.items()
        if not white.fullmatch(token) or (len(token) == 2 and token[:1] not in b"\r\n")
    }
    check_encoding(v.new_encoding(pattern, kept), "native")


def test_an_unknown_pattern_goes_to_tiktoken():
    check_encoding(v.new_encoding(r"\w+ \w+|\S|\s+", v.dense_ranks()), "tiktoken")


@pytest.mark.parametrize(
    "options",
    [
        {"pre_tokenizer": GPT2},
        {"pre_tokenizer": GPT2, "normalizer": {"type": "NFC"}, "ignore_merges": True},
        {"pre_tokenizer": SMOLLM},
        {"pre_tokenizer": LINE_AWARE, "normalizer": {"type": "NFC"}},
        {"pre_tokenizer": v.byte_level(v.split(PATTERNS[3])), "normalizer": {"type": "NFC"}},
        {"pre_tokenizer": v.byte_level(v.split(PATTERNS[6])), "normalizer": {"type": "NFC"}},
        {"pre_tokenizer": v.byte_level(v.split(PATTERNS[2], "Removed", True)), "dropout": 0.0},
    ],
)
def test_tokenizer_json(tmp_path, options):
    check_json(tmp_path, v.bpe_json(v.dense_vocabulary(), **options), "native")


def test_bytes_that_the_vocabulary_lacks(tmp_path):
    vocabulary = v.dense_vocabulary(lacking=b"\x00\x1c.e\xb8")
    check_json(tmp_path, v.bpe_json(vocabulary, SMOLLM), "native")


@pytest.mark.parametrize("pre_tokenizer", [GPT2, SMOLLM, LINE_AWARE])
@pytest.mark.parametrize("normalizer", [None, {"type": "NFC"}])
def test_added_tokens(tmp_path, pre_tokenizer, normalizer):
    plain = ["<think>", "</think>", "<think>>", "the 1", "中国", "é'", "eee", "\n\n\n"]
    added = [*map(v.added_token, plain), v.added_token("<|x|>", special=True)]
    added += [v.added_token("\t" * n, normalized=True) for n in (3, 5)]
    description = v.bpe_json(v.dense_vocabulary(), pre_tokenizer, normalizer, added)
    check_json(tmp_path, description, "native", [token["content"] for token in added])


@pytest.mark.parametrize(
    "added",
    [
        [v.added_token("<m>", lstrip=True)],
        [v.added_token("<m>", rstrip=True)],
        [v.added_token("the", single_word=True)],
        [v.added_token("<a b>", special=True), v.added_token("b>")],
        [v.added_token("<the", normalized=True), v.added_token("the>")],
    ],
)
def test_added_tokens_that_need_the_library(tmp_path, added):
    extra = [token["content"] for token in added] + ["<the>", "<m> "]
    check_json(tmp_path, v.bpe_json(v.dense_vocabulary(), GPT2, None, added), "tokenizers", extra)


def test_settings_for_training_and_batches_are_ignored(tmp_path):
    plain = v.bpe_json(v.dense_vocabulary(), v.BYTE_LEVEL | {"add_prefix_space": True})
    expected = v.tokenizers_ids(v.saved_json(tmp_path, plain))
    truncation = {"direction": "Right", "max_length": 3, "strategy": "LongestFirst", "stride": 0}
    padding = {"strategy": {"Fixed": 50}, "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "!"}
    changes = {"truncation": truncation, "padding": padding}
    changes["model"] = plain["model"] | {"dropout": 0.5}
    tokenizer = lexcount.load_tokenizer(v.saved_json(tmp_path, plain | changes))
    v.assert_same_ids(tokenizer, expected, v.hard_texts(20))
