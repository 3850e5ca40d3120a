"""The burstiness of every frequent word, beside that of the same word in shuffled text."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.laws.recurrence.gaps import fit_commonest
from lexcount.laws.sequence.spelling import names_of
from lexcount.laws.sequence.stream import Stream
from lexcount.result import NORMAL_QUANTILE, Interval, Labels, Mark, Panel, Points, Rule, Table
from lexcount.stats.estimates import INDEPENDENT_TYPES, SHUFFLED, Floats, Significance

_ROWS_SHOWN = 25


@dataclass(frozen=True, eq=False)
class Burstiness:
    """One entry a word, the burstiest (lowest β) first."""

    words: list[str]
    uses: Ints
    beta: Floats
    error: Floats  # the standard error of β
    shuffled_beta: Floats
    median_beta: float
    interval: Interval | None  # of the median
    shuffled_median_beta: float
    burstier: float  # the share of words whose β is lower than in shuffled text
    test: Significance  # of that share against one half

    def table(self) -> Table:
        columns = self.words, self.uses, self.beta, self.error, self.shuffled_beta
        rows = list(zip(*(column[:_ROWS_SHOWN] for column in columns), strict=True))
        headings = ["word", "uses", "β", "standard error", "β shuffled"]
        return Table("The burstiest words", headings, rows, terminal_rows=5)

    def panel(self) -> Panel:
        marks: list[Mark] = [
            Points(self.uses, self.shuffled_beta, "shuffled", role="control"),
            Points(self.uses, self.beta, "text"),
            Rule("y", 1),
            Labels(self.uses[:12], self.beta[:12], self.words[:12]),
        ]
        return Panel(marks, "uses of the word", "β", log="x")


def burstiness(
    counts: Counts, streams: tuple[Stream, Stream], fewest_uses: int
) -> Burstiness | None:
    """None where no word is used so often. A word whose gaps admit no fit is left out."""
    n_types = int(np.count_nonzero(counts.frequencies >= fewest_uses))
    text, shuffle = streams
    fits = text.kept("gaps", lambda: fit_commonest(text, n_types), n_types)
    control = shuffle.kept("gaps", lambda: fit_commonest(shuffle, n_types, errors=False), n_types)
    ranks = np.argsort(fits.beta, kind="stable")
    ranks = ranks[np.isfinite(fits.beta + control.beta)[ranks]]
    if not len(ranks):
        return None
    beta, shuffled = fits.beta[ranks], control.beta[ranks]
    lower = int(np.count_nonzero(beta < shuffled))
    p_value = min(1.0, 2 * float(bdtr(min(lower, len(ranks) - lower), len(ranks), 0.5)))
    return Burstiness(
        words=names_of(counts, ranks),
        uses=counts.frequencies[ranks],
        beta=beta,
        error=fits.beta_error[ranks],
        shuffled_beta=shuffled,
        median_beta=float(np.median(beta)),
        interval=_median_interval(beta),
        shuffled_median_beta=float(np.median(shuffled)),
        burstier=lower / len(ranks),
        test=Significance("words burstier than shuffled", lower, p_value, SHUFFLED),
    )


def _median_interval(ordered: Floats) -> Interval | None:
    outside = int((len(ordered) - NORMAL_QUANTILE * np.sqrt(len(ordered))) / 2) - 1
    if outside < 0:
        return None
    return Interval(float(ordered[outside]), float(ordered[-1 - outside]), INDEPENDENT_TYPES)
