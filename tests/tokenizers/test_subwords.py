"""WordPiece, Unigram and SentencePiece's BPE on the engine, against their own libraries."""

import dataclasses
import itertools
import json
import pickle
import random
from unittest import mock

import lexcount
import oracles
import pytest
import reference
import subword_vocabularies as s
import tokenizers
import vocabularies as v
from lexcount.errors import InputError
from lexcount.tokenizers import hugging_face
from lexcount.tokenizers.hugging_face import read_json


def normalizers(*steps):
    return {"type": "Sequence", "normalizers": steps}


def metaspace(prepend, split):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": prepend, "split": split}


def replace(old, new, kind="String"):
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


TRIM = {"type": "Strip", "strip_left": False, "strip_right": True}
BY_WORD = {
    "type": "Sequence",
    "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace("always", True)],
}
NO_SPLIT = {
    "type": "Split",
    "pattern": {"String": " "},
    "behavior": "MergedWithPrevious",
    "invert": False,
}
# Each gives a pre-tokenizer and a normaliser.
UNSPLIT = {
    "llama 2": lambda: (None, normalizers({"type": "Prepend", "prepend": "▁"}, replace(" ", "▁"))),
    "gemma": lambda: (NO_SPLIT, replace(" ", "▁")),
    "mistral": lambda: (metaspace("first", False), None),
    "always": lambda: (metaspace("always", False), None),
    "collapsing": lambda: (metaspace("first", False), replace(" {2,}", " ", "Regex")),
}
SPLIT = {
    "t5": lambda: (BY_WORD, s.precompiled()),
    "words": lambda: (BY_WORD, None),
    "plain": lambda: (metaspace("first", True), None),
    "no prefix": lambda: (metaspace("never", True), s.precompiled()),
    "flan": lambda: (
        metaspace("always", True),
        normalizers(s.precompiled(), replace(" {2,}", " ", "Regex")),
    ),
    "trimming": lambda: (
        metaspace("first", True),
        normalizers(s.precompiled(), TRIM, replace(" {2,}", "▁", "Regex")),
    ),
}
ADDED = ["<m>", "<m>>", "\n\n", "▁▁", " я", "中,"]


def check(file, judge, path="native", extra=(), kernels=("",)):
    tokenizer = lexcount.load_tokenizer(file)
    assert tokenizer.info.path == path
    v.assert_same_ids(tokenizer, judge(file), s.strained_texts(extra=extra), kernels)


def check_json(folder, description, path="native", extra=(), kernels=("",)):
    check(v.saved_json(folder, description), v.tokenizers_ids, path, extra, kernels)


@pytest.mark.parametrize("name", UNSPLIT | SPLIT)
def test_bpe_pipelines(tmp_path, name):
    steps = (UNSPLIT | SPLIT)[name]()
    for seed, (fallback, fuses) in enumerate([(True, True), (False, True), (False, False)]):
        vocabulary = s.made_up(seed, spans_spaces=name in UNSPLIT and seed != 1)
        added = [*map(v.added_token, ADDED + ["a b"] * (name in UNSPLIT))] * (seed != 2)
        description = s.bpe_json(vocabulary, *steps, added, byte_fallback=fallback, fuse_unk=fuses)
        check_json(tmp_path, description, extra=ADDED[: 7 * seed])


@pytest.mark.parametrize("name", SPLIT)
def test_unigram_pipelines(tmp_path, name):
    for seed in range(2):
        tokens = [token for token in s.made_up(seed, spans_spaces=True)[0] if token != "b"]
        added = [*map(v.added_token, ADDED)] * seed
        description = s.unigram_json(tokens, *SPLIT[name](), added, byte_fallback=not seed)
        check_json(tmp_path, description, extra=ADDED * seed)


def test_bpe_with_thousands_of_characters_that_merge(tmp_path):
    """They need codes of every length."""
    rare = "".join(map(chr, range(0x5000, 0x5000 + 8400)))
    vocabulary = s.made_up(0, rare=rare)
    extra = [token.replace("▁", " ") for token in vocabulary[0][8425::40]]
    description = s.bpe_json(vocabulary, *UNSPLIT["gemma"]())
    check_json(tmp_path, description, extra=extra, kernels=None)


