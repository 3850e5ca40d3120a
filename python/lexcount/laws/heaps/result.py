"""`Heaps`: the result, and what it says in words and figures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.laws.baselines.matching import HumanMatch
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.heaps.checks import N_OVER_LOG, IndependentWords, Rivals, ZipfRelation
from lexcount.laws.heaps.vocabulary import Vocabulary, vocabulary_at
from lexcount.result import (
    Band,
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
    hidden,
    number,
)

_TOKENS, _TYPES = "tokens read, n", "types seen, V"
_SATURATED = 0.01  # R; whole books give 0.07 and more
_POOR_FIT = 0.4  # root mean square error of ln V


@dataclass(frozen=True)
class Heaps(Result):
    law = "heaps"
    n_tokens: int
    n_types: int
    beta: float
    beta_interval: Interval | None
    beta_no_prefactor: float
    beta_no_prefactor_interval: Interval | None
    R: float
    R_interval: Interval | None
    human: HumanMatch | Skipped
    rivals: Rivals | Skipped
    independent_words: IndependentWords
    zipf_relation: ZipfRelation | Skipped
    tenfold: Vocabulary  # the forecast for ten times the data
    log_prefactor: float = hidden()
    sample: Frequencies = hidden()

    def vocabulary(self, n_tokens: float) -> Vocabulary:
        """The types expected in a smaller random sample, or forecast for a larger text."""
        return vocabulary_at(self.sample, n_tokens)

    @property
    def verdict(self) -> str:
        """One sentence on what the data support."""
        fit = f"Vocabulary grows roughly as n^{self.beta:.2f}"
        if self.R < _SATURATED:
            fit = "Vocabulary all but stops growing in the first half, so Heaps' law fails"
        elif isinstance(self.rivals, Rivals):
            advantage = self.rivals.advantage
            if self.rivals.power_law_error > _POOR_FIT:
                fit = "Vocabulary does not grow as a power of length"
            elif advantage.interval and 0 not in advantage.interval:
                fit += (
                    ", which beats n / ln n"
                    if advantage.value > 0
                    else ", but n / ln n fits better"
                )
        words = self.independent_words
        if not words.test.rejects:
            return f"{fit}; the curve stays within the band of shuffled text."
        side = "above" if words.largest_gap > 0 else "below"
        gap = f"{abs(words.largest_gap):.0%} {side}"
        return f"{fit}; the curve runs {gap} that of shuffled text, beyond chance."

    def measured(self) -> list[Measure]:
        labels = {"beta": "β", "beta_no_prefactor": "β, no prefactor", "R": "R"}
        return [
            Measure(
                name,
                label,
                Estimate(getattr(self, name), getattr(self, f"{name}_interval"), self.n_tokens),
                True,
                True,
            )
            for name, label in labels.items()
        ]

    def curves(self) -> list[Panel]:
        words = self.independent_words
        return [Panel([Line(words.n, words.types, role="data")], _TOKENS, _TYPES, "xy")]

    def section(self) -> Section:
        parts = {"human baseline": self.human, "rival": self.rivals, "β = 1/α": self.zipf_relation}
        return Section(
            "Heaps' law",
            explanation=(
                "The number of types grows as a power of the length of the text, n^β. R is the "
                "types new in the second half over those of the first."
            ),
            verdict=self.verdict,
            numbers=self._numbers(),
            figures=self._figures(),
            notes=[
                f"Skipped {k}: {p.skipped}." for k, p in parts.items() if isinstance(p, Skipped)
            ],
        )

    def _numbers(self) -> list[Number]:
        numbers = [
            number("β", self.beta, self.beta_interval),
            number("β, no prefactor", self.beta_no_prefactor, self.beta_no_prefactor_interval),
            number("R", self.R, self.R_interval),
        ]
        if isinstance(self.human, HumanMatch):
            numbers += self.human.numbers()[self.human.length == self.n_tokens :]
        if isinstance(relation := self.zipf_relation, ZipfRelation):
            label = f"β from {relation.start:,} to {relation.stop:,} tokens"
            numbers.append(number(label, relation.measured.value, relation.measured.interval))
            predicted = relation.predicted
            numbers.append(
                number("1/α of the tail, at most 1", predicted.value, predicted.interval)
            )
        if isinstance(rivals := self.rivals, Rivals):
            advantage = rivals.advantage
            numbers += [
                Number("error in ln V, power law", rivals.power_law_error, detail=True),
                Number("error in ln V, n / ln n", rivals.n_over_log_error, detail=True),
                number("their difference", advantage.value, advantage.interval, detail=True),
            ]
        test = self.independent_words.test
        return [
            *numbers,
            Number("p of the curve", test.p_value, null=test.null_model, format=".2g", detail=True),
            number("types at ten times the data", self.tenfold.n_types, self.tenfold.interval),
        ]

    def _figures(self) -> list[Figure]:
        words = self.independent_words
        n, expected = words.n, words.expected
        power = np.exp(self.log_prefactor) * n**self.beta
        laws: list[Mark] = [
            Points(n, words.types, "text"),
            Line(n, power, f"power law, β = {self.beta:.2f}"),
        ]
        if isinstance(self.rivals, Rivals) and not self.rivals.ranking.failed:
            far, fit = n[n >= self.rivals.start], self.rivals.ranking[N_OVER_LOG.name].fit
            laws.append(Line(far, np.exp(N_OVER_LOG(far, fit)), N_OVER_LOG.name, role="rival"))
        laws.append(Line(n, expected, "shuffled text", role="control"))
        # The band of the first few tokens is so wide that it would hide the rest.
        shown = n >= min(100, self.n_tokens // 10)
        low, high, own = (np.array([words.low, words.high, words.types]) / expected)[:, shown]
        shuffled: list[Mark] = [
            Band(n[shown], low, high, "shuffled text, 95%"),
            Line(n[shown], own, "text", role="data"),
        ]
        panels = [
            Panel(laws, _TOKENS, _TYPES, log="xy"),
            Panel(shuffled, _TOKENS, "V / V of shuffled text", log="x"),
        ]
        caption = "Types among the first n tokens, and the same against independent words."
        ahead = "The vocabulary of a random sample of the text, and its forecast."
        return [
            Figure("heaps", panels, caption),
            Figure("heaps-forecast", [self._forecast()], ahead),
        ]

    def _forecast(self) -> Panel:
        words, counts = self.independent_words, self.sample.counts
        ahead = [self.vocabulary(n) for n in self.n_tokens * np.geomspace(1, 10, 5)]
        n, late = [step.n_tokens for step in ahead], words.n >= self.n_tokens / 100
        low, high = np.transpose([(i.low, i.high) for step in ahead if (i := step.interval)])
        marks: list[Mark] = [
            Line(words.n[late], words.expected[late], "random sample", role="control"),
            Line(words.n[late], words.types[late], "text", role="data"),
            Band(n, low, high, role="fit"),
            Line(n, [step.n_types for step in ahead], "forecast, 95%"),
        ]
        if counts is not None and counts.n_documents > 1 and counts.document_tokens is not None:
            assert counts.document_types is not None
            some = slice(None, None, 1 + counts.n_documents // 20_000)
            sizes, types = counts.document_tokens[some], counts.document_types[some]
            marks.insert(0, Points(sizes, types, "documents", role="reference"))
        return Panel(marks, _TOKENS, _TYPES, log="xy")
