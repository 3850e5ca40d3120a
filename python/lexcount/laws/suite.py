"""Running all the laws, or some, on one corpus."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts, top_types, total_numbers, totals
from lexcount.data.passages import PassageCollector
from lexcount.laws.law import Law, LawOptions
from lexcount.parallel import Progress, report, threads_that_fit, within_memory
from lexcount.result import EstimateRow, Result, Section, Skipped, attempt, hidden, plain
from lexcount.storage.spill import Shelf

_TOP_TYPES = 10
_BYTES_A_SAMPLED_TOKEN = 26  # on each thread, in the law that needs most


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
    return (_BYTES_A_SAMPLED_TOKEN + 14) * min(corpus.limit, corpus.n_tokens) + (1 << 20)


def run_laws(
    laws: Sequence[Law], corpus: Corpus, options: LawOptions, seconds_before: float = 0.0
) -> Laws:
    """A law that the input cannot support is skipped with its reason, and the others still run."""
    started, counts = time.perf_counter(), corpus.counts
    collectors: dict[str, Sequence[PassageCollector]] = {}
    for law in laws if corpus.ordered else ():
        if not isinstance(own := attempt(partial(law.collectors, corpus, options)), Skipped):
            collectors[law.name] = own
    corpus.collect_all([collector for own in collectors.values() for collector in own])
    results: dict[str, Result] = {}
    a_thread = _BYTES_A_SAMPLED_TOKEN * min(corpus.limit, corpus.n_tokens) + 1
    # The laws that streamed come first, and leave their memory to those that read the sample.
    for law in sorted(laws, key=lambda law: not collectors.get(law.name)):
        report(Progress("Fitting the laws", len(results), len(laws), "laws"))
        if not collectors.get(law.name):
            corpus.forget(collector for own in collectors.values() for collector in own)
        with within_memory(corpus.memory_cap), threads_that_fit(a_thread):
            results[law.name] = attempt(partial(law.measure, corpus, options), law.title)
    results = {law.name: results[law.name] for law in laws}
    report(Progress("Fitting the laws", len(laws), len(laws), "laws"))
    notes, ordered, sampled = counts.notes, None, None
    if corpus.ordered:
        ordered, sampled = corpus.n_tokens, min(corpus.limit, corpus.n_tokens)
        if sampled < ordered:
            notes += (
                "Entropy, information content, the network and the tests on thinned text read a "
                f"sample of {sampled:,} tokens from across the corpus. The rest reads every token.",
            )
    seconds = seconds_before + time.perf_counter() - started
    return Laws(results, corpus.seed, seconds, notes, ordered, sampled, counts)