def word_piece_json(tokens, prefix="##", longest=100, **options):
    tokens = ["[UNK]", *tokens, *(prefix + token for token in tokens[::-1] if prefix)]
    description = v.bpe_json((tokens, []), {"type": "BertPreTokenizer"})
    model = {"type": "WordPiece", "vocab": description["model"]["vocab"], "unk_token": "[UNK]"}
    model |= {"continuing_subword_prefix": prefix, "max_input_chars_per_word": longest}
    normalizer = {"type": "BertNormalizer"} | options if options else None
    return description | {"model": model, "normalizer": normalizer}


BERT_OPTIONS = ["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"]


@pytest.mark.parametrize("flags", ["", "1111", "1100", "0011", "1001", "0110"])
def test_word_piece_pipelines(tmp_path, flags):
    options = {name: flag == "1" for name, flag in zip(BERT_OPTIONS, flags, strict=False)}
    tokens = sorted({*s.made_up(0)[0], *"".join(s.ODD), *"eiσе\u0307\u0338=豈"} - {"#"})
    for prefix, longest in ("##", 100), ("", 4):
        check_json(tmp_path, word_piece_json(tokens, prefix, longest, **options), kernels=None)


def every_character(step=1):
    return [chr(c) for c in range(0, 0x110000, step) if not 0xD800 <= c < 0xE000]


def check_each(file, texts):
    judge, read = v.tokenizers_ids(file), lexcount.read_texts(texts, tokenizer=file)
    assert read.counts.tokenizer.path == "native"
    for text, (start, end) in zip(texts, itertools.pairwise(read.document_offsets), strict=True):
        assert read.counts.ids[read.ranks[start:end]].tolist() == judge(text), ascii(text[:99])


def in_contexts(characters, contexts):
    rows = (characters[start : start + 64] for start in range(0, len(characters), 64))
    return [" ".join(form.format(c) for c in row for form in contexts) for row in rows]


def assigned():
    return [
        c
        for c in every_character()
        if c < "\U00020000" or "\U0002f800" <= c < "\U0002fb00" or "\U000e0000" <= c < "\U000e1000"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["1111", "0001", "1100"])
def test_every_character_for_bert(tmp_path, flags):
    options = {name: flag == "1" for name, flag in zip(BERT_OPTIONS, flags, strict=True)}
    known = sorted({*assigned(), *map(chr, range(0x20000, 0x2A700))})
    file = v.saved_json(tmp_path, word_piece_json(known, **options))
    check_each(file, in_contexts(every_character(), ["a{}a"]))
    check_each(file, in_contexts(assigned(), ["\U0001d16d{}\U0001d165", "\u302e{}"]))


@pytest.mark.slow
def test_every_character_in_a_grapheme(tmp_path):
    description = s.bpe_json((["▁"], []), *SPLIT["flan"]())
    contexts = ["{}\u0301", "Ａ{}", "ª{}", "¨{}", "{}ª\u0301", "©\u200d{}\u0301", "क\u094d{}\u0301"]
    contexts += ["क{}\u0958\u0301", "{}\u200d™\u0301", "\u0600{}"]
    check_each(v.saved_json(tmp_path, description), in_contexts(assigned(), contexts))


SPECS = {
    "llama": lambda: {"remove_extra_whitespaces": False},
    "gemma": lambda: {"remove_extra_whitespaces": False, "add_dummy_prefix": False},
    "collapsing": lambda: {"add_dummy_prefix": False},
    "default": lambda: {"precompiled_charsmap": s.nfkc_table()},
    "replacing": lambda: {
        "precompiled_charsmap": s.nfkc_table(),
        "remove_extra_whitespaces": False,
    },
}


