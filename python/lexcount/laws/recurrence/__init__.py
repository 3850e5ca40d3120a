"""Recurrence: the gaps between a word's uses follow a stretched exponential."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from lexcount.data.corpus import Corpus
from lexcount.data.table import Ints
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.law import Law
from lexcount.laws.recurrence.burstiness import Burstiness, burstiness
from lexcount.laws.recurrence.gaps import fit_words, telling_word
from lexcount.laws.recurrence.rivals import ks_test, rank_gap_models, survival
from lexcount.laws.recurrence.running import RunningFrequency, running_frequency
from lexcount.laws.reporting import p_value
from lexcount.laws.sequence.spelling import names_of, rank_of
from lexcount.laws.sequence.stream import text_and_shuffle
from lexcount.parallel import using_threads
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
from lexcount.stats.blocks import BLOCKS
from lexcount.stats.estimates import INDEPENDENT_BLOCKS, LEVEL, Floats, Significance
from lexcount.stats.fitting import Ranking

FEWEST_USES = 30


@dataclass(frozen=True, eq=False)
class Recurrence(Result):
    """One word's gaps, with P(gap > τ) = exp(−a·τ^β), and the β of all frequent words."""

    law = "recurrence"

    word: str
    uses: int
    beta: float
    interval: Interval | None
    a: float
    shuffled_beta: float
    test: Significance  # of the fit
    rivals: Ranking
    running: RunningFrequency
    frequent: Burstiness | None
    tokens: int
    chosen_by_user: bool = hidden()
    survival: tuple[Ints, Floats] = hidden()  # (τ, the share of gaps longer than τ)
    shuffled_survival: tuple[Ints, Floats] = hidden()

    def burstiest(self, n: int = 10) -> list[tuple[str, float]]:
        """(word, β) of the `n` burstiest frequent words."""
        if self.frequent is None:
            return []
        return list(zip(self.frequent.words[:n], self.frequent.beta[:n].tolist(), strict=True))

    def section(self) -> Section:
        numbers = [
            number(f"β of “{self.word}”", self.beta, self.interval),
            number("its β shuffled", self.shuffled_beta),
            number("a", self.a, detail=True),
            p_value("p of its fit", self.test),
        ]
        rows: list[list[Cell]] = [
            [f"{r.fit.model}: {r.fit.formula}", r.log_likelihood_ratio, r.aic]
            for r in self.rivals.ranked
        ]
        title = f"Models of the gaps of “{self.word}”"
        tables = [Table(title, ["survival", "ln ratio", "AIC"], rows, ["", "+,.1f", ""], True)]
        running = "The frequency in the first n tokens, with the range that each null model allows."
        figures = [
            Figure("recurrence", [self._panel()], f"Gaps between uses of “{self.word}”."),
            Figure("recurrence-running", [self.running.panel(self.word)], running),
        ]
        if frequent := self.frequent:
            overall = [
                number("median β of frequent words", frequent.median_beta, frequent.interval),
                number("median β shuffled", frequent.shuffled_median_beta),
                p_value("p of text against shuffle", frequent.test, detail=True),
            ]
            numbers = numbers + overall if self.chosen_by_user else overall + numbers
            tables.insert(0, frequent.table())
            figures.append(
                Figure("recurrence-words", [frequent.panel()], "Each frequent word's β.")
            )
        return Section(
            "Recurrence",
            explanation="The gaps between a word's uses follow exp(−a·τ^β). Independent use gives "
            "β = 1; a word that comes in bursts, as topics do, has a lower β.",
            verdict=self.verdict,
            numbers=numbers,
            tables=tables,
            figures=figures,
        )

    def measured(self) -> list[Measure]:
        if not (words := self.frequent):
            return []
        shares = np.linspace(0, 1, len(words.beta))
        reach = min(0.5, 1 / np.sqrt(len(shares)))
        low, high = np.quantile(words.beta, [0.5 - reach, 0.5 + reach]).tolist()
        interval = Interval(low, high, "independent types") if len(shares) >= 10 else None
        median = Estimate(words.median_beta, interval, self.tokens)
        return [Measure("median_beta", "median β", median, True, True)]

    def curves(self) -> list[Panel]:
        if not (words := self.frequent):
            return []
        curve = Line(words.beta, np.linspace(0, 1, len(words.beta)), role="data")
        return [Panel([curve], "β of a word's gaps", "share of frequent words below β")]

    @property
    def verdict(self) -> str:
        if not self.chosen_by_user and (words := self.frequent) and len(words.words) >= 10:
            medians = (
                f"median β = {words.median_beta:.2f}, {words.shuffled_median_beta:.2f} shuffled"
            )
            if not words.test.rejects:
                return f"Frequent words recur much as in shuffled text ({medians})."
            if words.burstier < 0.5:
                return f"Frequent words recur more regularly than by chance ({medians})."
            return f"Frequent words come in bursts ({medians}), “{words.words[0]}” most of all."
        if self.interval is None or 1 in self.interval:
            return f"“{self.word}” recurs as if used independently (β = {self.beta:.2f})."
        manner = "comes in bursts" if self.beta < 1 else "recurs more regularly than by chance"
        fit = "does not fit exactly" if self.test.rejects else "fits"
        return f"“{self.word}” {manner} (β = {self.beta:.2f}); the stretched exponential {fit}."

    def _panel(self) -> Panel:
        gaps, share = self.survival
        tau = np.geomspace(1, gaps[-1], 200)
        marks: list[Mark] = [
            Points(gaps, share, f"“{self.word}”"),
            Points(*self.shuffled_survival, "shuffled", role="control"),
            Line(tau, np.exp(-self.a * tau**self.beta), f"β = {self.beta:.2f}"),
            Line(tau, np.exp(-tau / np.exp(self.rivals["exponential"].fit["s"])), "β = 1",
                 role="rival"),
        ]  # fmt: skip
        limits = 0.5 / self.uses, 1.5
        return Panel(marks, "gap in tokens, τ", "share of gaps over τ", log="xy", y_limits=limits)


