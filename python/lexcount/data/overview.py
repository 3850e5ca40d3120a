"""How counts are shown. Counting alone does not import this, or the classes of results."""

from dataclasses import dataclass

import numpy as np

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.result import Figure, Line, Number, Panel, Points, Result, Section, Table, show_type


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
        *[Number("tokens in an n-gram", counts.ngram)] * (counts.ngram > 1),
    ]


def top_types_table(counts: Counts, n: int) -> Table:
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
        panels = [Panel([Points(*rank_frequency(counts))], "rank, r", "count", log="xy")]
        if counts.has_positions and not counts.pruned:
            growth = Line(*counts.growth(), role="data")
            panels.append(Panel([growth], "tokens read, n", "types seen, V", log="xy"))
        return Section(
            "Counts",
            numbers=total_numbers(counts),
            tables=[top_types_table(counts, 10)],
            figures=[Figure("counts", panels)] if counts.n_tokens else [],
            notes=counts.notes,
        )
