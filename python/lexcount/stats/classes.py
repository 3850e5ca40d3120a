"""Whether the means of several classes differ, where each value is one independent unit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, stdtrit

from lexcount.result import Interval
from lexcount.stats.estimates import Floats


def mean_interval(values: Floats, null_model: str) -> Interval | None:
    """Student's 95% interval for the mean."""
    if len(values) < 2:
        return None
    error = values.std(ddof=1) / np.sqrt(len(values))
    return Interval.around(values.mean(), error, null_model, stdtrit(len(values) - 1, 0.975))


def welch_p_value(classes: Sequence[Floats]) -> float:
    """Welch's analysis of variance, which lets the spreads differ. NaN if a class has none."""
    k, sizes = len(classes), np.array([len(values) for values in classes])
    means = np.array([values.mean() for values in classes])
    variances = np.array([values.var(ddof=1) for values in classes])
    if not np.all(variances > 1e-24 * means**2):
        return np.nan
    weights = sizes / variances
    shares = weights / weights.sum()
    unevenness = ((1 - shares) ** 2 / (sizes - 1)).sum() / (k * k - 1)
    ratio = weights @ (means - shares @ means) ** 2 / (k - 1) / (1 + 2 * (k - 2) * unevenness)
    return max(float(fdtrc(k - 1, 1 / (3 * unevenness), ratio)), 1e-300)


def share_explained(classes: Sequence[Floats]) -> float:
    """ω²: the share of the variance that lies between the classes, less what chance puts there."""
    values = np.concatenate(classes)
    total = ((values - values.mean()) ** 2).sum()
    within = sum(((own - own.mean()) ** 2).sum() for own in classes)
    noise = within / (len(values) - len(classes))
    between = total - within - (len(classes) - 1) * noise
    return max(float(between / (total + noise)), 0.0) if total else 0.0


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction: the chance of any false finding among all the tests stays at the level."""
    p = np.asarray(p_values, float)
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def spread_ratio(
    first: Sequence[Floats], second: Sequence[Floats], rng: np.random.Generator, replicas: int
) -> tuple[float, Floats]:
    """The standard deviation of the classes' means in `second` over that in `first`.

    Both hold the same units in the same order. Also gives the ratio with units drawn again.
    """
    draws = [rng.integers(len(own), size=(replicas, len(own))) for own in first]
    rows = [np.vstack([np.arange(drawn.shape[1]), drawn]) for drawn in draws]
    below, above = (
        np.std([own[at].mean(axis=1) for own, at in zip(side, rows, strict=True)], axis=0)
        for side in (first, second)
    )
    with np.errstate(all="ignore"):
        ratios = above / below
    return float(ratios[0]), ratios[1:]
