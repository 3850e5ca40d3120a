"""What the laws that read a corpus's sample share: its limits, its intervals and its control."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.corpus import Corpus, Sample
from lexcount.data.table import Ints, Ranks
from lexcount.errors import UnsupportedError, keyword
from lexcount.parallel import parallel_map
from lexcount.result import Estimate, Measure, Panel, Result, Section, show
from lexcount.stats.blocks import halves, interval_from_halves

Value = TypeVar("Value")
SampleArrays = tuple[Ranks, Ints, Ints, int]  # as the compiled loops take a sample
Tokens = Sample | Corpus  # a whole corpus is read through tables: see ngram_tables.py

# One row for the whole sample and then one for each half of it, with 1 for the folds that it has.
WHOLE_AND_HALVES = np.vstack([np.ones(len(halves().T)), halves()])

_MOST_TOKENS = 1 << 28
_TOKENS_A_THREAD = 20_000  # fewer are measured sooner than a thread starts
_NEGLIGIBLE = 0.01


def tokens_of(corpus: Corpus, least: int) -> Tokens:
    """What a law reads that needs `least` tokens, and something to precede most of them."""
    corpus.require_order(least)
    if not least <= min(corpus.limit, corpus.n_tokens) <= _MOST_TOKENS:
        raise UnsupportedError(
            f"needs a {keyword('limit')} of {least:,} to {_MOST_TOKENS:,} tokens, or all"
        )
    tokens = every_token(corpus) if corpus.beyond_sample else corpus.sample
    if tokens.n_tokens < 2 * len(tokens.keys if isinstance(tokens, Sample) else tokens.lengths):
        raise too_short("hold under two tokens each")
    return tokens


def every_token(corpus: Corpus) -> Corpus:
    """The corpus with ranks like a sample's, whose ties do not follow the order of the shards."""
    return corpus.kept("every token", lambda: corpus.portion(corpus.n_tokens))


def too_short(fact: str) -> UnsupportedError:
    return UnsupportedError(
        f"the documents {fact}, and nothing is measured across two of them; "
        f"if they are parts of one text, {keyword('join', True)} reads them as one"
    )


def threads_for(sample: Tokens) -> int | None:
    return 1 if sample.n_tokens < _TOKENS_A_THREAD else None


def text_and_shuffle(sample: Tokens, measure: Callable[[bool], Value]) -> list[Value]:
    """`measure(shuffled)` for each. A table takes all the threads, so those are made in turn."""
    both = False, True
    return parallel_map(measure, both) if isinstance(sample, Sample) else [*map(measure, both)]


def arrays(sample: Sample, *, shuffled: bool = False) -> SampleArrays:
    text = sample.text
    ranks = sample.shuffled() if shuffled else text.ranks
    return ranks, text.document_offsets, sample.folds.edges, text.counts.n_types


def by_folds(
    sample: Tokens, value: float, on_halves: ArrayLike, variance_ratio: float = 0.5
) -> Estimate:
    """`value` with the interval that its spread over the sample's halves gives."""
    interval = interval_from_halves(
        value, on_halves, variance_ratio=variance_ratio, null_model=sample.folds.null_model
    )
    return Estimate(float(value), interval, sample.n_tokens)


def against_control(sample: Tokens, value: float, on_halves: ArrayLike) -> Estimate:
    """The same for a difference from the shuffle.

    Where order has no effect, the noise comes from pairs of tokens that match by chance. A half
    sees its share of such a pair, which shows only half of that variance.
    """
    return by_folds(sample, value, on_halves, variance_ratio=1)


def direction(estimate: Estimate) -> int:
    """The estimate's sign, or 0 where its interval leaves that open."""
    interval = estimate.interval
    return 0 if interval is None or 0 in interval else int(np.sign(interval.low))


def negligible(effect: Estimate, base: float) -> bool:
    """Whether the whole interval of an effect lies within 1% of what it acts on."""
    interval = effect.interval
    return interval is not None and max(-interval.low, interval.high) <= _NEGLIGIBLE * base


def bracketed(estimate: Estimate, spec: str = ".2f") -> str:
    """Such as "0.17 [0.15, 0.19]", with more digits where the ends lie near each other or zero."""
    if (interval := estimate.interval) is None:
        return show(estimate.value, spec)
    low, high = interval.low, interval.high
    finest = min((gap for gap in (abs(low), abs(high), high - low) if gap), default=1)
    spec = spec.replace(".2f", ".2f" if finest >= 0.01 else ".3f" if finest >= 0.001 else ".4f")
    return f"{show(estimate.value, spec)} [{show(low, spec)}, {show(high, spec)}]"


def sample_note(tokens: int, corpus_tokens: int) -> list[str]:
    if tokens == corpus_tokens:
        return []
    return [f"This rests on {tokens:,} tokens from across the corpus's {corpus_tokens:,}."]


@dataclass(frozen=True, eq=False)
class Brief(Result):
    """Only what `compare` takes from a law, for which no control or test is needed."""

    title: str
    explanation: str
    measures: list[Measure]
    panels: list[Panel]

    def measured(self) -> list[Measure]:
        return self.measures

    def curves(self) -> list[Panel]:
        return self.panels

    def section(self) -> Section:
        numbers = [measure.number() for measure in self.measures]
        return Section(self.title, explanation=self.explanation, numbers=numbers)
