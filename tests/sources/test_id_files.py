"""Token ids as a reading option: Megatron's files, columns of ids, and names from a tokenizer."""

import struct
import zipfile
from itertools import chain, pairwise

import lexcount
import numpy as np
import oracles
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lexcount import InputError, UsageError
from processes import run, summary
from reading import save

RNG = np.random.default_rng(0)
SENTENCES = [RNG.integers(0, 120, size).tolist() for size in RNG.integers(0, 900, 40)]
EDGES = [0, 1, 1, 5, 30, 40, 40]
DOCUMENTS = [[*chain(*SENTENCES[a:b])] for a, b in pairwise(EDGES)]
CODES = {"u1": 1, "i2": 3, "i4": 4, "i8": 5, "u2": 8}


def write_megatron(folder, dtype="u2", edges=EDGES):
    """By the layout of Megatron-LM's indexed_dataset.py."""
    lengths = np.array([*map(len, SENTENCES)], "<i4")
    starts = (np.cumsum(lengths) - lengths).astype("<i8") * np.dtype(dtype).itemsize
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, CODES[dtype], len(lengths), len(edges))
    tables = lengths.tobytes() + starts.tobytes() + np.array(edges, "<i8").tobytes()
    save(folder / "data.idx", header + tables)
    return save(folder / "data.bin", np.array([*chain(*SENTENCES)], dtype).tobytes())


@pytest.mark.parametrize("dtype", CODES)
@pytest.mark.parametrize("chunk_bytes", [4, 4000, 1 << 20])
def test_the_index_gives_the_type_and_the_documents(tmp_path, dtype, chunk_bytes):
    if chunk_bytes == 4 and dtype != "u2":
        chunk_bytes = 4 * len(DOCUMENTS[0])  # a document ends where a batch does
    path = write_megatron(tmp_path, dtype)
    with oracles.tuned(chunk_bytes=chunk_bytes):
        counts = lexcount.count(path, ids=True, documents=True)
    assert oracles.rows(counts) == oracles.table([*chain(*DOCUMENTS)])
    assert counts.document_tokens.tolist() == [*map(len, DOCUMENTS)]


def test_the_index_is_never_counted(tmp_path):
    path, total = write_megatron(tmp_path), sum(map(len, DOCUMENTS))
    save(tmp_path / "meta.json", '{"tokens": 1}')
    both = [path, path.with_suffix(".idx")]
    for sources in (tmp_path, f"{tmp_path}/data.*", both, iter(both)):
        counts = lexcount.count_ids(sources, dtype="uint16")
        assert (counts.n_tokens, counts.n_documents) == (total, len(DOCUMENTS))
    for named in both:
        with pytest.raises(InputError, match=r"Megatron's token ids, .* with `ids=True`"):
            lexcount.count(named)


def test_a_pair_that_does_not_agree_is_refused(tmp_path):
    path = write_megatron(tmp_path)
    with pytest.raises(UsageError, match="says that the ids are uint16"):
        lexcount.count(path, dtype="uint32")
    save(path, path.read_bytes()[:-2])
    with pytest.raises(InputError, match="but its index says"):
        lexcount.count(path, ids=True)
    with pytest.raises(InputError, match="index is damaged"):
        lexcount.count(write_megatron(tmp_path, edges=[0, 9, 3, 40]), ids=True)


def test_a_damaged_index_gives_all_the_ids_or_a_message(tmp_path):
    path = write_megatron(tmp_path)
    sound, rng = path.with_suffix(".idx").read_bytes(), np.random.default_rng(1)
    for trial in range(200):
        index = bytearray(sound[: rng.integers(len(sound))] if trial % 4 == 0 else sound)
        if index:
            index[rng.integers(min(len(index), 40) if trial % 3 == 0 else len(index))] ^= (
                1 << trial % 8
            )
        save(path.with_suffix(".idx"), bytes(index))
        try:
            assert lexcount.count(path, ids=True, threads=1).n_tokens == sum(map(len, DOCUMENTS))
        except InputError as error:
            assert "data." in str(error)


