"""The stated limits at their real size, through the command, under a cap on memory and time."""

import gzip
import json
import os
import subprocess
import sys

import pyarrow as pa
import pytest

pytestmark = pytest.mark.slow

MIB = 1 << 20
WORDS = b"two words " * (MIB // 10)
# A small parent, since a child's peak starts from its parent's.
CAPPED = (
    "import resource as r, subprocess, sys\n"
    "r.setrlimit(r.RLIMIT_CPU, (30, 30)); r.setrlimit(r.RLIMIT_DATA, (4 << 30, 4 << 30))\n"
    "code = subprocess.run([sys.executable, '-m', 'lexcount', *sys.argv[1:]]).returncode\n"
    "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == 'darwin' else 10))\n"
    "sys.exit(code)"
)


def run(path, opening, filler, megabytes, closing=b""):
    """(exit code, JSON or message, peak MiB) of counting a file made of these parts."""
    packers = {".gz": gzip.compress, ".zst": lambda part: pa.compress(part, "zstd", asbytes=True)}
    pack = packers.get(path.suffix, bytes)
    with path.open("wb") as file:
        file.writelines([pack(opening), *[pack(filler)] * megabytes, pack(closing)])
    command = [sys.executable, "-c", CAPPED, "count", path, "--json", "--threads=2"]
    done = subprocess.run(command, capture_output=True, text=True)
    os.remove(path)
    output, _, peak = done.stdout.strip().rpartition("\n")
    print(path.name, megabytes, "MiB of text, peak", peak, "MiB")
    return done.returncode, done.stderr if done.returncode else json.loads(output), int(peak)


ROWS = [
    ("a.jsonl", b'{"text": "', b'"}'),
    ("a.jsonl.zst", b'{"text": "', b'"}'),
    ("a.json.gz", b'[{"text": "', b'"}]'),
    ("a.csv.zst", b'text\n"', b'"'),
]


@pytest.mark.parametrize(("name", "opening", "closing"), ROWS)
def test_rows_on_either_side_of_the_limit(tmp_path, name, opening, closing):
    code, counts, peak = run(tmp_path / name, opening, WORDS, 250, closing)
    assert (code, counts["tokens"], counts["documents"]) == (0, 250 * WORDS.count(b" "), 1)
    assert peak < 1200
    code, message, peak = run(tmp_path / name, opening, WORDS, 300, closing)
    assert code == 1 and "limit of 256 MiB" in message
    assert peak < 1000


@pytest.mark.parametrize(
    ("name", "opening", "filler", "megabytes", "cause"),
    [
        ("a.txt", b"", b"a", 200, "limit"),
        ("a.txt.zst", b"", b"a", 50_000, "limit"),
        ("a.jsonl.zst", b'{"a": ', b"[", 100, "limit of 256"),
        ("a.json.zst", b"", b"[", 50_000, "limit of 256"),
    ],
)
def test_endless_input_is_refused_quickly(tmp_path, name, opening, filler, megabytes, cause):
    code, message, peak = run(tmp_path / name, opening, filler * MIB, megabytes)
    assert code == 1 and cause in message and name in message
    assert peak < 500


@pytest.mark.parametrize(
    ("name", "opening", "row", "closing"),
    [
        ("a.txt.zst", b"", b"two words\r\n", b""),
        ("a.jsonl.zst", b"", b'{"text": "two words"}\n', b""),
        ("a.json.zst", b"[", b'{"text": "two words"},', b"null]"),
        ("a.csv.zst", b"id,text\n", b'1,"two words"\n', b""),
    ],
)
def test_memory_does_not_grow_with_the_input(tmp_path, name, opening, row, closing):
    rows = MIB // len(row)
    code, counts, peak = run(tmp_path / name, opening, row * rows, 1000, closing)
    assert (code, counts["tokens"]) == (0, 2000 * rows)
    assert peak < 200
