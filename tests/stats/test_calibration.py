"""Do intervals cover, and do tests reject, as often as they claim, and do tests have power?

Each check runs at two sizes: a quick one with limits that allow for its fewer trials, and a slow
one held to the stated limits. The samples come from NumPy and SciPy, not from our own samplers.
"""

import lexcount
import numpy as np
import pytest
import reference
import scipy.signal
import scipy.stats
from lexcount.laws.zipf.rivals import rank_rivals
from lexcount.laws.zipf.simulation import try_plain_law
from lexcount.parallel import using_threads
from lexcount.result import Interval, Skipped
from lexcount.stats.spectrum import Spectrum

QUICK, FULL = 200, 2000
REPLICAS = 99
sizes = pytest.mark.parametrize("trials", [QUICK, pytest.param(FULL, marks=pytest.mark.slow)])


@pytest.fixture(autouse=True)
def one_thread():
    with using_threads(1):
        yield


def check_rate(name, outcomes, low, high, trials):
    rate, n = np.mean(outcomes), len(outcomes)
    print(f"\n{name}: {rate:.1%} of {n}")
    if trials == QUICK:
        low, high = scipy.stats.binom.ppf([0.01, 0.99], n, [low, high]) / n
    assert low <= rate <= high, name


def check_estimator(truth, values, intervals, tests, rejections=(0.03, 0.08)):
    trials = len(values)
    print(f"\nmean {np.mean(values):.4f} for {truth}, sd {np.std(values):.4f}")
    assert np.mean(values) == pytest.approx(truth, abs=np.std(values) * (0.1 + 3 / trials**0.5))
    check_rate("covers", [truth in interval for interval in intervals], 0.92, 0.98, trials)
    check_rate("rejects", [test.rejects for test in tests], *rejections, trials)
    assert any(test.rejects for test in tests)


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


def try_law(counts, seed, finite):
    return try_plain_law(
        Spectrum.of(counts), finite=finite, replicas=REPLICAS, seed=seed, null_model=""
    )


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

    fits = [try_law(counts(), seed, bool(types)) for seed in range(trials)]
    found = [(f.alpha, Interval.around(f.alpha, f.error, ""), f.tests["ranks"]) for f in fits]
    check_estimator(alpha, *zip(*found, strict=True))
    for line in ("least_squares", "binned", "cumulative") if types else ():
        check_rate(line, [f.tests[line].rejects for f in fits], 0.03, 0.08, trials)


@pytest.mark.parametrize(
    ("test", "finite"),
    [
        ("ranks", False),
        ("ranks", True),
        ("least_squares", True),
        ("binned", True),
        ("cumulative", True),
    ],
)
def test_the_tests_of_the_rank_law_have_power(test, finite):
    rng, weights = np.random.default_rng(7), (np.arange(1, 200_001) + 10.0) ** -1.5
    fits = [try_law(draw(rng, 50_000, weights), seed, finite) for seed in range(20)]
    assert np.mean([fit.tests[test].rejects for fit in fits]) >= 0.9


def tail_fits(trials, xmin, flat_up_to):
    """Counts with an exponent of 1.9 from `flat_up_to` on, and all equally likely below."""
    rng = np.random.default_rng(2)

    def counts():
        drawn = rng.zipf(1.9, 5000)
        return np.where(drawn < flat_up_to, rng.integers(1, max(flat_up_to, 2), 5000), drawn)

    fits = [lexcount.zipf_tail(counts(), xmin=xmin, replicas=39, seed=s) for s in range(trials)]
    return zip(*[(f.exponent, f.exponent_interval, f.test) for f in fits], strict=True)


@sizes
@pytest.mark.parametrize(("xmin", "flat_up_to"), [(1, 0), (None, 0), (6, 6)])
def test_frequency_and_tail_mle(trials, xmin, flat_up_to):
    check_estimator(1.9, *tail_fits(trials, xmin, flat_up_to))


@sizes
def test_the_tail_test_rejects_half_as_often_where_it_must_find_the_end_of_a_body(trials):
    # The xmin found is often too high, so replicas inherit noise as a body and fit a little worse.
    check_estimator(1.9, *tail_fits(trials, None, 6), rejections=(0.0175, 0.0375))


