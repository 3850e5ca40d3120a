"""One row a document: its sizes, where it can be found again, and its scores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lexcount.data.scores import KINDS, UNJUDGED, Scores
from lexcount.data.table import Ints, Strings

TOKENS, TYPES, BYTES, POSITION = range(4)  # the columns of a table's figures
N_FIGURES = 4
PERCENTILES = (0, 1, 5, 25, 50, 75, 95, 99, 100)
DOCUMENTS_AT_ONCE = 1 << 14


class Files(NamedTuple):
    """The files of a source, with their rows numbered as if the files lay end to end.

    A shard that begins inside a file cannot know how many rows came before. With one numbering, a
    merge need only add the rows of the shards before. A file that is one document has one row.
    """

    names: Strings
    starts: Ints  # the position of each file's row 0
    n_rows: int

    def locate(self, positions: Ints) -> tuple[Ints, Ints]:
        """Each position's file, and its row there."""
        files = np.searchsorted(self.starts, positions, "right") - 1
        return files, positions - self.starts[files]


NO_FILES = Files(Strings.empty(0), np.zeros(0, np.int64), 0)


@dataclass(frozen=True, eq=False)
class DocumentTable:
    """The columns may be maps of files larger than memory: see `batches`."""

    figures: Ints  # a row for each document
    ids: Strings  # empty where a document has none
    score_sums: Ints | None  # a row for each document, as `Scores.of` takes them
    files: Files  # which all the groups of a count share
    release: Callable[[], None] | None = None  # gives mapped pages back to the system

    def __len__(self) -> int:
        return len(self.figures)

    def rows(self, start: int, stop: int) -> DocumentTable:
        """A view of consecutive rows."""
        return replace(
            self,
            figures=self.figures[start:stop],
            ids=Strings(self.ids.data, self.ids.offsets[start : stop + 1]),
            score_sums=None if self.score_sums is None else self.score_sums[start:stop],
        )

    def batches(self, size: int = DOCUMENTS_AT_ONCE) -> Iterator[DocumentTable]:
        """All rows, a bounded number at a time, with only the current ones resident."""
        for start in range(0, len(self), size):
            yield self if len(self) <= size else self.rows(start, start + size)
            if self.release and len(self) > size:
                self.release()


def batches_by_group(
    tables: Iterable[DocumentTable], size: int = DOCUMENTS_AT_ONCE
) -> Iterator[tuple[Ints, Ints, DocumentTable]]:
    """Large tables cut and small ones joined, after each row's table and its index there."""
    held: list[tuple[int, int, DocumentTable]] = []
    n_held = 0
    for group, table in enumerate(tables):
        for number, rows in enumerate(table.batches(size)):
            if held and (n_held + len(rows) > size or rows.files is not held[0][2].files):
                yield _joined(held)
                if rows.release:
                    rows.release()
                held, n_held = [], 0
            held.append((group, number * size, rows))
            n_held += len(rows)
    if held:
        yield _joined(held)


def _joined(held: list[tuple[int, int, DocumentTable]]) -> tuple[Ints, Ints, DocumentTable]:
    groups, firsts, tables = zip(*held, strict=True)
    sizes = [*map(len, tables)]
    indices = np.arange(sum(sizes)) + np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
    sums = [table.score_sums for table in tables]
    whole = replace(
        tables[0],
        figures=np.concatenate([table.figures for table in tables]),
        ids=Strings.joined([table.ids for table in tables]),
        score_sums=None if any(own is None for own in sums) else np.concatenate(sums),
    )
    return np.repeat(groups, sizes), indices, whole


def describe_documents(tables: Iterable[DocumentTable]) -> dict[str, Any]:
    """Exact percentiles of the tokens of a document and, if there are scores, the kinds' numbers.

    A percentile is the least length that at least that share of the documents do not pass.
    """
    lengths, documents = np.zeros(0, np.int64), np.zeros(0, np.int64)
    kinds, scored = np.zeros(UNJUDGED + 1, np.int64), False
    for _, _, rows in batches_by_group(tables):
        # Few lengths can differ: N tokens have at most the square root of 2N.
        lengths, again = np.unique(np.append(lengths, rows.figures[:, TOKENS]), return_inverse=True)
        weights = np.append(documents, np.ones(len(rows)))
        documents = np.bincount(again, weights).astype(np.int64)
        if rows.score_sums is not None:
            kinds += np.bincount(Scores.of(rows.score_sums).kinds, minlength=len(kinds))
            scored = True
    if not len(lengths):
        return {}
    so_far = np.cumsum(documents)
    found = lengths[np.searchsorted(100 * so_far, np.multiply(PERCENTILES, so_far[-1]))].tolist()
    described = {"length_percentiles": dict(zip(map(str, PERCENTILES), found, strict=True))}
    if scored:
        described["kinds"] = dict(zip((*KINDS, "undecided"), kinds.tolist(), strict=True))
    return described
