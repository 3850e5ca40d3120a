"""Recurrence, correlation and Taylor's law on corpora, where the document is the unit."""

import pickle
import re
from itertools import pairwise

import lexcount
import numpy as np
import pytest
import reference
from lexcount import Text
from lexcount.data.corpus import Corpus
from lexcount.laws.law import LawOptions
from lexcount.laws.recurrence.gaps import BIN_EDGES, find_gaps
from lexcount.laws.registry import choose_laws
from lexcount.stats.blocks import halves, interval_from_halves
from scipy import special, stats

LAWS = lexcount.recurrence, lexcount.correlation, lexcount.taylor
NOTHING = "No clear sign"


def of_ids(documents):
    return Text.from_ids(np.concatenate(documents), np.cumsum([0, *map(len, documents)]))


def pieces(rng, ranks, lengths):
    return [
        ranks[start:][:n]
        for n, start in zip(lengths, rng.integers(len(ranks) - lengths), strict=True)
    ]


def documents_of(text):
    return [text.ranks[a:b] for a, b in pairwise(text.document_offsets)]


@pytest.fixture(scope="module")
def shards():
    """Three languages, sorted by source, in documents from a line to a third of a book."""
    rng, found = np.random.default_rng(2), []
    for name in "en-tom-sawyer", "de-kritik-der-reinen-vernunft", "ru-voyna-i-mir-1":
        words = reference.book(name).split()
        cuts = 30_000 + np.cumsum(rng.lognormal(5.8, 1.1, 999).astype(int) + 1)
        found += [" ".join(words[a:b]) for a, b in pairwise([0, 30_000, *cuts[cuts < len(words)]])]
    return found


@pytest.fixture(scope="module")
def mixed(shards):
    return lexcount.read_texts(shards)


def test_gaps_equal_those_rescaled_with_exact_binomials(mixed):
    corpus, rank = Corpus.of(mixed), mixed.counts.index("die")
    keys = corpus._spans.keys.tolist()
    rescaled = []
    for tokens, key in zip(documents_of(mixed), keys, strict=True):
        if len(tokens) < 256:
            continue
        last, number, length, k = {}, 0, len(tokens), int(np.sum(tokens == rank))
        for place, token in enumerate(tokens.tolist()):
            if token in last and mixed.counts.frequencies[token] >= 30:
                if token == rank:
                    turn = ((key >> 32) + number * 0x9E3779B9) % 2**32
                    rescaled.append((place - last[token] - turn / 2**32, length, k))
                number += 1
            last[token] = place
    gap, length, k = np.array(rescaled).T
    x = special.betaln(length - gap - k + 1, k + 1) - special.betaln(length - k + 1, k + 1)
    x += np.log((length - gap + 1) / (length + 1))
    bins = np.searchsorted(BIN_EDGES, x)
    expected = np.bincount(bins - 1, minlength=40)
    found = find_gaps(corpus, rank, rank + 1).counts
    assert found.sum() == len(x) > 3000
    assert np.abs(np.cumsum(found - expected)).max() <= 3  # gaps on the very edge of a bin
    binned = stats.CensoredData(interval=np.c_[BIN_EDGES[bins - 1], BIN_EDGES[bins]])
    beta = stats.weibull_min.fit(binned, floc=0)[0]
    assert lexcount.recurrence(mixed, "die", replicas=9).beta == pytest.approx(beta, abs=1e-3)


