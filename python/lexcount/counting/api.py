"""The public functions that count and read."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack, overload

from numpy.typing import DTypeLike

from lexcount.counting.corpus import count_plan
from lexcount.counting.options import Options, Resources, budget_of, check_keywords, interpret
from lexcount.counting.task import Outcome, Task
from lexcount.data.counts import Counts
from lexcount.data.groups import Groups, unlabelled
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError
from lexcount.sources import Plan, Sources, plan, plan_texts
from lexcount.tokenizers.words import IDS

Read = tuple[Counts, Text | None]


@overload
def count(sources: Sources, *, by: None = None, **options: Unpack[Options]) -> Counts: ...
@overload
def count(sources: Sources, *, by: str, **options: Unpack[Options]) -> Groups: ...
def count(
    sources: Sources, *, by: str | None = None, **options: Unpack[Options]
) -> Counts | Groups:
    """Count files, folders, globs, URLs, `-` or saved counts; with `by`, one result a group."""
    outcome = _from_sources(sources, options, by, strip_gutenberg=False)
    return unlabelled(outcome.counts, outcome.notes)


def count_texts(texts: Any, **options: Unpack[Options]) -> Counts:
    """Count an iterable of strings, an Arrow array, a Series or a dataset: one document a row."""
    return _from_texts(texts, options).counts[None]


def count_ids(
    ids: Any,
    *,
    dtype: DTypeLike | None = None,
    documents: bool = False,
    **resources: Unpack[Resources],
) -> Counts:
    """Count token ids: an array, rows of ids, or `.npy` and `.bin` files (of type `dtype`)."""
    from lexcount.counting.dense_ids import count_dense
    from lexcount.counting.id_stream import IdStream

    check_keywords(resources, Resources)
    task = Task(IDS, budget_of(resources), documents=documents, on_caller=True)
    if not documents and (counts := count_dense(ids, task.budget.threads)) is not None:
        return counts
    return count_plan(Plan([IdStream(ids, dtype)]), task, True).counts[None]


@overload
def read(
    sources: Sources, *, limit: int | None = None, by: None = None, **options: Unpack[Options]
) -> Text: ...
@overload
def read(
    sources: Sources, *, limit: int | None = None, by: str, **options: Unpack[Options]
) -> dict[str, Text]: ...
def read(
    sources: Sources, *, limit: int | None = None, by: str | None = None, **options: Unpack[Options]
) -> Text | dict[str, Text]:
    """The tokens in order, or the first `limit` of them. Drops Project Gutenberg's boilerplate."""
    outcome = _from_sources(
        sources, options, by, True, keep=_kept(limit), stop_when_kept=by is None, sharding=None
    )
    if outcome.counts and not outcome.texts:
        raise InputError("saved counts do not keep the order of the text; read the text itself")
    return (
        outcome.texts[None] if by is None else {str(k): text for k, text in outcome.texts.items()}
    )


def read_texts(texts: Any, *, limit: int | None = None, **options: Unpack[Options]) -> Text:
    """`read` for whatever `count_texts` takes."""
    return _from_texts(texts, options, keep=_kept(limit), stop_when_kept=True).texts[None]


@overload
def count_and_read(
    sources: Sources, *, limit: int | None = None, by: None = None, **options: Unpack[Options]
) -> Read: ...
@overload
def count_and_read(
    sources: Sources, *, limit: int | None = None, by: str, **options: Unpack[Options]
) -> dict[str, Read]: ...
def count_and_read(
    sources: Sources, *, limit: int | None = None, by: str | None = None, **options: Unpack[Options]
) -> Read | dict[str, Read]:
    """In one pass, the counts of all and the first `limit` tokens (None for saved counts)."""
    outcome = _from_sources(sources, options, by, True, keep=_kept(limit))
    pairs = {label: (counts, outcome.texts.get(label)) for label, counts in outcome.counts.items()}
    return pairs[None] if by is None else {str(label): pair for label, pair in pairs.items()}


def load(path: str | os.PathLike[str], **resources: Unpack[Resources]) -> Any:
    """Saved counts: `Counts`, or `Groups` if they were saved by group."""
    from lexcount.counting.saved import load_counts

    check_keywords(resources, Resources)
    outcome = load_counts(os.fspath(path), budget_of(resources))
    return unlabelled(outcome.counts, outcome.notes)


def merge(
    parts: Iterable[Counts | Groups | str | os.PathLike[str]], **resources: Unpack[Resources]
) -> Any:
    """Add up counts, or saved counts, in order. The result is that of one pass over their texts."""
    from lexcount.counting.saved import merge_parts

    check_keywords(resources, Resources)
    single = isinstance(parts, str | os.PathLike | Counts | Groups)
    outcome = merge_parts([parts] if single else parts, budget_of(resources))
    return unlabelled(outcome.counts, outcome.notes)


def _kept(limit: int | None) -> float:
    if limit is None or limit == math.inf:
        return math.inf
    if not (isinstance(limit, Real) and limit >= 1):
        raise UsageError(f"limit must be a number, at least 1, not {limit!r}")
    return int(limit)


def _from_sources(
    sources: Sources, options: Options, by: str | None, strip_gutenberg: bool, **keeping: Any
) -> Outcome:
    reading, task = interpret(options, by, strip_gutenberg)
    given = options.get("tokenizer") is not None or bool(options.get("keep_case"))
    planned = plan(sources, reading)
    # Shared out anew, since a long list of files takes memory too.
    budget = budget_of(options, len(planned.paths) if by == "file" else 0)
    return count_plan(planned, replace(task, budget=budget, **keeping), given)


def _from_texts(texts: Any, options: Options, **keeping: Any) -> Outcome:
    reading, task = interpret(options, None, strip_gutenberg=False)
    if task.sharding:
        raise UsageError("a checkpoint or a cluster needs files; texts in memory are counted here")
    return count_plan(plan_texts(texts, reading), replace(task, on_caller=True, **keeping), True)
