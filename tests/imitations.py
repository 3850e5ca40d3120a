"""Texts that only look human, made from a book: Markov chains, shuffles and copies."""

import re
from collections import defaultdict

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def stretches(words, length, count, chance):
    """At random places, with no overlap."""
    places = chance.sample(range(len(words) // length), count)
    return [" ".join(words[place * length : (place + 1) * length]) for place in places]


class Chain:
    """Each word follows the last `order` as it does somewhere in the book."""

    def __init__(self, words, order):
        self._words, self._order, self._places = [*words, *words[:order]], order, defaultdict(list)
        for place, key in enumerate(
            zip(words, *(self._words[n:] for n in range(1, order)), strict=False)
        ):
            self._places[key].append(place)

    def write(self, length, chance):
        place, written = chance.randrange(len(self._words) - self._order), []
        while len(written) < length:
            written.append(self._words[place + self._order])
            place = chance.choice(self._places[*self._words[place + 1 : place + 1 + self._order]])
        return " ".join(written)


def shuffled_sentences(text, chance):
    sentences = _SENTENCE_END.split(text)
    return " ".join(chance.sample(sentences, len(sentences)))


def shuffled_words(text, chance):
    words = text.split()
    return " ".join(chance.sample(words, len(words)))


def imitations(texts, chains, chance):
    """As many texts of each kind as `texts`, and as long."""
    length = len(texts[0].split())
    return {
        **{
            f"chain of order {n}": [own.write(length, chance) for _ in texts]
            for n, own in chains.items()
        },
        "shuffled sentences": [shuffled_sentences(text, chance) for text in texts],
        "shuffled words": [shuffled_words(text, chance) for text in texts],
        "copies": texts[:1] * len(texts),
    }
