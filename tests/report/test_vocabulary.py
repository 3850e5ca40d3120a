"""`vocabulary` against the tokenizers' own libraries, and the charge for lost text."""

import base64
import json
import math
import random
from collections import Counter

import lexcount
import numpy as np
import pytest
import reference
import vocabularies
from lexcount.tokenizers.tokenizer import shared_cuts
from processes import run, summary
from pyarrow import parquet

T5, BERT = "google-t5/t5-small", "google-bert/bert-base-multilingual-cased"
BOOKS = {"en": "en-alice", "ru": "ru-voyna-i-mir-1", "zh": "zh-hongloumeng"}


@pytest.fixture(scope="module")
def texts():
    return {language: reference.book(name)[5000:45_000] for language, name in BOOKS.items()}


@pytest.fixture(scope="module")
def rows(texts):
    return "".join(json.dumps({"lang": k, "text": text}) + "\n" for k, text in texts.items())


@pytest.fixture(scope="module")
def models():
    files = [vocabularies.hub_file(name) for name in (T5, BERT)]
    encoding = vocabularies.encoding("cl100k_base")
    encoders = [*map(vocabularies.tokenizers_ids, files), encoding.encode_ordinary]
    return [*map(lexcount.load_tokenizer, [*files, encoding])], encoders, encoding


@pytest.fixture(scope="module")
def result(rows, models, tmp_path_factory):
    (path := tmp_path_factory.mktemp("vocabulary") / "rows.jsonl").write_text(rows)
    return lexcount.vocabulary(path, tokenizer=models[0], by="lang")


def test_every_figure_follows_from_the_libraries_ids(result, texts, models):
    table = result.ids_table().to_pandas().groupby(["tokenizer", "group"])
    assert len(result.rows) == 9
    for row, encode, unknown in zip(result.rows, models[1] * 3, [2, 100, None] * 3, strict=True):
        text = texts[row.group]
        ids = list(encode(text))
        tally, n = Counter(ids), len(ids)
        own = table.get_group((row.tokenizer, row.group))
        assert own["id"].tolist() == [*range(row.vocabulary_size)]
        assert own["count"].tolist() == [tally[i] for i in range(row.vocabulary_size)]
        assert (row.tokens, row.bytes) == (n, len(text.encode()))
        assert row.words == lexcount.count_texts(text).n_tokens
        assert row.unknown_share == tally[unknown] / n
        assert row.unused == row.vocabulary_size - len(tally)
        assert row.rare == sum(count < 10 for count in tally.values())
        falling = sorted(tally.values(), reverse=True)
        for found, share in (row.ids_for_99, 0.99), (row.ids_for_999, 0.999):
            assert sum(falling[: found - 1]) < share * n <= sum(falling[:found])
        # Zouhar et al. (2023), with their order of 2.5.
        entropy = math.log(sum((count / n) ** 2.5 for count in falling)) / (1 - 2.5)
        assert row.renyi_efficiency == pytest.approx(entropy / math.log(row.vocabulary_size))
        if unknown is None:
            assert (row.bytes_per_token, row.tokens_per_word) == (row.bytes / n, n / row.words)
            spelled = map(models[2].decode_single_token_bytes, ids)
            broken = sum(own.decode(errors="replace").encode() != own for own in spelled)
            assert row.byte_fallback_share == broken / n and row.lost_share == 0


def test_lost_text_earns_nothing(result):
    for group in "ru", "zh":
        t5, *others = (row for row in result.rows if row.group == group)
        assert t5.unknown_share > 0.15 and t5.lost_share > 0.15
        assert t5.bytes_per_token < min(row.bytes_per_token for row in others)
    assert t5.bytes / t5.tokens > max(
        row.bytes_per_token for row in others
    )  # uncharged, it would win
    assert f"{t5.tokenizer} loses" in result.verdict
    assert len(result.folds_white_space) == 2
    estimates = result.estimates().to_pylist()
    assert [*estimates[0]][:4] == ["group", "tokenizer", "law", "measure"]
    assert estimates[0]["value"] == result.rows[0].bytes_per_token


def lost_bytes(tmp_path, text, tokenizer):
    (path := tmp_path / "text.txt").write_text(text, "utf-8")
    (row,) = lexcount.vocabulary(path, tokenizer=tokenizer).rows
    return round(row.lost_share * row.bytes)


def test_lost_bytes_are_counted_exactly(tmp_path, models):
    t5, bert, _ = models[0]
    assert lost_bytes(tmp_path, "The 鯨鯨鯨 and the sea， \n\n  ﬁne.", t5) == 9
    # WordPiece gives up the whole word, and any of more than 100 characters.
    noise = base64.b32encode(random.Random(0).randbytes(100)).decode()
    assert lost_bytes(tmp_path, f"a whale🐋s, ## and {noise} too", bert) == 10 + 160
    # A BPE without an unknown token drops what it lacks, and says nothing.
    dropping = vocabularies.bpe_json(
        ({"a": 0, "b": 1, "ab": 2}, [["a", "b"]]), {"type": "Whitespace"}
    )
    assert lost_bytes(tmp_path, "ab кит abc", vocabularies.saved_json(tmp_path, dropping)) == 7


