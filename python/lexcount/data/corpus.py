"""`Corpus`: what a law is given, and the one place that decides which tokens it reads."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeVar, cast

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
)
from lexcount.data.random_order import (
    ContentKeys,
    chosen_parts,
    in_random_order,
    laid_out,
    lowest_blocks,
    stretches,
)
from lexcount.data.table import Ints, Ranks
from lexcount.data.text import EXCERPT_END, Text, decoded_excerpt, rank_codes, ranked_table
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.parallel import phase, threads_that_fit, within_memory

Filled = TypeVar("Filled", bound=PassageCollector)
Value = TypeVar("Value")
Limit = int | Literal["all"]

SAMPLE_TOKENS = 5_000_000
BYTES_A_DOCUMENT = 64  # at the peak, while they are put in random order
_COLLECTOR_BYTES = 64 << 20  # of all the laws' collectors and a batch, beside 16 bytes a type
_NO_ORDER = "this law needs the order of the text, which counts do not keep"
INDEPENDENT_DOCUMENTS = "independent documents"
INDEPENDENT_BLOCKS = "independent blocks of text"


class TokenStore(Protocol):
    """Where a corpus's tokens are: in memory, in a spill file, or still in their source."""

    @property
    def document_offsets(self) -> Ints: ...

    @property
    def excerpt_bytes(self) -> bytes | NDArray[np.uint8]: ...

    def scan(self, scan: Scan, advance: Callable[[int], None]) -> list[PassageCollector]: ...

    def here(self) -> TokenStore:
        """The same tokens in a store that this process reads itself."""


