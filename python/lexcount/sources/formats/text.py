"""Text files: each is one document."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from lexcount import _core
from lexcount.errors import InputError
from lexcount.sources.batch import MAX_UNCUT_BYTES, Batch, FindCut, Job
from lexcount.sources.chunks import (
    Cutter,
    Loader,
    cut_blocks,
    range_loaders,
    scratch,
    stream_loaders,
)
from lexcount.sources.content import Content
from lexcount.sources.gutenberg import Stripper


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
    file = content.file
    cutter = text_cutter(find_cut, file.name)
    if span:
        loaders = range_loaders(file, content.start, span, cutter, chunk_bytes)
    elif file.options.strip_gutenberg:
        stripper = Stripper(content.tallies)
        pieces = cut_blocks(stripper.strip(content.utf8()), cutter, chunk_bytes)
        loaders = stream_loaders(content, pieces, stripper.original_offset)
    else:
        loaders = stream_loaders(content, cut_blocks(content.utf8(), cutter, chunk_bytes))
    return (partial(_text_batch, load) for load in loaders)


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
