"""Putting passages in the random order that follows their content, and choosing blocks by it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.passages import Keys, Passages, Spans, mixed
from lexcount.data.table import Ints

_ROWS_AT_ONCE = 1 << 17


class ContentKeys:
    """Collects each passage's hash, before there is any order but the one given."""

    key = None

    def __init__(self, type_hashes: NDArray[np.uint32]) -> None:
        self._type_hashes = type_hashes
        self._found: dict[int, Keys] = {}

    def fresh(self) -> Self:
        return type(self)(self._type_hashes)

    def add(self, batch: Passages) -> None:
        keys = _core.content_keys(batch.ranks, batch.offsets, self._type_hashes)
        self._found[int(batch.positions[0])] = keys

    def merge(self, other: Self) -> None:
        self._found |= other._found

    def take_keys(self, n_passages: int) -> Keys:
        keys, done = np.empty(n_passages, np.uint64), 0
        for start in sorted(self._found):
            own = self._found.pop(start)
            keys[done : (done := done + len(own))] = own
        return keys


def stretches(n_rows: int) -> Iterator[slice]:
    """A corpus may have a hundred million documents, so work on them makes no whole copies."""
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, n_rows or 1, _ROWS_AT_ONCE))


def laid_out(lengths: Ints, order: Ints) -> Ints:
    """Where each item begins, if they lie end to end in this order."""
    positions, done = np.empty(len(lengths), np.int64), 0
    for rows in stretches(len(order)):
        own = lengths[order[rows]]
        positions[order[rows]] = done + np.cumsum(own) - own
        done += int(own.sum())
    return positions


def in_random_order(keys: Keys, seed: int) -> tuple[Keys, Ints]:
    """The seeded keys and their order. Each copy of a document gets a key of its own."""
    row_bits = np.uint64(len(keys).bit_length())
    row_mask, packed = (np.uint64(1) << row_bits) - np.uint64(1), np.empty_like(keys)

    def sort() -> None:  # several times as fast as argsort, and in place
        for rows in stretches(len(keys)):
            numbers = np.arange(*rows.indices(len(keys)), dtype=np.uint64)
            packed[rows] = keys[rows] & ~row_mask | numbers
        packed.sort()

    for rows in stretches(len(keys)):
        keys[rows] = mixed(keys[rows], seed % (1 << 63))
    sort()
    for rows in stretches(len(keys)):
        own = packed[rows]
        nth_copy = np.arange(*rows.indices(len(keys))) - np.searchsorted(packed, own & ~row_mask)
        keys[own & row_mask] = mixed(keys[own & row_mask], nth_copy)
    sort()
    packed &= row_mask
    return keys, packed.view(np.int64)


def chosen_parts(
    spans: Spans, most_tokens: int, wanted: Callable[[Spans], NDArray[np.bool_]]
) -> tuple[Spans, Ints]:
    """Those of the spans' equal parts that are wanted, and the span of each."""
    columns: list[list[NDArray[Any]]] = [[] for _ in range(len(spans) + 1)]
    for rows in stretches(len(spans.starts)):
        parts, parent = spans.take(rows).divided(most_tokens)
        kept = np.flatnonzero(wanted(parts))
        for column, values in zip(columns, (*parts, parent + rows.start), strict=True):
            column.append(values[kept])
    *found, parent = (np.concatenate(columns.pop(0)) for _ in range(len(columns)))
    return Spans(*found), parent


def lowest_blocks(passages: Spans, block_tokens: int, n_tokens: int) -> tuple[Spans, Ints]:
    """The blocks up to some key, enough to hold `n_tokens`, and the passage of each."""
    share = 1.25 * n_tokens / int(passages.lengths.sum())
    while True:
        highest = np.uint64(min(int(share * 2**64), 2**64 - 1))
        blocks, parent = chosen_parts(passages, block_tokens, partial(_keys_up_to, highest))
        if blocks.lengths.sum() >= n_tokens:
            return blocks, parent
        share *= 2


def _keys_up_to(highest: np.uint64, spans: Spans) -> NDArray[np.bool_]:
    return spans.keys <= highest
