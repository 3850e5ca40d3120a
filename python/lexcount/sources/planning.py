"""From sources to the streams that read them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import compress, pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lexcount.data.notes import Notes
from lexcount.data.table import Ints
from lexcount.errors import InputError, UsageError, keyword
from lexcount.printable import printable
from lexcount.sources.batch import Stream
from lexcount.sources.content import Content, open_content
from lexcount.sources.damage import is_damage
from lexcount.sources.discovery import Found, Sources, discover
from lexcount.sources.file import (
    TELLING_SUFFIXES,
    File,
    NotTextError,
    Stamp,
    is_url,
    names_archive,
    public_name,
)
from lexcount.sources.formats import FORMATS
from lexcount.sources.formats.text import SMALL_BYTES, takes_small_texts
from lexcount.sources.metadata import Describer, Metadata
from lexcount.sources.options import Condition, ReadOptions, codec_name
from lexcount.sources.streams import FileStream, Naming, SmallFiles, no_fields

_BUNDLE_BYTES = 1 << 20
_OPENING_COST = 1 << 10  # opening a file takes about as long as counting this many bytes, or more
_PART_BYTES = 1 << 21
_TELLING_ENDINGS = {f".{suffix}"[-3:] for suffix in TELLING_SUFFIXES}
_FEW_FILES = 200  # up to here all are looked into first, so that faults show before any counting

_FORMATS_READ: ContextVar[set[str] | None] = ContextVar("formats_read", default=None)
_WAIVED: ContextVar[list[str]] = ContextVar(
    "waived"
)  # fields of conditions, by sources without rows


@dataclass
class Plan:
    streams: list[Stream] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    paths: list[str] = field(default_factory=list)  # the local files that will be read
    options: ReadOptions = field(default_factory=ReadOptions)

    def require_text(self, found: Notes) -> None:
        """Refuses what only reading could show of pipes, URLs and archives."""
        if not found.formats and found.damaged:
            others = f" (all {len(found.damaged):,} files are damaged)" * (len(found.damaged) > 1)
            raise InputError(found.damaged[0] + others)
        if not found.formats and found.skipped:
            raise _no_text(found.skipped)
        has_rows = any(FORMATS[name].rows for name in found.formats)
        if found.formats and not has_rows and self.options.id_field not in (None, "id"):
            raise UsageError(
                f"the sources have no rows, and so no field {self.options.id_field!r}; "
                f"leave out {keyword('id_field')}"
            )
        if (shared := _FORMATS_READ.get()) is None:
            _require_rows(self.options.field, found.formats)
        else:
            shared.update(found.formats)


def _require_rows(fields: Sequence[str], formats: Collection[str]) -> None:
    if fields and formats and not any(FORMATS[name].rows for name in formats):
        raise no_fields("the sources have", fields[0])


@contextmanager
def sharing_field(field: str | Sequence[str] | None = None, checked: bool = True) -> Iterator[None]:
    """For sources that are read apart under the same options, as when a book is compared to rows.

    Any of them may lack rows, and is then read whole. If all do, `field` and conditions on rows are
    an error, where that is to be `checked` here.
    """
    token, other = _FORMATS_READ.set(formats := set[str]()), _WAIVED.set(waived := list[str]())
    try:
        yield
    finally:
        _FORMATS_READ.reset(token)
        _WAIVED.reset(other)
    if checked:
        _require_rows([*ReadOptions(field=field or ()).field, *waived], formats)


def _no_text(skipped: Sequence[str], remarks: Sequence[str] = ()) -> InputError:
    told = [*remarks[:1], *(f"skipped {file}" for file in skipped[-1:])]
    return InputError("; ".join(["no text files found", *told]))


def plan(sources: Sources, options: ReadOptions | None = None) -> Plan:
    planner = _Planner(options or ReadOptions())
    runs = discover(sources, planner.skipped)
    listed = [*planner.skipped]
    _add_all(planner, runs)
    if _FORMATS_READ.get() is not None and not planner.may_have_rows:
        paths = [path for run in runs for path in run.paths]
        if waived := planner.describer.conditions_on_rows(paths):
            _WAIVED.get().extend(Condition.parse(text).field for text in waived)
            kept = [text for text in planner.options.where if text not in waived]
            planner = _Planner(replace(planner.options, where=kept))
            planner.skipped += listed
            name = printable(public_name(paths[0]))
            planner.remarks.append(
                f"{name} has no rows, so its source is read without {printable(waived[0])}"
            )
            _add_all(planner, runs)
    if not planner.plan.streams:
        raise _no_text(planner.skipped, planner.remarks)
    planner.plan.notes = Notes.joined([Notes(tuple(planner.remarks), tuple(planner.skipped))])
    is_shared = _FORMATS_READ.get() is not None
    if (fields := planner.options.field) and not (planner.may_have_rows or is_shared):
        raise no_fields("the sources have", fields[0])
    return planner.plan


def _add_all(planner: "_Planner", runs: list[Found]) -> None:
    total = sum(len(run.paths) for run in runs)
    files = (pair for run in runs for pair in zip(run.paths, run.sizes.tolist(), strict=True))
    elsewhere = planner.describer.fields_elsewhere(files, total)
    alone = total == 1 and _FORMATS_READ.get() is None
    for run in runs:
        like = File("", None, planner.options, planner.encoding, None, run.named, alone)
        planner.add(run, replace(like, elsewhere=elsewhere), few=total <= _FEW_FILES)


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
        self.options, self.plan = options, Plan(options=options)
        self.encoding = codec_name(options.encoding or "utf-8")
        self.metadata = None
        if options.metadata is not None:
            self.metadata = Metadata(os.fspath(options.metadata))
            self.plan.paths.append(self.metadata.file.path)
        self.remarks: list[str] = []
        self.skipped: list[str] = []
        self.describer = Describer(options, self.metadata, self.remarks)
        self.of_members = self.describer.for_members()
        self.may_have_rows = False

    def add(self, found: Found, like: File, few: bool) -> None:
        paths, sizes = found.paths, found.sizes
        if self.metadata and not like.named:
            table = os.path.abspath(self.metadata.file.path)
            others = [os.path.abspath(path) != table for path in paths]
            paths, sizes = [*compress(paths, others)], sizes[others]
        neighbours = cache(partial(_sizes_by_path, paths, sizes))
        paths, sizes, encodings, labels, facts, settled = self.describer.describe(paths, sizes)
        # Small files have passed all conditions, and have their labels.
        common = replace(like, encoding="utf-8", options=replace(self.options, where=()))
        alone = (sizes < 0) | (sizes > SMALL_BYTES) | ~_ordinary(paths, encodings)
        alone |= not (settled and takes_small_texts(replace(common, label="")))
        has_rows = np.zeros(len(paths), bool)
        if settled and not few and _takes_small_rows(self.options):
            has_rows[alone] = _are_json_lines(compress(zip(paths, encodings, strict=True), alone))
            has_rows &= (sizes > 0) & (sizes <= SMALL_BYTES)
            alone &= ~has_rows
            self.may_have_rows |= bool(has_rows.any())

        def file_at(index: int) -> File:
            size = None if sizes[index] < 0 else int(sizes[index])
            label = labels[index] if labels else None
            return replace(
                like,
                path=paths[index],
                size=size,
                encoding=encodings[index],
                label=label,
                facts=facts[index],
            )

        own = {}
        for index in range(len(paths)) if few else np.flatnonzero(alone).tolist():
            own[index], is_text = self._streams_of(file_at(index), few, neighbours)
            alone[index] |= not is_text
        bundles = np.cumsum(np.where(alone, 0, sizes + _OPENING_COST)) // _BUNDLE_BYTES
        changes = (bundles[1:] != bundles[:-1]) | (has_rows[1:] != has_rows[:-1])
        breaks = np.flatnonzero(alone[1:] | alone[:-1] | changes) + 1
        for start, stop in pairwise([0, *breaks.tolist(), len(paths)] if paths else []):
            if alone[start]:
                self.plan.streams += own[start]
            else:
                run = slice(start, stop)
                own_labels = cast(list[str], labels[run]) or None  # since they are settled
                files = paths[run], sizes[run], own_labels, self.of_members
                self.plan.streams.append(SmallFiles(common, *files, has_rows=bool(has_rows[start])))
        self.plan.paths += compress(paths, (sizes >= 0).tolist())

    def _streams_of(
        self, file: File, few: bool, neighbours: Callable[[], dict[str, int]]
    ) -> tuple[Sequence[Stream], bool]:
        """The streams that would read this file alone, if any; and whether it is surely text."""
        if file.size is None and not (file.named or is_url(file.path)):
            return self._skip(f"{file.name}: not a regular file")
        if file.format == "ids" and (reason := FORMATS["ids"].reader.holds_no_ids(file)):
            return self._skip(f"{file.name}: {reason}")
        stream = FileStream(_stamped(file), Naming(public_name(file.path), self.of_members))
        if file.size is not None and (few or not _is_shard(file) or names_archive(file.path)):
            try:
                with open_content(stream.file, archives=True) as content:
                    if content.archive and not file.named and _is_unpacked(content, neighbours):
                        return self._skip(f"{file.name}: its files lie unpacked beside it")
                    self.may_have_rows |= bool(content.archive) or FORMATS[content.format].rows
                    # Each of these streams is decoded by one thread at a time.
                    if content.archive or content.format == "parquet":
                        whole = file.size <= _PART_BYTES and not content.archive
                        return ([] if whole else stream.divided(content, _PART_BYTES)) or [
                            stream
                        ], False
                    return [stream], content.format == "text"
            except InputError as error:
                if isinstance(error, NotTextError) and not file.named:
                    return self._skip(str(error))
                if not is_damage(error, file):  # else reading will list it
                    raise
        self.may_have_rows = True
        return [stream], False

    def _skip(self, message: str) -> tuple[Sequence[Stream], bool]:
        self.skipped.append(message)
        return [], False


def _ordinary(paths: list[str], encodings: list[str]) -> NDArray[np.bool_]:
    """Which files are UTF-8 text, for all that their names and encodings say."""
    endings = {path[-3:] for path in paths}  # few, and most often they settle it
    ordinary = np.ones(len(paths), bool)
    if not _TELLING_ENDINGS.isdisjoint(map(str.lower, endings)):
        ordinary &= [path.rpartition(".")[2].lower() not in TELLING_SUFFIXES for path in paths]
    if set(encodings) - {"utf-8"}:
        ordinary &= [encoding == "utf-8" for encoding in encodings]
    return ordinary


def _takes_small_rows(options: ReadOptions) -> bool:
    """Whether one field's text is all that is wanted of a row, and nothing of its place."""
    as_named = options.format in (None, "jsonl") and not options.ids
    return as_named and len(options.fields) == 1 and options.id_field is None


