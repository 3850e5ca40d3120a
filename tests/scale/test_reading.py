"""`read`, `count_and_read` and `count_ids`."""

import lexcount
import numpy as np
import oracles
import pytest
from oracles import rows, table, tuned
from processes import summary
from sameness import chat_rows, facts, prose, write_rows


def words_of(text):
    types = text.counts.types()
    return [types[rank] for rank in text.ranks.tolist()]


@pytest.mark.parametrize("limit", [1, 2, 777, 5000, None, 10**9])
@pytest.mark.parametrize("chunk_bytes", [500, 1 << 20])
def test_a_limit_keeps_the_first_tokens_of_each_group(tmp_path, limit, chunk_bytes):
    chat = chat_rows(2, 200)
    path = write_rows(tmp_path / "chat.jsonl", chat)
    options = {"field": "parts", "threads": 3}
    with tuned(chunk_bytes=chunk_bytes):
        pairs = lexcount.count_and_read(path, by="lang", limit=limit, **options)
        pairs[None] = lexcount.count(path, **options), lexcount.read(path, limit=limit, **options)
    for label, (counts, text) in pairs.items():
        documents = [
            oracles.words(" ".join(r["parts"])) for r in chat if label in (None, r["lang"])
        ]
        tokens = [token for document in documents for token in document]
        assert rows(counts) == table(tokens)
        assert words_of(text) == tokens[:limit]
        assert rows(text.counts) == table(tokens[:limit])
        ends = np.minimum(np.cumsum([0, *map(len, documents)]), len(text))
        assert text.document_offsets.tolist() == ends[: len(text.document_offsets)].tolist()
        assert text.document_offsets[-1] == len(text)


def test_reading_stops_at_the_limit():
    def endless():
        while True:
            yield "round and round"

    assert words_of(lexcount.read_texts(endless(), limit=4)) == ["round", "and", "round", "round"]


def test_model_ids_come_compact_and_in_order(tmp_path):
    (path := tmp_path / "a.txt").write_text(text := prose(0, 3000), "utf-8")
    with tuned(chunk_bytes=900):
        read = lexcount.read(path, tokenizer="tekken")
    assert read.ids.dtype == np.uint32 and read.ids.tolist() == oracles.tekken(text)
    assert (read.document_offsets.tolist(), read.excerpt) == ([0, len(read)], text)


def test_nothing_to_read(tmp_path):
    (path := tmp_path / "empty.txt").write_text("")
    assert len(lexcount.read(path)) == len(lexcount.read_texts([], limit=5)) == 0


@pytest.mark.parametrize("limit", [0, -1, "10", float("nan")])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(lexcount.UsageError, match="limit"):
        lexcount.read_texts(["a"], limit=limit)


@pytest.mark.parametrize("chunk_bytes", [64, 1 << 20])
def test_ids_by_row(chunk_bytes):
    rng = np.random.default_rng(0)
    documents = [(rng.zipf(1.3, n) % 2**32).tolist() for n in (0, 50, 1, 0, 400, 16, 0)]
    documents[1] += [0, 2**32 - 1]
    with tuned(chunk_bytes=chunk_bytes):
        counts = lexcount.count_ids([np.array(d, np.int64) for d in documents], documents=True)
    assert rows(counts) == table([token for document in documents for token in document])
    assert counts.document_types.tolist() == [len(set(document)) for document in documents]
    assert counts[2**32 - 1] == 1


def test_ids_from_files_save_and_merge(tmp_path):
    ids = np.random.default_rng(1).zipf(1.2, 9000).astype(np.uint16)
    ids.tofile(tmp_path / "ids.bin")
    summary("count", tmp_path / "ids.bin", "--dtype", "uint16", "-o", tmp_path / "c.parquet")
    assert rows(lexcount.load(tmp_path / "c.parquet")) == table(ids.tolist())
    halves = [lexcount.count_ids(half) for half in np.split(ids, 2)]
    assert facts(lexcount.merge(halves)) == facts(lexcount.count_ids(ids.reshape(2, -1)))


def test_merged_counts_pass_2_to_the_32(tmp_path):
    counts = lexcount.count_texts(["a"] * 3 + ["b"])
    for _ in range(32):
        counts = lexcount.merge([counts, counts])
    lexcount.merge([counts, lexcount.count_texts(["c"])]).save(tmp_path / "c.parquet")
    loaded = lexcount.load(tmp_path / "c.parquet")
    assert rows(loaded) == [("a", 3 << 32, 0), ("b", 1 << 32, 3), ("c", 1, 4 << 32)]
    assert loaded.growth([4 << 32, (4 << 32) + 1])[1].tolist() == [2, 3]


@pytest.mark.slow
def test_one_thread_counts_past_2_to_the_32_of_one_type():
    n = 2**32 + 5
    counts = lexcount.count_ids([np.broadcast_to(np.uint32(7), n), [9]], threads=1, documents=True)
    assert rows(counts) == [(7, n, 0), (9, 1, n)]
    assert counts.document_tokens.tolist() == [n, 1]
