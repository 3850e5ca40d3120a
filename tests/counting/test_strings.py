"""The compiled loops over strings do what Python's own would."""

import random
from collections import Counter

import lexcount
import numpy as np
import pytest
from lexcount import Text, _core
from lexcount.data.table import BATCH_ROWS, Strings

EDGE_BYTES = b"a\x80\x8f\x90\x9f\xa0\xbd\xbf\xc0\xc2\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"


def damaged_strings():
    choices = random.Random(0).choices
    return [bytes(choices(EDGE_BYTES, k=number % 9)) for number in range(20_000)]


def test_repair_is_pythons():
    for data in damaged_strings():
        text = data.decode(errors="replace")
        replaced = len(text) - len(data.decode(errors="ignore"))
        assert _core.repair_utf8(data) == (text.encode(), replaced)


def test_lists_and_selections():
    items = damaged_strings()
    strings, rows = Strings.of(items), np.random.default_rng(0).integers(0, len(items), 5000)
    assert strings.names() == [item.decode(errors="backslashreplace") for item in items]
    assert strings.take(rows).to_list() == [items[row] for row in rows]


def test_offsets_outside_the_data_are_refused():
    with pytest.raises(IndexError):
        Strings(np.zeros(3, np.uint8), np.array([0, 4])).to_list()


def test_lookups_in_a_table_of_several_batches():
    words = ["", *map(str, range(BATCH_ROWS + 10))]
    counts = Text.from_tokens(words).counts
    for row in (0, 1, BATCH_ROWS - 1, BATCH_ROWS, len(words) - 1):
        assert counts.index(words[row]) == row
    assert "007" not in counts


@pytest.mark.parametrize("highest", [50, 1 << 40])
def test_texts_from_dense_and_sparse_ids(highest):
    rng = np.random.default_rng(0)
    ids = rng.choice(rng.integers(0, highest, 30), 500)
    counts = Text.from_ids(ids).counts
    assert [*zip(counts.ids, counts.frequencies, strict=True)] == Counter(ids).most_common()


@pytest.mark.parametrize("width", [0, 1, 7])
def test_each_row_of_an_array_is_a_document(width):
    rows = np.random.default_rng(0).integers(0, 5, (300, width))
    counts = lexcount.count_ids([rows, [1, 1], rows], documents=True)
    assert counts.document_types.tolist() == [len({*row}) for row in [*rows, [1], *rows]]


def test_given_tokens_are_kept_exactly():
    choices = random.Random(0).choices
    tokens = ["".join(choices("a\0é😀", k=k)) for k in choices([0, 1, 2, 7, 15, 16, 40], k=20_000)]
    text = Text.from_tokens(iter(tokens))
    types = text.counts.types()
    assert text.counts.most_common() == Counter(tokens).most_common()
    assert [types[rank] for rank in text.ranks] == tokens


@pytest.mark.parametrize(("shape", "dtype"), [(5_000_000, "u4"), ((70, 90), ">i8"), (9000, "u2")])
def test_an_array_of_ids_counts_as_a_stream_of_them_does(shape, dtype):
    ids = (np.random.default_rng(0).zipf(1.3, shape) % 50_000).astype(dtype)
    whole, streamed = lexcount.count_ids(ids), lexcount.count_ids(iter([ids]))
    assert whole.to_arrow() == streamed.to_arrow()
    assert vars(whole) | {"table": None} == vars(streamed) | {"table": None}
