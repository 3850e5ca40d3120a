"""N-grams equal those of a plain Python counter, however the work is divided."""

import json
import random
import shutil
from collections import Counter
from itertools import chain
from unittest import mock

import lexcount
import numpy as np
import oracles
import pyarrow.parquet as pq
import pytest
import regex
from lexcount.counting import ngrams
from lexcount.errors import InputError, UnsupportedError, UsageError
from oracles import tuned
from processes import LEXCOUNT, peak_of, write_distinct_words
from sameness import chat_rows, facts, prose, write_rows
from scipy import stats

PATTERN = r"[a-z]+ ?|\d"
TOKENISERS = {
    "words": (oracles.words, " ".join),
    "characters": (str.lower, "".join),
    "tekken": (oracles.tekken, list),
    f"regex:{PATTERN}": (
        lambda text: regex.findall(PATTERN, text.lower()),
        lambda run: " ".join(token.replace(" ", r"\x20") for token in run),
    ),
}


def runs_of(tokens, n):
    return [tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1)]


def by_document(documents, n, tokenizer="words"):
    """Each document is a list of fields."""
    split = TOKENISERS[tokenizer][0]
    return [[run for field in own for run in runs_of(split(field), n)] for own in documents]


def check(counts, documents, spell=" ".join, min_count=1, top=None):
    whole = oracles.table([*chain.from_iterable(documents)])
    kept = [row for row in whole if row[1] >= min_count][:top]
    assert oracles.rows(counts) == [(spell(run), *numbers) for run, *numbers in kept]
    totals = sum(map(len, documents)), len(whole), len(documents)
    assert (counts.n_tokens, counts.n_types, counts.n_documents) == totals
    assert dict(zip(*counts.spectrum(), strict=True)) == Counter(row[1] for row in whole)
    if counts.document_frequencies is not None:
        spread = Counter(run for own in documents for run in set(own))
        assert counts.document_frequencies.tolist() == [spread[row[0]] for row in kept]
        assert counts.document_tokens.tolist() == [*map(len, documents)]
        assert counts.document_types.tolist() == [len(set(own)) for own in documents]


def random_sizes(rng):
    return {
        "chunk_bytes": rng.choice([50, 3000, 1 << 20]),
        "window_bytes": rng.choice([7, 32 << 10]),
        "cache_bytes": rng.choice([1, 1 << 24]),
        "held_bytes": rng.choice([0, 1 << 26]),
        "working_bytes": rng.choice([1 << 14, 1 << 24]),
        "table_bytes": rng.choice([1500, 30_000, 1 << 26, 1 << 26]),
    }


@pytest.mark.parametrize("seed", range(48))
def test_rows_of_fields_equal_a_plain_counter(seed, tmp_path):
    rng = random.Random(seed)
    tokenizer, n = [*TOKENISERS][seed % 4], rng.choice([2, 2, 3, 3, 5, 13, 64])
    rows = chat_rows(seed, 25)
    rows += rng.sample(rows, 8)
    path, grouped = write_rows(tmp_path / "rows.jsonl", rows), rng.random() < 0.5
    pruning = {"min_count": rng.choice([1, 1, 2]), "top": rng.choice([None, None, 0, 7, 400])}
    options = {"documents": rng.random() < 0.5, "threads": rng.choice([1, 2, 5]), **pruning}
    if rng.random() < 0.3:
        options |= {"checkpoint": tmp_path / "shards", "shard_size": rng.choice([2500, 10**6])}
    with tuned(**random_sizes(rng)), mock.patch.object(ngrams, "HASH_BITS", rng.choice([4, 56])):
        found = lexcount.count(
            path, tokenizer=tokenizer, ngram=n, field="parts", by=["lang"] * grouped, **options
        )
    labels = [*dict.fromkeys(row["lang"] for row in rows)] if grouped else [None]
    assert not grouped or [*found] == labels
    for label in labels:
        documents = [row["parts"] for row in rows if label in (None, row["lang"])]
        counts, spell = found[label] if grouped else found, TOKENISERS[tokenizer][1]
        check(counts, by_document(documents, n, tokenizer), spell, **pruning)


