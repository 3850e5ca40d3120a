"""Saving, loading and merging."""

import json
import pickle
from pathlib import Path

import duckdb
import lexcount
import pandas as pd
import polars as pl
import pytest
from lexcount.storage import stacked
from oracles import rows, tuned
from processes import run, summary, write_distinct_words
from pyarrow import parquet
from sameness import chat_rows, facts, prose, write_rows

VERSION_1 = Path(__file__).parent / "version-1"


@pytest.fixture(params=[7, stacked.ROWS_AT_ONCE], ids=["tiny batches", "usual batches"])
def batch_rows(request, monkeypatch):
    monkeypatch.setattr(stacked, "ROWS_AT_ONCE", request.param)
    monkeypatch.setattr(stacked, "BYTES_AT_ONCE", 3 * request.param)


@pytest.mark.parametrize("table_bytes", [0, 1 << 30])
@pytest.mark.parametrize("by", [None, "lang"])
@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_merging_saved_shards_equals_one_pass(tmp_path, tokenizer, by, table_bytes, batch_rows):
    chat = [*chat_rows(3, 60), {"lang": "mute", "parts": [""]}, {"lang": "en"}, {"lang": "de"}]
    spans = [slice(0, 1), slice(1, 40), slice(40, 62), slice(0, 20), slice(59, None)]
    paths = [write_rows(tmp_path / f"{n}.jsonl", chat[span]) for n, span in enumerate(spans)]
    options = {"tokenizer": tokenizer, "field": "parts", "by": by, "documents": True}
    whole = lexcount.count(paths, **options)
    with tuned(table_bytes=table_bytes, held_bytes=table_bytes):
        parts = [lexcount.count(path, **options) for path in paths]
        for path, part in zip(paths, parts, strict=True):
            part.save(path.with_suffix(".parquet"))
            assert facts(lexcount.load(path.with_suffix(".parquet")), False) == facts(part, False)
        assert facts(lexcount.merge(parts)) == facts(whole)
        assert facts(lexcount.merge(tmp_path / "*.parquet"), False) == facts(whole, False)
        assert facts(pickle.loads(pickle.dumps(parts[1]))) == facts(parts[1])
    assert whole.notes == ("rows without text: 3",)


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_empty_counts_save_and_merge(tmp_path, tokenizer):
    empty, one = (lexcount.count_texts(texts, tokenizer=tokenizer) for texts in ([], ["a"]))
    empty.save(path := tmp_path / "empty.parquet")
    assert facts(lexcount.load(path)) == facts(empty) == facts(lexcount.merge([path, empty]))
    assert facts(lexcount.merge([path, one, path])) == facts(one)
    assert empty.to_arrow().schema == one.to_arrow().schema


def test_other_tools_open_the_file(tmp_path):
    counts = lexcount.count_texts([prose(0, 2000), "nan null"])
    counts.save(path := tmp_path / "c.parquet")
    assert list(pd.read_parquet(path).itertuples(index=False, name=None)) == rows(counts)
    assert pl.read_parquet(path).rows() == rows(counts)
    assert duckdb.sql(f"FROM '{path}'").fetchall() == rows(counts)
    header = json.loads(parquet.read_schema(path).metadata[b"lexcount"])
    assert (header["format_version"], header["tokens"], header["documents"]) == (1, 2002, 2)
    assert header["tokenizer"]["identity"] == counts.tokenizer.identity
    assert json.loads(pl.read_parquet_metadata(path)["lexcount"]) == header


def test_files_of_format_version_1_open():
    """Users keep these for years. Never write them again: add files for a new version instead."""
    words = lexcount.load(VERSION_1 / "words.parquet")
    assert rows(words) == [("the", 3, 0), ("café", 2, 1), ("isn't", 1, 2), ("open", 1, 3)]
    assert (words.n_tokens, words.n_documents, words.n_bytes) == (7, 2, 34)
    assert words.document_frequencies.tolist() == [2, 2, 1, 1]
    groups = lexcount.load(VERSION_1 / "tekken-by-group.parquet")
    assert {label: counts.most_common() for label, counts in groups.items()} == {
        "en": [(" the", 2), (" cat", 1)],
        "empty": [],
        "de": [(" der", 1)],
    }
    assert groups["en"].ids[0] == 1278 and groups.notes == ("rows without text: 1",)


