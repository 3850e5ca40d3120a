"""Token ids that are numbers already: in memory, in .npy and flat files, or Megatron's."""

import io
import math
import os
import struct
from array import array as typed_array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from lexcount.data.table import Ints
from lexcount.errors import InputError, UsageError, keyword
from lexcount.sources.batch import Batch, FindCut, Job
from lexcount.sources.content import Content, open_content, peek, skip
from lexcount.sources.discovery import discover
from lexcount.sources.file import File, NotTextError, is_url, one_line
from lexcount.sources.formats import FORMAT_OF_SUFFIX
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
            options = ReadOptions(ids=True, dtype=dtype)
            file = File(path, size if size >= 0 else None, options, named=found.named)
            if not holds_no_ids(file):
                yield from _file_blocks(file, block_ids)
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
        yield checked_ids(array[start : start + step], "the ids"), True


def _document(arrays: Iterable[NDArray[Any]], name: str, block_ids: int) -> Blocks:
    held = np.zeros(0, np.uint32)
    for array in arrays:
        for start in range(0, len(array), block_ids):
            if len(held):
                yield held, False
            held = checked_ids(array[start : start + block_ids], name)
    yield held, True


def checked_ids(array: NDArray[Any], name: str) -> Ids:
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name}: token ids must be integers below 2^32, not {array.dtype}")
    if array.size and not np.can_cast(array.dtype, np.uint32):
        for extreme in (int(array.min()), int(array.max())):
            if not 0 <= extreme < 1 << 32:
                raise InputError(f"{name}: {extreme} is not a token id (0 to 2^32 - 1)")
    return np.ascontiguousarray(array, np.uint32)


def _file_blocks(file: File, block_ids: int) -> Blocks:
    with open_content(file, 4 * block_ids) as content:
        for ids, bounds, continues in _runs(content, block_ids):
            checked = checked_ids(ids, file.name)
            for number, (start, stop) in enumerate(pairwise(bounds.tolist()), 2):
                yield checked[start:stop], not (continues and number == len(bounds))


_MAX_HEADER_BYTES = 1 << 14
# llm.c opens its files with 256 int32: one of these numbers, a version and the count of ids.
_LLMC_TYPES = {20240520: "<u2", 20240801: "<u4"}
_LLMC_HEADER_BYTES = 1024
# Megatron's index: a magic string, the version, the type's code, and the lengths of its tables.
_INDEX_HEADER = struct.Struct("<9sQBQQ")
_INDEX_MAGIC = b"MMIDIDX\0\0"
_INDEX_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2"}
_TEXT_SUFFIXES = {*FORMAT_OF_SUFFIX, "txt", "md", "yaml", "yml", "log", "py", "pkl", "model"}
_ENDS_AT_ONCE = 1 << 16


