"""A tokenizer that cannot be loaded gets one line that names it."""

import json
import random
from base64 import b64encode
from unittest import mock

import lexcount
import pytest
import subword_vocabularies as s
import vocabularies as v
from huggingface_hub import errors
from lexcount.errors import InputError, LexcountError, UsageError
from lexcount.tokenizers import cache

TOKENS, MERGES = [*"abc", "Ġ", "Ċ", "ab", "abc"], [["a", "b"], ["ab", "c"]]
SMALL = v.bpe_json((TOKENS, MERGES), v.BYTE_LEVEL, {"type": "NFC"}, [v.added_token("<x>")])
TEKKEN = {
    "config": {"pattern": r"\w+", "default_vocab_size": 257, "default_num_special_tokens": 1},
    "vocab": [{"rank": n, "token_bytes": b64encode(bytes([n])).decode()} for n in range(256)],
}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": True}
MARKED = v.bpe_json((["?", "▁", "a", "▁a"], [["▁", "a"]]), METASPACE, unk_token="?")
UNIGRAM = MARKED | {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["▁", -1.0]]}}
WORD_PIECE = v.bpe_json(([], []), {"type": "BertPreTokenizer"}) | {
    "model": {"type": "WordPiece", "vocab": {"?": 0, "a": 1, "##b": 2}, "unk_token": "?"}
    | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 9}
}
ODD_VALUES = [None, True, -1, 0, 2**31, 2**70, 0.5, 7.0, "", "x", "(", "\ud800", [], [[]], {}]


def refusal(tokenizer, kind=InputError):
    with pytest.raises(kind) as caught:
        lexcount.load_tokenizer(tokenizer)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def counts_or_refuses(path):
    """Anything but one of lexcount's errors, in one line, fails the test."""
    try:
        lexcount.count_texts(["abc ab<x>"], tokenizer=path)
    except LexcountError as error:
        assert "\n" not in str(error)
        return False
    return True


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "neither GGUF"),
        (b"\x0a\x0e\x0a\x05<unk>\x15\xff", "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b'{"model": ', "tokenizers failed"),
        (b'{"architectures": ["GPT2"]}', "tokenizers failed"),
        (b'{"a":' * 100_000, "tokenizers failed"),
        (b'{"token_bytes": 1, "default_vocab_size": 2}', "lacks 'config'"),
        (b"GGUF", "cut short"),
        (b"GGUF\0\0\0\3" + bytes(16), "little-endian"),
        (b"GGUF\3\0\0\0" + bytes(16), "no vocabulary"),
        (b"GGUF\3\0\0\0" + b"\xff" * 16, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_of_other_kinds(tmp_path, content, reason):
    path = tmp_path / "mine.json"
    path.write_bytes(content)
    message = refusal(path)
    assert "mine.json" in message and reason in message


def test_names_that_lead_nowhere(tmp_path):
    assert "whitespace, characters" in refusal("word", UsageError)
    assert "No such file" in refusal(tmp_path / "absent.gguf")
    assert "has no tokenizer.json" in refusal(tmp_path)
    assert "hf:someone/model" in refusal("someone/model")
    assert "type int" in refusal(3, UsageError)
    with mock.patch("tiktoken.get_encoding", side_effect=OSError("down")):
        assert "TIKTOKEN_CACHE_DIR" in refusal("p50k_edit")
    for error, reason in [
        (errors.LocalEntryNotFoundError("down"), "cannot be reached"),
        (errors.EntryNotFoundError("404"), "has no tokenizer.json"),
        (errors.HFValidationError("Bad name.\nMore."), "Bad name."),
    ]:
        with mock.patch("huggingface_hub.hf_hub_download", side_effect=error):
            assert reason in refusal("hf:someone/model")


def changed(value):
    """Each way to drop one part of a JSON value, or to put an odd value in its place."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {other: part for other, part in value.items() if other != key}
            yield from (value | {key: new} for new in changed(inner))
    elif isinstance(value, list):
        for i, inner in enumerate(value[:3]):
            yield from ([*value[:i], new, *value[i + 1 :]] for new in changed(inner))


@pytest.mark.parametrize(
    "description",
    [SMALL, TEKKEN, MARKED, UNIGRAM, WORD_PIECE],
    ids=["byte-level", "tekken", "marked", "unigram", "word piece"],
)
def test_every_field_changed(tmp_path, monkeypatch, description):
    monkeypatch.setattr(cache, "_write", lambda *_: None)
    outcomes = {counts_or_refuses(v.saved_json(tmp_path, new)) for new in changed(description)}
    assert outcomes == {True, False}


def test_damaged_gguf(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_write", lambda *_: None)
    path = v.saved_gguf(tmp_path, "gpt2", TOKENS, pre="gpt-2", merges=MERGES)
    content, rng = path.read_bytes(), random.Random(0)
    assert counts_or_refuses(path)
    for size in range(0, len(content), 3):
        path.write_bytes(content[:size])
        assert not counts_or_refuses(path)
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] = rng.choice([0, 1, 8, 9, 97, 255])
        path.write_bytes(damaged)
        counts_or_refuses(path)


@pytest.mark.parametrize("algorithm", [s.BPE, s.UNIGRAM])
def test_damaged_sentencepiece_models(tmp_path, monkeypatch, algorithm):
    monkeypatch.setattr(cache, "_write", lambda *_: None)
    tokens, kinds = ["▁", *"abc", "ab", "▁ab"], {"<x>": s.USER_DEFINED}
    path = s.saved_model(tmp_path, algorithm, tokens, kinds=kinds, byte_fallback=False)
    content, rng = path.read_bytes(), random.Random(0)
    assert counts_or_refuses(path)
    for size in range(len(content)):
        path.write_bytes(content[:size])
        assert not counts_or_refuses(path)
    for place in [*range(len(content))] * 2:
        damaged = bytearray(content)
        damaged[place] = rng.choice([0, 1, 2, 4, 6, 10, 97, 127, 255])
        path.write_bytes(damaged)
        if counts_or_refuses(path):
            found = lexcount.read_texts(["abc ab<x>"], tokenizer=path).ids.tolist()
            assert found == s.sentencepiece_ids(path)("abc ab<x>")


@pytest.mark.parametrize("name", ["vocab.txt", "vocab.json"])
def test_every_setting_beside_a_bare_vocabulary_changed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(cache, "_write", lambda *_: None)
    (tmp_path / "vocab.txt").write_text("[UNK]\na\n##b")
    (tmp_path / "vocab.json").write_text(json.dumps(SMALL["model"]["vocab"]))
    (tmp_path / "merges.txt").write_text("a b\nab c")
    settings = {"do_lower_case": True, "unk_token": "[UNK]", "additional_special_tokens": ["<y>"]}
    settings["added_tokens_decoder"] = {"7": {"content": "<x>"}}
    settings["tokenizer_class"] = "BertTokenizer" if name == "vocab.txt" else "GPT2Tokenizer"
    outcomes = set()
    for new in changed(settings):
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(new))
        outcomes.add(counts_or_refuses(tmp_path / name))
    assert outcomes == {True, False}


def test_a_bom_and_a_damaged_cache_change_nothing(tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(SMALL, indent=1), "utf-8-sig", newline="\r\n")
    for _ in range(2):
        assert lexcount.count_texts(["abc<x>"], tokenizer=path).types() == ["abc", "<x>"]
        for file in cache.cache_folder().rglob("*.bin"):
            file.write_bytes(file.read_bytes()[:-9] + b"different")
