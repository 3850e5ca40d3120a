"""Each word's surprisal under an n-gram model that never sees the token it predicts.

Each length of context is smoothed towards the next shorter by a discount and a concentration, as in
a Pitman–Yor process. Both are chosen on held-out tokens, so where context tells nothing, as in
shuffled text, the model falls back to the words' frequencies.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

from lexcount import _core
from lexcount.data.corpus import Sample
from lexcount.data.passages import FOLDS
from lexcount.data.table import Ints
from lexcount.laws.ngram_tables import each_part, sorted_ngrams
from lexcount.laws.sampling import Tokens, arrays
from lexcount.stats.estimates import Floats

_DISCOUNTS = 0.0, 0.3, 0.5, 0.65, 0.75, 0.85, 0.93
_CONCENTRATIONS = 0.1, 0.3, 1, 3, 10, 30, 100, 1e3, 1e4
SMOOTHINGS = np.array(list(product(_DISCOUNTS, _CONCENTRATIONS)))
_TUNING_TOKENS = 1 << 15


class Surprisals(NamedTuple):
    """Sums with a column a fold and a row a rank. The last row holds all the ranks beyond."""

    bits: Floats
    uses: Ints
    smoothings: Ints  # the row of SMOOTHINGS for each length of context; -1 gives it no weight


def frequency_probabilities(frequencies: Ints) -> Floats:
    """Each type's probability with one of its uses held out, and half a use added to all."""
    return np.asarray((frequencies - 0.5) / (frequencies.sum() - 1 + len(frequencies) / 2))


def sum_surprisals(
    sample: Tokens, context: int, n_ranks: int, shuffled: bool = False
) -> Surprisals:
    """Predict each token from up to `context` tokens of its own document."""
    step = -(-sample.n_tokens // _TUNING_TOKENS) | 1  # odd, so as not to keep pace with a pattern
    model = frequency_probabilities(sample.counts.frequencies), SMOOTHINGS, n_ranks
    if isinstance(sample, Sample):
        tokens = arrays(sample, shuffled=shuffled)
        bits, uses, chosen = _core.sum_surprisals(tokens, context, step, *model)
    else:
        with sorted_ngrams(
            sample,
            shuffled,
            context + 1,
            sample.counts.n_types + 1,
            lambda out, batch, positions: out.write_contexts(batch, positions, step),
        ) as table:
            sums = _core.TableSurprisals(table, *model)
            each_part(sample, sums.probe, "Choosing the smoothing")
            sums.choose()
            each_part(sample, sums.add, "Predicting tokens")
            bits, uses, chosen = sums.take()
    return Surprisals(bits.reshape(-1, FOLDS), uses.reshape(-1, FOLDS), chosen)
