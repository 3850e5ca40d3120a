"""Information content: a word's length grows with its mean surprisal in context."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.information.surprisal import frequency_probabilities, mean_surprisals
from lexcount.laws.law import Law
from lexcount.laws.sequence.stream import text_and_shuffle
from lexcount.parallel import parallel_map, using_threads
from lexcount.result import (
    Cell,
    Estimate,
    Figure,
    Interval,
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
from lexcount.stats.blocks import BLOCKS, halves, interval_from_halves
from lexcount.stats.estimates import INDEPENDENT_TYPES, Floats
from lexcount.stats.lines import fit_line

_FEWEST_TOKENS = 1000
_FEWEST_WORDS = 2 * BLOCKS
_MOST_WORDS = 25_000
_LONGEST_WORD = 40
_LONGEST_CONTEXT = 4
_WORDS_A_POINT = 3


@dataclass(frozen=True, eq=False)
class Trend:
    """Bits against length, over words: I = intercept + slope·length, and Spearman's ρ."""

    intercept: Estimate
    slope: Estimate
    rho: Estimate
    means: Floats  # at each of the result's `lengths`
    bits: Floats = hidden()  # of each of the result's `words`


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
    lengths: Ints
    words: list[str] = hidden()

    def measured(self) -> list[Measure]:
        return [
            Measure("slope", "slope in bits a letter", self.in_context.slope, True, True),
            Measure("rho", "Spearman's ρ", self.in_context.rho, True, True),
        ]

    def curves(self) -> list[Panel]:
        means = Points(self.lengths, self.in_context.means, joined=True)
        return [Panel([means], "length of the word in characters", "mean surprisal in bits")]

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
        slope, rho = self.in_context.slope, self.in_context.rho
        line = self.in_context.intercept.value + slope.value * self.lengths
        marks: list[Mark] = [
            Points(self.lengths, self.in_context.means, "in context"),
            Line(self.lengths, line, f"{slope.value:.2f} bits a letter"),
            Line(self.lengths, self.by_frequency.means, "by frequency alone", role="rival"),
            Points(self.lengths, self.shuffled.means, "shuffled", role="control"),
        ]
        panel = Panel(marks, "length of the word in characters", "mean surprisal in bits")
        return Section(
            "Information content",
            explanation="Longer words carry more information: their mean surprisal, given the "
            "words before them, rises with their length. Rarity alone predicts this too.",
            verdict=self.verdict,
            numbers=[
                number("bits a letter", slope.value, slope.interval),
                number("ρ in context", rho.value, rho.interval),
                number("ρ gained on frequency", self.advantage.value, self.advantage.interval),
                number("bits a token", self.bits_a_token, detail=True),
                number("bits a token shuffled", self.shuffled_bits_a_token, detail=True),
            ],
            tables=[Table("Surprisal and length", ["surprisal", "slope", "intercept", "ρ"], rows)],
            figures=[Figure("information", [panel], "The mean over the words of each length.")],
            notes=[f"{self.n_words:,} words, each predicted from up to {self.context} before it."],
        )

    @property
    def verdict(self) -> str:
        def sign(interval: Interval | None) -> int:
            return 0 if interval is None or 0 in interval else int(np.sign(interval.low))

        rho = f"ρ = {self.in_context.rho.value:.2f}"
        if (direction := sign(self.in_context.rho.interval)) == 0:
            return f"Surprisal shows no clear relation to length ({rho})."
        rival = {1: "better than", 0: "about as well as", -1: "less well than"}
        return (
            f"Longer words are {'more' if direction > 0 else 'less'} surprising ({rho}); context "
            f"predicts length {rival[direction * sign(self.advantage.interval)]} frequency does "
            f"(ρ = {self.by_frequency.rho.value:.2f})."
        )


def information(
    text: Corpus | Text,
    *,
    context: int = 2,
    min_count: int = 10,
    seed: int | None = None,
    threads: int | None = None,
) -> Information:
    """Relate length to mean surprisal, over the words used `min_count` times or more."""
    if not 1 <= context <= _LONGEST_CONTEXT:
        raise UsageError(f"the context must be from 1 to {_LONGEST_CONTEXT} tokens")
    corpus = Corpus.of(text, seed=seed)
    corpus.require_order()
    with using_threads(threads):
        return _measure(corpus.sample.text, context, min_count, corpus.seed)


LAW = Law("information", "Information content", lambda corpus, _: information(corpus))


def _measure(text: Text, context: int, min_count: int, seed: int) -> Information:
    streams = text_and_shuffle(text, seed, least=_FEWEST_TOKENS)
    ranks, words = _words(text.counts, min_count)
    length = np.array([len(word.strip()) for word in words], np.int64)
    if len(ranks) < _FEWEST_WORDS:
        raise UnsupportedError(
            f"needs {_FEWEST_WORDS} spelled words used {min_count} times each; "
            f"there are {len(ranks)}"
        )
    words_by_length = np.bincount(length)
    lengths = np.flatnonzero(words_by_length >= _WORDS_A_POINT)
    if len(lengths) < 2:
        raise UnsupportedError("the tokens are all of one length")
    own, shuffled = parallel_map(lambda stream: mean_surprisals(stream, context), streams)
    by_frequency = -np.log2(frequency_probabilities(streams[0]))
    # Row 0 is all words. The halves take them in turn, so each has words of every frequency.
    subsets = np.vstack([np.ones(BLOCKS, bool), halves()])[:, np.arange(len(ranks)) % BLOCKS]

    def trend(surprisals: Floats) -> tuple[Trend, Floats]:
        bits = surprisals[ranks].round(9)  # so that rounding errors break no ties
        line = fit_line(length, bits, subsets)
        by_rank = fit_line(_midranks(length), _midranks(bits), subsets)
        rho = np.sign(by_rank.slope) * np.sqrt(np.maximum(by_rank.r2, 0))
        means = np.bincount(length, bits)[lengths] / words_by_length[lengths]
        intercept, slope = _estimate(line.intercept), _estimate(line.slope)
        return Trend(intercept, slope, _estimate(rho), means, bits), rho

    (in_context, rho), (frequency, rival_rho) = trend(own), trend(by_frequency)
    if np.isnan(rho[0] + rival_rho[0]):
        raise UnsupportedError("all words are equally frequent or equally predictable")
    return Information(
        context=context,
        n_words=len(ranks),
        in_context=in_context,
        by_frequency=frequency,
        shuffled=trend(shuffled)[0],
        advantage=_estimate(rho - rival_rho),
        bits_a_token=float(np.average(own, weights=text.counts.frequencies)),
        shuffled_bits_a_token=float(np.average(shuffled, weights=text.counts.frequencies)),
        lengths=lengths,
        words=words,
    )


def _words(counts: Counts, min_count: int) -> tuple[Ints, list[str]]:
    """The frequent types that hold a letter, and no part of a character."""
    head = counts.table.rows(
        0, int(np.count_nonzero(counts.frequencies[:_MOST_WORDS] >= min_count))
    )
    spelled = (spelling.decode("utf-8", "replace") for spelling in head.spellings.to_list())
    words = {
        rank: word
        for rank, word in enumerate(spelled)
        if len(word) <= _LONGEST_WORD and "\ufffd" not in word and any(map(str.isalpha, word))
    }
    return np.array(list(words), np.int64), list(words.values())


def _midranks(values: Floats | Ints) -> Floats:
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])


def _estimate(on_subsets: Floats) -> Estimate:
    value = float(on_subsets[0])
    return Estimate(
        value, interval_from_halves(value, on_subsets[1:], null_model=INDEPENDENT_TYPES)
    )
