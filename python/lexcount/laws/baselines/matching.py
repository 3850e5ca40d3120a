"""One measure of a text beside that of human text, at one length."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, keyword
from lexcount.laws.baselines.references import References
from lexcount.laws.baselines.stretches import LABELS, measure_stretches, starts
from lexcount.laws.baselines.table import (
    FEW_BOOKS,
    SHORTEST,
    Bands,
    HumanRange,
    baseline_name,
    check_choice,
    likely_language,
    shipped_bands,
)
from lexcount.laws.law import Extent, Law, LawOptions
from lexcount.result import Number, Skipped, attempt, hidden

NO_MEASURE = Skipped("the text does not support the measure itself")
_NOT_WANTED = Skipped("only the measures were asked for")
_STRETCHES = 3, 15  # the fewest and the most that stand for a corpus
_TOKENS_A_STRETCH = 10_000  # of the corpus, so that a small group costs little
_MOST_TOKENS = 500_000  # in all the stretches


@dataclass(frozen=True)
class HumanMatch:
    """One measure of a text, at the length of the baseline named."""

    measure: str
    value: float
    human: HumanRange
    within: bool
    baseline: str
    length: int
    stretches: int  # `value` is the median of so many; 0 where it is the law's own estimate
    where: str = hidden(default="")  # says on what it was measured
    caveat: str = hidden(default="")

    def numbers(self) -> list[Number]:
        label, human = LABELS[self.measure], self.human
        own = [Number(f"{label} at {self.length:,} tokens", self.value)] * bool(self.stretches)
        return [*own, Number(f"human {label}", human.mean, (human.low, human.high), self.baseline)]

    def sentence(self, meaning: str = "") -> str:
        """`meaning` says in a few words what the measure is."""
        human, label = self.human, LABELS[self.measure]
        spec = ".2f" if human.high - human.low >= 0.1 else ".3f"
        value, low, high = (format(v, spec) for v in (self.value, human.low, human.high))
        place = "within" if self.within else "above" if self.value > human.high else "below"
        if not self.within and value in (low, high):
            place = f"just {place}"
        return (
            f"{self.where}, {f'{meaning} ({label})' if meaning else label} is "
            f"{'typically ' * (self.stretches > 1)}{value}, {place} the human range of {low} to "
            f"{high}{self.caveat}."
        )


def with_human(verdict: str, match: HumanMatch | Skipped, meaning: str = "") -> str:
    return f"{verdict} {match.sentence(meaning)}" if isinstance(match, HumanMatch) else verdict


def human_numbers(match: HumanMatch | Skipped) -> list[Number]:
    return match.numbers() if isinstance(match, HumanMatch) else []


def human_notes(match: HumanMatch | Skipped) -> list[str]:
    if isinstance(match, HumanMatch) or match in (NO_MEASURE, _NOT_WANTED):
        return []
    return [f"Skipped human baseline: {match.skipped}."]


def baseline_options(
    language: str | None, genre: str | None, reference: Text | Sequence[Text] | None
) -> LawOptions:
    """A law function's choice of baseline, refused at once if there can be none such."""
    check_choice(language, genre, reference is not None)
    texts = None if reference is None else References(reference).texts
    return LawOptions(language=language, genre=genre, reference=texts)


