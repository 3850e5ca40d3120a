import functools
import json
import os
from pathlib import Path

import lexcount
import numpy as np
import pytest
import reference
import scipy.optimize
import scipy.stats
from lexcount.laws.zipf.rivals import rank_rivals
from lexcount.result import Skipped
from lexcount.stats.spectrum import Spectrum


@functools.cache
def book(name):
    return lexcount.Text.from_tokens(reference.ascii_words(reference.book(name)))


def drawn(weights, n, seed=0):
    counts = np.random.default_rng(seed).multinomial(n, weights / weights.sum())
    return counts[counts > 0]


@pytest.mark.parametrize(
    "name", ["alice", "beagle", "moby-dick", "tom-sawyer", "ulysses", "war-and-peace"]
)
def test_table_three_of_the_review(name):
    zipf = lexcount.zipf(book(f"en-{name}").counts, replicas=19)
    ours = {
        "rank_mle": zipf.rank_mle.alpha,
        "freq_mle": zipf.frequency_mle.alpha,
        "ols": zipf.least_squares.alpha,
        "r2": zipf.least_squares.r2,
    }
    expected = reference.expected()["books"][f"en-{name}"]
    assert ours == pytest.approx({key: expected["ascii_words"][key] for key in ours}, abs=2e-6)
    published = expected["published_altmann_gerlach"]
    assert ours == pytest.approx(published, abs=0.02 if name == "beagle" else 0.01)
    assert zipf.rank_mle.test.rejects and zipf.frequency_mle.test.rejects


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "published"),
    [
        (140, [1.21, 1.45, 1.22, 0.98]),  # The Jungle
        (245, [1.20, 1.38, 1.16, 0.98]),  # Life on the Mississippi
        (1342, [1.21, 1.66, 1.35, 0.98]),  # Pride and Prejudice
        (996, [1.21, 1.70, 1.38, 0.98]),  # Don Quixote
    ],
)
def test_the_other_four_books_of_table_three(number, published):
    path = Path(os.environ.get("LEXCOUNT_GUTENBERG", reference.FOLDER), f"{number}.txt")
    if not path.is_file():
        reference.unavailable(f"needs Project Gutenberg's {number}.txt in LEXCOUNT_GUTENBERG")
    zipf = lexcount.zipf(lexcount.read(path).counts, replicas=19)
    line = zipf.least_squares
    ours = [zipf.rank_mle.alpha, zipf.frequency_mle.alpha, line.alpha, line.r2]
    assert ours == pytest.approx(published, abs=0.01)
    assert zipf.rank_mle.test.rejects and zipf.frequency_mle.test.rejects


def test_the_tail_of_clauset_shalizi_and_newman():
    tail = lexcount.zipf_tail(np.loadtxt(reference.path("lexicons/words.txt")))
    expected = reference.expected()["clauset"]["computed"]
    assert (tail.xmin, tail.n_types) == (expected["xmin"], expected["n_tail"])
    assert tail.exponent == pytest.approx(expected["alpha"], abs=2e-6)
    assert tail.distance == pytest.approx(expected["ks"], abs=2e-6)
    assert not tail.test.rejects


def test_estimators_equal_plain_computations():
    counts = np.sort(drawn(np.arange(1, 50_001) ** -0.8, 200_000))[::-1]
    zipf, ranks = lexcount.zipf(counts, replicas=19), np.arange(1, len(counts) + 1)

    def cost(alpha):
        return alpha * counts @ np.log(ranks) / counts.sum() + np.log(np.sum(ranks**-alpha))

    finite = scipy.optimize.minimize_scalar(cost, bounds=(0.1, 2), options={"xatol": 1e-8}).x
    assert zipf.finite_mle.alpha == pytest.approx(finite, abs=1e-6)
    bins = np.ceil(2 * np.log2(ranks) - 1e-9)
    points = [
        (np.log(ranks[bins == b]).mean(), np.log(counts[bins == b].mean())) for b in set(bins)
    ]
    assert zipf.binned.alpha == pytest.approx(-scipy.stats.linregress(*np.transpose(points)).slope)
    assert zipf.rank_mle.alpha == pytest.approx(1.13, abs=0.01)  # ζ keeps it above 1
    law = ranks**-finite / np.sum(ranks**-finite)
    gaps = np.bincount(counts, counts / counts.sum() - law)
    assert zipf.misfit == pytest.approx(np.abs(gaps).sum() / 2, abs=1e-3)
    assert zipf.finite_mle.corrected == pytest.approx(0.8, abs=0.004)
    assert zipf.finite_mle.support == pytest.approx(50_000, rel=0.02)


