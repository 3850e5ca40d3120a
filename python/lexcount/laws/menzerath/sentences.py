"""Sentences measured in words, and their words in characters. This needs no lexicon."""

from __future__ import annotations

import re

import numpy as np
from icu4py.breakers import SentenceBreaker

from lexcount.counting import read_texts
from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.laws.menzerath.points import MeanSizes
from lexcount.stats.blocks import BLOCKS, block_edges
from lexcount.stats.estimates import INDEPENDENT_BLOCKS

_FEWEST_SENTENCES = 20  # for a point
_LENGTH_BINS = np.unique((1.3 ** np.arange(21)).round())  # longer runs are lists, not sentences
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def read_sentences(raw: str) -> Text:
    """The words of `raw`, with each sentence a document. A single line break ends no sentence."""
    flowing = _PARAGRAPH_BREAK.sub("\u2029", raw).replace("\n", " ").replace("\r", " ")
    # Unicode's rules serve every script; the locale only keeps "Mr." and the like in a sentence.
    return read_texts(list(SentenceBreaker(flowing, "en@ss=standard")))


def word_sizes(sentences: Text, ranks: Ranks) -> MeanSizes:
    """Mean characters a word, by words a sentence, with `ranks` in the sentences' places."""
    characters = np.fromiter(map(len, sentences.counts.types()), np.int64)[ranks]
    offsets = np.unique(sentences.document_offsets)
    words = np.diff(offsets)
    size = np.diff(np.concatenate([[0], np.cumsum(characters)])[offsets]) / words
    blocks = np.repeat(np.arange(BLOCKS), np.diff(block_edges(len(words))))
    cells = (np.searchsorted(_LENGTH_BINS, words, "right") - 1) * BLOCKS + blocks
    counts, lengths, sizes, squares = (
        np.bincount(cells, weights, len(_LENGTH_BINS) * BLOCKS).reshape(-1, BLOCKS)[:-1]
        for weights in (None, words, size, size**2)
    )
    n = counts.sum(axis=1)
    with np.errstate(all="ignore"):
        x, y = lengths.sum(axis=1) / n, sizes.sum(axis=1) / n
        between = ((sizes - counts * y[:, None]) ** 2).sum(axis=1) * BLOCKS / (BLOCKS - 1)
        # Correlation only widens the error, and the estimate from few blocks is noisy.
        error = np.sqrt(np.maximum(between, squares.sum(axis=1) - n * y**2)) / n
    kept = (n >= _FEWEST_SENTENCES) & (error > 1e-6)
    return MeanSizes(x[kept], y[kept], error[kept], n[kept].astype(np.int64), INDEPENDENT_BLOCKS)
