"""Locating the human temperature, on texts' R resampled from a real sweep of SmolLM2."""

import json
from pathlib import Path

import numpy as np
import pytest
from lexcount.generation.analysis.crossing import Crossing
from lexcount.generation.sweep.search import search

STUDY = json.loads(Path(__file__).with_name("study.json").read_text())
TEMPERATURES, HUMAN = STUDY["temperatures"], STUDY["human"]


def resample(curve, texts, random):
    return [random.choice(values, texts) for values in curve]


def by_grid(curve, texts, random):
    return Crossing(TEMPERATURES, resample(curve, texts, random), HUMAN)


def by_search(curve, texts, random):
    supply = resample(curve, len(TEMPERATURES) * texts, random)

    def observe(counts):
        assert counts.sum() <= len(TEMPERATURES) * texts / 3
        seen = [values[:n] for values, n in zip(supply, counts[0], strict=True)]
        return [Crossing(TEMPERATURES, seen, HUMAN)]

    return search(observe, 1, len(TEMPERATURES), texts)[0]


def precision(method, curve, texts, runs):
    """The root mean square error, and how often the interval holds the truth."""
    truth = Crossing(TEMPERATURES, curve, HUMAN).temperature()
    random = np.random.default_rng(1)
    found = [method(curve, texts, random) for _ in range(runs)]
    errors = [crossing.temperature() - truth for crossing in found]
    covered = [low <= truth <= high for low, high in (crossing.interval() for crossing in found)]
    return np.sqrt(np.mean(np.square(errors))), np.mean(covered)


@pytest.mark.parametrize(
    ("curve", "texts", "runs"),
    [
        ("base, pure", 12, 100),
        ("instruct, pure", 50, 200),
        *(
            pytest.param(curve, texts, 500, marks=pytest.mark.slow)
            for curve, texts in [("base, pure", 12), ("base, pure", 50), ("instruct, pure", 50)]
        ),
    ],
)
def test_a_third_of_the_texts_gives_the_grids_precision(curve, texts, runs):
    grid_error, grid_coverage = precision(by_grid, STUDY["curves"][curve], texts, runs)
    search_error, search_coverage = precision(by_search, STUDY["curves"][curve], texts, runs)
    print(f"{grid_error=:.4f} {search_error=:.4f} {grid_coverage=:.3f} {search_coverage=:.3f}")
    assert min(grid_coverage, search_coverage) >= 0.9
    assert search_error <= grid_error


@pytest.mark.parametrize("runs", [60, pytest.param(500, marks=pytest.mark.slow)])
def test_with_few_texts_on_a_curve_that_dips_a_search_beats_a_grid_of_its_own_cost(runs):
    """There it falls short of the whole grid's precision, as docs/generation.md says."""
    grid_error, _ = precision(by_grid, STUDY["curves"]["instruct, pure"], 12 // 3, runs)
    search_error, coverage = precision(by_search, STUDY["curves"]["instruct, pure"], 12, runs)
    print(f"{grid_error=:.4f} {search_error=:.4f} {coverage=:.3f}")
    assert coverage >= 0.9
    assert search_error < grid_error


@pytest.mark.slow
@pytest.mark.parametrize(("middle", "width", "sd"), [(0.8, 0.05, 0.1), (0.85, 0.2, 0.15)])
@pytest.mark.parametrize("texts", [12, 50])
def test_the_interval_holds_on_made_up_curves(middle, width, sd, texts):
    means = 0.9 / (1 + np.exp((middle - np.array(TEMPERATURES)) / width))
    curve = means[:, None] + np.random.default_rng(2).normal(0, sd, 1000)
    error, coverage = precision(by_search, curve, texts, 200)
    print(f"{error=:.4f} {coverage=:.3f}")
    assert coverage >= 0.9


@pytest.mark.parametrize("sizes", [(5, 5, 5, 5), (5, 100, 5, 5), (5, 5, 100, 5)])
def test_the_crossing_does_not_depend_on_where_the_texts_were_spent(sizes):
    samples = [[mean] * n for mean, n in zip([0.1, 0.9, 0.6, 0.95], sizes, strict=True)]
    assert Crossing([1, 2, 3, 4], samples, 0.5).temperature() == pytest.approx(1.5)


def test_the_crossing_is_on_the_rising_side_and_inside_the_range():
    def crossing(means):
        return Crossing([1, 2, 3, 4, 5], [[mean] * 30 for mean in means], 0.5)

    assert crossing([0, 0.25, 0.75, 0.5, 0.1]).temperature() == 2.5
    assert crossing([0.6, 0.7, 0.8, 0.9, 0.9]).temperature() is None
    too_low = crossing([0, 0.1, 0.3, 0.1, 0])
    assert (too_low.temperature(), too_low.interval()) == (None, None)
    assert too_low.allot(10).tolist() == [0, 0, 10, 0, 0]
