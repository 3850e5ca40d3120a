"""`Heaps`: the result, and what it says in words and figures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.table import Ints
from lexcount.laws.baselines.matching import HumanMatch, human_numbers
from lexcount.laws.frequencies import WORD_LIST
from lexcount.laws.heaps.checks import (
    N_OVER_LOG,
    Drift,
    IndependentWords,
    Rivals,
    Surge,
    ZipfRelation,
)
from lexcount.laws.heaps.forecast import Forecast, Vocabulary
from lexcount.laws.heaps.growth import Shape
from lexcount.result import (
    Band,
    Cell,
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
    Role,
    Section,
    Skipped,
    Table,
    hidden,
    number,
)
from lexcount.stats.estimates import Floats

_TOKENS, _TYPES = "tokens read, n", "types seen, V"
_SATURATED = 0.01  # R; whole books give 0.07 and more
_LINEAR = 0.95  # the least exponent that counts as 1
_LABELS = {"late_beta": "β over the last tenfold", "beta": "β", "R": "R"}


@dataclass(frozen=True, kw_only=True)
class RandomOrder(Shape):
    """The mean curve over every order of the documents. It starts at one document."""

    n_documents: int
    drift: Drift
    n: Floats = hidden()
    types: Floats = hidden()


@dataclass(frozen=True, kw_only=True)
class Heaps(Shape, Result):
    """Its own `beta`, `R` and slopes keep the order given."""

    law = "heaps"
    n_tokens: int
    n_types: int
    beta_no_prefactor: float
    beta_no_prefactor_interval: Interval | None
    random_order: RandomOrder | None  # from 100 documents, unless they are joined
    surge: Surge | None
    human: HumanMatch | Skipped
    rivals: Rivals | Skipped
    independent_words: IndependentWords
    zipf_relation: ZipfRelation | Skipped
    tenfold: Vocabulary  # the forecast for ten times the data
    log_prefactor: float = hidden()
    forecast: Forecast = hidden()
    documents: tuple[Ints, Ints] | None = hidden()  # the tokens and types of some, if counted

    def vocabulary(self, n_tokens: float) -> Vocabulary:
        """The types expected in a smaller random sample, or forecast for a larger text."""
        return self.forecast.at(n_tokens)

    @property
    def verdict(self) -> str:
        """How the vocabulary grows, what order does to that, and how people compare."""
        if self.n_types >= WORD_LIST * self.n_tokens:
            share = self.n_types / self.n_tokens
            return (
                f"{share:.0%} of the tokens are new types, as in a word list, so vocabulary "
                "simply keeps pace with length."
            )
        human = (
            [self.human.sentence("the ratio of new types to old")]
            if isinstance(self.human, HumanMatch)
            else []
        )
        if shuffled := self.random_order:
            growth = f"With the documents in random order, vocabulary {self._growth(shuffled)}"
            return " ".join([growth, _drift(shuffled.drift), *human])
        if self.R < _SATURATED:
            return f"Vocabulary {self._growth(self)}"
        if surge := self.surge:
            return (
                f"Near token {surge.position:,}, new types start to come {surge.ratio:.0f} times "
                "as fast, as where the language or subject changes, so no one exponent describes "
                "the growth."
            )
        return " ".join([f"Vocabulary {self._growth(self)}", self._against_shuffled(), *human])

    def _growth(self, shape: Shape) -> str:
        late, slopes = shape.late_beta, [local.beta for local in shape.local_slopes]
        if shape.R < _SATURATED:
            return (
                "all but stops growing in the first half, as in a repeated text or a small set of "
                "symbols, so Heaps' law fails."
            )
        if late >= _LINEAR:
            how = "about in proportion to" if late < 1.1 else "even faster than"
            return f"grows {how} length to the end, with an exponent of {late:.2f}."
        line = (
            f"n^{shape.beta:.2f}, predicts {shape.line_types:,.0f} types where there are "
            f"{self.n_types:,}."
        )
        if shape.bent:
            way = "falls" if slopes[-1] < slopes[0] else "rises"
            return (
                f"grows along a bent curve, whose exponent {way} from {slopes[0]:.2f} to "
                f"{late:.2f} at the end; the best single power, {line}"
            )
        bend = "too short a stretch to show a bend"
        if shape.bend is not None:
            bend = f"after n^{slopes[0]:.2f} at its start, which is no clear bend"
        return (
            f"grows roughly as n^{late:.2f} over the last nine tenths, {bend}; the best power "
            f"for the whole curve, {line}"
        )

    def _against_shuffled(self) -> str:
        words = self.independent_words
        if not words.test.rejects:
            return "The curve cannot be told from that of the same tokens shuffled."
        side = "above" if words.largest_gap > 0 else "below"
        gap = f"{abs(words.largest_gap):.0%} {side}"
        return f"In places the curve runs {gap} that of the same tokens shuffled."

    def measured(self) -> list[Measure]:
        def of(holder: Shape, name: str) -> Estimate:
            return Estimate(
                getattr(holder, name), getattr(holder, f"{name}_interval"), self.n_tokens
            )

        labels = _LABELS | {"beta_no_prefactor": "β, no prefactor"}
        found = [
            Measure(name, label, of(self, name), True, name != "late_beta")
            for name, label in labels.items()
        ]
        ahead = Estimate(self.tenfold.n_types, self.tenfold.interval, self.n_tokens)
        forecast = Measure("tenfold_types", "types at ten times the data", ahead, True)
        if (shuffled := self.random_order) is None:
            return [*found, forecast]
        own = [Measure(name, label, of(shuffled, name), True) for name, label in _LABELS.items()]
        renamed = [
            measure._replace(
                name=f"{measure.name}_random_order", label=f"{measure.label}, random order"
            )
            for measure in (*own, forecast)
        ]
        return [*renamed, *found]

    def curves(self) -> list[Panel]:
        words = self.independent_words
        shuffled = self.random_order
        n, types = (shuffled.n, shuffled.types) if shuffled else (words.n, words.types)
        return [Panel([Line(n, types, role="data")], _TOKENS, _TYPES, "xy")]

    def section(self) -> Section:
        parts = {"human baseline": self.human, "rival": self.rivals, "β = 1/α": self.zipf_relation}
        return Section(
            "Heaps' law",
            explanation=(
                "The number of types grows as a power of the length of the text, n^β. Real curves "
                "bend, so the exponent is also given for each tenfold step. R is the number of "
                "types that first appear in the second half over those in the first; a looping "
                "text has R near 0."
            ),
            verdict=self.verdict,
            numbers=self._numbers(),
            tables=[self._slopes()],
            figures=self._figures(),
            notes=[
                f"Skipped {k}: {p.skipped}." for k, p in parts.items() if isinstance(p, Skipped)
            ],
        )

    def _numbers(self) -> list[Number]:
        numbers = [measure.number() for measure in self.measured()]
        numbers += human_numbers(self.human)
        if isinstance(relation := self.zipf_relation, ZipfRelation):
            estimates = {
                f"β from {relation.start:,} to {relation.stop:,} tokens": relation.measured,
                "1/α of the tail, at most 1": relation.predicted,
            }
            numbers += [number(k, e.value, e.interval, detail=True) for k, e in estimates.items()]
        if isinstance(rivals := self.rivals, Rivals):
            advantage = rivals.advantage
            numbers += [
                Number("error in ln V, power law", rivals.power_law_error, detail=True),
                Number("error in ln V, n / ln n", rivals.n_over_log_error, detail=True),
                number("their difference", advantage.value, advantage.interval, detail=True),
            ]
        tests = {"p of the curve": self.independent_words.test}
        if self.random_order:
            tests["p of the documents' order"] = self.random_order.drift.test
        return numbers + [
            Number(label, test.p_value, null=test.null_model, format=".2g", detail=True)
            for label, test in tests.items()
        ]

    def _slopes(self) -> Table:
        shapes = {"exponent, 95%": self, "in random order": self.random_order}
        columns = {
            title: {
                local.stop: number("", local.beta, local.interval) for local in shape.local_slopes
            }
            for title, shape in shapes.items()
            if shape is not None
        }
        rows: list[list[Cell]] = [
            [local.start, local.stop, *(column.get(local.stop) for column in columns.values())]
            for local in self.local_slopes
        ]
        return Table("The exponent along the curve", ["from token", "to token", *columns], rows)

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
        ratios: list[Mark] = [
            Band(n[shown], low, high, "shuffled text, 95%"),
            Line(n[shown], own, "text", role="data"),
        ]
        slopes = [_steps(self, "text", "data")]
        if shuffled := self.random_order:
            label, control = (
                "documents in random order",
                np.exp(np.interp(np.log(shuffled.n), np.log(n), np.log(expected))),
            )
            ratios.append(Line(shuffled.n, shuffled.types / control, label, role="fit"))
            slopes.append(_steps(shuffled, label, "fit"))
        panels = [
            Panel(laws, _TOKENS, _TYPES, log="xy"),
            Panel(ratios, _TOKENS, "V / V of shuffled text", log="x"),
            Panel(slopes, _TOKENS, "exponent over a tenfold step", log="x"),
        ]
        caption = "Types among the first n tokens, the same against shuffled words, and the slope."
        ahead = "The vocabulary of a random sample of the text, and its forecast."
        return [
            Figure("heaps", panels, caption),
            Figure("heaps-forecast", [self._forecast()], ahead),
        ]

    def _forecast(self) -> Panel:
        words = self.independent_words
        ahead = [self.vocabulary(n) for n in self.n_tokens * np.geomspace(1, 10, 5)]
        n, late = [step.n_tokens for step in ahead], words.n >= self.n_tokens / 100
        low, high = np.transpose([(i.low, i.high) for step in ahead if (i := step.interval)])
        marks: list[Mark] = [
            Line(words.n[late], words.expected[late], "random sample", role="control"),
            Line(words.n[late], words.types[late], "text", role="data"),
            Band(n, low, high, role="fit"),
            Line(n, [step.n_types for step in ahead], "forecast, 95%"),
        ]
        if self.documents is not None:
            marks.insert(0, Points(*self.documents, "documents", role="reference"))
        return Panel(marks, _TOKENS, _TYPES, log="xy")


def _drift(drift: Drift) -> str:
    if not drift.drifts:
        return "The order given makes no clear difference."
    side = "above" if drift.largest_gap > 0 else "below"
    return (
        f"The corpus drifts: in the order given, the curve runs up to "
        f"{abs(drift.largest_gap):.0%} {side} that one, as when documents are sorted by source."
    )


def _steps(shape: Shape, label: str, role: Role) -> Points:
    steps = shape.local_slopes
    middles = [(local.start * local.stop) ** 0.5 for local in steps]
    ends = [(i.low, i.high) if (i := local.interval) else (local.beta,) * 2 for local in steps]
    low, high = np.transpose(ends)
    return Points(
        middles, [local.beta for local in steps], label, low, high, joined=True, role=role
    )
