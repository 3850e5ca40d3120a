"""A tokenizer that is ready for the engine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

from lexcount import _core
from lexcount.data.counts import TokenizerInfo
from lexcount.data.table import Strings
from lexcount.errors import InputError

if TYPE_CHECKING:
    from lexcount.sources.batch import Batch, Bytes, FindCut


@dataclass(frozen=True)
class SparseCuts:
    """Where text may be cut for a library or a pattern, which may need a whole file at once."""

    find: FindCut
    limit: int = 256 << 20

    def __call__(self, data: Bytes, start: int) -> int:
        return self.find(data, start)


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """What `load_tokenizer` returns. Threads and calls may share it, and it pickles."""

    info: TokenizerInfo
    engine: _core.Tokenizer
    spellings: Strings | None = None  # of a model's tokens, by id
    # Where a library does the work: from a batch of text to the same documents as `engine` takes.
    prepare: Callable[[Batch], Batch] | None = None
    cutter: FindCut | None = None  # says where text may be cut, if `engine` never sees it
    rebuild: Callable[[], Tokenizer] | None = None  # what is pickled in its place
    reads_text: bool = True  # rather than token ids, of four bytes each
    in_order: bool = False  # one copy of `prepare` must get all the batches of a document, in turn

    @property
    def find_cut(self) -> FindCut:
        if self.cutter is None:
            return self.engine.find_cut
        return self.cutter if self.in_order else SparseCuts(self.cutter)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.rebuild, self.info)

    def __repr__(self) -> str:
        return f"Tokenizer({self.info.name!r}, path={self.info.path!r})"


def shared_cuts(tokenizers: Sequence[Tokenizer]) -> FindCut:
    """Where all of them let text be cut."""
    finders = [tokenizer.find_cut for tokenizer in tokenizers]
    if len(finders) == 1:
        return finders[0]

    def find(data: Bytes, start: int) -> int:
        agreeing, turns = 0, cycle(finders)
        while agreeing < len(finders):
            if (cut := next(turns)(data, start)) < 0:
                return cut
            agreeing, start = agreeing + 1 if cut == start else 1, cut
        return start

    return SparseCuts(find) if any(isinstance(own, SparseCuts) for own in finders) else find


def _rebuilt(rebuild: Callable[[], Tokenizer], info: TokenizerInfo) -> Tokenizer:
    tokenizer = rebuild()
    if tokenizer.info.identity != info.identity:
        raise InputError(
            f"the tokenizer {info.name} is ({tokenizer.info.identity}) on this machine, "
            f"but ({info.identity}) where it was loaded"
        )
    return tokenizer
