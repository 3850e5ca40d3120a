from collections import Counter, defaultdict

import lexcount
import numpy as np
import pytest
from lexcount import Text
from lexcount.laws.information import surprisal
from lexcount.laws.sequence.stream import text_and_shuffle
from scipy import stats


def test_agrees_with_a_model_rebuilt_without_each_token(rng, monkeypatch):
    discount, concentration = 0.6, 2.0
    monkeypatch.setattr(surprisal, "_best_smoothing", lambda *_: (discount, concentration))
    text = Text.from_ids(rng.zipf(1.6, 300) % 40, np.array([0, 100, 100, 101, 300]))
    words, n_types = text.ranks.tolist(), text.counts.n_types
    contexts = [
        [None, None, *words[start:i]][-2:]
        for start, stop in [(0, 100), (100, 101), (101, 300)]
        for i in range(start, stop)
    ]
    bits = defaultdict(list)
    for i, word in enumerate(words):
        p = (words.count(word) - 1 + 0.5) / (len(words) - 1 + n_types / 2)
        for order in 1, 2:
            alike = (j for j in range(300) if contexts[j][-order:] == contexts[i][-order:])
            seen = Counter(words[j] for j in alike if j != i)
            shared = (concentration + discount * len(seen)) * p
            p = (max(seen[word] - discount, 0) + shared) / (seen.total() + concentration)
        bits[word].append(-np.log2(p))
    stream, _ = text_and_shuffle(text, 0, least=1)
    expected = [np.mean(bits[word]) for word in range(n_types)]
    assert surprisal.mean_surprisals(stream, 2) == pytest.approx(expected)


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
