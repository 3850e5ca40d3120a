"""A word's frequency in the first n tokens, and how far two null models let it stray."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from lexcount.data.passages import Passages
from lexcount.data.table import Ints
from lexcount.result import Band, Line, Mark, Panel, hidden
from lexcount.stats.estimates import Floats

_POINTS = 400
_STEP, _STEPS = 0.02, 1 << 13  # the grid of the renewal equation, in mean gaps


@dataclass(frozen=True)
class RunningFrequency:
    """Figure 4 of Altmann and Gerlach. Each band is `frequency` ± its half-width, 2σ."""

    frequency: float
    outside_poisson: float  # the share of the curve that lies outside each band
    outside_bursty: float
    shuffled_outside_poisson: float
    tokens: int  # of the text, or of the document that uses the word most
    n: Ints = hidden()
    text: Floats = hidden()
    shuffled: Floats = hidden()
    poisson: Floats = hidden()
    bursty: Floats = hidden()

    def panel(self, word: str) -> Panel:
        def band(half_width: Floats, label: str, group: int) -> Band:
            low = np.maximum(self.frequency - half_width, 0)
            return Band(self.n, low, self.frequency + half_width, label, group=group)

        top = max(self.text[_POINTS // 20 :].max(), self.frequency + self.bursty[_POINTS // 20])
        marks: list[Mark] = [
            band(self.bursty, "bursty use, β = 0.5 (±2σ)", 1),
            band(self.poisson, "independent use (±2σ)", 2),
            Line(self.n, self.shuffled, "shuffled", role="control"),
            Line(self.n, self.text, f"“{word}”", role="data"),
        ]
        return Panel(marks, "tokens read, n", "frequency so far", y_limits=(0, 1.4 * top))


def running_frequency(passage: Passages, rank: int) -> RunningFrequency:
    length = len(passage.ranks)
    n = np.rint(np.arange(1, _POINTS + 1) * (length / _POINTS)).clip(1).astype(np.int64)
    places = [np.flatnonzero(ranks == rank) for ranks in (passage.ranks, passage.shuffled)]
    text, shuffled = (np.searchsorted(own, n) / n for own in places)
    frequency = len(places[0]) / length
    poisson = 2 * np.sqrt(frequency * n) / n
    bursty = 2 * np.sqrt(bursty_count_variance(frequency * n.astype(float))) / n

    def outside(curve: Floats, half_width: Floats) -> float:
        return int(np.count_nonzero(np.abs(curve - frequency) > half_width)) / _POINTS

    shares = outside(text, poisson), outside(text, bursty), outside(shuffled, poisson)
    return RunningFrequency(frequency, *shares, length, n, text, shuffled, poisson, bursty)


def bursty_count_variance(expected: Floats) -> Floats:
    """The variance of a count whose gaps are independent and stretched exponential, β = 0.5.

    It rises from the Poisson value to 5·expected − 12, which follows from the gaps' moments.
    """
    grid, variance = _renewal_variance()
    return np.where(expected < grid[-1], np.interp(expected, grid, variance), 5 * expected - 12)


@cache
def _renewal_variance() -> tuple[Floats, Floats]:
    """Var(t) = t + 2∫(H(s) − s)ds, with H the uses expected within s of a use."""
    grid = np.arange(_STEPS, dtype=np.float64) * _STEP
    # Sharing each gap between its two nearest grid points keeps the mean gap exactly 1.
    root = np.sqrt(2 * np.append(grid, grid[-1] + _STEP))
    survival = -np.diff((1 + root) * np.exp(-root)) / _STEP
    chances = -np.diff(survival, prepend=1)
    damping = 1e-10 ** (np.arange(_STEPS) / (4 * _STEPS))  # so that the transform cannot wrap
    transform = np.fft.rfft(chances * damping, 4 * _STEPS)
    renewals = np.fft.irfft(transform / (1 - transform))[:_STEPS] / damping
    excess = np.cumsum(renewals) - grid - _STEP / 2
    return grid, grid + 2 * _STEP * (np.cumsum(excess) - excess)
