import lexcount
import numpy as np
import pytest
import reference


def test_independent_words_obey_beta_equals_one_over_alpha():
    heaps = lexcount.heaps(lexcount.Text.from_ids(np.random.default_rng(0).zipf(1.5, 300_000)))
    relation = heaps.zipf_relation
    assert relation.measured.value == pytest.approx(1 / 1.5, abs=0.03)
    assert relation.predicted.value == pytest.approx(1 / 1.5, abs=0.06)
    assert relation.agrees and not heaps.independent_words.test.rejects
    assert heaps.rivals.advantage.interval.low > 0
    assert heaps.tenfold.n_types == pytest.approx(heaps.n_types * 10 ** (1 / 1.5), rel=0.05)


def test_a_vocabulary_of_n_over_log_n_prefers_that_rival():
    n = np.arange(1, 100_001)
    heaps = lexcount.heaps(lexcount.Text.from_ids((n / np.log(np.maximum(n, 3))).astype(int)))
    assert heaps.rivals.ranking.best.fit.model == "n / ln n"
    assert heaps.rivals.n_over_log_error < heaps.rivals.power_law_error


def test_vocabulary_at_other_sizes():
    text = lexcount.Text.from_tokens(reference.ascii_words(reference.book("en-alice")))
    heaps = lexcount.heaps(text.counts)
    shuffled = [text.shuffled(seed).counts.growth([5000])[1][0] for seed in range(40)]
    smaller = heaps.vocabulary(5000)
    assert smaller.n_types == pytest.approx(np.mean(shuffled), rel=0.01)
    assert np.mean([types in smaller.interval for types in shuffled]) >= 0.85
    sizes = [heaps.vocabulary(factor * len(text)).n_types for factor in (0, 1, 1.001, 2, 1000)]
    assert sizes == sorted(sizes) and sizes[:3] == pytest.approx([0, 2634, 2634], abs=2)
    for size in -1, np.nan, 1e12:
        with pytest.raises(lexcount.UsageError):
            heaps.vocabulary(size)


def test_heaps_needs_positions_and_enough_text():
    with pytest.raises(lexcount.UsageError, match="a Corpus or a Counts"):
        lexcount.heaps([500, 20, 3])
    for tokens in "abcdefghij", "a" * 1000, "":
        with pytest.raises(lexcount.UnsupportedError, match="needs 100 tokens"):
            lexcount.heaps(lexcount.Text.from_tokens(tokens))


def test_a_bent_curve_is_called_bent():
    text = lexcount.Text.from_tokens(reference.ascii_words(reference.book("en-moby-dick")))
    heaps = lexcount.heaps(text)
    assert heaps.late_beta == pytest.approx(0.58, abs=0.015)
    assert heaps.line_types > 1.7 * heaps.n_types
    for local in heaps.local_slopes:
        n, types = text.counts.growth(np.geomspace(local.start, local.stop, 40).round())
        assert local.beta == pytest.approx(np.polyfit(np.log(n), np.log(types), 1)[0], abs=0.01)
        assert local.beta in local.interval
    assert (
        heaps.bent and "bent curve" in heaps.verdict and f"{heaps.late_beta:.2f}" in heaps.verdict
    )


def test_a_short_novels_bend_is_seen():
    """Its line overshoots by a third, though its last two tenfold steps are nearly alike."""
    text = lexcount.read_texts([reference.book("en-war-and-peace")])
    found = [lexcount.heaps(text.stretch(n, n + 30_000)) for n in range(10_000, 490_000, 40_000)]
    assert all(heaps.line_types > 1.2 * heaps.n_types for heaps in found)
    assert sum(heaps.bent for heaps in found) >= 10
