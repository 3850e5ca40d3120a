"""`Groups`: one `Counts` for each file, language or other label."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lexcount.counts import Counts

if TYPE_CHECKING:
    import os

    import pyarrow as pa


class Groups(dict[str, Counts]):
    """Counts by label, in the order in which the labels first occur."""

    notes: tuple[str, ...] = ()  # what reading skipped, replaced or stripped

    def to_arrow(self) -> pa.Table:
        """The tables of all groups one after another, with a `group` column."""
        from lexcount.storage.arrow import to_arrow

        return to_arrow(dict(self.items()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `Counts.save`, with a `group` column."""
        from lexcount.storage.saving import save

        save(dict(self.items()), path)


# Layers that treat both alike hold a plain `Counts` under the label None.
Labelled = dict[str | None, Counts]


def labelled(result: Counts | dict[str, Counts]) -> Labelled:
    return {None: result} if isinstance(result, Counts) else dict(result.items())


def unlabelled(results: Labelled) -> Counts | Groups:
    if None in results:
        return results[None]
    groups = Groups({str(label): counts for label, counts in results.items()})
    groups.notes = next(iter(results.values())).notes if results else ()
    return groups
