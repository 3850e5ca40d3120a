"""The token paper's measures and the forecast, on the reference books."""

import functools
import re
from importlib.resources import files

import lexcount
import numpy as np
import pytest
import reference

BOOKS = files("lexcount.laws.baselines") / "books.tsv"
NAMES = [line.partition(".")[0] for line in BOOKS.read_text("utf-8").splitlines()[1:]]
PAPER_WORDS = r"\w+(?:['’-]\w+)*"


@functools.cache
def book(name, tokenizer):
    return lexcount.read_texts([reference.book(name)], tokenizer=tokenizer)


def books_with(key):
    return {name: b[key] for name, b in reference.expected()["books"].items() if key in b}


def test_tekken_values_equal_the_independent_ones():
    keys = {"n_tokens": "N", "n_types": "V", "beta": "beta_log", "beta_no_prefactor": "beta_first0"}
    for name, expected in books_with("tekken").items():
        text = book(name, "tekken")
        ours = lexcount.describe(text.counts)
        assert {keys.get(k, k): v for k, v in vars(ours).items()} == pytest.approx(
            expected, abs=1e-6
        )
    for ids in text.ranks, text.ids.astype(int):
        assert vars(lexcount.describe(ids)) == pytest.approx(vars(ours))


def test_the_token_papers_exponents():
    for name, published in books_with("published_mikhaylovskiy").items():
        words = lexcount.Text.from_tokens(re.findall(PAPER_WORDS, reference.book(name).lower()))
        for unit, text in ("words", words), ("tokens", book(name, "tekken")):
            ours = lexcount.describe(text)
            tolerance = 0.04 if name == "es-iliada" else 0.01
            assert ours.alpha == pytest.approx(published[f"alpha_{unit}"], abs=tolerance), name
            assert ours.beta_no_prefactor == pytest.approx(published[f"beta_{unit}"], abs=0.03)


@pytest.mark.filterwarnings("error")
def test_what_a_text_cannot_support_is_none():
    assert lexcount.describe([]).R is None
    loop = lexcount.describe([1, 2, 3] * 100)
    assert (loop.R, loop.mape, loop.alpha) == (0, None, None)
    assert lexcount.describe([7] * 100).beta_no_prefactor is None


@pytest.mark.parametrize("tokenizer", ["words", "tekken"])
def test_the_forecast_beats_heaps_law(tokenizer):
    ours, extrapolated, covered = [], [], []
    for name in NAMES:
        text = book(name, tokenizer)
        heaps, truth = lexcount.heaps(text.stretch(0, len(text) // 10)), text.counts.n_types
        ours.append(abs(heaps.tenfold.n_types / truth - 1))
        extrapolated.append(abs(heaps.n_types * 10**heaps.beta / truth - 1))
        covered.append(truth in heaps.tenfold.interval)
    print(f"\n{np.mean(ours):.1%} against {np.mean(extrapolated):.1%}; {sum(covered)} covered")
    assert np.mean(ours) <= 0.5 * np.mean(extrapolated)
    assert sum(covered) >= len(NAMES) - 2
