"""Running all the laws, or some, on one corpus."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from lexcount.data.corpus import SAMPLE_TOKENS, Corpus
from lexcount.data.counts import Counts, top_types, totals
from lexcount.data.overview import total_numbers
from lexcount.data.passages import PassageCollector
from lexcount.errors import InputError, keyword
from lexcount.laws.law import Law, LawOptions
from lexcount.laws.ngram_tables import require_room, table_bytes
from lexcount.machine import resident_memory, return_freed_memory
from lexcount.parallel import Progress, report, threads_that_fit, within_memory
from lexcount.prose import in_prose
from lexcount.result import EstimateRow, Result, Section, Skipped, attempt, hidden, plain
from lexcount.storage.spill import Shelf

_TOP_TYPES = 10
_ALWAYS_FITS = 1_000_000  # sampled tokens, under the least cap that the command takes
_THREAD_BYTES_A_TOKEN = 26  # of the sample, on each thread of the law that needs most
_SAMPLE_READERS = {
    "zipf": "Zipf's tests",
    "entropy": "entropy",
    "information": "information content",
    "network": "the network",
}
_LAWS_OF_OPTION = {
    "word": ("recurrence", "correlation"),
    "letter": ("correlation",),
    "window": ("taylor",),
    "span": ("network",),
    **dict.fromkeys(("lexicon", "hyphenation", "wordnet", "lexicon_encoding"), ("menzerath",)),
    **dict.fromkeys(
        ("language", "genre", "reference"),
        ("zipf", "heaps", "recurrence", "correlation", "taylor", "diversity"),
    ),
}


@dataclass(frozen=True)
class Laws(Result):
    """Each law's result, or `Skipped`, as `laws.zipf` or `laws["zipf"]`."""

    results: Mapping[str, Result]
    seed: int
    seconds: float
    notes: tuple[str, ...]
    ordered_tokens: int | None  # how many tokens were read in order; None for saved counts
    sampled_tokens: int | None  # how many of those the laws that cannot stream were given
    counts: Counts = hidden()

    def __getitem__(self, law: str) -> Any:
        return self.results[law]

    def __getattr__(self, law: str) -> Any:
        if law in vars(self).get("results", ()):
            return self.results[law]
        raise AttributeError(f"these laws do not include {law!r}")

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for result in self.results.values():
            yield from result.estimate_rows()

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts
        return {
            **totals(counts),
            "seconds": self.seconds,
            "top": top_types(counts, _TOP_TYPES),
            "tokenizer": counts.tokenizer.name,
            "ordered_tokens": self.ordered_tokens,
            "sampled_tokens": self.sampled_tokens,
            "seed": self.seed,
            "notes": list(self.notes),
            **plain(self.results),
        }

    def section(self) -> Section:
        return Section(
            "The laws of language",
            numbers=total_numbers(self.counts),
            notes=self.notes,
            parts=[result.section() for result in self.results.values()],
        )


class ShelvedResults(Mapping[str, Result]):
    """One group's results, each read from disk when asked for. Thousands would fill memory."""

    def __init__(self, results: Mapping[str, Result], shelf: Shelf) -> None:
        self._shelf = shelf
        self._kept = {k: v if isinstance(v, Skipped) else shelf.put(v) for k, v in results.items()}

    def __getitem__(self, law: str) -> Result:
        kept = self._kept[law]
        return kept if isinstance(kept, Skipped) else cast(Result, self._shelf.get(*kept))

    def __iter__(self) -> Iterator[str]:
        return iter(self._kept)

    def __contains__(self, law: object) -> bool:
        return law in self._kept

    def __len__(self) -> int:
        return len(self._kept)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def working_bytes(corpus: Corpus) -> int:
    """What the laws need on one thread, beside the corpus and what they load once."""
    tables = table_bytes(corpus) if corpus.beyond_sample else 0
    return Law.bytes_a_sampled_token * min(corpus.limit, corpus.n_tokens) + tables + (1 << 20)