@pytest.mark.parametrize("name", ["words", "tekken", "groups"])
def test_samples_of_the_first_release_open_whole(name, tmp_path):
    path = VERSION_1 / f"sample-{name}.parquet"
    loaded, header = (
        lexcount.load(path),
        json.loads(parquet.read_metadata(path).metadata[b"lexcount"]),
    )
    assert loaded.to_arrow().to_pylist() == parquet.read_table(path).to_pylist()
    assert list(loaded.notes) == header["notes"] == ["rows without text: 1"]
    for total in "tokens", "types", "documents", "bytes", "file_bytes":
        if name == "groups":
            assert [getattr(c, f"n_{total}") for c in loaded.values()] == header["groups"][total]
        else:
            assert getattr(loaded, f"n_{total}") == header[total]
    lexcount.merge([path, loaded]).save(tmp_path / "twice.parquet")
    assert lexcount.merge([tmp_path / "twice.parquet", path]).notes == ("rows without text: 3",)


def test_figures_by_document_are_a_table_of_their_own(tmp_path):
    texts = [("x", "a b a"), ("y", "c"), ("x", ""), ("x", "b")]
    path = write_rows(tmp_path / "c.jsonl", [{"k": k, "text": text} for k, text in texts])
    out, own = tmp_path / "c.parquet", tmp_path / "documents.parquet"
    run("count", path, "--by", "k", "-o", out, "--documents", own)
    expected = [("x", 0, 3, 2), ("x", 1, 0, 0), ("x", 2, 1, 1), ("y", 0, 1, 1)]
    assert pl.read_parquet(own).select("group", "document", "tokens", "types").rows() == expected
    loaded = lexcount.load(out)["x"]
    assert loaded.document_frequencies.tolist() == [1, 2] and loaded.document_tokens is None
    with pytest.raises(lexcount.UsageError, match="documents=True"):
        loaded.save_documents(own)
    merged = lexcount.merge([loaded, lexcount.count_texts(["a"])])
    assert merged.document_frequencies is None and "document frequencies" in merged.notes[0]


def test_saved_counts_are_a_source_like_any_other(tmp_path):
    big = write_distinct_words(tmp_path / "big.txt", 600_000)
    (small := tmp_path / "small.txt").write_text("some more words")
    lexcount.count(big).save(saved := tmp_path / "big.parquet")
    assert saved.stat().st_size > 1 << 21  # past the size at which Parquet text is divided
    expected = lexcount.count([small, big, small])
    assert lexcount.count([small, saved, small]).to_arrow() == expected.to_arrow()
    assert list(lexcount.count([saved, small], by="file")) == [str(saved), str(small)]
    assert lexcount.count_and_read(saved)[1] is None
    with open(saved, "rb") as file:
        assert summary("merge", "-", "-o", tmp_path / "o.csv", stdin=file)["types"] == 600_000
    with pytest.raises(lexcount.InputError, match="counted with words"):
        lexcount.count(saved, tokenizer="characters")


def test_a_folder_s_own_saved_counts_do_not_double_it(tmp_path):
    (tmp_path / "a.txt").write_text("one two")
    lexcount.count(tmp_path).save(tmp_path / "counts.parquet")
    again = lexcount.count(tmp_path)
    assert again.n_tokens == 2 and "saved counts among text" in again.notes[0]


def test_the_merge_command(tmp_path):
    for name, text in (("1", "b a"), ("2", "c a")):
        lexcount.count_texts([text]).save(tmp_path / f"{name}.parquet")
    found = summary("merge", "2.parquet", "1.parquet", "-o", "all.parquet", cwd=tmp_path)
    assert (found["tokens"], found["documents"]) == (4, 2)
    assert rows(lexcount.load(tmp_path / "all.parquet")) == [("a", 2, 1), ("c", 1, 0), ("b", 1, 2)]
