"""Loops, human text and gibberish, on the reference books."""

import random

import numpy as np
import pytest
import reference
from lexcount.data import scores
from lexcount.generation.analysis.order import word_order
from oracles import scored_words

BOOKS = [
    "en-moby-dick",
    "de-tom-sawyer",
    "ru-voyna-i-mir-1",
    "zh-hongloumeng",
    "ja-wagahai-wa-neko",
]


def stretches(words, length, count):
    starts = np.linspace(len(words) // 10, len(words) * 0.9 - length, count).astype(int)
    return [words[start : start + length] for start in starts]


@pytest.mark.parametrize("name", BOOKS)
def test_a_book_is_human_like_and_its_shuffle_is_gibberish(name):
    words, shuffler = scored_words(reference.book(name)[:200_000]), random.Random(0)
    for length in (700, 1500, 15_000):
        for stretch in stretches(words, length, 3):
            assert word_order(" ".join(stretch)).kind == "human-like"
            assert word_order(" ".join(shuffler.sample(stretch, length))).kind == "gibberish"
            assert word_order(" ".join(shuffler.sample(words, length))).kind == "gibberish"


@pytest.mark.parametrize("loop", ["I do not know. ", "a", "\n", "鯨は海にいる。", None])
def test_a_text_that_falls_into_a_loop_is_looping(loop):
    book = reference.book("en-moby-dick")[100_000:]
    loop = loop or book[9000:10_000]
    assert word_order(book[:3000] + loop * (5000 // len(loop))).kind == "looping"


def test_a_loop_that_varies_is_looping():
    assert (
        word_order(" ".join(f"Step {i * 37}: stir the pot." for i in range(300))).kind == "looping"
    )
    things = random.Random(0).choices(reference.book("en-alice").split()[5000:5150], k=400)
    text = " ".join(
        f"I like the {thing} a lot." if i % 2 else f"It is a {thing}."
        for i, thing in enumerate(things)
    )
    assert word_order(text).repetition < scores.LOOPING_REPETITION
    assert word_order(text).kind == "looping"


def test_noise_is_gibberish_and_a_scrap_is_not_judged():
    assert word_order(random.Random(0).randbytes(4000).hex()).kind == "gibberish"
    assert [word_order(text).kind for text in ("", " ", "Call me Ishmael.")] == [None] * 3


def test_repetition_counts_runs_seen_before():
    text = "".join(random.Random(0).choices(["abc" * 4, "xyz", "é", "🐋" * 9], k=500))
    runs = [text[i : i + 32] for i in range(len(text) - 31)]
    assert word_order(text).repetition == pytest.approx(1 - len(set(runs)) / len(runs))


@pytest.mark.slow
def test_the_human_band_is_that_of_the_books():
    names = [name for name in reference.book_encodings() if not name.endswith("-utf8")]
    books = [scored_words(reference.book(name)) for name in names]
    for length, *band in scores.HUMAN_ORDER:
        found = [s for book in books for s in stretches(book, length, 40 if length < 2000 else 10)]
        scored = [word_order(" ".join(stretch)) for stretch in found]
        measured = np.quantile([own.order for own in scored], [0.025, 0.5, 0.975])
        assert measured == pytest.approx(band, abs=0.001)
        assert max(own.repetition for own in scored) < scores.LOOPING_REPETITION
