import lexcount
import numpy as np
import pytest
import reference
from lexcount import Text
from lexcount.laws.recurrence.gaps import Gaps, fit_gaps
from lexcount.laws.recurrence.rivals import ks_test
from lexcount.laws.recurrence.running import bursty_count_variance
from scipy import optimize, stats


def weibull_gaps(rng, beta, size, scale=30):
    return np.ceil(scale * rng.weibull(beta, size)).astype(np.uint32)


def text_with_gaps(gaps):
    ids = np.zeros(gaps.sum() + 1, int)
    ids[np.cumsum(gaps)] = 1
    return Text.from_ids(ids)


def grouped(*samples):
    """Each sample as one word's gaps, with runs of them as the folds."""
    lengths, folds = (
        np.concatenate(samples).astype(float),
        [np.arange(len(s)) * 16 // len(s) for s in samples],
    )
    words = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    order = np.lexsort((lengths, words))
    by_fold = (np.concatenate(folds)[order] == np.arange(16)[:, None]).astype(np.uint32)
    return Gaps(lengths[order] - 1, lengths[order], by_fold, np.cumsum([0, *map(len, samples)]))


def ks(gaps, seed):
    fit = fit_gaps(grouped(gaps))
    return ks_test(grouped(gaps), fit.a[0], fit.beta[0], 39, seed)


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
    fits = fit_gaps(grouped(*weibull_gaps(rng, 0.6, (1000, 300))))
    assert 0.92 < np.mean(abs(fits.beta - 0.6) < stats.t.ppf(0.975, 15) * fits.error) < 0.98


def test_the_fit_is_tested(rng):
    p = [ks(weibull_gaps(rng, 0.5, 200), seed).p_value for seed in range(60)]
    assert np.mean(np.array(p) <= 0.05) < 0.15
    assert 0.35 < np.mean(p) < 0.65
    assert ks(np.ceil(rng.lognormal(3, 1.5, 1000)), 0).rejects


def test_ks_distance_is_the_largest_at_the_ends_of_half_octaves(rng):
    gaps = weibull_gaps(rng, 0.7, 200, scale=5)
    ends = np.unique([0, *np.floor(2 ** np.arange(0, 12, 0.5))])
    bins = np.searchsorted(ends, gaps)
    binned = stats.CensoredData(interval=np.c_[ends[bins - 1], ends[bins]])
    law = stats.weibull_min(*stats.weibull_min.fit(binned, floc=0))
    largest = max(abs(np.mean(gaps > t) - law.sf(t)) for t in ends)
    assert ks(gaps, 0).value == pytest.approx(largest, abs=1e-4)


@pytest.mark.parametrize("word", ["whale", "ye"])
def test_rivals_agree_with_scipy(moby, word):
    gaps = np.diff(np.flatnonzero(moby.ranks == moby.counts.index(word)))
    rivals = lexcount.recurrence(moby, word, replicas=9).rivals
    laws = {
        "exponential": lambda s: stats.expon(scale=np.exp(s)),
        "stretched exponential": lambda s, beta: stats.weibull_min(beta, scale=np.exp(s)),
        "log-normal": lambda s, sigma: stats.lognorm(sigma, scale=np.exp(s)),
        "shifted power law": lambda s, k: stats.lomax(k, scale=k * np.exp(s)),
    }
    for name, law in laws.items():
        fit = rivals[name].fit

        def cost(p, law=law):
            return -np.log(-np.diff(law(*p).sf([gaps - 1, gaps]), axis=0)).sum()

        start, options = np.multiply(fit.values, 1.1), {"xatol": 1e-5, "fatol": 1e-6}
        best = optimize.minimize(cost, start, method="Nelder-Mead", options=options)
        assert fit.values == pytest.approx(best.x, rel=1e-3)
        assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-4)


def test_bursty_band_matches_a_simulated_process(rng):
    times = np.cumsum(rng.weibull(0.5, 2_000_000) / 2)
    expected = np.array([0.5, 3, 20, 160, 170])
    simulated = [np.bincount((times / mean).astype(int))[:-1].var() for mean in expected]
    assert bursty_count_variance(expected) == pytest.approx(simulated, rel=0.04)


def test_whale_is_far_burstier_than_the(moby):
    whale, the = lexcount.recurrence(moby, "Whale"), lexcount.recurrence(moby, "the")
    assert whale.interval.high < 0.85 and the.interval.low > 1
    assert [round(v, 2) for v in (whale.beta, the.beta, whale.frequent.median_beta)] == [
        0.7,
        1.09,
        0.76,
    ]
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
