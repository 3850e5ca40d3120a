"""Two sources type by type: their divergence, keywords and overlap."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lexcount.comparison.dealing import FEWEST_TOKENS, Deals, EvenSample, Unit, divide, unit_of
from lexcount.comparison.divergence import Divergence, divergence, types_to_deal
from lexcount.comparison.keywords import Keywords, keywords, types_to_test
from lexcount.comparison.parts import PartCounts, Parts
from lexcount.comparison.phrases import Phrases, phrases
from lexcount.comparison.vocabulary import (
    Chosen,
    JointSpectrum,
    JointVocabulary,
    Overlap,
    Uses,
    kind_of_types,
    overlap,
)
from lexcount.counting.budget import Budget
from lexcount.data.corpus import Corpus
from lexcount.data.table import Ints
from lexcount.errors import UsageError, keyword
from lexcount.machine import resident_memory, return_freed_memory
from lexcount.parallel import current_threads, phase, using_threads
from lexcount.result import EstimateRow, Result, Section, Skipped, attempt

_BYTES_A_TYPE = 5
_TESTING_BYTES = 72 << 20  # for the types that are tested, whose number is bounded


@dataclass(frozen=True)
class Pair(Result):
    """The vocabularies of two texts, type by type."""

    names: tuple[str, str]
    divergence: Divergence | Skipped
    keywords: Keywords | Skipped
    overlap: Overlap | Skipped
    phrases: Phrases | Skipped | None = None  # of n-grams

    @property
    def listed(self) -> Phrases | Keywords | Skipped:
        """What is shown. The keywords among n-grams would give each phrase many times over."""
        return self.phrases if isinstance(self.phrases, Phrases) else self.keywords

    @property
    def significant(self) -> bool:
        parts = self.divergence, self.listed
        return any(not isinstance(part, Skipped) and part.significant for part in parts)

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for part in (self.divergence, self.keywords, self.overlap):
            for row in part.estimate_rows():
                yield row._replace(labels={"group": " − ".join(self.names)})

    def section(self) -> Section:
        lists = [self.listed, *[own for own in [self.phrases] if isinstance(own, Skipped)]]
        parts = [part.section() for part in (self.divergence, *lists, self.overlap)]
        verdict = f"{parts[0].verdict} {parts[1].verdict}".strip()
        return Section(" and ".join(self.names), verdict=verdict, parts=parts)


def compare_pair(
    names: tuple[str, str],
    all_corpora: Mapping[str, Corpus],
    all_samples: Mapping[str, EvenSample],
    *,
    fdr: float,
    n_deals: int,
    budget: Budget,
) -> Pair:
    """`bits` and the overlap are those of the samples, and the rest is of the whole corpora."""
    corpora, samples = [all_corpora[n] for n in names], [all_samples[n] for n in names]
    first, second = (corpus.counts for corpus in corpora)
    if kind_of_types(first) != kind_of_types(second):
        skipped = Skipped("the types of different tokenizers do not compare")
        return Pair(names, skipped, skipped, skipped)
    with phase("Matching types", 4, "steps") as advance:

        def step_done() -> None:
            if budget.process_cap:
                return_freed_memory()
            advance(1)

        _check_room(first.n_types + second.n_types, budget)
        vocabulary = JointVocabulary(first, second, budget.held_bytes)
        step_done()
        whole = compared = JointSpectrum(vocabulary, (samples[0].uses, samples[1].uses))
        if compared.tokens.tolist() != [first.n_tokens, second.n_tokens]:
            whole = JointSpectrum(vocabulary, (Uses.whole(first.table), Uses.whole(second.table)))
        step_done()
        tested = types_to_test(whole)
        step_done()
        dealt = types_to_deal(compared)
        step_done()

    unit: Unit = unit_of(corpora) if samples[0].windows else "tokens"
    seed, deals = corpora[0].seed, dict[str, Deals]()
    if whole.tokens.min() < FEWEST_TOKENS:
        tested = Chosen(tested.types[:0], tested.entries[:0])
    enough = compared.tokens.min() >= FEWEST_TOKENS
    if unit == "tokens" and enough:
        found = attempt(lambda: Deals.of_tokens(compared, *dealt[:2], n_deals, seed))
        deals = {} if isinstance(found, Skipped) else {"divergence": found}
    elif unit != "tokens":
        wanted = {}
        if len(tested.types):
            wanted["keywords"] = divide(corpora, None, len(tested.types)), tested.types
        if enough and isinstance(parts := attempt(lambda: divide(corpora, samples, 0)), list):
            wanted["divergence"] = parts, dealt.types
        counted = [
            _count(corpora[side], side, vocabulary, [*wanted.values()], budget) for side in (0, 1)
        ]
        for test, both in zip(wanted, zip(*counted, strict=True), strict=True):
            deals[test] = Deals.of_parts(unit, vocabulary, both, n_deals, seed)
    joined: Phrases | Skipped | None = None
    if first.ngram > 1 and "keywords" in deals:
        joined = phrases(corpora, whole, tested, deals["keywords"], fdr, names)
    elif first.ngram > 1:
        unordered = "phrases need the order of the text, which counts do not keep"
        joined = Skipped(unordered if unit == "tokens" else "too few n-grams recur", "Phrases")
    return Pair(
        names,
        divergence(compared, whole, dealt, deals.get("divergence"), names, _shared(*corpora)),
        keywords(whole, tested, unit, deals.get("keywords"), fdr, names),
        overlap(compared, names),
        joined,
    )


def _shared(first: Corpus, second: Corpus) -> float | None:
    if not (first.ordered and second.ordered):
        return None
    return first.tokens_shared_with(second) / min(first.n_tokens, second.n_tokens)


def _count(
    corpus: Corpus,
    side: int,
    vocabulary: JointVocabulary,
    tests: list[tuple[list[Parts], Ints]],
    budget: Budget,
) -> list[PartCounts]:
    """What each test needs of one corpus, in a single reading."""
    collectors = []
    for parts, types in tests:
        rows = vocabulary.rows(types)[side]
        collectors.append(PartCounts(corpus, parts[side], np.sort(rows[rows >= 0])))
    if not collectors:
        return []
    copies = budget.held_bytes // sum(own.n_bytes for own in collectors)  # one for each thread
    with using_threads(max(1, min(current_threads(), copies))):
        return corpus.scan(collectors, "Counting by document")


def _check_room(n_types: int, budget: Budget) -> None:
    """Tables can spill to disk, but not which type of one is which of the other."""
    if budget.process_cap:
        return_freed_memory()
        needed = resident_memory() + _BYTES_A_TYPE * n_types + min(128 * n_types, _TESTING_BYTES)
        if needed > budget.process_cap:
            enough = (
                f"{(needed * 3 // 2 >> 26) + 1 << 6}M"  # with a higher cap, more stays in memory
            )
            raise UsageError(
                f"matching {n_types:,} types needs more memory; give {keyword('memory', enough)}"
            )
