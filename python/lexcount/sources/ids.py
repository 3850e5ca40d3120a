"""Token ids that are numbers already: arrays, `.npy` files and flat `.bin` files."""

import io
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from lexcount.errors import InputError, UsageError
from lexcount.sources import signatures
from lexcount.sources.compression import decompress
from lexcount.sources.content import peek, skip
from lexcount.sources.discovery import expand, sizes_of
from lexcount.sources.file import STDIN, File, one_line
from lexcount.sources.options import ReadOptions
from lexcount.sources.stored import open_stored

Ids = NDArray[np.uint32]

BLOCK_IDS = 1 << 18
_MAX_HEADER_BYTES = 1 << 14
# llm.c opens its files with 256 int32: one of these numbers, a version and the count of ids.
_LLMC_TYPES = {20240520: "<u2", 20240801: "<u4"}
_LLMC_HEADER_BYTES = 1024


def id_blocks(
    ids: Any, dtype: DTypeLike | None = None, block_ids: int = BLOCK_IDS
) -> Iterator[Ids]:
    """All the ids in order, in blocks of about `block_ids` and never twice that.

    `ids` is an array (read row by row), a path, a glob, or an iterable of integers or of those.
    `dtype` is that of flat files, which do not say.
    """
    parts: list[Ids] = []
    held = 0
    for array in _arrays(ids, dtype, block_ids):
        parts.append(array)
        held += len(array)
        if held >= block_ids:
            yield parts[0] if len(parts) == 1 else np.concatenate(parts)
            parts, held = [], 0
    if held:
        yield np.concatenate(parts)


def _arrays(ids: Any, dtype: DTypeLike | None, block_ids: int) -> Iterator[Ids]:
    if isinstance(ids, str | os.PathLike):
        paths = expand(ids)
        for path, size in zip(paths, sizes_of(paths).tolist(), strict=True):
            file = File(path, size if size >= 0 and path != STDIN else None, ReadOptions())
            for array in _file_arrays(file, dtype, block_ids):
                yield from _slices(array, file.name, block_ids)
    elif hasattr(ids, "__array__"):
        if (array := np.asarray(ids)).dtype == object:
            yield from _arrays(array.tolist(), dtype, block_ids)
        else:
            yield from _slices(array, "the ids", block_ids)
    elif isinstance(ids, Iterable) and not isinstance(ids, bytes | Mapping):
        items = iter(ids)
        for first in items:
            if isinstance(first, Iterable | os.PathLike):
                yield from _arrays(first, dtype, block_ids)
                continue
            try:
                array = np.array([first, *islice(items, block_ids - 1)])
            except ValueError:
                raise UsageError("token ids mix integers and sequences") from None
            yield from _slices(array, "the ids", block_ids)
    else:
        raise UsageError(f"token ids must be integers, arrays or paths, not {type(ids).__name__}")


def _slices(array: NDArray[Any], name: str, block_ids: int) -> Iterator[Ids]:
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name}: token ids must be integers below 2^32, not {array.dtype}")
    flat = array.reshape(-1) if array.flags.c_contiguous or array.ndim == 1 else array.flat
    for start in range(0, array.size, block_ids):
        part = flat[start : start + block_ids]
        if not np.can_cast(part.dtype, np.uint32):
            for extreme in (int(part.min()), int(part.max())):
                if not 0 <= extreme < 1 << 32:
                    raise InputError(f"{name}: {extreme} is not a token id (0 to 2^32 - 1)")
        yield np.ascontiguousarray(part, np.uint32)


def _file_arrays(file: File, dtype: DTypeLike | None, block_ids: int) -> Iterator[NDArray[Any]]:
    with open_stored(file) as stored:
        block_bytes = max(4 * block_ids, signatures.HEAD_BYTES)
        # Flat ids can begin with any bytes, so here it is the name that tells of compression.
        if not file.claims_compression:
            blocks = iter(lambda: stored.read(block_bytes), b"")
        elif kind := signatures.compression(stored.head):
            blocks = decompress(kind, stored, file, block_bytes)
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
