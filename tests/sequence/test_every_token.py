"""`limit="all"`: entropy, information content and the network from tables of every n-gram."""

import json
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise

import dump
import lexcount
import networkx
import numpy as np
import processes
import pytest
import reference
from clusters import loopback_cluster
from lexcount import Corpus, Text
from lexcount.laws import ngram_tables
from lexcount.laws.entropy import blocks
from lexcount.laws.entropy.blocks import count_blocks
from lexcount.laws.information.surprisal import SMOOTHINGS, sum_surprisals
from lexcount.laws.network import graph
from lexcount.laws.sampling import tokens_of

THREE = {"only": "entropy,information,network", "replicas": 19}
ROOMY = 10**8  # a sample that holds all of any text here


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """So that small texts are beyond the sample, and take many runs and blocks of links."""
    monkeypatch.setattr("lexcount.data.corpus.SAMPLE_TOKENS", 2000)
    monkeypatch.setattr(ngram_tables, "_RUN_BYTES", 200_000)
    monkeypatch.setattr(graph, "_NEIGHBOURS_AT_ONCE", 5000)
    monkeypatch.setattr(graph, "_FEWEST_LINKS_AT_ONCE", 3000)


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return dump.write_shards(tmp_path_factory.mktemp("dump"))[::3]


def estimates(result):
    return {(row["law"], row["measure"]): row for row in result.estimates().to_pylist()}


def assert_alike(found, expected):
    """The tables sum surprisals in fixed point, and the sample in floating point."""
    found, expected = estimates(found), estimates(expected)
    assert found.keys() == expected.keys()
    for key, row in expected.items():
        assert found[key] == (pytest.approx(row, abs=1e-6) if "information" in key else row), key


def random_text(seed):
    """Phrases that recur, in documents of which some are empty, one token long or over a fold."""
    rng = np.random.default_rng(seed)
    letters = ["ab", "abcé", "aяб鯨😀", [chr(0x4E00 + i) for i in range(3000)]][seed % 4]
    words = ["".join(rng.choice(list(letters), rng.integers(1, 6))) for _ in range(300)]
    phrases = rng.zipf(1.3, (60, 5)) % 300
    ids = np.where(rng.random(3000) < 0.8, phrases[rng.integers(60, size=600)].ravel(), 0)
    text = Text.from_tokens(words[i or rng.integers(300)] for i in ids)
    cuts = [0, 0, 1, 3, *rng.integers(3000, size=[3, 200, 40][seed % 3]), 3000]
    return Text(text.ranks, text.counts, np.sort(cuts))


def plain_documents(text, shuffled):
    """The whole text as a sample, and its documents as lists of (rank, fold)."""
    sample = Corpus.of(text, limit=ROOMY).sample
    ranks = sample.shuffled() if shuffled else sample.text.ranks
    folds = np.repeat(np.arange(16), np.diff(sample.folds.edges))
    tokens = list(zip(ranks.tolist(), folds.tolist(), strict=True))
    return sample, [tokens[a:b] for a, b in pairwise(sample.text.document_offsets)]


def tabled(text):
    tokens = tokens_of(Corpus.of(text, limit="all"), 2)
    assert isinstance(tokens, Corpus)
    return tokens


