"""Information content: a word's length grows with its mean surprisal in context."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from lexcount.data.corpus import Corpus, Limit
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UsageError, keyword
from lexcount.laws.information.surprisal import sum_surprisals
from lexcount.laws.information.trends import VARIANCE_RATIO, FrequentWords, Trend
from lexcount.laws.law import Law, LawOptions
from lexcount.laws.sampling import (
    WHOLE_AND_HALVES,
    Brief,
    against_control,
    bracketed,
    by_folds,
    direction,
    negligible,
    sample_note,
    text_and_shuffle,
    tokens_of,
)
from lexcount.parallel import using_threads
from lexcount.result import (
    NORMAL_QUANTILE,
    Cell,
    Estimate,
    Figure,
    Line,
    Mark,
    Measure,
    Panel,
    Points,
    Result,
    Section,
    Table,
    hidden,
    number,
)

_FEWEST_TOKENS = 1000
_CONTEXT, _LONGEST_CONTEXT = 2, 4
_MIN_COUNT = 10
_AXES = "length of the word in characters", "mean surprisal in bits"
_TITLE = "Information content"
_EXPLANATION = (
    "A word's surprisal is how hard it is to guess from the words before it, in bits. Longer words "
    "should be more surprising, though rarity alone predicts that too. ρ is the rank correlation "
    "of length and surprisal: 0 for no relation, 1 for a perfect one."
)


@dataclass(frozen=True, eq=False)
class Information(Result):
    """Surprisal given `context` tokens, beside that from frequency alone and in shuffled text."""

    law = "information"

    context: int
    n_words: int
    in_context: Trend
    by_frequency: Trend
    shuffled: Trend
    advantage: Estimate  # ρ in context, less ρ by frequency
    bits_a_token: float
    shuffled_bits_a_token: float
    order_gain: Estimate  # the second of those less the first
    lengths: Ints
    tokens: int
    corpus_tokens: int = hidden()
    words: list[str] = hidden()

    @property
    def verdict(self) -> str:
        rho = self.in_context.rho
        # The interval holds this vocabulary fixed, and chance alone gives any vocabulary some ρ.
        chance = NORMAL_QUANTILE / np.sqrt(self.n_words - 1)
        if abs(rho.value) <= chance:
            return (
                f"Surprisal shows no clear relation to length: ρ = {rho.value:.2f}, where chance "
                f"gives {self.n_words:,} words up to ±{chance:.2f}."
            )
        if (sign := direction(rho)) == 0:
            return f"Surprisal shows no clear relation to length: ρ = {bracketed(rho)}."
        found = (
            f"Longer words are {'more' if sign > 0 else 'less'} surprising: ρ = {bracketed(rho)}."
        )
        if negligible(self.order_gain, self.bits_a_token) or direction(self.order_gain) == 0:
            return (
                f"{found} Word order adds nothing clear to that: shuffled, the text has "
                f"ρ = {self.shuffled.rho.value:.2f}."
            )
        standing = {
            1: "Context predicts length better than frequency does",
            0: "Neither context nor frequency clearly predicts length better",
            -1: "Context predicts length less well than frequency does",
        }[sign * direction(self.advantage)]
        return f"{found} {standing}: the difference in ρ is {bracketed(self.advantage)}."

    def measured(self) -> list[Measure]:
        bits = Estimate(self.bits_a_token, tokens=self.tokens)
        return [
            *_compared(self.in_context),
            Measure("advantage", "ρ gained on frequency", self.advantage, True),
            Measure("order_gain", "bits a token saved by word order", self.order_gain, True),
            Measure("rho_by_frequency", "ρ by frequency", self.by_frequency.rho, True),
            Measure("bits_a_token", "bits a token", bits, True),
        ]

    def curves(self) -> list[Panel]:
        return _curves(self.lengths, self.in_context)

    def section(self) -> Section:
        trends = {
            "in context": self.in_context,
            "by frequency alone": self.by_frequency,
            "in shuffled context": self.shuffled,
        }
        rows: list[list[Cell]] = [
            [name, *(number("", e.value, e.interval) for e in (t.slope, t.intercept, t.rho))]
            for name, t in trends.items()
        ]
        slope = self.in_context.slope.value
        line = self.in_context.intercept.value + slope * self.lengths
        marks: list[Mark] = [
            Points(self.lengths, self.in_context.means, "in context"),
            Line(self.lengths, line, f"{slope:.2f} bits a letter"),
            Line(self.lengths, self.by_frequency.means, "by frequency alone", role="rival"),
            Points(self.lengths, self.shuffled.means, "shuffled", role="control"),
        ]
        caption = "The mean over the words of each length."
        return Section(
            _TITLE,
            explanation=_EXPLANATION,
            verdict=self.verdict,
            numbers=[own.number(detail=i > 3) for i, own in enumerate(self.measured())],
            tables=[Table("Surprisal and length", ["surprisal", "slope", "intercept", "ρ"], rows)],
            figures=[Figure("information", [Panel(marks, *_AXES)], caption)],
            notes=[
                *sample_note(self.tokens, self.corpus_tokens),
                f"{self.n_words:,} words, each predicted from up to {self.context} before it in "
                "its document. The shuffle puts each document's tokens in random order.",
            ],
        )


def information(
    text: Corpus | Text,
    *,
    context: int = _CONTEXT,
    min_count: int = _MIN_COUNT,
    limit: Limit | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int | None = None,
) -> Information:
    """Relate the length of frequent words to their mean surprisal in context.

    Parameters
    ----------
    text
        From `lexcount.read` or `lexcount.read_corpus`.
    context
        How many tokens before a word predict it, from 1 to 4. They lie in its own document.
    min_count
        A word needs this many uses in the sample. At most the 25,000 commonest are measured.
    limit
        The size of the sample, drawn from across the text; 5 million tokens by default. With
        "all", every token is read, through tables on disk.
    join
        Whether the documents are parts of one text.
    seed
        Chooses the sample, its folds and the shuffle; 0 by default.
    threads
        All cores by default. They change no number.
    replicas
        Every law takes it. This one simulates nothing.

    Returns
    -------
    Information
        `in_context`, `by_frequency` and `shuffled` each have a `slope` and Spearman's `rho`.
        `advantage` is positive where context predicts length better than frequency does.

    Example
    -------
    >>> result = lexcount.information(lexcount.read("moby.txt"))
    >>> round(result.in_context.rho.value, 2)
    0.35
    """
    if not (isinstance(context, int | np.integer) and 1 <= context <= _LONGEST_CONTEXT):
        raise UsageError(f"{keyword('context')} must be from 1 to {_LONGEST_CONTEXT} tokens")
    corpus = Corpus.of(text, seed=seed, limit=limit, join=join)
    with using_threads(threads):
        sample = tokens_of(corpus, _FEWEST_TOKENS)
        words = FrequentWords(sample, max(min_count, 1))
        predict = partial(sum_surprisals, sample, context, words.n_ranks)
        own, control = text_and_shuffle(sample, predict)
    in_context, by_frequency, shuffled = map(words.trend, (own, words.by_frequency(own), control))
    uses = WHOLE_AND_HALVES @ own.uses.sum(axis=0)
    bits, shuffled_bits = (WHOLE_AND_HALVES @ one.bits.sum(axis=0) / uses for one in (own, control))
    gain = shuffled_bits - bits
    return Information(
        context=context,
        n_words=len(words.words),
        in_context=in_context,
        by_frequency=by_frequency,
        shuffled=shuffled,
        advantage=by_folds(
            sample,
            in_context.rho.value - by_frequency.rho.value,
            in_context.rho_on_halves - by_frequency.rho_on_halves,
            VARIANCE_RATIO,
        ),
        bits_a_token=float(bits[0]),
        shuffled_bits_a_token=float(shuffled_bits[0]),
        order_gain=against_control(sample, gain[0], gain[1:]),
        lengths=words.lengths,
        tokens=sample.n_tokens,
        corpus_tokens=corpus.n_tokens,
        words=words.words,
    )


def _compared(trend: Trend) -> list[Measure]:
    return [
        Measure("rho", "ρ in context", trend.rho, True, True),
        Measure("slope", "slope in bits a letter", trend.slope, True, True),
    ]


def _curves(lengths: Ints, trend: Trend) -> list[Panel]:
    return [Panel([Points(lengths, trend.means, joined=True)], *_AXES)]


def _measure(corpus: Corpus, options: LawOptions) -> Result:
    if not options.brief:
        return information(corpus)
    sample = tokens_of(corpus, _FEWEST_TOKENS)
    words = FrequentWords(sample, _MIN_COUNT)
    trend = words.trend(sum_surprisals(sample, _CONTEXT, words.n_ranks))
    return Brief(_TITLE, _EXPLANATION, _compared(trend), _curves(words.lengths, trend))


LAW = Law("information", _TITLE, _measure, reads_tables=True)
