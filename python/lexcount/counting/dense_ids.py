"""An array of small token ids needs no hash table: each id is its own row."""

import threading
from typing import Any

import numpy as np

from lexcount import _core
from lexcount.data.counts import Counts
from lexcount.data.table import FrequencyTable, Strings
from lexcount.data.text import rank_order
from lexcount.parallel import for_each
from lexcount.tokenizers.words import IDS

_MOST_ROWS = 1 << 19  # with a block of ids, these fit in a thread's share of any cap on memory
_BLOCK_IDS = 1 << 21


def count_dense(ids: Any, threads: int) -> Counts | None:
    """None unless `ids` is such an array, and in memory."""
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
