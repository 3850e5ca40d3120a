"""Arguments that a newcomer might give."""

import lexcount
import numpy as np
import pytest
from lexcount import Text, UsageError


@pytest.fixture(scope="module")
def text():
    return Text.from_tokens([f"w{i}" for i in np.random.default_rng(0).zipf(1.5, 2000)])


@pytest.mark.parametrize(
    "law",
    [lexcount.zipf, lexcount.heaps, lexcount.menzerath, lexcount.taylor, lexcount.describe],
)
def test_a_path_is_no_text(law):
    with pytest.raises(UsageError):
        law("book.txt")


@pytest.mark.parametrize(
    "options",
    [{"window": 0}, {"window": 9.5}, {"span": 0}, {"letter": "ab"}, {"seed": -1}, {"seed": 0.5}],
)
def test_a_bad_option_is_refused_before_any_reading(options):
    with pytest.raises(UsageError):
        lexcount.measure_laws("absent.txt", **options)


def test_a_missing_lexicon_is_refused_before_any_reading():
    with pytest.raises(lexcount.InputError, match="no-lexicon"):
        lexcount.measure_laws("absent.txt", lexicon="no-lexicon")


@pytest.mark.parametrize("limit", [1, 2, 20])
def test_a_tiny_sample_leaves_the_intervals_and_gives_no_test(text, limit):
    laws = lexcount.measure_laws(text, limit=limit, only="zipf,heaps,diversity")
    assert laws.heaps.R_interval.null_model == "independent blocks of text"
    assert laws.diversity.to_dict() == lexcount.diversity(text).to_dict()
    assert "Too little independent data" in laws.zipf.verdict


def test_the_order_must_be_that_of_the_counts(text):
    with pytest.raises(UsageError, match="all the tokens counted"):
        lexcount.zipf(text.stretch(0, 500).counts, text=text)


def test_compare_does_not_ignore_a_tokenizer(text):
    with pytest.raises(UsageError, match="`tokenizer` applies to files"):
        lexcount.compare(text, text, tokenizer="tekken")


def test_compare_reads_standard_input_once():
    with pytest.raises(UsageError, match="only once"):
        lexcount.compare("-", "-")


def test_sources_may_be_an_iterator(tmp_path):
    (tmp_path / "a.txt").write_text("a few words")
    assert len(lexcount.measure_laws(tmp_path.glob("*"), by="file", only="heaps").groups) == 1


def test_no_interval_is_shown_whose_ends_meet():
    heaps = lexcount.heaps(Text.from_tokens([f"w{i}" for i in range(500)]))
    beta = heaps.section().numbers[0]
    assert (beta.value, beta.interval) == (pytest.approx(1), None)


def test_an_opening_does_not_stand_for_the_order_of_all(text):
    with pytest.raises(UsageError, match="read_corpus"):
        lexcount.heaps(text.counts, text=text.stretch(0, 100))
    assert lexcount.heaps(text.counts, text=text).to_dict() == lexcount.heaps(text).to_dict()
