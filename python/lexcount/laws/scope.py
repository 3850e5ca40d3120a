"""Which documents recurrence, correlation and Taylor's law read, and how they fall into folds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from lexcount.data.corpus import INDEPENDENT_BLOCKS, Corpus
from lexcount.data.passages import FOLDS, Passages, gathered
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError, keyword

CUT = -1  # the fold of a passage that is cut into an equal part for each fold
_ENOUGH_TOKENS = 100_000  # then long documents are worth measuring, however many others there are


@dataclass(frozen=True)
class Scope:
    """The passages of `shortest` tokens or more. A text of one passage is always read."""

    shortest: int
    tokens: int
    passages: int
    null_model: str  # of intervals from the folds
    note: str  # tells the reader what was read, unless that was one whole text

    @classmethod
    def of(cls, corpus: Corpus, shortest: int) -> Scope:
        """Raises UnsupportedError where the documents are too short to stand for the corpus."""
        return corpus.kept(("scope", shortest), lambda: cls._find(corpus, shortest))

    @classmethod
    def _find(cls, corpus: Corpus, shortest: int) -> Scope:
        total = corpus.n_tokens
        if len(corpus.lengths) == 1:
            return cls(0, total, 1, INDEPENDENT_BLOCKS, "")
        lengths = corpus.lengths[corpus.lengths >= shortest]
        tokens, several = int(lengths.sum()), corpus.n_documents > 1
        join = f"{keyword('join', True)} would read the documents as parts of one text"
        share = f"{100 * tokens // total}% of the tokens"
        if tokens < min(total / 2, _ENOUGH_TOKENS):
            held = f"those hold only {share}" if tokens else "there is none"
            raise UnsupportedError(
                f"needs documents of {shortest:,} tokens or more, and {held}"
                + f"; {join}, such as a novel's paragraphs" * several
            )
        note = f"The text is measured in {len(lengths):,} equal parts, each against its own rates."
        if several:
            which = f" of {shortest:,} tokens or more ({share})" * (tokens < total)
            note = f"Each document{which} is measured against its own rates; {join}."
        cut = lengths.max() * FOLDS > tokens
        null_model = INDEPENDENT_BLOCKS if cut else corpus.folds.null_model
        return cls(shortest, tokens, len(lengths), null_model, note)

    def folds(self, batch: Passages) -> Ints:
        """Each passage's fold, or CUT where it would fill more than one."""
        return np.where(np.diff(batch.offsets) * FOLDS > self.tokens, CUT, whole_folds(batch))


def whole_folds(batch: Passages) -> Ints:
    """The fold in which the middle of each passage lies."""
    middles = batch.positions + np.diff(batch.offsets) // 2
    return np.asarray(np.searchsorted(batch.fold_edges, middles, "right") - 1)


def uses_by_passage(batch: Passages, rank: int) -> Ints:
    return np.diff(np.searchsorted(np.flatnonzero(batch.ranks == rank), batch.offsets))


def some_passages(batch: Passages, rows: Ints) -> Passages:
    """These rows as a batch of their own. Each passage keeps its shuffle, which its key decides."""
    if len(rows) == len(batch.keys):
        return batch
    lengths = np.diff(batch.offsets)[rows]
    ranks, offsets = gathered(batch.ranks, batch.offsets[rows], lengths), np.cumsum([0, *lengths])
    own = batch.keys[rows], batch.positions[rows], batch.whole[rows]
    return Passages(ranks, offsets, *own, batch.fold_edges)


class RichestPassage:
    """Keeps the passage with the most uses of one rank, or without a rank the longest."""

    def __init__(self, rank: int | None = None) -> None:
        self.key = rank
        self._best: tuple[tuple[int, int], Passages] | None = None

    def fresh(self) -> Self:
        return type(self)(self.key)

    def add(self, batch: Passages) -> None:
        uses = np.diff(batch.offsets) if self.key is None else uses_by_passage(batch, self.key)
        most = np.flatnonzero(uses == uses.max())
        row = most[np.argmax(batch.keys[most])]  # keys settle a tie the same way in any order
        score = int(uses[row]), int(batch.keys[row])
        if self._best is None or score > self._best[0]:
            self._best = score, some_passages(batch, np.array([row]))

    def merge(self, other: Self) -> None:
        found = filter(None, (self._best, other._best))
        self._best = max(found, key=lambda best: best[0], default=None)

    @property
    def passage(self) -> Passages:
        assert self._best is not None
        return self._best[1]
