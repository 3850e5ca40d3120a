"""Entropy, information content and the network on corpora of many documents, and on controls."""

from dataclasses import replace
from itertools import pairwise

import lexcount
import numpy as np
import pytest
import reference
from lexcount import Corpus, Text
from lexcount.laws.law import LawOptions
from lexcount.laws.registry import choose_laws

LAWS = ["entropy", "information", "network"]
BOOKS = "en-moby-dick", "de-tom-sawyer", "ru-voyna-i-mir-1"


def cut(book, size, count):
    words = reference.book(book).split()
    return [words[i : i + size] for i in range(1000, 1000 + size * count, size)]


def read(documents):
    return lexcount.read_texts([" ".join(words) for words in documents])


@pytest.fixture(scope="module")
def sorted_by_language():
    return [words for book in BOOKS for words in cut(book, 600, 60)]


def effect_of_order(result):
    return result.link_change if result.law == "network" else result.order_gain


@pytest.mark.parametrize("law", LAWS)
def test_the_order_of_documents_and_threads_move_nothing(sorted_by_language, law):
    one, other = (
        getattr(lexcount, law)(read(documents), limit=60_000, threads=threads)
        for documents, threads in [(sorted_by_language, 1), (sorted_by_language[::-1], 3)]
    )
    assert one.to_dict() == other.to_dict()
    assert set(one.estimates()["tokens"].to_pylist()) == {60_000}
    assert "60,000 tokens from across" in one.section().notes[0]
    assert 0 not in effect_of_order(one).interval


def test_the_sample_reaches_the_last_documents(sorted_by_language):
    counts = lexcount.network(read(sorted_by_language), limit=20_000).counts
    assert min(counts["the"], counts["und"], counts["и"]) > 50


@pytest.mark.parametrize("law", LAWS)
def test_documents_shuffled_within_themselves_show_no_effect_of_order(sorted_by_language, rng, law):
    """A word still tells the next one's language, and the control has to take that away."""
    text, covered = read(sorted_by_language[::3]), []
    for _ in range(10):
        ranks = [rng.permutation(text.ranks[a:b]) for a, b in pairwise(text.document_offsets)]
        result = getattr(lexcount, law)(replace(text, ranks=np.concatenate(ranks)), replicas=0)
        covered.append(0 in effect_of_order(result).interval)
        assert effect_of_order(result).interval.null_model == "independent documents"
    assert sum(covered) >= 9
    assert any(words in result.verdict for words in ("no clear", "nothing clear", "under 1%"))


@pytest.mark.parametrize("law", LAWS)
def test_a_word_a_document_needs_joining(moby, law):
    text = moby.stretch(0, 20_000)
    apart = replace(text, document_offsets=np.arange(len(text) + 1))
    with pytest.raises(lexcount.UnsupportedError, match="join=True"):
        getattr(lexcount, law)(apart)
    joined, whole = getattr(lexcount, law)(apart, join=True), getattr(lexcount, law)(text)
    assert joined.to_dict() == whole.to_dict()


@pytest.mark.parametrize("law", LAWS)
def test_too_small_a_limit_is_named(moby, law):
    with pytest.raises(lexcount.UnsupportedError, match="limit"):
        getattr(lexcount, law)(moby, limit=50)


@pytest.mark.parametrize("law", choose_laws([*LAWS, "menzerath"]), ids=lambda law: law.name)
def test_what_compare_takes_equals_the_full_result(moby, law):
    corpus = Corpus.of(moby.stretch(0, 30_000))
    brief, full = (law.measure(corpus, LawOptions(brief=brief)) for brief in (True, False))
    values = [measure.estimate.value for measure in full.measured()]
    assert brief.measured() and all(own.estimate.value in values for own in brief.measured())
    assert np.array_equal(brief.curves()[0].marks[0].y, full.curves()[0].marks[0].y)


def verdicts(text):
    return {law: getattr(lexcount, law)(text).verdict for law in LAWS}


def test_random_typing_has_the_laws_without_any_order(rng):
    typed = "".join(rng.choice(list("abcdefghijklmnop    "), 500_000))
    found = verdicts(lexcount.read_texts([typed]))
    assert "under 1%" in found["entropy"] and "under 1%" in found["network"]
    assert "more surprising" in found["information"] and "nothing clear" in found["information"]


def test_a_simon_process_has_no_relation_of_length_to_surprisal(rng):
    words = ["first"]
    for new, pick, length in zip(
        *rng.random((2, 40_000)), rng.integers(2, 10, 40_000), strict=True
    ):
        fresh = new < 0.1 and "".join(rng.choice(list("abcdefghijklmnop"), length))
        words.append(fresh or words[int(pick * len(words))])
    found = verdicts(Text.from_tokens(words))
    assert "no clear relation" in found["information"]
    assert "no clear" in found["entropy"] and "no clear" in found["network"]


def test_a_repeated_book_costs_nothing_to_predict(moby):
    result = lexcount.entropy(Text.from_ids(np.tile(moby.ranks[:10_000], 3)))
    assert result.rate < 0.01 and result.order_gain.interval.low > 1


def test_a_word_list_is_no_small_world(moby):
    text = Text.from_tokens(sorted(moby.counts.types()))
    assert "not a small world" in lexcount.network(text).verdict
    with pytest.raises(lexcount.UnsupportedError, match="used 10 times"):
        lexcount.information(text)


@pytest.mark.slow
@pytest.mark.parametrize("law", LAWS)
def test_main_numbers_of_exchangeable_samples_differ_at_the_nominal_rate(rng, law):
    books = "en-moby-dick", "en-war-and-peace", "en-beagle", "en-tom-sawyer"
    documents = [words for book in books for words in cut(book, 600, 100)]
    covered = []
    for _ in range(150):
        a, b = (
            getattr(lexcount, law)(read(documents[i] for i in rows), replicas=0)
            .measured()[0]
            .estimate
            for rows in rng.permutation(len(documents))[:100].reshape(2, 50)
        )
        margin = np.hypot(a.interval.high - a.value, b.interval.high - b.value)
        covered.append(abs(a.value - b.value) <= margin)
    assert 0.9 <= np.mean(covered) <= 0.995
