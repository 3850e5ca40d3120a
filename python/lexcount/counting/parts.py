"""A batch divided by group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexcount.sources.batch import Batch
from lexcount.table import Ints


class Part(NamedTuple):
    """The documents of one batch that share a label."""

    label: str | None
    begins: Ints
    ends: Ints
    document_ends: Ints | None  # counted in strings; None if each string is a document
    continues: bool
    file_bytes: int
    first_document: int  # its index in the batch

    @property
    def n_documents(self) -> int:
        """Those that end here."""
        ends = self.ends if self.document_ends is None else self.document_ends
        return len(ends) - self.continues

    @property
    def n_bytes(self) -> int:
        return int(self.ends.sum() - self.begins.sum())


def parts_of(batch: Batch) -> Iterator[Part]:
    offsets, documents = batch.offsets, batch.documents
    file_bytes = batch.file_bytes
    if batch.groups is None:
        first, last = (0, len(offsets) - 1) if documents is None else documents[[0, -1]]
        yield Part(
            batch.labels[0] if batch.labels else None,
            offsets[first:last],
            offsets[first + 1 : last + 1],
            None if documents is None else documents[1:] - first,
            batch.continues,
            file_bytes if isinstance(file_bytes, int) else int(np.sum(file_bytes)),
            0,
        )
        return

    if isinstance(file_bytes, int):
        file_bytes = _shares(file_bytes, batch)
    order = np.argsort(batch.groups, kind="stable")
    bounds = np.searchsorted(batch.groups[order], np.arange(len(batch.labels) + 1)).tolist()
    for group, label in enumerate(batch.labels):
        rows = strings = order[bounds[group] : bounds[group + 1]]
        document_ends = None
        if documents is not None:
            sizes = documents[rows + 1] - documents[rows]
            document_ends = np.cumsum(sizes)
            strings = np.repeat(documents[rows + 1] - document_ends, sizes) + np.arange(sizes.sum())
        if len(rows):
            continues = batch.continues and bool(rows[-1] == len(order) - 1)
            begins, ends = offsets[strings], offsets[strings + 1]
            yield Part(
                label, begins, ends, document_ends, continues, file_bytes[group], int(rows[0])
            )


def _shares(file_bytes: int, batch: Batch) -> list[int]:
    """Stored bytes shared out among the labels by their number of documents."""
    assert batch.groups is not None
    reached = np.cumsum(np.bincount(batch.groups, minlength=len(batch.labels)))
    return list(np.diff(reached * file_bytes // max(len(batch.groups), 1), prepend=0).tolist())
