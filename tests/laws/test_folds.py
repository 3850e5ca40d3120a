"""Zipf, Heaps and diversity on many documents: what is streamed equals a plain computation."""

import functools
import pickle
from itertools import pairwise

import lexcount
import numpy as np
import pytest
import reference
import scipy.stats
from lexcount.data.corpus import Corpus
from lexcount.laws.folds import FoldCounts, Layout
from lexcount.stats.blocks import block_edges, halves
from lexcount.stats.spectrum import Spectrum


@functools.cache
def pages():
    """Documents of unequal length, sorted by source."""
    rng, found = np.random.default_rng(0), []
    for name in "en-tom-sawyer", "de-tom-sawyer", "es-iliada", "ru-voyna-i-mir-1":
        words = reference.book(name).split()[:90_000]
        cuts = np.cumsum(rng.integers(1, 2000, 200))
        found += [" ".join(words[a:b]) for a, b in pairwise(cuts)]
    return [page for page in found if page]


@functools.cache
def mixed(step=1):
    return lexcount.read_texts(pages()[::step], tokenizer="whitespace")


def documents(text):
    return np.split(text.ranks, text.document_offsets[1:-1])


def collected(corpus, *limits):
    return corpus.collect(FoldCounts(Layout.of(corpus.counts, *limits)))


def plain_counts_by_fold(corpus, text):
    folds = np.searchsorted(corpus.folds.edges, corpus.positions, "right") - 1
    counts = np.zeros((16, text.counts.n_types), int)
    np.add.at(counts, (np.repeat(folds, corpus.lengths), text.ranks), 1)
    return counts


def same_spectra(ours, counts):
    def pairs(spectrum):
        return [(k, n) for k, n in zip(spectrum.k, spectrum.types, strict=True) if n]

    return [pairs(row) for row in ours.rows()] == [pairs(Spectrum.of(row)) for row in counts]


def test_the_halves_of_one_text_are_made_of_sixteen_blocks():
    text = lexcount.read_texts([reference.book("en-alice")])
    blocks = np.split(text.ranks, block_edges(len(text))[1:-1])
    counts = np.array([np.bincount(block, minlength=text.counts.n_types) for block in blocks])
    assert same_spectra(collected(Corpus.of(text)).halves(), halves() @ counts)


def test_the_halves_of_many_documents_are_made_of_whole_ones():
    corpus = Corpus.of(mixed())
    assert corpus.folds.null_model == "independent documents"
    counts = plain_counts_by_fold(corpus, mixed())
    assert same_spectra(collected(corpus, 1 << 20).halves(), halves() @ counts)


def test_four_bytes_for_a_rare_type_keep_the_vocabulary_of_every_half_and_document_exactly():
    corpus = Corpus.of(mixed())
    folds, on_halves = collected(corpus, 2000), halves() @ plain_counts_by_fold(corpus, mixed())
    assert len(folds.rare) > 10_000
    assert folds.halves().n_types.tolist() == np.count_nonzero(on_halves, axis=1).tolist()
    assert folds.halves().n_tokens == pytest.approx(on_halves.sum(1), rel=0.005)
    assert folds.halves().seen(1) == pytest.approx((on_halves == 1).sum(1), rel=0.02)
    in_documents = np.bincount(np.concatenate([np.unique(ranks) for ranks in documents(mixed())]))
    assert same_spectra(Spectrum.stack([folds.passage_spectrum()]), [in_documents])
    assert pickle.loads(pickle.dumps(folds)).rare.tolist() == folds.rare.tolist()


def test_past_its_memory_a_sample_of_rare_types_stands_for_all_in_any_order():
    exact = collected(Corpus.of(mixed()), 2000)
    forwards, backwards = (collected(Corpus.of(mixed(step)), 2000, 8000) for step in (1, -1))
    assert len(forwards.rare) < 8400 < len(exact.rare) / 2
    assert forwards.halves().n_types == pytest.approx(exact.halves().n_types, rel=0.01)
    assert forwards.passage_spectrum().seen(1) == pytest.approx(
        exact.passage_spectrum().seen(1), rel=0.01
    )
    assert np.array_equal(forwards.halves().types, backwards.halves().types)
    assert np.array_equal(forwards.passage_spectrum().types, backwards.passage_spectrum().types)


def plain_factors(tokens):
    factors, seen, length = 0, set(), 0
    for token in tokens:
        seen.add(token)
        length += 1
        if len(seen) / length <= 0.72:
            factors, seen, length = factors + 1, set(), 0
    return factors + ((1 - len(seen) / length) / 0.28 if length else 0)


