"""Long-range correlation: where a word, a letter or a rare word falls tells of places far away."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.laws.correlation.memory import Memory, memory
from lexcount.laws.law import Law, one_letter
from lexcount.laws.recurrence.gaps import telling_word
from lexcount.laws.reporting import p_value
from lexcount.laws.sequence.spelling import code_points, names_of, rank_of, spelled_out
from lexcount.laws.sequence.stream import text_and_shuffle
from lexcount.parallel import using_threads
from lexcount.result import (
    Estimate,
    Figure,
    Interval,
    Line,
    Mark,
    Measure,
    Number,
    Panel,
    Points,
    Result,
    Section,
    Skipped,
    Table,
    attempt,
    number,
)

_FEWEST_TOKENS = 2000
_RARE_SHARE = 1 / 16


@dataclass(frozen=True, eq=False)
class Correlation(Result):
    """Three series. The first four fields are of the word, if one was named, else of rare words."""

    law = "correlation"

    series: str
    gamma: float
    interval: Interval | None
    shuffled_gamma: float
    word: Memory | Skipped
    letter: Memory | Skipped
    rare: Memory | Skipped
    tokens: int

    @property
    def verdict(self) -> str:
        return self.section().verdict

    def measured(self) -> list[Measure]:
        if isinstance(rare := self.rare, Skipped):
            return []
        gamma = Estimate(rare.gamma, rare.interval, self.tokens)
        return [Measure("gamma", "γ of rare words", gamma, True, True)]

    def curves(self) -> list[Panel]:
        if isinstance(rare := self.rare, Skipped):
            return []
        relative = rare.variance / rare.windows / (rare.shuffled_variance[0] / rare.windows[0])
        curve = Points(rare.windows, relative, joined=True)
        return [Panel([curve], "window in tokens, t", "variance / t, of rare words", "xy")]

    def section(self) -> Section:
        parts = self.word, self.letter, self.rare
        measured = [part for part in parts if isinstance(part, Memory)]
        main = next(part for part in measured if part.name == self.series)
        rows = [
            [
                part.name,
                number("", part.gamma, part.interval),
                part.shuffled_gamma,
                p_value("", part.test),
                number("", part.alpha, part.alpha_interval),
                _exponential_ratio(part),
            ]
            for part in measured
        ]
        columns = ["series", "γ", "γ shuffled", "p", "α of C(τ)", "ln ratio, exponential"]
        exponents = f"γ = {self.gamma:.2f}, {self.shuffled_gamma:.2f} shuffled"
        low, high = main.fitted_range
        finding = "is correlated" if main.test.rejects else "shows no lasting correlation"
        caption = "Each series, with the power law over the range fitted, and its shuffle."
        return Section(
            "Long-range correlation",
            explanation="The variance of a count in windows of t tokens grows as t^γ. Without "
            "memory γ = 1; a correlation that decays as τ^−α, with α < 1, gives γ = 2 − α.",
            verdict=f"The use of {self.series} {finding} from {low:,} to {high:,} tokens "
            f"({exponents}).",
            numbers=[
                number(f"γ of {self.series}", self.gamma, self.interval),
                number("γ shuffled", self.shuffled_gamma),
                p_value("p", main.test),
            ],
            tables=[Table("Each series", columns, rows)],
            figures=[Figure("correlation", _panels(measured), caption)],
            notes=[f"{part.title}: {part.skipped}" for part in parts if isinstance(part, Skipped)],
        )


def _exponential_ratio(one: Memory) -> Number | None:
    if one.decay is None or one.decay.failed:
        return None
    return Number("", one.decay["exponential"].log_likelihood_ratio, format="+.1f")


def _panels(measured: list[Memory]) -> list[Panel]:
    growth: list[Mark] = []
    decay: list[Mark] = []
    for group, one in enumerate(measured):
        unit = one.windows * one.shuffled_variance[0] / one.windows[0]
        relative, fitted = one.variance / unit, one.windows >= one.fitted_range[0]
        line = one.windows[fitted] ** (one.gamma - 1)
        line *= np.exp(np.log(relative[fitted] / line).mean())
        label = f"{one.name}, shuffled"
        growth += [
            Points(one.windows, relative, f"{one.name}, γ = {one.gamma:.2f}", group=group),
            Line(one.windows[fitted], line, group=group),
            Line(one.windows, one.shuffled_variance / unit, label, role="control", group=group),
        ]
        decay.append(Points(one.lags, one.autocorrelation, one.name, group=group))
        if one.decay:
            far = one.lags[one.lags >= one.fitted_range[0]]
            c, alpha = one.decay["power law"].fit.values
            decay.append(Line(far, c * (far / one.fitted_range[0]) ** -alpha, group=group))
    noise = np.abs(measured[0].shuffled_autocorrelation)
    decay.append(Line(measured[0].lags, noise, f"{measured[0].name} shuffled, |C|", role="control"))
    return [
        Panel(growth, "window in tokens or letters, t", "variance / t, relative", log="xy"),
        Panel(decay, "lag in tokens or letters, τ", "autocorrelation, C(τ)", log="xy"),
    ]


def first_rare_rank(frequencies: Ints) -> int:
    """Where the rarest types begin that make up nearest to a sixteenth of the tokens.

    The cut falls between two counts: equal counts are ranked by position, which would be a trend.
    """
    cuts = np.flatnonzero(np.diff(frequencies)) + 1
    if not len(cuts):
        raise UnsupportedError("all types are equally frequent")
    shares = 1 - np.cumsum(frequencies)[cuts - 1] / frequencies.sum()
    return int(cuts[np.argmin(np.abs(np.log(shares / _RARE_SHARE)))])


def correlation(
    text: Corpus | Text,
    word: str | int | None = None,
    *,
    letter: str | None = None,
    replicas: int = 199,
    seed: int | None = None,
    threads: int | None = None,
) -> Correlation:
    """Measure the memory of `word` (or a token id), of `letter` and of the rare words.

    By default the word is the burstiest of the hundred commonest, and the letter the commonest.
    """
    letter = one_letter(letter)
    corpus = Corpus.of(text, seed=seed)
    corpus.require_order(_FEWEST_TOKENS)
    with using_threads(threads):
        return _measure(corpus.sample.text, word, letter, replicas, corpus.seed)


LAW = Law(
    "correlation",
    "Long-range correlation",
    lambda c, o: correlation(c, o.word, letter=o.letter, replicas=o.replicas or 199),
)


def _measure(
    text: Text, word: str | int | None, letter: str | None, replicas: int, seed: int
) -> Correlation:
    stream, shuffle = text_and_shuffle(text, seed, least=_FEWEST_TOKENS)

    def of_word() -> Memory:
        rank = telling_word(stream) if word is None else rank_of(text.counts, word)
        name = f"“{names_of(text.counts, np.array([rank]))[0]}”"
        return memory(name, stream.ranks == rank, shuffle.ranks == rank, replicas, seed)

    def of_rare_words() -> Memory:
        rank = first_rare_rank(stream.frequencies)
        return memory("rare words", stream.ranks >= rank, shuffle.ranks >= rank, replicas, seed)

    def of_letter() -> Memory:
        own, shuffled = (
            code_points(spelled_out(text.counts, s).lower()) for s in (stream, shuffle)
        )
        uses = np.bincount(own)
        letters = [code for code in np.flatnonzero(uses).tolist() if chr(code).isalpha()]
        if not letters or min(len(own), len(shuffled)) < _FEWEST_TOKENS:
            raise UnsupportedError("the tokens have too few letters")
        code = max(letters, key=lambda c: uses[c]) if letter is None else ord(letter)
        return memory(f"the letter {chr(code)}", own == code, shuffled == code, replicas, seed)

    by_word = attempt(of_word, "A word") if word is None else of_word()
    by_letter = attempt(of_letter, "A letter")
    rare = attempt(of_rare_words, "Rare words")
    main = rare if word is None and isinstance(rare, Memory) else by_word
    if isinstance(main, Skipped):
        raise UnsupportedError(main.skipped)
    return Correlation(
        main.name,
        main.gamma,
        main.interval,
        main.shuffled_gamma,
        by_word,
        by_letter,
        rare,
        len(text),
    )