def match_human(
    name: str, value: float | None, corpus: Corpus | None, options: LawOptions, law: Law | None
) -> HumanMatch | Skipped:
    """Set the measure `name` beside its baseline. `law` measures it, if it is one of order.

    `value` is that of the whole corpus, or None if it was taken with other settings than the
    baseline's. A baseline is of single texts. So a corpus of many documents, or a text that is
    longer than the baseline reaches, is measured on stretches inside the documents of its sample.
    """

    def match() -> HumanMatch:
        if corpus is None:
            raise UnsupportedError("a bare array has no tokenizer to choose a baseline by")
        corpus.counts.require_single_tokens("the human baseline")
        caveat = ""
        if options.reference is None:
            bands = _bands(corpus, options)
            length = measured_at = _length(corpus, bands.lengths[-1])
            human, source = bands.range(name, bands.nearest_length(length)), bands.source(length)
            caveat = f" (from {source})" * (bands.n_books(length) < FEW_BOOKS)
        else:
            references = References(options.reference)
            length = _length(corpus, references.longest)
            # Measures of order cost more, so groups of nearly one length share their ranges.
            measured_at = length if law is None else _quarter_doubling(length)
            human = references.ranges(measured_at, law).get(name)
            source = references.source(measured_at)
        own, count, where = value, 0, f"At {length:,} tokens"
        if human and corpus.ordered and (length < corpus.n_tokens or (law and value is None)):
            stretches, where = _stretches(corpus, length)
            key = "on stretches", length, law and law.name
            values = corpus.kept(key, lambda: measure_stretches(stretches, law)).get(name, [])
            own, count = float(np.median(values)) if values else None, len(values)
        if own is None or human is None:
            raise UnsupportedError(f"{length:,} tokens are too few for a range of {LABELS[name]}")
        baseline = baseline_name(source, corpus.counts.tokenizer.name, measured_at)
        return HumanMatch(name, own, human, own in human, baseline, length, count, where, caveat)

    return _NOT_WANTED if options.brief else attempt(match)


def _bands(corpus: Corpus, options: LawOptions) -> Bands:
    tokenizer = corpus.counts.tokenizer
    if "; cased" in tokenizer.identity:
        raise UnsupportedError(
            f"the shipped baseline is of lower-cased words; give texts with {keyword('reference')}"
        )
    language = options.language or corpus.kept("language", lambda: likely_language(corpus.counts))
    return shipped_bands(tokenizer.name, language, options.genre)


def _length(corpus: Corpus, longest: int) -> int:
    """A single text's own, if the baseline reaches so far; else a round length of its parts."""
    if not corpus.ordered and corpus.n_tokens > longest:
        raise UnsupportedError(
            f"the human baseline reaches {longest:,} tokens, and counts alone cannot be cut to that"
        )
    if not corpus.ordered or (corpus.n_documents == 1 and corpus.n_tokens <= longest):
        return corpus.n_tokens
    if corpus.kept("extent", lambda: Extent.of(corpus, None)).document < SHORTEST:
        raise UnsupportedError(
            f"the human baseline needs documents of {SHORTEST} tokens; "
            f"{keyword('join', True)} would read these as parts of one text"
        )
    return min(corpus.kept("typical block", lambda: _typical_block(corpus)), longest)


def _typical_block(corpus: Corpus) -> int:
    """Half the sample lies in blocks at least this long: 1, 2 or 5 times a power of ten."""
    lengths = np.sort(np.diff(corpus.sample.text.document_offsets))
    typical = int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])
    if len(lengths) == 1:
        return typical
    power = 10 ** (len(str(typical)) - 1)
    return int(max(step * power for step in (1, 2, 5) if step * power <= typical))


def _quarter_doubling(length: int) -> int:
    return max(int(1000 * 2 ** (math.floor(4 * math.log2(max(length, 1) / 1000)) / 4)), 1)


def _stretches(corpus: Corpus, length: int) -> tuple[list[Corpus], str]:
    """Stretches from inside the corpus's documents, and words that say so."""
    if length == corpus.n_tokens:  # not kept: a corpus that held itself would outlive its use
        return [corpus], f"At {length:,} tokens and with the usual settings"
    return corpus.kept(("stretches", length), lambda: _cut(corpus, length))


def _cut(corpus: Corpus, length: int) -> tuple[list[Corpus], str]:
    text, (fewest, most) = corpus.sample.text, _STRETCHES
    offsets = text.document_offsets
    wanted = max(min(corpus.n_tokens // _TOKENS_A_STRETCH, _MOST_TOKENS // length, most), fewest)
    chosen = np.flatnonzero(np.diff(offsets) >= length)[:wanted]  # their order is random
    found = [
        first + start
        for first, size in zip(offsets[chosen], np.diff(offsets)[chosen].tolist(), strict=True)
        for start in starts(size, length, min(wanted // len(chosen), size // length))
    ]
    where = f"In {len(found)} stretches" if len(found) > 1 else "In a stretch"
    where += f" of {length:,} tokens" + " from inside its documents" * (corpus.n_documents > 1)
    return [Corpus.of(text.stretch(start, start + length)) for start in found], where
