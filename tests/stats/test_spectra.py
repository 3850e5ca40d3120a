import numpy as np
import pytest
import scipy.optimize
import scipy.signal
import scipy.special
import scipy.stats
from lexcount import _core
from lexcount.stats.spectrum import Spectrum, random_halves, rarefy
from lexcount.stats.tails import bootstrap_tail, fit_tail, fit_tails
from lexcount.stats.thinning import independence_lag


def plain_tail(counts, xmin):
    """(KS distance, xmin, exponent), by SciPy and a look at every integer."""
    tail = np.sort(counts[counts >= xmin])

    def cost(g):
        return g * np.log(tail).mean() + np.log(scipy.special.zeta(g, xmin))

    g = scipy.optimize.minimize_scalar(cost, bounds=(1.01, 50), options={"xatol": 1e-9}).x
    k = np.arange(xmin, tail[-1] + 1)
    law = 1 - scipy.special.zeta(g, k + 1) / scipy.special.zeta(g, xmin)
    return np.abs(np.searchsorted(tail, k, "right") / len(tail) - law).max(), xmin, g


@pytest.mark.parametrize("seed", range(8))
def test_tail_scan_equals_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    counts = np.minimum(rng.zipf(rng.uniform(1.6, 3.5), 600), 5000) + rng.poisson(seed / 2, 600)
    starts = [k for k in np.unique(counts)[:-1] if (counts >= k).sum() >= 20]
    fit = fit_tail(Spectrum.of(counts))
    expected = min(plain_tail(counts, k) for k in starts)
    assert (fit.distance, fit.xmin, fit.exponent) == pytest.approx(expected, rel=1e-5)
    given = fit_tail(Spectrum.of(2 * counts), xmin=3)  # an xmin that no type has
    assert (given.distance, 3, given.exponent) == pytest.approx(plain_tail(2 * counts, 3), rel=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_scan_skips_no_better_start_high_in_the_tail(seed):
    rng = np.random.default_rng(seed)
    tail = 300 * (1 + rng.pareto(rng.uniform(0.5, 3), 400))
    spectrum = Spectrum.of(np.ceil(np.append(rng.uniform(0, 300, 200), tail)))
    each = [fit_tail(spectrum, int(k)) for k in spectrum.k[spectrum.at_least >= 20]]
    assert fit_tail(spectrum) == min(each, key=lambda fit: fit.distance)


@pytest.mark.parametrize(("exponent", "types"), [(1.5, 20_000), (2.5, 400)])
def test_tail_replicas_vary_as_real_samples_do(exponent, types):
    rng = np.random.default_rng(0)
    spectrum = Spectrum.of(rng.zipf(exponent, types))
    fit = fit_tail(spectrum, 1)
    real = fit_tails(
        Spectrum.stack(Spectrum.of(rng.zipf(fit.exponent, types)) for _ in range(200)), 1
    )
    test, exponents = bootstrap_tail(spectrum, 1, replicas=999, seed=0, null_model="")
    assert scipy.stats.ks_2samp(exponents, real.exponent).pvalue > 0.01
    assert test.p_value == pytest.approx(np.mean(real.distance >= fit.distance), abs=0.1)


@pytest.mark.parametrize(
    ("alpha", "types", "n"),
    [(1.1, 50_000, 300_000), (0.7, 300, 5000), (0.9, 3000, 1000), (1, 20_000, 10**8)],
)
def test_simulated_spectra_match_real_draws(alpha, types, n):
    rng, ranks = np.random.default_rng(1), np.array([1.0, 10, 100, 250])
    weights = np.arange(1, types + 1) ** -float(alpha)
    real = Spectrum.stack(Spectrum.of(rng.poisson(n * weights / weights.sum())) for _ in range(100))
    theirs = _core.measure_ranks(real.k, real.types, ranks, True)
    ours = _core.simulate_power_law(alpha, types, n, ranks, True, 0, 0, 400)
    spread = theirs.std(0) + 1e-9
    assert np.abs(ours.mean(0) - theirs.mean(0)) / spread == pytest.approx(0, abs=0.4)
    assert ours.std(0) == pytest.approx(spread, rel=0.25, abs=1e-3 * (types == 300) + 1e-8)


def test_rarefaction_is_hypergeometric():
    rng = np.random.default_rng(2)
    tokens = np.unique(rng.zipf(1.4, 3000), return_inverse=True)[1]
    counts, sizes = np.bincount(tokens), [0, 1, 2, 50, 1500, 2999, 3000]
    exact = [scipy.stats.hypergeom.sf(0, 3000, counts, n).sum() if n else 0 for n in sizes]
    assert rarefy(Spectrum.of(counts), sizes)[0] == pytest.approx(exact, rel=1e-9)
    for n in 50, 1500, 2900:
        seen = [len(set(rng.choice(tokens, n, replace=False).tolist())) for _ in range(500)]
        assert rarefy(Spectrum.of(counts), n)[1] == pytest.approx(np.std(seen), rel=0.1)


def test_rarefaction_keeps_its_digits_on_a_trillion_tokens():
    spectrum = Spectrum(np.array([1.0, 5e11]), np.array([5e11, 1.0]))
    assert rarefy(spectrum, [1, 2])[0] == pytest.approx([1, 1.75], rel=1e-9)


def test_random_halves_share_out_every_token():
    rng = np.random.default_rng(3)
    spectrum = Spectrum.of(rng.zipf(1.9, 20_000))
    halves = random_halves(spectrum, rng)
    assert (halves.n_tokens.reshape(-1, 2).sum(1) == spectrum.n_tokens).all()
    expected = rarefy(spectrum, spectrum.n_tokens // 2)[0]
    assert halves.n_types.mean() == pytest.approx(expected, rel=0.005)


def test_independence_lag():
    noise = np.random.default_rng(4).normal(size=100_000)
    assert independence_lag(noise) <= 2
    # 0.9^τ falls to 2/√n at τ = 48.
    assert 25 < independence_lag(scipy.signal.lfilter([1], [1, -0.9], noise)) < 100
    # This loop has no correlation at lag 1, and is anything but independent.
    assert independence_lag(np.tile([1.0, 1, -1, -1], 5000)) > 1000


@pytest.mark.parametrize("longest", [30, 3000])
def test_the_lag_is_of_memory_inside_parts_and_not_of_differences_between_them(longest):
    rng = np.random.default_rng(5)
    lengths = rng.integers(1, longest, 400_000 // longest)
    offsets, levels = (
        np.append(0, np.cumsum(lengths)),
        np.repeat(rng.normal(size=len(lengths)), lengths),
    )
    noise = rng.normal(size=len(levels))
    assert independence_lag(levels + noise, offsets) <= 2
    assert independence_lag(levels + noise) > longest / 2
    assert independence_lag(levels + scipy.signal.lfilter([1], [1, -0.9], noise), offsets) > 20


def test_one_long_part_with_a_trend_does_not_set_the_lag_of_many():
    rng, offsets = np.random.default_rng(6), np.append(np.arange(0, 400_001, 200), 404_000)
    series = rng.normal(size=offsets[-1])
    series[400_000:] += np.linspace(-2, 2, 4000)
    assert independence_lag(series[400_000:]) == 4000
    assert 20 < independence_lag(series, offsets) < 500
