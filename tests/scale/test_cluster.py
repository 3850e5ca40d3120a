"""Counts on a real Dask cluster equal a single process's."""

import contextlib
import gzip
import os
import socket
import zipfile

import lexcount
import psutil
import pytest
from clusters import loopback_cluster
from processes import run, summary, write_distinct_words
from sameness import chat_rows, facts, mixed_corpus, served, write_rows


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("dask"), 2) as pair:
        yield pair


@pytest.fixture
def client(running):
    return running[1]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return mixed_corpus(tmp_path_factory.mktemp("corpus") / "mixed")


def test_everything_listens_on_loopback(running):
    cluster, _ = running
    processes = [psutil.Process(process.pid) for process in (cluster.scheduler, *cluster.workers)]
    sockets = [s for process in processes for s in process.net_connections()]
    assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tokenizer": "tekken", "by": "file"},
        {"documents": True, "keep_case": True},
        {"tokenizer": "tekken", "ngram": 3, "documents": True},
    ],
    ids=str,
)
def test_every_kind_of_shard(client, corpus, options, monkeypatch):
    monkeypatch.chdir(corpus.parent)  # the workers are elsewhere
    seen = []
    found = lexcount.count(
        "mixed", client=client, shard_size="30K", progress=lambda *at: seen.append(at), **options
    )
    assert facts(found) == facts(lexcount.count("mixed", **options))
    assert seen == sorted(seen) and seen[-1][0] == seen[-1][1] > 0


def test_workers_count_and_merge_and_the_client_only_collects(client, tmp_path, monkeypatch):
    words = write_distinct_words(tmp_path / "w.txt", 300_000)
    expected = lexcount.count([words, words]).to_arrow()
    monkeypatch.setattr(lexcount._core, "Merger", None)
    assert lexcount.count([words, words], client=client, memory="64M").to_arrow() == expected


@pytest.mark.parametrize("by", [None, "lang"])
def test_openings_for_the_laws(client, tmp_path, by):
    path = write_rows(tmp_path / "chat.jsonl", chat_rows(4, 400))
    options = {"field": "parts", "by": by, "limit": 1500}
    found = lexcount.count_and_read(path, client=client, shard_size="20K", **options)
    expected = lexcount.count_and_read(path, **options)
    for label, (counts, text) in (found if by else {None: found}).items():
        own_counts, own_text = expected[label] if by else expected
        assert facts(counts) == facts(own_counts) and facts(text.counts) == facts(own_text.counts)
        assert text.ranks.tolist() == own_text.ranks.tolist()


def test_urls(client, corpus):
    names = ["d.txt.gz", "c.jsonl", "e.parquet"]
    with served(corpus) as site:
        found = lexcount.count([f"{site}/{name}" for name in names], client=client)
    assert facts(found) == facts(lexcount.count([corpus / name for name in names]))


def test_a_checkpoint_is_shared_with_one_machine(client, corpus, tmp_path):
    options = {"checkpoint": tmp_path, "documents": True}
    expected = facts(lexcount.count(corpus, documents=True))
    assert facts(lexcount.count(corpus, client=client, shard_size="30K", **options)) == expected
    written = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert facts(lexcount.count(corpus, **options)) == expected
    assert {path: path.stat().st_ino for path in tmp_path.iterdir()} == written


def test_the_commands(running, corpus, tmp_path):
    address = running[0].address
    run("count", corpus, "--cluster", address, "-o", tmp_path / "c.parquet")
    assert facts(lexcount.load(tmp_path / "c.parquet")) == facts(lexcount.count(corpus))
    found = summary("laws", corpus / "d.txt.gz", "--only", "diversity", "--cluster", address)
    assert found["tokens"] == found["ordered_tokens"] == 9000
    both = "compare", corpus / "d.txt.gz", corpus, "--only", "keywords"
    assert summary(*both, "--cluster", address)["pairs"] == summary(*both)["pairs"]


def test_a_worker_s_error_is_the_usual_one(client, tmp_path):
    (path := tmp_path / "bad.txt").write_bytes(b"word " * 60_000 + b"\xff")
    with pytest.raises(lexcount.InputError, match=r"bad\.txt.*offset 300000"):
        lexcount.count(path, client=client, shard_size="100K")


def test_what_cannot_go_to_a_cluster(client, corpus):
    with pytest.raises(lexcount.UsageError, match="needs files"):
        lexcount.count_texts(["a"], client=client)
    with pytest.raises(lexcount.UsageError, match="empty"):
        lexcount.count(corpus, cluster="")


def test_no_scheduler(corpus, monkeypatch):
    monkeypatch.setattr("lexcount.counting.distributed.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(lexcount.LexcountError, match="no Dask scheduler"):
            lexcount.count(corpus, cluster=f"127.0.0.1:{unheard.getsockname()[1]}")


def test_a_worker_is_killed_and_tasks_run_twice(running, corpus, tmp_path):
    """The first worker to count three shards dies with them, so the other counts them again."""
    cluster, client = running
    log, dying = tmp_path / "shards", tmp_path / "dying"

    def sabotage():
        from lexcount.counting.distributed import steps

        count_here, done = steps.count_here, []

        def count_or_die(shard, task):
            with open(log, "a") as file:
                print(repr(shard), file=file)
            done.append(count_here(shard, task))
            if len(done) == 4:
                with contextlib.suppress(FileExistsError):
                    dying.mkdir()  # succeeds for one worker only
                    os.kill(os.getpid(), 9)
            return done[-1]

        steps.count_here = count_or_die

    client.run(sabotage)
    found = lexcount.count(corpus, client=client, shard_size="30K")
    assert facts(found) == facts(lexcount.count(corpus))
    assert sorted(process.poll() or 0 for process in cluster.workers) == [-9, 0]
    counted = log.read_text().splitlines()
    assert len(counted) - len(set(counted)) >= 2


def test_archives_and_damaged_files(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f'{{"text": "word {n}"}}\n' for n in range(100_000)).encode()
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(rows, 1)[:-100])
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("good.txt", "red fox")
        archive.write("cut.jsonl.gz")
    options = {"by": "file", "errors": "skip", "client": client, "shard_size": 1000}
    groups = lexcount.count(["cut.jsonl.gz", "a.zip"], **options)
    assert {label: counts.n_tokens for label, counts in groups.items()} == {"a.zip/good.txt": 2}
    assert len(groups.reading.damaged) == 2
