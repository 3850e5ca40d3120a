"""Resuming from a checkpoint."""

import os
import stat

import lexcount
import pytest
from lexcount.counting.distributed import steps
from processes import run
from sameness import chat_rows, facts, mixed_corpus, served, write_rows


@pytest.fixture
def corpus(tmp_path):
    return mixed_corpus(tmp_path / "mixed")


@pytest.fixture
def resume(tmp_path, monkeypatch):
    """Counts with a checkpoint, checks the result, and returns how many shards it counted."""
    count_here, shards = steps.count_here, []
    monkeypatch.setattr(steps, "count_here", lambda *a: shards.append(a) or count_here(*a))

    def resume(sources, progress=None, shard_size="100K", **options):
        shards.clear()
        sharding = {"checkpoint": tmp_path / "kept", "shard_size": shard_size, "progress": progress}
        found = lexcount.count(sources, **sharding, **options)
        assert facts(found) == facts(lexcount.count(sources, **options))
        return len(shards)

    return resume


@pytest.mark.parametrize(
    "options", [{}, {"tokenizer": "tekken"}, {"by": "file", "documents": True}], ids=str
)
def test_only_the_shard_in_flight_is_redone(tmp_path, corpus, resume, options):
    def crash(done, total):
        if done > 0.8 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        resume(corpus, crash, **options)
    kept = len(list(tmp_path.glob("kept/shard-*")))
    redone = resume(corpus, shard_size=None, threads=1, memory="64M", **options)
    assert kept > 1 and redone > 0 and kept + redone == len(list(tmp_path.glob("kept/shard-*")))
    assert resume(corpus, **options) == 0
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "kept").iterdir()}
    assert modes == {0o600} and stat.S_IMODE((tmp_path / "kept").stat().st_mode) == 0o700


def test_groups_by_field_and_shards_without_rows(tmp_path, resume):
    path = write_rows(tmp_path / "chat.jsonl", chat_rows(5, 25))
    assert resume(path, shard_size=300, by="lang", field="parts", documents=True) > 20


def test_a_changed_file_is_noticed_even_with_its_size_and_time_kept(corpus, resume, caplog):
    n_shards, path = resume(corpus), corpus / "a03.txt"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"w", b"v"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert resume(corpus) == 1 < n_shards
    assert "1 of the" in caplog.text and "changed" in caplog.text
    (corpus / "z.txt").write_text("one more file")
    assert resume(corpus) == 1
    (corpus / "a05.txt").unlink()
    assert resume(corpus) >= 1


@pytest.mark.parametrize(
    "option",
    [{"keep_case": True}, {"tokenizer": "whitespace"}, {"raw": True}, {"encoding": "latin-1"}],
    ids=str,
)
def test_a_changed_option_is_noticed(corpus, resume, option):
    resume(corpus / "b.txt")
    assert resume(corpus / "b.txt", **option) > 0


def test_changed_metadata_is_noticed(tmp_path, corpus, resume):
    for language in ("en", "de"):
        (tmp_path / "m.csv").write_text(f"file,lang\na01.txt,{language}\n")
        assert resume(corpus / "a0*.txt", by="lang", metadata=tmp_path / "m.csv") == 1


def test_a_changed_url_is_noticed(corpus, resume):
    with served(corpus) as site:
        urls = [f"{site}/a01.txt", f"{site}/a02.txt"]
        assert [resume(urls), resume(urls)] == [2, 0]
        (corpus / "a02.txt").write_text("other words")
        assert resume(urls) == 1


def test_damaged_shards_are_counted_again(tmp_path, corpus, resume):
    resume(corpus, documents=True)
    first, second, third, *_ = sorted(tmp_path.glob("kept/shard-*"))
    first.write_bytes(first.read_bytes()[:-9])
    second.write_bytes(second.read_bytes()[:200] + bytes(20) + second.read_bytes()[220:])
    third.with_name(f".{third.stem}.documents").unlink()
    assert resume(corpus, documents=True) == 3


def test_a_checkpoint_inside_the_corpus_is_not_counted(corpus):
    expected = lexcount.count(corpus).to_arrow()
    for _ in range(2):
        assert lexcount.count(corpus, checkpoint=corpus / "kept").to_arrow() == expected


def test_the_command_says_what_it_reuses(tmp_path, corpus):
    arguments = "count", corpus / "b.txt", "--checkpoint", tmp_path / "kept"
    lexcount.count(corpus / "b.txt", checkpoint=tmp_path / "kept")
    assert "resuming: 1 of 1" in run(*arguments).stderr
    assert "changed" in run(*arguments, "--keep-case").stderr
    assert "pipe" in run("count", "-", *arguments[2:], input="a b", status=2).stderr


@pytest.mark.parametrize(
    "call",
    [
        lambda files, **kept: lexcount.compare(files, tokenizer=["whitespace", "words"], **kept),
        lambda files, **kept: lexcount.measure_laws(files, by="file", **kept),
    ],
    ids=["compare", "laws"],
)
def test_the_counts_of_one_command_do_not_take_each_other_for_stale(tmp_path, caplog, call):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for file in files:
        file.write_text(f"the file named {file.stem} " * 20)

    def messages():
        caplog.clear()
        with caplog.at_level("INFO", "lexcount"):
            call(files, only="zipf", checkpoint=tmp_path / "kept")
        return caplog.text

    assert "not used" not in messages()
    assert "resuming" in (again := messages()) and "not used" not in again
    files[0].write_text("other words " * 20)
    assert "not used" in messages()
