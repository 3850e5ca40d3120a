"""Counting against its peers, by thread count, as a whole process, and within its bounds."""

import json
import os
import subprocess
import sys
import time
from functools import partial

import corpora
import lexcount
import numpy as np
import pytest
import reference
import tekken_peers
import word_peers
from lexcount.counting import ranking, scheduler
from lexcount.timing import read_through

ALL = (*corpora.USUAL, *corpora.HELD_OUT, "books")
WITH_UNSPACED_SCRIPTS = ("cjk", "scripts", "books")
both_tokenizers = pytest.mark.parametrize("tokenizer", ["words", "tekken"])


def counter(corpus, tokenizer, threads):
    """Our side of every race: the counts, and the growth curve that no peer is asked for."""
    loaded = lexcount.load_tokenizer(tokenizer)
    # The peers take bytes as they come, so a BOM or CR must count for us as well.
    raw = corpus.keeps_bom_or_cr()

    def run():
        counts = lexcount.count(
            corpus.path, tokenizer=loaded, threads=threads, raw=raw, format="text"
        )
        counts.growth()
        return counts

    return run


def by_rank(counts, column):
    values = np.zeros(tekken_peers.RANKS, np.int64)
    values[counts.ids - tekken_peers.SPECIAL_IDS] = column
    return values


def same_tokens(counts, theirs):
    return np.array_equal(by_rank(counts, counts.frequencies), theirs)


def same_counts(first, second):
    return first.to_arrow().equals(second.to_arrow())


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout


def peak_of_count(corpus, tokenizer, threads):
    """(peak resident MB, JSON summary) of `lexcount count`, measured from a small parent."""
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = ["-m", "lexcount", "count", corpus.path, "-t", tokenizer, f"--threads={threads}"]
    output = run_python("-c", watcher, sys.executable, *command, "--json")
    summary, peak = output.rsplit(maxsplit=1)
    return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6, json.loads(summary)


@pytest.mark.corpora(*ALL)
def test_tekken_counts(race, corpus, threads):
    race(
        "Tekken counts",
        corpus.label,
        {
            "lexcount": counter(corpus, "tekken", threads),
            "gigatoken, whole file": tekken_peers.gigatoken_whole(corpus.path, threads),
            "gigatoken, batches": tekken_peers.gigatoken_batches(corpus.path, threads),
            "tokenizers": tekken_peers.with_tokenizers(corpus.path, threads),
        },
        listed={
            "tiktoken": tekken_peers.with_tiktoken(corpus.path, threads),
            "reading": partial(read_through, [corpus.path], threads),
        },
        agree=same_tokens,
        work=corpus.megabytes,
        target=2 if corpus.megabytes >= 30 else None,
        mean_target=3 if corpus.real else None,
    )


@pytest.mark.corpora(*ALL)
def test_word_counts(race, corpus, threads):
    spaced = corpus.label.split()[0] not in WITH_UNSPACED_SCRIPTS
    race(
        "Word counts" if spaced else "Word counts, where only lexcount splits by dictionary",
        corpus.label,
        {
            "lexcount": counter(corpus, "words", threads),
            "polars": word_peers.with_polars(corpus.path),
            "DuckDB": word_peers.with_duckdb(corpus.path, threads),
            "ClickHouse": word_peers.with_clickhouse(corpus.path, threads),
        },
        listed={"reading": partial(read_through, [corpus.path], threads)},
        agree=word_peers.same_words,
        work=corpus.megabytes,
        mean_target=8 if corpus.real and spaced else None,
    )


def test_tekken_is_exact(corpus, threads):
    """First positions too, which the races leave unchecked because no peer gives them."""
    first = np.full(tekken_peers.RANKS, np.iinfo(np.int64).max)
    frequencies = position = 0
    for ids in map(tekken_peers.tiktoken_ids, tekken_peers.chunks(corpus.path)):
        np.minimum.at(first, ids, np.arange(position, position + len(ids)))
        frequencies += tekken_peers.tally(ids)
        position += len(ids)
    counts = counter(corpus, "tekken", threads)()
    assert same_tokens(counts, frequencies)
    assert np.array_equal(by_rank(counts, counts.first_positions), first * (frequencies > 0))


