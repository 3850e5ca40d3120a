"""The figures of Zipf's law. All are drawn from the spectrum, so a corpus is as quick as a book."""

from __future__ import annotations

import numpy as np
from scipy.special import zeta

from lexcount import _core
from lexcount.laws.zipf.fits import PowerFit, RankFit, ZipfFits
from lexcount.laws.zipf.rivals import PLAIN, RIVALS
from lexcount.result import Figure, Line, Mark, Panel, Points, Rule, Skipped
from lexcount.stats.estimates import Floats
from lexcount.stats.fitting import Ranking
from lexcount.stats.spectrum import Spectrum

_RANK, _COUNT = "rank, r", "count, k"


def zipf_figures(zipf: ZipfFits) -> list[Figure]:
    figures = [
        Figure("zipf", [_ranks(zipf)], "Count against rank, with the law by three estimators."),
        Figure(
            "zipf-estimators",
            [_frequencies(zipf), _lines(zipf), _rank_distribution(zipf)],
            "One law in three representations, each of which gives its own exponent.",
        ),
        Figure(
            "zipf-cumulative",
            [_cumulative(zipf)],
            "The cumulative histogram. MAPE is the mean relative gap to the least-squares line.",
        ),
    ]
    if isinstance(zipf.rivals, Ranking):
        caption = "Each model's typical ranked sample, and the data's counts divided by it."
        figures.append(Figure("zipf-rivals", _rivals(zipf.spectrum, zipf.rivals), caption))
    return figures


def zipf_curves(spectrum: Spectrum) -> list[Panel]:
    """The data alone, in forms that can be laid over those of another text."""
    counted = _counted(spectrum)
    shares = Line(counted.x, np.divide(counted.y, spectrum.n_tokens), role="data")
    histogram = Line(spectrum.k, spectrum.at_least, role="data")
    return [
        Panel([shares], _RANK, "share of tokens", "xy"),
        Panel([histogram], _COUNT, "types with count ≥ k", "xy"),
    ]


def _grid(last: float | Floats, first: float = 1, points: int = 300) -> Floats:
    return np.unique(np.geomspace(first, float(last), points).round())


def _counted(spectrum: Spectrum) -> Points:
    ranks = _grid(spectrum.n_types)
    entries = np.searchsorted(-spectrum.at_least, -ranks, side="right") - 1
    return Points(ranks, spectrum.k[entries], "data")


def _ranks(zipf: ZipfFits) -> Panel:
    ranks, marks = _grid(zipf.n_types, points=2), list[Mark]([_counted(zipf.spectrum)])
    fits = {
        "finite rank MLE": zipf.finite_mle,
        "rank MLE": zipf.rank_mle,
        "least squares": zipf.least_squares,
    }
    for name, fit in fits.items():
        if not isinstance(fit, Skipped):
            counts, label = (
                np.exp(fit.log_prefactor) * ranks**-fit.alpha,
                f"{name}, α = {fit.alpha:.2f}",
            )
            marks.append(
                Line(ranks, counts, label, role="fit" if fit is zipf.finite_mle else "rival")
            )
    return Panel(marks, _RANK, _COUNT, log="xy")


def _rank_distribution(zipf: ZipfFits) -> Panel:
    ranks = _grid(zipf.n_types, points=80)
    marks: list[Mark] = [Points(ranks, zipf.spectrum.share_of_top(ranks), "data")]
    if isinstance(fit := zipf.rank_mle, RankFit):
        shares = 1 - zeta(fit.alpha, ranks + 1) / zeta(fit.alpha)
        marks.append(Line(ranks, shares, f"rank MLE, α = {fit.alpha:.2f}"))
    return Panel(marks, _RANK, "share of tokens up to r", log="x", title="Ranks, cumulated")


def _frequencies(zipf: ZipfFits) -> Panel:
    spectrum = zipf.spectrum
    marks: list[Mark] = [Points(spectrum.k, spectrum.types / zipf.n_types, "data")]
    if isinstance(fit := zipf.frequency_mle, PowerFit):
        k = _grid(spectrum.k[-1], points=2)
        shares = k**-fit.exponent / zeta(fit.exponent)
        marks.append(Line(k, shares, f"frequency MLE, α = {fit.alpha:.2f}"))
    limits = (0.3 / zipf.n_types, None)
    return Panel(marks, _COUNT, "share of types", "xy", "Frequencies", y_limits=limits)


def _lines(zipf: ZipfFits) -> Panel:
    ranks, counts = np.exp(_core.bin_ranks(zipf.spectrum.k, zipf.spectrum.types).T)
    fit = zipf.binned
    fitted = np.exp(fit.log_prefactor) * ranks**-fit.alpha
    marks: list[Mark] = [
        Points(ranks, counts, "data"),
        Line(ranks, fitted, f"least squares, α = {fit.alpha:.2f}"),
    ]
    return Panel(marks, _RANK, "mean count", log="xy", title="Logarithmic bins")


def _cumulative(zipf: ZipfFits) -> Panel:
    spectrum, line = zipf.spectrum, zipf.cumulative
    ends = spectrum.k[[0, -1]]
    marks: list[Mark] = [
        Points(spectrum.k, spectrum.at_least, "data"),
        Line(
            ends, np.exp(line.log_prefactor - line.alpha * np.log(ends)), f"slope −{line.alpha:.2f}"
        ),
    ]
    if isinstance(fit := zipf.tail, PowerFit):
        k = _grid(ends[1], fit.xmin, points=40)
        with np.errstate(all="ignore"):
            types = fit.n_types * zeta(fit.exponent, k) / zeta(fit.exponent, fit.xmin)
        marks.append(Line(k, types, f"tail MLE from k = {fit.xmin:,}", role="rival"))
    return Panel(marks, _COUNT, "types with count ≥ k", log="xy", y_limits=(0.5, None))


def _rivals(spectrum: Spectrum, ranking: Ranking) -> list[Panel]:
    edges = np.append(0, _grid(spectrum.n_types, points=30))
    ranks, n = np.sqrt((edges[:-1] + 1) * edges[1:]), float(spectrum.n_tokens)

    def mean_counts(sample: Spectrum) -> Floats:
        return np.asarray(n * np.diff(sample.share_of_top(edges)) / np.diff(edges))

    fits = {entry.fit.model: entry.fit for entry in ranking.ranked}
    counts: list[Mark] = [_counted(spectrum)]
    ratios: list[Mark] = [Rule("y", 1)]
    for rival in (rival for rival in RIVALS if rival.name in fits):
        with np.errstate(all="ignore"):
            expected = mean_counts(rival.spectrum(n, fits[rival.name].values))
            expected[expected < 0.99] = np.nan  # past the model's last rank
        for marks, y, label in (
            (counts, expected, rival.name),
            (ratios, mean_counts(spectrum) / expected, ""),
        ):
            marks.append(Line(ranks, y, label, role="fit" if rival.name == PLAIN else "rival"))
    return [Panel(counts, _RANK, _COUNT, log="xy"), Panel(ratios, _RANK, "data / model", log="x")]
