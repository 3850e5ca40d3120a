"""`bench`: how fast a corpus is counted here, by thread count, beside merely reading it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import DTypeLike

from lexcount.counting.api import count
from lexcount.counting.dispatch import saved_file
from lexcount.counting.options import (
    BytesRead,
    Names,
    Path,
    interpret,
    shared,
    with_shared_keywords,
)
from lexcount.data.counts import Counts
from lexcount.errors import InputError, UsageError
from lexcount.result import Bars, Figure, Number, Panel, Result, Section, Table
from lexcount.sources import ReadOptions, Source, Sources, expand, plan
from lexcount.sources.file import STDIN, public_name
from lexcount.timing import alternate, read_through

_SECONDS_FOR_ROUNDS = 10
_MOST_ROUNDS = 9
_SHORTEST_TELLING_SECONDS = 0.05


@dataclass(frozen=True)
class Speed:
    """Medians at one thread count. Counting is in MB of text, reading in MB as stored."""

    threads: int
    seconds: float
    mb_per_second: float
    tokens_per_second: float
    speedup: float
    reading_mb_per_second: float


@dataclass(frozen=True)
class Throughput(Result):
    """The speed of counting one corpus on this machine."""

    tokenizer: str
    tokens: int
    bytes: int
    file_bytes: int
    files: int
    rounds: int
    speeds: tuple[Speed, ...]

    @property
    def best(self) -> Speed:
        return min(self.speeds, key=lambda speed: speed.seconds)

    def section(self) -> Section:
        best = self.best
        return Section(
            "Counting speed",
            explanation="The whole corpus is counted at each number of threads. Merely reading "
            "its files, with nothing done to their bytes, shows what storage allows.",
            verdict=f"Counting is fastest with {best.threads} thread{'s' * (best.threads != 1)}, "
            f"at {best.mb_per_second:,.0f} MB/s.",
            numbers=[
                Number("tokenizer", self.tokenizer),
                Number("files", self.files),
                Number("bytes", self.bytes),
                Number("tokens", self.tokens),
            ],
            tables=[self._table()],
            figures=[self._figure()],
            notes=self._notes(),
        )

    def _table(self) -> Table:
        rows = [
            (
                speed.threads,
                speed.seconds,
                speed.mb_per_second,
                speed.tokens_per_second / 1e6,
                speed.speedup,
                speed.reading_mb_per_second,
            )
            for speed in self.speeds
        ]
        columns = ["threads", "seconds", "MB/s", "M tokens/s", "speed-up", "reading MB/s"]
        return Table("By thread count", columns, rows, ["", "", ",.0f", ",.1f", ".2f", ",.0f"])

    def _figure(self) -> Figure:
        names = [str(speed.threads) for speed in self.speeds]
        counting = [speed.mb_per_second for speed in self.speeds]
        reading = [speed.reading_mb_per_second for speed in self.speeds]
        marks = [
            Bars(names, counting, "counting"),
            Bars(names, reading, "merely reading", role="control"),
        ]
        panel = Panel(marks, "MB a second", "threads")
        return Figure("throughput", [panel], "Throughput by thread count.")

    def _notes(self) -> list[str]:
        notes = [f"Median of {self.rounds}, after a first run that warmed the page cache."]
        if abs(self.file_bytes - self.bytes) > 0.1 * self.bytes:
            notes.append(f"Reading is of the {self.file_bytes / 1e6:,.1f} MB that are stored.")
        if self.best.seconds < _SHORTEST_TELLING_SECONDS:
            notes.append("Start-up dominates runs this short; a larger corpus would tell more.")
        return notes


def _thread_counts(most: int) -> list[int]:
    return [*(1 << power for power in range((most - 1).bit_length())), most]


def _files_of(sources: list[Source], reading: ReadOptions) -> list[str]:
    for path in expand(sources):
        if not os.path.isfile(path):
            name = "standard input" if path == STDIN else public_name(path)
            raise UsageError(f"bench reads its input many times: save {name} as a file")
    planned = plan(sources, reading)
    if saved := next(filter(None, map(saved_file, planned.streams)), None):
        raise InputError(f"{saved.name} holds saved counts; bench times the counting of text")
    return planned.paths


@with_shared_keywords
def bench(
    sources: Sources,
    *,
    rounds: int | None = None,
    tokenizer: object = None,
    keep_case: bool = False,
    field: Names | None = None,
    where: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool = False,
    metadata: Path | None = None,
    documents: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
    progress: BytesRead | None = None,
    checkpoint: Path | None = None,
    cluster: str | None = None,
    client: Any = None,
    shard_size: int | str | None = None,
) -> Throughput:
    """Time `count` at 1, 2, 4, … threads, beside merely reading the files.

    Parameters
    ----------
    sources
        Local files, folders or globs.
    rounds
        By default as many as fit in about ten seconds, from one to nine.
    threads
        The most to try. By default, all cores.

    Returns
    -------
    Throughput
        The median speed at each number of threads.

    Examples
    --------
    >>> lexcount.bench("corpus/").best.mb_per_second
    """
    options = shared(locals())
    reading, task = interpret(options)
    named = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    paths = _files_of(named, reading)

    def totals(threads: int) -> tuple[int, int]:
        """Not the counts themselves: a table for each number of threads could fill the memory."""
        counts: Counts = count(named, **options | {"tokenizer": task.tokenizer, "threads": threads})
        return counts.n_tokens, counts.n_bytes

    most = task.budget.threads
    first = alternate({"count": partial(totals, most)}, rounds=1)["count"]
    tokens, size = first.answer
    if not size:
        raise InputError("there is no text to time")

    steps = _thread_counts(most)
    if rounds is None:
        a_round = first.median * sum(most / step for step in steps)
        rounds = max(1, min(_MOST_ROUNDS, int(_SECONDS_FOR_ROUNDS / a_round)))
    contenders: dict[str, Callable[[], object]] = {}
    for step in steps:
        contenders[f"count {step}"] = partial(totals, step)
        contenders[f"read {step}"] = partial(read_through, paths, step)
    seconds = {name: timing.median for name, timing in alternate(contenders, rounds).items()}

    stored = sum(map(os.path.getsize, paths))
    speeds = tuple(
        Speed(
            threads=step,
            seconds=(taken := seconds[f"count {step}"]),
            mb_per_second=size / 1e6 / taken,
            tokens_per_second=tokens / taken,
            speedup=seconds["count 1"] / taken,
            reading_mb_per_second=stored / 1e6 / seconds[f"read {step}"],
        )
        for step in steps
    )
    return Throughput(task.tokenizer.info.name, tokens, size, stored, len(paths), rounds, speeds)
