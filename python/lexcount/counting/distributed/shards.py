"""Dividing the input into shards: runs of streams that are counted apart, and merged in order."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from typing import Any

from lexcount.counting.budget import MIB
from lexcount.counting.long_documents import is_one_document
from lexcount.errors import UsageError
from lexcount.sources import split
from lexcount.sources.batch import Stream
from lexcount.sources.file import File, is_url
from lexcount.sources.streams import FilePart, SmallFiles

Shard = list[Stream]

_LEAST_BYTES = MIB
_MOST_BYTES = 2048 * MIB


def even_size(total: int, slots: int) -> int:
    """A size for shards that are all alike, as a checkpoint's are."""
    return min(max(total // (8 if slots == 1 else 4 * slots), 4 * _LEAST_BYTES), 4 * _MOST_BYTES)


def even_shards(streams: list[Stream], shard_bytes: int, documents: bool) -> list[Shard]:
    return _shards(streams, shard_bytes, repeat(shard_bytes), documents)


def shrinking_shards(streams: list[Stream], slots: int, documents: bool) -> list[Shard]:
    """Each shard starts with cold caches and ends with a table to merge, so there should be few.

    In each round the workers share most of what is left, so that they still finish together.
    """
    total = sum(stream.size or 0 for stream in streams)
    least = min(max(total // (12 * slots), _LEAST_BYTES), _MOST_BYTES // 8)

    def sizes() -> Iterator[int]:
        left = total
        while True:
            size = min(max(left * 5 // (6 * slots), least), _MOST_BYTES)
            yield from repeat(size, slots)
            left -= size * slots

    return _shards(streams, least // 2, sizes(), documents)


def _shards(
    streams: list[Stream], unit_bytes: int, sizes: Iterator[int], documents: bool
) -> list[Shard]:
    shards: list[Shard] = []
    room = 0
    for stream in map(_anywhere, streams):
        # Figures by document, passages and n-grams need each document in one shard.
        whole = (stream.size or 0) > unit_bytes and documents and is_one_document(stream)
        for unit in [stream] if whole else split([stream], unit_bytes):
            if unit.size is None or unit.size >= 2 * room:
                shards.append([])
                room = next(sizes)
            shards[-1].append(unit)
            room = 0 if unit.size is None else room - unit.size
    return shards


def paths_of(stream: Stream) -> list[str]:
    return stream.paths if isinstance(stream, SmallFiles) else [_file_of(stream).path]


def damaged_in(stream: Stream) -> tuple[str, ...]:
    return (stream.like if isinstance(stream, SmallFiles) else _file_of(stream)).damaged


def _file_of(stream: Any) -> File:
    file: File = stream.file
    return file


def _anywhere(stream: Any) -> Any:
    """The same stream for a process in another folder."""
    if isinstance(stream, SmallFiles):
        here = os.getcwd()
        paths = [os.path.join(here, path) for path in stream.paths]
        return replace(stream, paths=paths, given=stream.paths)
    if is_url((file := _file_of(stream)).path):
        return stream
    if file.size is None:
        raise UsageError(
            f"a checkpoint or a cluster needs files or URLs, and {file.name} is a pipe"
        )
    # /dev/stdin and its like are links that mean something else in every process.
    path = os.path.realpath(file.path) if file.path.startswith(("/dev/", "/proc/")) else file.path
    path = os.path.join(os.getcwd(), path)
    if isinstance(stream, FilePart):
        stream = replace(stream, part=_anywhere(stream.part))
    own_path = {"path": path} if hasattr(stream, "path") else {}
    return replace(stream, file=replace(file, path=path, given=file.path), **own_path)
