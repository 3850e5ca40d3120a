"""Measuring the laws on sources brought to one length, and on excerpts of their documents."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lexcount.comparison.contrasts import Contrast, Spread, compared, contrast
from lexcount.comparison.dealing import FEWEST_DOCUMENTS, EvenSample, unit_of
from lexcount.comparison.parts import Parts, PartTexts
from lexcount.data.corpus import INDEPENDENT_DOCUMENTS, Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import FrequencyTable, Strings
from lexcount.data.text import Text
from lexcount.laws.law import Law, LawOptions
from lexcount.laws.suite import run_laws
from lexcount.machine import return_freed_memory
from lexcount.parallel import (
    current_listener,
    current_threads,
    for_each,
    listening,
    parallel_map,
    phase,
    using_threads,
)
from lexcount.result import Line, Panel, Result, Section, Skipped

_BRIEF = LawOptions(brief=True)
_FROM_FREQUENCIES = ("zipf", "diversity")  # a sample of saved counts has nothing else
_BYTES_A_SAMPLED_TOKEN = 64  # that the laws take while they run
_EXCERPTS = 12
_EXCERPT_TOKENS = 30_000


def contrasts(
    laws: Sequence[Law],
    corpora: Mapping[str, Corpus],
    samples: Mapping[str, EvenSample],
    pairs: Sequence[tuple[str, str]],
    memory: int,
) -> dict[str, Contrast | Skipped]:
    """Each law on as many tokens of each corpus as its sample holds, within `memory` bytes."""
    if not laws:
        return {}
    ordered = unit_of([*corpora.values()]) != "tokens"

    def measure(name: str) -> dict[str, Result]:
        if not ordered:
            return _without_order(laws, corpora[name], samples[name])
        shortest = min(corpora.values(), key=lambda corpus: corpus.n_tokens)
        portion = _portion(corpora[name], samples[name].n_tokens, shortest)
        return dict(run_laws(laws, portion, _BRIEF).results)

    # Some laws keep to one thread, so sources go side by side as far as the memory allows.
    sampled = max(min(samples[name].n_tokens, own.limit) for name, own in corpora.items())
    threads, found = current_threads(), dict[str, dict[str, Result]]()
    at_once = max(1, min(threads, len(corpora), memory // (_BYTES_A_SAMPLED_TOKEN * sampled)))
    if any(corpus.beyond_sample for corpus in corpora.values()):
        at_once = 1  # a table of n-grams takes all the threads, and the memory that is left
    listener, speaking = current_listener(), threading.Lock()

    def run(name: str) -> None:
        speaks = speaking.acquire(blocking=False)  # one bar can show only one source's progress
        with using_threads(-(-threads // at_once)), listening(listener if speaks else None):
            found[name] = measure(name)
        return_freed_memory()
        if speaks:
            speaking.release()

    for_each(run, corpora, at_once)
    results = {name: found[name] for name in corpora}
    n_tests = max(sum(len(compared(result)) for result in own.values()) for own in found.values())
    dealt = {
        n for pair in pairs if unit_of([corpora[n] for n in pair]) == "documents" for n in pair
    }
    by_documents = {name: own for name, own in corpora.items() if ordered and name in dealt}
    spreads = _spreads(laws, by_documents, samples, results)
    return {
        law.name: contrast(
            law,
            {name: own[law.name] for name, own in results.items()},
            {name: own.get(law.name, {}) for name, own in spreads.items()},
            pairs,
            n_tests,
        )
        for law in laws
    }


def _portion(corpus: Corpus, n_tokens: int, shortest: Corpus) -> Corpus:
    """A portion's vocabulary grows in random document order, so shard order makes no difference."""
    if len(corpus.lengths) == 1 and n_tokens == corpus.n_tokens:
        return corpus
    if corpus.n_documents == 1:
        return corpus.portion(n_tokens)
    # Blocks as long as the shortest source's documents are like for like, but a few are not even.
    like = min(n_tokens // len(shortest.lengths), n_tokens // 4)
    return corpus.portion(n_tokens, max(like, n_tokens // 16, 1000))


def _without_order(laws: Sequence[Law], corpus: Corpus, sample: EvenSample) -> dict[str, Result]:
    counts = corpus.counts
    if sample.n_tokens < counts.n_tokens:
        falling = sample.uses.falling()
        nameless = Strings(np.zeros(0, np.uint8), np.broadcast_to(np.int64(0), len(falling) + 1))
        table = FrequencyTable(falling, np.broadcast_to(np.int64(0), len(falling)), nameless)
        counts = Counts(table, counts.tokenizer, sample.n_tokens)
    able = [law for law in laws if law.name in _FROM_FREQUENCIES]
    results = dict(run_laws(able, Corpus(counts, seed=corpus.seed), _BRIEF).results)
    if counts.has_positions:
        results["heaps"] = _Growth(corpus.counts)
    skipped = Skipped("this law needs the order of every text, which counts do not keep")
    return {law.name: results.get(law.name, skipped) for law in laws}


@dataclass(frozen=True)
class _Growth(Result):
    """Counts keep their growth curve, but cannot be cut to another's length to measure it."""

    counts: Counts

    def curves(self) -> list[Panel]:
        curve = Line(*self.counts.growth(), role="data")
        return [Panel([curve], "tokens read, n", "types seen, V", "xy")]

    def section(self) -> Section:
        return Section("", explanation="How the vocabulary of each whole source grows with length.")


def _spreads(
    laws: Sequence[Law],
    corpora: Mapping[str, Corpus],
    samples: Mapping[str, EvenSample],
    results: Mapping[str, Mapping[str, Result]],
) -> dict[str, dict[str, dict[str, Spread]]]:
    """By source, law and measure: how it varies between documents, where its interval does not say.

    An interval from blocks of six novels knows nothing of how a seventh would differ.
    """

    def by_documents(result: Result) -> bool:
        intervals = (estimate.interval for estimate in compared(result).values())
        return all(own.null_model == INDEPENDENT_DOCUMENTS for own in intervals if own)

    needed = [law for law in laws if not all(by_documents(results[n][law.name]) for n in corpora)]
    if not needed:
        return {name: {} for name in corpora}
    parts = {name: Parts.of_documents(own).grouped(_EXCERPTS) for name, own in corpora.items()}
    # As long as most parts allow, so that one short note among the books costs only itself.
    usual = min(
        np.sort(own.sizes)[max(len(own) - FEWEST_DOCUMENTS, 0) // 3] for own in parts.values()
    )
    length = min(int(usual), _EXCERPT_TOKENS)
    spreads = {}
    for name, corpus in corpora.items():
        (collected,) = corpus.scan(
            [PartTexts(parts[name].middles(length, exactly=True))], "Sampling"
        )
        texts = list(collected.texts(corpus))
        found = _on_excerpts(needed, texts, corpus.seed)
        documents = corpus.n_documents * samples[name].n_tokens / corpus.n_tokens
        share = min(1.0, sum(text.counts.n_documents for text in texts) / documents)
        spreads[name] = {
            law.name: _spread(results[name][law.name], [own[law.name] for own in found], share)
            for law in needed
        }
    return spreads


def _on_excerpts(laws: Sequence[Law], texts: list[Text], seed: int) -> list[dict[str, Result]]:
    with phase("Comparing documents", len(texts), "excerpts") as advance:

        def measure(text: Text) -> dict[str, Result]:
            results = dict(run_laws(laws, Corpus.of(text, seed=seed), _BRIEF).results)
            advance(1)
            return results

        return parallel_map(measure, texts)


def _spread(whole: Result, on_excerpts: list[Result], share: float) -> dict[str, Spread]:
    def units(result: Result) -> list[str]:
        return [panel.x_label for panel in result.curves()[:1]]

    found = [compared(result) for result in on_excerpts if units(result) == units(whole)]
    values = {key: [own[key].value for own in found if key in own] for key in compared(whole)}
    return {key: Spread(np.array(own), share) for key, own in values.items() if len(own) > 2}