class Folds(NamedTuple):
    """Fold f is the positions from `edges[f]` to below `edges[f + 1]`."""

    edges: Ints
    null_model: str

    @classmethod
    def of(cls, lengths: Ints, all_whole: bool) -> Folds:
        return cls.of_ends(np.cumsum(lengths), int(lengths.max(initial=0)), all_whole)

    @classmethod
    def of_ends(cls, ends: Ints, longest: int, all_whole: bool) -> Folds:
        """For units laid end to end, which stay whole unless one would fill more than a fold."""
        total = int(ends[-1]) if len(ends) else 0
        edges = np.arange(FOLDS + 1) * total // FOLDS
        if longest * FOLDS > total or not total:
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

    @property
    def counts(self) -> Counts:
        return self.text.counts

    @property
    def n_tokens(self) -> int:
        return len(self.text)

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
        limit: Limit | None = None,
        join: bool = False,
        memory_cap: float = math.inf,
        spill_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        check_seed(seed)
        check_sample_limit(limit)
        self.counts, self.seed, self.join = counts, int(seed), join
        # Under "all" the sample keeps its usual size, for the simulations that are matched to it.
        self.limit = SAMPLE_TOKENS if limit is None or limit == "all" else int(limit)
        self.limit_given: Limit = "all" if limit == "all" else self.limit
        self.spill_dir = spill_dir
        self.memory_cap = memory_cap  # on the process; it limits the threads that read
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
        limit: Limit | None = None,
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
        own = {"seed": data.seed, "limit": data.limit_given, "join": data.join}
        given = {"seed": seed, "limit": limit, "join": join}
        settings: Any = own | {name: value for name, value in given.items() if value is not None}
        return data if settings == own else data._with_settings(**settings)

    def _with_settings(self, seed: int, limit: Limit, join: bool) -> Corpus:
        return Corpus(
            self.counts,
            self._store,
            seed=seed,
            limit=limit,
            join=join,
            memory_cap=self.memory_cap,
            spill_dir=self.spill_dir,
        )

    def __repr__(self) -> str:
        return "Corpus" + repr(self.counts).removeprefix("Counts")

    @property
    def n_tokens(self) -> int:
        return self.counts.n_tokens

    @property
    def ordered(self) -> bool:
        """False for saved counts, which keep no order."""
        return self._store is not None

    @property
    def beyond_sample(self) -> bool:
        """Whether the limit is "all", and the corpus has more tokens in order than its sample."""
        return self.limit_given == "all" and self.ordered and self.n_tokens > self.limit

    def require_order(self, least: int = 2) -> None:
        """Raise UnsupportedError unless there are `least` tokens in order, of two types."""
        self.counts.require_single_tokens()
        if not self.ordered:
            raise UnsupportedError(_NO_ORDER)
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
    def document_lengths(self) -> Ints:
        return np.diff(self._offsets)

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
        return self.kept("documents", lambda: int(np.count_nonzero(self.document_lengths)))

    @property
    def folds(self) -> Folds:
        def make() -> Folds:
            spans = self._spans
            ends = spans.positions + spans.lengths
            ends.sort()
            return Folds.of_ends(ends, int(spans.lengths.max(initial=0)), bool(spans.whole.all()))

        return self.kept("folds", make)

    @property
    def excerpts(self) -> list[str]:
        """Raw text from across the corpus, for measures that need punctuation; there may be none.

        Each is a document or a slice of one. With `join` they are all one.
        """
        raw = b"" if self._store is None else bytes(self._store.excerpt_bytes)
        pieces = [raw] if self.join else raw.split(EXCERPT_END)
        return [*filter(None, map(decoded_excerpt, pieces))]

    def tokens_shared_with(self, other: Corpus) -> int:
        """The tokens in passages that both have. They need one seed and one tokenizer."""
        own, theirs, shared = self._spans, np.sort(other._spans.keys), 0
        for rows in stretches(len(own.keys)):
            keys, lengths = own.keys[rows], own.lengths[rows]
            found = theirs[np.searchsorted(theirs, keys).clip(max=len(theirs) - 1)] == keys
            shared += int(lengths[found].sum())
        return shared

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

    def forget(self, collectors: Iterable[PassageCollector]) -> None:
        """Free what was collected."""
        for collector in collectors:
            self._kept.pop((type(collector), collector.key), None)

    def scan(
        self, collectors: list[Filled], name: str = "Reading in order", *, here: bool = False
    ) -> list[Filled]:
        """Collectors like these that have seen every passage. The corpus does not keep them.

        With `here` they stay in this process, even where the tokens lie on a cluster.
        """
        scan = Scan(self._spans, self.folds.edges, collectors, self._renumbering)
        return cast(list[Filled], self._run(scan, name, here))

    @property
    def sample(self) -> Sample:
        """`limit` tokens, in blocks chosen by their content from across the corpus."""
        return self.kept("sample", self._draw_sample)

    def portion(
        self, n_tokens: int, block_tokens: int | None = None, *, as_given: bool = False
    ) -> Corpus:
        """An even sample of any size, as a corpus with counts of its own.

        It takes whole passages in the random order, and the middle of the last one; with
        `block_tokens`, blocks of at most that length. Its first positions follow the random order,
        or with `as_given` the order of the source.
        """
        spans, folds = self._choose(n_tokens, block_tokens)
        tally = TypeTally(self.counts.n_types)
        counted = (
            spans._replace(positions=np.cumsum(spans.lengths) - spans.lengths)
            if as_given
            else spans
        )
        (filled,) = self._run(Scan(counted, folds.edges, [tally], self._renumbering), "Sampling")
        assert isinstance(filled, TypeTally)
        n_tokens = int(folds.edges[-1])
        types = self.counts.table.spellings, self.counts.ids
        table, rank_of = ranked_table(*types, filled.counts, filled.first, n_tokens)
        counts = Counts(table, self.counts.tokenizer, n_tokens, len(spans.starts))
        counts = replace(counts, reading=self.counts.reading)
        part = _Portion(
            counts,
            self._store,
            seed=self.seed,
            limit=self.limit_given,
            join=self.join,
            memory_cap=self.memory_cap,
            spill_dir=self.spill_dir,
        )
        part._renumbering = rank_of if self._renumbering is None else rank_of[self._renumbering]
        documents = min(self.n_documents, len(spans.starts))
        part._kept |= {"spans": spans, "folds": folds, "documents": documents}
        return part

    @property
    def _ordered_store(self) -> TokenStore:
        if self._store is None:
            raise UnsupportedError(_NO_ORDER)
        return self._store

    @property
    def _offsets(self) -> Ints:
        offsets = np.asarray(self._ordered_store.document_offsets, np.int64)
        return offsets[[0, -1]] if self.join else offsets

    @property
    def _spans(self) -> Spans:
        return self.kept("spans", self._find_spans)

    def _find_spans(self) -> Spans:
        starts, lengths = self._offsets[:-1], self.document_lengths
        no_keys = np.broadcast_to(np.uint64(0), len(starts))
        spans = Spans(starts, lengths, no_keys, starts, lengths > 0)
        if not 0 < lengths.min(initial=1) <= lengths.max(initial=1) <= PASSAGE_TOKENS:
            spans = chosen_parts(spans, PASSAGE_TOKENS, lambda parts: parts.lengths > 0)[0]
        del lengths
        keying = ContentKeys(self.counts.table.type_hashes())
        (filled,) = self._run(Scan(spans, spans.starts[:0], [keying]), "Finding documents")
        assert isinstance(filled, ContentKeys)
        keys, order = in_random_order(filled.take_keys(len(spans.starts)), self.seed)
        return spans._replace(keys=keys, positions=laid_out(spans.lengths, order))

    def _run(self, scan: Scan, name: str, here: bool = False) -> list[PassageCollector]:
        store = self.kept("store here", self._ordered_store.here) if here else self._ordered_store
        n_tokens = int(scan.spans.lengths.sum())
        a_thread = min(40 * n_tokens, _COLLECTOR_BYTES) + 16 * self.counts.n_types + 1
        with (
            within_memory(self.memory_cap),
            threads_that_fit(a_thread),
            phase(name, n_tokens, "tokens") as advance,
        ):
            return store.scan(scan, advance)

    def _choose(self, n_tokens: int, block_tokens: int | None) -> tuple[Spans, Folds]:
        """The first `n_tokens` of a random order of blocks, laid out passage by passage."""
        passages = self._spans
        if n_tokens >= self.n_tokens:
            return passages, self.folds
        if block_tokens is None:
            parent = np.flatnonzero(passages.positions < n_tokens)
            blocks = passages.take(parent)
            drawn: Keys | Ints = blocks.positions
        else:
            blocks, parent = lowest_blocks(passages, block_tokens, n_tokens)
            drawn = blocks.keys
        room = n_tokens - laid_out(blocks.lengths, np.argsort(drawn))
        chosen = np.flatnonzero(room > 0)
        blocks, parent, room = blocks.take(chosen), parent[chosen], room[chosen]
        excess = np.maximum(blocks.lengths - room, 0)
        order, lengths = np.argsort(blocks.positions), blocks.lengths - excess
        units = np.add.reduceat(lengths[order], np.flatnonzero(np.diff(parent[order], prepend=-1)))
        starts, whole = blocks.starts + excess // 2, blocks.whole & (excess == 0)
        spans = Spans(starts, lengths, blocks.keys, laid_out(lengths, order), whole)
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
    def _with_settings(self, seed: int, limit: Limit, join: bool) -> Corpus:
        raise UsageError("a portion of a corpus keeps the seed, limit and joining of the whole")


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"{keyword('seed')} must be a whole number, and must not be negative")


def check_limit(limit: float | None) -> None:
    if limit is not None and not (isinstance(limit, Integral | float) and 1 <= limit < 1 << 63):
        raise UsageError(f"{keyword('limit')} must be a number, at least 1, not {limit!r}")


def check_sample_limit(limit: Limit | None) -> None:
    if not isinstance(limit, str):
        check_limit(limit)
    elif limit != "all":
        raise UsageError(f"{keyword('limit')} must be a number or all, not {limit!r}")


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