@pytest.mark.parametrize("seed", range(12))
def test_long_documents_equal_a_plain_counter(seed, tmp_path):
    rng = random.Random(seed)
    texts = [prose(seed, 70_000 if seed < 3 else 3000), "", "la " * 3000, prose(seed, 900)]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(text, "utf-8")
    n, sizes = [2, 5, 13][seed % 3], {"table_bytes": 1 << 19} if seed < 3 else random_sizes(rng)
    sharding = {"checkpoint": tmp_path / "shards", "shard_size": 2000} if seed % 4 == 3 else {}
    with tuned(**(sizes if seed else {})):
        paths = sorted(tmp_path.glob("*.txt"))
        counts = lexcount.count(paths, ngram=n, documents=seed % 2 == 0, threads=3, **sharding)
    check(counts, by_document([[text] for text in texts], n))


@pytest.mark.parametrize("hash_bits", [6, 56])
@pytest.mark.parametrize(("bytes_a_token", "rounds"), [(9, 2), (7, 4), (5.5, 8), (4, 1)])
def test_a_pruned_count_takes_rounds_to_stay_in_one_chunk(bytes_a_token, rounds, hash_bits):
    texts = [prose(seed % 3, 2500) + prose(seed, 2500) for seed in range(6)]
    documents = by_document([[text] for text in texts], 5)
    with (
        tuned(table_bytes=int(bytes_a_token * 30_000)),
        mock.patch.object(ngrams, "HASH_BITS", hash_bits),
        mock.patch.object(ngrams._core, "NgramChunk", wraps=ngrams._core.NgramChunk) as chunks,
    ):
        check(lexcount.count_texts(texts, ngram=5, top=3000, threads=3), documents, top=3000)
    assert chunks.call_args.args[-1] == rounds and (chunks.call_count == 1) == (rounds > 1)


def test_ids():
    rows = np.random.default_rng(0).choice([0, 7, 2**32 - 1], (30, 40))
    counts = lexcount.count_ids(rows, ngram=3, documents=True)
    check(counts, [runs_of(row, 3) for row in rows.tolist()], list)
    assert counts.types(1) == [" ".join(map(str, counts.ids[0]))]
    assert counts[tuple(counts.ids[4])] == counts.frequencies[4] and (1, 2, 3) not in counts
    distinct = lexcount.count_ids(np.arange(200_000), ngram=2, top=1)
    assert (distinct.n_types, oracles.rows(distinct)) == (199_999, [([0, 1], 1, 0)])


@pytest.mark.parametrize("texts", [[], [""], ["one", "two"]])
def test_texts_shorter_than_n(texts):
    for tokenizer in ("words", "tekken"):
        counts = lexcount.count_texts(texts, tokenizer=tokenizer, ngram=2, documents=True)
        check(counts, [[] for _ in texts])


class Recorder:
    key = None

    def __init__(self):
        self.passages = []

    def fresh(self):
        return Recorder()

    def add(self, batch):
        self.passages += np.split(batch.ranks, batch.offsets[1:-1])

    def merge(self, other):
        self.passages += other.passages


def passages(corpus):
    types = [row[0] for row in oracles.rows(corpus.counts)]
    return [[types[rank] for rank in own] for own in corpus.collect(Recorder()).passages]


@pytest.mark.parametrize("seed", range(8))
def test_a_corpus_has_its_ngrams_in_order(seed, tmp_path):
    rng, rows = random.Random(seed), chat_rows(seed, 40)
    tokenizer, path = ["words", "tekken"][seed % 2], write_rows(tmp_path / "rows.jsonl", rows)
    options = {"checkpoint": tmp_path / "shards", "shard_size": 3000} if seed % 3 == 0 else {}
    options |= {"by": ["lang"] * (seed >= 4), "documents": rng.random() < 0.5}
    with tuned(**random_sizes(rng)):
        found = lexcount.read_corpus(path, tokenizer=tokenizer, ngram=3, field="parts", **options)
    for label, corpus in found.items() if seed >= 4 else [(None, found)]:
        documents = [row["parts"] for row in rows if label in (None, row["lang"])]
        spell = TOKENISERS[tokenizer][1]
        wanted = [[*map(spell, own)] for own in by_document(documents, 3, tokenizer) if own]
        assert sorted(passages(corpus)) == sorted(wanted)


