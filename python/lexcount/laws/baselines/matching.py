"""A text's R and MAPE beside those of human text, at one length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, keyword
from lexcount.laws.baselines.lookup import (
    MEASURES,
    Baseline,
    HumanRange,
    human_baseline,
    likely_language,
    longest_length,
    measure,
    windows,
)
from lexcount.laws.frequencies import Frequencies
from lexcount.result import Number, Skipped, attempt


@dataclass(frozen=True)
class HumanMatch:
    """One measure of a text, at the length of the baseline named."""

    measure: str
    value: float
    human: HumanRange
    within: bool
    baseline: str
    length: int

    def numbers(self) -> list[Number]:
        label, human = MEASURES[self.measure], self.human
        return [
            Number(f"{label} at {self.length:,} tokens", self.value),
            Number(f"human {label}", human.mean, (human.low, human.high), self.baseline),
        ]


def match_human(
    name: str,
    value: float | None,
    sample: Frequencies,
    language: str | None,
    reference: Text | Sequence[Text] | None,
) -> HumanMatch | Skipped:
    """Set `value`, the measure `name` of the whole sample, beside its baseline.

    A text longer than the baseline reaches is measured on windows, if its order is known.
    """

    def match() -> HumanMatch:
        if sample.counts is None:
            raise UnsupportedError("a bare array has no tokenizer to choose a baseline by")
        longest = None if sample.tokens is None else len(sample.tokens)
        baseline = _baseline(sample.counts, longest, language, reference)
        own = value
        if sample.tokens is not None and baseline.length < sample.n_tokens:
            own = measure(windows(sample.tokens, baseline.length)).get(name, [None])[0]
        human = getattr(baseline, name)
        if own is None or human is None:
            raise UnsupportedError(f"{MEASURES[name]} needs more distinct counts")
        return HumanMatch(name, own, human, own in human, baseline.name, baseline.length)

    return attempt(match)


def _baseline(
    counts: Counts,
    ordered: int | None,
    language: str | None,
    reference: Text | Sequence[Text] | None,
) -> Baseline:
    tokenizer, length = counts.tokenizer.name, counts.n_tokens
    if reference is None and "; cased" in counts.tokenizer.identity:
        raise UnsupportedError(
            f"the shipped baseline is of lower-cased words; give texts with {keyword('reference')}"
        )
    language = language or likely_language(counts)
    longest = longest_length(tokenizer, language, reference)
    if ordered is not None:
        length = min(ordered, longest)
    elif length > longest:
        raise UnsupportedError(
            f"the human baseline reaches {longest:,} tokens, and counts alone cannot be cut to that"
        )
    return human_baseline(length, tokenizer=tokenizer, language=language, reference=reference)
