"""The headline: one call in a new process, on novels, against the fastest peers."""

import json

import corpora
import lexcount
import numpy as np
import pytest
import tekken_peers
import token_calls
import vocabularies
import word_peers
from fresh import first_call

pytestmark = pytest.mark.corpora(*corpora.NOVELS)


@pytest.fixture(scope="session")
def families(tmp_path_factory):
    """{name: (what lexcount loads, the peers' tokenizer.json, how much lower their ids are)}"""
    gpt2 = vocabularies.hub_file("openai-community/gpt2")
    plain = {"added_tokens": [], "normalizer": None, "post_processor": None}
    plain["decoder"] = vocabularies.BYTE_LEVEL | {"use_regex": False}
    folder, found = tmp_path_factory.mktemp("vocabularies"), {}
    for name, source, text, shift in [
        ("Tekken", "tekken", tekken_peers.tokenizer_json(), tekken_peers.SPECIAL_IDS),
        ("GPT-2", gpt2, gpt2.read_bytes(), 0),
    ]:
        description = json.loads(text) | plain
        description["model"]["type"] = "BPE"
        (path := folder / f"{name}.json").write_text(json.dumps(description), "utf-8")
        found[name] = source, path, shift
    return found


def token_peers(*arguments):
    return {
        "gigatoken, whole file": first_call(token_calls.gigatoken_whole, *arguments),
        "gigatoken, batches": first_call(token_calls.gigatoken_batches, *arguments),
        # These are well behind gigatoken except on Chinese, and get one round to save time.
        "fastokens": first_call(token_calls.flat_batches, "fastokens", *arguments, rounds=1),
        "snaptokens": first_call(token_calls.flat_batches, "snaptokens", *arguments, rounds=1),
        "tokenizers": first_call(token_calls.tokenizers_batches, *arguments, rounds=1),
    }


def ours(setup, corpus, source, threads):
    # The peers take bytes as they come, so a BOM or CR must count for us as well.
    return {"lexcount": first_call(setup, corpus.path, source, threads, corpus.keeps_bom_or_cr())}


@pytest.mark.parametrize("family", ["Tekken", "GPT-2"])
def test_token_counts(race, corpus, threads, families, family):
    source, description, shift = families[family]
    size = lexcount.load_tokenizer(source).info.vocabulary_size

    def agree(counts, theirs):
        same = np.array_equal(counts.frequencies, theirs[counts.ids - shift])
        return same and counts.n_tokens == theirs.sum()

    contenders = ours(token_calls.our_counts, corpus, source, threads)
    contenders |= token_peers(corpus.path, description, size, threads)
    title, work = f"{family} counts, first call", corpus.megabytes
    race(title, corpus.label, contenders, agree=agree, work=work, target=2, mean_target=3)


def test_tokens_in_order(race, corpus, threads, families):
    source, description, shift = families["Tekken"]

    def agree(text, theirs):
        return np.array_equal(text.counts.ids[text.ranks] - shift, np.concatenate(theirs))

    contenders = ours(token_calls.our_text, corpus, source, threads)
    contenders |= token_peers(corpus.path, description, None, threads)
    title, work = "Tekken tokens in order, first call", corpus.megabytes
    race(title, corpus.label, contenders, agree=agree, work=work, target=1.2, mean_target=1.5)


@pytest.mark.corpora("english", "german", "russian")
def test_words(race, corpus, threads):
    contenders = ours(token_calls.our_counts, corpus, "words", threads)
    contenders["polars"] = first_call(word_peers.with_polars, corpus.path)
    contenders["DuckDB"] = first_call(word_peers.with_duckdb, corpus.path, threads)
    contenders["ClickHouse"] = first_call(word_peers.with_clickhouse, corpus.path, threads)
    title, work = "Word counts, first call", corpus.megabytes
    race(title, corpus.label, contenders, agree=word_peers.same_words, work=work, mean_target=8)
