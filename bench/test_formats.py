"""Tekken counts of one corpus in each format, against gigatoken and against merely reading it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import awkward
import corpora
import gigatoken
import lexcount
import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
import pytest
import tekken_peers
from isal import igzip
from lexcount.output import replacing
from lexcount.timing import Contender

FOLDER = corpora.FOLDER / "formats"
MIXED = ("gcide", "linux-doc", "cyrillic", "code")
GROUP_BYTES = 8 << 20


def documents(names, size):
    """Consecutive stretches of about `size` bytes."""
    for name in names:
        for block in corpora.load(name).blocks():
            step = size * len(block) // len(block.encode())
            yield from (block[start : start + step] for start in range(0, len(block), step))


def write_rows(texts, path):
    texts = list(texts)
    with replacing(path) as file:
        if path.suffix == ".parquet":
            rows = GROUP_BYTES // len(texts[0])
            pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), file, rows)
            return
        rows = ({"id": number, "text": text} for number, text in enumerate(texts))
        data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
        codec = {".gz": pa.Codec("gzip", 6), ".zst": pa.Codec("zstd", 3)}.get(path.suffix)
        file.write(codec.compress(data) if codec else data)


def write_files(texts, folder):
    partial_folder = folder.with_name(f"{folder.name}.partial")
    for number, text in enumerate(texts):
        path = partial_folder / f"{number // 1000:03}" / f"{number:06}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    partial_folder.rename(folder)


SHAPES = {
    "documents": lambda: documents(MIXED[:3], 4000),
    "million-rows": lambda: islice(documents(MIXED, 100), 1_000_000),
    "small-files": lambda: islice(documents(MIXED, 1500), 100_000),
}
CASES = [
    *(f"documents.{suffix}" for suffix in ("jsonl", "jsonl.zst", "jsonl.gz", "parquet")),
    "million-rows.jsonl",
    "million-rows.parquet",
    "small-files",
]


def format_of(case):
    """Some of the small files are cut from the kernel's XML, and would be refused as that."""
    return "text" if case == "small-files" else None


def prepared(case):
    path = FOLDER / case
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        (write_rows if path.suffix else write_files)(SHAPES[case.partition(".")[0]](), path)
    return path


def listed(folder):
    return sorted(f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)


def tally(encoded, threads):
    with ThreadPoolExecutor(threads) as pool:
        parts = np.array_split(encoded.layout.content.data, threads)
        return sum(pool.map(tekken_peers.tally, parts))


def with_gigatoken(path, threads):
    def sources():
        if path.is_dir():  # it maps every file, and the system limits the number of maps
            files = listed(path)
            return [
                gigatoken.TextFileSource(files[i : i + 20_000])
                for i in range(0, len(files), 20_000)
            ]
        kind = (
            gigatoken.ParquetFileSource if path.suffix == ".parquet" else gigatoken.JsonlFileSource
        )
        return [kind([path])]

    def run(tokenizer):
        return sum(tally(tokenizer.encode_files(source), threads) for source in sources())

    return Contender(run, prepare=tekken_peers.cold_gigatoken)


def read_file(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16)
    finally:
        os.close(descriptor)


def read_only(path):
    """The texts by the fastest library reader found; pyarrow uses all its threads."""
    if path.is_dir():
        return [*map(read_file, listed(path))]
    if path.suffix == ".parquet":
        return pq.read_table(path, columns=["text"])["text"]
    source = igzip.open(path) if path.suffix == ".gz" else pa.input_stream(path)
    wanted = pyarrow.json.ParseOptions(pa.schema({"text": pa.string()}), False, "ignore")
    with source:
        return pyarrow.json.read_json(source, parse_options=wanted)["text"]


def with_reader(path, threads):
    def run(tokenizer):
        texts = read_only(path)
        return tally(tokenizer.encode_batch(texts if path.is_dir() else texts.to_pylist()), threads)

    return Contender(run, prepare=tekken_peers.cold_gigatoken)


def same_tokens(counts, theirs):
    ours = np.zeros(tekken_peers.RANKS, np.int64)
    ours[counts.ids - tekken_peers.SPECIAL_IDS] = counts.frequencies
    return np.array_equal(ours, theirs)


@pytest.mark.parametrize("case", CASES)
def test_formats(race, case, threads):
    path = prepared(case)
    pa.set_cpu_count(threads)
    tokenizer = lexcount.load_tokenizer("tekken")
    count = partial(
        lexcount.count, path, tokenizer=tokenizer, threads=threads, format=format_of(case)
    )
    whole = count()
    command = [sys.executable, "-m", "lexcount", "count", path, "-ttekken", f"--threads={threads}"]
    command += ["--format", format_of(case)] if format_of(case) else []

    def command_line():
        run = subprocess.run([*command, "--json"], capture_output=True, check=True)
        assert json.loads(run.stdout)["tokens"] == whole.n_tokens

    race(
        "Formats, Tekken counts",
        case,
        {
            "lexcount": count,
            "gigatoken, its own source": with_gigatoken(path, threads),
            "gigatoken, fed by the reader": with_reader(path, threads),
        },
        listed={"whole command": command_line, "reading": lambda: read_only(path) and None},
        agree=same_tokens,
        work=whole.n_bytes / 1e6,
        target=2,
    )


@pytest.mark.parametrize("container", ["list", "Arrow array"])
def test_rows_in_memory(race, container, threads):
    column = read_only(prepared("million-rows.parquet")).combine_chunks()
    texts = column.to_pylist() if container == "list" else column
    theirs = texts if container == "list" else awkward.from_arrow(column.cast(pa.large_string()))
    tokenizer = lexcount.load_tokenizer("tekken")
    race(
        "A million rows in memory, Tekken counts",
        container,
        {
            "lexcount": partial(lexcount.count_texts, texts, tokenizer=tokenizer, threads=threads),
            "gigatoken": Contender(
                lambda peer: tally(peer.encode_batch(theirs), threads), tekken_peers.cold_gigatoken
            ),
        },
        agree=same_tokens,
        work=column.buffers()[2].size / 1e6,
        target=2,
    )