@pytest.mark.parametrize("algorithm", [s.BPE, s.UNIGRAM], ids=["bpe", "unigram"])
@pytest.mark.parametrize("name", SPECS)
def test_sentencepiece_models(tmp_path, name, algorithm):
    spec, added = SPECS[name](), ["<m>", "<m>>", "▁▁", "\n\n", "Ａa", "\n", "▁я"]
    for seed in range(2):
        tokens, _ = s.made_up(seed, spans_spaces="precompiled_charsmap" not in spec)
        kinds = dict.fromkeys(added * seed, s.USER_DEFINED)
        file = s.saved_model(tmp_path, algorithm, tokens, kinds=kinds, byte_fallback=seed, **spec)
        check(file, s.sentencepiece_ids, extra=added * seed)


def test_the_running_sum_of_sentencepiece_decides_close_calls(tmp_path):
    file, text = s.t5_file(), reference.book(next(iter(reference.book_encodings())))[:150_000]
    text += " ".join(f"{'.' * n} 1{'0' * n} {'a' * n}h" for n in range(3, 30))
    judge = s.sentencepiece_ids(file)
    assert judge(text) != [token for word in text.split() for token in judge(word)]
    v.assert_same_ids(file, judge, [text], [""])


def test_the_running_sum_goes_on_through_batches_threads_and_shards(tmp_path):
    file, book = s.t5_file(), reference.book(next(iter(reference.book_encodings())))
    close_calls = " ".join(f"{'.' * n} 1{'0' * n} {'a' * n}h" for n in range(3, 30))
    texts = [close_calls.join(book[i : i + 9000] for i in range(n, 200_000, 9000)) for n in (9, 77)]
    paths, judge = [tmp_path / "a.txt", tmp_path / "b.txt"], s.sentencepiece_ids(file)
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.replace("\n", "\r\n").encode())
    expected = judge(texts[0]) + judge(texts[1])
    assert expected != [i for text in texts for line in text.split("\n\n") for i in judge(line)]
    options, table = {"tokenizer": file, "threads": 3}, oracles.table(expected)
    with oracles.tuned(chunk_bytes=3000):
        assert lexcount.read(paths, strip_gutenberg=False, **options).ids.tolist() == expected
        assert oracles.rows(lexcount.count_texts(texts, **options)) == table
        for more in {}, {"documents": True}, {"checkpoint": tmp_path / "c", "shard_size": "50K"}:
            assert oracles.rows(lexcount.count(paths, **options, **more)) == table
        for tokenizers_in_turn in [file], [s.mistral_file(), file]:
            usage = lexcount.vocabulary(paths, tokenizer=tokenizers_in_turn, threads=3)
            assert oracles.rows([*usage.counts.values()][-1][None]) == table


@pytest.mark.parametrize("seed", range(8))
def test_tokens_added_to_unigram_get_the_ids_that_the_library_gives(seed):
    rng, rows = random.Random(seed), [[f"t{i}", -1.0 - i] for i in range(40)]
    added = [
        v.added_token(f"t{number}", special=rng.random() < 0.5)
        | {"id": number if seed % 2 else rng.randrange(60)}
        for number in rng.sample(range(60), 9)
    ]
    model = {"type": "Unigram", "vocab": rows, "unk_id": rng.randrange(40)}
    text = json.dumps({"version": "1.0", "model": model, "added_tokens": added})
    theirs = dict(tokenizers.Tokenizer.from_str(text).compile().added_tokens)
    ours = hugging_face._added_to_unigram(json.loads(text))
    assert len(theirs) == 9
    assert {i: repr(token) for i, token in ours.items()} == {i: repr(t) for i, t in theirs.items()}