def recurrence(
    text: Corpus | Text,
    word: str | int | None = None,
    *,
    min_count: int = 50,
    replicas: int = 199,
    seed: int | None = None,
    threads: int | None = None,
) -> Recurrence:
    """Fit the gaps of `word` (or a token id), and of every word used `min_count` times or more.

    By default the word is the burstiest of the hundred commonest.
    """
    if min_count < FEWEST_USES:
        raise UsageError(f"min_count must be at least {FEWEST_USES}")
    corpus = Corpus.of(text, seed=seed)
    corpus.require_order(2 * FEWEST_USES)
    with using_threads(threads):
        return _measure(corpus.sample.text, word, min_count, replicas, corpus.seed)


LAW = Law(
    "recurrence", "Recurrence", lambda c, o: recurrence(c, o.word, replicas=o.replicas or 199)
)


def _measure(
    text: Text, word: str | int | None, min_count: int, replicas: int, seed: int
) -> Recurrence:
    streams = text_and_shuffle(text, seed, least=2 * FEWEST_USES)
    rank = telling_word(streams[0]) if word is None else rank_of(text.counts, word)
    (name,), uses = names_of(text.counts, np.array([rank])), int(text.counts.frequencies[rank])
    if uses < FEWEST_USES:
        which = f"the commonest word, {name!r}," if word is None else repr(name)
        raise UnsupportedError(f"needs {FEWEST_USES} uses of a word; {which} has {uses}")
    fit, control = (fit_words(stream, rank, rank + 1) for stream in streams)
    a, beta, error = (float(column[0]) for column in fit)
    if np.isnan(beta):
        raise UnsupportedError(f"the gaps of {name!r} hardly vary, as in a loop, so β has no fit")
    gaps, shuffled_gaps = (np.diff(stream.positions(rank, rank + 1)) for stream in streams)
    quantile = stdtrit(BLOCKS - 1, (1 + LEVEL) / 2)
    return Recurrence(
        word=name,
        uses=uses,
        beta=beta,
        interval=Interval.around(beta, error, INDEPENDENT_BLOCKS, quantile),
        a=a,
        shuffled_beta=float(control.beta[0]),
        test=ks_test(gaps, replicas, seed),
        rivals=rank_gap_models(gaps, a, beta),
        running=running_frequency(streams, rank),
        frequent=burstiness(text.counts, streams, min_count),
        tokens=len(text),
        chosen_by_user=word is not None,
        survival=survival(gaps),
        shuffled_survival=survival(shuffled_gaps),
    )
