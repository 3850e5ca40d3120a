"""`compare` on corpora of many documents: all of both sides count, and documents are the unit."""

import json
from collections import Counter

import lexcount
import numpy as np
import pytest
import reference
from lexcount import Text, compare
from lexcount.parallel import listening
from scipy.spatial.distance import jensenshannon
from scipy.stats import binomtest, false_discovery_control

BOOKS = ["en-alice", "de-tom-sawyer", "fr-iliade"]


@pytest.fixture(scope="module")
def rows():
    """Three languages, sorted by source as a dump is, in documents of 100 words."""
    books = (reference.book(name).split()[2000:22000] for name in BOOKS)
    return [" ".join(book[at : at + 100]) for book in books for at in range(0, 20000, 100)]


def write_shards(folder, rows, order=1):
    folder.mkdir()
    for number, start in enumerate(range(0, len(rows), 100)[::order]):
        lines = (json.dumps({"text": row}) + "\n" for row in rows[start : start + 100])
        (folder / f"{number}.jsonl").write_text("".join(lines))
    return folder


def scipy_bits(first, second):
    types = list(first | second)
    return jensenshannon(*([table[t] for t in types] for table in (first, second)), base=2) ** 2


def table_of(source):
    return Counter(dict(lexcount.count(source).most_common()))


def text_of(documents):
    return Text.from_ids(np.concatenate(documents), np.cumsum([0, *map(len, documents)]))


def books(rng, n, length=3000, style=None):
    """Each has words of its own, its own rates for the common ones, and its own richness."""
    for _ in range(n):
        weights = np.arange(1, 2001) ** -rng.normal(1.1, 0.04) * rng.lognormal(0, 0.3, 2000)
        weights[rng.integers(200, 2000, 8)] += 0.05
        weights *= 1 if style is None else style
        yield rng.choice(2000, int(length * rng.uniform(0.6, 1.4)), p=weights / weights.sum())


def test_a_corpus_does_not_differ_from_itself_in_another_order(tmp_path, rows):
    shards = write_shards(tmp_path / "a", rows), write_shards(tmp_path / "b", rows, -1)
    result = compare(*shards, limit=20_000)
    assert not result.significant
    assert result.divergence.bits == result.divergence.whole_bits == 0
    assert result.keywords.keywords == result.keywords.strongest == ()
    table = result.estimates().to_pylist()
    differences = [row for row in table if row["measure"].endswith("_difference")]
    assert len(differences) > 15
    for row in differences:
        assert abs(row["value"]) <= ((row["high"] or 0) - (row["low"] or 0)) / 10 + 1e-9, row


def test_neither_shard_order_nor_threads_change_a_comparison(tmp_path, rows):
    other = write_shards(tmp_path / "other", rows[::3])
    first, second = (
        compare(
            {"a": write_shards(tmp_path / f"a{order}", rows, order), "b": other},
            only="zipf,heaps",
            threads=threads,
        ).estimates()
        for order, threads in ((1, 1), (-1, 3))
    )
    for column in ("value", "low", "high"):
        assert first[column].to_pylist() == pytest.approx(second[column].to_pylist(), abs=1e-9)


def test_the_larger_side_is_sampled_from_end_to_end(tmp_path, rows):
    shards = write_shards(tmp_path / "all", rows), write_shards(tmp_path / "some", rows[::3])
    result = compare(*shards, only="keywords")
    assert [source.compared_tokens for source in result.sources] == [result.sources[1].tokens] * 2
    assert result.divergence.whole_bits == pytest.approx(scipy_bits(*map(table_of, shards)))
    # The first third alone is English, and would be 0.5 bits away.
    assert result.divergence.bits < result.divergence.floor.interval.high < 0.3
    assert (result.significant, result.laws) == (False, {})


def test_a_word_planted_in_the_last_shard_is_the_first_keyword(tmp_path, rows):
    planted = [*rows[:-100], *(f"{row} zorblax zorblax" for row in rows[-100:])]
    shards = write_shards(tmp_path / "a", rows), write_shards(tmp_path / "b", planted)
    result = compare(*shards, only="keywords", limit=1000)
    assert [k[:3] for k in result.keywords.keywords] == [("zorblax", (0, 200), 1)]
    assert result.significant


def test_a_filter_that_removes_one_token_is_found(tmp_path, rows):
    def with_junk(times):
        return [row + " nbsp" * n for row, n in zip(rows, times, strict=True)]

    before = np.random.default_rng(0).geometric(0.1, len(rows)) * (np.arange(len(rows)) % 2)
    after = np.append(np.zeros(len(rows) - 1, int), 7)
    shards = [write_shards(tmp_path / n, with_junk(t)) for n, t in (("a", before), ("b", after))]
    result = compare(*shards, only="keywords")
    assert before.sum() > 2000
    assert result.keywords.keywords[0][:2] == ("nbsp", (before.sum(), 7))
    assert result.significant


