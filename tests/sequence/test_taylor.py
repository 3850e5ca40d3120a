from dataclasses import replace
from itertools import pairwise

import lexcount
import numpy as np
import pytest
import reference
from lexcount import Text

ZIPF = np.arange(1, 200_001) ** -1.25 / np.sum(np.arange(1, 200_001) ** -1.25)


def corpus(rng, topical):
    """Documents of 100 to 4,000 tokens. Topical ones differ in how rich their vocabulary is."""
    lengths = np.exp(rng.uniform(np.log(100), np.log(4000), 900)).astype(int)
    ids = rng.choice(len(ZIPF), lengths.sum(), p=ZIPF)
    if topical:
        ids[rng.random(len(ids)) < np.repeat(rng.uniform(0, 0.9, 900), lengths)] = 0
    return Text.from_ids(ids, np.append(0, np.cumsum(lengths)))


def test_agrees_with_a_table_of_counts(opening):
    result = lexcount.taylor(opening, window=350).windows
    windows = opening.ranks[: 17 * 350].reshape(17, 350)
    table = np.array([np.bincount(w, minlength=opening.counts.n_types) for w in windows])
    mean, deviation = table.mean(axis=0), table.std(axis=0, ddof=1)
    assert result.mean == pytest.approx(mean) and result.deviation == pytest.approx(deviation)
    logs = np.log([mean[deviation > 0], deviation[deviation > 0]])
    assert result.alpha == pytest.approx(np.polyfit(*logs, 1)[0])


@pytest.mark.parametrize("alpha", [0.6, 0.8, 1.0])
def test_recovers_the_exponent(rng, alpha):
    means = np.geomspace(20, 400, 100)
    shape = (means / (0.5 * means**alpha)) ** 2
    ends = np.cumsum(rng.gamma(shape, means / shape, (64, 100)), axis=1)
    counts = np.diff((ends / ends[:, -1:] * 13_000).round().astype(int), prepend=0)
    text = Text.from_ids(np.repeat(np.tile(np.arange(100), 64), counts.ravel()))
    result = lexcount.taylor(text, window=13_000)
    assert result.alpha == pytest.approx(alpha, abs=0.03) and alpha in result.interval


def test_a_book_exceeds_one_half_and_its_shuffle_does_not(moby, shuffled_moby):
    book = lexcount.taylor(moby)
    assert book.interval.low > 0.55 and round(book.alpha, 2) == 0.58
    assert book.shuffled_alpha == pytest.approx(0.5, abs=0.01)
    assert lexcount.taylor(shuffled_moby).verdict.startswith("No clear sign")
    assert "documents" in book.to_dict()["documents"]["skipped"]


def test_independent_documents_follow_the_prediction(rng):
    result = lexcount.taylor(corpus(rng, topical=False)).documents
    assert result.mean == pytest.approx(result.independent_mean, rel=0.03)
    assert np.mean(result.deviation / result.independent_deviation) == pytest.approx(1, abs=0.06)
    assert result.independent_alpha in result.interval
    assert result.poisson_alpha == pytest.approx(0.5, abs=0.02)


def test_topical_documents_fluctuate_in_proportion(rng):
    text = corpus(rng, topical=True)
    result = lexcount.taylor(text).documents
    assert result.alpha == pytest.approx(1, abs=0.1)
    assert result.shuffled_alpha == pytest.approx(0.5, abs=0.12)

    documents = [text.ranks[a:b] for a, b in pairwise(text.document_offsets)]
    lengths, types = np.array([(len(d), len(set(d.tolist()))) for d in documents]).T
    from_counts = lexcount.taylor(
        replace(text.counts, document_tokens=lengths, document_types=types)
    )
    assert from_counts.alpha == pytest.approx(result.alpha)
    last = lengths >= 30 * 1.4**14
    residuals = types[last] - np.polyval(np.polyfit(lengths[last], types[last], 1), lengths[last])
    assert result.deviation[-1] == pytest.approx(residuals.std(ddof=2))


def test_counts_without_documents_are_unsupported(rng):
    with pytest.raises(lexcount.UnsupportedError, match="documents=True"):
        lexcount.taylor(corpus(rng, topical=False).counts)


def test_the_interval_is_as_wide_as_samples_of_one_book_differ(rng):
    blocks = lexcount.read(reference.book_path("en-moby-dick")).ranks[:200_000].reshape(-1, 250)
    samples = (blocks[rng.choice(len(blocks), 16, replace=False)].ravel() for _ in range(200))
    results = [lexcount.taylor(lexcount.Text.from_ids(sample)) for sample in samples]
    mean = np.mean([result.alpha for result in results])
    assert 0.9 <= np.mean([mean in result.interval for result in results]) <= 0.985
