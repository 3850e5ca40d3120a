"""The measured points, the four functions of Altmann and Gerlach's Table II, and a constant."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from lexcount.data.table import Ints
from lexcount.result import Estimate, Interval, hidden
from lexcount.stats.estimates import Floats, Significance
from lexcount.stats.fitting import FREE, Fit, Model, parameters_by_blocks
from lexcount.stats.lines import fit_line

FEWEST_POINTS = 4  # one more than each function has parameters


@dataclass(frozen=True, eq=False)
class MeanSizes:
    """Wholes of `x` parts, of which there are `n`, have parts of mean size `y` ± `sem`."""

    x: Floats
    y: Floats
    sem: Floats
    n: Ints
    null_model: str  # behind `sem`
    on_halves: Floats | None = hidden(default=None)  # y on each row of `halves()`, for sentences


def _slope(x: Floats, y: Floats) -> float:
    return float(fit_line(np.log(x), np.log(y)).slope)


def _stretched_starts(x: Floats, y: Floats) -> list[list[float]]:
    """At a given γ, ln y is a line in x^γ, whose slope β^γ must be positive."""
    gammas = np.geomspace(0.1, 8, 20) * np.array([[-1], [1]])
    line = fit_line(x ** gammas[..., None], np.log(y))
    best = np.argmax(np.where(line.slope > 0, line.r2, -1))
    gamma, slope, level = gammas.flat[best], abs(line.slope.flat[best]), line.intercept.flat[best]
    return [[np.exp(level), slope ** (1 / gamma), gamma]]


CURVES = [
    Model(
        "Menzerath–Altmann",
        "α·x^β·exp(−γx)",
        lambda x, alpha, beta, gamma: alpha * x**beta * np.exp(-gamma * x),
        {"alpha": FREE, "beta": FREE, "gamma": FREE},
        lambda x, y: [[y[0], _slope(x, y), 0.0]],
    ),
    Model(
        "shifted power law",
        "α·(x + β)^γ",
        lambda x, alpha, beta, gamma: alpha * (x + beta) ** gamma,
        {"alpha": FREE, "beta": (-1 + 1e-6, 1e3), "gamma": FREE},
        lambda x, y: [[y[0], 0.0, _slope(x, y)]],
    ),
    Model(
        "stretched exponential",
        "α·exp((βx)^γ)",
        lambda x, alpha, beta, gamma: alpha * np.exp((beta * x) ** gamma),
        {"alpha": FREE, "beta": (1e-30, 1e30), "gamma": FREE},
        _stretched_starts,
    ),
    Model(
        "polynomial",
        "α + βx + γx²",
        lambda x, alpha, beta, gamma: alpha + beta * x + gamma * x**2,
        {"alpha": FREE, "beta": FREE, "gamma": FREE},
        lambda _, y: [[y[0], 0.0, 0.0]],
    ),
]


def law_parameters(points: MeanSizes, law: Fit, tokens: int) -> dict[str, Estimate]:
    """Each with the wider of two intervals: the fit's own, and that from the text's halves.

    The fit takes its points as independent. But a passage of long words lifts all of them at once,
    which only the halves can see; and the halves alone are noisy, since there are few folds.
    """
    found = {name: replace(own, tokens=tokens) for name, own in law.parameters.items()}
    if points.on_halves is None:
        return found
    by_halves = parameters_by_blocks(CURVES[0], law, points.x, points.sem, points.on_halves)
    for name, own in found.items():
        if own.interval and (other := by_halves[name].interval) and other.high > own.interval.high:
            found[name] = replace(own, interval=replace(other, null_model=points.null_model))
    return found


@dataclass(frozen=True)
class Trend:
    """Whether the parts' size depends on the whole at all, and which way."""

    constant: Significance  # χ² of one size for all wholes
    slope: Estimate  # of size on ln x


def trend(points: MeanSizes) -> Trend:
    weights = points.sem**-2
    chi2 = float(weights @ (points.y - np.average(points.y, weights=weights)) ** 2)
    p_value = float(chdtrc(len(weights) - 1, chi2))
    log_x = np.log(points.x)
    slope = float(fit_line(log_x, points.y, weights).slope)
    error = float(weights @ (log_x - np.average(log_x, weights=weights)) ** 2) ** -0.5
    interval = Interval.around(slope, error, points.null_model)
    return Trend(Significance("χ²", chi2, p_value, points.null_model), Estimate(slope, interval))