def test_ranking_bias_is_corrected():
    zipf = lexcount.zipf(lexcount.Text.from_ids(np.random.default_rng(0).zipf(1.2, 200_000)).counts)
    assert zipf.rank_mle.alpha == pytest.approx(1.2295, abs=0.002)
    assert zipf.rank_mle.corrected == pytest.approx(1.2, abs=0.002)
    assert zipf.rivals.winner is None
    fit = zipf.rank_mle
    assert fit.alpha in fit.interval and fit.corrected in fit.corrected_interval
    assert fit.corrected not in fit.interval and "does not prove it" in zipf.verdict


def test_a_rejected_law_is_not_corrected_and_each_interval_holds_its_own_number():
    zipf = lexcount.zipf(book("en-tom-sawyer"))
    for fit in zipf.rank_mle, zipf.finite_mle:
        assert fit.test.rejects and (fit.corrected, fit.corrected_interval) == (None, None)
    rows = zipf.estimates().to_pylist()
    assert rows[0]["measure"] == "finite_mle" and f"{rows[0]['value']:.2f}" in zipf.verdict
    assert all(row["low"] < row["value"] < row["high"] for row in rows)
    assert {row["tokens"] for row in rows} == {zipf.n_tokens}
    assert "cumulative" not in str(zipf.section().tables[0].shown_rows())


def test_without_replicas_the_estimates_stay_and_the_tests_go():
    full, brief = (lexcount.zipf(book("en-alice"), replicas=r) for r in (19, 0))
    assert brief.measured() == full.measured()
    assert isinstance(brief.rank_mle.test, Skipped) and isinstance(brief.rivals, Skipped)
    with pytest.raises(lexcount.UsageError, match="at least 19"):
        lexcount.zipf(book("en-alice"), replicas=5)


def test_a_bare_array_is_said_to_be_counts():
    for law in lexcount.zipf, lexcount.diversity:
        assert "read as counts" in law([120, 61, 38, 30, 22, 19, 9]).section().notes[0]
        with pytest.raises(lexcount.UsageError, match="from_ids"):
            law(book("en-alice").ids)


RIVAL_SAMPLES = {
    "shifted power law": ((2, 2), lambda r: (r + np.expm1(2)) ** -2),
    "tail cut-off": ((0.9, 8), lambda r: r**-0.9 * np.exp(-r / np.exp(8))),
    "head cut-off": ((2, 4), lambda r: r**-2 * np.exp(-4 / r)),
    "log-normal": ((4, 2), lambda r: scipy.stats.lognorm.pdf(r, 2, scale=np.exp(4))),
    "Weibull": ((0.3, 0.3), lambda r: scipy.stats.weibull_min.pdf(r, 0.3, scale=0.3 ** (-1 / 0.3))),
    "double power law": ((0.9, 2.2, 6), lambda r: r**-0.9 / np.maximum(r / np.exp(6), 1) ** 1.3),
}


@pytest.mark.parametrize("rival", RIVAL_SAMPLES)
def test_each_rival_wins_on_its_own_samples_and_is_recovered(rival):
    truth, weight = RIVAL_SAMPLES[rival]
    counts = drawn(weight(np.arange(1.0, 1e6)), 100_000)
    ranking = rank_rivals(Spectrum.of(counts))
    assert (ranking.winner.fit.model, len(ranking.ranked)) == (rival, 7)
    assert ranking.winner.fit.values == pytest.approx(truth, rel=0.02)


