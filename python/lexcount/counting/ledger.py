"""The groups of a pass or a merge: the number by which the engine knows each, and its totals."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from lexcount.counting.scheduler import Place
from lexcount.data.group_columns import GroupTotals
from lexcount.data.table import Ints
from lexcount.errors import InputError

_N_TOTALS = len(GroupTotals._fields)
_PLACE, _DOCUMENT = _N_TOTALS, _N_TOTALS + 1  # where the group first occurs
_UNSEEN = np.iinfo(np.int64).max


def place_key(place: Place) -> int:
    """One number that rises with the place."""
    return place[0] << 32 | place[1]


class Ledger:
    """Any thread may enter groups and add to them."""

    def __init__(self) -> None:
        self._numbers: dict[str | None, int] = {}
        self._rows = np.zeros((0, _DOCUMENT + 1), np.int64)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def labels(self) -> list[str | None]:
        """By number."""
        return [*self._numbers]

    @property
    def totals(self) -> GroupTotals:
        return GroupTotals.of_rows(self._rows[: len(self), :_N_TOTALS])

    def in_order(self) -> Ints:
        """The groups' numbers in the order of the input, which threads do not keep to."""
        rows = self._rows[: len(self)]
        return np.asarray(np.lexsort((rows[:, _DOCUMENT], rows[:, _PLACE])))

    def enter(self, labels: Sequence[str | None], place: Place, documents: Any) -> Ints:
        """The numbers of distinct labels, each of which opens with that document of a batch."""
        with self._lock:
            known, key = self._numbers, place_key(place)
            found = [known.setdefault(label, len(known)) for label in labels]
            if (room := len(self._rows)) < len(known):
                rows = np.zeros((len(known) + room // 2, _DOCUMENT + 1), np.int64)
                rows[:room], rows[room:, _PLACE] = self._rows, _UNSEEN
                self._rows = rows
            numbers: Ints = np.array(found, np.int64)
            if len(found) == 1 and self._rows.item(found[0], _PLACE) <= key:  # as is usual
                return numbers
            if len(earlier := (self._rows[numbers, _PLACE] > key).nonzero()[0]):
                self._rows[numbers[earlier], _PLACE] = key
                self._rows[numbers[earlier], _DOCUMENT] = np.asarray(documents)[earlier]
            return numbers

    def add_to(self, number: int, *totals: int) -> None:
        """For one group, which costs a tenth of `add`."""
        with self._lock:
            self._rows[number, :_N_TOTALS] += totals

    def add(self, numbers: Ints, totals: GroupTotals) -> None:
        with self._lock:
            sums = self._rows[numbers, :_N_TOTALS] + np.transpose(totals)
            if sums.min(initial=0) < 0:
                raise InputError("the counts add up to more than the limit of 2^63")
            self._rows[numbers, :_N_TOTALS] = sums
