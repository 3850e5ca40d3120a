"""Groups and figures by document, against plain Python."""

import copy
import pickle
from collections import Counter
from dataclasses import replace

import lexcount
import numpy as np
import oracles
import pytest
from oracles import rows, table, tuned
from processes import run, summary
from sameness import chat_rows, facts, prose, write_rows

SPLIT = {"words": oracles.words, "tekken": oracles.tekken}
SPILLING = {"cache_bytes": 1 << 12, "held_bytes": 0, "working_bytes": 1 << 16, "table_bytes": 0}
SETTINGS = [{}, {"chunk_bytes": 700}, {"chunk_bytes": 3000, **SPILLING}]


def check(counts, documents):
    """`documents` holds each one's tokens."""
    expected = table([token for tokens in documents for token in tokens])
    spread = Counter(token for tokens in documents for token in set(tokens))
    assert rows(counts) == expected
    assert counts.n_documents == len(documents)
    assert counts.document_tokens.tolist() == [len(tokens) for tokens in documents]
    assert counts.document_types.tolist() == [len(set(tokens)) for tokens in documents]
    assert counts.document_frequencies.tolist() == [spread[row[0]] for row in expected]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("tokenizer", SPLIT)
def test_interleaved_groups_of_list_fields(tmp_path, tokenizer, settings):
    chat = chat_rows(1, 300)
    path = write_rows(tmp_path / "chat.jsonl", chat)
    options = {"tokenizer": tokenizer, "field": "parts", "documents": True, "threads": 3}
    with tuned(**settings):
        groups, whole = lexcount.count(path, by="lang", **options), lexcount.count(path, **options)

    def tokens(row):
        return [token for part in row["parts"] for token in SPLIT[tokenizer](part)]

    assert list(groups) == list(dict.fromkeys(row["lang"] for row in chat))
    for label, counts in groups.items():
        own = [row for row in chat if row["lang"] == label]
        check(counts, [*map(tokens, own)])
        assert counts.n_bytes == sum(len(part.encode()) for row in own for part in row["parts"])
    check(whole, [*map(tokens, chat)])
    assert {counts.n_file_bytes for counts in groups.values()} == {0}


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("tokenizer", SPLIT)
@pytest.mark.parametrize("sizes", [[0, 900, 3, 0, 2000, 800, 1, 0], [0], [3000], [60_000, 5]])
def test_documents_that_span_batches_and_empty_files(tmp_path, sizes, tokenizer, settings):
    texts = [prose(seed, size) for seed, size in enumerate(sizes)]
    paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, "utf-8")
    options = {"tokenizer": tokenizer, "documents": True, "threads": 3}
    if max(sizes) > 10_000 and settings:
        settings = settings | {"chunk_bytes": 50_000}
    with tuned(**settings):
        whole, groups = (lexcount.count(tmp_path, by=by, **options) for by in (None, "file"))
    documents = [*map(SPLIT[tokenizer], texts)]
    check(whole, documents)
    assert list(groups) == [*map(str, paths)]
    for counts, tokens, path in zip(groups.values(), documents, paths, strict=True):
        check(counts, [tokens])
        assert counts.n_file_bytes == counts.n_bytes == path.stat().st_size


def test_metadata_gathers_files_that_lie_apart(tmp_path):
    (folder := tmp_path / "books").mkdir()
    for number in range(5):
        (folder / f"{number}.txt").write_text(prose(number, 300), "utf-8")
    (tmp_path / "m.csv").write_text("file,lang\n0.txt,b\n1.txt,a\n2.txt,b\n4.txt,a\n")
    groups = lexcount.count(folder, by="lang", metadata=tmp_path / "m.csv", documents=True)
    assert list(groups) == ["b", "a", "(none)"]
    check(groups["a"], [oracles.words(prose(number, 300)) for number in (1, 4)])
    assert "3.txt" in groups.notes[0]


def test_empty_texts_and_no_texts():
    check(
        lexcount.count_texts(["", "a a", " ", "", "a b"], documents=True),
        [[], ["a"] * 2, [], [], ["a", "b"]],
    )
    check(lexcount.count_texts([], documents=True), [])


def test_a_file_without_rows_has_no_groups(tmp_path):
    (path := tmp_path / "none.jsonl").write_text("")
    assert lexcount.count(path, by="lang", documents=True) == {}
    assert summary("count", path, "--by", "lang")["groups"] == []
    assert (
        "no groups" in run("count", path, "--by", "lang", "-o", tmp_path / "c.csv", status=2).stderr
    )


