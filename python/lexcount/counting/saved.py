"""Loading and merging saved counts, wherever they are kept."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from lexcount.counting.budget import MIB, Budget
from lexcount.counting.merging import check_alike, merge_in_order
from lexcount.counting.task import Outcome, Task
from lexcount.data.counts import Counts
from lexcount.data.groups import labelled
from lexcount.errors import InputError, UsageError, keyword
from lexcount.sources import ReadOptions, expand
from lexcount.sources.bytes.stored import open_stored
from lexcount.sources.file import STDIN, File, is_url
from lexcount.storage.arrow import stack_of
from lexcount.storage.loading import reading_counts
from lexcount.storage.spill import SpillSpace, write_all
from lexcount.storage.stacked import StackedCounts
from lexcount.tokenizers.words import with_present_rule


@contextmanager
def open_counts(path: str, budget: Budget) -> Iterator[StackedCounts]:
    """Parquet is read from its end, so a URL or a pipe is first copied to a spill file."""
    file, spill = (
        File(os.path.expanduser(path), None, ReadOptions()),
        SpillSpace(budget.spill_folder),
    )
    with spill.in_use(), ExitStack() as cleanup:
        if is_url(path) or path == STDIN or not os.path.isfile(file.path):
            source = spill.new_file()
            with open_stored(file) as stored:
                while block := stored.read(MIB):
                    write_all(source, block)
        else:
            try:
                source = cleanup.enter_context(open(file.path, "rb"))
            except OSError as error:
                raise file.unreadable(error) from None
        yield cleanup.enter_context(reading_counts(source, file.name, budget.threads))


def collect(stack: StackedCounts, budget: Budget) -> Outcome:
    budget.limit_spare_pages()
    spill = SpillSpace(budget.spill_folder)
    with spill.in_use():
        return Outcome(
            stack.collect(budget.beside_groups(len(stack.labels)).table_bytes, spill), stack.notes
        )


def load_counts(path: str, budget: Budget) -> Outcome:
    with open_counts(path, budget) as stack:
        return collect(stack, budget)


def merge_parts(parts: Iterable[Any], budget: Budget) -> Outcome:
    """Each part is a `Counts`, `Groups`, or the name of saved counts."""

    def stacks() -> Iterator[StackedCounts]:
        for part in parts:
            if isinstance(part, str | os.PathLike):
                for path in expand(part):
                    with open_counts(path, budget) as stack:
                        yield stack
            elif not isinstance(part, Counts | dict):
                raise UsageError(f"only counts and their files merge, not {type(part).__name__}")
            elif isinstance(part, Counts) or part:
                yield stack_of(labelled(part))

    if isinstance(parts, list | tuple) and all(isinstance(p, str | os.PathLike) for p in parts):
        _look_over(parts, budget)
    return merge_in_order(stacks(), budget)


def _look_over(names: Iterable[str | os.PathLike[str]], budget: Budget) -> None:
    """So that a fault in the last of a thousand files does not wait for the others."""
    first = None
    for path in filter(os.path.isfile, (path for name in names for path in expand(name))):
        with open_counts(path, budget) as stack:
            first = first or stack
            check_alike(first, stack)


def _types_named(ngram: int) -> str:
    return "single tokens" if ngram == 1 else f"{ngram}-grams"


def as_source(stack: StackedCounts, file: File, task: Task, tokenizer_given: bool) -> StackedCounts:
    """Saved counts where text was expected, if they answer what was asked."""
    found, wanted = stack.tokenizer, task.tokenizer.info.of_ngrams(stack.tokenizer.ngram)
    if task.ngram_given and task.ngram != found.ngram:
        held, asked = map(_types_named, (found.ngram, task.ngram))
        raise InputError(f"{file.name} holds counts of {held}; {asked} need the text")
    if stack.pruned and task.pruned and 1 < task.pruned.min_count < stack.pruned[0].min_count:
        raise InputError(f"{file.name} keeps only {stack.pruned[0].rule}; rarer ones need the text")
    if tokenizer_given and with_present_rule(found.identity) != wanted.identity:
        raise InputError(
            f"{file.name} was counted with {found.name} ({found.identity}), "
            f"not {wanted.name} ({wanted.identity})"
        )
    if task.documents:
        raise InputError(f"{file.name} holds saved counts, which keep no figures by document")
    if file.selection.where:
        raise InputError(
            f"{file.name} holds saved counts, which have no rows for {keyword('where')}"
        )
    if stack.grouped and not task.grouped:
        raise InputError(
            f"{file.name} holds counts by group; read it with {keyword('by', 'group')}"
        )
    if stack.grouped or not task.grouped:
        return stack
    if file.label is None:
        raise InputError(
            f"{file.name} holds saved counts without groups; use {keyword('by', 'file')}"
        )
    return replace(stack, labels=[file.label])
