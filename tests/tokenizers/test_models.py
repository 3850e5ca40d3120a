"""Published tokenizers against their own libraries, and the ways to name them."""

import json
import pickle
from types import SimpleNamespace

import lexcount
import oracles
import pytest
import reference
import tokenizers
import vocabularies as v
from lexcount.tokenizers.bpe import to_bytes

ON_THE_HUB = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M", "FacebookAI/xlm-roberta-base"]
ENCODINGS = ["cl100k_base", "o200k_base", "llama3", "qwen"]
SPECIAL = ["<|endoftext|>", "</s>", "[CLS]", "<mask>", "▁", "\u200b", "\ufffd"]


def loaded_with_judge(name):
    if name in ON_THE_HUB:
        judge, tokenizer = v.tokenizers_ids(v.hub_file(name)), lexcount.load_tokenizer(f"hf:{name}")
    else:
        judge, tokenizer = (
            v.encoding(name).encode_ordinary,
            lexcount.load_tokenizer(v.encoding(name)),
        )
    assert tokenizer.info.path == "native"
    return tokenizer, judge


@pytest.mark.parametrize("name", [*ON_THE_HUB, *ENCODINGS])
def test_random_text_and_openings_of_books(name):
    tokenizer, judge = loaded_with_judge(name)
    openings = [reference.book(book)[:3000] for book in reference.book_encodings()]
    v.assert_same_ids(tokenizer, judge, v.hard_texts(extra=SPECIAL) + openings, kernels=[""])


@pytest.mark.slow
@pytest.mark.parametrize("name", [*ON_THE_HUB, *ENCODINGS])
def test_every_book(name):
    tokenizer, judge = loaded_with_judge(name)
    for book, encoding in reference.book_encodings().items():
        path = reference.book_path(book)
        counts = lexcount.count(path, tokenizer=tokenizer, encoding=encoding.removesuffix("-sig"))
        assert oracles.rows(counts) == oracles.table(judge(path.read_text(encoding))), book


def test_a_tiktoken_name():
    encoding = v.encoding("cl100k_base")
    for _ in ("compiled", "cached"):
        counts = lexcount.count_texts(["hello world"], tokenizer="cl100k_base")
        assert counts.ids.tolist() == encoding.encode("hello world")
        assert counts.types() == ["hello", " world"]
        assert counts.tokenizer.vocabulary_size == encoding.n_vocab


def test_one_vocabulary_has_one_identity(tmp_path):
    file = v.hub_file("openai-community/gpt2")
    model = json.loads(file.read_bytes())["model"]
    ranks = {to_bytes(token): rank for token, rank in model["vocab"].items() if rank < 50256}
    loaded = tokenizers.Tokenizer.from_file(str(file))
    ways = [file, str(file.parent), loaded, SimpleNamespace(backend_tokenizer=loaded)]
    ways += [v.new_encoding(v.openai_pattern("r50k_base"), ranks)]
    ways += [loaded.compile()] if hasattr(loaded, "compile") else []
    (identity,) = {lexcount.load_tokenizer(way).info.identity for way in ways}

    merges = [merge.split(" ") for merge in model["merges"]]
    gguf = v.saved_gguf(tmp_path, "gpt2", list(model["vocab"]), pre="gpt-2", merges=merges)
    vocabulary, unicode = lexcount.load_tokenizer(gguf).info.identity.split("; ")
    assert identity == f"{vocabulary}; Unicode 16.0"
    assert unicode == "Unicode 15.1, as llama.cpp"


def test_identity_covers_tokens_merges_and_options(tmp_path):
    def identity(tokens=("ab", "bc"), merges=(["a", "b"], ["b", "c"]), **options):
        options = {"pre_tokenizer": v.BYTE_LEVEL} | options
        description = v.bpe_json(([*"abc", *tokens], merges), **options)
        return lexcount.load_tokenizer(v.saved_json(tmp_path, description)).info.identity

    changes = [{}, {"tokens": ["bc", "ab"]}, {"merges": [["b", "c"], ["a", "b"]]}]
    changes += [{"normalizer": {"type": name}} for name in ("NFC", "NFD", "NFKC")]
    changes += [{"added": [v.added_token("abc")]}, {"pre_tokenizer": None}]
    assert len({identity(**change) for change in changes}) == len(changes)


def test_the_identity_of_tekken_never_changes():
    """Saved counts merge by it."""
    tekken = lexcount.load_tokenizer("tekken")
    assert tekken.info.identity == "byte-level BPE 53cc1da0a700aeefadf3aaaf9af6a201; Unicode 16.0"
    assert pickle.loads(pickle.dumps(tekken)).info == tekken.info


@pytest.mark.parametrize(("pattern", "path"), [(None, "native"), (r"\S+|\s", "tiktoken")])
def test_a_tekken_file(tmp_path, pattern, path):
    description = json.loads(oracles.tekken_file().read_bytes())
    config = description["config"] | {"default_vocab_size": 3020, "default_num_special_tokens": 20}
    config["pattern"] = pattern or config["pattern"]
    file = tmp_path / "tekken.json"
    file.write_text(json.dumps({"config": config, "vocab": description["vocab"][:4000]}))
    ranks = dict(list(oracles.tekken_encoding()._mergeable_ranks.items())[:3000])
    judge = v.new_encoding(config["pattern"], ranks)
    tokenizer = lexcount.load_tokenizer(tmp_path)
    assert tokenizer.info.path == path
    v.assert_same_ids(
        tokenizer, lambda text: [20 + rank for rank in judge.encode(text)], v.hard_texts(20), [""]
    )
