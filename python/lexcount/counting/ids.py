"""Token ids that are given as they are, and not as text."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lexcount import _core
from lexcount.data.counts import Counts
from lexcount.data.table import FrequencyTable, Strings
from lexcount.data.text import rank_order
from lexcount.parallel import for_each
from lexcount.sources.batch import Batch, FindCut, Job, ready
from lexcount.sources.formats.ids import Ids, id_blocks
from lexcount.tokenizers.ids import IDS

_MOST_ROWS = 1 << 19  # with a block of ids, these fit in a thread's share of any cap on memory
_BLOCK_IDS = 1 << 21


def count_dense(ids: Any, threads: int) -> Counts | None:
    """An array of small ids in memory needs no hash table. None unless `ids` is one."""
    if type(ids) is not np.ndarray or ids.dtype.kind not in "iu" or not ids.flags.c_contiguous:
        return None
    if ids.ndim not in (1, 2) or not ids.size:
        return None
    flat = ids.ravel()
    highest = int(np.bitwise_or.reduce(flat))  # a bound in one pass, and negative if any id is
    if not 0 <= highest < min(_MOST_ROWS, 16 * len(flat)):
        return None
    frequencies, first = np.zeros(highest + 1, np.int64), np.full(highest + 1, len(flat))
    lock = threading.Lock()

    def add(start: int) -> None:
        block = flat[start : start + _BLOCK_IDS].astype(np.uint32, copy=False)
        counts, positions = _core.tally_codes(block, highest + 1)
        positions += start + len(flat) * (counts == 0)
        with lock:
            np.add(frequencies, counts, out=frequencies)
            np.minimum(first, positions, out=first)

    for_each(add, range(0, len(flat), _BLOCK_IDS), threads)
    order = rank_order(frequencies, first, len(flat))
    table = FrequencyTable(frequencies[order], first[order], Strings.empty(len(order)), order)
    for column in (table.frequencies, table.first_positions, order):
        column.flags.writeable = False
    return Counts(table, IDS.info, len(flat), len(ids) if ids.ndim == 2 else 1)


@dataclass(frozen=True)
class IdStream:
    ids: Any
    dtype: DTypeLike | None
    size = None

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        block_ids = max(chunk_bytes // 4, 1)
        blocks: list[Ids] = []
        held = 0
        for block, ends_document in id_blocks(self.ids, self.dtype, block_ids):
            blocks.append(block)
            held += block.size + 4 * len(
                _lengths(block)
            )  # so that empty documents fill a batch too
            if held >= block_ids or not ends_document:
                yield ready(_batch(blocks, not ends_document))
                blocks, held = [], 0
        if blocks:
            yield ready(_batch(blocks, False))


def _lengths(block: Ids) -> list[int]:
    """Of the block's documents."""
    return [len(block)] if block.ndim == 1 else [block.shape[1]] * len(block)


def _batch(blocks: list[Ids], continues: bool) -> Batch:
    ids = blocks[0].ravel() if len(blocks) == 1 else np.concatenate(blocks, axis=None)
    offsets = 4 * np.cumsum([0, *chain.from_iterable(map(_lengths, blocks))])
    return Batch(ids.view(np.uint8), offsets, continues=continues)
