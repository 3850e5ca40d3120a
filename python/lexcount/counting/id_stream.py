"""Token ids as a stream of batches."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lexcount.sources.batch import Batch, FindCut, Job, ready
from lexcount.sources.formats.ids import Ids, id_blocks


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
