"""Taylor's law across windows: how each word's count varies within a document.

Every word of every document is a point, with the mean and the standard deviation of its count over
that document's windows. α is the slope within documents, so no document's rates touch another's.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.passages import FOLDS, PASSAGE_TOKENS, Passages
from lexcount.data.table import Ints, Ranks
from lexcount.errors import UnsupportedError
from lexcount.laws.reporting import against
from lexcount.laws.scope import CUT, Scope
from lexcount.result import Figure, Interval, Line, Mark, Panel, Points, hidden
from lexcount.stats.blocks import halves, interval_from_halves
from lexcount.stats.estimates import Floats

FEWEST_WINDOWS = FOLDS  # of each document
SHORTEST_DOCUMENT = 512  # tokens, which make windows of 32
_USUAL_WINDOW = 5000
_FEWEST_WORDS = 5
_NARROWEST = 0.1  # the least standard deviation of the words' ln μ that can carry a slope
_TOO_EVEN = 0.7  # of the shuffle's prefactor; human text has about 1 or more
# Halving a passage also halves each rare word's few uses, which shakes the slope. So its variance
# on half of the windows is about four times that on all of them, where a mean's is twice.
_STEADYING = math.sqrt(0.5)
_UNIT = 2.0**-20
_SUBSETS = 2 * FOLDS - 1  # all windows, then the rows of `halves()`


def window_lengths(lengths: Ints, window: int | None) -> Ints:
    """By default each document gets the windows that it would get as a text of its own."""
    if window is None:
        return np.minimum(lengths // FEWEST_WINDOWS, _USUAL_WINDOW)
    return np.full_like(lengths, window)


class LineSums:
    """Sums for the line of y = ln σ on x = ln μ, with products taken about each passage's means."""

    def __init__(self) -> None:
        # Points, x, y, xx, xy and yy of each fold, and last of the passages that are cut.
        self._sums = np.zeros((FOLDS + 1, 6), np.int64)
        self._cut_halves = np.zeros((_SUBSETS - 1, 2), np.int64)  # xx and xy of those passages

    def add(self, lines: Floats, folds: Ints) -> None:
        """`lines` are the rows that `_core.measure_windows` gives for passages in these folds."""
        if len(lines) > len(folds):
            cut = folds == CUT
            first_rows = np.arange(len(folds)) + (np.cumsum(cut) - cut) * (_SUBSETS - 1)
            for row in first_rows[cut]:
                # Half of a passage's windows give their own slope, with half of its weight.
                xx, xy = lines[row : row + _SUBSETS, 3:5].T
                slopes = np.divide(xy, xx, out=np.zeros(_SUBSETS), where=xx > _UNIT)
                slopes = slopes[0] + _STEADYING * (slopes - slopes[0])
                self._cut_halves[:, 0] += _in_units(xx[:1] / 2)
                self._cut_halves[:, 1] += _in_units(xx[0] / 2 * slopes[1:])
            lines = lines[first_rows]
        np.add.at(self._sums, folds, _in_units(lines))

    def merge(self, other: Self) -> None:
        self._sums += other._sums
        self._cut_halves += other._cut_halves

    def fit(self) -> tuple[float, float, float, Floats]:
        """The slope, the intercept, the points' deviation from the line, and the halves' slopes."""
        n, x, y, xx, xy, yy = (self._sums.sum(axis=0) * _UNIT).tolist()
        if n < _FEWEST_WORDS or xx < n * _NARROWEST**2:
            raise UnsupportedError("needs words of different frequencies whose counts vary")
        slope = xy / xx
        half_xx, half_xy = (halves() @ self._sums[:FOLDS, 3:5] + self._cut_halves).T
        on_halves = half_xy / np.where(half_xx > 0, half_xx, np.nan)
        return slope, (y - slope * x) / n, math.sqrt(max(yy - slope * xy, 0) / n), on_halves


def _in_units(values: Floats) -> Ints:
    return np.rint(values / _UNIT).astype(np.int64)


