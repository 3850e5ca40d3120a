"""Memory against real shuffles, and variety against NLTK and plain sets."""

import random
from collections import defaultdict
from itertools import pairwise, permutations
from math import log

import numpy as np
import pytest
import reference
from lexcount.generation.analysis.memory import WordsBySentence, words_by_sentence
from lexcount.generation.analysis.texts import tokenise
from lexcount.generation.analysis.variety import variety
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu


def mean_log_gap(sentences):
    places = defaultdict(list)
    for number, sentence in enumerate(sentences):
        for word in set(sentence):
            places[word].append(number)
    return np.mean(
        [log(b - a) for own in places.values() if len(own) <= 10 for a, b in pairwise(own)]
    )


def memory(text):
    return words_by_sentence([text])[0].memory()


def test_memory_is_held_against_the_mean_of_all_shuffles():
    chance = random.Random(0)
    sentences = [[f"w{chance.randrange(30)}" for _ in range(9)] for _ in range(6)]
    shuffled = np.mean([mean_log_gap(order) for order in permutations(sentences)])
    text = " ".join(" ".join(own).capitalize() + "." for own in sentences)
    assert memory(text) == pytest.approx(shuffled - mean_log_gap(sentences))


def test_common_words_play_no_part():
    chance = np.random.default_rng(0)
    words, numbers = chance.integers(60, size=300), np.arange(300) // 10
    common = WordsBySentence(np.append(words, [99] * 11), np.append(numbers, range(11)))
    assert common.memory() == WordsBySentence(words, numbers).memory()


@pytest.mark.parametrize("name", ["en-moby-dick", "ru-voyna-i-mir-1", "zh-hongloumeng"])
def test_a_book_has_memory_and_its_shuffled_sentences_have_none(name):
    (text,) = words_by_sentence([reference.book(name)[100_000:130_000]])
    shuffles = [text.shuffled(np.random.default_rng(seed)).memory() for seed in range(50)]
    assert text.memory() > 0.25
    assert np.mean(shuffles) == pytest.approx(0, abs=0.015)


def test_text_without_punctuation_has_memory_too():
    words = [word.strip('.,;:!?"“”').lower() for word in reference.book("en-moby-dick").split()]
    assert memory(" ".join(words[20_000:24_000])) > 0.25


def test_a_scrap_has_no_memory():
    texts = ["", " \n", "\0", "Call me Ishmael.", "a " * 5000, "?! " * 99]
    assert [text.memory() for text in words_by_sentence(texts)] == [None] * len(texts)


def sets_of_texts():
    chance, book = np.random.default_rng(0), reference.book("en-alice")
    prose = tokenise([book[at : at + 2000] for at in range(5000, 12_500, 1500)], "words")[1]
    yield np.array([text.ranks[:330] for text in prose])
    yield from (chance.integers(types, size=(n, 40)) for types in (1, 2, 5, 50) for n in (2, 5))
    yield np.arange(40).reshape(2, 20)


@pytest.mark.parametrize("texts", list(sets_of_texts()))
def test_variety_is_that_of_nltk_and_of_sets(texts):
    found, rows = variety(texts), texts.tolist()

    def ngrams(rows, n):
        return [tuple(row[i : i + n]) for row in rows for i in range(len(row) - n + 1)]

    for number, row in enumerate(rows):
        others = rows[:number] + rows[number + 1 :]
        bleu = sentence_bleu(others, row, smoothing_function=SmoothingFunction().method1)
        elsewhere = set(ngrams(others, 8))
        assert found.self_bleu[number] == pytest.approx(bleu, abs=1e-12)
        assert found.shared[number] == np.mean([run in elsewhere for run in ngrams([row], 8)])
    assert found.distinct == [
        len(set(ngrams(rows, n))) / len(ngrams(rows, n)) for n in (1, 2, 3, 4)
    ]
