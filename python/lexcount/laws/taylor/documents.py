"""Vocabulary across documents of like length: its mean and spread, measured and predicted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.laws.sequence.stream import Stream, packed, run_starts
from lexcount.stats.blocks import BLOCKS, block_edges, halves
from lexcount.stats.estimates import Floats

SHORTEST = 30  # tokens: in a shorter document nearly every token is a new type
FEWEST_ALIKE = 16
_BIN_RATIO = 1.4


class Spread(NamedTuple):
    """One column a bin of lengths. Row 0 is all documents; the rest follow `halves()`."""

    documents: Floats
    length: Floats
    mean: Floats
    deviation: Floats


class Predicted(NamedTuple):
    mean: Floats
    poisson_deviation: Floats  # each word a Poisson process, so that the length varies too
    deviation: Floats  # independent words in a document of exactly that length


def types_by_document(stream: Stream) -> Ints:
    keys = np.sort(packed(stream.document_numbers(), stream.ranks))
    return np.diff(np.searchsorted(run_starts(keys), stream.document_offsets))


def vocabulary_spread(lengths: Ints, types: Ints) -> Spread:
    """The spread about each bin's own line of types on length.

    About the bin's mean it would measure the bin's width, and give exponent 1 for any text.
    """
    long_enough = lengths >= SHORTEST
    x, y = lengths[long_enough].astype(float), types[long_enough].astype(float)
    bins = (np.log(x / SHORTEST) / np.log(_BIN_RATIO)).astype(np.int64)
    n_bins = int(bins.max(initial=0)) + 1
    cells = bins * BLOCKS + np.repeat(np.arange(BLOCKS), np.diff(block_edges(len(x))))
    subsets = np.vstack([np.ones(BLOCKS), halves()])
    full = np.bincount(bins, minlength=n_bins) >= FEWEST_ALIKE
    n, sx, sy, sxx, sxy, syy = (
        subsets @ np.bincount(cells, term, n_bins * BLOCKS).reshape(-1, BLOCKS)[full].T
        for term in (None, x, y, x * x, x * y, y * y)
    )
    with np.errstate(all="ignore"):
        xx, xy, yy = sxx - sx * sx / n, sxy - sx * sy / n, syy - sy * sy / n
        sloped = xx > 0.25
        variance = (yy - np.where(sloped, xy * xy / xx, 0)) / (n - 1 - sloped)
        deviation = np.where((n >= 4) & (variance > 1e-6), np.sqrt(variance), np.nan)
        kept = np.isfinite(deviation[0])
        return Spread(*(column[:, kept] for column in (n, sx / n, sy / n, deviation)))


def independent_vocabulary(counts: Counts, lengths: Floats) -> Predicted:
    """The vocabulary of documents whose words are drawn one by one from the whole corpus."""
    k, types = counts.spectrum()
    expected = np.outer(lengths, k / counts.n_tokens)
    absent = np.exp(-expected)
    poisson = (absent * (1 - absent)) @ types
    fixed = poisson - ((expected * absent) @ types) ** 2 / lengths
    return Predicted((1 - absent) @ types, np.sqrt(poisson), np.sqrt(np.maximum(fixed, 0)))