def test_byte_fallback_loses_nothing(tmp_path):
    tokens = ["<unk>", "a", *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    described = vocabularies.bpe_json((vocabulary, []), None, unk_token="<unk>", byte_fallback=True)
    (path := tmp_path / "text.txt").write_text("aaé", "utf-8")
    (row,) = lexcount.vocabulary(path, tokenizer=vocabularies.saved_json(tmp_path, described)).rows
    assert (row.byte_fallback_share, row.unknown_share, row.lost_share) == (0.5, 0, 0)


def test_a_long_text_is_cut_only_where_every_tokenizer_allows(tmp_path, texts, models):
    (path := tmp_path / "long.txt").write_text("".join(texts.values()) * 4, "utf-8")
    assert shared_cuts(models[0])(path.read_bytes(), 1000) < 1100
    result = lexcount.vocabulary(path, tokenizer=models[0], threads=3)
    for model, groups in zip(models[0], result.counts.values(), strict=True):
        assert groups[None].most_common() == lexcount.count(path, tokenizer=model).most_common()


def test_the_command_reads_a_pipe_once(tmp_path, rows):
    t5, out = vocabularies.hub_file(T5), tmp_path / "ids.parquet"
    found = summary("vocabulary", "-", "-t", "tekken", "-t", t5, "--by=lang", "-o", out, input=rows)
    assert [(row["group"], row["tokenizer"]) for row in found["rows"]] == [
        (group, name) for group in BOOKS for name in ("tekken", str(t5))
    ]
    assert {"bytes_per_token", "tokens_per_word", "unknown_share", "unused"} < {*found["rows"][0]}
    counts = parquet.read_table(out)["count"].to_numpy()
    assert counts.sum() == sum(row["tokens"] for row in found["rows"])
    assert (counts == 0).sum() == sum(row["unused"] for row in found["rows"])
    assert "no vocabulary" in run("vocabulary", "-", "-t", "words", input="a", status=2).stderr


def test_token_ids_and_sources_without_text(tmp_path):
    np.save(path := tmp_path / "ids.npy", np.array([1000, 1000, 2000], np.uint32))
    result = lexcount.vocabulary(path, tokenizer="tekken", ids=True)
    assert (result.rows[0].unused, result.rows[0].bytes_per_token) == (131_070, None)
    assert "131,070" in result.verdict and result.section().tables
    lexcount.count_texts("a").save(saved := tmp_path / "counts.parquet")
    with pytest.raises(lexcount.InputError, match="saved counts"):
        lexcount.vocabulary(saved, tokenizer="tekken")
    (empty := tmp_path / "empty.txt").touch()
    with pytest.raises(lexcount.InputError, match="no text"):
        lexcount.vocabulary(empty, tokenizer="tekken")


def test_compare_and_count_do_not_reward_lost_text(tmp_path, texts, rows, models, result):
    (path := tmp_path / "zh.txt").write_text(texts["zh"], "utf-8", newline="")
    found = lexcount.compare(path, tokenizer=models[0][:2], only="keywords", raw=True).tokenizers
    for economy, row in zip(found.rows, result.rows[6:8], strict=True):
        assert economy.unknown_share == row.unknown_share
        assert economy.bytes_per_token == row.bytes_per_token
    assert "unknown" in found.verdict
    # Counts alone cannot say how much was lost, so they give no figure.
    t5, out = vocabularies.hub_file(T5), tmp_path / "counts.parquet"
    groups = summary("count", "-", "-t", t5, "--by=lang", "-o", out, input=rows)["groups"]
    assert [group["bytes_per_token"] for group in groups[1:]] == [None, None]
    assert lexcount.load(out)["ru"].n_unknown / groups[1]["tokens"] == result.rows[3].unknown_share


def test_a_gguf_file_names_its_unknown_token(tmp_path):
    pytest.importorskip("llama_cpp")
    tokens = ["[PAD]", "[UNK]", "▁a", *(f"▁w{number}" for number in range(110))]
    tokens.insert(100, tokens.pop(1))  # where llama.cpp looks for it, if the file does not say
    model = vocabularies.saved_gguf(tmp_path, "bert", tokens, kinds={"[UNK]": 2})
    assert lexcount.count_texts("a zzz a", tokenizer=model).n_unknown == 1
    assert lost_bytes(tmp_path, "a zzz a", model) == 3
