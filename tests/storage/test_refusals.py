"""What is not saved counts, or must not be merged, is refused with the reason."""

import json
import pickle
import random

import lexcount
import pyarrow as pa
import pytest
from processes import run
from pyarrow import parquet
from sameness import facts, prose


@pytest.fixture
def saved(tmp_path):
    lexcount.count_texts([prose(0, 500)]).save(tmp_path / "c.parquet")
    return tmp_path / "c.parquet"


def rewrite(path, edit=lambda table: table, **changes):
    table = parquet.read_table(path)
    header = json.loads(table.schema.metadata[b"lexcount"]) | changes
    parquet.write_table(edit(table).replace_schema_metadata({"lexcount": json.dumps(header)}), path)


@pytest.mark.parametrize("kept", [0, 3, 4, 100, -1, -8])
def test_truncated(saved, kept):
    saved.write_bytes(saved.read_bytes()[:kept])
    with pytest.raises(lexcount.InputError, match=r"c\.parquet.*truncated"):
        lexcount.load(saved)
    if kept not in (0, 3):
        with pytest.raises(lexcount.InputError, match="truncated"):
            lexcount.count(saved)


def test_foreign(saved):
    parquet.write_table(pa.table({"type": ["a"], "count": [1], "first_position": [0]}), saved)
    assert "foreign" in run("merge", saved, "-o", saved.with_name("o.csv"), status=1).stderr


def test_loading_runs_no_code(saved):
    class Trap:
        def __reduce__(self):
            return open, (str(saved.with_name("ran")), "w")

    saved.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(lexcount.InputError, match="foreign"):
        lexcount.load(saved)
    assert not saved.with_name("ran").exists()


def test_newer(saved):
    rewrite(saved, format_version=3, tokenizer="as yet unknown")
    for read in (lexcount.load, lexcount.count, lexcount.merge):
        with pytest.raises(lexcount.InputError, match="version 3, written by a newer"):
            read(saved)


@pytest.mark.parametrize(
    "change",
    [
        {"edit": lambda table: table.slice(1)},
        {"edit": lambda table: table.sort_by("type")},
        {"edit": lambda table: table.drop_columns("first_position")},
        {"edit": lambda table: table.set_column(1, "count", table["count"].cast(pa.float64()))},
        {"edit": lambda table: table.set_column(0, "type", table["count"])},
        {"edit": lambda table: table.set_column(0, "type", pa.nulls(len(table), pa.string()))},
        {"tokens": 501},
        {"tokens": "500"},
        {"tokenizer": {}},
        {"groups": []},
        {"format_version": None},
    ],
)
def test_altered(saved, change):
    rewrite(saved, **change)
    for read in (lexcount.load, lexcount.merge):
        with pytest.raises(lexcount.InputError, match="damaged or altered"):
            read(saved)


@pytest.mark.parametrize(
    ("counts", "firsts", "fault"),
    [
        ([1, 2, 1, 2, 1], [2, 0, 3, 0, 2], "rank order"),
        ([2, 1, 1, 2, 1], [0, 3, 2, 0, 2], "rank order"),
        ([2, 1, 1, 2, 1], [0, 2, 2, 0, 2], "rank order"),
        ([2, 1, 1, 3, 0], [0, 2, 3, 0, 2], "rank order"),
        ([2, 1, 1, 2, 1], [-1, 2, 3, 0, 2], "outside the text"),
        ([2, 1, 1, 2, 1], [0, 2, 3, 0, 3], "outside the text"),
        ([3, 1, 1, 1, 1], [0, 2, 3, 0, 2], "do not add up"),
        ([2, 1, 1, 1, 1], [0, 2, 3, 0, 2], "do not add up"),
        ([2**63 - 1, 2**63 - 1, 6, 2, 1], [0, 2, 3, 0, 2], "do not add up"),  # 4 if it wraps
    ],
)
def test_each_groups_rows_are_checked(tmp_path, counts, firsts, fault):
    rows = [
        {"g": g, "text": text} for g, text in zip("wxyz", ["", "a a b c", "", "d d e"], strict=True)
    ]
    lexcount.count_texts(rows, by="g").save(saved := tmp_path / "groups.parquet")
    assert [c.n_tokens for c in lexcount.load(saved).values()] == [0, 4, 0, 3]

    def edit(table):
        table = table.set_column(2, "count", pa.array(counts))
        return table.set_column(3, "first_position", pa.array(firsts))

    rewrite(saved, edit=edit)
    with pytest.raises(lexcount.InputError, match=fault):
        lexcount.load(saved)


def test_a_file_that_another_tool_only_rewrote_loads(saved):
    before = facts(lexcount.load(saved))
    rewrite(saved, added_later="ignored")
    assert facts(lexcount.load(saved)) == before


def test_a_flipped_bit_never_gives_other_rows(saved):
    whole, rng, expected = saved.read_bytes(), random.Random(0), facts(lexcount.load(saved))["rows"]
    refused = 0
    for _ in range(300):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        saved.write_bytes(data)
        try:
            assert facts(lexcount.load(saved))["rows"] == expected
        except lexcount.InputError:
            refused += 1
    assert refused > 150


@pytest.mark.parametrize("other", [{"tokenizer": "tekken"}, {"keep_case": True}])
def test_different_tokenizers_do_not_merge(saved, other):
    with pytest.raises(lexcount.InputError, match=r"different tokenizers.*c\.parquet"):
        lexcount.merge([saved, lexcount.count_texts(["a"], **other)])


def test_other_things_that_do_not_merge(saved):
    with pytest.raises(lexcount.InputError, match="by group"):
        lexcount.merge([saved, lexcount.count(saved, by="file")])
    for parts in ([], [3]):
        with pytest.raises(lexcount.UsageError):
            lexcount.merge(parts)
    for path in (saved.parent, saved.with_name("missing")):
        with pytest.raises(lexcount.InputError, match=path.name):
            lexcount.load(path)