@pytest.mark.parametrize("sizes", [[2, 3], [2, 4], [2, 3, 4, 6], [*range(2, 15), 16]])
def test_runs_of_spaces_with_one_score(tmp_path, sizes):
    runs = ["▁" * size for size in sizes]
    tokens, scores = ["▁", *"ab", "▁a", *runs, "b▁"], dict.fromkeys(runs, -1000) | {"b▁": -2000}
    file = s.saved_model(tmp_path, s.BPE, tokens, scores=scores, remove_extra_whitespaces=False)
    assert lexcount.load_tokenizer(file).info.path == "native"
    texts = [f"{left}{' ' * size}{left}" for size in range(80) for left in "ab"]
    v.assert_same_ids(file, s.sentencepiece_ids(file), texts, [""])


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": s.CHAR},
        {"algorithm": s.WORD},
        {"suffix": True},
        {"escape_whitespaces": False},
        {"kinds": {"ab": s.UNUSED}},
        {"kinds": {"a b": s.USER_DEFINED}},
        {"scores": {"ab": -1, "bc": -1}},
        {"scores": {"▁▁": -9, "▁▁▁▁": -9}, "tokens": ["▁", "a", "▁▁", "▁▁▁▁", "▁▁a"]},
        {"tokens": ["▁", "a", "ab"]},
    ],
    ids=str,
)
def test_models_that_need_sentencepiece(tmp_path, options):
    tokens = ["▁", *"abc", "bc", "ab", "abc", "▁a", "▁▁", "▁▁▁▁"]
    file = s.saved_model(tmp_path, **{"algorithm": s.BPE, "tokens": tokens} | options)
    check(file, s.sentencepiece_ids, "sentencepiece")


@pytest.mark.parametrize(
    "describe",
    [
        lambda words: s.unigram_json(words[0], metaspace("always", False)),
        lambda words: s.unigram_json(words[0][1:], BY_WORD),
        lambda words: s.unigram_json([*words[0], "a<unk>"], BY_WORD),
        lambda words: s.bpe_json(words, BY_WORD, ignore_merges=True),
        lambda words: s.bpe_json(words, BY_WORD, None, [v.added_token("<m>", lstrip=True)]),
        lambda words: s.bpe_json(
            words, BY_WORD, s.precompiled(), [v.added_token("Ａ", normalized=True)]
        ),
        lambda words: s.bpe_json(([*words[0], "<0x00>▁"], [["<0x00>", "▁"]]), BY_WORD),
        lambda words: s.bpe_json(s.made_up(0, True), metaspace("first", False), s.precompiled()),
        lambda words: word_piece_json(words[0]) | {"pre_tokenizer": {"type": "Whitespace"}},
    ],
)
def test_pipelines_that_need_tokenizers(tmp_path, describe):
    file = v.saved_json(tmp_path, describe(s.made_up(0)))
    assert lexcount.load_tokenizer(file).info.path == "tokenizers"


def published(name, folder):
    """The file, and its library's ids."""
    if name == "mistral json":
        file = v.saved_json(folder, json.loads(s.mistral_json()))
    elif name == "gemma-style json":
        file = v.saved_json(folder, s.gemma_style_json())
    elif name == "gemma-style model":
        file = s.gemma_style_model(folder)
    elif name.startswith("mistral"):
        file = s.mistral_file(name.removeprefix("mistral "))
    else:
        file = v.hub_file(*name.split())
    return file, (v.tokenizers_ids if file.suffix == ".json" else s.sentencepiece_ids)(file)


MARKUP = ["[REFERENCE_DOC_1]", "[INST]", "<b>", "> </b>", "> </"]
PUBLISHED = [
    "mistral tokenizer.model.v1",
    "gemma-style model",
    "mistral json",
    "google-t5/t5-small spiece.model",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
]
MORE = [
    "mistral mistral_instruct_tokenizer_240323.model.v3",
    "gemma-style json",
    "google/flan-t5-small",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "FacebookAI/xlm-roberta-base sentencepiece.bpe.model",
]


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_vocabularies(tmp_path, name):
    file, judge = published(name, tmp_path)
    openings = [reference.book(book)[:3000] for book in reference.book_encodings()]
    texts = s.strained_texts(extra=MARKUP) + v.hard_texts(30) + openings
    for _ in "compiled", "cached":
        tokenizer = lexcount.load_tokenizer(file)
        assert tokenizer.info.path == "native"
        v.assert_same_ids(pickle.loads(pickle.dumps(tokenizer)), judge, texts, [""])


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED + MORE)
def test_every_book(tmp_path, name):
    file, judge = published(name, tmp_path)
    tokenizer = lexcount.load_tokenizer(file)
    assert tokenizer.info.path == "native"
    v.assert_same_ids(tokenizer, judge, s.strained_texts(1000, MARKUP), [""])
    for book, encoding in reference.book_encodings().items():
        path = reference.book_path(book)
        options = {"encoding": encoding.removesuffix("-sig"), "strip_gutenberg": False}
        read = lexcount.read(path, tokenizer=tokenizer, **options)
        assert read.ids.tolist() == judge(path.read_text(encoding)), book


