"""Tokenizers that only their own library gets right."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.data.table import Ints, Strings
from lexcount.errors import InputError, LexcountError
from lexcount.tokenizers.bpe import CompiledBpe
from lexcount.tokenizers.ids import IDS
from lexcount.tokenizers.subwords import CompiledSubwords
from lexcount.tokenizers.tokenizer import Tokenizer

if TYPE_CHECKING:
    from lexcount.sources.batch import Batch

Encoded = tuple[NDArray[np.uint32], Ints]  # the ids of some texts, and how many each has

_CACHE_BYTES = 32 << 20  # a thread
_TRIALS = [
    "One two,  three\nfour.\n\n five\tsix\r\n7 89 (x) é \u0301e 中文。\n\u3000文 I 'll a \n",
    " a  ",
    "a\n",
]


class SafeCuts(NamedTuple):
    """Where the tokens of a text are those of its two sides. See cpp/library/safe_cuts.hpp."""

    separators: bytes = b""
    not_after: bytes = b""
    not_before: bytes = b""
    drops_separators: bool = False
    also_after: bytes = b""

    def compiled(self) -> _core.SafeCuts:
        return _core.SafeCuts(self.separators, self.not_after, self.not_before, self.also_after)

    def new_cache(self) -> _core.PieceCache:
        return _core.PieceCache(self.compiled(), self.drops_separators, _CACHE_BYTES)


class LibraryTokenizer(NamedTuple):
    name: str
    digest: str
    spellings: Strings
    encode: Callable[[list[str]], Encoded]
    cuts: list[SafeCuts]  # those that the tokenizer's design allows, the best first
    read_again: Callable[[], Loaded]  # must pickle
    unknown_id: int | None = None

    def tokenizer(self, name: str) -> Tokenizer:
        size = len(self.spellings.offsets) - 1
        identity = f"{self.name} {self.digest}"
        info = TokenizerInfo(name, identity, "model", size, self.name, unknown_id=self.unknown_id)
        cuts = next(filter(self._holds, self.cuts), SafeCuts())
        prepare = partial(self._prepare, cuts, threading.local())
        cutter = cuts.compiled().find
        rebuild = partial(_read_again, self.read_again, name)
        return Tokenizer(info, IDS.engine, self.spellings, prepare, cutter, rebuild)

    def _holds(self, cuts: SafeCuts) -> bool:
        """A trial, for what a design does not show: a table of replacements, or a new release."""
        texts = Strings.of([text.encode() for text in _TRIALS])
        try:
            in_pieces, _ = cuts.new_cache().tokenise(*texts, False, self._encode)
            return in_pieces == self._encode(_TRIALS)[0].tobytes()
        except InputError:
            return False

    def _encode(self, texts: list[str]) -> Encoded:
        with failures_of(self.name):
            return self.encode(texts)

    def _prepare(self, cuts: SafeCuts, thread: threading.local, batch: Batch) -> Batch:
        if not hasattr(thread, "cache"):
            thread.cache = cuts.new_cache()
        ids, bounds = thread.cache.tokenise(batch.data, batch.offsets, batch.resumes, self._encode)
        return replace(batch, data=ids, offsets=4 * bounds)


Compiled = CompiledBpe | CompiledSubwords
Loaded = Compiled | LibraryTokenizer


def _read_again(read: Callable[[], Loaded], name: str) -> Tokenizer:
    return read().tokenizer(name)


@contextmanager
def failures_of(library: str) -> Iterator[None]:
    """Rust libraries raise a bare Exception for bad input, and a BaseException when they panic."""
    try:
        yield
    except (LexcountError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(f"{library} failed: {' '.join(str(error).split())[:300]}") from error