def _are_json_lines(files: Iterable[tuple[str, str]]) -> list[bool]:
    """By their paths and encodings."""
    endings = tuple(f".{suffix}" for suffix in FORMATS["jsonl"].suffixes)
    return [path.endswith(endings) and encoding == "utf-8" for path, encoding in files]


def _stamped(file: File) -> File:
    if file.size:
        with suppress(OSError):  # opening it will say why
            status = os.stat(file.path)
            return replace(file, size=status.st_size, stamp=Stamp.of(status))
    return file


def _is_shard(file: File) -> bool:
    """Whether the file is costly to look into, and its name says what it is."""
    return file.claims_compression or file.format != "text"


def _sizes_by_path(paths: list[str], sizes: Ints) -> dict[str, int]:
    """Of the files that may have come out of an archive."""
    pairs = zip(paths, sizes.tolist(), strict=True)
    return {os.path.normpath(path): size for path, size in pairs if not names_archive(path)}


def _is_unpacked(content: Content, neighbours: Callable[[], dict[str, int]]) -> bool:
    """Whether the archive's members are being read anyway, beside it or in a folder of its name."""
    from lexcount.sources.members import first_members

    if not (neighbours() and (members := first_members(content))):
        return False
    path = content.file.path
    return any(
        all(
            neighbours().get(os.path.normpath(os.path.join(folder, name))) == size
            for name, size in members
        )
        for folder in (os.path.dirname(path), os.path.splitext(path)[0].removesuffix(".tar"))
    )