def test_mattr_and_mtld_stay_inside_documents():
    assert mixed().counts.n_types > 1 << 16  # so that some types are hashed
    usable = [ranks.tolist() for ranks in documents(mixed()) if len(ranks) >= 50]
    ratios = [len(set(d[i : i + 50])) / 50 for d in usable for i in range(len(d) - 49)]
    n = sum(map(len, usable))
    mtld = np.mean([n / sum(plain_factors(d[::way]) for d in usable) for way in (1, -1)])
    measures = {m.name: m.estimate for m in lexcount.diversity(mixed()).measured()}
    assert measures["mattr"].value == pytest.approx(np.mean(ratios), rel=1e-12)
    assert measures["mtld"].value == pytest.approx(mtld, rel=1e-6)
    assert measures["mattr"].tokens == measures["mtld"].tokens == n < measures["hdd"].tokens


def test_documents_that_are_too_short_say_what_joining_would_do():
    words = reference.book("en-alice").split()
    lines = lexcount.read_texts(" ".join(words[i : i + 8]) for i in range(0, len(words), 8))
    apart = lexcount.diversity(lines)
    assert (apart.mattr, apart.mtld) == (None, None) and "join" in apart.section().notes[0]
    assert "join" in lexcount.heaps(lines).human.skipped
    whole = lexcount.read_texts([reference.book("en-alice")])
    for law in lexcount.zipf, lexcount.heaps, lexcount.diversity:
        assert law(lines, join=True).to_dict() == law(whole).to_dict()


def test_the_curve_in_random_order_is_the_mean_over_orders():
    curve, parts = lexcount.heaps(mixed()).random_order, documents(mixed())
    in_documents = Spectrum.of(np.bincount(np.concatenate([np.unique(ranks) for ranks in parts])))

    def expected(drawn):
        return scipy.stats.hypergeom.sf(0, len(parts), in_documents.k, drawn) @ in_documents.types

    drawn = np.round(curve.n * len(parts) / len(mixed()))
    assert curve.types[::40] == pytest.approx([expected(m) for m in drawn[::40]])
    assert curve.types[-1] == mixed().counts.n_types
    assert pytest.approx(curve.types[-1] / expected(len(parts) // 2) - 1, abs=0.005) == curve.R


def test_a_sorted_corpus_drifts_and_the_verdict_rests_on_random_order():
    heaps = lexcount.heaps(mixed())
    assert heaps.random_order.drift.drifts and "The corpus drifts" in heaps.verdict
    assert f"{heaps.random_order.late_beta:.2f}" in heaps.verdict
    assert heaps.measured()[0].name == "late_beta_random_order"
    assert heaps.R == lexcount.describe(mixed()).R > 1.3 * heaps.random_order.R
    assert lexcount.heaps(mixed(), join=True).random_order is None
    assert lexcount.heaps(lexcount.read_texts(pages()[:99])).random_order is None


@pytest.mark.parametrize("limit", [None, 40_000])
def test_neither_the_order_of_documents_nor_threads_move_a_number(limit):
    def measured(step, threads):
        corpus = Corpus.of(mixed(step), limit=limit)
        zipf, heaps, diversity = (
            law(corpus, threads=threads)
            for law in (lexcount.zipf, lexcount.heaps, lexcount.diversity)
        )
        shuffled = [m for m in heaps.measured() if m.name.endswith("random_order")]
        assert len(shuffled) == 4
        return zipf.to_dict(), diversity.to_dict(), shuffled

    assert measured(1, 1) == measured(-1, 3)


def test_only_the_thinned_tests_depend_on_the_limit():
    whole, sampled = (lexcount.zipf(mixed(), limit=limit) for limit in (None, 40_000))
    assert whole.measured() == sampled.measured()
    assert (whole.thinning.tokens, sampled.thinning.tokens) == (len(mixed()), 40_000)
    assert "inside documents in a sample of 40,000" in sampled.rank_mle.test.null_model


def test_documents_shuffled_within_themselves_need_no_thinning():
    rng = np.random.default_rng(1)
    shuffled = np.concatenate([rng.permutation(ranks) for ranks in documents(mixed())])
    text = lexcount.Text.from_ids(shuffled, mixed().document_offsets)
    assert lexcount.zipf(text, replicas=19).thinning.lag <= 2
    assert lexcount.zipf(mixed(), replicas=19).thinning.lag > 10
