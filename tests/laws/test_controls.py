"""Texts whose nature is known get verdicts on Zipf's and Heaps' laws that are true of them."""

import lexcount
import numpy as np
import pytest
import reference


def laws_of(text):
    text = lexcount.read_texts([text]) if isinstance(text, str) else text
    laws = lexcount.measure_laws(text, only="zipf,heaps")
    return laws.zipf, laws.heaps


def simon(rng, n, innovation):
    """Each token is new with a fixed chance, and else copies an earlier one."""
    source = np.where(
        rng.random(n) < innovation, np.arange(n), rng.random(n) * np.arange(n)
    ).astype(int)
    for _ in range(8):
        source = source[source]
    return lexcount.Text.from_ids(source)


def test_random_typing_is_unlike_people():
    keys = list("abcdefghijklmnopqrstuvwxyz     ")
    zipf, heaps = laws_of("".join(np.random.default_rng(0).choice(keys, 200_000)))
    assert "is rejected" in zipf.verdict and "above the human range" in zipf.verdict
    assert not heaps.bent and "above the human range" in heaps.verdict
    assert "cannot be told from that of the same tokens shuffled" in heaps.verdict


@pytest.mark.parametrize(("n", "innovation"), [(60_000, 0.1), (10_000, 0.5)])
@pytest.mark.parametrize("seed", range(3))
def test_a_simon_process_does_not_slow_down(n, innovation, seed):
    text, truth = simon(np.random.default_rng(seed), n, innovation), 10 * n * innovation
    for heaps in lexcount.heaps(text), lexcount.heaps(text.counts):
        assert "in proportion to length" in heaps.verdict
        assert truth in heaps.tenfold.interval
        assert heaps.tenfold.n_types == pytest.approx(truth, rel=0.1)


def test_a_repeated_book():
    zipf, heaps = laws_of(reference.book("en-alice") * 3)
    assert "multiple of 3" in zipf.verdict and "Heaps' law fails" in heaps.verdict
    assert heaps.tenfold.n_types == heaps.n_types


def test_two_languages_joined():
    english = reference.book("en-tom-sawyer")
    zipf, heaps = laws_of(english + reference.book("de-tom-sawyer"))
    assert heaps.surge.position == pytest.approx(lexcount.count_texts([english]).n_tokens, rel=0.07)
    assert "no one exponent" in heaps.verdict
    assert "Too little independent data" in zipf.verdict and zipf.rank_mle.corrected is None


@pytest.mark.parametrize("repeats", ["", " the the and"])
def test_a_word_list(repeats):
    words = lexcount.count_texts([reference.book("en-alice")]).types()
    zipf, heaps = laws_of(" ".join(words) + repeats)
    assert "word list" in zipf.verdict and "word list" in heaps.verdict


def test_a_shuffled_book_keeps_its_exponent_and_loses_the_trace_of_its_order():
    book = lexcount.read_texts([reference.book("en-tom-sawyer")])
    (zipf, heaps), (shuffled_zipf, shuffled_heaps) = laws_of(book), laws_of(book.shuffled())
    assert zipf.verdict.split(" [")[0] == shuffled_zipf.verdict.split(" [")[0]
    assert zipf.misfit == shuffled_zipf.misfit
    assert f"[{zipf.finite_mle.interval.low:.3f}, " in zipf.verdict
    assert "below that of the same tokens shuffled" in heaps.verdict and heaps.surge is None
    assert "cannot be told from" in shuffled_heaps.verdict and shuffled_heaps.bent