def test_a_burst_is_listed_but_not_marked(tmp_path, rows):
    burst = [*rows[:-1], rows[-1] + " zorblax" * 300]
    shards = write_shards(tmp_path / "a", rows), write_shards(tmp_path / "b", burst)
    found = compare(*shards, only="keywords").keywords
    assert (found.keywords, found.strongest[0].type) == ((), "zorblax")
    assert "“zorblax”, with 0 in a against 300 in b" in found.verdict
    shown = found.section().tables[-1].rows[0]
    assert (shown[0], shown[-1]) == ("zorblax", "no")


def test_saved_counts_give_exact_keywords(tmp_path, rows):
    paths = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
    for path, part in zip(paths, (rows[:120], rows[120:200]), strict=True):
        lexcount.count_texts(part).save(path)
    first, second = map(table_of, paths)
    result = compare(*paths, limit=100)
    assert result.divergence.whole_bits == pytest.approx(scipy_bits(first, second))
    assert result.divergence.tokens == (second.total(), second.total())
    tested = [t for t, n in (first + second).items() if n >= 5]
    share = first.total() / (first.total() + second.total())

    def chance(t):
        tails = (
            binomtest(first[t], first[t] + second[t], share, way) for way in ("less", "greater")
        )
        return min(1, 2 * min(tail.pvalue for tail in tails))

    q = dict(zip(tested, false_discovery_control([*map(chance, tested)]), strict=True))
    assert result.keywords.types_tested == len(tested)
    assert len(result.keywords.keywords) > 10
    for keyword in (*result.keywords.keywords, *result.keywords.strongest):
        assert keyword.counts == (first[keyword.type], second[keyword.type])
        assert keyword.q == pytest.approx(q[keyword.type])


