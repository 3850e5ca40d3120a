"""The public functions that count and read. Each passes its own arguments on as `locals()`."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack, overload

from numpy.typing import DTypeLike

from lexcount.counting.budget import Budget
from lexcount.counting.dispatch import count_plan
from lexcount.counting.options import (
    BytesRead,
    CountOptions,
    Names,
    NgramOptions,
    Options,
    Path,
    TextCountOptions,
    TextOptions,
    budget_of,
    interpret,
    reporting_bytes,
    with_shared_keywords,
    with_types,
)
from lexcount.counting.task import Outcome, Task
from lexcount.data.corpus import (
    BYTES_A_DOCUMENT,
    Corpus,
    Limit,
    check_limit,
    check_sample_limit,
    check_seed,
)
from lexcount.data.counts import Counts, Pruned
from lexcount.data.groups import Groups, unlabelled
from lexcount.data.notes import Notes
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError, keyword
from lexcount.machine import resident_memory
from lexcount.sources import Plan, Sources, plan, plan_texts
from lexcount.tokenizers import load_tokenizer
from lexcount.tokenizers.ids import IDS, ids_of

_BYTES_AN_NGRAM = 64


@overload
def count(
    sources: Sources,
    *,
    by: None = None,
    id_field: str | None = None,
    scores: bool = False,
    **options: Unpack[CountOptions],
) -> Counts: ...
@overload
def count(
    sources: Sources,
    *,
    by: Names,
    id_field: str | None = None,
    scores: bool = False,
    **options: Unpack[CountOptions],
) -> Groups: ...
@with_shared_keywords
def count(
    sources: Sources,
    *,
    tokenizer: object = None,
    keep_case: bool = False,
    ngram: int | None = None,
    min_count: int = 1,
    top: int | None = None,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool = False,
    metadata: Path | None = None,
    documents: bool = False,
    id_field: str | None = None,
    scores: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
    progress: BytesRead | None = None,
    checkpoint: Path | None = None,
    cluster: str | None = None,
    client: Any = None,
    shard_size: int | str | None = None,
) -> Counts | Groups:
    """Count every type exactly, with its first position, in sources of any size.

    Parameters
    ----------
    sources
        Files, folders, globs, URLs, `-` for standard input, or saved counts; one or a list.

    Returns
    -------
    Counts
        With `by`, `Groups`: a dict of `Counts` by label.

    Examples
    --------
    >>> lexcount.count("book.txt").most_common(3)
    >>> lexcount.count("crawl/*.jsonl", tokenizer="tekken", by="lang")["en"].n_types
    >>> lexcount.count("crawl/", ngram=13, top=100).most_common(3)
    """
    outcome, _ = _from_sources(locals())
    return unlabelled(outcome.counts, outcome.notes)


@overload
def count_texts(
    texts: Any,
    *,
    by: None = None,
    id_field: str | None = None,
    scores: bool = False,
    **options: Unpack[TextCountOptions],
) -> Counts: ...
@overload
def count_texts(
    texts: Any,
    *,
    by: Names,
    id_field: str | None = None,
    scores: bool = False,
    **options: Unpack[TextCountOptions],
) -> Groups: ...
@with_shared_keywords
def count_texts(
    texts: Any,
    *,
    tokenizer: object = None,
    keep_case: bool = False,
    ngram: int | None = None,
    min_count: int = 1,
    top: int | None = None,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool = False,
    metadata: Path | None = None,
    documents: bool = False,
    id_field: str | None = None,
    scores: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
    progress: BytesRead | None = None,
    checkpoint: Path | None = None,
    cluster: str | None = None,
    client: Any = None,
    shard_size: int | str | None = None,
) -> Counts | Groups:
    """Count texts that are in Python already. Each string or row is a document.

    Parameters
    ----------
    texts
        An iterable of strings, an Arrow array, a Series, a table or a dataset.

    Returns
    -------
    Counts
        With `by`, which needs a table, `Groups`.

    Examples
    --------
    >>> lexcount.count_texts(["The whale, the sea.", "A whale!"])["whale"]
    2
    """
    outcome, _ = _from_texts(locals())
    return unlabelled(outcome.counts, outcome.notes)


@with_shared_keywords
def count_ids(
    ids: Any,
    *,
    dtype: DTypeLike | None = None,
    tokenizer: object = None,
    ngram: int | None = None,
    min_count: int = 1,
    top: int | None = None,
    documents: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
) -> Counts:
    """Count token ids. The numbers are ids in the order of the text, and not counts.

    Parameters
    ----------
    ids
        An array, rows of ids (one a document), or `.npy` and `.bin` files.
    dtype
        The type of the ids in `.bin` files that have no index, such as `uint16`.
    tokenizer
        The model's, which gives the ids their names.

    Returns
    -------
    Counts
        Its types are the ids.

    Examples
    --------
    >>> lexcount.count_ids([[5, 7, 5], [7, 5]])[5]
    3
    """
    from lexcount.counting.ids import IdStream, count_dense

    resources: Any = {"threads": threads, "memory": memory, "spill_dir": spill_dir}
    types: Any = {"ngram": ngram, "min_count": min_count, "top": top}
    paths = ids if isinstance(ids, list | tuple) and ids else [ids]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        options = {"dtype": dtype, "tokenizer": tokenizer, "documents": documents} | resources
        found: Counts = count(paths, ids=True, **options, **types)
        return found
    named = IDS if tokenizer is None else ids_of(load_tokenizer(tokenizer))
    task = Task(named, Budget.of(threads, memory, spill_dir), documents=documents, on_caller=True)
    task = with_types(task, types)
    is_plain = not documents and tokenizer is None and task.ngram == 1
    if is_plain and (counts := count_dense(ids, task.budget.threads)) is not None:
        return counts.prune(min_count, top)
    return count_plan(Plan([IdStream(ids, dtype)]), task, True).counts[None]


@overload
def read(
    sources: Sources, *, limit: int | None = None, by: None = None, **options: Unpack[Options]
) -> Text: ...
@overload
def read(
    sources: Sources, *, limit: int | None = None, by: Names, **options: Unpack[Options]
) -> dict[str, Text]: ...
@with_shared_keywords
def read(
    sources: Sources,
    *,
    limit: int | None = None,
    tokenizer: object = None,
    keep_case: bool = False,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool = True,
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
) -> Text | dict[str, Text]:
    """Read the tokens in order, at four bytes each.

    Parameters
    ----------
    limit
        Read only this many tokens from the start, of each group with `by`.

    Returns
    -------
    Text
        With `by`, a dict of them by label.

    Examples
    --------
    >>> text = lexcount.read("book.txt")
    >>> lexcount.recurrence(text, "whale").beta
    """
    arguments = dict(locals())
    stops = {"stop_when_kept": True, "sharding": None} if limit and not by else {}
    outcome, budget = _from_sources(arguments, keep=_kept(limit), as_text=True, **stops)
    if outcome.order is None:
        raise InputError("saved counts do not keep the order of the text; read the text itself")
    texts: Text | dict[str, Text] = _by_label(
        outcome.order.texts(outcome.counts, budget, _kept(limit))
    )
    return texts


@overload
def read_texts(
    texts: Any, *, limit: int | None = None, by: None = None, **options: Unpack[TextOptions]
) -> Text: ...
@overload
def read_texts(
    texts: Any, *, limit: int | None = None, by: Names, **options: Unpack[TextOptions]
) -> dict[str, Text]: ...
@with_shared_keywords
def read_texts(
    texts: Any,
    *,
    limit: int | None = None,
    tokenizer: object = None,
    keep_case: bool = False,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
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
) -> Text | dict[str, Text]:
    """Read the tokens of texts that are in Python already. Each string or row is a document.

    Parameters
    ----------
    texts
        An iterable of strings, an Arrow array, a Series, a table or a dataset.
    limit
        Read only this many tokens from the start, of each group with `by`.

    Returns
    -------
    Text
        With `by`, which needs a table, a dict of them by label.

    Examples
    --------
    >>> len(lexcount.read_texts(["The whale, the sea.", "A whale!"]))
    6
    """
    outcome, budget = _from_texts(locals(), keep=_kept(limit), stop_when_kept=not by)
    assert outcome.order is not None
    found: Text | dict[str, Text] = _by_label(
        outcome.order.texts(outcome.counts, budget, _kept(limit))
    )
    return found


@overload
def count_and_read(
    sources: Sources, *, limit: int | None = None, by: None = None, **options: Unpack[Options]
) -> tuple[Counts, Text | None]: ...
@overload
def count_and_read(
    sources: Sources, *, limit: int | None = None, by: Names, **options: Unpack[Options]
) -> dict[str, tuple[Counts, Text | None]]: ...
@with_shared_keywords
def count_and_read(
    sources: Sources,
    *,
    limit: int | None = None,
    tokenizer: object = None,
    keep_case: bool = False,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool = True,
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
) -> Any:
    """In one pass, count everything and keep the first tokens in order.

    Parameters
    ----------
    limit
        How many tokens to keep from the start, of each group with `by`. By default, all.

    Returns
    -------
    tuple
        The `Counts` and the `Text`, which is None for saved counts. With `by`, a dict of pairs.

    Examples
    --------
    >>> counts, opening = lexcount.count_and_read("book.txt", limit=1000)
    """
    outcome, budget = _from_sources(locals(), keep=_kept(limit), as_text=True)
    texts = outcome.order.texts(outcome.counts, budget, _kept(limit)) if outcome.order else {}
    return _by_label({label: (own, texts.get(label)) for label, own in outcome.counts.items()})


@overload
def read_corpus(
    sources: Sources,
    *,
    limit: Limit | None = None,
    join: bool = False,
    seed: int = 0,
    by: None = None,
    **options: Unpack[NgramOptions],
) -> Corpus: ...
@overload
def read_corpus(
    sources: Sources,
    *,
    limit: Limit | None = None,
    join: bool = False,
    seed: int = 0,
    by: Names,
    **options: Unpack[NgramOptions],
) -> dict[str, Corpus]: ...
@with_shared_keywords
def read_corpus(
    sources: Sources,
    *,
    limit: Limit | None = None,
    join: bool = False,
    seed: int = 0,
    tokenizer: object = None,
    keep_case: bool = False,
    ngram: int | None = None,
    field: Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    format: str | None = None,
    ids: bool = False,
    dtype: DTypeLike | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    raw: bool = False,
    strip_gutenberg: bool = True,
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
) -> Corpus | dict[str, Corpus]:
    """Read sources of any size for the laws, each of which takes the result.

    The sources are read once. Their tokens wait in a spill file, at four bytes each, or with the
    shards of a checkpoint or a cluster. Saved counts give a corpus without order.

    Parameters
    ----------
    limit
        The size of the sample for the laws that cannot stream: by default 5 million tokens.
        With "all", entropy, information content and the network read every token.

    Returns
    -------
    Corpus
        With `by`, a dict of them by label.

    Examples
    --------
    >>> corpus = lexcount.read_corpus("crawl/", memory="2G")
    >>> lexcount.taylor(corpus).alpha, lexcount.diversity(corpus).mtld
    """
    check_seed(seed)
    check_sample_limit(limit)
    before = resident_memory()
    outcome, budget = _from_sources(locals(), keep=math.inf)
    cap = budget.process_cap or before + budget.cap
    if outcome.order:
        n = sum(counts.n_documents for counts in outcome.counts.values())
        budget.require(BYTES_A_DOCUMENT * n * (not join), f"{n:,} documents")
    outcome = _in_order_if_it_fits(outcome, budget)
    stores = outcome.order.stores(outcome.counts, budget) if outcome.order else {}
    corpora: Corpus | dict[str, Corpus] = _by_label(
        {
            label: Corpus(
                counts,
                stores.get(label),
                seed=seed,
                limit=limit,
                join=join,
                memory_cap=cap,
                spill_dir=budget.spill_folder,
            )
            for label, counts in outcome.counts.items()
        }
    )
    return corpora


@with_shared_keywords
def load(
    path: Path,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
) -> Any:
    """Load counts that were saved as Parquet, and check them.

    Parameters
    ----------
    path
        A file or a URL.

    Returns
    -------
    Counts
        `Groups`, if they were saved by group.

    Examples
    --------
    >>> lexcount.load("counts.parquet").n_tokens
    """
    from lexcount.counting.saved import load_counts

    outcome = load_counts(os.fspath(path), Budget.of(threads, memory, spill_dir))
    return unlabelled(outcome.counts, outcome.notes)


@with_shared_keywords
def merge(
    parts: Iterable[Counts | Groups | Path],
    *,
    min_count: int = 1,
    threads: int | None = None,
    memory: int | str | None = None,
    spill_dir: Path | None = None,
) -> Any:
    """Add up counts in order. The result is that of one pass over their texts.

    Parameters
    ----------
    parts
        `Counts`, `Groups` or the names of saved counts, all by one tokenizer.

    Returns
    -------
    Counts
        `Groups`, if the parts are by group.

    Examples
    --------
    >>> lexcount.merge(["monday.parquet", lexcount.count("tuesday.jsonl")])
    """
    from lexcount.counting.saved import merge_parts

    rule = Pruned.asked(min_count, None)
    single = isinstance(parts, str | os.PathLike | Counts | Groups)
    outcome = merge_parts([parts] if single else parts, Budget.of(threads, memory, spill_dir))
    outcome = outcome.pruned(rule)
    return unlabelled(outcome.counts, outcome.notes)


def _in_order_if_it_fits(outcome: Outcome, budget: Budget) -> Outcome:
    """Reading in order takes memory for every type, and n-grams have nearly one for each token."""
    n_types = sum(own.n_types for own in outcome.counts.values() if own.ngram > 1)
    if outcome.order is None or _BYTES_AN_NGRAM * n_types <= budget.cap:
        return outcome
    enough = keyword("memory", f"{(_BYTES_AN_NGRAM * n_types >> 30) + 1}G")
    note = f"kept the counts alone, since the order of {n_types:,} distinct n-grams needs {enough}"
    return replace(outcome, order=None).with_notes(Notes.joined([outcome.notes, Notes((note,))]))


def _kept(limit: float | None) -> float:
    if limit is None or limit == math.inf:
        return math.inf
    check_limit(limit)
    return int(limit)


def _by_label(results: dict[str | None, Any]) -> Any:
    return results.get(None, results)


def _from_sources(arguments: dict[str, Any], **keeping: Any) -> tuple[Outcome, Budget]:
    if arguments["strip_gutenberg"] is None:  # as every keyword, None means the default
        arguments = arguments | {"strip_gutenberg": "keep" in keeping}
    reading, task = interpret(arguments)
    given = arguments["tokenizer"] is not None or bool(arguments["keep_case"])
    planned = plan(arguments["sources"], reading)
    # Shared out anew, since a long list of files takes memory too.
    budget = budget_of(arguments, len(planned.paths) if "file" in reading.by else 0)
    with reporting_bytes(arguments["progress"]):
        return count_plan(planned, replace(task, budget=budget, **keeping), given), budget


def _from_texts(arguments: dict[str, Any], **keeping: Any) -> tuple[Outcome, Budget]:
    reading, task = interpret(arguments)
    if task.sharding:
        raise UsageError("a checkpoint or a cluster needs files; texts in memory are counted here")
    for name in "format", "encoding", "metadata", "strip_gutenberg":
        if arguments[name]:
            raise UsageError(f"{keyword(name)} applies to files, not to texts in memory")
    planned = plan_texts(arguments["texts"], reading)
    with reporting_bytes(arguments["progress"]):
        return count_plan(planned, replace(task, on_caller=True, **keeping), True), task.budget
