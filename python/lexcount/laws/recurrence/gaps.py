"""Gaps between a word's uses, and their stretched exponential, fitted to many words at once.

The model is P(gap > τ) = exp(−a·τ^β), and β = 1 is exactly independent use. One text gives its
gaps as they are. Several documents use a word at different rates and cut off its long gaps, so
there each gap is rescaled to its own document's rate and length, as cpp/order/gaps.hpp explains.
"""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.passages import FOLDS, PassageCollector, Passages
from lexcount.data.table import Ints, Ranks
from lexcount.laws.scope import RichestPassage, Scope
from lexcount.stats.estimates import Floats

FEWEST_USES = 30
SHORTEST_DOCUMENT = 256  # tokens: in less, gaps show grammar and little else
MOST_WORDS = 4096  # of a corpus of several documents; their histograms take 11 MB on each thread

# The edges of the bins of rescaled gaps, in mean gaps.
BIN_EDGES = np.concatenate(
    [[0], np.outer(2.0 ** np.arange(-12, 8), [1, 1.5]).ravel()[1:], [np.inf]]
)


class Gaps(NamedTuple):
    """Groups of gaps above `lower` and up to `upper` tokens long, by word and by rising length."""

    lower: Floats
    upper: Floats
    by_fold: NDArray[np.uint32]  # how many gaps each fold (a row) has in each group
    offsets: Ints  # word i has the groups from `offsets[i]` to below `offsets[i + 1]`

    @property
    def counts(self) -> Floats:
        return np.asarray(self.by_fold.sum(axis=0), float)

    def log_ends(self) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore"):
            return np.log(self.lower), np.log(self.upper)


class GapFits(NamedTuple):
    """One entry a word, in the last axis. NaN where the likelihood has no maximum."""

    a: Floats
    beta: Floats
    error: Floats  # the standard error of β
    spread_out: NDArray[np.bool_]  # whether enough folds hold the word for them to give the error
    shifts: Floats  # how far each fold (a row) moves β
    gaps_by_fold: Ints

    @property
    def n_gaps(self) -> Ints:
        return np.asarray(self.gaps_by_fold.sum(axis=0))


class GapHistograms:
    """The rescaled gaps of the ranks from `first` to below `last`, in the text and its shuffle."""

    def __init__(self, scope: Scope, first: int, last: int, *, empty: bool = True) -> None:
        self.key = scope, first, last
        shape = 0 if empty else last - first, len(BIN_EDGES) - 1
        self.text = np.zeros((FOLDS, *shape), np.uint32)  # full only past 10^12 tokens of text
        self.shuffled = np.zeros((1, *shape), np.uint32)

    def fresh(self) -> Self:
        return type(self)(*self.key, empty=False)

    def add(self, batch: Passages) -> None:
        scope, first, _ = self.key
        place = batch.offsets, scope.folds(batch), batch.keys, scope.shortest, first
        _core.add_gaps(batch.ranks, *place, self.text)
        _core.add_gaps(batch.shuffled, *place, self.shuffled)

    def merge(self, other: Self) -> None:
        self.text += other.text
        self.shuffled += other.shuffled


def frequent_types(corpus: Corpus, fewest_uses: int, most: int | None = None) -> int:
    """How many types have so many uses. A limit falls between two counts, never within a tie."""
    frequencies = corpus.counts.frequencies
    if most is None and len(corpus.lengths) > 1:
        most = MOST_WORDS
    if most is not None and len(frequencies) > most:
        frequencies, fewest_uses = frequencies[:most], max(fewest_uses, frequencies[most] + 1)
    return int(np.count_nonzero(frequencies >= fewest_uses))


def gap_collector(corpus: Corpus, first: int = 0, last: int = 0) -> PassageCollector:
    """The collector that holds the gaps of these ranks. All frequent words share one."""
    scope = Scope.of(corpus, SHORTEST_DOCUMENT)
    if len(corpus.lengths) == 1:
        return RichestPassage()
    shared = frequent_types(corpus, FEWEST_USES)
    return GapHistograms(scope, 0, shared) if last <= shared else GapHistograms(scope, first, last)


def find_gaps(corpus: Corpus, first: int, last: int, *, shuffled: bool = False) -> Gaps:
    """The gaps of the ranks from `first` to below `last`, each of which has FEWEST_USES uses."""
    filled = corpus.collect(gap_collector(corpus, first, last))
    if isinstance(filled, RichestPassage):
        passage = filled.passage
        return _gaps_of_one_text(passage.shuffled if shuffled else passage.ranks, first, last)
    assert isinstance(filled, GapHistograms)
    start = filled.key[1]
    table = (filled.shuffled if shuffled else filled.text)[:, first - start : last - start]
    # The unit turns mean gaps back into tokens, at the rate that the word has in the whole corpus.
    edges = np.outer(corpus.n_tokens / corpus.counts.frequencies[first:last], BIN_EDGES)
    offsets = np.arange(last - first + 1) * table.shape[2]
    return Gaps(edges[:, :-1].ravel(), edges[:, 1:].ravel(), table.reshape(len(table), -1), offsets)


def _gaps_of_one_text(ranks: Ranks, first: int, last: int) -> Gaps:
    # Sorting packed keys is several times faster than sorting by several columns.
    places = np.flatnonzero(ranks - np.uint32(first) < last - first)
    uses = np.sort((ranks[places].astype(np.int64) << 32) | places)
    steps, later = np.diff(uses), uses[1:]
    folds = ((later & 0xFFFFFFFF) * FOLDS + FOLDS - 1) // len(ranks)
    keys = np.sort(((later >> 32 << 32) | steps * FOLDS | folds)[steps < len(ranks)])
    begins = np.diff(keys // FOLDS, prepend=-1) != 0
    groups = keys[begins]
    cells = keys % FOLDS * len(groups) + np.cumsum(begins) - 1
    by_fold = np.bincount(cells, minlength=FOLDS * len(groups)).astype(np.uint32)
    lengths = ((groups & 0xFFFFFFFF) // FOLDS).astype(float)
    offsets = np.searchsorted(groups >> 32, np.arange(first, last + 1))
    return Gaps(lengths - 1, lengths, by_fold.reshape(FOLDS, -1), offsets)


def fit_exponents(gaps: Gaps) -> Floats:
    """Each word's β alone."""
    return _core.fit_gaps(*gaps.log_ends(), gaps.counts, gaps.offsets, 1.0, False)[0][:, 1]


def fit_gaps(gaps: Gaps) -> GapFits:
    """The maximum-likelihood fit of each word, with errors from the spread between folds."""
    counts, starts = gaps.counts, gaps.offsets[:-1]
    fits, influence = _core.fit_gaps(*gaps.log_ends(), counts, gaps.offsets, 1.0, True)
    sizes, shifts = _core.sum_runs(gaps.by_fold, influence, gaps.offsets)
    variance = (shifts**2).sum(axis=0) * (FOLDS / (FOLDS - 1))
    # The shifts add up to 0, so a word that few folds hold would seem to have hardly any error.
    total, squares = sizes.sum(axis=0, dtype=float), np.square(sizes, dtype=float).sum(axis=0)
    spread_out = total**2 > FOLDS / 2 * squares
    independent = np.add.reduceat(counts * influence**2, starts)
    error = np.sqrt(np.where(spread_out, variance, np.maximum(variance, independent)))
    log_a, beta = fits.T
    error[np.isnan(beta)] = np.nan
    return GapFits(np.exp(log_a), beta, error, spread_out, shifts, sizes)
