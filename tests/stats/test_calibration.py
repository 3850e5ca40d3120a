"""Do intervals cover, and do tests reject, as often as they claim?

Each check runs at two sizes: a quick one with limits that allow for its few trials, and a slow
one held to the stated limits. The samples come from NumPy and SciPy, not from our own samplers.
"""

import lexcount
import numpy as np
import pytest
import reference
import scipy.signal
import scipy.stats
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.zipf.analysis import Trials
from lexcount.laws.zipf.rivals import rank_rivals
from lexcount.laws.zipf.thinned import Thinned
from lexcount.parallel import using_threads
from lexcount.stats.spectrum import Spectrum

QUICK, FULL = 20, 600
REPLICAS = 99
sizes = pytest.mark.parametrize("trials", [QUICK, pytest.param(FULL, marks=pytest.mark.slow)])


@pytest.fixture(autouse=True)
def one_thread():
    with using_threads(1):
        yield


def check_rate(name, outcomes, low, high):
    rate, trials = np.mean(outcomes), len(outcomes)
    print(f"\n{name}: {rate:.1%} of {trials}")
    if trials <= QUICK:
        low = scipy.stats.binom.ppf(0.01, trials, low) / trials
        high = scipy.stats.binom.ppf(0.99, trials, high) / trials
    assert low <= rate <= high, name


def check_estimator(truth, values, intervals, tests, fewest_rejections=0.03):
    print(f"\nmean {np.mean(values):.4f} for {truth}, sd {np.std(values):.4f}")
    assert np.mean(values) == pytest.approx(
        truth, abs=np.std(values) * (0.1 + 3 / len(values) ** 0.5)
    )
    check_rate("covers", [truth in interval for interval in intervals], 0.92, 0.98)
    check_rate("rejects", [test.rejects for test in tests], fewest_rejections, 0.08)


def counts_of(tokens):
    return np.unique(tokens, return_counts=True)[1]


def draw(rng, n, weights):
    counts = rng.multinomial(n, weights / weights.sum())
    return counts[counts > 0]


def endless(rng, alpha, n):
    """NumPy drops draws past 2^63; those belong to the law, and are all distinct."""
    tokens = rng.zipf(alpha, n)
    beyond = rng.random(n) < scipy.special.zeta(alpha, 2.0**63) / scipy.special.zeta(alpha)
    return np.where(beyond, -rng.integers(1, 2**62, n), tokens)


def fit_ranks(data, seed, finite=False):
    sample = Frequencies.of(data, None, seed)
    return Trials.run(sample, Thinned.of(sample), REPLICAS, finite=finite).fit(1.0)


@sizes
@pytest.mark.parametrize(
    ("alpha", "types", "n"), [(1.2, None, 20_000), (1.6, None, 3000), (0.8, 5000, 20_000)]
)
def test_rank_mle(trials, alpha, types, n):
    rng = np.random.default_rng(1)

    def counts():
        if types is None:
            return counts_of(endless(rng, alpha, n))
        return draw(rng, n, np.arange(1, types + 1) ** -alpha)

    fits = [fit_ranks(counts(), seed, finite=bool(types)) for seed in range(trials)]
    check_estimator(alpha, *zip(*[(f.corrected, f.interval, f.test) for f in fits], strict=True))


@sizes
@pytest.mark.parametrize(("xmin", "flat_up_to"), [(1, 0), (None, 0), (None, 6)])
def test_frequency_and_tail_mle(trials, xmin, flat_up_to):
    rng = np.random.default_rng(2)

    def counts():
        drawn = rng.zipf(1.9, 5000)
        return np.where(drawn < flat_up_to, rng.integers(1, max(flat_up_to, 2), 5000), drawn)

    fits = [
        lexcount.zipf_tail(counts(), xmin=xmin, replicas=REPLICAS, seed=s) for s in range(trials)
    ]
    found = zip(*[(f.exponent, f.exponent_interval, f.test) for f in fits], strict=True)
    # Below xmin the replicas copy the data, which makes this bootstrap a little conservative.
    check_estimator(1.9, *found, fewest_rejections=0.02 if flat_up_to else 0.03)


def sticky(rng, tokens):
    """Each token repeats the last nine times in ten; the marginal is unchanged."""
    fresh = np.where(rng.random(len(tokens)) < 0.1, np.arange(len(tokens)), 0)
    return tokens[np.maximum.accumulate(fresh)]


