import lexcount
import numpy as np
import pytest
import reference
from lexcount import Text
from lexcount.laws.recurrence.gaps import fit_gaps
from lexcount.laws.recurrence.rivals import _distances, ks_test
from lexcount.laws.recurrence.running import bursty_count_variance
from scipy import optimize, stats


def weibull_gaps(rng, beta, size, scale=30):
    return np.ceil(scale * rng.weibull(beta, size)).astype(np.uint32)


def text_with_gaps(gaps):
    ids = np.zeros(gaps.sum() + 1, int)
    ids[np.cumsum(gaps)] = 1
    return Text.from_ids(ids)


def naive_fit(gaps):
    def cost(p):
        law = stats.weibull_min(p[0], scale=np.exp(p[1]))
        return -np.log(law.sf(gaps - 1) - law.sf(gaps)).sum()

    start, options = [1, np.log(gaps.mean())], {"xatol": 1e-7}
    beta, log_scale = optimize.minimize(cost, start, method="Nelder-Mead", options=options).x
    return np.exp(-beta * log_scale), beta


@pytest.mark.parametrize("beta", [0.3, 0.5, 1.0, 2.5])
def test_recovers_the_exponent(rng, beta):
    result = lexcount.recurrence(text_with_gaps(weibull_gaps(rng, beta, 3000)), 1, replicas=39)
    assert result.beta == pytest.approx(beta, rel=0.05)
    assert result.a == pytest.approx(30**-beta, rel=0.3)
    assert result.shuffled_beta == pytest.approx(1, abs=0.05)
    assert result.rivals["stretched exponential"].fit["beta"] == pytest.approx(result.beta, 1e-3)


@pytest.mark.parametrize("word", ["the", "a", "of"])
def test_agrees_with_a_plain_likelihood_search(opening, word):
    rank = opening.counts.index(word)
    gaps = np.diff([i for i, token in enumerate(opening.ranks) if token == rank])
    result = lexcount.recurrence(opening, word, replicas=19)
    assert (result.a, result.beta) == pytest.approx(naive_fit(gaps), rel=1e-4)
    assert dict(result.burstiest(1000))[word] == pytest.approx(result.beta, rel=1e-5)


def test_intervals_cover(rng):
    fits = fit_gaps(weibull_gaps(rng, 0.6, 1000 * 300), np.full(1000, 300))
    assert 0.92 < np.mean(abs(fits.beta - 0.6) < stats.t.ppf(0.975, 15) * fits.beta_error) < 0.98


def test_the_fit_is_tested(rng):
    p = [ks_test(weibull_gaps(rng, 0.5, 200), 39, seed).p_value for seed in range(60)]
    assert np.mean(np.array(p) <= 0.05) < 0.15
    assert 0.35 < np.mean(p) < 0.65
    assert ks_test(np.ceil(rng.lognormal(3, 1.5, 1000)).astype(np.uint32), 39, 0).rejects


def test_ks_distance_is_the_largest_over_all_gaps(rng):
    gaps = weibull_gaps(rng, 0.7, 200, scale=5)
    (a,), (beta,), _ = fit_gaps(gaps, np.array([200]))
    largest = max(abs(np.mean(gaps > t) - np.exp(-a * t**beta)) for t in range(gaps.max() + 1))
    assert _distances(gaps[None])[0] == pytest.approx(largest)


def test_bursty_band_matches_a_simulated_process(rng):
    times = np.cumsum(rng.weibull(0.5, 2_000_000) / 2)
    expected = np.array([0.5, 3, 20, 160, 170])
    simulated = [np.bincount((times / mean).astype(int))[:-1].var() for mean in expected]
    assert bursty_count_variance(expected) == pytest.approx(simulated, rel=0.04)


def test_whale_is_far_burstier_than_the(moby):
    whale, the = lexcount.recurrence(moby, "Whale"), lexcount.recurrence(moby, "the")
    assert whale.interval.high < 0.85 and the.interval.low > 1
    assert whale.frequent.median_beta < 0.8
    assert whale.frequent.shuffled_median_beta == pytest.approx(1, abs=0.03)
    assert {"jonah", "pip"} <= set(dict(whale.burstiest(15)))


def test_figure_4(moby):
    running = lexcount.recurrence(moby, "whale").running
    used = np.cumsum(moby.ranks == moby.counts.index("whale"))
    assert running.text == pytest.approx(used[running.n - 1] / running.n)
    assert running.outside_poisson > running.outside_bursty > 0.1 > running.shuffled_outside_poisson


def test_shuffled_text_has_no_bursts(shuffled_moby):
    result = lexcount.recurrence(shuffled_moby)
    assert result.word == "the"  # no word is singled out by chance
    assert result.frequent.median_beta == pytest.approx(1, abs=0.03)
    assert not result.frequent.test.rejects


def test_a_loop_and_an_absent_word_are_unsupported(moby):
    with pytest.raises(lexcount.UnsupportedError, match="loop"):
        lexcount.recurrence(Text.from_tokens(["a", "b", "c"] * 500))
    with pytest.raises(lexcount.UnsupportedError, match="does not occur"):
        lexcount.recurrence(moby, "smartphone")
    with pytest.raises(lexcount.UnsupportedError, match="30 uses"):
        lexcount.recurrence(moby, "circumambulate")


def test_a_table_of_contents_does_not_choose_the_word():
    text = lexcount.read(reference.book_path("en-moby-dick-utf8"))
    assert lexcount.recurrence(text, replicas=19).word == "ye"  # as in the edition without one
