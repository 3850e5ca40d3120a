import json
from collections import Counter
from pathlib import Path

import lexcount
import numpy as np
import pytest
import reference
from lexcount import InputError, Text, UsageError, compare
from lexcount.comparison.dealing import Deals
from lexcount.comparison.divergence import WeightedTypes, under_each_deal
from lexcount.comparison.keywords import dealt_false_discovery_rates
from lexcount.comparison.parts import PartCounts, Parts, Windows
from lexcount.result import Skipped
from scipy.spatial.distance import jensenshannon
from scipy.stats import power_divergence


def words(name):
    return reference.ascii_words(reference.book(name))


def scipy_bits(first, second):
    tables = Counter(first), Counter(second)
    types = list(tables[0] | tables[1])
    return jensenshannon(*([table[t] for t in types] for table in tables), base=2) ** 2


def shuffled_halves(tokens, seed):
    text = Text.from_tokens(tokens).shuffled(seed)
    return text.stretch(0, len(text) // 2), text.stretch(len(text) // 2, len(text))


def bursty(rng, n_topics):
    """Stretches of 200 tokens, each of which overuses five types of its own choosing."""
    stretches = []
    for _ in range(n_topics):
        weights = 1 / np.arange(1, 501)
        weights[rng.choice(500, 5)] += 0.4
        stretches.append(rng.choice(500, 200, p=weights / weights.sum()))
    return np.concatenate(stretches)


@pytest.fixture(scope="module")
def authors():
    texts = {"Carroll": words("en-alice"), "Twain": words("en-tom-sawyer")}
    return texts, compare({name: Text.from_tokens(t) for name, t in texts.items()})


def test_divergence_equals_scipys_at_equal_length_and_whole(authors):
    texts, result = authors
    alice, tom = texts.values()
    begins, ends = Windows.spread(len(alice), len(tom), 24)
    assert begins[0] < len(tom) / 48 and ends[-1] > len(tom) * 47 / 48 and np.ptp(np.diff(ends)) < 3
    window = [word for begin, end in zip(begins, ends, strict=True) for word in tom[begin:end]]
    assert result.length == len(alice)
    assert result.divergence.bits == pytest.approx(scipy_bits(alice, window), rel=1e-9)
    assert result.divergence.whole_bits == pytest.approx(scipy_bits(alice, tom), rel=1e-9)
    assert result.overlap.jaccard == len({*alice} & {*window}) / len({*alice, *window})


def dealt_blocks(n_first, n_second):
    rng = np.random.default_rng(0)
    blocks = rng.zipf(1.4, (n_first + n_second, 100)) % 300
    blocks[:n_first, :3] = 7
    table = np.array([np.bincount(block, minlength=300) for block in blocks]).T
    table = table[table.any(axis=1)]
    hands = np.tile(np.repeat([1.0, 0.0], [n_first, n_second]), (50, 1))
    hands[1:] = rng.permuted(hands[1:], axis=1)
    return blocks, table, Deals("blocks", table.sum(axis=0), hands, lambda types: table[types])


@pytest.mark.parametrize("n_second", [24, 72])
def test_every_deal_has_the_divergence_of_its_blocks(n_second):
    blocks, table, deals = dealt_blocks(24, n_second)
    expected = [scipy_bits(blocks[h == 1].ravel(), blocks[h == 0].ravel()) for h in deals.hands]
    types = np.arange(len(table))
    found = under_each_deal(deals, WeightedTypes(types, types, np.ones(len(types))))
    assert found == pytest.approx(expected, rel=1e-9)


def test_false_discovery_rates_equal_a_naive_count():
    _, table, deals = dealt_blocks(24, 40)
    excess = table - table.mean(axis=1, keepdims=True)
    signed = excess @ deals.hands.T / np.linalg.norm(excess, axis=1, keepdims=True)
    scores, real = np.abs(signed), np.abs(signed[:, 0])
    rates = np.array(
        [((scores[:, 1:] >= s).sum() + 1) / 50 / (real >= s).sum() for s in real - 1e-9]
    )
    expected = [min(rates[real <= score + 1e-9].min(), 1) for score in real]
    found = dealt_false_discovery_rates(deals, np.arange(len(table)), 1 * (signed[:, 0] < 0))
    assert found.min() < 0.05
    assert found == pytest.approx(expected, rel=0.03)


def test_counters_of_every_width_count_exactly():
    rng = np.random.default_rng(0)
    ids = rng.permutation(np.repeat(np.arange(7), [70_000, 65_536, 65_535, 256, 255, 2, 1]))
    corpus = lexcount.Corpus.of(Text.from_ids(ids))
    for n_parts, rows in [(1, np.arange(7)), (3, np.array([0, 2, 3, 4, 6]))]:
        windows = Windows.spread(len(ids) - 9 * (n_parts - 1), len(ids), n_parts)
        (counted,) = corpus.scan([PartCounts(corpus, Parts.of_windows(windows, len(ids)), rows)])
        expected = np.array([np.bincount(ids[a:b], minlength=7) for a, b in np.transpose(windows)])
        assert counted.of(np.append(rows, -1)).tolist() == [
            *expected.T[rows].tolist(),
            [0] * n_parts,
        ]


def test_two_authors_differ(authors):
    texts, result = authors
    assert result.significant
    assert result.divergence.bits > result.divergence.floor.interval.high
    assert [result.keywords.of(side)[0].type for side in (0, 1)] == ["alice", "tom"]
    assert result.laws["diversity"].measures["type_token_ratio"].differences[0].significant
    keyword = result.keywords.keywords[5]
    lengths = np.array([len(text) for text in texts.values()])
    assert keyword.counts == tuple(text.count(keyword.type) for text in texts.values())
    expected = sum(keyword.counts) * lengths / lengths.sum()
    assert keyword.g2 == pytest.approx(power_divergence(keyword.counts, expected, lambda_=0)[0])
    json.dumps(result.to_dict(), allow_nan=False)


def test_halves_of_a_shuffled_book_do_not_differ():
    result = compare(*shuffled_halves(words("en-tom-sawyer"), 0))
    assert not result.significant
    assert not result.keywords.keywords
    assert result.divergence.bits == pytest.approx(result.divergence.floor.value, rel=0.05)


def test_length_alone_makes_no_difference_unless_asked():
    text = Text.from_tokens(words("en-tom-sawyer")).shuffled(1)
    short, long = text.stretch(0, 8000), text.stretch(8000, len(text))
    assert not compare(short, long, only="zipf,heaps,diversity").significant
    assert compare(short, long, only="diversity", equal_length=False).significant


@pytest.mark.parametrize("runs", [20, pytest.param(300, marks=pytest.mark.slow)])
def test_bursts_make_few_false_keywords_and_planted_ones_are_found(runs):
    rng = np.random.default_rng(0)
    false_shares, found, alarms = [], [], 0
    for seed in range(runs):
        first, second = bursty(rng, 48), bursty(rng, 96)
        alarms += compare(
            Text.from_ids(first), Text.from_ids(second), only="zipf", seed=seed
        ).significant
        planted = np.append(first, np.repeat(np.arange(1000, 1010), 30))
        places = np.append(np.arange(len(first)), rng.uniform(0, len(first), 300))
        texts = Text.from_ids(planted[np.argsort(places)]), Text.from_ids(second)
        types = np.array([int(k.type) for k in compare(*texts, only="keywords").keywords.keywords])
        false_shares.append((types < 1000).sum() / max(len(types), 1))
        found.append((types >= 1000).sum())
    assert np.mean(false_shares) < 0.05 + 0.15 / np.sqrt(runs)
    assert np.mean(found) > 9
    assert alarms <= 1 + 0.03 * runs


@pytest.mark.slow
def test_shuffled_halves_rarely_raise_an_alarm_in_any_law():
    tokens = words("en-tom-sawyer")
    results = [compare(*shuffled_halves(tokens, seed), seed=seed) for seed in range(100)]
    assert sum(result.significant for result in results) <= 5
    assert sum(bool(result.keywords.keywords) for result in results) <= 10


def test_tokenizers_are_measured_on_the_whole_source(tmp_path):
    book = reference.book("en-alice")
    path = tmp_path / "alice.txt"
    path.write_text(book, "utf-8")
    result = compare(path, tokenizer=["tekken", "whitespace"], only="zipf")
    tekken, whitespace = result.tokenizers.rows
    counts = lexcount.count(path, tokenizer="tekken")
    assert tekken.bytes_per_token == len(book.encode()) / counts.n_tokens
    assert tekken.vocabulary_used == counts.n_types / 131_072
    assert whitespace.tokens_per_word == len(book.split()) / len(reference.ascii_words(book))
    assert isinstance(result.divergence, Skipped)


def test_counts_without_order_compare_as_random_samples():
    text = Text.from_tokens(words("en-tom-sawyer")).shuffled(2)
    result = compare(text.stretch(0, 9000), text.stretch(9000, len(text)).counts)
    assert (result.length, result.significant) == (9000, False)
    assert "needs the order" in result.laws["taylor"].skipped
    assert "independent tokens" in result.notes[0]


@pytest.mark.parametrize("tokens", [["a"], list("abcabdabea"), ["a"] * 5000, ["a", "b"] * 2500])
def test_poor_texts_give_plain_results(tokens, tmp_path):
    result = compare(Text.from_tokens(tokens), Text.from_tokens(tokens))
    assert (result.divergence.bits, result.significant) == (0, False)
    json.dumps(result.to_dict(), allow_nan=False)
    lexcount.write_html(result, tmp_path / "page.html")


def test_files_and_groups_get_short_distinct_names(tmp_path):
    paths = [tmp_path / name for name in ("old/book.txt", "new/book.txt", "new/other.txt")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("a few words")
    result = compare(paths, only="zipf")
    assert [source.name for source in result.sources] == ["old/book", "new/book", "other"]
    assert len(result.pairs) == 3
    groups = compare(tmp_path, by="file", only="zipf").sources
    assert [group.name for group in groups] == ["new/book", "other", "old/book"]
    assert len(compare(paths[0], paths[0], only="zipf").sources) == 2


def test_bad_requests_name_their_cause(tmp_path):
    text = Text.from_tokens("ab")
    with pytest.raises(UsageError, match="two sources"):
        compare(text)
    with pytest.raises(UsageError, match="false discovery"):
        compare(text, text, fdr=5)
    with pytest.raises(UsageError, match="`replicas` must be a whole number from 99"):
        compare(text, text, replicas=19)
    with pytest.raises(UsageError, match="pipe"):
        compare("-", tokenizer=["words", "tekken"])
    with pytest.raises(InputError, match="text 2 holds no tokens"):
        compare(text, Text.from_tokens([]))


def test_an_empty_group_is_left_out_with_a_note(tmp_path):
    def by_model(**texts):
        path = tmp_path / "chats.jsonl"
        path.write_text(
            "".join(json.dumps({"model": m, "text": t}) + "\n" for m, t in texts.items())
        )
        return compare(path, by="model", only="zipf")

    result = by_model(a="one two two", mute="...", b="three two one")
    assert [source.name for source in result.sources] == ["a", "b"]
    assert "Left out, with no tokens to compare: mute." in result.notes
    with pytest.raises(InputError, match="mute holds no tokens"):
        by_model(a="one two two", mute="...")


def test_counts_saved_under_an_earlier_word_rule_still_compare_with_text():
    saved = Path(__file__).parents[1] / "storage/version-1/sample-words.parquet"
    result = compare(saved, reference.book_path("en-alice"), only="keywords")
    assert 0 < result.divergence.whole_bits <= 1 and result.tokenizers is None
    assert any("earlier rule for words" in note for note in result.notes)
