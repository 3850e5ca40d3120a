"""`Text`: the tokens of a text in order, for the laws that need order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.counts import Counts, TokenizerInfo
from lexcount.data.passages import PassageCollector, Scan, shuffled
from lexcount.data.table import FrequencyTable, Ints, Ranks, Strings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Follows each document or slice of an excerpt, as in cpp/corpus/excerpt.hpp. Decoding drops 0xFF.
EXCERPT_END = b"\xff\n\n"


@dataclass(frozen=True, eq=False)
class Text:
    """Tokens in order. `ranks[i]` is token i's row in `counts`: 0 is the commonest type."""

    ranks: Ranks
    counts: Counts
    document_offsets: Ints  # document j is ranks[offsets[j]:offsets[j + 1]]
    excerpt_bytes: bytes | NDArray[np.uint8] = b""

    @classmethod
    def from_tokens(cls, tokens: Iterable[str]) -> Text:
        """One document that is already split into tokens."""
        sequence, data, offsets = _core.number_strings(tokens)
        spellings = Strings(data, offsets)
        given = TokenizerInfo("given tokens", "given tokens", "words")
        return rank_codes(sequence, spellings, None, given, np.array([0, len(sequence)]))

    @classmethod
    def from_ids(cls, ids: NDArray[np.integer], document_offsets: Ints | None = None) -> Text:
        """Token ids in order; one document unless `document_offsets` divides them."""
        sequence = np.asarray(ids)
        if (
            sequence.dtype.kind in "iu"
            and sequence.min(initial=0) == 0
            and ((top := int(sequence.max(initial=0))) <= 2 * len(ids))
        ):  # then a row for every id costs less than sorting them
            distinct = np.arange(top + 1)
        else:
            distinct, sequence = np.unique(ids, return_inverse=True)
        spellings = Strings.empty(len(distinct))
        offsets = np.array([0, len(ids)]) if document_offsets is None else document_offsets
        given = TokenizerInfo("ids", "ids", "ids")
        return rank_codes(
            sequence.astype(np.uint32), spellings, distinct.astype(np.int64), given, offsets
        )

    @cached_property
    def ids(self) -> Ranks:
        """The model's token ids in order; for words, the same as `ranks`."""
        ids = self.counts.ids
        return self.ranks if ids is None else ids.astype(np.uint32)[self.ranks]

    @cached_property
    def excerpt(self) -> str:
        """The raw text, or slices from across a long one, for measures that need punctuation."""
        return decoded_excerpt(self.excerpt_bytes)

    def scan(self, scan: Scan, advance: Callable[[int], None]) -> list[PassageCollector]:
        """Serve a `Corpus`: a text is one that is already in memory."""
        return scan.run(lambda start, stop: self.ranks[start:stop], advance)

    def here(self) -> Text:
        return self

    def __len__(self) -> int:
        return len(self.ranks)

    def __repr__(self) -> str:
        return "Text" + repr(self.counts).removeprefix("Counts")

    def plot(self, ax: Axes | None = None, *, panel: int = 0) -> Axes:
        return self.counts.plot(ax, panel=panel)

    def _repr_html_(self) -> str:
        return self.counts._repr_html_()

    def stretch(self, start: int, stop: int) -> Text:
        """Tokens `start` to `stop` as a text of their own, ranked afresh."""
        ranks = self.ranks[start:stop].copy()
        inner = self.document_offsets - slice(start, stop).indices(len(self))[0]
        offsets = np.concatenate([[0], inner[(inner > 0) & (inner < len(ranks))], [len(ranks)]])
        return self._rearranged(ranks, offsets)

    def shuffled(
        self, seed: int | np.random.Generator = 0, *, within_documents: bool = False
    ) -> Text:
        """The same tokens in random order: the control for anything that order causes.

        With `within_documents` each document keeps its own tokens, and so its topic.
        """
        offsets = self.document_offsets if within_documents else np.array([0, len(self)])
        ranks = shuffled(self.ranks, offsets, np.random.default_rng(seed))
        text = self._rearranged(ranks, self.document_offsets)
        return replace(text, counts=replace(text.counts, n_bytes=self.counts.n_bytes))

    def _rearranged(self, ranks: Ranks, offsets: Ints) -> Text:
        table = self.counts.table
        return rank_codes(ranks, table.spellings, table.ids, self.counts.tokenizer, offsets)


def decoded_excerpt(excerpt: bytes | NDArray[np.uint8]) -> str:
    return bytes(excerpt).decode(errors="ignore").removesuffix("\n\n")


def rank_order(frequencies: Ints, first: Ints, n_tokens: int) -> Ints:
    """The rows that occur, by falling frequency and then by first position."""
    present = np.flatnonzero(frequencies > 0)
    frequencies, first = frequencies[present], first[present]
    if n_tokens < 1 << 31:  # both keys fit in one, which sorts several times as fast
        return present[np.argsort(first - frequencies * n_tokens)]
    return np.asarray(present[np.lexsort((first, -frequencies))])


def ranked_table(
    spellings: Strings, ids: Ints | None, frequencies: Ints, first: Ints, n_tokens: int
) -> tuple[FrequencyTable, Ranks]:
    """The table of the types that occur, and the rank in it of each of those."""
    order = rank_order(frequencies, first, n_tokens)
    rank_of = np.zeros(len(frequencies), np.uint32)
    rank_of[order] = np.arange(len(order))
    spellings, ids = spellings.take(order), None if ids is None else ids[order]
    return FrequencyTable(frequencies[order], first[order], spellings, ids), rank_of


def rank_codes(
    codes: Ranks, spellings: Strings, ids: Ints | None, tokenizer: TokenizerInfo, offsets: Ints
) -> Text:
    """The text whose tokens are `codes`, which index `spellings` and `ids`, and are overwritten."""
    frequencies, first = _core.tally_codes(codes, len(spellings.offsets) - 1)
    table, rank_of = ranked_table(spellings, ids, frequencies, first, len(codes))
    _core.renumber_codes(codes, rank_of)
    return Text(codes, Counts(table, tokenizer, len(codes), n_documents=len(offsets) - 1), offsets)
