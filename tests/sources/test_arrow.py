import datetime
import gzip
import io
import pickle
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from lexcount import InputError, UsageError
from lexcount.sources import ReadOptions, plan, plan_texts, split
from reading import drain, read, save

VALUES = ["one\r\n", None, "", "\ufeffкот и 猫, longer than a view holds", "one\r\n", None] * 20
TEXTS = [value for value in VALUES if value is not None]
PLAIN = pa.array(VALUES)
LAYOUTS = {
    **{str(t): PLAIN.cast(t) for t in (pa.string(), pa.large_string(), pa.string_view())},
    **{str(t): PLAIN.cast(t) for t in (pa.binary(), pa.large_binary(), pa.binary_view())},
    "dictionary": PLAIN.dictionary_encode(),
    "dictionary of views": PLAIN.dictionary_encode().cast(
        pa.dictionary(pa.int8(), pa.string_view())
    ),
    "null in a dictionary": PLAIN.dictionary_encode("encode"),
    "extension": pa.ExtensionArray.from_storage(pa.json_(), PLAIN),
    "runs": pc.run_end_encode(PLAIN),
}
CHATS = [
    [{"content": "a"}, {"content": None}, None, {"content": "b"}],
    None,
    [],
    [{"content": "c"}],
]


def texts_of(texts, chunk_bytes=1 << 20, **options):
    return drain(plan_texts(texts, ReadOptions(**options)).streams, chunk_bytes)


def parquet(path, columns, **settings):
    pq.write_table(pa.table(columns), path, **settings)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("chunk_bytes", [1, 100, 1 << 20])
def test_every_layout_of_strings(tmp_path, layout, chunk_bytes):
    array = LAYOUTS[layout]
    result = texts_of(array, chunk_bytes)
    assert (result.texts, result.tallies) == (TEXTS, {"rows without text": 40})
    assert texts_of(pa.chunked_array([array[3:9], array[:0], array[9:]])).texts == TEXTS[2:]
    for write in (pa.ipc.new_file, pa.ipc.new_stream):
        with write(tmp_path / "a.arrow", pa.schema({"text": array.type})) as writer:
            writer.write_table(pa.table({"text": array}))
        assert read(tmp_path / "a.arrow", chunk_bytes).texts == TEXTS
    if layout not in ("runs", "null in a dictionary", "dictionary of views"):  # not in Parquet
        assert read(parquet(tmp_path / "a.parquet", {"text": array}), chunk_bytes).texts == TEXTS


@pytest.mark.parametrize("lists", [pa.list_, pa.large_list, pa.list_view, pa.large_list_view])
def test_lists(tmp_path, lists):
    chats = pa.array(CHATS, lists(pa.struct({"content": pa.string()})))
    columns = {"messages": chats, "meta": [{"n": n} for n in range(4)]}
    options = {"field": "messages.content", "by": "meta.n"}
    in_memory = texts_of(pa.table(columns), 1, **options)
    for result in (in_memory, read(parquet(tmp_path / "a.parquet", columns), **options)):
        assert (result.rows, result.labels) == ([["a", "b"], ["c"]], ["0", "3"])
        assert result.tallies == {"rows without text": 2}


def test_lists_of_lists():
    assert texts_of(pa.array([[["a"], None, ["b", "c"]], [[]], [["d"]]])).rows == [[*"abc"], ["d"]]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (pa.array(["en", None, ""], pa.string_view()), ["en", "(none)", "(none)"]),
        (pa.array(["b", "a", "b"]).dictionary_encode(), ["b", "a", "b"]),
        ([True, False, None], ["true", "false", "(none)"]),
        ([None] * 3, ["(none)"] * 3),
        ([datetime.date(2024, 1, 2)] * 3, ["2024-01-02"] * 3),
    ],
)
def test_labels(values, labels):
    assert texts_of(pa.table({"text": [*"abc"], "g": values}), by="g").labels == labels


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip", "brotli", "lz4"])
def test_row_groups_are_shards(tmp_path, compression):
    texts = [f"row {number}" for number in range(1000)]
    path = parquet(
        tmp_path / "a.parquet", {"text": texts}, row_group_size=77, compression=compression
    )
    shards = pickle.loads(pickle.dumps(split(plan(path).streams, 1)))
    result = drain(shards, 200)
    assert (len(shards), result.texts) == (13, texts)
    assert result.file_bytes == sum(shard.size for shard in shards) == path.stat().st_size


