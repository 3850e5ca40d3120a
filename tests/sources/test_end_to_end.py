"""Sources through the real engine and the command line."""

import csv
import gzip
import json
import lzma
import os
import random
import subprocess
import sys

import lexcount
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount.sources import plan, split
from oracles import tuned
from reading import save

PIECES = [
    "Whale",
    "it’s",
    "война",
    "猫は",
    "e\u0301",
    "😀",
    "42",
    " ",
    " ",
    "  ",
    "\n",
    "\n\n",
    ', "',
    "/",
]
RNG = random.Random(0)
TEXTS = ["".join(RNG.choices(PIECES, k=RNG.randrange(60))) for _ in range(400)]
ROWS = [{"text": text, "group": f"g{number % 3}"} for number, text in enumerate(TEXTS)]
tokenizers = pytest.mark.parametrize("tokenizer", ["words", "tekken"])


def summary(counts):
    return counts.to_arrow().to_pydict(), counts.n_documents, counts.n_bytes


def count(sources, chunk_bytes=1 << 20, **options):
    with tuned(chunk_bytes=chunk_bytes):
        return lexcount.count(sources, threads=3, **options)


def command(*arguments, stdin=b"", **environment):
    return subprocess.run(
        [sys.executable, *arguments], input=stdin, capture_output=True, env=os.environ | environment
    )


@pytest.fixture(scope="module")
def row_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    lines = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
    save(folder / "a.jsonl", lines)
    save(folder / "a.jsonl.gz", gzip.compress(lines))
    save(folder / "a.jsonl.zst", pa.compress(lines, "zstd", asbytes=True))
    save(folder / "a.json.xz", lzma.compress(json.dumps(ROWS).encode()))
    pq.write_table(pa.Table.from_pylist(ROWS), folder / "a.parquet", 50)
    for name, dialect in [("a.csv", "excel"), ("a.tsv", "excel-tab")]:
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, dialect).writerows([ROWS[0].keys(), *(row.values() for row in ROWS)])
    return sorted(folder.iterdir())


@tokenizers
def test_each_format_gives_the_same_counts(tmp_path, row_files, tokenizer):
    expected = summary(lexcount.count_texts(TEXTS, tokenizer=tokenizer))
    for number, text in enumerate(TEXTS):
        save(tmp_path / f"{number:03}.txt", text.replace("\n", "\r\n"))
    for source in [tmp_path, *row_files]:
        for chunk_bytes in (500, 1 << 20):
            counts = count(source, chunk_bytes, tokenizer=tokenizer)
            assert summary(counts) == expected, source
            assert counts.n_file_bytes == sum(stream.size for stream in plan(source).streams)


def test_each_format_gives_the_same_groups(row_files):
    expected = {f"g{n}": summary(lexcount.count_texts(TEXTS[n::3])) for n in range(3)}
    for path in row_files:
        groups = count(path, by="group", chunk_bytes=3000)
        assert {label: summary(counts) for label, counts in groups.items()} == expected, path
    by_file = lexcount.count(row_files, by="file")
    sizes = {str(path): (len(ROWS), path.stat().st_size) for path in row_files}
    assert {name: (c.n_documents, c.n_file_bytes) for name, c in by_file.items()} == sizes


@pytest.mark.parametrize("tokenizer", ["words", "tekken", "whitespace", "characters"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_damaged_text_at_any_chunk_size(tmp_path, tokenizer, pack):
    pieces = [*map(str.encode, PIECES), b"\r\n", b"\r", b"\xff", b"\xe2\x82", b"\x80"]
    data = b"".join(random.Random(1).choices(pieces, k=2000))
    path = save(tmp_path / "a.txt", pack(data))
    text = data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    expected = summary(lexcount.count_texts([text], tokenizer=tokenizer))
    for chunk_bytes in (3, 100, 1 << 20):
        counts = count(path, tokenizer=tokenizer, errors="replace", chunk_bytes=chunk_bytes)
        assert summary(counts) == expected
        assert f"invalid characters replaced: {text.count(chr(0xFFFD))}" in counts.notes


def test_a_pipe_in_an_ascii_locale():
    data = gzip.compress("Война и мир\r\nмир".encode("utf-16"))
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = command("-m", "lexcount", "count", "-", "--json", stdin=data, **locale)
    assert [json.loads(run.stdout)[key] for key in ("tokens", "types")] == [4, 3]


def test_bad_input_gives_one_line(tmp_path):
    run = command("-m", "lexcount", "count", save(tmp_path / "a.jsonl", b'{"text": "caf\xe9"}'))
    (line,) = run.stderr.decode().splitlines()
    assert run.returncode == 1
    assert "a.jsonl: not valid UTF-8 at byte offset 13, in line 1" in line


def test_no_format_imports_more_than_it_needs(tmp_path, row_files):
    script = (
        "import lexcount, sys\n"
        "for paths in (sys.argv[1:3], sys.argv[3:]):\n"
        "    lexcount.count(paths)\n"
        "    print(*sorted({'pyarrow', 'pandas', 'fsspec'} & sys.modules.keys()))"
    )
    light = [save(tmp_path / "a.txt", "words"), row_files[0].with_name("a.jsonl.gz")]
    assert command("-c", script, *light, *row_files).stdout.splitlines() == [b"", b"pyarrow"]


def test_the_count_command_does_not_import_the_classes_of_results(tmp_path):
    path = save(tmp_path / "a.txt", "words")
    imports = command("-X", "importtime", "-m", "lexcount", "count", path).stderr
    assert b"lexcount.data.counts" in imports and b"lexcount.result" not in imports


def test_saved_counts_are_never_split(tmp_path):
    counts = lexcount.count_texts(map(str, random.Random(2).sample(range(10**15), 280_000)))
    counts.save(path := tmp_path / "counts.parquet")
    assert path.stat().st_size > 2 << 20
    assert len(split(plan(path).streams, 1)) == 1
    assert summary(lexcount.count(path)) == summary(counts)
