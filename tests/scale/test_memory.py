"""`--memory` holds for the whole process, with tables larger than it."""

import gc
import json
import pickle
import re
import subprocess
import sys
import weakref

import lexcount
import numpy as np
import pyarrow as pa
import pytest
import reference
from lexcount.counting.budget import Budget, parse_size
from lexcount.counting.ranking import reading_once
from lexcount.laws import measuring
from oracles import tuned
from processes import LEXCOUNT, peak_of, run, spelled, write_distinct_words
from pyarrow import csv, parquet
from sameness import write_rows
from vocabularies import hub_file

N_TYPES = 6_000_000  # 186 MB as a table
CAP = "160M"


def within(cap, *arguments):
    peak, printed = peak_of(*LEXCOUNT, *arguments, "--memory", cap, "--threads=8", "--json")
    assert peak <= parse_size(cap)
    return json.loads(printed)


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return write_distinct_words(tmp_path_factory.mktemp("large") / "w.txt", N_TYPES)


@pytest.fixture(scope="module")
def saved(words):
    lexcount.count(words, memory="8G").save(path := words.with_suffix(".parquet"))
    return path


def test_count_and_save(words, saved, tmp_path):
    assert within(CAP, "count", words, "-o", tmp_path / "c.parquet")["types"] == N_TYPES
    assert (tmp_path / "c.parquet").read_bytes() == saved.read_bytes()


def test_merge_and_export(saved, tmp_path):
    lexcount.count_texts(["one more"]).save(small := tmp_path / "small.parquet")
    assert within(CAP, "merge", small, saved, "-o", tmp_path / "c.csv")["types"] == N_TYPES + 2
    assert csv.read_csv(tmp_path / "c.csv")["first_position"][-1].as_py() > N_TYPES


def test_laws(saved):
    found = within("256M", "laws", saved, "--only", "zipf,heaps")
    assert found["types"] == N_TYPES and 0.9 < found["heaps"]["beta"] <= 1.01


@pytest.fixture(scope="module")
def long_corpus(tmp_path_factory):
    """Six million words in 6,000 rows."""
    words = " ".join(map(reference.book, ["en-war-and-peace", "en-ulysses", "en-beagle"])).split()
    rows = [{"text": " ".join(words[start : start + 1000])} for start in range(0, 10**6, 1000)]
    return write_rows(tmp_path_factory.mktemp("long") / "rows.jsonl", rows * 6)


def test_all_the_laws_on_a_long_corpus(long_corpus):
    found = within("480M", "laws", long_corpus)
    assert found["sampled_tokens"] == 5_000_000 < found["ordered_tokens"]
    assert not any("skipped" in found[law] for law in ("entropy", "network", "information"))


def test_a_sample_that_cannot_fit_is_refused_with_a_remedy(long_corpus):
    message = run("laws", long_corpus, "--memory", "256M", status=1).stderr
    limit = re.search(r"--limit (\d+)", message)[1]
    assert within("256M", "laws", long_corpus, "--limit", limit)["sampled_tokens"] == int(limit)


def test_interleaved_groups_are_read_within_the_cap(tmp_path):
    words = reference.book("en-war-and-peace").split()
    rows = [{"g": n % 5000, "text": " ".join(words[5 * n : 5 * n + 20])} for n in range(100_000)]
    code = "import lexcount, sys; texts = lexcount.read(sys.argv[1], by='g', memory='128M');"
    code += "print(sum(map(len, texts.values())))"
    peak, tokens = peak_of(sys.executable, "-c", code, write_rows(tmp_path / "rows.jsonl", rows))
    assert int(tokens) > 2_000_000 and peak < parse_size("128M")


def test_many_groups_keep_to_the_cap_that_their_refusal_names(tmp_path):
    rows = [{"g": f"user{n}", "text": f"word{n % 999} and more"} for n in range(150_000)]
    command = "count", write_rows(tmp_path / "rows.jsonl", rows), "--by=g", "-q"
    refusal = run(*command, "--memory=224M", status=1).stderr
    cap = re.search(r"150,000 groups need --memory (\w+)", refusal)[1]
    peak, _ = peak_of(*LEXCOUNT, *command, "--memory", cap, "-o", tmp_path / "c.parquet")
    assert peak < parse_size(cap)