@pytest.mark.parametrize("kind", [pa.list_(pa.int32()), pa.large_list(pa.uint16())])
def test_a_column_of_ids(tmp_path, kind):
    rows = [*DOCUMENTS, None]
    table = pa.table({"input_ids": pa.array(rows, kind), "odd": [n % 2 for n in range(len(rows))]})
    pq.write_table(table, path := tmp_path / "a.parquet", row_group_size=3)
    counts = lexcount.count(path, ids=True, documents=True)
    assert oracles.rows(counts) == oracles.table([*chain(*DOCUMENTS)])
    groups = lexcount.count(path, ids=True, by="odd", where="odd>=0")
    assert oracles.rows(groups["1"]) == oracles.table([*chain(*DOCUMENTS[1::2])])
    with pytest.raises(InputError, match="count token ids with `ids=True`"):
        lexcount.count(path, field="input_ids")


def test_what_is_no_id_is_refused(tmp_path):
    columns = {"labels": [[5, -100]], "text": ["red"], "holes": [[1, None]], "turns": [[[1], [2]]]}
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    faults = {"labels": "-100 is not a token id", "text": "not token ids", "holes": "holds nulls"}
    for field, message in (faults | {None: "the fields are: labels"}).items():
        with pytest.raises(InputError, match=message):
            lexcount.count(path, ids=True, field=field)
    assert lexcount.count(path, ids=True, field="turns").n_tokens == 2
    with pytest.raises(InputError, match="not a file of token ids"):
        lexcount.count(save(tmp_path / "a.jsonl", "{}"), dtype="uint16")
    for options in ({"tokenizer": "words"}, {"keep_case": True}, {"encoding": "cp1252"}):
        with pytest.raises(UsageError, match="token ids"):
            lexcount.count(path, ids=True, **options)


TEXT = " ".join(RNG.choice(["The red fox", "an owl,", "ran.", "flew", "by", "中文"], 3000))


def test_a_tokenizer_names_the_ids(tmp_path):
    np.save(path := tmp_path / "a.npy", oracles.tekken(TEXT))
    of_text = lexcount.read_texts([TEXT], tokenizer="tekken")
    of_ids = lexcount.read(path, ids=True, tokenizer="tekken")
    assert of_ids.counts.most_common() == of_text.counts.most_common()
    assert of_ids.ids.tolist() == of_text.ids.tolist() and of_ids.counts.n_bytes == 0
    assert lexcount.merge([of_ids.counts, of_text.counts]).n_tokens == 2 * len(of_text)
    special = lexcount.count_ids([1, 2, 2], tokenizer="tekken")
    assert special.most_common() == [("<|special 2|>", 2), ("<|special 1|>", 1)]
    with pytest.raises(InputError, match="the id 131072, but tekken has only 131,072"):
        lexcount.count_ids([131_072], tokenizer="tekken")
    kept = lexcount.count(path, ids=True, tokenizer="tekken", checkpoint=tmp_path / "kept")
    assert kept.most_common() == of_text.counts.most_common()


@pytest.mark.parametrize("named", [[], ["-t", "tekken"]])
def test_ids_in_the_commands(tmp_path, named):
    ids = 1000 + np.random.default_rng(2).zipf(1.3, 12_000) % 50_000
    first, second = (save(tmp_path / f"{n}.bin", ids[n::2].astype("u2").tobytes()) for n in (0, 1))
    options = "--ids", "--dtype=uint16", *named
    assert summary("count", first, *options)["tokens"] == 6000
    laws = summary("laws", first, *options, "--replicas=19", "--only=zipf,heaps,taylor")
    assert laws["tokens"] == 6000
    assert "Zipf" in run("compare", first, second, *options, "--only=zipf", "--details").stdout


@pytest.mark.parametrize("sizes", [{}, {"cache_bytes": 3000, "window_bytes": 64}])
def test_small_and_large_ids_together(tmp_path, sizes):
    values = [0, 1, 7, 50_000, 2**18 - 1, 2**18, 2**32 - 1, *range(300, 900)]
    np.save(path := tmp_path / "a.npy", ids := np.random.default_rng(3).choice(values, 20_000))
    with oracles.tuned(**sizes):
        assert oracles.rows(lexcount.count(path, ids=True)) == oracles.table(ids.tolist())


def test_a_packed_pair_says_that_its_index_is_not_read(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.bin", np.arange(10, dtype="<i4").tobytes())
        archive.writestr("a.idx", b"MMIDIDX\0\0")
    with pytest.raises(lexcount.UsageError, match="put both on disk"):
        lexcount.count(path, ids=True)
    counts = lexcount.count(path, ids=True, dtype="int32")
    assert counts.n_tokens == 10 and "is one document" in counts.reading.skipped[0]
