"""The keywords that `count`, `read` and the functions built on them share."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from numbers import Integral
from typing import Any, TypedDict, TypeVar

from numpy.typing import DTypeLike

from lexcount.counting.budget import Budget, parse_size
from lexcount.counting.task import Sharding, Task
from lexcount.data.counts import LONGEST_NGRAM, Pruned
from lexcount.errors import UsageError, keyword
from lexcount.parallel import Progress, current_listener, listening
from lexcount.sources import ReadOptions
from lexcount.tokenizers import load_tokenizer
from lexcount.tokenizers.ids import IDS, ids_of

Function = TypeVar("Function", bound=Callable[..., Any])
Path = str | os.PathLike[str]
Names = str | Sequence[str]
BytesRead = Callable[[int, int | None], None]


class TextOptions(TypedDict, total=False):
    """The shared keywords, for type checkers. `_MEANINGS` says what each is."""

    tokenizer: object
    keep_case: bool
    field: Names | None
    where: Names | None
    format: str | None
    encoding: str | None
    errors: str
    raw: bool
    strip_gutenberg: bool
    metadata: Path | None
    documents: bool
    threads: int | None
    memory: int | str | None
    spill_dir: Path | None
    progress: BytesRead | None
    checkpoint: Path | None
    cluster: str | None
    client: Any
    shard_size: int | str | None


class Options(TextOptions, total=False):
    ids: bool
    dtype: DTypeLike | None


class NgramOptions(Options, total=False):
    ngram: int | None


class TextCountOptions(TextOptions, total=False):
    ngram: int | None
    min_count: int
    top: int | None


class CountOptions(TextCountOptions, Options):
    pass


_MEANINGS = {
    "sources": "Files, folders, globs, URLs or `-` for standard input, one or a list.",
    "tokenizer": "What counts as a token: `words` by default, or what `load_tokenizer` takes.",
    "keep_case": "Do not lower-case words.",
    "ngram": "The types are runs of this many tokens, up to 64. They overlap, and never span "
    "documents or fields.",
    "min_count": "Keep only the rows of types seen this often. The totals, the spectrum and "
    "`n_types` stay those of all.",
    "top": "Likewise keep only this many rows, which for n-grams is far quicker than all.",
    "field": "The text of a row: `text` by default. A dotted path may cross lists. Several fields "
    "are tokenised apart and make one document.",
    "where": "Conditions that a row must meet, such as `lang=en` or `year>=1900`.",
    "by": "Gives one result for each `file`, or each value of a field. Several fields are crossed.",
    "format": "Such as `jsonl` or `text`. By default each file's content and name decide.",
    "ids": "The sources hold token ids: `.npy` or flat files, Megatron's `.bin`, or a column of "
    "Parquet or Arrow, by default `input_ids`. With `tokenizer`, the ids have its names.",
    "dtype": "Of the ids in flat files that do not say, such as `uint16`. It implies `ids`.",
    "encoding": "Of files without a byte-order mark. By default UTF-8.",
    "errors": "`strict` stops at bad input. `replace` replaces undecodable bytes and passes over "
    "bad rows. `skip` also passes over damaged files. The notes say what was done.",
    "raw": "Keep the byte-order mark and the line ends of text files.",
    "strip_gutenberg": "Drop Project Gutenberg's header and licence.",
    "metadata": "A table with a `file` column, whose other columns are fields of each file.",
    "documents": "Also give a table of the documents, with each one's file, row, id, bytes, tokens "
    "and types, and give each type's document frequency.",
    "id_field": "The field of a row that names its document: `id` by default. Implies `documents`.",
    "scores": "Also give each document's repetition, order and diversity. Implies `documents`.",
    "join": "Take the documents as parts of one text, such as a novel's paragraphs.",
    "seed": "Of every random choice. Equal seeds give equal results, whatever the threads.",
    "threads": "By default, all cores.",
    "memory": "A cap in bytes, or such as `4G`, past which tables and tokens go to disk. By "
    "default, half of the machine's.",
    "spill_dir": "The folder for what does not fit in memory.",
    "progress": "Is called with the stored bytes read so far, and their total or None.",
    "checkpoint": "A folder of finished shards, from which a later call goes on.",
    "cluster": "The address of a Dask scheduler, whose workers do the work.",
    "client": "A Dask client, in place of `cluster`.",
    "shard_size": "With a checkpoint or a cluster: the stored bytes in one unit of work.",
}


def with_shared_keywords(function: Function) -> Function:
    """Ends the docstring's parameters with the shared ones that it does not describe itself."""
    head, heading, tail = inspect.cleandoc(function.__doc__ or "").partition("\nReturns\n")
    code = function.__code__
    for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        if name in _MEANINGS and f"\n{name}\n" not in head:
            head += f"{name}\n    {_MEANINGS[name]}\n"
    function.__doc__ = head + heading + tail
    return function