def test_a_large_vocabulary_is_exact_and_keeps_its_floor(monkeypatch):
    rng = np.random.default_rng(0)
    ids = [rng.zipf(1.1, n) % 10**9 for n in (150_000, 250_000)]
    texts = [text_of(np.split(own, len(own) // 500)) for own in ids]
    for module in ("comparison.vocabulary", "data.table"):
        monkeypatch.setattr(f"lexcount.{module}.BATCH_ROWS", 10_000)
    monkeypatch.setattr("lexcount.comparison.keywords.MOST_TESTED", 1000)
    expected = scipy_bits(*(Counter(own.tolist()) for own in ids))
    for sources in (texts, [text.counts for text in texts]):
        result = compare(*sources, only="keywords", replicas=99)
        assert result.divergence.tokens == (150_000, 150_000)
        assert result.sources[0].types > 1 << 15
        assert result.divergence.whole_bits == pytest.approx(expected, rel=1e-9)
        assert result.divergence.bits == pytest.approx(result.divergence.floor.value, rel=0.01)
        assert 900 < result.keywords.types_tested <= 1000
        assert not result.significant


def alarms(runs, draw, **options):
    rng = np.random.default_rng(1)
    results = [compare(*map(text_of, draw(rng)), seed=seed, **options) for seed in range(runs)]
    chances = np.array([result.divergence.test.p_value for result in results])
    n_significant = sum(result.significant for result in results)
    return n_significant, sum(bool(result.keywords.keywords) for result in results), chances


@pytest.mark.parametrize("runs", [20, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("sizes", [(6, 6, 3000), (6, 30, 2000), (150, 150, 300)])
def test_random_groups_of_documents_differ_at_the_nominal_rate(runs, sizes):
    def draw(rng):
        return ([*books(rng, n, sizes[2])] for n in sizes[:2])

    significant, with_keywords, chances = alarms(runs, draw, only="keywords", replicas=199)
    assert significant <= 1 + 0.03 * runs
    assert with_keywords <= 2 + 0.07 * runs
    excess, allowed = np.mean(chances <= 0.5) - 0.5, 0.1 + 1 / np.sqrt(runs)
    assert excess < allowed
    # The real split has equal lengths and a deal of a few books has not, which raises the floor.
    assert -excess < allowed or sizes[0] != sizes[1]


@pytest.mark.parametrize("runs", [4, pytest.param(60, marks=pytest.mark.slow)])
def test_the_laws_of_random_groups_of_books_rarely_differ(runs):
    significant, _, _ = alarms(
        runs, lambda rng: ([*books(rng, 6, 6000)] for _ in "ab"), only="zipf,heaps,diversity"
    )
    assert significant <= 0.07 * runs


def test_two_authors_with_ten_books_each_differ():
    rng = np.random.default_rng(2)
    style = rng.lognormal(0, 0.4, 2000) * np.arange(1, 2001) ** 0.25
    authors = text_of([*books(rng, 10)]), text_of([*books(rng, 10, style=style)])
    result = compare(*authors, only="diversity")
    assert result.divergence.significant
    assert result.divergence.test.null_model == "documents dealt at random"
    assert len(result.keywords.keywords) > 5
    (richer,) = result.laws["diversity"].measures["entropy"].differences
    assert (richer.significant, richer.interval.null_model) == (True, "independent documents")
    assert not any("authors" in note for note in result.notes)


@pytest.mark.parametrize(("n_books", "join"), [(4, False), (6, True)])
def test_few_documents_are_cut_into_blocks_and_say_nothing_of_authors(n_books, join):
    rng = np.random.default_rng(3)
    result = compare(
        text_of([*books(rng, n_books)]), text_of([*books(rng, 6)]), only="keywords", join=join
    )
    assert result.divergence.test.null_model.startswith("blocks of")
    assert result.verdict.startswith("These texts differ")
    assert any("no evidence about their authors" in note for note in result.notes)


def test_five_documents_a_side_are_dealt_in_every_way():
    rng = np.random.default_rng(4)
    first, second = ([rng.integers(low, low + 50, 200) for _ in range(5)] for low in (0, 25))
    test = compare(text_of(first), text_of(second), only="keywords").divergence.test
    assert (test.replicas, test.p_value) == (251, 2 / 252)


def test_progress_shows_every_phase(tmp_path, rows):
    shards = write_shards(tmp_path / "a", rows), write_shards(tmp_path / "b", rows[::2])
    seen = []
    with listening(seen.append):
        compare(*shards, only="zipf")
    expected = {"Counting", "Matching types", "Counting by document", "Testing keywords"}
    assert expected | {"Fitting the laws"} <= {step.phase for step in seen if step.done}


def test_unlike_sources_compare_pair_by_pair():
    rng = np.random.default_rng(5)
    note = np.arange(3)
    sources = {
        "books": text_of([*books(rng, 6), note[:0], note]),
        "posts": text_of([*books(rng, 400, 30)]),
        "book": text_of([*books(rng, 1, 9000)]),
        "notes": text_of([note] * 40),
    }
    for equal_length in (True, False):
        result = compare(sources, only="zipf,heaps", equal_length=equal_length, replicas=99)
        units = {pair.names: pair.keywords.unit for pair in result.pairs}
        assert (units["books", "posts"], units["books", "book"]) == ("documents", "blocks")
        assert result.pairs[2].names == ("books", "notes") and result.pairs[2].significant
        json.dumps(result.to_dict(), allow_nan=False)


def test_documents_of_over_a_million_tokens_stay_whole(monkeypatch):
    rng = np.random.default_rng(6)
    sources = [text_of([*books(rng, 5)]) for _ in "ab"]
    whole = compare(*sources, only="keywords", equal_length=False)
    monkeypatch.setattr("lexcount.data.corpus.PASSAGE_TOKENS", 500)
    in_passages = compare(*sources, only="keywords", equal_length=False)
    assert in_passages.divergence.test.replicas == 251
    assert in_passages.divergence.floor.value == pytest.approx(whole.divergence.floor.value)


def test_short_texts_show_a_common_keyword_beside_long_books():
    rng = np.random.default_rng(7)
    style = np.where(np.arange(2000) == 2, 4, 1)
    short, long = text_of([*books(rng, 20, 400, style)]), text_of([*books(rng, 12, 50_000)])
    found = compare(short, long, only="keywords").keywords.of(0)
    assert [keyword.type for keyword in found] == ["2"]


def test_a_filtered_copy_is_not_passed_off_as_an_independent_sample(rows):
    def divergence(first, second, read=lexcount.read_texts):
        return compare(read(first), read(second), only="keywords").divergence

    copy = divergence(rows, [row for row in rows if "Alice" not in row][::-1])
    assert copy.shared == 1 and "100% of the smaller source" in copy.verdict
    both, first = (len(lexcount.read_texts(part)) for part in (rows[100:150], rows[:150]))
    assert divergence(rows[:150], rows[100:]).shared == both / first
    counted = divergence(rows, rows[10:], lexcount.count_texts)
    assert counted.shared is None and "as when they share text" in counted.verdict
    for seed in range(5):
        mixed = np.random.default_rng(seed).permutation(rows).tolist()
        apart = divergence(mixed[:300], mixed[300:])
        assert apart.shared == 0 and "no more than chance allows" in apart.verdict