def test_order_changes_the_null_model_and_widens_the_intervals():
    text = book("en-moby-dick")
    ordered, counted = lexcount.zipf(text, replicas=39), lexcount.zipf(text.counts, replicas=39)
    assert ordered.thinning.lag > 10 and counted.thinning is None
    assert lexcount.zipf(text.shuffled(), replicas=39).thinning.lag <= 2
    assert ordered.rank_mle.independent_test == counted.rank_mle.test
    wide, narrow = ordered.least_squares.interval, counted.least_squares.interval
    assert wide.null_model == "independent blocks of text"
    assert narrow.null_model == "independent tokens"
    assert wide.high - wide.low > 2 * (narrow.high - narrow.low)
    assert 1.3826 in ordered.frequency_mle.interval
    assert "even allowing for correlation" in ordered.verdict


def test_few_independent_tokens_never_pass_for_agreement():
    assert "Too little" in lexcount.zipf(book("en-ulysses"), replicas=19).verdict


def test_the_seed_decides_the_result_and_threads_do_not():
    def run(threads, seed):
        return lexcount.zipf(
            book("en-tom-sawyer"), replicas=120, seed=seed, threads=threads
        ).to_dict()

    assert run(1, 5) == run(4, 5) != run(4, 6)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([500, 30, 0], "zero"),
        ([500, -3], "negative"),
        ([0.5, 0.25], "whole"),
        ([500, np.nan], "whole"),
        ([500, np.inf], "whole"),
        ([[1, 2], [3, 4]], "flat array"),
        ([[1, 2], [3]], "flat array"),
        ("book.txt", "flat array"),
        ([], "needs 100 tokens"),
        ([10_000], "5 types"),
        ([4, 3, 1, 1, 1], "needs 100 tokens"),
        ([7] * 500, "equally often"),
        ([7, 8] * 500, "distinct counts"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_counts_get_a_clear_error(counts, message):
    with pytest.raises(lexcount.LexcountError, match=message):
        lexcount.zipf(counts)


ODD_TEXTS = {
    "noise": lambda rng: rng.integers(0, 5000, 20_000),
    "alphabet": lambda rng: rng.integers(0, 26, 20_000),
    "loop": lambda rng: np.append(rng.zipf(1.3, 300), np.tile([1, 2, 3, 4, 5, 6], 2000)),
    "one word": lambda rng: np.append(np.ones(50_000, int), [2, 2, 3, 4, 5]),
    "hapaxes": lambda rng: np.append(np.arange(5000), [1, 1, 2]),
    "sorted": lambda rng: np.sort(rng.zipf(1.3, 5000)),
    "short": lambda rng: rng.zipf(1.3, 101),
    "steep": lambda rng: rng.zipf(4, 5000),
}


def test_noise_and_loops_never_pass_for_the_laws():
    noise, loop = (
        lexcount.Text.from_ids(ODD_TEXTS[kind](np.random.default_rng(0)))
        for kind in ("noise", "loop")
    )
    zipf = lexcount.zipf(noise, replicas=19)
    assert "no Zipf law" in zipf.verdict and 0 in zipf.finite_mle.independent_corrected.interval
    assert "Too little" in lexcount.zipf(loop, replicas=19).verdict
    assert "Heaps' law fails" in lexcount.heaps(loop).verdict


@pytest.mark.parametrize("kind", ODD_TEXTS)
@pytest.mark.filterwarnings("error")
def test_odd_texts_give_numbers_or_reasons(kind):
    text = lexcount.Text.from_ids(ODD_TEXTS[kind](np.random.default_rng(0)))
    for data in text, text.counts:
        zipf = lexcount.zipf(data, replicas=19)
        for fit in zipf.estimators().values():
            assert isinstance(fit, Skipped) or np.isfinite(fit.alpha)
        for result in zipf, lexcount.heaps(data), lexcount.diversity(data):
            assert result.section().verdict.endswith(".")
            assert "nan" not in repr(result)
            json.dumps(result.to_dict(), allow_nan=False)


def test_the_spectrum_gives_the_mean_log_rank():
    counts = np.array([120, 61, 38, 30, 30, 19, 9, 9, 9])
    expected = np.average(np.log(np.arange(1, 10)), weights=counts)
    assert lexcount.zipf(counts, replicas=19).spectrum.mean_log_rank == pytest.approx(expected)
