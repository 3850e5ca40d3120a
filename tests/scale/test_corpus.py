"""A corpus hands out every token once, in an order that depends on its content alone."""

import pickle
from collections import Counter

import lexcount
import numpy as np
import oracles
import pytest
from lexcount.data import corpus as corpus_module
from lexcount.data.corpus import Corpus
from lexcount.data.table import MISSING, Strings, rows_of
from lexcount.parallel import using_threads
from oracles import tuned
from sameness import chat_rows, prose, write_rows
from scipy import stats


class Recorder:
    key = None

    def __init__(self):
        self.passages, self.folds = {}, Counter()

    def fresh(self):
        return Recorder()

    def add(self, batch):
        for position, tokens, shuffled in zip(
            batch.positions.tolist(),
            np.split(batch.ranks, batch.offsets[1:-1]),
            np.split(batch.shuffled, batch.offsets[1:-1]),
            strict=True,
        ):
            self.passages[position] = tokens.tolist(), shuffled.tolist()
        offsets, folds = batch.blocks()
        for fold, size in zip(folds.tolist(), np.diff(offsets).tolist(), strict=True):
            self.folds[fold] += size

    def merge(self, other):
        self.passages |= other.passages
        self.folds += other.folds


def passages(corpus, shuffled=False):
    """In the random order, as lists of words."""
    types, found = corpus.counts.types(), corpus.collect(Recorder()).passages
    return [[types[rank] for rank in found[at][shuffled]] for at in sorted(found)]


def words(text):
    types = text.counts.types()
    return [types[rank] for rank in text.ranks.tolist()]


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("shards"), chat_rows(5, 600)
    rows += [rows[7]] * 20
    return [write_rows(folder / f"{n}.jsonl", rows[n::4]) for n in range(4)], rows


@pytest.mark.parametrize("by", [None, "lang"])
@pytest.mark.parametrize("tokenizer", ["words", "tekken", r"regex:\w+"])
def test_every_document_comes_once_whatever_the_settings(shards, by, tokenizer):
    paths, _ = shards
    options = {"field": "parts", "by": by, "tokenizer": tokenizer}
    texts = lexcount.read(paths, **options)
    with tuned(chunk_bytes=700, cache_bytes=3000, table_bytes=0, held_bytes=0):
        corpora = lexcount.read_corpus(paths[::-1], threads=3, **options)
    for label, corpus in (corpora if by else {None: corpora}).items():
        text = texts[label] if by else texts
        documents = np.split(np.array(words(text), object), text.document_offsets[1:-1])
        assert sorted(passages(corpus)) == sorted(d.tolist() for d in documents if len(d))
        with using_threads(1):
            assert passages(Corpus.of(text)) == passages(corpus)
            assert passages(Corpus.of(text), True) == passages(corpus, True)


def test_documents_are_those_of_a_plain_reader(shards):
    paths, rows = shards
    documents = filter(None, (oracles.words(" ".join(row["parts"])) for row in rows))
    assert sorted(passages(lexcount.read_corpus(paths, field="parts"))) == sorted(documents)


def test_folds_are_whole_documents_where_there_are_enough(shards):
    corpus = lexcount.read_corpus(shards[0], field="parts")
    edges, null_model = corpus.folds
    assert null_model == "independent documents" and set(edges[:-1]) <= set(corpus.positions)
    assert [corpus.collect(Recorder()).folds[f] for f in range(16)] == np.diff(edges).tolist()
    joined = Corpus.of(corpus, join=True)
    assert joined.n_documents == 1 and joined.folds.null_model == "independent blocks of text"
    assert np.ptp(list(joined.collect(Recorder()).folds.values())) <= 1


def test_a_long_document_is_cut_into_equal_passages(monkeypatch):
    monkeypatch.setattr(corpus_module, "PASSAGE_TOKENS", 1000)
    corpus = Corpus.of(lexcount.read_texts([text := prose(1, 4500), "short"]))
    tokens = oracles.words(text)
    expected = [tokens[start : start + 900] for start in range(0, 4500, 900)]
    assert sorted(passages(corpus)) == sorted([*expected, ["short"]])


