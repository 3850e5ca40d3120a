from collections import Counter
from dataclasses import replace
from itertools import pairwise

import lexcount
import numpy as np
import pytest
import reference
from lexcount import Corpus, Text
from lexcount.laws.entropy import blocks
from lexcount.laws.entropy.blocks import BlockEntropies, corrected_entropy, count_blocks
from lexcount.laws.entropy.curves import choose_curve
from scipy import stats


def spectrum(counts):
    return np.unique(counts[counts > 0], return_counts=True)


def symbols_with_folds(sample, unit):
    """Each document as a list of (symbol, fold)."""
    text, names = sample.text, sample.text.counts.types()
    folds = np.repeat(np.arange(16), np.diff(sample.folds.edges)).tolist()
    spell = {
        "tokens": lambda w: [w],
        "letters": lambda w: w + " ",
        "bytes": lambda w: f"{w} ".encode(),
    }
    return [
        [
            (symbol, folds[i])
            for i in range(start, stop)
            for symbol in spell[unit](names[text.ranks[i]])
        ]
        for start, stop in pairwise(text.document_offsets)
    ]


@pytest.mark.parametrize("unit", ["tokens", "letters", "bytes"])
@pytest.mark.parametrize("n_documents", [1, 5, 150])
def test_blocks_equal_a_plain_counters(rng, unit, n_documents):
    words = ["".join(rng.choice(list("abcжё鯨😀"), 1 + i % 5)) for i in range(300)]
    text = Text.from_tokens(words[i] for i in rng.zipf(1.3, 4000) % 300)
    offsets = np.sort([0, 4000, *rng.integers(4000, size=n_documents - 1)])
    sample = Corpus.of(replace(text, document_offsets=offsets)).sample
    documents, sizes = symbols_with_folds(sample, unit), count_blocks(sample, unit, most_unseen=1)
    assert len(sizes) == 12
    for n, size in enumerate(sizes, 1):
        found = [
            (tuple(symbol for symbol, _ in own[i : i + n]), own[i][1])
            for own in documents
            for i in range(len(own) - n + 1)
        ]
        tally = Counter(block for block, _ in found)
        counts, folds = np.array([(tally[block], fold) for block, fold in found]).T
        assert dict(zip(size.counts, size.kinds, strict=True)) == Counter(tally.values())
        assert size.blocks.sum() == len(found)
        if unit == "tokens":  # a few letters at a fold's end go with the next
            assert size.blocks.tolist() == np.bincount(folds, minlength=16).tolist()
            assert size.singles.tolist() == np.bincount(folds, counts == 1, 16).tolist()
            assert size.log_counts == pytest.approx(np.bincount(folds, np.log2(counts), 16))
        else:
            assert size.blocks == pytest.approx(np.bincount(folds, minlength=16), abs=5)
            assert size.log_counts.sum() == pytest.approx(np.log2(counts).sum())


def test_one_opening_may_have_many_blocks(rng):
    """They share a bin, whose table then has to grow."""
    ids = np.zeros((30_000, 4), np.int64)
    ids[:, 2:] = rng.integers(1, 20_000, (30_000, 2))
    sample = Corpus.of(Text.from_ids(ids.ravel())).sample
    size = count_blocks(sample, "tokens", longest=4, most_unseen=1)[3]
    windows = np.lib.stride_tricks.sliding_window_view(ids.ravel(), 4)
    expected = spectrum(np.unique(windows, axis=0, return_counts=True)[1])
    assert (size.counts.tolist(), size.kinds.tolist()) == tuple(a.tolist() for a in expected)


def test_a_models_tokens_spell_the_text_again():
    raw = reference.book("zh-hongloumeng")[:3000]
    sample = Corpus.of(lexcount.read_texts([raw], tokenizer="tekken")).sample
    size = count_blocks(sample, "letters", longest=2, most_unseen=1)[1]
    expected = Counter(Counter(pairwise(raw)).values())
    assert dict(zip(size.counts, size.kinds, strict=True)) == expected


def test_a_long_sample_is_spelled_in_part_and_says_so(moby, monkeypatch):
    monkeypatch.setattr(blocks, "_SPELLED_BYTES", 400_000)
    corpus = Corpus.of(moby, limit=200_000)
    part = blocks.part_to_spell(corpus, corpus.sample)
    assert 0.3 < len(part.text) / len(moby) < 0.4
    assert np.diff(part.folds.edges).min() >= 4000 and part.folds.edges[-1] == len(part.text)
    assert moby.counts.index("ahab") in part.text.ranks  # he is not named in the opening
    assert set(lexcount.entropy(corpus).estimates()["tokens"].to_pylist()) == {
        len(part.text),
        200_000,
    }