def test_parquet_that_cannot_seek(tmp_path, monkeypatch):
    data = parquet(tmp_path / "a.parquet", {"text": VALUES}).read_bytes()
    assert read(save(tmp_path / "no-suffix", data)).texts == TEXTS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert (
        read("-").texts == read(save(tmp_path / "a.parquet.gz", gzip.compress(data))).texts == TEXTS
    )


def test_repeated_values_make_no_huge_batch(tmp_path):
    array = pa.DictionaryArray.from_arrays([0] * 3000, ["word " * 200])
    path = parquet(tmp_path / "a.parquet", {"text": array.dictionary_decode()})
    assert min(read(path, 30_000).batches, texts_of(array, 30_000).batches) >= 90


def test_bad_parquet(tmp_path):
    path = parquet(tmp_path / "a.parquet", {"id": [1], "meta": [{"url": "u"}]})
    with pytest.raises(InputError, match=r"'text'.*id, meta\.url"):
        read(path)
    with pytest.raises(InputError, match="'id' holds int64, not text"):
        read(path, field="id")
    data = parquet(path, {"text": [*map(str, range(999))]}, write_page_checksum=True).read_bytes()
    for damaged in (b"", data[:-9], data[:500] + b"x" + data[501:], data[:900] + data[-600:]):
        with pytest.raises(InputError, match=r"a\.parquet: not a readable Parquet"):
            read(save(path, damaged))
    assert (
        read(parquet(path, {"text": pa.array([], pa.string())})).file_bytes == path.stat().st_size
    )


def test_any_damaged_byte_of_a_footer_is_survived(tmp_path):
    data = parquet(path := tmp_path / "a.parquet", {"text": TEXTS}, store_schema=False).read_bytes()
    refused = 0
    for at in range(len(data) - 8 - pq.read_metadata(path).serialized_size, len(data)):
        try:
            read(save(path, data[:at] + b"\0" + data[at + 1 :]))
        except InputError:
            refused += 1
    assert refused > 20


def test_invalid_utf8_in_a_column(tmp_path):
    path = parquet(tmp_path / "a.parquet", {"text": [b"a", None, b"b\xc3", b"\xa9c"]})
    with pytest.raises(InputError, match="row 3 is not valid UTF-8"):
        read(path)
    result = read(path, errors="replace")
    assert result.texts == ["a", "b\ufffd", "\ufffdc"]
    assert result.tallies["invalid characters replaced"] == 2


@pytest.mark.parametrize("dtype", [object, "str", "string[python]", "category"])
def test_pandas(dtype):
    pandas = pytest.importorskip("pandas")
    series = pandas.Series(VALUES, index=range(len(VALUES), 0, -1), dtype=dtype)
    frame = pandas.DataFrame({"text": series, "mixed": [1, "a"] * 60, 3: 0})
    assert texts_of(series).texts == texts_of(frame).texts == TEXTS
    assert texts_of(frame, by="3").labels == ["0"] * len(TEXTS)
    with pytest.raises(InputError, match="text, mixed, 3"):
        texts_of(frame, field="body")


def test_polars():
    polars = pytest.importorskip("polars")
    series = polars.Series("text", VALUES)
    for texts in (series, series.to_frame(), series.cast(polars.Categorical)):
        assert texts_of(texts, 100).texts == TEXTS


def test_hugging_face_datasets():
    datasets = pytest.importorskip("datasets")
    rows = {"text": [*"abcd"], "meta": [{"title": title} for title in "wxyz"]}
    chosen = datasets.Dataset.from_dict(rows).select([3, 0, 2])
    lazy = chosen.to_iterable_dataset()
    for texts in (chosen, chosen["text"], lazy, lazy["text"]):
        assert texts_of(texts).texts == [*"dac"]
    assert texts_of(chosen["meta"]["title"]).texts == [*"zwy"]
    assert texts_of(lazy.map(lambda row: {"text": row["text"] * 2})).texts == ["dd", "aa", "cc"]
    with pytest.raises(UsageError, match="DatasetDict"):
        texts_of(datasets.DatasetDict(train=chosen))


