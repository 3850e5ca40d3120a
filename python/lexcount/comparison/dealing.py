"""The null model of a comparison: cut both texts into blocks, and deal the blocks out afresh.

Whole blocks move, so a word that comes in bursts is as bursty in a dealt text as in a real one.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_array, csr_array

from lexcount.comparison.vocabulary import JointVocabulary
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.stats.blocks import block_edges
from lexcount.stats.estimates import Floats
from lexcount.stats.replicas import generator

DEALS = 499
_BLOCKS = 24  # in the shorter text: few, so that a block outlasts a topic
_FEWEST_BLOCKS = 8
_MOST_BLOCKS = 1000
_FEWEST_TOKENS = 100
_TYPES_AT_ONCE = 256  # their counts under every deal stay in the processor's cache


class Deals:
    """Row 0 of `hands` marks the first text's own blocks; each other row is a random deal."""

    def __init__(self, texts: tuple[Text, Text], joint: JointVocabulary, seed: int) -> None:
        shorter, longer = sorted(map(len, texts))
        if shorter < _FEWEST_TOKENS:
            raise UnsupportedError(f"a test needs {_FEWEST_TOKENS} tokens in each text")
        self.block_tokens = round(max(shorter / _BLOCKS, longer / _MOST_BLOCKS))
        n_blocks = [round(len(text) / self.block_tokens) for text in texts]
        if min(n_blocks) < _FEWEST_BLOCKS:
            raise UnsupportedError("the texts differ too much in length for a test")
        blocks = [
            np.unique(text.ranks[start:stop], return_counts=True)
            for text, n in zip(texts, n_blocks, strict=True)
            for start, stop in np.lib.stride_tricks.sliding_window_view(
                block_edges(len(text), n), 2
            )
        ]
        sides = np.repeat([0, 1], n_blocks)
        columns = [joint.rows[side][ranks] for side, (ranks, _) in zip(sides, blocks, strict=True)]
        starts = np.cumsum([0, *map(len, columns)])
        counts = np.concatenate([counts for _, counts in blocks]).astype(float)
        by_block = csr_array((counts, np.concatenate(columns), starts), (len(sides), len(joint)))
        self.counts: csc_array = by_block.tocsc()
        self.sizes: Floats = by_block.sum(axis=1)
        self.hands: Floats = np.tile(1.0 - sides, (DEALS + 1, 1))
        self.hands[1:] = generator(seed, "deals").permuted(self.hands[1:], axis=1)

    def by_block(self, types: Ints) -> Iterator[Floats]:
        """The counts of `types`, a row a block, a few types at a time."""
        chosen = self.counts[:, types]
        for start in range(0, len(types), _TYPES_AT_ONCE):
            yield chosen[:, start : start + _TYPES_AT_ONCE].toarray()