def test_the_shuffle_is_uniform_and_stays_inside_documents():
    corpus = Corpus.of(lexcount.read_texts(["a b c d"] * 4800 + ["e f"]))
    orders = Counter(map(tuple, passages(corpus, shuffled=True)))
    assert sum(orders.pop(order, 0) for order in [("e", "f"), ("f", "e")]) == 1
    assert len(orders) == 24 and stats.chisquare(list(orders.values())).pvalue > 0.001


def test_the_sample_is_even_and_ignores_the_order():
    sources = [
        [f"s{source} {prose(100 * source + n, 49)}" for n in range(400)] for source in range(5)
    ]
    documents = [document for source in sources for document in source]
    one, other = (
        Corpus.of(lexcount.read_texts(own), limit=25_000).sample
        for own in (documents, documents[::-1])
    )
    assert len(one.text) == 25_000 and words(one.text) == words(other.text)
    assert stats.chisquare([one.text.counts[f"s{source}"] for source in range(5)]).pvalue > 0.001
    assert words(
        Corpus.of(lexcount.read_texts(documents), limit=25_000, seed=1).sample.text
    ) != words(one.text)


def test_a_portion_has_counts_of_its_own(shards):
    portion = lexcount.read_corpus(shards[0], field="parts").portion(5000)
    tokens = [token for passage in passages(portion) for token in passage]
    assert len(tokens) == 5000 and oracles.rows(portion.counts) == oracles.table(tokens)


def test_the_excerpt_of_a_long_text_comes_from_all_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr("lexcount.counting.spool.EXCERPT_BYTES", 60_000)
    paths = [
        write_rows(
            tmp_path / f"{n}.jsonl",
            [{"text": f"S{n}. {prose(10_000 * n + r, 40)}"} for r in range(1500)],
        )
        for n in range(3)
    ]
    excerpt = "".join(lexcount.read_corpus(paths).excerpts)
    assert excerpt == "".join(lexcount.read_corpus(paths[::-1], threads=1).excerpts)
    assert stats.chisquare([excerpt.count(f"S{n}.") for n in range(3)]).pvalue > 0.001
    assert 50_000 < len(excerpt.encode()) < 65_000


@pytest.mark.parametrize("join", [False, True])
def test_a_checkpoint_keeps_tokens_and_collectors(shards, tmp_path, monkeypatch, join):
    monkeypatch.setattr(corpus_module, "PASSAGE_TOKENS", 5000)
    options = {"field": "parts", "join": join, "limit": 3000}
    kept = options | {"checkpoint": tmp_path, "shard_size": "20K"}

    def facts(corpus):
        tally = corpus.collect(corpus_module.TypeTally(corpus.counts.n_types))
        return tally.first.tolist(), words(corpus.sample.text), corpus.excerpts

    expected = facts(lexcount.read_corpus(shards[0], **options))
    assert facts(lexcount.read_corpus(shards[0], **kept)) == expected
    for kind in "tokens", "collected":
        damaged = sorted(tmp_path.glob(f".*.{kind}"))[1]
        (data := bytearray(damaged.read_bytes()))[len(data) // 2] ^= 1
        damaged.write_bytes(data)
    assert facts(lexcount.read_corpus(shards[0], **kept)) == expected
    monkeypatch.setattr(lexcount._core, "Counter", None)
    monkeypatch.setattr(lexcount._core, "tally_passages", None)
    assert facts(lexcount.read_corpus(shards[0], **kept)) == expected


def test_a_text_pickles(shards):
    text = lexcount.read(shards[0], field="parts")
    again = pickle.loads(pickle.dumps(text))
    assert words(again) == words(text) and again.excerpt == text.excerpt


def test_rows_are_found_a_stretch_at_a_time(monkeypatch):
    monkeypatch.setattr("lexcount.data.table.BATCH_ROWS", 50)
    counts = lexcount.count_texts([prose(3, 5000), "x" * 100])
    queries = [*counts.types()[::-1], "absent", "", "x" * 99]
    (rows,) = rows_of(counts.table, [Strings.of([query.encode() for query in queries])], 0)
    assert rows.tolist() == [*range(counts.n_types)[::-1], MISSING, MISSING, MISSING]
