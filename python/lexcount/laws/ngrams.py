"""Numbering the distinct pairs of two sequences: the step from n-grams to (n + 1)-grams."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]


def number_pairs(left: Codes, right: Codes) -> tuple[Codes, Codes]:
    """(the number of each pair in sorted order, how often each distinct pair occurs).

    This is `np.unique` on pairs, and several times faster than its `return_inverse`.
    """
    size, width = len(left), int(right.max()) + 1
    n_keys, position_bits = (int(left.max()) + 1) * width, size.bit_length()
    keys = np.multiply(left, width, dtype=np.uint64)
    keys += right
    if n_keys <= 2 * size:
        cells = keys.view(np.int64)
        counts = np.bincount(cells)
        seen = counts > 0
        return (np.cumsum(seen, dtype=np.uint32) - 1)[cells], counts[seen].astype(np.uint32)
    if n_keys.bit_length() + position_bits <= 64:
        # With positions in the keys' low bits, a plain sort does the work of a slower argsort.
        keys <<= position_bits
        keys |= np.arange(size, dtype=np.uint32)
        keys.sort()
        order = (keys & ((1 << position_bits) - 1)).view(np.int64)
        keys >>= position_bits
    else:
        order = np.argsort(keys)
        keys.sort()
    begins = np.append(True, keys[1:] != keys[:-1])
    del keys
    codes = np.empty(size, np.uint32)
    codes[order] = np.cumsum(begins, dtype=np.uint32) - 1
    return codes, np.diff(np.flatnonzero(begins), append=size).astype(np.uint32)
