"""A batch divided by group."""

from collections.abc import Iterator, Sequence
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


class Parts:
    """A batch divided by group, as columns, since it may hold thousands of groups.

    Part i has the strings from `string_bounds[i]` to below `string_bounds[i + 1]`.
    """

    def __init__(self, batch: Batch) -> None:
        documents, groups = batch.documents, batch.groups
        assert groups is not None
        strings = self._rows = np.argsort(groups, kind="stable")
        sizes = np.bincount(groups, minlength=len(batch.labels))
        present = np.flatnonzero(sizes)
        self.labels: Sequence[str] = batch.labels
        if len(present) < len(sizes):
            self.labels = [batch.labels[group] for group in present.tolist()]
        self.string_bounds = self._bounds = np.append(0, np.cumsum(sizes[present]))
        self._document_ends = None
        if documents is not None:
            lengths = documents[strings + 1] - documents[strings]
            self._document_ends = ends = np.cumsum(lengths)
            strings = np.repeat(documents[strings + 1] - ends, lengths) + np.arange(lengths.sum())
            self.string_bounds = np.append(0, ends)[self._bounds]
        self.begins, self.ends = batch.offsets[strings], batch.offsets[strings + 1]
        self.first_documents = self._rows[self._bounds[:-1]]
        self._continue = present == (groups[-1] if batch.continues else -1)
        self.n_documents = sizes[present] - self._continue
        self.n_bytes = np.diff(np.append(0, np.cumsum(self.ends - self.begins))[self.string_bounds])
        self.file_bytes = np.zeros(len(present), np.int64)
        if not isinstance(batch.file_bytes, int):
            self.file_bytes += np.array(batch.file_bytes, np.int64)[present]

    def __iter__(self) -> Iterator[Part]:
        spans = pairwise(self._bounds.tolist()), pairwise(self.string_bounds.tolist())
        columns = self._continue, self.file_bytes, self.first_documents, self.n_bytes
        ends = self._document_ends
        for label, (first, last), (start, stop), *figures in zip(
            self.labels, *spans, *(column.tolist() for column in columns), strict=True
        ):
            own_ends = None if ends is None else ends[first:last] - start
            strings = self.begins[start:stop], self.ends[start:stop], own_ends
            yield Part._make((label, *strings, *figures, self._rows[first:last]))


def parts_of(batch: Batch) -> Iterator[Part]:
    return _whole(batch) if batch.groups is None else iter(Parts(batch))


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
