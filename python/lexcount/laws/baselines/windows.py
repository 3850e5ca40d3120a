"""A baseline, measured on windows of one length from inside human texts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.laws.descriptors import describe
from lexcount.result import NORMAL_QUANTILE, Number, Result, Section

MEASURES = {"R": "R", "mape": "MAPE", "alpha": "cumulative α", "beta": "β"}
_WINDOWS = 10


@dataclass(frozen=True)
class HumanRange:
    """One measure over human windows. About 95% of them lie from `low` to `high`."""

    mean: float
    sd: float
    low: float
    high: float

    @classmethod
    def of(cls, mean: float, sd: float) -> HumanRange:
        return cls(mean, sd, max(mean - NORMAL_QUANTILE * sd, 0.0), mean + NORMAL_QUANTILE * sd)

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Baseline(Result):
    """Human text at one length. A measure that such short text cannot support is None."""

    name: str  # says what was measured, such as "7 English books, 2,000 tekken tokens at a time"
    tokenizer: str
    language: str | None  # None for the user's own reference texts
    length: int
    R: HumanRange
    mape: HumanRange | None
    alpha: HumanRange | None
    beta: HumanRange

    def section(self) -> Section:
        ranges = {label: getattr(self, measure) for measure, label in MEASURES.items()}
        return Section(
            "Human baseline",
            explanation="The mean over stretches of human text, and the range of 95% of them.",
            numbers=[Number(k, r.mean, (r.low, r.high), self.name) for k, r in ranges.items() if r],
        )


def windows(text: Text | Ranks, length: int, count: int = _WINDOWS) -> list[Ranks]:
    """Evenly spaced stretches; none if the text is shorter than `length`.

    They leave out the first and last tenth where they can: a book opens with its contents.
    """
    spare = len(text) - length
    if spare < 0:
        return []
    margin = min(len(text) // 10, spare // 2)
    starts = np.unique(np.linspace(margin, spare - margin, count).astype(np.int64))
    ranks = text.ranks if isinstance(text, Text) else text
    return [ranks[start : start + length] for start in starts]


def measure(stretches: Sequence[Ranks]) -> dict[str, tuple[float, float]]:
    """The mean and standard deviation of each measure that most of the stretches support."""
    described = [describe(stretch) for stretch in stretches]
    summary = {}
    for name in MEASURES:
        values = [value for one in described if (value := getattr(one, name)) is not None]
        if 2 * len(values) > len(described):
            spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
            summary[name] = (float(np.mean(values)), spread)
    return summary
