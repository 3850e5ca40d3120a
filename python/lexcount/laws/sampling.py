"""What the laws that read a corpus's sample share: its limits, its intervals and its control."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lexcount.data.corpus import Corpus, Sample
from lexcount.data.table import Ints, Ranks
from lexcount.errors import UnsupportedError, keyword
from lexcount.result import Estimate, Measure, Panel, Result, Section, show
from lexcount.stats.blocks import halves, interval_from_halves

SampleArrays = tuple[Ranks, Ints, Ints, int]  # as the compiled loops take a sample

# One row for the whole sample and then one for each half of it, with 1 for the folds that it has.
WHOLE_AND_HALVES = np.vstack([np.ones(len(halves().T)), halves()])

_MOST_TOKENS = 1 << 28
_TOKENS_A_THREAD = 20_000  # fewer are measured sooner than a thread starts
_NEGLIGIBLE = 0.01


def sample_of(corpus: Corpus, least: int) -> Sample:
    """The sample, for a law that needs `least` tokens and something to precede most of them."""
    corpus.require_order(least)
    if not least <= min(corpus.limit, corpus.n_tokens) <= _MOST_TOKENS:
        raise UnsupportedError(
            f"needs a {keyword('limit')} of {least:,} to {_MOST_TOKENS:,} tokens"
        )
    sample = corpus.sample
    if len(sample.text) < 2 * len(sample.keys):
        raise too_short("hold under two tokens each")
    return sample


def too_short(fact: str) -> UnsupportedError:
    return UnsupportedError(
        f"the documents {fact}, and nothing is measured across two of them; "
        f"if they are parts of one text, {keyword('join', True)} reads them as one"
    )


def threads_for(sample: Sample) -> int | None:
    return 1 if len(sample.text) < _TOKENS_A_THREAD else None


def arrays(sample: Sample, *, shuffled: bool = False) -> SampleArrays:
    text = sample.text
    ranks = sample.shuffled() if shuffled else text.ranks
    return ranks, text.document_offsets, sample.folds.edges, text.counts.n_types


def by_folds(
    sample: Sample, value: float, on_halves: ArrayLike, variance_ratio: float = 0.5
) -> Estimate:
    """`value` with the interval that its spread over the sample's halves gives."""
    interval = interval_from_halves(
        value, on_halves, variance_ratio=variance_ratio, null_model=sample.folds.null_model
    )
    return Estimate(float(value), interval, len(sample.text))


def against_control(sample: Sample, value: float, on_halves: ArrayLike) -> Estimate:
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