def _check_room(laws: Sequence[Law], corpus: Corpus) -> None:
    """A smaller sample would give other numbers, so it is for the user to ask for one."""
    if not corpus.ordered or (sampled := min(corpus.limit, corpus.n_tokens)) <= _ALWAYS_FITS:
        return
    laws = [law for law in laws if not (law.reads_tables and corpus.beyond_sample)]
    a_token = max((law.bytes_a_sampled_token for law in laws), default=1)
    with within_memory(corpus.memory_cap), threads_that_fit(a_token * sampled):  # frees what it can
        taken = resident_memory()
    if taken + a_token * sampled > corpus.memory_cap:
        # A higher cap keeps more of the table and the tokens in memory.
        enough = f"{((taken + a_token * sampled) * 9 // 8 >> 26) + 1 << 6}M"
        smaller = f", or a smaller sample with {keyword('limit', _ALWAYS_FITS // 2)}"
        raise InputError(
            f"the laws on a sample of {sampled:,} tokens need more memory; give "
            f"{keyword('memory', enough)}{'' if corpus.beyond_sample else smaller}"
        )


def _sample_notes(results: Mapping[str, Result], sampled: int) -> tuple[str, ...]:
    measured = {name for name, result in results.items() if not isinstance(result, Skipped)}
    if not (readers := [reader for law, reader in _SAMPLE_READERS.items() if law in measured]):
        return ()
    return (
        f"A sample of {sampled:,} tokens from across the corpus serves {in_prose(readers)}. "
        "The counts, and the laws that stream, rest on all of it.",
    )


def _unused_options(laws: Sequence[Law], corpus: Corpus, options: LawOptions) -> Iterator[str]:
    chosen = {law.name for law in laws}
    for name, takers in _LAWS_OF_OPTION.items():
        if getattr(options, name) != getattr(LawOptions, name) and chosen.isdisjoint(takers):
            yield f"{keyword(name)} had no effect: it is for {in_prose(takers)}."
    if corpus.join and not corpus.ordered:
        yield f"{keyword('join', True)} had no effect: counts keep no order."
    if corpus.limit_given != SAMPLE_TOKENS and not corpus.ordered:
        yield f"{keyword('limit')} had no effect: counts keep no order."
    elif corpus.limit_given == "all" and not any(law.reads_tables for law in laws):
        yield f"{keyword('limit', 'all')} had no effect: none of these laws takes it."


def run_laws(
    laws: Sequence[Law], corpus: Corpus, options: LawOptions, seconds_before: float = 0.0
) -> Laws:
    """A law that the input cannot support is skipped with its reason, and the others still run."""
    started, counts = time.perf_counter(), corpus.counts
    _check_room(laws, corpus)
    if corpus.beyond_sample and any(law.reads_tables for law in laws):
        require_room(corpus)
    collectors: dict[str, Sequence[PassageCollector]] = {}
    for law in laws if corpus.ordered else ():
        if not isinstance(own := attempt(partial(law.collectors, corpus, options)), Skipped):
            collectors[law.name] = own
    corpus.collect_all([collector for own in collectors.values() for collector in own])
    results: dict[str, Result] = {}
    a_thread = _THREAD_BYTES_A_TOKEN * min(corpus.limit, corpus.n_tokens) + 1
    # The laws that streamed come first, and leave their memory to those that read the sample.
    for law in sorted(laws, key=lambda law: not collectors.get(law.name)):
        report(Progress("Fitting the laws", len(results), len(laws), "laws"))
        if not collectors.get(law.name):
            corpus.forget(collector for own in collectors.values() for collector in own)
        # A small sample takes more a token, and the last law may have left much that is free.
        if resident_memory() + 4 * a_thread > corpus.memory_cap:
            return_freed_memory()
        with within_memory(corpus.memory_cap), threads_that_fit(a_thread):
            results[law.name] = attempt(partial(law.measure, corpus, options), law.title)
    results = {law.name: results[law.name] for law in laws}
    report(Progress("Fitting the laws", len(laws), len(laws), "laws"))
    notes, ordered, sampled = counts.notes, None, None
    if corpus.ordered:
        ordered, sampled = corpus.n_tokens, min(corpus.limit, corpus.n_tokens)
        tabled = {law.name for law in laws if law.reads_tables and corpus.beyond_sample}
        rest = {name: result for name, result in results.items() if name not in tabled}
        notes += _sample_notes(rest, sampled) if sampled < ordered else ()
        sampled = ordered if corpus.beyond_sample else sampled
    notes += tuple(_unused_options(laws, corpus, options))
    humans = [result.human for result in results.values() if hasattr(result, "human")]
    if options.genre and humans and all(isinstance(human, Skipped) for human in humans):
        notes += (f"{keyword('genre')} had no effect: {humans[0].skipped}.",)
    seconds = seconds_before + time.perf_counter() - started
    return Laws(results, corpus.seed, seconds, notes, ordered, sampled, counts)