def test_planted_boilerplate_tops_the_13_grams():
    notice = [
        "This",
        "site",
        "uses",
        "cookies",
        "to",
        "give",
        "you",
        "the",
        "best",
        "experience",
        "of",
        "all",
        "our",
        "many",
        "pages",
    ]
    pages = [f"{prose(seed, 150)} {' '.join(notice) * (seed % 3 == 0)}" for seed in range(300)]
    counts = lexcount.count_texts(pages, ngram=13, top=5, keep_case=True, documents=True)
    assert counts.most_common(3) == [(" ".join(run), 100) for run in runs_of(notice, 13)]
    assert counts.document_frequencies[:3].tolist() == [100] * 3 and counts.frequencies[3] < 100


@pytest.mark.parametrize("tokenizer", ["words", "tekken", "ids"])
def test_saving_and_merging(tokenizer, tmp_path):
    texts = [prose(seed, 300) + " 龘😀" for seed in range(6)]

    def count(part, **options):
        if tokenizer == "ids":
            return lexcount.count_ids([*map(oracles.tekken, part)], ngram=3, **options)
        return lexcount.count_texts(part, tokenizer=tokenizer, ngram=3, **options)

    whole, paths = count(texts), [tmp_path / f"{name}.parquet" for name in "abc"]
    count(texts[:2]).save(paths[0])
    assert facts(lexcount.merge([paths[0], count(texts[2:])])) == facts(whole)
    assert whole.to_arrow()["type"].to_pylist() == whole.types()
    assert json.loads(pq.read_metadata(paths[0]).metadata[b"lexcount"])["format_version"] == 2
    whole.save(tmp_path / "a.jsonl")
    whole.save(tmp_path / "a.csv")
    first = json.loads((tmp_path / "a.jsonl").read_text("utf-8").split("\n")[0])
    assert first.get("id") == (None if whole.ids is None else whole.ids[0].tolist())
    cell = " ".join(map(str, first.get("id", [first["type"]])))
    assert f'"{cell}"' in (tmp_path / "a.csv").read_text("utf-8").split("\n")[1]

    count(texts, min_count=3).save(paths[1])
    pruned = lexcount.load(paths[1])
    assert (pruned.pruned.min_count, pruned.n_types, pruned.ngram) == (3, whole.n_types, 3)
    assert oracles.rows(pruned) == [row for row in oracles.rows(whole) if row[1] >= 3]
    np.testing.assert_equal(pruned.spectrum(), whole.spectrum())
    merged = lexcount.merge([paths[0], count(texts[2:])], min_count=3)
    assert (oracles.rows(merged), merged.pruned) == (oracles.rows(pruned), pruned.pruned)


def test_pruned_counts_refuse_what_needs_their_missing_rows(tmp_path):
    text, path = prose(0, 3000), tmp_path / "pruned.parquet"
    whole, pruned = (lexcount.count_texts([text], min_count=k) for k in (1, 3))
    for counts, version in ((whole, 1), (pruned, 2)):
        counts.save(path)
        header = json.loads(pq.read_metadata(path).metadata[b"lexcount"])
        assert (header["format_version"], header["types"]) == (version, whole.n_types)
    assert header["min_count"] == 3 and len(pruned) < pruned.n_types
    for refused in (pruned.growth, lambda: pruned[whole.types()[-1]]):
        with pytest.raises(UnsupportedError, match="at least 3 times"):
            refused()
    shutil.copy(path, copy := tmp_path / "copy.parquet")
    for refused in (
        lambda: lexcount.merge([whole, path]),
        lambda: lexcount.count([path, copy]),
        lambda: lexcount.count(path, min_count=2),
    ):
        with pytest.raises(InputError, match="at least 3 times"):
            refused()
    assert lexcount.count(path, min_count=9).pruned == whole.prune(9).pruned


