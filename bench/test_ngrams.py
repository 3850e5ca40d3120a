"""N-grams from text, against a tokenizer followed by NumPy, ClickHouse or DuckDB."""

import sys
from functools import partial

import lexcount
import mixed
import ngram_peers as peers
import polars as pl
import pytest
from lexcount.timing import Contender
from processes import LEXCOUNT, peak_of
from tekken_peers import SPECIAL_IDS, cold_gigatoken

pytestmark = pytest.mark.corpora("gcide", "linux-doc")


def answer(distinct, counts, ngrams):
    """Those tied for the last place may differ."""
    counts = [*map(int, counts)]
    return distinct, counts, {g: n for g, n in zip(ngrams, counts, strict=True) if n > counts[-1]}


def ours(corpus, tokenizer, n, threads):
    loaded = lexcount.load_tokenizer(tokenizer)

    def run():
        top = lexcount.count(corpus.path, tokenizer=loaded, ngram=n, top=peers.TOP, threads=threads)
        ngrams = top.types() if top.ids is None else map(tuple, (top.ids - SPECIAL_IDS).tolist())
        return answer(top.n_types, top.frequencies, ngrams)

    return run


def after_gigatoken(corpus, count):
    def run(tokenizer):
        *found, rows = count(tokenizer.encode_files(corpus.path).layout.content.data)
        return answer(*found, map(tuple, rows.tolist()))

    return Contender(run, prepare=cold_gigatoken)


def after_polars(corpus, count):
    def run():
        ids, words = peers.word_ids(corpus.path)
        *found, rows = count(ids)
        return answer(*found, (" ".join(words.gather(row)) for row in rows.tolist()))

    return Contender(run, rounds=1)


@pytest.mark.parametrize("n", [2, 3, 5])
@pytest.mark.parametrize(
    ("tokenizer", "name", "after", "target"),
    [("tekken", "gigatoken", after_gigatoken, 2), ("words", "polars", after_polars, 3)],
    ids=["tekken", "words"],
)
def test_distinct_and_top(race, corpus, threads, n, tokenizer, name, after, target):
    contenders = {
        "lexcount": ours(corpus, tokenizer, n, threads),
        f"{name} + NumPy": after(corpus, partial(peers.with_numpy, n=n)),
        f"{name} + ClickHouse": after(corpus, partial(peers.with_clickhouse, n=n, threads=threads)),
    }
    title = f"N-grams of {tokenizer}: distinct, and the top 1,000"
    race(title, f"{corpus.label}, N = {n}", contenders, target=target)


def test_top_13_grams(race, corpus, threads):
    contenders = {
        "lexcount": ours(corpus, "tekken", 13, threads),
        "gigatoken + NumPy": after_gigatoken(corpus, partial(peers.with_rolling_hash, n=13)),
    }
    race("The top 1,000 13-grams of tekken", corpus.label, contenders, target=2)


@pytest.mark.parametrize("megabytes", [100, 1000])
def test_all_trigrams_to_parquet(race, figure, tmp_path, threads, megabytes):
    folder, paths = mixed.shards(megabytes), [tmp_path / "ours.parquet", tmp_path / "theirs"]
    options = "-t", "whitespace", "--keep-case", "--ngram=3", "--memory=1G", f"--threads={threads}"
    commands = {
        "lexcount": (*LEXCOUNT, "count", folder, *options, "-o", paths[0]),
        "DuckDB": (sys.executable, "-c", peers.DUCKDB, folder, paths[1], tmp_path, "1GiB", threads),
    }
    contenders = {name: partial(peak_of, *map(str, own)) for name, own in commands.items()}
    title = "All trigrams to Parquet, in 1 GiB"
    timings = race(title, f"{megabytes:,} MB", contenders, agree=None, target=2, rounds=1)
    digest = pl.len(), (pl.col("type").hash() // 2**36 * pl.col("count").cast(pl.UInt64)).sum()
    found = [
        pl.scan_parquet(p).select(digest).collect(engine="streaming").row(0)
        for p in paths[: len(timings)]
    ]
    assert found[0] == found[-1]
    for name, timing in timings.items():
        cap = 1024 if name == "lexcount" else None
        figure(
            title,
            f"{megabytes:,} MB: peak memory of {name}",
            timing.answer[0] >> 20,
            "MiB",
            at_most=cap,
        )
