"""Fitting against powerlaw and igraph's plfit, and the time of the laws on large counts."""

import contextlib
import io
import time
import warnings

import igraph
import lexcount
import numpy as np
import powerlaw
import pytest
import reference
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts, TokenizerInfo
from lexcount.data.table import FrequencyTable, Strings
from lexcount.laws.diversity import WindowsAndRuns
from lexcount.laws.folds import FoldCounts
from lexcount.parallel import using_threads
from lexcount.timing import Contender

REPLICAS = 100
CASES = ["Moby Dick", "reference books"]


@pytest.fixture(params=CASES, scope="module")
def case(request):
    """A label, and the counts of one book or of all the books in spaced scripts."""
    if request.param == "Moby Dick":
        counts = np.loadtxt(reference.path("lexicons/words.txt"), np.int64)
    else:
        names = [name for name in reference.book_encodings() if name[:2] not in ("zh", "ja")]
        counts = np.array(lexcount.count_texts(map(reference.book, names)).frequencies)
    return f"{request.param}, {len(counts):,} types", counts


def same_fit(ours, theirs):
    return ours[0] == theirs[0] and ours[1] == pytest.approx(theirs[1], abs=0.005)


def our_fit(counts, replicas, threads):
    with using_threads(threads):
        fit = lexcount.zipf_tail(counts, replicas=replicas)
    return fit.xmin, fit.exponent


def test_xmin_scan(race, case, threads):
    label, counts = case

    def peer(**options):
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            fit = powerlaw.Fit(counts, discrete=True, verbose=0, **options)
            return fit.xmin, fit.alpha

    contenders = {
        "lexcount": lambda: our_fit(counts, 0, threads),
        "powerlaw": peer,
        "powerlaw, approximate": lambda: peer(estimate_discrete=True),
    }
    # Its approximate exponent can move the least distance to another xmin.
    close = pytest.approx
    race(
        "The xmin scan",
        label,
        contenders,
        agree=lambda a, b: a[1] == close(b[1], abs=0.02),
        target=20,
    )


def test_bootstrap(race, case, threads):
    label, counts = case
    values = counts.tolist()

    def plfit():
        # It draws 0.25 / precision² replicas when asked for the p-value.
        fit = igraph.power_law_fit(values, method="discrete", p_precision=0.5 / REPLICAS**0.5)
        return fit.xmin, fit.alpha, fit.p

    contenders = {
        "lexcount": lambda: our_fit(counts, REPLICAS, threads),
        "igraph": Contender(plfit, rounds=1),
    }
    race(f"The bootstrap test, {REPLICAS} replicas", label, contenders, agree=same_fit, target=2)


def synthetic_counts(n_tokens):
    """Independent words from a double power law, of which about four million are seen."""
    rng, ranks = np.random.default_rng(0), np.arange(1.0, 2e7)
    weights = 1 / ranks / np.maximum(ranks / 8000, 1) ** 0.7
    counts = -np.sort(-rng.multinomial(n_tokens, weights / weights.sum()))
    counts = counts[counts > 0]
    first = (n_tokens * rng.beta(1, counts)).astype(np.int64)
    first[first.argmin()] = 0
    nameless = Strings(np.zeros(0, np.uint8), np.zeros(len(counts) + 1, np.int64))
    return Counts(
        FrequencyTable(counts, first, nameless), TokenizerInfo("ids", "ids", "ids"), n_tokens
    )


def test_a_billion_tokens(figure, threads):
    counts = synthetic_counts(10**9)
    with using_threads(threads):
        started = time.perf_counter()
        zipf, heaps = lexcount.zipf(counts), lexcount.heaps(counts)
        seconds = time.perf_counter() - started
    assert zipf.rivals.winner.fit["alpha2"] == pytest.approx(1.7, abs=0.1)
    assert heaps.tenfold.n_types > counts.n_types
    case = f"a billion synthetic tokens, {counts.n_types:,} types"
    figure("All of Zipf and Heaps", case, seconds, "s", at_most=10)


def test_small_groups(figure):
    book = lexcount.read_texts([reference.book("en-moby-dick")])
    groups = [book.stretch(start, start + 1000) for start in range(0, 200_000, 1000)]
    for law, most in (lexcount.zipf, 12), (lexcount.heaps, 4), (lexcount.diversity, 2):
        law(groups[0])
        started = time.process_time()
        results = [law(group, threads=1) for group in groups]
        milliseconds = 1000 * (time.process_time() - started) / len(groups)
        assert all(any(m.estimate.interval for m in result.measured()) for result in results)
        figure("CPU time for 1,000 words", law.__name__, milliseconds, "ms", at_most=most)


def test_collectors(figure):
    texts = [reference.book(name) for name in reference.book_encodings()]
    corpus = Corpus.of(lexcount.read_texts(texts * 4))
    collectors = {
        "counts by fold": (FoldCounts.wanted_by(corpus), 7),
        "MATTR and MTLD": (WindowsAndRuns.wanted_by(corpus, 50), 8),
    }
    assert corpus.folds.edges[-1] == corpus.n_tokens  # so that finding passages is not timed
    for name, (collector, most) in collectors.items():
        started = time.process_time()
        corpus.collect(collector)
        nanoseconds = 1e9 * (time.process_time() - started) / corpus.n_tokens
        figure("CPU time for a streamed token", name, nanoseconds, "ns", at_most=most)
