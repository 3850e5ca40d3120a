"""`Corpus`: what a law is given, and the one place that decides which tokens it reads."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple, Protocol, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.counts import Counts
from lexcount.data.passages import (
    FOLDS,
    PASSAGE_TOKENS,
    Keys,
    PassageCollector,
    Passages,
    Scan,
    Spans,
    mixed,
)
from lexcount.data.table import Ints, Ranks
from lexcount.data.text import EXCERPT_END, Text, decoded_excerpt, rank_codes, ranked_table
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.parallel import phase

Filled = TypeVar("Filled", bound=PassageCollector)
Value = TypeVar("Value")

SAMPLE_TOKENS = 5_000_000
INDEPENDENT_DOCUMENTS = "independent documents"
INDEPENDENT_BLOCKS = "independent blocks of text"


class TokenStore(Protocol):
    """Where a corpus's tokens are: in memory, in a spill file, or still in their source."""

    @property
    def document_offsets(self) -> Ints: ...

    @property
    def excerpt_bytes(self) -> bytes | NDArray[np.uint8]: ...

    def scan(self, scan: Scan, advance: Callable[[int], None]) -> list[PassageCollector]: ...


class Folds(NamedTuple):
    """Fold f is the positions from `edges[f]` to below `edges[f + 1]`."""

    edges: Ints
    null_model: str

    @classmethod
    def of(cls, lengths: Ints, all_whole: bool) -> Folds:
        """For units laid end to end, which stay whole unless one would fill more than a fold."""
        ends = np.cumsum(lengths)
        total = int(ends[-1]) if len(ends) else 0
        edges = np.arange(FOLDS + 1) * total // FOLDS
        if lengths.max(initial=0) * FOLDS > total or not total:
            return cls(edges, INDEPENDENT_BLOCKS)
        edges[1:] = ends[np.searchsorted(ends, edges[1:], "right") - 1]
        return cls(edges, INDEPENDENT_DOCUMENTS if all_whole else INDEPENDENT_BLOCKS)


@dataclass(frozen=True, eq=False)
class Sample:
    """Tokens from across a corpus, in memory and fold after fold; all of them, if it is small.

    The documents of `text` are the blocks that were drawn. It has counts and ranks of its own.
    """

    text: Text
    folds: Folds
    keys: Keys  # of each block

    def shuffled(self) -> Ranks:
        """The control: `text.ranks` with each block's tokens in random order."""
        return _core.shuffle_within(self.text.ranks, self.text.document_offsets, self.keys)


