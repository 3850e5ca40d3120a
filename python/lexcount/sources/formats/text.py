"""Text files: each is one document."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from lexcount import _core
from lexcount.data.table import Ints
from lexcount.errors import InputError
from lexcount.sources import signatures
from lexcount.sources.batch import MAX_UNCUT_BYTES, Batch, FindCut, Job
from lexcount.sources.bytes.decoding import repair
from lexcount.sources.chunks import (
    Cutter,
    Loader,
    cut_blocks,
    range_loaders,
    scratch,
    stream_loaders,
)
from lexcount.sources.content import Content
from lexcount.sources.file import File

SMALL_BYTES = 1 << 18  # files up to this size are read many to a batch
_UNFINISHED = re.compile(rb"(?:\r|[\xc0-\xff][\x80-\xbf]*)\Z")  # or it may be


def text_cutter(find_cut: FindCut, name: str) -> Cutter:
    limit = getattr(find_cut, "limit", MAX_UNCUT_BYTES)

    def refuse(offset: int) -> Exception:
        return InputError(
            f"{name}: near byte offset {offset} is a word or unbroken run of text longer than "
            f"the limit of {limit >> 20} MiB"
        )

    return Cutter(find_cut, limit, refuse)


def jobs(
    content: Content, span: range | None, find_cut: FindCut, chunk_bytes: int
) -> Iterator[Job]:
    if not span:
        unchecked = content.encoding == "utf-8" and not content.file.options.replaces
        counts_lines = unchecked and not content.in_place
        return document_jobs(content, content.utf8(), find_cut, chunk_bytes, counts_lines)
    cutter = text_cutter(find_cut, content.file.name)
    loaders = range_loaders(content.file, content.start, span, cutter, chunk_bytes)
    return (partial(_text_batch, load) for load in loaders)


def document_jobs(
    content: Content,
    text: Iterator[bytes],
    find_cut: FindCut,
    chunk_bytes: int,
    counts_lines: bool = False,
) -> Iterator[Job]:
    """Those of a file that is one document, whose text comes in blocks."""
    cutter = text_cutter(find_cut, content.file.name)
    if content.file.options.strip_gutenberg:
        from lexcount.sources.gutenberg import Stripper

        stripper = Stripper(content.tallies)
        pieces = cut_blocks(stripper.strip(text), cutter, chunk_bytes)
        loaders = stream_loaders(content, pieces, stripper.original_offset)
    else:
        pieces = cut_blocks(text, cutter, chunk_bytes)
        loaders = stream_loaders(content, pieces, counts_lines=counts_lines)
    return (partial(_text_batch, load) for load in loaders)


def valid_blocks(content: Content) -> Iterator[tuple[bytes, bool]]:
    """For a parser: blocks of whole, valid characters with LF line ends, and which is the last."""
    blocks, held, offset, line = content.utf8(), b"", content.start, 1
    following: bytes | None = next(blocks, b"")
    while following is not None:
        data, following = held + following, next(blocks, None)
        unfinished = following is not None and _UNFINISHED.search(data, max(len(data) - 3, 0))
        data, held = (data[: unfinished.start()], unfinished[0]) if unfinished else (data, b"")
        start, offset = offset, offset + len(data)
        if content.file.options.replaces:
            data = bytes(repair(memoryview(data), content.tallies))
        elif (invalid := _core.find_invalid_utf8(data)) >= 0:
            line += _core.count_line_ends(data[:invalid])
            raise content.file.undecodable("utf-8", start + invalid, line)
        line += _core.count_line_ends(data)
        if b"\r" in data:
            translated = scratch("translated", len(data))
            data = bytes(translated[: _core.translate_newlines(data, translated)])
        yield data, following is None


def _text_batch(load: Loader) -> Batch:
    chunk = load()
    data = chunk.text()
    if not chunk.file.options.raw:
        translated = scratch("output", len(data))
        if (size := _core.translate_newlines(data, translated)) >= 0:
            data = translated[:size]
    batch = chunk.batch(data, np.array([0, len(data)], np.int64))
    batch.continues, batch.resumes = not chunk.last, chunk.resumes
    return batch


def takes_small_texts(file: File) -> bool:
    """Whether nothing but its name and content could make the file other than UTF-8 text."""
    options, selection = file.options, file.selection
    # A field makes a table of whatever has it for a heading, which no first bytes show.
    as_text = options.format == "text" or not (options.format or options.field or options.ids)
    return as_text and file.encoding == "utf-8" and not (selection.by or selection.where)


def small_texts(
    data: bytearray | memoryview,
    sizes: Ints,
    stored: Ints,
    labels: list[str] | None,
    file_at: Callable[[int], File],
    original: Callable[[int], bytes],
    unusual: list[int] | None = None,
) -> Iterator[Batch | int]:
    """Batches of the files that lie end to end in `data`, which is rewritten.

    Between them comes the index of each file that needs a reader of its own, or is among the
    `unusual`. `stored` is what each accounts for, and `original` gives one's bytes again.
    """
    options = file_at(0).options
    offsets, suspects, doubtful = _core.screen_texts(
        data, sizes, signatures.SIGNATURES, signatures.OPENINGS,
        options.strip_gutenberg, options.replaces, options.raw,
    )  # fmt: skip
    texts = memoryview(data)
    for index in [] if options.format else doubtful:
        head = texts[offsets[index] : offsets[index + 1]][: signatures.HEAD_BYTES]
        if not signatures.is_plain(bytes(head)):
            suspects.append(index)

    def invalid(start: int, offset: int) -> Exception:
        index = int(np.searchsorted(offsets, offsets[start] + offset, "right")) - 1
        at = _core.find_invalid_utf8(whole := original(index))
        return file_at(index).undecodable("utf-8", at, _core.count_line_ends(whole[:at]) + 1)

    def names(start: int, stop: int) -> list[str]:
        return [file_at(index).given_name for index in range(start, stop)]

    start = 0
    for stop in [*sorted({*suspects, *(unusual or ())}), len(sizes)]:
        if start < stop:
            bounds = offsets[start : stop + 1]
            batch = Batch(texts[bounds[0] : bounds[-1]], bounds - bounds[0])
            batch.invalid, batch.file_bytes = partial(invalid, start), int(stored[start:stop].sum())
            batch.formats, batch.files = {"text": stop - start}, partial(names, start, stop)
            if labels is not None:
                batch.label_files(labels[start:stop], stored[start:stop])
            yield batch
        if stop < len(sizes):
            yield stop
        start = stop + 1
