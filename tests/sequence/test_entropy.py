from collections import Counter

import lexcount
import numpy as np
import pytest
from lexcount import Text
from lexcount.laws.entropy.blocks import BlockEntropies, corrected_entropy
from lexcount.laws.entropy.curves import choose_curve
from lexcount.laws.ngrams import number_pairs
from scipy import stats


@pytest.mark.parametrize("symbols", [1, 30, 5000, 2**25, 2**26, 2**32])
def test_pairs_are_numbered_in_sorted_order(rng, symbols):
    left, right = np.tile(rng.integers(symbols, size=(2, 5000), dtype=np.uint32), 2)[:, :8000]
    pairs = list(zip(left.tolist(), right.tolist(), strict=True))
    tally = dict(sorted(Counter(pairs).items()))
    numbers = {pair: i for i, pair in enumerate(tally)}
    codes, counts = number_pairs(left, right)
    assert codes.tolist() == [numbers[pair] for pair in pairs]
    assert counts.tolist() == list(tally.values())


@pytest.mark.parametrize("p", [[0.5, 0.5], [0.6, 0.2, 0.1, 0.1], np.full(60, 1 / 60)])
def test_exact_for_an_independent_source(rng, p):
    result = lexcount.entropy(Text.from_ids(rng.choice(len(p), 100_000, p=p)))
    exact = stats.entropy(p, base=2)
    assert result.model == "independent symbols" and result.beta is None
    assert result.entropy / result.n == pytest.approx(exact, abs=0.015)
    assert result.rate == pytest.approx(exact, abs=0.01)


def test_exact_for_a_markov_source(rng):
    step = [0.7, 0.2, 0.05, 0.05]
    result = lexcount.entropy(Text.from_ids(np.cumsum(rng.choice(4, 200_000, p=step)) % 4))
    exact = stats.entropy(step, base=2)
    assert result.model == "Markov chain" and exact in result.rate_interval
    assert result.rate == pytest.approx(exact, abs=0.01)
    assert result.a.value == pytest.approx(2 - exact, abs=0.01)
    assert result.shuffled_rate == pytest.approx(2, abs=0.03)


def test_rate_of_a_source_that_remembers_three_steps(rng):
    ids = (np.cumsum(rng.random((100_000, 3)) < 0.2, axis=0) % 2).ravel()
    result = lexcount.entropy(Text.from_ids(ids))
    assert result.model == "entropy scaling"
    assert result.rate == pytest.approx(stats.entropy([0.2, 0.8], base=2), abs=0.01)


def test_recovers_the_parameters_of_the_law(rng):
    n = np.arange(1, 11)
    exact, error = 3.1 * n**0.5 + 0.4 * n, np.full(10, 1e-3)
    blocks = BlockEntropies(rng.normal(exact, error), error, rng.normal(exact, 2 * error, (30, 10)))
    found = choose_curve(blocks).parameters
    for name, value in {"a": 3.1, "beta": 0.5, "h": 0.4}.items():
        assert found[name].value == pytest.approx(value, abs=0.02)
        assert value in found[name].interval


def test_the_correction_removes_most_of_the_bias(rng):
    p = 1 / np.arange(1, 20_001)
    counts = rng.multinomial(60_000, p / p.sum()).astype(np.uint32)
    corrected, plug_in = corrected_entropy(counts)
    assert plug_in == pytest.approx(stats.entropy(counts, base=2))
    assert abs(corrected - stats.entropy(p, base=2)) < 0.2 * abs(plug_in - stats.entropy(p, base=2))


def test_agrees_with_plain_counting(moby):
    opening = moby.stretch(0, 15_000)
    letters = "".join(word + " " for word in np.array(opening.counts.types())[opening.ranks])
    result = lexcount.entropy(opening)
    assert result.unit == "letters"
    for n in range(1, len(result.n) + 2):
        counts = np.array([*Counter(zip(*(letters[i:] for i in range(n)), strict=False)).values()])
        assert (np.sum(counts == 1) / counts.sum() <= 0.1) == (n in result.n)
        if n in result.n:
            assert result.entropy[n - 1] == pytest.approx(corrected_entropy(counts)[0])


def test_word_order_lowers_the_rate_of_a_book(moby, shuffled_moby):
    book, shuffled = lexcount.entropy(moby), lexcount.entropy(shuffled_moby)
    assert 0.6 < book.beta.interval.low < book.beta.interval.high < 0.8
    assert book.rate_interval.high < book.shuffled_rate - 0.1
    assert shuffled.rate == pytest.approx(shuffled.shuffled_rate, abs=0.01)
    with pytest.raises(lexcount.UnsupportedError, match="only once"):
        lexcount.entropy(moby, unit="tokens")


def test_shuffled_letters_are_independent(moby):
    letters = " ".join(np.array(moby.counts.types())[moby.ranks[:40_000]])
    result = lexcount.entropy(Text.from_tokens(letters).shuffled(1))
    assert result.model == "independent symbols"
    assert result.rate == pytest.approx(result.token_entropy, abs=0.01)