def drifting(rng, tokens):
    """A hidden Gaussian AR(1) picks the quantile of each token; the marginal is unchanged."""
    noise = rng.normal(size=len(tokens) + 500) * (1 - 0.95**2) ** 0.5
    hidden = scipy.signal.lfilter([1], [1, -0.95], noise)[500:]
    shares = scipy.stats.norm.sf(hidden)
    ranks = np.arange(1, 10**5)
    survival = scipy.special.zeta(1.3, ranks) / scipy.special.zeta(1.3)
    far = np.round((shares * 0.3 * scipy.special.zeta(1.3)) ** (-1 / 0.3))
    return np.where(shares > survival[-1], np.searchsorted(-survival, -shares), far)


@sizes
@pytest.mark.parametrize("correlate", [sticky, drifting])
def test_correlated_zipf_is_rejected_only_by_the_independent_test(trials, correlate):
    rng, trials = np.random.default_rng(3), min(trials // 2, 200)
    texts = (correlate(rng, endless(rng, 1.3, 60_000)) for _ in range(trials))
    texts = (lexcount.Text.from_ids(np.unique(t, return_inverse=True)[1]) for t in texts)
    fits = [fit_ranks(text, seed) for seed, text in enumerate(texts)]
    check_rate("independent rejects", [f.independent_test.rejects for f in fits], 0.6, 1)
    check_rate("thinned rejects", [f.test.rejects for f in fits], 0, 0.1)
    check_rate("blocks cover", [1.3 in f.interval for f in fits], 0.9, 1)


@sizes
def test_a_wrong_law_is_rejected_despite_correlation(trials):
    rng = np.random.default_rng(4)
    tokens = (np.ceil(rng.lognormal(3, 2, 60_000)).astype(int) for _ in range(trials // 10))
    fits = [fit_ranks(lexcount.Text.from_ids(sticky(rng, t)), 0) for t in tokens]
    check_rate("thinned rejects", [fit.test.rejects for fit in fits], 0.95, 1)


@sizes
def test_block_intervals_cover_the_mean_of_each_statistic(trials):
    rng, weights = np.random.default_rng(5), (np.arange(1, 30_001) + 2.0) ** -1.1
    found = {}
    for trial in range(min(trials, 300)):
        tokens = rng.choice(len(weights), 40_000, p=weights / weights.sum())
        # Half the tokens repeat one from shortly before, as a topic would make them.
        back = np.maximum(np.arange(len(tokens)) - rng.geometric(0.02, len(tokens)), 0)
        tokens = np.where(rng.random(len(tokens)) < 0.5, tokens[back], tokens)
        text = lexcount.Text.from_ids(tokens[500:])
        heaps, diversity = lexcount.heaps(text), lexcount.diversity(text)
        results = {
            "beta": (heaps.beta, heaps.beta_interval),
            "no prefactor": (heaps.beta_no_prefactor, heaps.beta_no_prefactor_interval),
            "R": (heaps.R, heaps.R_interval),
            **{name: (getattr(diversity, name), i) for name, i in diversity.intervals.items()},
        }
        if trials > QUICK and trial % 2:
            zipf = lexcount.zipf(text, replicas=19)
            fits = {k: v for k, v in zipf.estimators().items() if "rank" not in k}
            results |= {name: (fit.alpha, fit.interval) for name, fit in fits.items()}
            results["mape"] = zipf.cumulative.mape, zipf.cumulative.mape_interval
        for name, pair in results.items():
            found.setdefault(name, []).append(pair)
    for name, pairs in found.items():
        mean = np.mean([value for value, _ in pairs])
        check_rate(name, [mean in interval for _, interval in pairs], 0.9, 1)


@sizes
def test_rivals_seldom_beat_a_true_power_law(trials):
    rng = np.random.default_rng(6)
    samples = (counts_of(endless(rng, 1.25, 30_000)) for _ in range(trials // 6))
    winners = [rank_rivals(Spectrum.of(counts)).winner for counts in samples]
    check_rate("beaten", [winner is not None for winner in winners], 0, 0.1)


@sizes
def test_shuffled_books_lie_in_the_heaps_band(trials):
    names = ["en-alice", "en-tom-sawyer"] + ["en-moby-dick"] * (trials > QUICK)
    books = [lexcount.Text.from_tokens(reference.ascii_words(reference.book(n))) for n in names]
    curves = [
        lexcount.heaps(b.shuffled(s)).independent_words for b in books for s in range(trials // 6)
    ]
    check_rate("wholly inside", [curve.share_inside == 1 for curve in curves], 0.95, 1)
    assert all(lexcount.heaps(book).independent_words.test.rejects for book in books)
