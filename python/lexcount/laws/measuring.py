"""`measure_laws`: from sources, counts or a text to the results of all the laws."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, Unpack, overload

from numpy.typing import DTypeLike

from lexcount.counting import count, read, read_corpus
from lexcount.counting.budget import Budget
from lexcount.counting.options import (
    BytesRead,
    Names,
    NgramOptions,
    Path,
    budget_of,
    checked_ngram,
    for_pass,
    shared,
    with_shared_keywords,
)
from lexcount.data.corpus import Corpus, Limit
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import InputError, UsageError, keyword
from lexcount.laws.baselines.table import check_choice
from lexcount.laws.descriptors import Descriptors, describe
from lexcount.laws.frequencies import FEWEST_TOKENS
from lexcount.laws.groups import LawsByGroup
from lexcount.laws.law import Extent, Law, LawOptions
from lexcount.laws.registry import choose_laws
from lexcount.laws.suite import Laws, ShelvedResults, run_laws, working_bytes
from lexcount.parallel import parallel_map, phase, threads_that_fit, using_threads, within_memory
from lexcount.sources import ReadOptions, Sources, expand, sharing_field
from lexcount.sources.metadata import Metadata
from lexcount.storage.spill import Shelf

Data = Sources | Corpus | Counts | Text
Reference = Sources | Text | Sequence[Text]

_REFERENCE_TOKENS = 4_000_000  # of each file: enough for windows as long as any book
# What a group's results take in memory, and how much of that is kept there.
_BYTES_A_RESULT, _RESULT_BYTES_A_TOKEN, _MOST_HELD = 200_000, 20, 256 << 20


class _Keywords(NgramOptions, total=False):
    """Spares the overloads from spelling out the keywords again."""

    only: str | Iterable[str] | None
    seed: int | None
    limit: Limit | None
    join: bool | None
    equal_length: bool
    replicas: int | None
    language: str | None
    genre: str | None
    reference: Reference | None
    word: str | int | None
    letter: str | None
    window: int | None
    span: int
    lexicon: Path | None
    hyphenation: Path | None
    wordnet: Path | None
    lexicon_encoding: str | None


@overload
def measure_laws(data: Data, *, by: None = None, **options: Unpack[_Keywords]) -> Laws: ...
@overload
def measure_laws(data: Data, *, by: Names, **options: Unpack[_Keywords]) -> LawsByGroup: ...
@with_shared_keywords
def measure_laws(
    data: Data,
    *,
    only: str | Iterable[str] | None = None,
    seed: int | None = None,
    limit: Limit | None = None,
    join: bool | None = None,
    equal_length: bool = False,
    replicas: int | None = None,
    language: str | None = None,
    genre: str | None = None,
    reference: Reference | None = None,
    word: str | int | None = None,
    letter: str | None = None,
    window: int | None = None,
    span: int = 1,
    lexicon: Path | None = None,
    hyphenation: Path | None = None,
    wordnet: Path | None = None,
    lexicon_encoding: str | None = None,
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
    strip_gutenberg: bool | None = None,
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
) -> Laws | LawsByGroup:
    """Fit and test all the laws, or some, as `lexcount laws` does.

    Parameters
    ----------
    data
        Sources of any size as `count` takes them, or a `Text`, `Corpus` or `Counts`.
    only
        The laws to run, such as `zipf,heaps`. It changes no estimate.
    limit
        The size of the sample for the laws that cannot stream: by default 5 million tokens.
        With "all", entropy, information content and the network read every token.
    equal_length
        With `by`, measure as many tokens of each group as the shortest has: the middle of a book,
        or an even sample of many documents.
    replicas
        How many simulated samples a test draws. By default 199.
    language
        Of the human baseline. By default, the likeliest.
    genre
        Of the human baseline: `fiction` or `non-fiction`. By default, all the language's books.
    reference
        Your own human texts for the baseline, one a file.
    word
        The word or token id for recurrence and correlation. By default, a bursty one.
    letter
        The letter for correlation. By default, the commonest.
    window
        The tokens in a window, for Taylor's law.
    span
        The network links words that are this near.
    lexicon
        Pronunciations for Menzerath's law. By default, the CMU dictionary.
    hyphenation
        A list of syllables for Menzerath's law.
    wordnet
        WordNet's folder, to reduce nouns to their lemmas for Menzerath's law.
    lexicon_encoding
        Of those lists. By default UTF-8.

    Returns
    -------
    Laws
        Each law's result under its name, or `Skipped` with the reason. With `by`, `LawsByGroup`.

    Examples
    --------
    >>> laws = lexcount.measure_laws("book.txt", only="zipf,heaps")
    >>> laws.heaps.beta, laws.verdict, laws.estimates()
    """
    arguments = dict(locals())
    laws, started, options = choose_laws(only), time.perf_counter(), shared(arguments)
    if equal_length and not by:
        raise UsageError(
            f"{keyword('equal_length', True)} applies to groups; add {keyword('by', 'file')}"
        )
    check_choice(language, genre, reference is not None)  # refused now, not after a long count
    chosen = {field.name: arguments.get(field.name) for field in fields(LawOptions)}
    law_options = LawOptions(**{name: value for name, value in chosen.items() if value is not None})
    budget = budget_of(options)
    checked_ngram(ngram)
    corpora: dict[str, Corpus]
    if isinstance(data, Corpus | Counts | Text):
        refuse_reading_options(options | {"by": by})
        corpora = {"": Corpus.of(data, seed=seed, limit=limit, join=join)}
        check_already_read(corpora[""], ngram)
    else:
        data = list(data) if isinstance(data, Iterator) else data  # groups may be read twice
        found = read_corpus(
            data, by=by, ngram=ngram, seed=seed or 0, limit=limit, join=bool(join), **options
        )
        if not (corpora := {"": found} if isinstance(found, Corpus) else found):
            raise InputError("the sources hold no documents to group")
        del found
    first = next(iter(corpora.values())).counts
    laws = laws if only is not None else choose_laws(None, first.ngram)
    if first.ngram > 1 and (reference is not None or language is not None):
        raise UsageError(f"there is no human baseline for {keyword('ngram', first.ngram)}")
    if reference is not None:
        law_options = replace(law_options, reference=_reference_texts(reference, first, options))
    with using_threads(threads):
        if not by:
            return run_laws(laws, corpora[""], law_options, time.perf_counter() - started)
        assert not isinstance(data, Corpus | Counts | Text)
        length, notes = _equal_length(corpora) if equal_length else (None, ())
        by_token = {}
        # The token paper sets words beside tokens, which takes a second pass.
        words = tokenizer is None and first.tokenizer.unit == "words" and first.ngram == 1
        if (
            words
            and all(c.ordered for c in corpora.values())
            and all(map(os.path.isfile, expand(data)))
        ):
            by_token["tekken"] = _by_token(data, options | {"by": by}, corpora, length)
        groups = _each_group(laws, corpora, law_options, length, budget)
    own = _described((name, found.counts) for name, found in groups.items())
    descriptors = {first.tokenizer.name: own, **by_token}
    reading = ReadOptions(by=by)
    columns = Metadata(os.fspath(metadata)).of_groups(groups, reading.by) if metadata else {}
    seconds = time.perf_counter() - started
    return LawsByGroup(reading.by_name, groups, descriptors, columns, seconds, length, notes)


def _by_token(
    sources: Sources, options: dict[str, Any], like: dict[str, Corpus], length: int | None
) -> dict[str, Descriptors]:
    tokens: Any = for_pass(options, "tekken") | {"tokenizer": "tekken", "keep_case": False}
    tokens.setdefault("strip_gutenberg", True)
    if length is None:
        counted = count(sources, **tokens)
        return _described((name, counted[name]) for name in like)
    first = next(iter(like.values()))
    corpora = read_corpus(sources, seed=first.seed, join=first.join, **tokens)
    return _described((name, _cut(corpora.pop(name), length).counts) for name in like)


def _described(groups: Iterable[tuple[str, Counts]]) -> dict[str, Descriptors]:
    return {name: describe(counts) for name, counts in groups if counts.n_tokens >= FEWEST_TOKENS}


def _equal_length(corpora: dict[str, Corpus]) -> tuple[int, tuple[str, ...]]:
    """The length and the notes on it. Removes the groups that are too short for any fit."""
    option = keyword("equal_length", True)
    if not all(corpus.ordered for corpus in corpora.values()):
        raise UsageError(f"{option} needs the texts themselves: saved counts cannot be cut")
    short = [name for name, corpus in corpora.items() if corpus.n_tokens < FEWEST_TOKENS]
    if len(short) == len(corpora):
        raise InputError(f"{option} needs a group of {FEWEST_TOKENS} tokens or more")
    notes = [
        f"Left out {name}, which has only {corpora.pop(name).n_tokens} tokens." for name in short
    ]
    shortest = min(corpora, key=lambda name: corpora[name].n_tokens)
    length = corpora[shortest].n_tokens
    return length, (*notes, f"Each group is cut to the {length:,} tokens of {shortest}.")


def _cut(corpus: Corpus, length: int | None) -> Corpus:
    if length is None or corpus.n_tokens <= length:
        return corpus
    return corpus.portion(length, as_given=True)


def _each_group(
    laws: list[Law],
    corpora: dict[str, Corpus],
    options: LawOptions,
    length: int | None,
    budget: Budget,
) -> dict[str, Laws]:
    """Empties `corpora`, so that what the laws kept of one group is freed before the next."""
    names = list(corpora)
    extents = [Extent.of(corpus, length) for corpus in corpora.values() if corpus.ordered]
    for law in laws:
        options = law.alike(extents, options)
    sampled = (min(c.n_tokens, c.limit, length or c.limit) for c in corpora.values())
    held = sum(_BYTES_A_RESULT + _RESULT_BYTES_A_TOKEN * tokens for tokens in sampled)
    shelf = Shelf(budget.spill_folder) if held > min(budget.cap // 8, _MOST_HELD) else None
    largest = max(names, key=lambda name: corpora[name].n_tokens)
    with (
        within_memory(corpora[largest].memory_cap),
        threads_that_fit(working_bytes(corpora[largest])),
        phase("Fitting the laws", len(names), "groups") as advance,
    ):

        def measure(name: str) -> Laws:
            result = run_laws(laws, corpus := _cut(corpora.pop(name), length), options)
            advance(1)
            # The links of every token are in a file already, and shelving would load them.
            if not shelf or corpus.beyond_sample:
                return result
            return replace(result, results=ShelvedResults(result.results, shelf))

        return dict(zip(names, parallel_map(measure, names), strict=True))


def check_already_read(corpus: Corpus, ngram: int | None) -> None:
    if ngram not in (None, corpus.counts.ngram):
        raise UsageError(f"{keyword('ngram')} applies to files, not to text that is already read")


def refuse_reading_options(options: dict[str, Any]) -> None:
    given = {name for name, value in options.items() if value and value != "strict"}
    if unusable := given - {"threads"}:
        raise UsageError(
            f"{keyword(min(unusable))} applies to files, not to text that is already read"
        )


def _reference_texts(reference: Reference, like: Counts, options: dict[str, Any]) -> list[Text]:
    given: Any = [reference] if isinstance(reference, Text) else reference
    if isinstance(given, Sequence) and all(isinstance(text, Text) for text in given):
        texts = list(given)
    else:
        reading: Any = options | {"tokenizer": options.get("tokenizer") or like.tokenizer.name}
        with sharing_field(checked=False):
            texts = list(read(given, by="file", limit=_REFERENCE_TOKENS, **reading).values())
    if any(text.counts.tokenizer.identity != like.tokenizer.identity for text in texts):
        raise UsageError("the reference texts must be read with the same tokenizer as the text")
    return texts
