"""`read` keeps a large input's tokens in one block, and ranks them where they lie."""

import random

import lexcount
import numpy as np
import pytest
from lexcount.counting import spool, token_block
from lexcount.storage.spill import SpillSpace


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("disorder", [0, 3, 1000])
def test_parts_in_any_order(disorder, threads):
    rng = np.random.default_rng(disorder)
    parts = [
        rng.integers(50, size=rng.choice([0, 1, 40, 900]), dtype=np.uint32) for _ in range(200)
    ]
    tables = [rng.permutation(50).astype(np.uint32) for _ in parts]
    block, starts = token_block.TokenBlock(10**6, SpillSpace(None)), np.zeros(200, np.int64)
    for number in np.argsort(np.arange(200) + disorder * rng.random(200)):
        starts[number] = block.append(parts[number])
    codes = block.seal()
    token_block.rank_in_place(codes, starts, np.array([*map(len, parts)]), tables, threads)
    expected = np.concatenate([table[part] for table, part in zip(tables, parts, strict=True)])
    assert np.array_equal(codes, expected)


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
@pytest.mark.parametrize("capacity", [10**7, 100_000], ids=["in memory", "overflowing"])
def test_the_text_is_as_without_a_block(tmp_path, monkeypatch, tokenizer, capacity):
    rng = random.Random(0)
    for number, size in enumerate([150_000, 10, 0, 250_000]):
        words = (f"w{int(rng.paretovariate(0.5))}" for _ in range(size))
        (tmp_path / f"{number}.txt").write_text(" ".join(words))
    expected = lexcount.read(tmp_path, tokenizer=tokenizer, threads=3)

    blocks = []

    def new_block(_, spill):
        blocks.append(token_block.TokenBlock(capacity, spill))
        return blocks[-1]

    monkeypatch.setattr(spool, "_WORTH_A_BLOCK", 1)
    monkeypatch.setattr(spool, "TokenBlock", new_block)
    found = lexcount.read(tmp_path, tokenizer=tokenizer, threads=3)
    assert len(blocks) == 1
    assert np.array_equal(found.ranks, expected.ranks)
    assert np.array_equal(found.document_offsets, expected.document_offsets)
    assert found.counts.most_common() == expected.counts.most_common()