def test_other_lengths_are_refused(tmp_path):
    bigrams, path = lexcount.count_texts(["a b c"], ngram=2), tmp_path / "a.parquet"
    bigrams.save(path)
    assert lexcount.count(path, tokenizer="words").ngram == 2
    with pytest.raises(InputError, match="2-grams and of 1-grams"):
        lexcount.merge([bigrams, lexcount.count_texts(["a b c"])])
    with pytest.raises(InputError, match="3-grams need the text"):
        lexcount.count(path, ngram=3)
    for wrong in ({"ngram": 0}, {"ngram": 65}, {"ngram": 2.5}, {"min_count": 0}, {"top": -1}):
        with pytest.raises(UsageError, match="must be a whole number"):
            lexcount.count_texts(["a"], **wrong)


@pytest.mark.parametrize("tokenizer", ["words", "characters", "tekken"])
def test_association_equals_scipy_and_the_definitions(tokenizer):
    texts = [prose(seed, 400) + " hong kong 香😀" for seed in range(6)]
    counts = lexcount.count_texts(texts, tokenizer=tokenizer, ngram=2)
    pairs = Counter(chain.from_iterable(by_document([[t] for t in texts], 2, tokenizer)))
    left, right = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    wanted, n = [], pairs.total()
    for (a, b), both in pairs.most_common():
        if both >= 5:
            table = [[both, left[a] - both], [right[b] - both, n - left[a] - right[b] + both]]
            g2 = stats.chi2_contingency(table, False, "log-likelihood").statistic
            pmi = np.log2(both * n / left[a] / right[b])
            wanted.append(
                (both, pmi, 14 + np.log2(2 * both / (left[a] + right[b])), g2 * np.sign(pmi))
            )
    for column, name in enumerate(["pmi", "log_dice", "g2"], 1):
        found = [row[1:] for row in counts.collocations(None, rank_by=name)]
        assert [row[column] for row in found] == sorted((r[column] for r in found), reverse=True)
        np.testing.assert_allclose(np.sort(found, axis=0), np.sort(wanted, axis=0), atol=1e-6)
    assert tokenizer != "words" or "hong kong" in [row.type for row in counts.collocations(3)]


def test_a_table_larger_than_the_cap(tmp_path):
    words, saved = write_distinct_words(tmp_path / "words.txt", 1_000_000), tmp_path / "a.parquet"
    peak, _ = peak_of(*LEXCOUNT, "count", words, "--ngram=13", "--memory=160M", "-o", saved)
    counts = lexcount.load(saved)
    assert (
        peak < 160 << 20
        and counts.n_types == counts.n_tokens == lexcount.count(words).n_tokens - 12
    )


def test_saved_bigrams_do_not_pass_for_the_single_tokens_asked_for(tmp_path):
    bigrams, path = lexcount.count_texts([prose(0, 400)], ngram=2), tmp_path / "a.parquet"
    bigrams.save(path)
    for function in lexcount.count, lexcount.measure_laws:
        with pytest.raises(InputError, match="single tokens need the text"):
            function(path, ngram=1)
    with pytest.raises(InputError, match="single tokens need the text"):
        lexcount.compare({"a": path, "b": path}, ngram=1)
    with pytest.raises(UsageError, match="already read"):
        lexcount.measure_laws(bigrams, ngram=1)


def test_log_dice_is_named_as_the_option_names_it():
    bigrams = lexcount.count_texts([prose(0, 3000)], ngram=2)
    found = [row.log_dice for row in bigrams.collocations(rank_by="logdice", min_count=2)]
    assert len(found) > 1 and found == sorted(found, reverse=True)


def test_a_limit_that_no_law_of_ngrams_reads_is_noted(tmp_path):
    (path := tmp_path / "a.txt").write_text(prose(0, 400), "utf-8")
    for data, limit in (path, "all"), (lexcount.count(path, ngram=2), 100):
        notes = lexcount.measure_laws(data, ngram=2, only="diversity", limit=limit).notes
        assert any("limit" in note and "had no effect" in note for note in notes)
    assert not lexcount.measure_laws(path, ngram=2, only="diversity").notes
