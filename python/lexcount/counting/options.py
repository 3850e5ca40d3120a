"""The keywords that `count`, `read` and their relatives share."""

from __future__ import annotations

import os
from dataclasses import fields
from typing import Any, TypedDict

from lexcount.counting.budget import Budget
from lexcount.counting.one_pass import Progress, Task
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


def budget_of(options: Resources) -> Budget:
    return Budget.of(options.get("threads"), options.get("memory"), options.get("spill_dir"))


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
    budget = budget_of(options)
    tokenizer = load_tokenizer(
        given.get("tokenizer", "words"), keep_case=given.get("keep_case", False)
    )
    documents, progress = given.get("documents", False), given.get("progress")
    return reading, Task(tokenizer, budget, by is not None, documents, progress=progress)
