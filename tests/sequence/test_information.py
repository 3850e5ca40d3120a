from collections import Counter
from itertools import pairwise

import lexcount
import numpy as np
import pytest
from lexcount import Corpus, Text
from lexcount.laws.information.surprisal import SMOOTHINGS, sum_surprisals
from scipy import stats


@pytest.mark.parametrize("longest", [1, 2, 4])
def test_agrees_with_a_model_rebuilt_without_each_token(rng, longest):
    phrases = rng.zipf(1.4, (12, 5)) % 20
    ids = phrases[rng.integers(12, size=80)].ravel()
    sample = Corpus.of(Text.from_ids(ids, np.array([0, 100, 100, 101, 103, 400]))).sample
    text = sample.text
    words, n_types = text.ranks.tolist(), text.counts.n_types
    contexts = [
        ([None] * 4 + words[start:i])[-4:]
        for start, stop in pairwise(text.document_offsets)
        for i in range(start, stop)
    ]
    p = np.array([words.count(word) - 1 + 0.5 for word in words]) / (399 + n_types / 2)
    discount, concentration, chosen = SMOOTHINGS[:, :1], SMOOTHINGS[:, 1:], []
    for order in range(1, longest + 1):
        rows = []
        for i, word in enumerate(words):
            alike = (j for j in range(400) if contexts[j][-order:] == contexts[i][-order:])
            seen = Counter(words[j] for j in alike if j != i)
            rows.append((seen[word], seen.total(), len(seen)))
        together, total, followers = np.transpose(rows)
        shared = (concentration + discount * followers) * p
        candidates = (np.maximum(together - discount, 0) + shared) / (total + concentration)
        gains = np.log(candidates / p).sum(axis=1)
        chosen.append(gains.argmax() if gains.max() > np.log(400) else -1)
        p = p if chosen[-1] < 0 else candidates[chosen[-1]]
    found = sum_surprisals(sample, longest, 6)
    cells = np.minimum(words, 6) * 16 + np.repeat(np.arange(16), np.diff(sample.folds.edges))
    assert found.smoothings.tolist() == chosen and min(chosen[:2]) >= 0
    assert found.uses.ravel().tolist() == np.bincount(cells, minlength=7 * 16).tolist()
    assert found.bits.ravel() == pytest.approx(np.bincount(cells, -np.log2(p), 7 * 16))


def test_recovers_a_known_slope(rng):
    """Slots come in a fixed order, and slot L is filled by one of 2^L words of L + 3 letters."""
    slots = np.tile(np.arange(1, 6), 30_000)
    words = [
        f"{'abcde'[s - 1]}{i:0{s + 2}}" for s, i in zip(slots, rng.integers(2**slots), strict=True)
    ]
    result = lexcount.information(Text.from_tokens(words), context=1)
    assert result.in_context.slope.value == pytest.approx(1, abs=0.02)
    assert result.in_context.intercept.value == pytest.approx(-3, abs=0.1)
    assert result.by_frequency.intercept.value == pytest.approx(np.log2(5) - 3, abs=0.1)


def test_line_and_correlation_equal_scipys(moby):
    result = lexcount.information(moby)
    lengths = [len(word) for word in result.words]
    for trend in result.in_context, result.by_frequency:
        assert trend.rho.value == pytest.approx(stats.spearmanr(lengths, trend.bits).statistic)
        assert trend.slope.value == pytest.approx(stats.linregress(lengths, trend.bits).slope)
    assert result.in_context.slope.interval.low > result.by_frequency.slope.interval.high > 0
    assert result.bits_a_token < result.shuffled_bits_a_token - 0.5


def test_shuffling_leaves_only_the_frequency_effect(shuffled_moby):
    result = lexcount.information(shuffled_moby)
    assert result.in_context.bits == pytest.approx(result.by_frequency.bits, abs=0.05)


def test_a_word_seen_once_is_the_most_surprising(opening):
    result = lexcount.information(opening, min_count=1)
    once = np.array([opening.counts[word] == 1 for word in result.words])
    assert result.in_context.bits[once].min() > np.log2(len(opening))


def test_bare_ids_have_no_length(moby):
    with pytest.raises(lexcount.UnsupportedError, match="spelled"):
        lexcount.information(Text.from_ids(moby.ranks))
