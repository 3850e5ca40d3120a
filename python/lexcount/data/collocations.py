"""Bigrams ranked by how strongly their two tokens attract each other."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.table import MISSING, FrequencyTable, Ints, Strings, id_keys
from lexcount.parallel import parallel_map

Association = Literal["pmi", "logdice", "log_dice", "g2"]  # as the option or the field spells it


class Collocation(NamedTuple):
    type: str
    count: int  # type: ignore[assignment]  # hides a tuple's method of that name
    pmi: float  # pointwise mutual information, in bits
    log_dice: float  # at most 14
    g2: float  # the log-likelihood ratio; negative if the bigram is rarer than chance would have it


def associations(
    table: FrequencyTable, unit: str, n_rows: int
) -> dict[Association, NDArray[np.float64]]:
    """The scores of the first `n_rows` rows of a whole table of bigrams."""
    both = table.frequencies[:n_rows].astype(float)
    first, second = parallel_map(lambda side: _totals(table, unit, n_rows, side) * 1.0, (0, 1))
    n = float(sum(int(rows.frequencies.sum()) for rows in table.batches()))
    g2 = np.zeros(n_rows)
    for seen, row, column in (
        (both, first, second),
        (first - both, first, n - second),
        (second - both, n - first, second),
        (n - first - second + both, n - first, n - second),
    ):
        g2 += 2 * seen * np.log(np.maximum(seen, 1) * n / np.maximum(row * column, 1))
    pmi = np.log2(both * n / (first * second))
    log_dice = 14 + np.log2(2 * both / (first + second))
    return {"pmi": pmi, "log_dice": log_dice, "g2": np.sign(pmi) * np.maximum(g2, 0)}


def _totals(table: FrequencyTable, unit: str, n_rows: int, side: int) -> Ints:
    """For each of the first rows, the uses of all bigrams that have its token on that side."""
    wanted = _halves(table.rows(0, n_rows), unit, side)
    index, totals = _core.StringIndex(*wanted), np.zeros(n_rows + 1, np.int64)

    def first_rows(tokens: Strings) -> Ints:
        rows = np.full(len(tokens.offsets) - 1, MISSING, np.uint32)
        index.find(*tokens, 0, rows)
        return np.minimum(rows, n_rows).astype(np.int64)

    for rows in table.batches():
        np.add.at(totals, first_rows(_halves(rows, unit, side)), rows.frequencies)
    return totals[first_rows(wanted)]


def _halves(rows: FrequencyTable, unit: str, side: int) -> Strings:
    if rows.ids is not None:
        return id_keys(rows.ids[:, side])
    data, offsets = rows.spellings
    if unit == "words":
        ends = offsets[0] + np.flatnonzero(data[offsets[0] : offsets[-1]] == ord(" "))
        begins = ends + 1
    else:  # a character's first byte tells its length
        ends = begins = (
            offsets[:-1] + np.searchsorted([0xC0, 0xE0, 0xF0], data[offsets[:-1]], "right") + 1
        )
    return Strings.cut(data, *((begins, offsets[1:]) if side else (offsets[:-1], ends)))
