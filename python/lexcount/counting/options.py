"""The keywords that `count`, `read` and their relatives share."""

from __future__ import annotations

import os
from dataclasses import fields, replace
from typing import Any, TypedDict

from lexcount.counting.budget import Budget, parse_size
from lexcount.counting.task import Progress, Sharding, Task
from lexcount.errors import UsageError
from lexcount.sources import ReadOptions
from lexcount.tokenizers import load_tokenizer

_READING = [field.name for field in fields(ReadOptions)]


class Resources(TypedDict, total=False):
    threads: int | None  # all cores by default
    memory: int | str | None  # bytes, or such as "4G"; half of the machine's by default
    spill_dir: str | os.PathLike[str] | None


class Options(Resources, total=False):
    """They mirror the options of `lexcount count`. See docs/python.md."""

    tokenizer: object  # "words" by default, or that of saved counts
    keep_case: bool
    field: str
    format: str | None
    encoding: str | None
    errors: str
    raw: bool
    strip_gutenberg: bool
    metadata: str | os.PathLike[str] | None
    documents: bool
    progress: Progress | None
    checkpoint: str | os.PathLike[str] | None  # a folder, for resuming
    cluster: str | None  # the address of a Dask scheduler
    client: Any  # or a Dask client
    shard_size: int | str | None  # with those: stored bytes in a unit of work


def budget_of(options: Resources, n_groups: int = 0) -> Budget:
    given = options.get("threads"), options.get("memory"), options.get("spill_dir")
    return Budget.of(*given, n_groups)


def check_keywords(options: Resources, known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise UsageError(
            f"unknown keyword {min(unknown)!r}; there are {', '.join(known.__annotations__)}"
        )


def interpret(options: Options, by: str | None, strip_gutenberg: bool) -> tuple[ReadOptions, Task]:
    """`strip_gutenberg` is the default, where the options do not say."""
    check_keywords(options, Options)
    given: dict[str, Any] = {"strip_gutenberg": strip_gutenberg, "by": by}
    given |= {name: value for name, value in options.items() if value is not None}
    reading = ReadOptions(**{name: given[name] for name in _READING if name in given})
    tokenizer = load_tokenizer(
        given.get("tokenizer", "words"), keep_case=given.get("keep_case", False)
    )
    budget = budget_of(options)  # only now, since the tokenizer takes some of the memory
    task = Task(tokenizer, budget, by is not None, bool(given.get("documents")))
    return reading, replace(task, progress=given.get("progress"), sharding=_sharding(given))


def for_pass(options: dict[str, Any], name: str) -> dict[str, Any]:
    """Gives one of a command's several counts its own folder within any checkpoint."""
    if not (folder := options.get("checkpoint")):
        return options
    return options | {"checkpoint": os.path.join(folder, name)}


def _sharding(given: dict[str, Any]) -> Sharding | None:
    if "cluster" in given and "client" in given:
        raise UsageError("give a cluster's address or a client, not both")
    cluster, folder = given.get("client", given.get("cluster")), given.get("checkpoint")
    if cluster == "" or folder == "":
        raise UsageError("the name of a cluster or checkpoint cannot be empty")
    size = parse_size(given["shard_size"]) if "shard_size" in given else None
    if cluster is None and folder is None:
        if size is not None:
            raise UsageError("a shard size applies only with a checkpoint or a cluster")
        return None
    if size == 0:
        raise UsageError("a shard must be at least one byte")
    return Sharding(cluster, folder and os.path.abspath(os.path.expanduser(folder)), size)
