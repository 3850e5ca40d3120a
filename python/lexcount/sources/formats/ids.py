"""Token ids that are numbers already, in memory or in files, as bounded blocks."""

import io
import math
import os
from array import array as typed_array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from lexcount.errors import InputError, UsageError
from lexcount.sources import signatures
from lexcount.sources.bytes.compression import decompress
from lexcount.sources.bytes.stored import open_stored
from lexcount.sources.content import peek, skip
from lexcount.sources.discovery import discover
from lexcount.sources.file import File, one_line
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


_MAX_HEADER_BYTES = 1 << 14
# llm.c opens its files with 256 int32: one of these numbers, a version and the count of ids.
_LLMC_TYPES = {20240520: "<u2", 20240801: "<u4"}
_LLMC_HEADER_BYTES = 1024


def file_arrays(file: File, dtype: DTypeLike | None, block_ids: int) -> Iterator[NDArray[Any]]:
    with open_stored(file) as stored:
        block_bytes = max(4 * block_ids, signatures.HEAD_BYTES)
        # Flat ids can begin with any bytes, so here it is the name that tells of compression.
        if not file.claims_compression:
            blocks = iter(lambda: stored.read(block_bytes), b"")
        elif kind := signatures.compression(stored.head):
            blocks = decompress(kind, stored, file.error, block_bytes)
        else:
            raise file.error("the compressed data is truncated or corrupt")
        head, blocks = peek(blocks, _MAX_HEADER_BYTES)
        start, item, promised = _layout(head, file, dtype)
        rest, count = b"", 0
        for block in skip(blocks, start):
            data = rest + block
            whole = len(data) // item.itemsize
            yield np.frombuffer(data, item, whole)
            rest, count = data[whole * item.itemsize :], count + whole
    if promised not in (None, count):
        raise file.error(f"it holds {count:,} ids but its header says {promised:,}")
    if rest:
        raise file.error(
            f"its size is no multiple of that of {item}; it is truncated or of another type"
        )


def _layout(
    head: bytes, file: File, dtype: DTypeLike | None
) -> tuple[int, np.dtype[Any], int | None]:
    """Where the ids start, their type, and how many a header promises."""
    if head.startswith(npy.MAGIC_PREFIX):
        header = io.BytesIO(head)
        try:
            first_version = npy.read_magic(header) == (1, 0)
            read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
            shape, by_column, item = read(header)
        except Exception as error:  # NumPy lets its parser's own errors through
            raise file.error(f"not a readable .npy file ({one_line(error)})") from None
        if by_column and math.prod(shape) > max(shape, default=1):
            raise file.error("the array is in Fortran order; pass np.load(path, mmap_mode='r')")
        start, count = header.tell(), math.prod(shape)
    elif (
        len(head) >= _LLMC_HEADER_BYTES
        and (magic := int.from_bytes(head[:4], "little")) in _LLMC_TYPES
        and not any(head[12:_LLMC_HEADER_BYTES])
    ):
        start, item = _LLMC_HEADER_BYTES, np.dtype(_LLMC_TYPES[magic])
        count = int.from_bytes(head[8:12], "little")
    elif head.startswith(b"PK\x03\x04"):
        raise file.error("a zip archive such as .npz or .pt; load it and pass the array")
    elif dtype is None:
        raise UsageError(
            f"{file.name} does not say what type its ids have; pass dtype='uint16' or 'uint32'"
        )
    else:
        try:
            start, item, count = 0, np.dtype(dtype), None
        except TypeError:
            raise UsageError(f"unknown dtype {dtype!r}") from None
    if item.kind not in "iu":
        raise file.error(f"token ids must be integers, not {item}")
    return start, item, count
