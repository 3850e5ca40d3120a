import lexcount
import numpy as np
import pytest
from lexcount import Text
from lexcount.laws.correlation.series import first_rare_rank


def fractional_noise(rng, hurst, size):
    """Davies and Harte's exact method."""
    k = np.arange(size + 1.0)
    covariance = ((k + 1) ** (2 * hurst) - 2 * k ** (2 * hurst) + abs(k - 1) ** (2 * hurst)) / 2
    power = np.fft.fft(np.concatenate([covariance, covariance[-2:0:-1]])).real
    noise = rng.normal(size=2 * size) + 1j * rng.normal(size=2 * size)
    return np.fft.fft(np.sqrt(power / (2 * size)) * noise).real[:size]


@pytest.mark.parametrize("hurst", [0.5, 0.65, 0.8])
def test_recovers_a_hurst_exponent(rng, hurst):
    texts = [Text.from_ids((fractional_noise(rng, hurst, 1 << 17) > 0) * 1) for _ in range(4)]
    results = [lexcount.correlation(text, 1, replicas=39).word for text in texts]
    assert np.mean([result.hurst for result in results]) == pytest.approx(hurst, abs=0.03)
    if hurst == 0.8:
        assert np.mean([result.alpha for result in results]) == pytest.approx(0.4, abs=0.2)


def test_a_short_memory_is_not_long_range(rng):
    ids = np.cumsum(rng.random(400_000) < 0.25) % 2
    result = lexcount.correlation(Text.from_ids(ids), 1)
    assert result.word.autocorrelation[0] == pytest.approx(0.5, abs=0.01)
    assert result.gamma == pytest.approx(1, abs=0.1)


def test_agrees_with_plain_sums(opening):
    result = lexcount.correlation(opening, "the").word
    x = (opening.ranks == opening.counts.index("the")) * 1.0
    x -= x.mean()
    expected = [np.mean(x[:-1] * x[1:])]
    for half in result.windows // 2:
        means = x[: len(x) // half * half].reshape(-1, half).mean(axis=1)
        expected.append(np.mean(means[:-2] * means[2:]))
    assert result.autocorrelation == pytest.approx(expected / x.var() + 1 / len(x), abs=1e-6)
    variances = [
        np.mean([x[i : i + t].sum() ** 2 for i in range(0, len(x) - t + 1, t // 2)])
        for t in result.windows
    ]
    assert result.variance == pytest.approx(variances, rel=1e-4)
    corrected = variances / (1 - (result.windows / len(x)) ** (2 - result.gamma))
    slope = np.polyfit(np.log(result.windows), np.log(corrected), 1)[0]
    assert result.gamma == pytest.approx(slope, abs=1e-4)


def test_interval_and_test_are_calibrated(rng):
    """A rate of 5% has a standard error of 0.7% in this many trials, and of 2.2% in a hundred."""
    texts = (Text.from_ids((rng.random(8000) < 0.05) * 1) for _ in range(1000))
    results = [lexcount.correlation(text, 1, seed=seed).word for seed, text in enumerate(texts)]
    assert 0.91 < np.mean([1 in result.interval for result in results]) < 0.98
    assert 0.025 < np.mean([result.test.rejects for result in results]) < 0.08


def test_a_book_is_correlated_and_its_shuffle_is_not(moby, shuffled_moby):
    book, shuffled = (lexcount.correlation(text, "whale") for text in (moby, shuffled_moby))
    assert book.letter.name == "the letter e"
    for series in book.word, book.letter, book.rare:
        assert series.interval.low > 1.1 and series.test.rejects
        assert series.shuffled_gamma == pytest.approx(1, abs=0.12)
    for series in shuffled.word, shuffled.letter, shuffled.rare:
        assert series.gamma == pytest.approx(1, abs=0.12)
    assert book.gamma == book.word.gamma
    assert (round(book.rare.gamma, 2), round(book.letter.gamma, 2)) == (1.47, 1.26)


def test_a_chosen_letter_is_counted_in_the_words(opening):
    words = np.array(opening.counts.types())[opening.ranks]
    assert lexcount.correlation(opening, letter="W").letter.events == "".join(words).count("w")
    with pytest.raises(lexcount.UsageError):
        lexcount.correlation(opening, letter="wh")


def test_rare_words_are_cut_between_counts(moby):
    frequencies = moby.counts.frequencies
    rank = first_rare_rank(moby.counts)
    assert frequencies[rank - 1] > frequencies[rank]
    assert frequencies[rank:].sum() / len(moby) == pytest.approx(1 / 16, rel=0.2)
