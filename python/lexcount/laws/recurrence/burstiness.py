"""The burstiness of every frequent word, beside that of the same word in shuffled text."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from lexcount.data.corpus import Corpus
from lexcount.data.table import Ints
from lexcount.laws.recurrence.gaps import (
    FEWEST_USES,
    GapFits,
    find_gaps,
    fit_exponents,
    fit_gaps,
    frequent_types,
)
from lexcount.laws.recurrence.word import names_of
from lexcount.result import Interval, Labels, Mark, Panel, Points, Rule, Table
from lexcount.stats.blocks import halves, interval_from_halves
from lexcount.stats.estimates import SHUFFLED, Floats, Significance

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


def burstiness(corpus: Corpus, fewest_uses: int, null_model: str) -> Burstiness | None:
    """None where no word is used so often. A word whose gaps admit no fit is left out."""
    if not (n_types := frequent_types(corpus, fewest_uses)):
        return None
    # Words a little short of the count are fitted too, since another sample might include them.
    nearly = frequent_types(corpus, max(FEWEST_USES, fewest_uses * 3 // 5))
    fits = fit_gaps(find_gaps(corpus, 0, nearly))
    control = fit_exponents(find_gaps(corpus, 0, n_types, shuffled=True))
    ranks = np.argsort(fits.beta[:n_types], kind="stable")
    fitted = np.isfinite(fits.beta[ranks] + control[ranks])
    ranks = ranks[fitted & (fits.n_gaps[ranks] >= fewest_uses - 1)]
    if not len(ranks):
        return None
    beta, shuffled = fits.beta[ranks], control[ranks]
    median, shuffled_median = _medians(np.array([beta, shuffled])).tolist()
    medians = _medians_of_halves(fits, fewest_uses - 1)
    lower = int(np.count_nonzero(beta < shuffled))
    p_value = min(1.0, 2 * float(bdtr(min(lower, len(ranks) - lower), len(ranks), 0.5)))
    return Burstiness(
        words=names_of(corpus.counts, ranks),
        uses=corpus.counts.frequencies[ranks],
        beta=beta,
        error=fits.error[ranks],
        shuffled_beta=shuffled,
        median_beta=median,
        interval=interval_from_halves(median, medians, variance_ratio=1, null_model=null_model),
        shuffled_median_beta=shuffled_median,
        burstier=lower / len(ranks),
        test=Significance("words burstier than shuffled", lower, p_value, SHUFFLED),
    )


def _medians_of_halves(fits: GapFits, fewest_gaps: int) -> Floats:
    """The median β in each of `halves()`, over the words that would be frequent there.

    A median's variance does not follow that of the words' own β, so it cannot be halved afterwards.
    Each pair of halves is instead brought as near to each other as two whole samples would be.
    """
    scaled = math.sqrt(2) * (halves() - 0.5)
    gaps = fits.n_gaps + scaled @ fits.gaps_by_fold
    return _medians(np.where(gaps >= fewest_gaps, fits.beta + scaled @ fits.shifts, np.nan))


def _medians(rows: Floats) -> Floats:
    """As `np.nanmedian` along rows, which takes ten times as long and warns of an empty row."""
    ordered, sizes = np.sort(rows), np.count_nonzero(np.isfinite(rows), axis=1)
    each = np.arange(len(rows))
    return np.asarray(ordered[each, (sizes - 1) // 2] / 2 + ordered[each, sizes // 2] / 2)