@pytest.mark.parametrize("p", [[0.5, 0.5], [0.6, 0.2, 0.1, 0.1], np.full(60, 1 / 60)])
def test_exact_for_an_independent_source(rng, p):
    result = lexcount.entropy(Text.from_ids(rng.choice(len(p), 100_000, p=p)))
    exact = stats.entropy(p, base=2)
    assert result.model == "independent symbols" and result.beta is None
    assert result.entropy / result.n == pytest.approx(exact, abs=0.015)
    assert result.rate == pytest.approx(exact, abs=0.01)


def test_exact_for_a_markov_source(rng):
    step = [0.7, 0.2, 0.05, 0.05]
    result = lexcount.entropy(Text.from_ids(np.cumsum(rng.choice(4, 200_000, p=step)) % 4))
    exact = stats.entropy(step, base=2)
    assert result.model == "Markov chain" and exact in result.rate_interval
    assert result.rate == pytest.approx(exact, abs=0.01)
    assert result.a.value == pytest.approx(2 - exact, abs=0.01)
    assert result.shuffled_rate == pytest.approx(2, abs=0.03)


def test_rate_of_a_source_that_remembers_three_steps(rng):
    ids = (np.cumsum(rng.random((100_000, 3)) < 0.2, axis=0) % 2).ravel()
    result = lexcount.entropy(Text.from_ids(ids))
    assert result.model == "entropy scaling"
    assert result.rate == pytest.approx(stats.entropy([0.2, 0.8], base=2), abs=0.01)


def test_recovers_the_parameters_of_the_law(rng):
    n = np.arange(1, 11)
    exact, error = 3.1 * n**0.5 + 0.4 * n, np.full(10, 1e-3)
    noisy = rng.normal(exact, error), error, rng.normal(exact, 2 * error, (30, 10)), 0 * error
    found = choose_curve(BlockEntropies(*noisy), "independent blocks").parameters
    for name, value in {"a": 3.1, "beta": 0.5, "h": 0.4}.items():
        assert found[name].value == pytest.approx(value, abs=0.02)
        assert value in found[name].interval


def test_the_correction_removes_most_of_the_bias(rng):
    p = 1 / np.arange(1, 20_001)
    counts = rng.multinomial(60_000, p / p.sum()).astype(np.uint32)
    corrected, plug_in = corrected_entropy(*spectrum(counts))
    assert plug_in == pytest.approx(stats.entropy(counts, base=2))
    assert abs(corrected - stats.entropy(p, base=2)) < 0.2 * abs(plug_in - stats.entropy(p, base=2))


def test_agrees_with_plain_counting(moby):
    opening = moby.stretch(0, 15_000)
    letters = "".join(word + " " for word in np.array(opening.counts.types())[opening.ranks])
    result = lexcount.entropy(opening)
    assert result.unit == "letters"
    for n in range(1, len(result.n) + 2):
        counts = np.array([*Counter(zip(*(letters[i:] for i in range(n)), strict=False)).values()])
        assert (np.sum(counts == 1) / counts.sum() <= 0.1) == (n in result.n)
        if n in result.n:
            assert result.entropy[n - 1] == pytest.approx(corrected_entropy(*spectrum(counts))[0])


def test_word_order_lowers_the_rate_of_a_book(moby, shuffled_moby):
    book, shuffled = lexcount.entropy(moby), lexcount.entropy(shuffled_moby)
    assert 0.6 < book.beta.interval.low < book.beta.interval.high < 0.8
    assert book.rate_interval.high < book.shuffled_rate - 0.1
    assert book.order_gain.value == pytest.approx(book.shuffled_rate - book.rate)
    assert shuffled.rate == pytest.approx(shuffled.shuffled_rate, abs=0.01)
    with pytest.raises(lexcount.UnsupportedError, match="only once"):
        lexcount.entropy(moby, unit="tokens")


def test_shuffled_letters_are_independent(moby):
    letters = " ".join(np.array(moby.counts.types())[moby.ranks[:40_000]])
    result = lexcount.entropy(Text.from_tokens(letters).shuffled(1))
    assert result.model == "independent symbols"
    assert result.rate == pytest.approx(result.token_entropy, abs=0.01)
