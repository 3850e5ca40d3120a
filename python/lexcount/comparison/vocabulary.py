"""Two frequency tables on one list of types, and how much of it they share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.result import Number, Result, Section

_TOP = 100


class JointVocabulary:
    """The first table's types in their order, then those that only the second has."""

    def __init__(self, first: Counts, second: Counts) -> None:
        self._tables = first, second
        known = {key: row for row, key in enumerate(_keys(first))}
        rows = np.array([known.get(key, -1) for key in _keys(second)], np.int64)
        self._added = np.flatnonzero(rows < 0)
        rows[self._added] = first.n_types + np.arange(len(self._added))
        self.rows: tuple[Ints, Ints] = np.arange(first.n_types), rows  # of each table's types
        self.frequencies = np.zeros((2, first.n_types + len(self._added)), np.int64)
        for side, counts in enumerate(self._tables):
            np.add.at(self.frequencies[side], self.rows[side], counts.frequencies)

    def __len__(self) -> int:
        return int(self.frequencies.shape[1])

    def name(self, row: int) -> str:
        counts = self._tables[0]
        if row >= counts.n_types:
            counts, row = self._tables[1], self._added[row - counts.n_types]
        if counts.tokenizer.unit == "ids" and counts.ids is not None:
            return str(counts.ids[row])
        return counts.table.rows(row, row + 1).spellings.names()[0]


def _keys(counts: Counts) -> list[int] | list[bytes]:
    if counts.ids is not None:
        return list(map(int, counts.ids))
    return counts.table.spellings.to_list()


@dataclass(frozen=True)
class Overlap(Result):
    """How much vocabulary two texts share. Pairs of values are for the first and the second."""

    shared_types: int
    own_types: tuple[int, int]  # that the other text lacks
    jaccard: float  # shared types over all types
    tokens_covered: tuple[float, float]  # by the shared types
    shared_of_top_100: int
    names: tuple[str, str]

    def section(self) -> Section:
        numbers = [
            Number("shared types", self.shared_types),
            Number("share of all types (Jaccard)", self.jaccard, format=".1%"),
            Number(f"shared among the top {_TOP}", self.shared_of_top_100),
        ]
        for name, own, covered in zip(self.names, self.own_types, self.tokens_covered, strict=True):
            numbers += [
                Number(f"types only in {name}", own, detail=True),
                Number(f"tokens of {name} in shared types", covered, format=".1%", detail=True),
            ]
        return Section(
            "Vocabulary overlap",
            explanation="Which types occur in both texts. Most types are rare, so even two "
            "stretches of one book share under half of theirs, and those cover most tokens.",
            verdict=f"They share {self.jaccard:.0%} of their types, which cover "
            f"{self.tokens_covered[0]:.0%} of {self.names[0]} "
            f"and {self.tokens_covered[1]:.0%} of {self.names[1]}.",
            numbers=numbers,
        )


def overlap(joint: JointVocabulary, names: tuple[str, str]) -> Overlap:
    present = joint.frequencies > 0
    shared = present.all(axis=0)
    own = (present & ~shared).sum(axis=1).tolist()
    covered = (joint.frequencies[:, shared].sum(axis=1) / joint.frequencies.sum(axis=1)).tolist()
    top = np.intersect1d(joint.rows[0][:_TOP], joint.rows[1][:_TOP])
    return Overlap(
        int(shared.sum()), tuple(own), float(shared.mean()), tuple(covered), len(top), names
    )