@pytest.mark.parametrize("unit", ["tokens", "letters", "bytes"])
@pytest.mark.parametrize("seed", range(4))
def test_blocks_equal_a_plain_counters(seed, unit, monkeypatch):
    monkeypatch.setattr(ngram_tables, "_RUN_BYTES", [600, 10**6][seed // 2])  # over 64 runs, or one
    text, shuffled = random_text(seed), bool(seed % 2)
    sample, documents = plain_documents(text, shuffled)
    words = [word + " " for word in sample.counts.types()]
    spelled = {"tokens": [[w] for w in words], "letters": words, "bytes": [*map(str.encode, words)]}
    documents = [[s for rank, _ in own for s in spelled[unit][rank]] for own in documents]
    sizes = count_blocks(tabled(text), unit, shuffled, most_unseen=1)
    in_memory = count_blocks(sample, unit, shuffled, most_unseen=1)
    assert len(sizes) > 4
    for n, (size, same) in enumerate(zip(sizes, in_memory, strict=True), 1):
        counts = Counter(tuple(d[i : i + n]) for d in documents for i in range(len(d) - n + 1))
        assert dict(zip(size.counts, size.kinds, strict=True)) == Counter(counts.values())
        assert all(map(np.array_equal, size, same))


@pytest.mark.parametrize(("seed", "context"), [(0, 1), (1, 2), (2, 4), (3, 2)])
def test_surprisals_equal_a_plain_models(seed, context):
    text, shuffled = random_text(seed), seed == 3
    sample, documents = plain_documents(text, shuffled)
    found = sum_surprisals(tabled(text), context, 9, shuffled)
    chosen = sum_surprisals(sample, context, 9, shuffled).smoothings.tolist()
    assert found.smoothings.tolist() == chosen and (shuffled or chosen[0] >= 0)
    after, rows = defaultdict(Counter), []
    for own in documents:
        before = (None,) * context
        for rank, fold in own:
            rows.append((before, rank, fold))
            for length in range(1, context + 1):
                after[before[:length]][rank] += 1
            before = (rank, *before[:-1])
    bits, uses = np.zeros((2, 10, 16))
    for before, rank, fold in rows:
        p = (sample.counts.frequencies[rank] - 0.5) / (len(rows) - 1 + sample.counts.n_types / 2)
        for length, row in enumerate(chosen, 1):
            if row >= 0:
                discount, concentration = SMOOTHINGS[row]
                others = after[before[:length]] - Counter([rank])
                shared = (concentration + discount * len(others)) * p
                p = (max(others[rank] - discount, 0) + shared) / (others.total() + concentration)
        bits[min(rank, 9), fold] -= np.log2(p)
        uses[min(rank, 9), fold] += 1
    assert found.bits == pytest.approx(bits) and np.array_equal(found.uses, uses)


@pytest.mark.parametrize(("seed", "span"), [(1, 1), (2, 3)])
def test_the_network_equals_networkxs(seed, span, monkeypatch, tmp_path):
    monkeypatch.setattr(graph, "_FEWEST_LINKS_AT_ONCE", 50)
    monkeypatch.setattr(graph, "room_left", lambda _: 0)
    text = random_text(seed)
    pairs = Counter(
        (min(a, b), max(a, b))
        for own in plain_documents(text, False)[1]
        for i, (a, _) in enumerate(own)
        for b, _ in own[i + 1 : i + 1 + span]
        if a != b
    )
    result = lexcount.network(text, span=span, limit="all")
    assert dict(zip(map(tuple, result.edges.tolist()), result.weights, strict=True)) == pairs
    plain = networkx.Graph(list(pairs))
    local = [value for node, value in networkx.clustering(plain).items() if plain.degree[node] > 1]
    assert result.clustering.value == pytest.approx(np.mean(local))
    assert result.path_length.value == pytest.approx(networkx.average_shortest_path_length(plain))
    assert_alike(result, lexcount.network(text, span=span, limit=ROOMY))
    result.write_graphml(tmp_path / "all.graphml")
    assert networkx.read_graphml(tmp_path / "all.graphml").number_of_edges() == len(pairs)


@pytest.mark.parametrize("options", [{}, {"tokenizer": "tekken", "join": True, "seed": 3}])
def test_the_tables_give_the_numbers_of_a_sample_that_holds_everything(shards, options):
    laws = lexcount.measure_laws(shards, limit="all", **THREE, **options)
    assert_alike(laws, lexcount.measure_laws(shards, limit=ROOMY, **THREE, **options))
    assert {law for law, _ in estimates(laws)} == {"entropy", "information", "network"}
    assert {row["tokens"] for row in estimates(laws).values()} == {laws.counts.n_tokens}
    assert laws.sampled_tokens == laws.counts.n_tokens


def test_threads_room_shard_order_and_a_checkpoint_change_nothing(shards, monkeypatch, tmp_path):
    expected = estimates(lexcount.measure_laws(shards, limit="all", threads=3, **THREE))
    monkeypatch.setattr(ngram_tables, "_RUN_BYTES", 10**8)
    monkeypatch.setattr(graph, "room_left", lambda _: 0)
    other = {"threads": 1, "checkpoint": tmp_path, "shard_size": "100K"}
    assert estimates(lexcount.measure_laws(shards[::-1], limit="all", **THREE, **other)) == expected


@pytest.mark.slow
def test_a_cluster_changes_nothing(shards, tmp_path):
    expected = estimates(lexcount.measure_laws(shards, limit="all", **THREE))
    with loopback_cluster(tmp_path, 2) as (_, client):
        found = lexcount.measure_laws(shards, limit="all", client=client, **THREE)
    assert estimates(found) == expected


def test_a_corpus_that_fits_the_sample_is_read_as_one(opening, monkeypatch):
    monkeypatch.setattr("lexcount.data.corpus.SAMPLE_TOKENS", len(opening))
    monkeypatch.setattr(ngram_tables, "SpillSpace", None)
    laws = lexcount.measure_laws(opening, limit="all", **THREE)
    assert estimates(laws) == estimates(lexcount.measure_laws(opening, **THREE))


def test_a_whole_corpus_is_spelled_whole_whatever_the_room(moby, monkeypatch):
    text = moby.stretch(0, 30_000)
    expected = lexcount.entropy(text, limit=ROOMY)
    monkeypatch.setattr(blocks, "_SPELLED_BYTES", 1000)
    for room in 0, np.inf:
        monkeypatch.setattr(blocks, "room_left", lambda _, room=room: room)
        assert lexcount.entropy(text, limit=ROOMY).to_dict() == expected.to_dict()


def test_the_other_laws_keep_the_usual_sample(shards):
    others = {"only": "zipf,heaps,diversity,taylor", "replicas": 19}
    laws = lexcount.measure_laws(shards, limit="all", **others)
    assert estimates(laws) == estimates(lexcount.measure_laws(shards, **others))
    corpus = lexcount.read_corpus(shards, limit="all")
    assert len(corpus.sample.text) == 2000
    assert lexcount.network(corpus, seed=1, replicas=0).tokens == corpus.n_tokens
    assert lexcount.network(corpus, limit=3000, replicas=0).tokens == 3000


def test_groups_and_compare_read_every_token(shards):
    groups = lexcount.measure_laws(shards[:2], by="file", limit="all", equal_length=True, **THREE)
    assert set(groups.estimates()["tokens"].to_pylist()) == {groups.equal_length}
    found, expected = (
        lexcount.compare(shards[:2], limit=limit, only=THREE["only"]).estimates().to_pydict()
        for limit in ("all", ROOMY)
    )
    assert found["tokens"] == expected["tokens"] and "clustering" in found["measure"]
    assert found["value"] == pytest.approx(expected["value"], abs=1e-6)


def test_tables_go_to_the_spill_folder_and_leave_nothing(shards, tmp_path, monkeypatch):
    corpus, folders = lexcount.read_corpus(shards, limit="all", spill_dir=tmp_path), set()
    make = tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **k: folders.add(k["dir"]) or make(**k))
    lexcount.network(corpus, replicas=0)
    assert folders == {tmp_path} and not list(tmp_path.iterdir())


def test_bad_limits_and_too_little_room_are_refused(opening, tmp_path):
    with pytest.raises(lexcount.UsageError, match="a number or all"):
        lexcount.entropy(opening, limit="every")
    with pytest.raises(lexcount.InputError, match="needs more memory; give `memory="):
        lexcount.measure_laws(Corpus(opening.counts, opening, limit="all", memory_cap=1), **THREE)
    with pytest.raises(lexcount.UnsupportedError, match="under two tokens each"):
        lexcount.network(Text(opening.ranks, opening.counts, np.arange(6001)), limit="all")
    book = reference.book_path("en-alice")
    assert "--limit" in processes.run("laws", book, "--limit", "0", status=2).stderr
    summary = processes.summary("laws", book, "--limit", "all", "--only", "network")
    assert summary["network"]["tokens"] == summary["sampled_tokens"]


@pytest.mark.slow
def test_a_graph_larger_than_the_cap_stays_within_it(tmp_path):
    """In memory, these 11 million links would take over 300 MB, and the shuffle's as much."""
    rng = np.random.default_rng(0)
    rows = processes.spelled(np.arange(60_000))[rng.integers(60_000, size=11_000_000)]
    rows[999::1000, 7] = ord("\n")
    (path := tmp_path / "words.txt").write_bytes(rows.data)
    options = "--limit", "all", "--only", "network,information", "--memory", "256M", "--json"
    peak, printed = processes.peak_of(*processes.LEXCOUNT, "laws", path, *options)
    assert peak < 256 << 20 and json.loads(printed)["network"]["n_edges"] > 10_900_000