def test_a_groups_results_pickle_without_the_other_groups(tmp_path):
    words = reference.book("en-war-and-peace").split()
    sizes = []
    for n_groups in 2, 200:
        rows = [{"g": n, "text": " ".join(words[1500 * n :][:1500])} for n in range(n_groups)]
        corpus = lexcount.read_corpus(write_rows(tmp_path / "rows.jsonl", rows), by="g")["1"]
        sizes.append(len(pickle.dumps(lexcount.measure_laws(corpus, replicas=19))))
    assert sizes[1] < 1.1 * sizes[0]


def test_a_finished_group_is_freed_without_the_cycle_collector(tmp_path, monkeypatch):
    """Python puts full collections off, so thousands of groups in cycles would pass a cap."""
    words, sizes = reference.book("en-alice").split(), (3, 300, 1100, 6000, 1500)
    rows = [{"g": n, "text": " ".join(words[size:][:size])} for n, size in enumerate(sizes)]
    run_laws, finished = measuring.run_laws, []

    def watched(laws, corpus, options):
        assert [own() for own in finished] == [None] * len(finished)
        finished.append(weakref.ref(corpus))
        return run_laws(laws, corpus, options)

    monkeypatch.setattr(measuring, "run_laws", watched)
    gc.disable()
    try:
        path = write_rows(tmp_path / "rows.jsonl", rows)
        lexcount.measure_laws(path, by="g", tokenizer="words", replicas=19, threads=1)
    finally:
        gc.enable()
    assert len(finished) == len(rows)


def test_shelved_results_are_those_in_memory(tmp_path, monkeypatch):
    words = reference.book("en-alice").split()
    rows = [{"g": n, "text": " ".join(words[1500 * n :][:1500])} for n in range(3)]
    options = {"by": "g", "tokenizer": "words", "replicas": 19}
    held = lexcount.measure_laws(path := write_rows(tmp_path / "rows.jsonl", rows), **options)
    monkeypatch.setattr("lexcount.laws.measuring._MOST_HELD", 0)
    shelved = lexcount.measure_laws(path, **options)
    assert not isinstance(shelved["1"].results, dict) and shelved.verdict == held.verdict
    assert (
        pickle.loads(pickle.dumps(shelved)).estimates() == shelved.estimates() == held.estimates()
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv", "rows.parquet", "rows.arrow"])
def test_each_format_with_groups_and_documents(words, tmp_path, name):
    lines = words.read_text().splitlines()
    table = pa.table({"text": lines, "k": [str(row % 3) for row in range(len(lines))]})
    path = tmp_path / name
    if name.endswith("jsonl"):
        write_rows(path, table.to_pylist())
    elif name.endswith("arrow"):
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table, 10_000)
    else:
        (csv.write_csv if name.endswith("csv") else parquet.write_table)(table, path)
    outputs = "-o", tmp_path / "c.parquet", "--documents", tmp_path / "d.csv"
    assert within("192M", "count", path, "--by", "k", *outputs)["documents"] == len(lines)


def test_long_types(tmp_path):
    rows = np.full((30_000, 4001), ord("x"), np.uint8)
    rows[:, -8:] = spelled(range(len(rows)))
    rows.tofile(path := tmp_path / "long.txt")
    within(CAP, "count", path, "-o", tmp_path / "c.parquet")
    assert within(CAP, "count", tmp_path / "c.parquet")["types"] == len(rows)


def test_counts_in_a_file_answer_as_those_in_memory(tmp_path):
    path = write_distinct_words(tmp_path / "w.txt", 1_200_000)
    held = lexcount.count(path)
    with tuned(held_bytes=1 << 20, table_bytes=0):
        mapped = lexcount.count(path)
    assert mapped.table.release and not held.table.release
    last = spelled([1_199_999]).tobytes().decode().strip()
    assert mapped.index(last) == held.index(last) is not None
    assert np.array_equal(mapped.spectrum(), np.unique(held.frequencies, return_counts=True))
    batches = list(mapped.sorted_first_positions())
    assert len(batches) > 1
    assert np.array_equal(np.concatenate(batches), np.sort(held.first_positions))


@pytest.mark.parametrize("held_bytes", [0, 1 << 30])
def test_counts_that_are_to_be_read_once_answer_as_any_do(tmp_path, held_bytes):
    path = write_distinct_words(tmp_path / "w.txt", 100_000)
    (usual := lexcount.count(path)).save(tmp_path / "usual.parquet")
    with tuned(held_bytes=held_bytes, table_bytes=0), reading_once():
        counts = lexcount.count(path)
    for is_laid_out in False, True:
        counts.save(tmp_path / "once.parquet")
        assert (tmp_path / "once.parquet").read_bytes() == (tmp_path / "usual.parquet").read_bytes()
        assert (counts.n_types, counts.most_common(9)) == (usual.n_types, usual.most_common(9))
        assert ("_whole" in vars(counts.table)) == is_laid_out
        assert counts.most_common(90_000) == usual.most_common(90_000)


