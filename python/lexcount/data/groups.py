"""`Groups`: one `Counts` for each file, language or other label."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, cast

from lexcount.backends import Tabular, backend
from lexcount.data.counts import Counts
from lexcount.data.notes import Notes

if TYPE_CHECKING:
    import os

    import pyarrow as pa

_SHOWN = 10


class Groups(dict[str, Counts], Tabular):
    """Counts by label, in the order in which the labels first occur."""

    reading = Notes()

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading skipped, replaced or stripped."""
        return self.reading.sentences()

    def to_arrow(self) -> pa.Table:
        """The tables of all groups one after another, with a `group` column."""
        return backend("storage.arrow").to_arrow(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `Counts.save`, with a `group` column."""
        backend("storage.saving").save_counts(self, path)

    def documents_table(self) -> pa.Table:
        """As `Counts.documents_table`, with a `group` column."""
        return backend("storage.arrow").documents_table(self)

    def save_documents(self, path: str | os.PathLike[str]) -> None:
        """As `Counts.save_documents`, with a `group` column."""
        backend("storage.saving").save_documents(self, path)

    def __repr__(self) -> str:
        shown = [f"{label!r}: {counts!r}" for label, counts in islice(self.items(), _SHOWN)]
        more = [f"... {len(self) - _SHOWN:,} more"] * (len(self) > _SHOWN)
        return "Groups({" + ",\n        ".join(shown + more) + "})"


# Layers that treat both alike hold a plain `Counts` under the label None.
Labelled = dict[str | None, Counts]


def labelled(result: Counts | dict[str, Counts]) -> Labelled:
    return {None: result} if isinstance(result, Counts) else cast(Labelled, result)


def unlabelled(results: Labelled, notes: Notes) -> Counts | Groups:
    if None in results:
        return results[None]
    groups = Groups(cast(dict[str, Counts], results))
    groups.reading = notes
    return groups