@dataclass(frozen=True, eq=False)
class AcrossWindows:
    """σ = prefactor·μ^α over words, for their counts in the windows of each document."""

    alpha: float
    interval: Interval | None
    prefactor: float
    shuffled_alpha: float
    shuffled_prefactor: float
    excess_interval: Interval | None  # of α less the shuffle's
    misfit: float  # how far a word's σ typically is from the line, as a share of it
    window: int  # that of the median token, where documents have windows of their own
    n_windows: int
    tokens: int  # in those windows
    scope: Scope = hidden()
    longest: Passages = hidden()  # the document whose words `mean`, `deviation` and the figure show
    longest_window: int = hidden()

    @property
    def mean(self) -> Floats:
        """Each word's mean count in a window, by rank."""
        return self._points[0]

    @property
    def deviation(self) -> Floats:
        return self._points[1]

    @property
    def shuffled_mean(self) -> Floats:
        return self._points[2]

    @property
    def shuffled_deviation(self) -> Floats:
        return self._points[3]

    @cached_property
    def _points(self) -> list[Floats]:
        orders = self.longest.ranks, self.longest.shuffled
        return [column for ranks in orders for column in _word_points(ranks, self.longest_window)]

    @property
    def finding(self) -> str:
        excess, interval = self.excess_interval, self.interval
        finding = "No clear sign that words' counts vary more than by chance"
        if excess and interval and self.shuffled_alpha not in interval and 0 not in excess:
            pace = "faster" if excess.low > 0 else "more slowly"
            finding = f"The spread of a word's count grows {pace} with its mean than by chance"
        if (ratio := self.prefactor / self.shuffled_prefactor) < _TOO_EVEN:
            finding = f"Words' counts vary only {ratio:.0%} as much as by chance, as in a loop"
        return (
            f"{finding}: α is {against(self.alpha, interval, self.shuffled_alpha)} when "
            f"shuffled. A typical word is {self.misfit:.0%} off "
            "the power law."
        )

    def points(self, label: str = "") -> Points:
        varies = self.deviation > 0
        return Points(self.mean[varies], self.deviation[varies], label)

    def figure(self) -> Figure:
        ends = np.array([self.mean[self.mean > 0].min(), self.mean.max()])
        shuffled = self.shuffled_deviation > 0
        marks: list[Mark] = [
            self.points("text"),
            Points(
                self.shuffled_mean[shuffled],
                self.shuffled_deviation[shuffled],
                "shuffled",
                role="control",
            ),
            Line(ends, self.prefactor * ends**self.alpha, f"α = {self.alpha:.2f}"),
            Line(ends, np.sqrt(ends), "independent words, α = 0.5", role="reference"),
        ]
        panel = Panel(marks, "mean count in a window, μ", "standard deviation, σ", log="xy")
        caption = f"Each word's count in windows of {self.longest_window:,} tokens"
        where = " of the longest document, and the line of all documents" * bool(self.scope.note)
        return Figure("taylor", [panel], f"{caption}{where}.")


def _word_points(ranks: Ranks, window: int) -> tuple[Floats, Floats]:
    n = len(ranks) // window
    cells = ranks[: n * window].reshape(n, window).astype(np.int64) * n + np.arange(n)[:, None]
    found, counts = np.unique(cells, return_counts=True)
    total, squares = (np.bincount(found // n, c, int(ranks.max()) + 1) for c in (counts, counts**2))
    return total / n, np.sqrt(np.maximum(n * squares - total**2, 0) / (n * (n - 1)))


def window_scope(corpus: Corpus, window: int | None) -> Scope:
    if window and (found := min(corpus.n_tokens, PASSAGE_TOKENS) // window) < FEWEST_WINDOWS:
        raise UnsupportedError(
            f"needs {FEWEST_WINDOWS} windows of {window:,} tokens in one document, or in one part "
            f"of a very long one; at most {found} fit"
        )
    return Scope.of(corpus, int(window) * FEWEST_WINDOWS if window else SHORTEST_DOCUMENT)


def across_windows(
    corpus: Corpus, window: int | None, text: LineSums, shuffled: LineSums, longest: Passages
) -> AcrossWindows:
    scope = window_scope(corpus, window)
    alpha, intercept, scatter, on_halves = text.fit()
    chance, chance_intercept, _, chance_on_halves = shuffled.fit()
    lengths = np.sort(corpus.lengths[corpus.lengths >= scope.shortest])
    windows = window_lengths(lengths, window)
    null_model, excess = scope.null_model, on_halves - chance_on_halves
    return AcrossWindows(
        alpha=alpha,
        interval=interval_from_halves(alpha, on_halves, null_model=null_model),
        prefactor=math.exp(intercept),
        shuffled_alpha=chance,
        shuffled_prefactor=math.exp(chance_intercept),
        excess_interval=interval_from_halves(alpha - chance, excess, null_model=null_model),
        misfit=math.expm1(scatter),
        window=int(windows[np.searchsorted(np.cumsum(lengths), scope.tokens / 2)]),
        n_windows=int((lengths // windows).sum()),
        tokens=int((lengths // windows) @ windows),
        scope=scope,
        longest=longest,
        longest_window=int(windows[-1]),
    )