def test_more_documents_than_a_batch_spill_and_merge():
    texts = ["a b a", "", "b"] * 30_000
    with tuned(**SPILLING):
        counts = lexcount.count_texts(texts, documents=True)
        twice = lexcount.merge([counts, counts])
    assert facts(twice) == facts(lexcount.count_texts(texts * 2, documents=True))
    assert np.array_equal(twice.document_types, [2, 0, 1] * 60_000)


def test_the_command_prints_a_row_a_group(tmp_path):
    path = write_rows(
        tmp_path / "c.jsonl", [{"k": "x\x1b[2J", "text": "a b a"}, {"k": 7, "text": "c"}]
    )
    lines = [line.split() for line in run("count", path, "--by", "k").stdout.splitlines()]
    assert lines[-2:] == [
        ["x\\x1b[2J", "3", "75.0%", "2", "1", "5", "1.67", "a", "b"],
        ["7", "1", "25.0%", "1", "1", "1", "1.00", "c"],
    ]
    found = summary("count", path, "--by", "k")
    assert (found["tokens"], [group["types"] for group in found["groups"]]) == (4, [2, 1])


@pytest.mark.parametrize("settings", [{"chunk_bytes": 20_000}, {"chunk_bytes": 9000, **SPILLING}])
@pytest.mark.parametrize("tokenizer", SPLIT)
@pytest.mark.parametrize("n_groups", [3, 70])
def test_groups_that_keep_coming_back(tmp_path, n_groups, tokenizer, settings):
    """A thread counts up to 64 of them apart, in 16 bits, which one word here overflows."""
    texts = [prose(number, 25) for number in range(1500)]
    texts[700:700] = [" a" * n if n else "" for n in (0, 65_536, 65_537, 0, 65_536, 65_535)]
    lines = [{"g": number % n_groups, "text": text} for number, text in enumerate(texts)]
    paths = [write_rows(tmp_path / f"{n}.jsonl", lines[n : n + 502]) for n in (0, 502, 1004)]
    with tuned(**settings):
        groups = lexcount.count(paths, by="g", tokenizer=tokenizer, threads=3)
    for label in {*range(3), n_groups - 2, n_groups - 1}:
        own = texts[label::n_groups]
        assert facts(groups[str(label)]) == facts(lexcount.count_texts(own, tokenizer=tokenizer))


@pytest.mark.parametrize("tokenizer", SPLIT)
def test_thousands_of_small_groups_in_the_order_of_the_input(tmp_path, tokenizer):
    labels = [str(label) for label in np.random.default_rng(0).integers(1500, size=3000)]
    lines = [{"g": g, "text": prose(n, n % 7)} for n, g in enumerate(labels)]
    path, tokens = write_rows(tmp_path / "rows.jsonl", lines), {}
    for line in lines:
        tokens.setdefault(line["g"], []).extend(SPLIT[tokenizer](line["text"]))
    saved = []
    for threads in 1, 4:
        with tuned(chunk_bytes=3000):
            groups = lexcount.count(path, by="g", tokenizer=tokenizer, threads=threads)
        groups.save(tmp_path / "c.parquet")
        saved.append((tmp_path / "c.parquet").read_bytes())
    assert saved[0] == saved[1]
    for found in groups, lexcount.load(tmp_path / "c.parquet"), lexcount.merge([groups]):
        assert [*found] == [*tokens]
        assert [*map(rows, found.values())] == [*map(table, tokens.values())]
        assert {g: own.n_documents for g, own in found.items()} == Counter(labels)


def test_a_groups_counts_copy_and_regroup_as_any_do(tmp_path):
    lines = [{"g": n, "text": prose(n, 50)} for n in range(300)]
    groups = lexcount.count_texts(lines, by="g")
    alone = lexcount.count_texts([lines[7]["text"]])
    for twin in (
        copy.copy(groups["7"]),
        replace(groups["7"]),
        pickle.loads(pickle.dumps(groups))["7"],
    ):
        assert type(twin) is lexcount.Counts and facts(twin) == facts(alone)
    assert len(pickle.dumps(groups["7"])) < 1.1 * len(pickle.dumps(alone))
    other = lexcount.count_texts(lines[::-1], by="g")
    for more in {}, {"d": other["7"]}, {"d": alone}:
        chosen = lexcount.Groups(a=groups["9"], b=groups["7"], c=groups["7"], **more)
        chosen.save(tmp_path / "c.parquet")
        assert facts(lexcount.load(tmp_path / "c.parquet")) == facts(chosen)
