"""Token ids that are numbers already, as bounded blocks."""

import os
from array import array as typed_array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lexcount.errors import InputError, UsageError
from lexcount.sources.discovery import discover
from lexcount.sources.file import File
from lexcount.sources.id_files import file_arrays
from lexcount.sources.options import ReadOptions

Ids = NDArray[np.uint32]
Blocks = Iterator[tuple[Ids, bool]]


def id_blocks(ids: Any, dtype: DTypeLike | None = None, block_ids: int = 1 << 18) -> Blocks:
    """(at most `block_ids` ids, whether they end a document), in order.

    `ids` is an array, a path, a glob, or an iterable of integers or of those. Each file, innermost
    sequence or row of an array is a document. `dtype` is that of flat files, which do not say.
    A block of two dimensions is a document a row.
    """
    if isinstance(ids, str | os.PathLike):
        (found,) = discover(ids, [])
        for path, size in zip(found.paths, found.sizes.tolist(), strict=True):
            file = File(path, size if size >= 0 else None, ReadOptions())
            yield from _document(file_arrays(file, dtype, block_ids), file.name, block_ids)
    elif hasattr(ids, "__array__"):
        array = np.asarray(ids)
        if array.dtype == object or array.ndim > 2:
            yield from id_blocks([*array] if array.ndim else array.item(), dtype, block_ids)
        else:
            yield from _rows(np.atleast_2d(array), block_ids)
    elif isinstance(ids, Iterable) and not isinstance(ids, bytes | Mapping):
        items = iter(ids)
        first = [*islice(items, 1)]
        if first and isinstance(first[0], Iterable | os.PathLike):
            for item in chain(first, items):
                yield from id_blocks(item, dtype, block_ids)
        else:
            yield from _document(_gathered(chain(first, items), block_ids), "the ids", block_ids)
    else:
        raise UsageError(f"token ids must be integers, arrays or paths, not {type(ids).__name__}")


def _gathered(numbers: Iterator[Any], block_ids: int) -> Iterator[NDArray[Any]]:
    while block := [*islice(numbers, block_ids)]:
        try:
            yield _as_array(block)
        except ValueError:
            raise UsageError("the token ids mix integers and sequences") from None


def _as_array(numbers: list[Any]) -> NDArray[Any]:
    if type(numbers[0]) is int:
        with suppress(TypeError, OverflowError):  # NumPy is slower, but shows what is wrong
            return np.frombuffer(typed_array("I", numbers), np.uint32)
    return np.array(numbers)


def _rows(array: NDArray[Any], block_ids: int) -> Blocks:
    step = block_ids // max(array.shape[1], 1)
    if step == 0:
        for row in array:
            yield from _document([row], "the ids", block_ids)
        return
    for start in range(0, len(array), step):
        yield _checked(array[start : start + step], "the ids"), True


def _document(arrays: Iterable[NDArray[Any]], name: str, block_ids: int) -> Blocks:
    held = np.zeros(0, np.uint32)
    for array in arrays:
        for start in range(0, len(array), block_ids):
            if len(held):
                yield held, False
            held = _checked(array[start : start + block_ids], name)
    yield held, True


def _checked(array: NDArray[Any], name: str) -> Ids:
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name}: token ids must be integers below 2^32, not {array.dtype}")
    if array.size and not np.can_cast(array.dtype, np.uint32):
        for extreme in (int(array.min()), int(array.max())):
            if not 0 <= extreme < 1 << 32:
                raise InputError(f"{name}: {extreme} is not a token id (0 to 2^32 - 1)")
    return np.ascontiguousarray(array, np.uint32)
