"""`lexcount bench` on a corpus. No test here depends on how long anything takes."""

import gzip
import json
import subprocess
import sys

import lexcount
import pytest
from lexcount.counting import throughput

TEXT = "Call me Ishmael, and call again.\n" * 1000


def run(*arguments):
    command = [sys.executable, "-m", "lexcount", "bench", *arguments]
    return subprocess.run(command, input=TEXT, capture_output=True, text=True)


@pytest.fixture
def book(tmp_path):
    (tmp_path / "book.txt").write_text(TEXT)
    return tmp_path / "book.txt"


def test_each_number_of_threads_is_really_used(book, monkeypatch):
    used = []

    def spy(sources, **options):
        used.append(options["threads"])
        return lexcount.count(sources, **options)

    monkeypatch.setattr(throughput, "count", spy)
    result = lexcount.bench(book, threads=6, rounds=2, memory="4G")
    assert used == [6, 1, 2, 4, 6, 6, 4, 2, 1]
    assert [speed.threads for speed in result.speeds] == [1, 2, 4, 6]
    for speed in result.speeds:
        assert speed.mb_per_second * speed.seconds == pytest.approx(len(TEXT) / 1e6)
        assert speed.tokens_per_second * speed.seconds == pytest.approx(6000)
        assert speed.speedup * speed.seconds == pytest.approx(result.speeds[0].seconds)


def test_compressed_files_have_two_sizes(book):
    packed = book.with_name("more.txt.gz")
    packed.write_bytes(gzip.compress(TEXT.encode()))
    result = json.loads(run(book.parent, "--json", "--rounds=1", "--keep-case").stdout)
    assert (result["files"], result["tokens"], result["bytes"]) == (2, 12_000, 2 * len(TEXT))
    assert result["file_bytes"] == len(TEXT) + packed.stat().st_size


def test_the_terminal_shows_reading_beside_counting(book):
    assert "reading MB/s" in run(book, "--rounds=1").stdout


def test_standard_input_is_refused():
    done = run("-")
    assert done.returncode == 2
    assert "many times" in done.stderr


def test_saved_counts_and_empty_files_are_refused(book):
    saved = book.with_name("counts.parquet")
    lexcount.count(book).save(saved)
    with pytest.raises(lexcount.InputError, match="saved counts"):
        lexcount.bench(saved)
    book.write_text("")
    with pytest.raises(lexcount.InputError, match="no text"):
        lexcount.bench(book)
