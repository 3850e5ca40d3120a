"""Rows past a limit are refused by file and line, or skipped and listed."""

import gzip
import json
import random

import lexcount
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError
from lexcount.sources import chunks
from lexcount.sources.formats import json as json_format
from lexcount.sources.formats.rows import is_uncuttable
from reading import find_cut, read, save


def write(path, texts):
    rows = [{"id": 1, "text": text} for text in texts]
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
        return path
    quoted = [text.replace('"', '""') for text in texts]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    array = "[" + ",\n".join(map(json.dumps, rows)) + "]"
    forms = {
        "a.jsonl": lambda: lines,
        "a.jsonl.gz": lambda: gzip.compress(lines.encode(), 1),
        "a.json": lambda: array,
        "wrapped.json": lambda: f'{{"data": {array}}}',
        "a.csv": lambda: "id,text\r\n" + "".join(f'1,"{text}"\r\n' for text in quoted),
    }
    return save(path, forms[path.name]())


@pytest.mark.parametrize(
    ("name", "place", "filler", "tokenizer"),
    [
        ("a.jsonl", "line 2", "ACGT", "words"),
        ("a.jsonl.gz", "line 2", "09af", "whitespace"),
        ("a.json", "line 2", "    ", "tekken"),
        ("a.csv", "line 3", "ACGT", "words"),
        ("a.parquet", "row 2", "ACGT", "words"),
        ("list", "text 1", "ACGT", "words"),
    ],
)
def test_five_megabytes_without_a_break(tmp_path, name, place, filler, tokenizer):
    texts = ["red fox", "lost " + filler * 1_250_000, "blue owl"]
    count = lexcount.count_texts if name == "list" else lexcount.count
    source = texts if name == "list" else write(tmp_path / name, texts)
    with pytest.raises(InputError, match=f"{place}: more than 4 MiB .*errors='skip'"):
        count(source, tokenizer=tokenizer, errors="replace")
    counts = count(source, tokenizer=tokenizer, errors="skip")
    expected = lexcount.count_texts(texts[::2], tokenizer=tokenizer)
    assert (counts.n_tokens, counts.n_documents) == (expected.n_tokens, 2)
    assert any(place in note and name.replace("list", "texts") in note for note in counts.notes)


def test_exactly_the_stretches_past_the_limit_are_found():
    def cuts(data, start):
        return find_cut(data, start)

    cuts.limit, rng = 20, random.Random(0)
    for _ in range(2000):
        sizes = [rng.randrange(2, 23) for _ in range(rng.randrange(1, 5))]
        text = b"".join(b" " + b"a" * (size - 1) for size in sizes)
        assert is_uncuttable(memoryview(text), cuts) == (max(sizes) > 20), sizes


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.json", "wrapped.json", "a.csv"])
@pytest.mark.parametrize("at", [0, 2, 3])
def test_rows_past_the_limit_of_size(tmp_path, monkeypatch, name, at):
    for module in (json_format, chunks):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1 << 20)
    monkeypatch.setattr(chunks, "_MAX_KEPT_BYTES", 9999)
    texts = ["a", "b", "c"]
    path = write(tmp_path / name, [*texts[:at], '"]}\n, \\' * 500_000, *texts[at:]])
    options = {"field": "data.text"} if name == "wrapped.json" else {}
    place = f"{name}: line {at + 1 + (name == 'a.csv')}: the row is longer than the limit of 1 MiB"
    with pytest.raises(InputError, match=f"{place}; .*errors='skip'"):
        read(path, 10_001, **options)
    result = read(path, 10_001, errors="skip", **options)
    assert (result.texts, result.file_bytes) == (texts, path.stat().st_size)
    assert [place in tally for tally in result.tallies] == [True]