@both_tokenizers
def test_threads(race, corpus, tokenizer):
    race(
        "Two threads against one",
        f"{corpus.label}, {tokenizer}",
        {"two": counter(corpus, tokenizer, 2), "one": counter(corpus, tokenizer, 1)},
        agree=same_counts,
        work=corpus.megabytes,
        target=1.7,
    )


@pytest.mark.corpora("linux")
@both_tokenizers
def test_serial_share(figure, monkeypatch, corpus, tokenizer):
    """The part of a one-thread run that more threads would not share."""
    shared = []

    def timed(share_out, *arguments):
        started = time.perf_counter()
        share_out(*arguments)
        shared.append(time.perf_counter() - started)

    run = counter(corpus, tokenizer, 1)
    run()
    for module, name in (scheduler, "run_together"), (ranking, "for_each"):
        monkeypatch.setattr(module, name, partial(timed, getattr(module, name)))
    started = time.perf_counter()
    run()
    share = 100 * (1 - sum(shared) / (time.perf_counter() - started))
    figure("Serial share", f"{corpus.label}, {tokenizer}", share, "%", at_most=3)


@both_tokenizers
def test_whole_process(race, figure, tokenizer):
    book = reference.book_path("en-alice")
    count = partial(run_python, "-m", "lexcount", "count", book, "-t", tokenizer, "--json")
    first_use = json.loads(count())
    assert first_use["tokens"] == lexcount.count(book, tokenizer=tokenizer).n_tokens
    ours, numpy = race(
        "Whole process on a small book",
        f"Alice, {tokenizer}",
        {"lexcount count": count, "import numpy": partial(run_python, "-c", "import numpy")},
        agree=None,
        rounds=15,
    ).values()
    case = f"whole process over `import numpy`, {tokenizer}"
    figure("Times as long", case, ours.median / numpy.median, at_most=3)


@pytest.mark.corpora("linux-tenth", "linux")
@both_tokenizers
def test_memory(figure, corpus, tokenizer, threads):
    peak, summary = peak_of_count(corpus, tokenizer, threads)
    case = f"{corpus.label}, {corpus.megabytes:,.0f} MB, {tokenizer}, {summary['types']:,} types"
    figure("Peak memory", case, peak, "MB", at_most=400 if tokenizer == "tekken" else None)


@both_tokenizers
def test_ten_times_the_input(race, figure, tokenizer, threads):
    whole, tenth = corpora.load("linux"), corpora.load("linux-tenth")
    long, short = race(
        "Ten times the input",
        f"linux, {tokenizer}",
        {"whole": counter(whole, tokenizer, threads), "tenth": counter(tenth, tokenizer, threads)},
        agree=None,
    ).values()
    case = f"ten times the input, {tokenizer}"
    figure("Times as long", case, long.median / short.median, at_most=11)


@pytest.mark.slow
@both_tokenizers
def test_above_4_gib(figure, tokenizer, threads):
    """Four copies of a corpus have its vocabulary, so they must need no more memory."""
    once, huge = corpora.load("linux"), corpora.load("huge")
    assert os.path.getsize(huge.path) > 1 << 32
    peak_once, part = peak_of_count(once, tokenizer, threads)
    peak, whole = peak_of_count(huge, tokenizer, threads)
    assert (whole["tokens"], whole["types"]) == (4 * part["tokens"], part["types"])
    case = f"{huge.label}, {huge.megabytes:,.0f} MB, {tokenizer}"
    limit = 400 if tokenizer == "tekken" else 1.25 * peak_once
    figure("Peak memory", case, peak, "MB", at_most=limit)
    figure("Above 4 GiB", case, huge.megabytes / whole["seconds"], "MB/s")
