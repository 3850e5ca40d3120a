"""Locating the human temperature, on texts' R resampled from a real sweep of SmolLM2."""

import json
from pathlib import Path

import numpy as np
import pytest
from lexcount.generation.analysis.crossing import Crossing
from lexcount.generation.searching import search

STUDY = json.loads(Path(__file__).with_name("study.json").read_text())
TEMPERATURES, HUMAN = STUDY["temperatures"], STUDY["human"]


def resample(curve, texts, random):
    return [random.choice(values, texts) for values in STUDY["curves"][curve]]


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
    truth = Crossing(TEMPERATURES, STUDY["curves"][curve], HUMAN).temperature()
    random = np.random.default_rng(0)
    found = [method(curve, texts, random) for _ in range(runs)]
    errors = [crossing.temperature() - truth for crossing in found]
    covered = [low <= truth <= high for low, high in (crossing.interval() for crossing in found)]
    return np.sqrt(np.mean(np.square(errors))), np.mean(covered)


NOISY = [pytest.mark.slow, pytest.mark.xfail(reason="a known miss: see docs/generation.md")]


@pytest.mark.parametrize(
    ("curve", "texts", "runs"),
    [
        ("base, pure", 12, 80),
        ("base, pure", 50, 80),
        pytest.param("instruct, pure", 12, 80, marks=NOISY),
        pytest.param("instruct, pure", 50, 80, marks=NOISY),
    ],
)
def test_a_third_of_the_texts_gives_the_grids_precision(curve, texts, runs):
    grid_error, grid_coverage = precision(by_grid, curve, texts, runs)
    search_error, search_coverage = precision(by_search, curve, texts, runs)
    print(f"{grid_error=:.4f} {search_error=:.4f} {grid_coverage=:.2f} {search_coverage=:.2f}")
    assert search_error <= grid_error
    assert min(grid_coverage, search_coverage) >= 0.88


def test_the_crossing_is_on_the_rising_side_and_inside_the_range():
    def crossing(means):
        return Crossing([1, 2, 3, 4, 5], [[mean] * 30 for mean in means], 0.5)

    assert crossing([0, 0.25, 0.75, 0.5, 0.1]).temperature() == 2.5
    assert crossing([0.6, 0.7, 0.8, 0.9, 0.9]).temperature() is None
    too_low = crossing([0, 0.1, 0.3, 0.1, 0])
    assert (too_low.temperature(), too_low.interval()) == (None, None)
    assert too_low.allot(10).tolist() == [0, 0, 10, 0, 0]
