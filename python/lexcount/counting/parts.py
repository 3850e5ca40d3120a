"""A batch divided by group."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lexcount.data.table import Ints
from lexcount.sources.batch import Batch


class Part(NamedTuple):
    """The documents of one batch that share a label."""

    label: str | None
    begins: Ints
    ends: Ints
    document_ends: Ints | None  # counted in strings; None if each string is a document
    continues: bool
    file_bytes: int
    first_document: int  # its index in the batch
    n_bytes: int
    indices: Ints | None = None  # of its documents in the batch; None: all of them

    @property
    def n_documents(self) -> int:
        """Those that end here."""
        ends = self.ends if self.document_ends is None else self.document_ends
        return len(ends) - self.continues


def parts_of(batch: Batch) -> Iterator[Part]:
    return _whole(batch) if batch.groups is None else _by_group(batch, batch.groups)


def _whole(batch: Batch) -> Iterator[Part]:
    offsets, documents, file_bytes = batch.offsets, batch.documents, batch.file_bytes
    first, last = (0, len(offsets) - 1) if documents is None else documents[[0, -1]]
    yield Part(
        batch.labels[0] if batch.labels else None,
        offsets[first:last],
        offsets[first + 1 : last + 1],
        None if documents is None else documents[1:] - first,
        batch.continues,
        file_bytes if isinstance(file_bytes, int) else int(np.sum(file_bytes)),
        0,
        int(offsets[last] - offsets[first]),
    )


def _by_group(batch: Batch, groups: Ints) -> Iterator[Part]:
    """The whole batch is put in order at once, since it may hold thousands of groups."""
    documents, file_bytes = batch.documents, batch.file_bytes
    if isinstance(file_bytes, int):
        file_bytes = [0] * len(batch.labels)
    strings = rows = np.argsort(groups, kind="stable")
    string_bounds = bounds = np.searchsorted(groups[rows], np.arange(len(batch.labels) + 1))
    document_ends = None
    if documents is not None:
        sizes = documents[rows + 1] - documents[rows]
        document_ends = np.cumsum(sizes)
        strings = np.repeat(documents[rows + 1] - document_ends, sizes) + np.arange(sizes.sum())
        string_bounds = np.append(0, document_ends)[bounds]
    begins, ends = batch.offsets[strings], batch.offsets[strings + 1]
    n_bytes = np.diff(np.append(0, np.cumsum(ends - begins))[string_bounds]).tolist()
    spans = zip(pairwise(bounds.tolist()), pairwise(string_bounds.tolist()), strict=True)
    for group, ((first, last), (start, stop)) in enumerate(spans):
        if first < last:
            yield Part(
                batch.labels[group],
                begins[start:stop],
                ends[start:stop],
                None if document_ends is None else document_ends[first:last] - start,
                batch.continues and bool(groups[-1] == group),
                file_bytes[group],
                int(rows[first]),
                n_bytes[group],
                rows[first:last],
            )
