"""What sources hand to the engine.

A source is planned as ordered `Stream`s. Threads take turns to draw the next `Job` from a stream,
which is the serial part (such as decompressing), and then run their jobs side by side (reading a
byte range, parsing). Jobs of different streams are drawn at the same time.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexcount.data.table import Ints, Strings

Bytes = bytes | bytearray | memoryview | NDArray[np.uint8]

# The first place at or after an index where the tokenizer lets text be cut, or -1. It looks only
# at the characters on either side, so it gives the same place whichever buffer holds them. It
# never cuts inside a character or a CRLF, and is right both before and after newline translation.
FindCut = Callable[[Bytes, int], int]

# The longest stretch without such a place. Sources refuse a longer one, unless the FindCut has a
# `limit` of its own.
MAX_UNCUT_BYTES = 16 << 20
# The longest row of a JSON or CSV file.
MAX_RECORD_BYTES = 256 << 20

NO_LABEL = "(none)"  # the group of files and rows that lack the field `by`
WITHOUT_TEXT = "rows without text"
BAD_ROWS = "bad rows skipped"


@dataclass
class Batch:
    """Consecutive strings of UTF-8. No token spans two strings.

    The engine validates the UTF-8. `data` need last only until the same thread runs another job.
    """

    data: Bytes
    offsets: Ints  # string i is data[offsets[i]:offsets[i + 1]]
    # Document j is strings documents[j]:documents[j + 1]. None: each string is a document.
    documents: Ints | None = None
    # The last document goes on in the stream's next batch, as that batch's first document.
    continues: bool = False
    # With `by`: the distinct group labels, and each document's index among them (None: all 0).
    labels: Sequence[str] = ()
    groups: Ints | None = None
    # Bytes as stored that this batch accounts for: in all, or for each label.
    file_bytes: int | Sequence[int] = 0
    # What reading skipped or changed, as {phrase: how many}, such as {"rows without text": 3}.
    tallies: Counter[str] = field(default_factory=Counter)
    formats: Mapping[str, int] = field(default_factory=dict)  # how many files of each begin here
    skipped: str | None = None  # a file that was passed over here, as "name: reason"
    # The error to raise for invalid UTF-8 at an offset of `data`.
    invalid: Callable[[int], Exception] | None = None
    # The error to raise for text past a limit of the engine, where not that of the stream's file.
    refuse: Callable[[str], Exception] | None = None
    # The first string opens at a cut, and not at the start of its document.
    resumes: bool = False
    # Of a file of rows: how many this batch accounts for, with those that gave no document, and
    # each document's index among them (None: 0, 1, 2, ...).
    n_rows: int = 0
    rows: Ints | None = None
    first_row: int | None = None  # how many came before, which only a table knows
    ids: Strings | None = None  # with `id_field`: each document's, or empty
    # Names the files that begin here: one, or one for each document. Few callers need the names.
    files: Callable[[], Sequence[str]] | None = None
    # Where a tokenizer has split the strings: the one that was string i is fields[i]:fields[i + 1].
    fields: Ints | None = None

    def label_files(self, labels: Sequence[str], stored: Ints, files: Ints | None = None) -> None:
        """For whole files with these labels and sizes. `files` says whose each document is."""
        codes: dict[str, int] = {}
        groups = np.array([codes.setdefault(name, len(codes)) for name in labels], np.int64)
        self.labels, self.groups = [*codes], groups if files is None else groups[files]
        self.file_bytes = np.bincount(groups, stored).astype(np.int64).tolist()


Job = Callable[[], Batch]


_T = TypeVar("_T")


def ready(result: _T) -> Callable[[], _T]:
    """A job whose work is done already."""
    return lambda: result


def empty_batch(labels: Sequence[str] = (), file_bytes: int = 0) -> Batch:
    return Batch(b"", np.zeros(1, np.int64), labels=labels, file_bytes=file_bytes)


class Stream(Protocol):
    """One part of a source. Streams of files pickle, so that a cluster's workers can read them."""

    @property
    def size(self) -> int | None:
        """Bytes as stored, where known: its batches' `file_bytes`, and any files they skip."""

    def jobs(self, find_cut: FindCut, chunk_bytes: int) -> Generator[Job]:
        """Jobs in order, of about `chunk_bytes` of text each. Jobs may run after it closes."""
