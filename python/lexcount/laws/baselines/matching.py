"""A text's R and MAPE beside those of human text, at one length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, keyword
from lexcount.laws.baselines.lookup import (
    MEASURES,
    SHORTEST,
    WINDOWS,
    Baseline,
    HumanRange,
    human_baseline,
    likely_language,
    longest_length,
    measure,
    windows,
)
from lexcount.result import Number, Skipped, attempt

_MOST_DOCUMENTS = 40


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

    def sentence(self, meaning: str) -> str:
        """`meaning` says in a few words what the measure is."""
        human = self.human
        place = "within" if self.within else "above" if self.value > human.high else "below"
        if not self.within and f"{self.value:.2f}" in (f"{human.low:.2f}", f"{human.high:.2f}"):
            place = f"just {place}"
        return (
            f"At {self.length:,} tokens, {meaning} ({MEASURES[self.measure]}) is {self.value:.2f}, "
            f"{place} the human range of {human.low:.2f} to {human.high:.2f}."
        )


def match_human(
    name: str,
    value: float | None,
    corpus: Corpus | None,
    language: str | None,
    reference: Text | Sequence[Text] | None,
) -> HumanMatch | Skipped:
    """Set `value`, the measure `name` of the whole corpus, beside its baseline.

    A baseline is of single texts. So a corpus of many documents, or one that is longer than the
    baseline reaches, is measured on windows inside the documents of its sample.
    """

    def match() -> HumanMatch:
        if corpus is None:
            raise UnsupportedError("a bare array has no tokenizer to choose a baseline by")
        corpus.counts.require_single_tokens("the human baseline")
        if reference is None:
            baseline = corpus.kept(
                ("baseline", language), lambda: _baseline(corpus, language, None)
            )
        else:
            baseline = _baseline(corpus, language, reference)
        own, length = value, baseline.length
        if corpus.ordered and length < corpus.n_tokens:
            found = corpus.kept(("human windows", length), lambda: _on_windows(corpus, length))
            own = found[name][0] if name in found else None
        human = getattr(baseline, name)
        if own is None or human is None:
            raise UnsupportedError(f"{MEASURES[name]} needs more distinct counts")
        return HumanMatch(name, own, human, own in human, baseline.name, length)

    return attempt(match)


def _baseline(
    corpus: Corpus, language: str | None, reference: Text | Sequence[Text] | None
) -> Baseline:
    tokenizer, length = corpus.counts.tokenizer, corpus.n_tokens
    if reference is None and "; cased" in tokenizer.identity:
        raise UnsupportedError(
            f"the shipped baseline is of lower-cased words; give texts with {keyword('reference')}"
        )
    language = language or likely_language(corpus.counts)
    longest = longest_length(tokenizer.name, language, reference)
    if corpus.ordered:
        # Half the tokens lie in documents at least this long.
        lengths = np.sort(np.diff(corpus.sample.text.document_offsets))
        typical = int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])
        if typical < SHORTEST and corpus.n_documents > 1:
            raise UnsupportedError(
                f"the human baseline needs documents of {SHORTEST} tokens; "
                f"{keyword('join', True)} would read these as parts of one text"
            )
        length = min(typical, longest)
    elif length > longest:
        raise UnsupportedError(
            f"the human baseline reaches {longest:,} tokens, and counts alone cannot be cut to that"
        )
    return human_baseline(length, tokenizer=tokenizer.name, language=language, reference=reference)


def _on_windows(corpus: Corpus, length: int) -> dict[str, tuple[float, float]]:
    text = corpus.sample.text
    offsets = text.document_offsets
    chosen = np.flatnonzero(np.diff(offsets) >= length)[:_MOST_DOCUMENTS]  # their order is random
    each = -(-WINDOWS // len(chosen))
    documents = (text.ranks[offsets[i] : offsets[i + 1]] for i in chosen)
    return measure([window for ranks in documents for window in windows(ranks, length, each)])