@pytest.mark.parametrize("uses", [2, 3, 10])
def test_short_documents_cut_off_long_gaps_without_bending_beta(rng, uses):
    lengths = rng.integers(256, 1000, 18_000 // (uses - 1))
    text = of_ids([rng.permutation(n) < uses for n in lengths] + [np.zeros(1, int)])
    result = lexcount.recurrence(text, 1, replicas=9)
    assert result.beta == pytest.approx(1, abs=0.03)
    assert result.shuffled_beta == pytest.approx(1, abs=0.03)


def test_documents_at_different_rates_share_their_beta(rng):
    documents = []
    for scale in rng.uniform(20, 200, 60):
        places = np.cumsum(np.ceil(scale * rng.weibull(0.6, 200)).astype(int))
        documents.append(np.bincount(places))
    assert lexcount.recurrence(of_ids(documents), 1, replicas=9).beta == pytest.approx(
        0.6, abs=0.03
    )


@pytest.mark.parametrize("series", ["word", "letter", "rare"])
def test_variances_equal_plain_sums(mixed, series):
    found = getattr(lexcount.correlation(mixed, "und", letter="о"), series)
    names, frequencies = np.array(mixed.counts.types(), object), mixed.counts.frequencies
    rare = min(
        range(1, 9),
        key=lambda k: abs(np.log(16 * frequencies[frequencies <= k].sum() / len(mixed))),
    )
    make = {
        "word": lambda d: names[d] == "und",
        "letter": lambda d: np.array(list(" ".join(names[d]) + " ")) == "о",
        "rare": lambda d: frequencies[d] <= rare,
    }[series]
    read = [(len(d), make(d)) for d in documents_of(mixed) if len(d) >= 512]
    read = [(n, x) for n, x in read if x.any() and len(x) >= 8 * found.windows[-1]]
    assert found.tokens == sum(n for n, _ in read) and found.events == sum(x.sum() for _, x in read)
    places = np.array([len(x) for _, x in read])

    def variance(x, t):
        sums = np.append(0, np.cumsum(x - x.mean()))[:: t // 2]
        return np.mean((sums[2:] - sums[:-2]) ** 2)

    each = np.array([[variance(x, t) for t in found.windows] for _, x in read])
    assert found.variance == pytest.approx(places @ each / places.sum(), rel=1e-5)
    weights, t = places * [x.var() for _, x in read], found.windows[-6:]
    shortfall = weights @ (t / places[:, None]) ** (2 - found.gamma) / weights.sum()
    slope = np.polyfit(np.log(t), np.log(found.variance[-6:] / (1 - shortfall)), 1)[0]
    assert found.gamma == pytest.approx(slope, abs=1e-3)


def test_letters_of_long_tokens_and_of_either_case_are_counted(rng):
    tokens = ["Ée" * n + "x" for n in rng.integers(0, 40, 3000)]
    assert lexcount.correlation(Text.from_tokens(tokens), letter="é").letter.events == "".join(
        tokens
    ).count("É")


def test_taylor_equals_a_table_for_each_document(mixed):
    result, xx, xy, tokens = lexcount.taylor(mixed), 0, 0, 0
    for document in documents_of(mixed):
        if len(document) >= 512:
            window = min(5000, len(document) // 16)
            codes = np.unique(document, return_inverse=True)[1]
            windows = codes[: len(codes) // window * window].reshape(-1, window)
            table = np.array([np.bincount(w, minlength=codes.max() + 1) for w in windows])
            table = table[:, table.std(axis=0) > 0]
            x, y = np.log([table.mean(axis=0), table.std(axis=0, ddof=1)])
            xx, xy, tokens = xx + (x - x.mean()) @ x, xy + (x - x.mean()) @ y, tokens + windows.size
    assert result.alpha == pytest.approx(xy / xx, rel=1e-7) and result.tokens == tokens
    sizes = {(len(d), len(set(d.tolist()))) for d in documents_of(mixed) if len(d) >= 30}
    assert set(zip(*result.documents.documents, strict=True)) == sizes


def test_halves_of_one_text_equal_texts_made_of_those_windows(opening):
    windows, slopes = opening.ranks.reshape(16, -1), []
    table = np.array([np.bincount(w, minlength=opening.counts.n_types) for w in windows])
    for half in halves():
        own = table[half][:, table[half].std(axis=0) > 0]
        slopes.append(np.polyfit(*np.log([own.mean(axis=0), own.std(axis=0, ddof=1)]), 1)[0])
    result = lexcount.taylor(opening)
    expected = interval_from_halves(result.alpha, slopes, variance_ratio=0.25)
    assert result.interval.low == pytest.approx(expected.low)


@pytest.mark.parametrize("law", LAWS)
def test_neither_threads_nor_shard_order_changes_anything(shards, mixed, law):
    assert len(mixed) > 1 << 18  # so that there are several batches
    one = law(mixed, threads=1)
    assert law(mixed, threads=3).to_dict() == one.to_dict()
    backwards = law(lexcount.read_texts(shards[::-1]))
    assert backwards.verdict == one.verdict
    for ours, theirs in zip(one.measured(), backwards.measured(), strict=True):
        assert theirs.estimate.value == pytest.approx(ours.estimate.value, abs=1e-7)
        assert 0 < theirs.estimate.tokens == ours.estimate.tokens <= len(mixed)


def test_filled_collectors_pickle_and_merge(mixed):
    corpus = Corpus.of(mixed)
    for law in choose_laws("recurrence,correlation,taylor"):
        expected = law.measure(corpus, LawOptions(word="und")).to_dict()
        other = Corpus.of(mixed)
        for collector in law.collectors(other, LawOptions(word="und")):
            filled = pickle.loads(pickle.dumps(collector)).fresh()
            filled.merge(pickle.loads(pickle.dumps(corpus.collect(collector))))
            other.kept((type(collector), collector.key), lambda filled=filled: filled)
        assert law.measure(other, LawOptions(word="und")).to_dict() == expected


@pytest.mark.parametrize("trials", [40, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("equal", [True, False])
def test_texts_shuffled_within_themselves_show_memory_at_the_nominal_rate(
    rng, mixed, equal, trials
):
    rejections, claims, values = [], [], []
    for _ in range(trials):
        lengths = np.full(60, 900) if equal else rng.lognormal(6, 1.2, 60).astype(int) % 20_000 + 1
        corpus = Corpus.of(of_ids([rng.permutation(d) for d in pieces(rng, mixed.ranks, lengths)]))
        gaps, series, counts = (law(corpus, replicas=39) for law in LAWS)
        rejections.append(
            [
                gaps.frequent.test.rejects,
                series.rare.test.rejects,
                0 not in counts.windows.excess_interval,
            ]
        )
        claims.append([not result.verdict.startswith(NOTHING) for result in (gaps, series, counts)])
        values.append(
            [gaps.frequent.median_beta, series.gamma, counts.alpha - counts.shuffled_alpha + 1]
        )
    most = stats.binom.ppf(0.999, trials, 0.05)
    assert np.sum(rejections, axis=0).max() <= most and np.sum(claims, axis=0).max() <= most
    assert np.mean(values, axis=0) == pytest.approx(1, abs=0.02)


def test_real_texts_show_memory(moby):
    corpus = Corpus.of(of_ids(np.split(moby.ranks[: 60 * 3000], 60)))
    gaps, series, counts = (law(corpus) for law in LAWS)
    assert gaps.verdict.startswith("Frequent words come in bursts")
    assert series.verdict.startswith("Rare words cluster") and series.rare.test.rejects
    assert "grows faster" in counts.verdict and counts.windows.excess_interval.low > 0
    assert {r.interval.null_model for r in (gaps.frequent, series, counts)} == {
        "independent documents"
    }


def test_a_word_of_one_document_among_many_is_measured_there(moby):
    rng = np.random.default_rng(0)
    others = [rng.integers(20_000, 21_000, 25_000) for _ in range(20)]
    whale, own = moby.counts.index("whale"), moby.ranks[100_000:130_000]
    alone, among = Text.from_ids(own), of_ids([own, *others])
    series = [lexcount.correlation(text, whale) for text in (alone, among)]
    assert series[1].tokens == len(own) and series[1].gamma == series[0].gamma
    assert series[1].interval.low == series[0].interval.low
    gaps = [lexcount.recurrence(text, whale) for text in (alone, among)]
    assert gaps[1].beta == pytest.approx(gaps[0].beta, abs=0.02) and gaps[1].running.tokens == len(
        own
    )
    assert gaps[1].interval.high - gaps[1].interval.low > 0.1


def test_paragraphs_are_skipped_until_they_are_joined():
    book = reference.book("en-alice")
    paragraphs, whole = lexcount.read_texts(book.split("\n\n")), lexcount.read_texts([book])
    for law in lexcount.recurrence, lexcount.correlation:
        with pytest.raises(lexcount.UnsupportedError, match="`join=True` would"):
            law(paragraphs)
    assert "`join=True` would" in lexcount.taylor(paragraphs).verdict
    for law in LAWS:
        assert law(paragraphs, join=True).to_dict() == law(whole).to_dict()


def test_a_document_of_several_passages_is_read_whole(moby):
    result = lexcount.recurrence(Text.from_ids(np.tile(moby.ranks, 5)), moby.counts.index("whale"))
    assert result.tokens == 5 * len(moby) and "2 equal parts" in result.section().notes[0]
    assert result.beta == pytest.approx(0.7, abs=0.02)


def simon(rng, size=40_000):
    ids = [0]
    for new, (coin, which) in enumerate(rng.random((size, 2)), 1):
        ids.append(new if coin < 0.1 else ids[int(which * new)])
    return Text.from_ids(np.array(ids))


def words(name):
    return reference.ascii_words(reference.book(name))


BURSTS, CLUSTER, FASTER = "come in bursts, “", "Rare words cluster", "grows faster"
CONTROLS = {
    "random typing": (
        lambda rng: Text.from_tokens("".join(rng.choice([*"abcde "], 200_000)).split()),
        [NOTHING] * 3,
    ),
    # New words keep arriving, so the rare ones do gather towards the end.
    "a Simon process": (simon, [NOTHING, CLUSTER, NOTHING]),
    "a book twice": (lambda _: Text.from_tokens(words("en-alice") * 2), [BURSTS, CLUSTER, FASTER]),
    "a loop": (
        lambda _: Text.from_tokens(words("en-alice")[:1500] * 60),
        [NOTHING, "more evenly", "as in a loop"],
    ),
    "two languages": (
        lambda _: Text.from_tokens(words("en-alice") + words("de-tom-sawyer")),
        [BURSTS, CLUSTER, FASTER],
    ),
    "a shuffled book": (lambda _: Text.from_tokens(words("en-alice")).shuffled(), [NOTHING] * 3),
}


@pytest.mark.parametrize("name", CONTROLS)
def test_controls_get_true_verdicts(rng, name):
    make, expected = CONTROLS[name]
    corpus = Corpus.of(make(rng))
    for law, phrase in zip(LAWS, expected, strict=True):
        verdict = law(corpus).verdict
        assert phrase in verdict
        assert re.search(
            r"\d \[.*\], against .*\d%", verdict
        )  # the number, its control, the misfit


@pytest.mark.parametrize("law", LAWS)
def test_a_word_list_is_skipped(law):
    with pytest.raises(lexcount.UnsupportedError):
        law(Text.from_tokens(sorted(set(words("en-alice")))))