def test_a_long_document_by_a_unigram_model_file(tmp_path):
    text = reference.book("en-tom-sawyer")
    (path := tmp_path / "long.txt").write_text(text * (60_000_000 // len(text)), "utf-8")
    model = hub_file("google-t5/t5-small", "spiece.model")
    peak, _ = peak_of(*LEXCOUNT, "count", path, "-t", model, "--memory=160M")
    assert peak <= 160 << 20


def test_compiling_a_large_vocabulary_keeps_to_a_cap_or_says_so(tmp_path, monkeypatch):
    (path := tmp_path / "a.txt").write_text("One whale.")
    command = [*LEXCOUNT, "count", path, "-t", hub_file("FacebookAI/xlm-roberta-base")]

    def notes(cache, cap):
        monkeypatch.setenv("LEXCOUNT_CACHE", str(tmp_path / cache))
        done = subprocess.run([*command, f"--memory={cap}"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    monkeypatch.setenv("LEXCOUNT_CACHE", str(tmp_path / "first"))
    assert peak_of(*command, "--memory=320M")[0] <= 320 << 20
    assert "more than --memory" in notes("second", "208M")
    assert "--memory" not in notes("second", "208M")
    ids = "vocabulary", *command[len(LEXCOUNT) + 1 :], "-o", tmp_path / "ids.parquet"
    assert peak_of(*LEXCOUNT, *ids, "--memory=176M")[0] <= 176 << 20


def test_a_cap_that_cannot_be_kept_is_refused(tmp_path):
    path = write_rows(tmp_path / "row.jsonl", [{"text": "word " * 16_000_000}])
    assert "at least" in run("count", path, "--memory", "64M", status=2).stderr
    assert "needs more than --memory" in run("count", path, "--memory", "136M", status=1).stderr
    with pytest.raises(lexcount.UsageError, match="not a size"):
        lexcount.count(path, memory="lots")


@pytest.mark.parametrize(("memory", "threads"), [("256M", 4), ("1G", 32), ("4G", 128)])
def test_a_cap_leaves_the_threads(memory, threads):
    assert Budget.of(threads, memory).threads == threads


def test_the_default_is_half_of_what_the_machine_allows(monkeypatch):
    monkeypatch.setattr("lexcount.counting.budget.available_memory", lambda: 2 << 30)
    assert Budget.of(2) == Budget.of(2, "1G")


def test_compare(saved, tmp_path):
    lexcount.count(write_distinct_words(tmp_path / "w.txt", N_TYPES // 2, N_TYPES - 1000)).save(
        other := tmp_path / "other.parquet"
    )
    (pair,) = within("256M", "compare", saved, other)["pairs"]
    assert 0.99 < pair["divergence"]["whole_bits"] < 1


def test_all_the_laws_on_a_mixed_sample_under_the_least_cap(tmp_path):
    names = ["ru-voyna-i-mir-1", "de-kritik-der-reinen-vernunft", "es-iliada", "fr-iliade"]
    names += ["de-tom-sawyer", "en-ulysses"]
    words = " ".join(map(reference.book, names)).split()
    rows = [{"text": " ".join(words[at : at + 800])} for at in range(0, len(words), 800)]
    path = write_rows(tmp_path / "rows.jsonl", rows)
    peak, printed = peak_of(*LEXCOUNT, "laws", path, "--memory=256M", "--threads=2", "--json")
    assert json.loads(printed)["menzerath"]["level"] == "sentences" and peak < parse_size("256M")


@pytest.mark.parametrize(("spare_a_token", "times"), [(60, 2), (1000, 0)])
def test_freed_memory_goes_back_before_a_law_only_near_the_cap(monkeypatch, spare_a_token, times):
    """Menzerath's law leaves much behind, and entropy can take 60 bytes a token of a small text."""
    corpus, freed = lexcount.read_corpus(reference.book_path("en-alice")), []
    corpus.memory_cap = 1 << 40
    resident = corpus.memory_cap - spare_a_token * corpus.n_tokens
    monkeypatch.setattr("lexcount.laws.suite.resident_memory", lambda: resident)
    monkeypatch.setattr("lexcount.laws.suite.return_freed_memory", lambda: freed.append(1))
    lexcount.measure_laws(corpus, only="entropy,network")
    assert len(freed) == times