class Corpus:
    """The counts of everything and, where order is known, every document's tokens.

    A law reads `counts`, streams every token through `collect`, or takes the `sample`. Every law
    function accepts a corpus, and turns a `Text` or `Counts` into one. `lexcount.read_corpus`
    makes one from sources of any size.
    """

    def __init__(
        self,
        counts: Counts,
        store: TokenStore | None = None,
        *,
        seed: int = 0,
        limit: int | None = None,
        join: bool = False,
    ) -> None:
        check_seed(seed)
        check_limit(limit)
        self.counts, self.seed, self.join = counts, int(seed), join
        self.limit = SAMPLE_TOKENS if limit is None else int(limit)
        self._store = store
        self._renumbering: Ranks | None = None
        self._kept: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    @classmethod
    def of(
        cls,
        data: Corpus | Text | Counts,
        *,
        seed: int | None = None,
        limit: int | None = None,
        join: bool | None = None,
    ) -> Corpus:
        """`data` as a corpus. A setting that is None keeps a corpus's own, or is the default."""
        if isinstance(data, Text):
            data = cls(data.counts, data)
        elif isinstance(data, Counts):
            data = cls(data)
        elif not isinstance(data, Corpus):
            raise UsageError(
                "give a Text, a Corpus or a Counts, "
                "from lexcount.read(...), lexcount.read_corpus(...) or lexcount.count(...)"
            )
        own = {"seed": data.seed, "limit": data.limit, "join": data.join}
        given = {"seed": seed, "limit": limit, "join": join}
        settings: Any = own | {name: value for name, value in given.items() if value is not None}
        return data if settings == own else data._with_settings(**settings)

    def _with_settings(self, seed: int, limit: int, join: bool) -> Corpus:
        return Corpus(self.counts, self._store, seed=seed, limit=limit, join=join)

    def __repr__(self) -> str:
        return "Corpus" + repr(self.counts).removeprefix("Counts")

    @property
    def n_tokens(self) -> int:
        return self.counts.n_tokens

    @property
    def ordered(self) -> bool:
        """False for saved counts, which keep no order."""
        return self._store is not None

    def require_order(self, least: int = 2) -> None:
        """Raise UnsupportedError unless there are `least` tokens in order, of two types."""
        if not self.ordered:
            raise UnsupportedError("this law needs the order of the text, which counts do not keep")
        if self.n_tokens < least:
            raise UnsupportedError(
                f"needs at least {least:,} tokens; the text has {self.n_tokens:,}"
            )
        if self.counts.n_types < 2:
            raise UnsupportedError("the text repeats one type, so its order says nothing")

    @property
    def lengths(self) -> Ints:
        """The tokens of each passage, in the order given."""
        return self._spans.lengths

    @property
    def positions(self) -> Ints:
        """Where each passage begins in the random order."""
        return self._spans.positions

    @property
    def passage_documents(self) -> Ints:
        """The document that each passage belongs to."""
        return np.searchsorted(self._offsets, self._spans.starts, "right") - 1

    @property
    def n_documents(self) -> int:
        """Those that hold a token; one, with `join`."""
        if self._store is None:
            return self.counts.n_documents
        return self.kept("documents", lambda: int(np.count_nonzero(np.diff(self._offsets))))

    @property
    def folds(self) -> Folds:
        def make() -> Folds:
            spans = self._spans
            ends = np.append(np.sort(spans.positions), self.n_tokens)
            return Folds.of(np.diff(ends), bool(spans.whole.all()))

        return self.kept("folds", make)

    @property
    def excerpts(self) -> list[str]:
        """Raw text from across the corpus, for measures that need punctuation; there may be none.

        Each is a document or a slice of one. With `join` they are all one.
        """
        raw = b"" if self._store is None else bytes(self._store.excerpt_bytes)
        pieces = [raw] if self.join else raw.split(EXCERPT_END)
        return [*filter(None, map(decoded_excerpt, pieces))]

    def kept(self, name: Hashable, make: Callable[[], Value]) -> Value:
        """`make()`, worked out once for all the laws that read this corpus."""
        with self._lock:
            if name not in self._kept:
                self._kept[name] = make()
            value: Value = self._kept[name]
            return value

    def collect(self, collector: Filled) -> Filled:
        """A collector like this one that has seen every passage. Do not change it."""
        self.collect_all([collector])
        filled: Filled = self._kept[type(collector), collector.key]
        return filled

    def collect_all(self, collectors: list[PassageCollector]) -> None:
        """Fill many collectors in one reading, after which `collect` gives each at once."""
        named = {(type(collector), collector.key): collector for collector in collectors}
        if all(name in self._kept for name in named):
            return
        with self._lock:
            if wanted := {name: own for name, own in named.items() if name not in self._kept}:
                self._kept.update(zip(wanted, self.scan([*wanted.values()]), strict=True))

    def scan(self, collectors: list[Filled], name: str = "Reading in order") -> list[Filled]:
        """Collectors like these that have seen every passage. The corpus does not keep them."""
        scan = Scan(self._spans, self.folds.edges, collectors, self._renumbering)
        return cast(list[Filled], self._run(scan, name))

    @property
    def sample(self) -> Sample:
        """`limit` tokens, in blocks chosen by their content from across the corpus."""
        return self.kept("sample", self._draw_sample)

    def portion(self, n_tokens: int, block_tokens: int | None = None) -> Corpus:
        """An even sample of any size, as a corpus with counts of its own.

        It takes whole passages in the random order, and the middle of the last one; with
        `block_tokens`, blocks of at most that length. Its first positions follow the random order.
        """
        spans, folds = self._choose(n_tokens, block_tokens)
        tally = TypeTally(self.counts.n_types)
        (filled,) = self._run(Scan(spans, folds.edges, [tally], self._renumbering), "Sampling")
        assert isinstance(filled, TypeTally)
        n_tokens = int(folds.edges[-1])
        types = self.counts.table.spellings, self.counts.ids
        table, rank_of = ranked_table(*types, filled.counts, filled.first, n_tokens)
        counts = Counts(table, self.counts.tokenizer, n_tokens, len(spans.starts))
        part = _Portion(counts, self._store, seed=self.seed, limit=self.limit, join=self.join)
        part._renumbering = rank_of if self._renumbering is None else rank_of[self._renumbering]
        documents = min(self.n_documents, len(spans.starts))
        part._kept |= {"spans": spans, "folds": folds, "documents": documents}
        return part

    @property
    def _ordered_store(self) -> TokenStore:
        if self._store is None:
            self.require_order()
        assert self._store is not None
        return self._store

    @property
    def _offsets(self) -> Ints:
        offsets = np.asarray(self._ordered_store.document_offsets, np.int64)
        return offsets[[0, -1]] if self.join else offsets

    @property
    def _spans(self) -> Spans:
        return self.kept("spans", self._find_spans)

    def _find_spans(self) -> Spans:
        starts, lengths = self._offsets[:-1], np.diff(self._offsets)
        spans = Spans(starts, lengths, np.zeros(len(starts), np.uint64), starts, lengths > 0)
        if not 0 < lengths.min(initial=1) <= lengths.max(initial=1) <= PASSAGE_TOKENS:
            spans, _ = spans.divided(PASSAGE_TOKENS)
        keying = _ContentKeys(self.counts.table.type_hashes())
        (filled,) = self._run(Scan(spans, spans.starts[:0], [keying]), "Finding documents")
        assert isinstance(filled, _ContentKeys)
        keys = _distinct(mixed(filled.in_order(), self.seed % (1 << 63)))
        return spans._replace(keys=keys, positions=_laid_out(spans.lengths, np.argsort(keys)))

    def _run(self, scan: Scan, name: str) -> list[PassageCollector]:
        with phase(name, int(scan.spans.lengths.sum()), "tokens") as advance:
            return self._ordered_store.scan(scan, advance)

    def _choose(self, n_tokens: int, block_tokens: int | None) -> tuple[Spans, Folds]:
        """The first `n_tokens` of a random order of blocks, laid out passage by passage."""
        passages = self._spans
        if n_tokens >= self.n_tokens:
            return passages, self.folds
        blocks, parent = passages, np.arange(len(passages.starts))
        if block_tokens is not None:
            blocks, parent = passages.divided(block_tokens)
        drawn = blocks.positions if block_tokens is None else blocks.keys
        room = n_tokens - _laid_out(blocks.lengths, np.argsort(drawn))
        chosen = np.flatnonzero(room > 0)
        blocks, parent, room = blocks.take(chosen), parent[chosen], room[chosen]
        excess = np.maximum(blocks.lengths - room, 0)
        order, lengths = np.argsort(blocks.positions), blocks.lengths - excess
        units = np.add.reduceat(lengths[order], np.flatnonzero(np.diff(parent[order], prepend=-1)))
        starts, whole = blocks.starts + excess // 2, blocks.whole & (excess == 0)
        spans = Spans(starts, lengths, blocks.keys, _laid_out(lengths, order), whole)
        return spans, Folds.of(units, bool(passages.whole[parent].all()))

    def _draw_sample(self) -> Sample:
        # Blocks are long enough to hold word order, and short enough to reach every part.
        spans, folds = self._choose(self.limit, min(max(self.limit // 256, 1000), 1 << 14))
        (filled,) = self._run(Scan(spans, folds.edges, [_Pieces()], self._renumbering), "Sampling")
        assert isinstance(filled, _Pieces)
        order, counts = np.argsort(spans.positions), self.counts
        ranks = filled.joined(int(folds.edges[-1]))
        offsets = np.append(spans.positions[order], len(ranks))
        if len(order) == 1 and len(ranks) == self.n_tokens:
            text = Text(ranks, replace(counts, n_documents=1), offsets)
        else:
            text = rank_codes(ranks, counts.table.spellings, counts.ids, counts.tokenizer, offsets)
        return Sample(text, folds, spans.keys[order])


class _Portion(Corpus):
    def _with_settings(self, seed: int, limit: int, join: bool) -> Corpus:
        raise UsageError("a portion of a corpus keeps the seed, limit and joining of the whole")


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"{keyword('seed')} must be a whole number, and must not be negative")


def check_limit(limit: float | None) -> None:
    if limit is not None and not (isinstance(limit, Integral | float) and 1 <= limit < 1 << 63):
        raise UsageError(f"{keyword('limit')} must be a number, at least 1, not {limit!r}")


def _laid_out(lengths: Ints, order: Ints) -> Ints:
    """Where each item begins, if they lie end to end in this order."""
    positions = np.empty(len(lengths), np.int64)
    positions[order] = np.cumsum(lengths[order]) - lengths[order]
    return positions


def _distinct(keys: Keys) -> Keys:
    """The nth copy of a document gets a key of its own, so copies are not drawn all or none."""
    order = np.argsort(keys, kind="stable")
    ranked = keys[order]
    keys[order] = mixed(ranked, np.arange(len(keys)) - np.searchsorted(ranked, ranked))
    return keys


class TypeTally:
    """Each type's count, and its first position in the corpus's random order."""

    def __init__(self, n_types: int, *, empty: bool = True) -> None:
        self.key = n_types
        self.counts = np.zeros(0 if empty else n_types, np.int64)
        self.first = np.full(len(self.counts), np.iinfo(np.int64).max)

    def fresh(self) -> Self:
        return type(self)(self.key, empty=False)

    def add(self, batch: Passages) -> None:
        _core.tally_passages(batch.ranks, batch.offsets, batch.positions, self.counts, self.first)

    def merge(self, other: Self) -> None:
        self.counts += other.counts
        np.minimum(self.first, other.first, out=self.first)


class _ContentKeys:
    key = None

    def __init__(self, type_hashes: NDArray[np.uint32]) -> None:
        self._type_hashes = type_hashes
        self._found: dict[int, Keys] = {}

    def fresh(self) -> Self:
        return type(self)(self._type_hashes)

    def add(self, batch: Passages) -> None:
        keys = _core.content_keys(batch.ranks, batch.offsets, self._type_hashes)
        self._found[int(batch.positions[0])] = keys

    def merge(self, other: Self) -> None:
        self._found |= other._found

    def in_order(self) -> Keys:
        found = (self._found[start] for start in sorted(self._found))
        return np.concatenate([np.zeros(0, np.uint64), *found])


class _Pieces:
    """The tokens themselves."""

    key = None

    def __init__(self) -> None:
        self._batches: list[tuple[Ranks, Ints, Ints]] = []

    def fresh(self) -> Self:
        return type(self)()

    def add(self, batch: Passages) -> None:
        self._batches.append((batch.ranks, batch.offsets, batch.positions))

    def merge(self, other: Self) -> None:
        self._batches += other._batches

    def joined(self, n_tokens: int) -> Ranks:
        """Every passage at its position."""
        tokens = np.empty(n_tokens, np.uint32)
        while self._batches:
            ranks, offsets, positions = self._batches.pop()
            ranges = 4 * offsets[:-1], 4 * np.diff(offsets)
            _core.copy_ranges(ranks.view(np.uint8), *ranges, tokens.view(np.uint8), 4 * positions)
        return tokens
