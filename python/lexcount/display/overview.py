"""What a frequency table shows of itself before any law is fitted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lexcount.display.figures import Figure, Line, Panel, Points
from lexcount.display.result import Result
from lexcount.display.sections import Number, Section, Table, show_type

if TYPE_CHECKING:
    from lexcount.counts import Counts
    from lexcount.table import Ints


def rank_frequency(counts: Counts) -> tuple[Ints, Ints]:
    """(rank, count) at every rank a plot can tell apart, at a cost that no corpus raises."""
    k, types = counts.spectrum()
    spaced = np.geomspace(1, max(counts.n_types, 1), 400 if counts.n_types else 0)
    ranks = np.unique(spaced.round()).astype(np.int64)
    return ranks, k[::-1][np.searchsorted(np.cumsum(types[::-1]), ranks)]


def total_numbers(counts: Counts) -> list[Number]:
    return [
        Number("tokens", counts.n_tokens),
        Number("types", counts.n_types),
        Number("documents", counts.n_documents, detail=counts.n_documents == 1),
        Number("tokenizer", counts.tokenizer.name),
    ]


def top_types(counts: Counts, n: int) -> Table:
    rows = []
    so_far = 0
    for rank, (name, count) in enumerate(counts.most_common(n), 1):
        so_far += count
        shares = count / counts.n_tokens, so_far / counts.n_tokens
        rows.append((rank, show_type(name), count, *shares))
    title = f"The {n:,} commonest types" if n < counts.n_types else "All types"
    columns = ["rank", "type", "count", "share", "cumulative"]
    return Table(title, columns, rows, ["", "", "", ".3%", ".1%"], searchable=True)


@dataclass(frozen=True)
class Overview(Result):
    counts: Counts

    def section(self) -> Section:
        counts = self.counts
        panels = [
            Panel([Points(*rank_frequency(counts))], "rank, r", "count", log="xy"),
            Panel(
                [Line(*counts.growth(), role="data")], "tokens read, n", "types seen, V", log="xy"
            ),
        ]
        return Section(
            "Counts",
            numbers=total_numbers(counts),
            tables=[top_types(counts, 10)],
            figures=[Figure("counts", panels)] if counts.n_tokens else [],
            notes=counts.notes,
        )