def holds_no_ids(file: File) -> str | None:
    """Why a file among those of ids is passed over, if it is."""
    suffix = file.path.removesuffix(".gz").removesuffix(".zst").rpartition(".")[2].lower()
    if suffix == "idx":
        if file.archives or is_url(file.path):
            return "an index that is not on disk, so its .bin file is one document"
        return "an index, which is read with the .bin file of the same name"
    if suffix not in _TEXT_SUFFIXES:
        return None
    reason = "not a file of token ids, which are read from .npy, flat, Parquet and Arrow files"
    if file.named:
        raise file.error(reason)
    return reason


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    file = content.file

    def batch(run: _Run, file_bytes: int) -> Batch:
        data = checked_ids(run.ids, file.name).view(np.uint8)
        return Batch(data, 4 * run.bounds, None, run.continues, file.labels, None, file_bytes)

    if reason := holds_no_ids(file):  # an archive's members have not been asked yet
        raise file.error(reason, NotTextError)
    for run in _runs(content, max(chunk_bytes // 4, 1)):
        yield partial(batch, run, content.stored.progress())


class _Run(NamedTuple):
    ids: NDArray[Any]
    bounds: Ints  # of the documents in it
    continues: bool  # the last goes on in the next run


class _Layout(NamedTuple):
    start: int  # where the ids begin, in bytes
    item: np.dtype[Any]
    promised: int | None = None  # how many there should be
    ends: Iterator[Ints] | None = None  # of the documents, in blocks; None if the file is one


def _runs(content: Content, block_ids: int) -> Iterator[_Run]:
    file = content.file
    if file.claims_compression and not content.compression:
        raise file.error("the compressed data is truncated or corrupt")
    head, blocks = peek(content.blocks, _MAX_HEADER_BYTES)
    layout = _indexed_layout(file) or _layout(head, file)
    arrays = _arrays(skip(blocks, layout.start), layout, file, block_ids)
    following, done = next(arrays, None), 0
    ends, later_ends = np.zeros(0, np.int64), layout.ends or iter(())
    while True:
        ids = np.zeros(0, layout.item) if following is None else following
        following, stop = next(arrays, None), done + len(ids)
        while (not len(ends) or ends[-1] <= stop) and (more := next(later_ends, None)) is not None:
            ends = np.append(ends, more)
        own, ends = np.split(ends, [np.searchsorted(ends, stop, "right")])
        is_open = not len(own) or int(own[-1]) < stop
        bounds = np.concatenate([[0], own - done, np.full(int(is_open), len(ids))])
        yield _Run(ids, bounds, is_open and following is not None)
        if following is None:
            return
        done = stop


def _arrays(
    blocks: Iterator[bytes], layout: _Layout, file: File, block_ids: int
) -> Iterator[NDArray[Any]]:
    rest, count, item = b"", 0, layout.item
    for block in blocks:
        data = rest + block
        whole = np.frombuffer(data, item, len(data) // item.itemsize)
        yield from (whole[start : start + block_ids] for start in range(0, len(whole), block_ids))
        rest, count = data[whole.nbytes :], count + len(whole)
    if layout.promised not in (None, count):
        source = "header" if layout.ends is None else "index"
        raise file.error(f"it holds {count:,} ids but its {source} says {layout.promised:,}")
    if rest:
        raise file.error(
            f"its size is no multiple of that of {item}; it is truncated or of another type"
        )


def _indexed_layout(file: File) -> _Layout | None:
    """That of a .bin file with Megatron's index beside it."""
    stem, suffix, _ = file.path.rpartition(".bin")
    if not suffix or file.archives or not os.path.isfile(path := f"{stem}.idx"):
        return None
    index = File(path, None, file.options)
    try:
        with open(path, "rb") as source:
            header = source.read(_INDEX_HEADER.size)
        if not header.startswith(_INDEX_MAGIC):
            if file.options.dtype is None:
                raise index.error(f"not Megatron's index; without one, give {keyword('dtype')}")
            return None
        _, version, code, n_sequences, n_edges = _INDEX_HEADER.unpack(header)
        tables = np.memmap(path, np.uint8, "r")[_INDEX_HEADER.size :]
    except OSError as error:
        raise index.unreadable(error) from None
    except struct.error:
        raise index.error("the index is cut short") from None
    if version != 1 or code not in _INDEX_TYPES:
        raise index.error(f"the index has version {version} and type {code}, which are not known")
    if len(tables) < 12 * n_sequences + 8 * n_edges:
        raise index.error("the index is cut short")
    item = np.dtype(_INDEX_TYPES[code])
    if file.options.dtype is not None and _dtype(file.options.dtype) != item:
        raise UsageError(f"{index.name} says that the ids are {item}; leave out {keyword('dtype')}")
    lengths = tables[: 4 * n_sequences].view("<i4")
    starts = tables[4 * n_sequences : 12 * n_sequences].view("<i8")
    edges = tables[12 * n_sequences :][: 8 * n_edges].view("<i8")
    total = int(lengths.sum(dtype=np.int64))
    return _Layout(0, item, total, _document_ends(starts, edges, item.itemsize, total, index))


def _document_ends(starts: Ints, edges: Ints, size: int, total: int, index: File) -> Iterator[Ints]:
    """A document is the sequences, often sentences, from one edge to the next."""
    if len(edges) <= 1:  # a writer that marks no documents
        edges = np.arange(len(starts) + 1)
    previous = 0
    for first in range(1, len(edges), _ENDS_AT_ONCE):
        own = edges[first : first + _ENDS_AT_ONCE]
        ends, inner = np.full(len(own), total), (own >= 0) & (own < len(starts))
        ends[inner] = starts[own[inner]] // size
        steps = np.diff(ends, prepend=previous, append=total)
        if own.min() < 0 or own.max() > len(starts) or (steps < 0).any():
            raise index.error("the index is damaged")
        previous = int(ends[-1])
        yield ends


def _dtype(given: DTypeLike) -> np.dtype[Any]:
    try:
        return np.dtype(given)
    except TypeError:
        raise UsageError(f"unknown dtype {given!r}") from None


def _layout(head: bytes, file: File) -> _Layout:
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
    elif file.options.dtype is None:
        on_disk = "if it has an .idx file, put both on disk and count that; else "
        on_disk *= bool(file.archives) or is_url(file.path)
        raise UsageError(
            f"{file.name} does not say what type its ids have; {on_disk}"
            f"give {keyword('dtype', 'uint16')} or {keyword('dtype', 'uint32')}"
        )
    else:
        start, item, count = 0, _dtype(file.options.dtype), None
    if item.kind not in "iu":
        raise file.error(f"token ids must be integers, not {item}")
    return _Layout(start, item, count)