@pytest.mark.parametrize("name", ["llama 2", "mistral", "trimming"])
@pytest.mark.parametrize("ending", ["end", "end ", "end\r\n"])
def test_only_the_start_of_a_file_gets_a_prefix(tmp_path, name, ending):
    file = v.saved_json(tmp_path, s.bpe_json(s.made_up(0), *(UNSPLIT | SPLIT)[name]()))
    tokenizer, path = lexcount.load_tokenizer(file), tmp_path / "text.txt"
    text = "aba cab,  a.b\r\nBAB é\rя 中文 a\n\nlast " * 5 + "a" * 30 + ending
    path.write_bytes(b"\xef\xbb\xbf" + text.encode())
    expected = v.tokenizers_ids(file)(text.replace("\r\n", "\n").replace("\r", "\n"))
    for chunk_bytes, strip in itertools.product((1, 2, 7, 1000), (False, True)):
        with oracles.tuned(chunk_bytes=chunk_bytes):
            counts = lexcount.count(path, tokenizer=tokenizer, strip_gutenberg=strip)
            assert (oracles.rows(counts), counts.n_documents) == (oracles.table(expected), 1)


def test_each_field_of_each_group_gets_a_prefix(tmp_path):
    path, judge = tmp_path / "rows.jsonl", s.sentencepiece_ids(s.mistral_file())
    rows = [("x", ["un", "", "able"]), ("y", "Unaffable"), ("x", " un")]
    path.write_text("\n".join(json.dumps({"g": group, "text": text}) for group, text in rows))
    groups = lexcount.count(path, tokenizer=s.mistral_file(), by="g", documents=True)
    assert oracles.rows(groups["x"]) == oracles.table(judge("un") + judge("able") + judge(" un"))
    assert oracles.rows(groups["y"]) == oracles.table(judge("Unaffable"))


@pytest.mark.parametrize("name", [PUBLISHED[0], *PUBLISHED[3:]])
def test_invalid_utf8_is_located_and_ngrams_are_counted(tmp_path, name):
    file, judge = published(name, tmp_path)
    tokenizer, path = lexcount.load_tokenizer(file), tmp_path / "bad.txt"
    for before, bad in itertools.product(
        [b"", b"some new", b"some\n", b"a "], [b"\xff", b"\xe5\x80"]
    ):
        path.write_bytes(before + bad + b" words")
        with pytest.raises(InputError, match=rf"bad\.txt.* {len(before)}\b"):
            lexcount.count(path, tokenizer=tokenizer)
    pairs = lexcount.count_texts(["to be or not to be"], tokenizer=tokenizer, ngram=2)
    assert pairs.ids[0].tolist() == judge("to be")


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "google-t5/t5-small"])
def test_counts_of_the_library_path_merge_with_native_ones(tmp_path, name):
    with mock.patch("lexcount.tokenizers.hugging_face.subword_recipe", return_value=None):
        library = read_json(v.hub_file(name).read_text("utf-8")).tokenizer(name)
    older = lexcount.count_texts(["one whale 鯨"], tokenizer=library)
    older = dataclasses.replace(
        older, tokenizer=dataclasses.replace(older.tokenizer, unknown_id=None)
    )  # as 0.1 saved it
    older.save(tmp_path / "older.parquet")
    newer = lexcount.count_texts(["whale 鯨"], tokenizer=f"hf:{name}")
    assert (older.tokenizer.path, newer.tokenizer.path) == ("tokenizers", "native")
    merged = lexcount.merge([tmp_path / "older.parquet", newer])
    both = lexcount.count_texts(["one whale 鯨", "whale 鯨"], tokenizer=f"hf:{name}")
    assert (oracles.rows(merged), merged.n_unknown) == (oracles.rows(both), 2)
    assert merged.tokenizer.path == "native and tokenizers"