@pytest.mark.parametrize("chunk_bytes", [1, 50, 1 << 20])
def test_iterables(chunk_bytes):
    for texts in (VALUES, iter(VALUES), np.array(VALUES, object), np.array(TEXTS)):
        assert texts_of(texts, chunk_bytes).texts == TEXTS
    assert texts_of("one string", chunk_bytes).texts == ["one string"]
    assert texts_of([], chunk_bytes).texts == []


def test_a_long_string_is_shared_out():
    result = texts_of(["a", "слово, " * 50_000, "b"], 10_000)
    assert result.texts == ["a", "слово, " * 50_000, "b"]
    assert result.batches > 50


@pytest.mark.parametrize("chunk_bytes", [1, 1 << 20])
def test_lone_surrogates(chunk_bytes):
    with pytest.raises(InputError, match="text 1 holds a lone surrogate"):
        texts_of(["a", "b \udc80"], chunk_bytes)
    result = texts_of(["a", "b \udc80"], chunk_bytes, errors="replace")
    assert (result.texts, result.tallies.total()) == (["a", "b \ufffd"], 1)


@pytest.mark.parametrize("texts", [5, b"bytes", [b"bytes"], ["a", 5], {"key": "value"}])
def test_not_texts(texts):
    with pytest.raises(UsageError):
        texts_of(texts)


def test_odd_columns_that_are_not_counted():
    import pandas
    import polars

    odd = [object(), 1, "a"]
    frame = pandas.DataFrame({"text": ["a", pandas.NA, "b"], "odd": odd, "g": [1, 2, "x"]})
    assert texts_of(frame).texts == texts_of(frame["text"].tolist()).texts == ["a", "b"]
    assert texts_of(frame, by="g").labels == ["1", "x"]
    with pytest.raises(InputError, match="row 1: 'odd' holds an object, not text"):
        texts_of(frame, field="odd")
    columns = {"text": [*"abc"], "odd": polars.Series(odd, dtype=polars.Object)}
    frame = polars.DataFrame(columns).with_columns(wide=polars.lit(1, polars.Int128))
    assert texts_of(frame).texts == texts_of(frame.lazy()).texts == [*"abc"]
    twice = pa.Table.from_arrays([pa.array(["a"])] * 3, ["n", "text", "n"])
    assert texts_of(twice).texts == ["a"]


def test_nan_is_no_value():
    table = pa.table({"text": [*"abc"], "score": [float("nan"), 2.0, None]})
    assert texts_of(table, by="score").labels == ["(none)", "2", "(none)"]


def test_datasets_give_what_iterating_them_gives(tmp_path):
    datasets = pytest.importorskip("datasets")
    plain = datasets.Dataset.from_dict({"body": ["red", "fox"], "n": [1, 2]})
    changed = plain.with_transform(lambda rows: rows | {"text": [b.upper() for b in rows["body"]]})
    assert texts_of(changed).texts == ["RED", "FOX"]
    assert texts_of(changed, where="n>1").texts == ["FOX"]
    shouting = plain.with_transform(lambda rows: {"body": [b.upper() for b in rows["body"]]})
    assert texts_of(shouting["body"]).texts == ["RED", "FOX"]
    rows = {
        "text": ["a\nb", "猫"],
        "m": [[{"c": "x"}, {"c": [{"type": "text", "text": "y"}]}], None],
    }
    features = datasets.Features({"text": datasets.Json(), "m": datasets.List(datasets.Json())})
    stored = datasets.Dataset.from_dict(rows, features=features)
    assert texts_of(stored).texts == texts_of(stored["text"]).texts == [r["text"] for r in stored]
    stored.to_parquet(tmp_path / "a.parquet")
    assert texts_of(stored, field="m.c").rows == [["x", "y"]]
    assert read(tmp_path / "a.parquet", field="m.c").rows == [["x", "y"]]
    with pytest.raises(InputError, match=r"'m\.d'.*m\.c"):
        read(tmp_path / "a.parquet", field="m.d")


def test_maps():
    meta = pa.array([[("lang", "en")], []], pa.map_(pa.string(), pa.string()))
    assert texts_of(pa.table({"text": [*"ab"], "m": meta}), by="m.lang").labels == ["en", "(none)"]


@pytest.mark.parametrize("options", [{"field": "body"}, {"by": "lang"}, {"where": "lang=en"}])
def test_strings_have_no_fields(options):
    for texts in (["a"], pa.array(["a"])):
        with pytest.raises((UsageError, InputError), match=r"field '(body|lang)'"):
            texts_of(texts, **options)
