from collections import Counter

import lexcount
import numpy as np
import pytest
import reference
import scipy.stats


def plain_mtld(words):
    factors, run = 0, []
    for word in words:
        run.append(word)
        if len(set(run)) / len(run) <= 0.72:
            factors, run = factors + 1, []
    return len(words) / (factors + ((1 - len(set(run)) / len(run)) / 0.28 if run else 0))


def test_measures_equal_their_definitions():
    words = reference.ascii_words(reference.book("en-alice"))[:3000]
    counts, n = np.array([count for _, count in Counter(words).most_common()]), len(words)
    expected = {
        "type_token_ratio": len(counts) / n,
        "hapax_share": np.mean(counts == 1),
        "entropy": scipy.stats.entropy(counts, base=2),
        "yule_k": 1e4 * (counts @ counts - n) / n**2,
        "hdd": scipy.stats.hypergeom.sf(0, n, counts, 42).sum() / 42,
        "mattr": np.mean([len(set(words[i : i + 50])) / 50 for i in range(n - 49)]),
        "mtld": (plain_mtld(words) + plain_mtld(words[::-1])) / 2,
    }
    diversity = lexcount.diversity(lexcount.Text.from_tokens(words))
    assert {name: getattr(diversity, name) for name in expected} == pytest.approx(expected)
    assert diversity.coverage == pytest.approx({k: counts[:k].sum() / n for k in (10, 100)})
    assert diversity.covered_by(333) == pytest.approx(counts[:333].sum() / n)
    assert all(expected[name] in diversity.intervals[name] for name in expected)
    from_counts = lexcount.diversity(counts)
    assert (from_counts.hdd, from_counts.mtld) == (diversity.hdd, None)


def test_a_short_text_gives_what_it_can():
    short = lexcount.diversity(lexcount.Text.from_tokens("abcde"))
    assert (short.type_token_ratio, short.hdd, short.mattr, short.mtld) == (1, None, None, None)
    with pytest.raises(lexcount.UnsupportedError):
        lexcount.diversity([])
