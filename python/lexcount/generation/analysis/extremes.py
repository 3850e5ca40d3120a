"""A curve's peak, where it has one that is more than noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from lexcount.stats.estimates import LEVEL, SIGNIFICANCE, Floats


@dataclass(frozen=True)
class Extreme:
    temperature: float
    value: float
    interval: tuple[float, float]  # spans the temperatures that may be the true one


def find_extreme(
    temperatures: Sequence[float], samples: Sequence[Floats], sign: int
) -> Extreme | None:
    """The highest mean (`sign` 1) or lowest (-1), if the curve surely falls away on both sides."""
    kept = [(t, sign * s) for t, s in zip(temperatures, samples, strict=True) if len(s) > 1]
    if len(kept) < 3:
        return None
    places, values = np.array([t for t, _ in kept]), [s for _, s in kept]
    top = int(np.argmax([sample.mean() for sample in values]))
    # The top was picked for being high, so allow for every pair that might have been compared.
    level = SIGNIFICANCE / (len(kept) * (len(kept) - 1) / 2)
    for side in (values[:top], values[top + 1 :]):
        if not any(_chance_of_gap(values[top], other) <= level for other in side):
            return None
    # A single peak cannot lie at or beyond a temperature that is surely lower than this one.
    doubt = (1 - LEVEL) / (len(kept) - 1)
    lower = [i for i, other in enumerate(values) if _chance_of_gap(values[top], other) <= doubt]
    low = places[max(i for i in lower if i < top) + 1]
    high = places[min(i for i in lower if i > top) - 1]
    return Extreme(float(places[top]), float(sign * values[top].mean()), (float(low), float(high)))


def _chance_of_gap(higher: Floats, lower: Floats) -> float:
    """Welch's one-sided test, which stays defined for a sample without spread."""
    gap = higher.mean() - lower.mean()
    sizes = np.array([len(higher), len(lower)])
    variances = np.array([higher.var(ddof=1), lower.var(ddof=1)]) / sizes + 1e-18
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(stdtr(freedom, -gap / np.sqrt(variances.sum())))
