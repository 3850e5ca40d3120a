"""The measures that have a baseline, taken on stretches from inside texts."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.laws.descriptors import describe
from lexcount.laws.law import Law, LawOptions
from lexcount.result import Skipped, attempt

MEASURES = {"R": "R", "mape": "MAPE", "alpha": "cumulative α", "beta": "β"}  # the token paper's
LABELS = MEASURES | {
    "mattr": "MATTR",
    "mtld": "MTLD",
    "median_beta": "median β",
    "gamma": "γ of rare words",
    "taylor_alpha": "Taylor's α",
}
# The measures of order, by law and by their names in its `measured()`.
OF_ORDER = {
    "diversity": {"mattr": "mattr", "mtld": "mtld"},
    "recurrence": {"median_beta": "median_beta"},
    "correlation": {"gamma": "gamma"},
    "taylor": {"alpha": "taylor_alpha"},
}
_WINDOWS = 10
_BRIEF = LawOptions(brief=True)


def inner_starts(n_tokens: int, length: int) -> tuple[int, int]:
    """The first and last start of a stretch.

    They leave out the first and last tenth where they can: a book opens with its contents.
    """
    margin = min(n_tokens // 10, (n_tokens - length) // 2)
    return margin, n_tokens - length - margin


def starts(n_tokens: int, length: int, count: int) -> list[int]:
    """Of evenly spaced stretches, or of the middle one; none if the text is too short."""
    if n_tokens < length:
        return []
    if count == 1:
        return [(n_tokens - length) // 2]
    return sorted({int(start) for start in np.linspace(*inner_starts(n_tokens, length), count)})


def windows(text: Text | Ranks, length: int, count: int = _WINDOWS) -> list[Ranks]:
    """The tokens of evenly spaced stretches."""
    ranks = text.ranks if isinstance(text, Text) else text
    return [ranks[start : start + length] for start in starts(len(ranks), length, count)]


def measure_stretch(stretch: Corpus, law: Law | None) -> dict[str, float]:
    """What the stretch supports of one law's measures of order, or else of `MEASURES`."""
    if law is None:
        described = describe(stretch.counts)
        return {name: v for name in MEASURES if (v := getattr(described, name)) is not None}
    if isinstance(result := attempt(lambda: law.measure(stretch, _BRIEF)), Skipped):
        return {}
    names = OF_ORDER[law.name]
    return {names[m.name]: m.estimate.value for m in result.measured() if m.name in names}


def measure_stretches(stretches: Iterable[Corpus], law: Law | None) -> dict[str, list[float]]:
    """The values of each measure that most of the stretches support."""
    rows = [measure_stretch(stretch, law) for stretch in stretches]
    columns = {name: [row[name] for row in rows if name in row] for name in LABELS}
    return {name: values for name, values in columns.items() if 2 * len(values) > len(rows)}
