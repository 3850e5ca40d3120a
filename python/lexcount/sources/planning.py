"""From sources to the streams that read them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexcount.errors import InputError, UsageError
from lexcount.sources.batch import Stream
from lexcount.sources.content import open_content
from lexcount.sources.discovery import Found, Sources, discover
from lexcount.sources.file import TELLING_SUFFIXES, File, NotTextError, is_url
from lexcount.sources.metadata import Describer, Metadata
from lexcount.sources.options import ReadOptions, codec_name
from lexcount.sources.streams import FileStream, SmallFiles

_SMALL_BYTES = 1 << 18
_BUNDLE_BYTES = 1 << 20
_OPENING_COST = 1 << 10  # opening a file takes about as long as counting this many bytes, or more
_PARQUET_BYTES = 1 << 21
_TELLING_ENDINGS = {f".{suffix}"[-3:] for suffix in TELLING_SUFFIXES}
_FEW_FILES = 200  # up to here all are looked into first, so that faults show before any counting


@dataclass
class Plan:
    streams: list[Stream] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # files skipped, and why
    paths: list[str] = field(default_factory=list)  # the local files that will be read


def plan(sources: Sources, options: ReadOptions | None = None) -> Plan:
    planner = _Planner(options or ReadOptions())
    runs = discover(sources, planner.plan.notes)
    total = sum(len(run.paths) for run in runs)
    files = (pair for run in runs for pair in zip(run.paths, run.sizes.tolist(), strict=True))
    elsewhere = planner.describer.fields_elsewhere(files) if total > 1 else ()
    for run in runs:
        like = File("", None, planner.options, planner.encoding, None, run.named, total == 1)
        planner.add(run, replace(like, elsewhere=elsewhere), few=total <= _FEW_FILES)
    if not planner.plan.streams:
        raise InputError("; ".join(["no text files found", *planner.plan.notes[:1]]))
    return planner.plan


def plan_texts(texts: Any, options: ReadOptions | None = None) -> Plan:
    """One document for each string of an iterable, or for each row of a column or table."""
    from lexcount.sources.formats.strings import StringStream, is_columnar

    file = File("the texts", None, options or ReadOptions())
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, Mapping) and is_columnar(texts):
        from lexcount.sources.formats.tables import TableStream

        return Plan([TableStream(texts, file)])
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping | bytes):
        raise UsageError(f"expected an iterable of strings, not {type(texts).__name__}")
    return Plan([StringStream(texts, file)])


def split(streams: Iterable[Stream], shard_bytes: int) -> list[Stream]:
    """The same input in streams of about `shard_bytes`, where a file can be divided exactly."""
    if shard_bytes < 1:
        raise UsageError("a shard must be at least one byte")
    return [
        shard
        for stream in streams
        for shard in (stream.split(shard_bytes) if hasattr(stream, "split") else [stream])
    ]


class _Planner:
    def __init__(self, options: ReadOptions) -> None:
        self.options, self.plan = options, Plan()
        self.encoding = codec_name(options.encoding or "utf-8")
        self.metadata = None
        if options.metadata is not None:
            self.metadata = Metadata(os.fspath(options.metadata))
            self.plan.paths.append(self.metadata.file.path)
        self.describer = Describer(options, self.metadata, self.plan.notes)

    def add(self, found: Found, like: File, few: bool) -> None:
        paths, sizes = found.paths, found.sizes
        if self.metadata and not like.named:
            table = os.path.abspath(self.metadata.file.path)
            others = [os.path.abspath(path) != table for path in paths]
            paths, sizes = [*compress(paths, others)], sizes[others]
        paths, sizes, encodings, labels, facts, settled = self.describer.describe(paths, sizes)
        alone = (sizes < 0) | (sizes > _SMALL_BYTES) | ~self._ordinary(paths, encodings, settled)

        def file_at(index: int) -> File:
            size = None if sizes[index] < 0 else int(sizes[index])
            file = replace(like, path=paths[index], size=size, encoding=encodings[index])
            return replace(file, label=labels[index] if labels else None, facts=facts[index])

        looked_into = range(len(paths)) if few else np.flatnonzero(alone).tolist()
        own = {index: self._streams_of(file_at(index), few) for index in looked_into}
        alone[[index for index, streams in own.items() if not streams]] = True
        bundles = np.cumsum(np.where(alone, 0, sizes + _OPENING_COST)) // _BUNDLE_BYTES
        breaks = np.flatnonzero(alone[1:] | alone[:-1] | (bundles[1:] != bundles[:-1])) + 1
        for start, stop in pairwise([0, *breaks.tolist(), len(paths)] if paths else []):
            if alone[start]:
                self.plan.streams += own[start]
            else:
                run = slice(start, stop)
                # These files have passed all conditions.
                common = replace(like, encoding="utf-8", options=replace(self.options, where=()))
                self.plan.streams.append(
                    SmallFiles(common, paths[run], sizes[run], labels[run] if labels else None)
                )
        self.plan.paths += compress(paths, (sizes >= 0).tolist())

    def _ordinary(self, paths: list[str], encodings: list[str], settled: bool) -> NDArray[np.bool_]:
        """Which files are UTF-8 text, for all that their names and the options say."""
        options = self.options
        if options.format not in (None, "text") or not settled:
            return np.zeros(len(paths), bool)
        endings = {path[-3:] for path in paths}  # few, and most often they settle it
        ordinary = np.ones(len(paths), bool)
        if not _TELLING_ENDINGS.isdisjoint(map(str.lower, endings)):
            ordinary &= [path.rpartition(".")[2].lower() not in TELLING_SUFFIXES for path in paths]
        if set(encodings) - {"utf-8"}:
            ordinary &= [encoding == "utf-8" for encoding in encodings]
        return ordinary

    def _streams_of(self, file: File, few: bool) -> list[Stream]:
        """The streams that would read this file alone; none if it is to be skipped."""
        if file.size is None and not (file.named or is_url(file.path)):
            self.plan.notes.append(f"skipped {file.name}: not a regular file")
            return []
        if file.size is not None and (few or not _is_shard(file)):
            try:
                with open_content(file) as content:
                    parquet = content.format == "parquet"
            except NotTextError as error:
                if file.named:
                    raise
                self.plan.notes.append(f"skipped {error}")
                return []
            if parquet:  # a stream is decoded by one thread at a time
                return [*FileStream(file).split(_PARQUET_BYTES)]
        return [FileStream(file)]


def _is_shard(file: File) -> bool:
    """Whether the file is costly to look into, and its name says what it is."""
    return file.claims_compression or file.format != "text"


_MOST_LISTED = 100
_OPENINGS = ("skipped ", "files skipped (")


def with_few_skips(notes: Sequence[str]) -> tuple[str, ...]:
    """The notes, with all but the first skipped files as one tally."""
    unlisted = set([note for note in notes if note.startswith(_OPENINGS)][_MOST_LISTED:])
    tally = [f"more files skipped: {len(unlisted):,}"] if unlisted else []
    return (*(note for note in notes if note not in unlisted), *tally)
