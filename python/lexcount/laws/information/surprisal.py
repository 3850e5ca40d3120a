"""Each word's mean surprisal under an n-gram model that never sees the token it predicts.

Each order is smoothed towards the one below by a discount and a concentration, as in a
Pitman–Yor process. Both are chosen on held-out tokens, so where context tells nothing, as in
shuffled text, the model falls back to the words' frequencies.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount.laws.ngrams import number_pairs
from lexcount.laws.sequence.stream import Stream
from lexcount.stats.estimates import Floats

_DISCOUNTS = np.array([0.0, 0.3, 0.5, 0.65, 0.75, 0.85, 0.93])
_CONCENTRATIONS = np.array([0.1, 0.3, 1, 3, 10, 30, 100, 1e3, 1e4])
_NO_CONTEXT = 0.0, 1e15
_TUNING_TOKENS = 1 << 15
_TOKENS_AT_ONCE = 1 << 16


class Seen(NamedTuple):
    """What the rest of the text holds, for each of some tokens."""

    together: Floats  # uses of the token's word after its context
    context: Floats  # uses of the context
    followers: Floats  # distinct words after the context

    def probability(self, lower: Floats, discount: float, concentration: float) -> Floats:
        own = np.maximum(self.together - discount, 0)
        shared = (concentration + discount * self.followers) * lower
        return np.asarray((own + shared) / (self.context + concentration))


class _Order:
    """The counts of one order of the model."""

    def __init__(self, contexts: NDArray[np.uint32], words: NDArray[np.uint32]) -> None:
        self.grams, self.counts = number_pairs(contexts, words)
        context = np.empty(len(self.counts), np.uint32)
        context[self.grams] = contexts
        self.context_counts = np.bincount(context, self.counts).astype(np.uint32)[context]
        self.followers = np.bincount(context).astype(np.uint32)[context]

    def seen(self, tokens: slice) -> Seen:
        grams = self.grams[tokens].astype(np.intp)
        together = self.counts[grams].astype(float) - 1
        followers = self.followers[grams] - (together == 0).astype(float)
        return Seen(together, self.context_counts[grams].astype(float) - 1, followers)


def frequency_probabilities(stream: Stream) -> Floats:
    """Each type's probability with one of its uses held out, and half a use added to all."""
    counts = stream.frequencies
    return np.asarray((counts - 0.5) / (len(stream) - 1 + len(counts) / 2))


def mean_surprisals(stream: Stream, context: int) -> Floats:
    """Each type's mean surprisal in bits, given up to `context` tokens of its own document."""
    probability = frequency_probabilities(stream)[stream.ranks]
    openings = stream.document_offsets[stream.document_offsets < len(stream)]
    grams, n_grams = stream.ranks, len(stream.frequencies)
    sample = slice(0, None, -(-len(stream) // _TUNING_TOKENS) | 1)
    for _ in range(context):
        contexts = np.roll(grams, 1)
        contexts[openings] = n_grams  # a context of its own
        order = _Order(contexts, stream.ranks)
        smoothing = _best_smoothing(order.seen(sample), probability[sample].copy())
        for start in range(0, len(stream), _TOKENS_AT_ONCE):
            part = slice(start, start + _TOKENS_AT_ONCE)
            probability[part] = order.seen(part).probability(probability[part], *smoothing)
        grams, n_grams = order.grams, len(order.counts)
        del order  # before the next is built
    bits = np.zeros(len(stream.frequencies))
    np.add.at(bits, stream.ranks, np.log2(probability, out=probability))
    return np.asarray(-bits / stream.frequencies)


def _best_smoothing(seen: Seen, lower: Floats) -> tuple[float, float]:
    """The likeliest (discount, concentration), unless it gains no more than chance would."""
    grid = [(float(d), float(c)) for d in _DISCOUNTS for c in _CONCENTRATIONS]
    scores = [np.log(seen.probability(lower, *point)).sum() for point in grid]
    if max(scores) - np.log(lower).sum() < np.log(len(lower)):
        return _NO_CONTEXT
    return grid[int(np.argmax(scores))]
