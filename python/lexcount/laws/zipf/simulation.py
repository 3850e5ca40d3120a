"""The plain law's own samples, ranked as the data were: they correct α and test the fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from lexcount.laws.descriptors import cumulative_line
from lexcount.laws.zipf.estimators import STEEPEST, binned_least_squares, least_squares
from lexcount.stats.estimates import Floats, Significance
from lexcount.stats.fitting import FitError
from lexcount.stats.replicas import monte_carlo_test, simulate
from lexcount.stats.spectrum import Spectrum
from lexcount.stats.urns import Urn, expected_spectrum, fill_urn, rank_nodes, sampler

_STEP = 0.025  # of the pools of ranks
_WIDEST_SUPPORT = 12  # in ln(types that exist / types seen); wider is as good as endless

# How far each least-squares estimator's line misses, by the estimator's name.
_MISFITS: dict[str, tuple[str, Callable[[Spectrum], Floats]]] = {
    "least_squares": ("R²", lambda spectrum: least_squares(spectrum).r2),
    "binned": ("R²", lambda spectrum: binned_least_squares(spectrum).r2),
    "cumulative": ("MAPE", lambda spectrum: cumulative_line(spectrum.k, spectrum.types).mape),
}


def summarise(spectrum: Spectrum) -> Floats:
    """What the fit matches: the mean of ln rank and, for a finite law, ln(types seen)."""
    return np.stack([spectrum.mean_log_rank, np.log(spectrum.n_types)], axis=-1)


@dataclass(frozen=True, eq=False)
class PlainLaw:
    """The law whose ranked samples have the data's summary, and how α follows that summary."""

    alpha: float
    support: float  # infinite for the law normalised by ζ
    n: float
    slopes: Floats

    @classmethod
    def matching(cls, summary: Floats, n: float, *, finite: bool) -> PlainLaw:
        def typical(alpha: float, log_support: float = np.inf) -> Floats:
            return summarise(expected_spectrum(_urn(alpha, np.exp(log_support), 2 * _STEP), n))

        size, seen = 1 + finite, summary[1]
        low, high = [0 if finite else 1.002, seen - 0.2], [STEEPEST, seen + _WIDEST_SUPPORT]
        found = optimize.least_squares(
            lambda point: (typical(*point) - summary)[:size],
            [1.0 if finite else 1.2, seen + 0.5][:size],
            bounds=(low[:size], high[:size]),
            diff_step=1e-4,
            xtol=1e-6,
            max_nfev=40,
        )
        if not np.abs(found.fun[0]) < 0.01:
            raise FitError("no power law gives ranks like these")
        point = found.x
        free = 2 if finite and point[1] < high[1] - 1 else 1
        steps = np.diag([0.01 if finite else 0.02 * (point[0] - 1), 0.02][:size])[:free]
        changes = [
            (typical(*point + s) - typical(*point - s))[:free] / (2 * s.sum()) for s in steps
        ]
        slopes = np.append(np.linalg.pinv(np.transpose(changes))[0], 0)[:2]
        return cls(
            float(point[0]), float(np.round(np.exp(point[1]))) if finite else np.inf, n, slopes
        )

    def urn(self) -> Urn:
        return _urn(self.alpha, self.support, _STEP)


@dataclass(frozen=True)
class Trial:
    """The corrected α, its standard error, and the tests: "ranks", and one for each line."""

    law: PlainLaw
    alpha: float
    error: float
    tests: dict[str, Significance]


def try_plain_law(
    spectrum: Spectrum,
    *,
    finite: bool,
    replicas: int,
    seed: int,
    null_model: str,
    summary: Floats | None = None,
) -> Trial:
    """Fit the law to `summary` (by default the spectrum's), simulate it, and test the spectrum."""
    summary = summarise(spectrum) if summary is None else summary
    law = PlainLaw.matching(summary, float(spectrum.n_tokens), finite=finite)
    ranks = np.unique(np.geomspace(1, 2 * float(spectrum.n_types), 80).round())
    misfits = _MISFITS if finite else {}
    draw = sampler(law.urn(), law.n)

    def measure(samples: Spectrum) -> Floats:
        lines = [misfit(samples) for _, misfit in misfits.values()]
        return np.column_stack([summarise(samples), *lines, samples.share_of_top(ranks)])

    rows = simulate(lambda *batch: measure(draw(*batch)), replicas, seed=seed, purpose="plain law")
    rows = np.vstack([measure(Spectrum.stack([spectrum])), rows])
    shifts = (summary - rows[1:, :2]) @ law.slopes

    # Refitting a replica moves the law by what its summary predicts; the rest is its misfit.
    known = np.column_stack([np.ones(len(rows)), (rows - rows.mean(0))[:, : 1 + finite]])
    misses = np.abs(rows - known @ (np.linalg.pinv(known, 1e-9) @ np.nan_to_num(rows)))[:, 2:]
    columns = {"ranks": ("KS distance", misses[:, len(misfits) :].max(1))}
    for column, (name, (statistic, _)) in enumerate(misfits.items()):
        columns[name] = (f"{statistic} less that of the law's samples", misses[:, column])
    tests = {
        name: monte_carlo_test(statistic, values[0], values[1:], null_model)
        for name, (statistic, values) in columns.items()
        if name == "ranks" or not np.isnan(values).any()
    }
    return Trial(law, law.alpha + float(shifts.mean()), float(shifts.std()), tests)


def _urn(alpha: float, support: float, step: float) -> Urn:
    nodes = rank_nodes(support, step)
    return fill_urn(lambda ranks: -alpha * np.log(ranks), nodes, endless=support == np.inf)
