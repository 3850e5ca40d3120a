"""A text and its shuffle, each with the index of its words' positions, built once for all laws."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lexcount.data.corpus import check_seed
from lexcount.data.table import Ints, Ranks
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError

Value = TypeVar("Value")

_TOKENS_A_GROUP = 1 << 15  # a few arrays of this length stay in the processor's cache
_MOST_TOKENS = (1 << 32) - 2


@dataclass(frozen=True, eq=False)
class Stream:
    """Tokens in one order. A shuffle keeps the text's ranks, so rank r is one word in both."""

    ranks: Ranks
    frequencies: Ints
    document_offsets: Ints
    _kept: dict[str, tuple[Hashable, Any]] = field(default_factory=dict, init=False)
    _locks: dict[str, Lock] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.ranks)

    def kept(self, name: str, make: Callable[[], Value], setting: Hashable = None) -> Value:
        """`make()`, remembered under `name` until that is asked for with another setting."""
        with self._locks.setdefault(name, Lock()):  # one each: threads of `make` may need others
            if name not in self._kept or self._kept[name][0] != setting:
                self._kept[name] = setting, make()
            return cast(Value, self._kept[name][1])

    def shuffled(self, seed: int) -> Stream:
        """The same order as `Text.shuffled(seed)` gives."""
        check_seed(seed)
        rng = np.random.default_rng(seed)
        return self.kept("shuffle", lambda: replace(self, ranks=rng.permutation(self.ranks)), seed)

    def positions(self, start: int, stop: int) -> NDArray[np.uint32]:
        """Where the types of ranks `start` to `stop` occur: by type, then in rising order."""
        index = self.kept("positions", self._sort_positions)
        return index[self._offsets[start] : self._offsets[stop]]

    def groups(self, n_types: int) -> list[tuple[int, int]]:
        """The commonest `n_types` ranks, cut into runs that hold like numbers of tokens."""
        cuts = np.flatnonzero(np.diff(self._offsets[:n_types] // _TOKENS_A_GROUP, prepend=-1))
        return list(pairwise([*cuts.tolist(), n_types]))

    def document_numbers(self) -> NDArray[np.uint32]:
        """Each token's document."""
        lengths = np.diff(self.document_offsets)
        return np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)

    @property
    def _offsets(self) -> Ints:
        return self.kept("offsets", lambda: np.concatenate([[0], np.cumsum(self.frequencies)]))

    def _sort_positions(self) -> NDArray[np.uint32]:
        # Sorting whole keys is several times faster than a stable argsort.
        keys = packed(self.ranks, np.arange(len(self), dtype=np.uint32))
        keys.sort()
        return keys.astype(np.uint32)


_STREAMS: WeakKeyDictionary[Text, Stream] = WeakKeyDictionary()
_STREAMS_LOCK = Lock()


def text_and_shuffle(text: Text, seed: int, *, least: int) -> tuple[Stream, Stream]:
    """The streams of `text` and of its shuffle, for a law that needs `least` tokens."""
    if not isinstance(text, Text):
        raise UsageError("this law needs the order of the tokens: pass lexcount.read(...)")
    if len(text) < least:
        raise UnsupportedError(f"needs at least {least:,} tokens; the text has {len(text):,}")
    if len(text) > _MOST_TOKENS:
        raise UnsupportedError(f"takes at most {_MOST_TOKENS:,} tokens; pass a stretch of the text")
    if text.counts.n_types < 2:
        raise UnsupportedError("the text repeats one type, so its order says nothing")
    with _STREAMS_LOCK:
        if text not in _STREAMS:
            offsets = np.asarray(text.document_offsets, np.int64)
            _STREAMS[text] = Stream(text.ranks, text.counts.frequencies, offsets)
        stream = _STREAMS[text]
    return stream, stream.shuffled(seed)


def packed(high: NDArray[np.uint32], low: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Keys that sort by `high`, then by `low`."""
    keys = high.astype(np.uint64)
    keys <<= 32
    keys |= low
    return keys


def run_starts(values: NDArray[np.integer]) -> Ints:
    """Where each run of equal values begins."""
    begins = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return np.flatnonzero(begins)