@pytest.mark.parametrize("xmin", [1, None])
def test_the_tail_test_has_power(xmin):
    rng = np.random.default_rng(8)
    counts = (np.minimum(rng.zipf(1.9, 20_000), rng.geometric(0.01, 20_000)) for _ in range(30))
    tests = [lexcount.zipf_tail(c, xmin=xmin, replicas=39).test for c in counts]
    assert np.mean([test.rejects for test in tests]) >= 0.9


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
    rng = np.random.default_rng(3)
    texts = (correlate(rng, endless(rng, 1.3, 150_000)) for _ in range(trials // 16))
    texts = (lexcount.Text.from_ids(np.unique(t, return_inverse=True)[1]) for t in texts)
    fits = [lexcount.zipf(text, replicas=39, seed=s).rank_mle for s, text in enumerate(texts)]
    check_rate("independent rejects", [f.independent_test.rejects for f in fits], 0.6, 1, trials)
    tested = [fit for fit in fits if not isinstance(fit.test, Skipped)]
    check_rate("thinned rejects", [f.test.rejects for f in tested], 0, 0.1, trials)
    standing = [fit.corrected_interval for fit in fits if fit.corrected is not None]
    check_rate("corrected covers", [1.3 in interval for interval in standing], 0.9, 1, trials)
    mean = np.mean([fit.alpha for fit in fits])
    check_rate("alpha covers its mean", [mean in fit.interval for fit in fits], 0.9, 0.99, trials)


@sizes
def test_a_wrong_law_is_rejected_despite_correlation(trials):
    rng = np.random.default_rng(4)
    tokens = (np.ceil(rng.lognormal(3, 2, 60_000)).astype(int) for _ in range(trials // 40))
    fits = [lexcount.zipf(lexcount.Text.from_ids(sticky(rng, t)), replicas=39) for t in tokens]
    assert all(fit.rank_mle.test.rejects for fit in fits)


@sizes
def test_block_intervals_cover_the_mean_of_each_statistic(trials):
    rng, weights = np.random.default_rng(5), (np.arange(1, 30_001) + 2.0) ** -1.1
    found = {}
    for _ in range(trials // 6):
        tokens = rng.choice(len(weights), 40_000, p=weights / weights.sum())
        # Half the tokens repeat one from shortly before, as a topic would make them.
        back = np.maximum(np.arange(len(tokens)) - rng.geometric(0.02, len(tokens)), 0)
        tokens = np.where(rng.random(len(tokens)) < 0.5, tokens[back], tokens)
        text = lexcount.Text.from_ids(tokens[500:])
        for law in lexcount.zipf(text, replicas=0), lexcount.heaps(text), lexcount.diversity(text):
            for measure in law.measured():
                found.setdefault(measure.name, []).append(measure.estimate)
    del found["tenfold_types"]  # its interval is of the text to come, not of this estimate
    for name, estimates in found.items():
        values = [estimate.value for estimate in estimates]
        check_rate(name, [np.mean(values) in e.interval for e in estimates], 0.9, 1, trials)
        # An interval that is merely wide would cover too.
        assert np.median([e.interval.high - e.interval.low for e in estimates]) < 8 * np.std(
            values
        ), name


@sizes
def test_rivals_seldom_beat_a_true_power_law(trials):
    rng = np.random.default_rng(6)
    samples = (counts_of(endless(rng, 1.25, 30_000)) for _ in range(trials // 6))
    winners = [rank_rivals(Spectrum.of(counts)).winner for counts in samples]
    check_rate("beaten", [winner is not None for winner in winners], 0, 0.1, trials)


@sizes
def test_shuffled_books_lie_in_the_heaps_band(trials):
    names = ["en-alice", "en-tom-sawyer"] + ["en-moby-dick"] * (trials > QUICK)
    books = [lexcount.Text.from_tokens(reference.ascii_words(reference.book(n))) for n in names]
    curves = [
        lexcount.heaps(b.shuffled(s)).independent_words for b in books for s in range(trials // 20)
    ]
    check_rate("wholly inside", [curve.share_inside == 1 for curve in curves], 0.95, 1, trials)
    assert all(lexcount.heaps(book).independent_words.test.rejects for book in books)


@sizes
def test_documents_in_random_order_seldom_drift_and_a_power_law_is_seldom_bent(trials):
    rng, names = np.random.default_rng(9), ["en-alice", "de-tom-sawyer"]
    ranks = lexcount.read_texts(map(reference.book, names)).ranks
    pages, drifts, bent = ranks[: len(ranks) // 200 * 200].reshape(-1, 200), [], []
    for _ in range(trials // 8):
        chosen = rng.permutation(pages)[:150]
        text = lexcount.Text.from_ids(chosen.ravel(), 200 * np.arange(151))
        drifts.append(lexcount.heaps(text).random_order.drift.drifts)
        bent.append(lexcount.heaps(lexcount.Text.from_ids(rng.zipf(1.5, 30_000))).bent)
    check_rate("drifts", drifts, 0, 0.08, trials)
    check_rate("bent", bent, 0, 0.08, trials)


@sizes
def test_two_random_halves_of_a_book_differ_as_their_intervals_say(trials):
    rng, covered = np.random.default_rng(10), {}
    names = ["en-tom-sawyer", "de-tom-sawyer", "fr-iliade", "ru-voyna-i-mir-1"]
    books = [lexcount.read_texts([reference.book(name)]).ranks for name in names]

    def measured(pages):
        text = lexcount.Text.from_ids(pages.ravel())
        laws = lexcount.zipf(text, replicas=0), lexcount.heaps(text), lexcount.diversity(text)
        return {measure.name: measure.estimate for law in laws for measure in law.measured()}

    for ranks in books * (trials // 40):
        pages = rng.permutation(ranks[: len(ranks) // 1000 * 1000].reshape(-1, 1000))
        one, other = measured(pages[:32]), measured(pages[32:64])
        for name in "finite_mle", "rank_mle", "misfit", "mape", "late_beta", "beta", "R", "mtld":
            margin = np.hypot(*(e.interval.high - e.value for e in (one[name], other[name])))
            covered.setdefault(name, []).append(abs(one[name].value - other[name].value) <= margin)
    for name, outcomes in covered.items():
        check_rate(name, outcomes, 0.9, 0.99, trials)
