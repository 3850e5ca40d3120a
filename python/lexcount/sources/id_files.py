"""Token ids in `.npy` files and flat `.bin` files."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from lexcount.errors import UsageError
from lexcount.sources import signatures
from lexcount.sources.compression import decompress
from lexcount.sources.content import peek, skip
from lexcount.sources.file import File, one_line
from lexcount.sources.stored import open_stored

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
