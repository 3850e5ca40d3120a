"""What each law contributes to a comparison: a few measures, and a curve to overlay."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lexcount.data.counts import Counts, rank_frequency
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.laws.correlation import correlation
from lexcount.laws.descriptors import FEWEST_COUNTS_FOR_MAPE, cumulative_line
from lexcount.laws.diversity import diversity
from lexcount.laws.entropy import entropy
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.heaps import heaps
from lexcount.laws.information import information
from lexcount.laws.menzerath import menzerath
from lexcount.laws.network import network
from lexcount.laws.recurrence import recurrence
from lexcount.laws.taylor import taylor
from lexcount.laws.zipf.estimators import least_squares, rank_mle
from lexcount.result import Estimate, Interval, Line, Panel, Points, Result, Skipped
from lexcount.stats.estimates import INDEPENDENT_BLOCKS, INDEPENDENT_TYPES, Floats
from lexcount.stats.spectrum import Spectrum

_REPLICAS = 19  # the laws' own tests are not shown, so they get the fewest
_BLOCK = 4


@dataclass(frozen=True)
class Reading:
    """One law on one text. Each panel has a single mark; readings compare if their axes agree."""

    measures: dict[tuple[str, str], Estimate]  # by JSON key and label
    panels: list[Panel]


def read_zipf(text: Text, seed: int) -> Reading:
    sample = Frequencies.of(text, None, seed)
    sample.require_enough()
    whole = sample.spectrum
    if len(whole.k) < FEWEST_COUNTS_FOR_MAPE:
        raise UnsupportedError(f"a fit needs {FEWEST_COUNTS_FOR_MAPE} distinct counts")

    def estimate(measure: Callable[[Spectrum], Floats], of_types: bool = True) -> Estimate:
        value = float(measure(whole))
        return Estimate(value, sample.interval(value, measure(sample.halves), of_types=of_types))

    rank, count = rank_frequency(text.counts)
    return Reading(
        {
            ("rank_mle", "α by rank MLE"): estimate(rank_mle, of_types=False),
            ("least_squares", "α by least squares"): estimate(lambda s: -least_squares(s).slope),
            ("cumulative", "cumulative α"): estimate(lambda s: cumulative_line(s.k, s.types).alpha),
            ("mape", "MAPE"): estimate(lambda s: cumulative_line(s.k, s.types).mape),
        },
        [
            Panel([Line(rank, count / len(text), role="data")], "rank, r", "share of tokens", "xy"),
            Panel(
                [Line(whole.k, whole.at_least, role="data")],
                "count, k",
                "types with count ≥ k",
                "xy",
            ),
        ],
    )


def growth_panel(counts: Counts) -> Panel:
    return Panel([Line(*counts.growth(), role="data")], "tokens read, n", "types seen, V", "xy")


def read_heaps(text: Text, seed: int) -> Reading:
    law = heaps(text, seed=seed)
    measures = {
        ("beta", "β"): Estimate(law.beta, law.beta_interval),
        ("beta_no_prefactor", "β without prefactor"): Estimate(
            law.beta_no_prefactor, law.beta_no_prefactor_interval
        ),
        ("R", "R"): Estimate(law.R, law.R_interval),
    }
    panel = growth_panel(text.counts)
    return Reading(measures, [panel, replace(panel, log="")])


def read_diversity(text: Text, seed: int) -> Reading:
    Frequencies.of(text, None, seed).require_enough()
    law = diversity(text, seed=seed)
    labels = {
        "type_token_ratio": "type-token ratio",
        "hapax_share": "share of types seen once",
        "entropy": "entropy",
        "yule_k": "Yule's K",
    }
    measures = {
        (key, label): Estimate(getattr(law, key), law.intervals.get(key))
        for key, label in labels.items()
    }
    return Reading(measures, [_data_panel(law)])


def read_menzerath(text: Text, seed: int) -> Reading:
    law = menzerath(text, seed=seed)
    return Reading({("beta", "β"): law.beta, ("gamma", "γ"): law.gamma}, [_data_panel(law)])


def read_recurrence(text: Text, seed: int) -> Reading:
    frequent = recurrence(text, replicas=_REPLICAS, seed=seed).frequent
    if frequent is None:
        raise UnsupportedError("no word is used often enough")
    shares = np.linspace(0, 1, len(frequent.beta))
    curve = Line(frequent.beta, shares, role="data")
    panel = Panel([curve], "β of a word's gaps", "share of frequent words below β")
    reach = min(0.5, 1 / np.sqrt(len(shares)))  # two standard errors of the share below the median
    low, high = np.quantile(frequent.beta, [0.5 - reach, 0.5 + reach]).tolist()
    interval = Interval(low, high, INDEPENDENT_TYPES) if len(shares) >= 10 else None
    return Reading({("median_beta", "median β"): Estimate(frequent.median_beta, interval)}, [panel])


def read_correlation(text: Text, seed: int) -> Reading:
    law = correlation(text, replicas=_REPLICAS, seed=seed)
    if isinstance(rare := law.rare, Skipped):
        raise UnsupportedError(rare.skipped)
    relative = rare.variance / rare.windows / (rare.shuffled_variance[0] / rare.windows[0])
    curve = Points(rare.windows, relative, joined=True)
    panel = Panel([curve], "window in tokens, t", "variance / t, of rare words", "xy")
    return Reading({("gamma", "γ of rare words"): Estimate(rare.gamma, rare.interval)}, [panel])


def read_entropy(text: Text, seed: int) -> Reading:
    law = entropy(text, seed=seed)
    # The law's own rate is read at the longest block that each text allows, so it does not compare.
    bits, error = law.entropy[_BLOCK - 1] / _BLOCK, law.error[_BLOCK - 1] / _BLOCK
    found = Estimate(float(bits), Interval.around(bits, error, INDEPENDENT_BLOCKS))
    label = f"entropy a symbol in blocks of {_BLOCK}"
    return Reading({("bits_a_symbol", label): found}, [_data_panel(law, 1)])


def read_information(text: Text, seed: int) -> Reading:
    law = information(text, seed=seed)
    trend = law.in_context
    measures = {
        ("slope", "slope in bits a letter"): trend.slope,
        ("rho", "Spearman's ρ"): trend.rho,
    }
    return Reading(measures, [_data_panel(law)])


def read_taylor(text: Text, seed: int) -> Reading:
    law = taylor(text, seed=seed)
    return Reading({("alpha", "α"): Estimate(law.alpha, law.interval)}, [_data_panel(law)])


def read_network(text: Text, seed: int) -> Reading:
    law = network(text, replicas=_REPLICAS, seed=seed)
    # The intervals of clustering and path length are of their sampling, not of the text's.
    measures = {
        ("degree_exponent", "degree exponent"): law.degree_exponent,
        ("clustering", "clustering"): Estimate(law.clustering.value),
        ("path_length", "path length"): Estimate(law.path_length.value),
    }
    return Reading({name: found for name, found in measures.items() if found}, [_data_panel(law)])


def _data_panel(law: Result, number: int = 0) -> Panel:
    """A panel of the law's own first figure, with only the data."""
    panel = law.section().all_figures()[0].panels[number]
    data = next(mark for mark in panel.marks if mark.role == "data")
    if isinstance(data, Points) and np.size(data.x) <= 40:
        data = replace(data, joined=True)
    return replace(panel, marks=[data])