def shared(arguments: Mapping[str, Any]) -> Any:
    """The `Options` among a function's arguments, but for those that are None."""
    return {k: v for k, v in arguments.items() if k in Options.__annotations__ and v is not None}


def budget_of(options: Mapping[str, Any], n_groups: int = 0) -> Budget:
    given = options.get("threads"), options.get("memory"), options.get("spill_dir")
    return Budget.of(*given, n_groups)


def interpret(options: Mapping[str, Any]) -> tuple[ReadOptions, Task]:
    """An option that is absent or None has its default."""
    given = {name: value for name, value in options.items() if value is not None}
    scores = bool(given.get("scores"))
    if documents := bool(given.get("documents")) or scores or "id_field" in given:
        given.setdefault("id_field", "id")
    names = (field.name for field in fields(ReadOptions))
    reading = ReadOptions(**{name: given[name] for name in names if name in given})
    if reading.ids and given.get("keep_case"):
        raise UsageError(f"{keyword('keep_case')} does not apply to token ids")
    named = given.get("tokenizer", IDS if reading.ids else "words")
    tokenizer = load_tokenizer(named, keep_case=given.get("keep_case", False))
    tokenizer = ids_of(tokenizer) if reading.ids else tokenizer
    budget = budget_of(given)  # only now, since the tokenizer takes some of the memory
    if scores and not tokenizer.reads_text:
        raise UsageError(f"{keyword('scores')} reads the text, so it does not apply to token ids")
    sharding = _sharding(given)
    task = Task(tokenizer, budget, bool(reading.by), documents, sharding=sharding, scores=scores)
    return reading, with_types(task, given)


def with_types(task: Task, options: Mapping[str, Any]) -> Task:
    """The task, with what `ngram`, `min_count` and `top` ask."""
    pruned = Pruned.asked(options.get("min_count"), options.get("top"))
    n = options.get("ngram")
    return replace(task, ngram=checked_ngram(n), ngram_given=n is not None, pruned=pruned)


def checked_ngram(n: int | None) -> int:
    if n is not None and not (isinstance(n, Integral) and 1 <= n <= LONGEST_NGRAM):
        raise UsageError(
            f"{keyword('ngram')} must be a whole number from 1 to {LONGEST_NGRAM}, not {n!r}"
        )
    return int(n or 1)


@contextmanager
def reporting_bytes(progress: BytesRead | None) -> Iterator[None]:
    """Serves the keyword `progress`, which hears of counting alone."""
    outer = current_listener()

    def listener(step: Progress) -> None:
        if progress and step.unit == "bytes" and step.phase == "Counting":
            progress(step.done, step.total)
        if outer:
            outer(step)

    with listening(listener if progress else outer):
        yield


def for_pass(options: dict[str, Any], name: str) -> dict[str, Any]:
    """Gives one of a command's several counts its own folder within any checkpoint."""
    if not (folder := options.get("checkpoint")):
        return options
    return options | {"checkpoint": os.path.join(folder, name)}


def _sharding(given: dict[str, Any]) -> Sharding | None:
    if "cluster" in given and "client" in given:
        raise UsageError(f"give {keyword('cluster')} or {keyword('client')}, not both")
    cluster, folder = given.get("client", given.get("cluster")), given.get("checkpoint")
    if cluster == "" or folder == "":
        raise UsageError("the name of a cluster or checkpoint cannot be empty")
    size = parse_size(given["shard_size"], "shard_size") if "shard_size" in given else None
    if cluster is None and folder is None:
        if size is not None:
            raise UsageError(f"{keyword('shard_size')} applies only with a checkpoint or a cluster")
        return None
    if size == 0:
        raise UsageError("a shard must be at least one byte")
    return Sharding(cluster, folder and os.path.abspath(os.path.expanduser(folder)), size)
