"""Recurrence: the gaps between a word's uses follow a stretched exponential."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from lexcount.data.corpus import Corpus
from lexcount.data.passages import FOLDS, PassageCollector
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.laws.baselines.matching import (
    NO_MEASURE,
    HumanMatch,
    baseline_options,
    human_notes,
    human_numbers,
    match_human,
    with_human,
)
from lexcount.laws.law import STREAMING_LAW_BYTES, Law, LawOptions
from lexcount.laws.recurrence.burstiness import Burstiness, burstiness
from lexcount.laws.recurrence.gaps import (
    FEWEST_USES,
    SHORTEST_DOCUMENT,
    find_gaps,
    fit_exponents,
    fit_gaps,
    gap_collector,
)
from lexcount.laws.recurrence.rivals import INDEPENDENT_GAPS, ks_test, rank_gap_models, survival
from lexcount.laws.recurrence.running import RunningFrequency, running_frequency
from lexcount.laws.recurrence.word import chosen_word, names_of
from lexcount.laws.reporting import against, p_value
from lexcount.laws.scope import RichestPassage, Scope
from lexcount.parallel import using_threads
from lexcount.result import (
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
    Section,
    Skipped,
    Table,
    hidden,
    number,
)
from lexcount.stats.estimates import LEVEL, Floats, Significance
from lexcount.stats.fitting import Ranking

_USUAL_MIN_COUNT = 50
_FEWEST_WORDS = 10  # for a verdict on frequent words as a whole
_TITLE = "Recurrence"
_EXPLANATION = (
    "A gap is the distance τ, in tokens, from one use of a word to the next. The law says that the "
    "share of gaps longer than τ is exp(−a·τ^β), a stretched exponential. A word placed at random "
    "has β = 1, and one that comes in bursts, as topics do, has a lower β."
)


@dataclass(frozen=True, eq=False)
class FrequentGaps(Result):
    """The β of all frequent words, which is all that `compare` needs of recurrence."""

    law = "recurrence"

    frequent: Burstiness | None
    tokens: int  # of the documents that were long enough
    scope: Scope = hidden()

    def burstiest(self, n: int = 10) -> list[tuple[str, float]]:
        """(word, β) of the `n` burstiest frequent words."""
        if self.frequent is None:
            return []
        return list(zip(self.frequent.words[:n], self.frequent.beta[:n].tolist(), strict=True))

    def measured(self) -> list[Measure]:
        if not (words := self.frequent):
            return []
        median = Estimate(words.median_beta, words.interval, self.tokens)
        shuffled = Estimate(words.shuffled_median_beta, None, self.tokens)
        return [
            Measure("median_beta", "median β", median, depends_on_length=True, compared=True),
            Measure("shuffled_median_beta", "median β shuffled", shuffled),
        ]

    def curves(self) -> list[Panel]:
        if not (words := self.frequent):
            return []
        curve = Line(words.beta, np.linspace(0, 1, len(words.beta)), role="data")
        return [Panel([curve], "β of a word's gaps", "share of frequent words below β")]

    @property
    def verdict(self) -> str:
        if not (words := self.frequent):
            return "No word is used often enough."
        medians = against(words.median_beta, words.interval, words.shuffled_median_beta)
        numbers = f"the median β is {medians} when shuffled"
        interval, chance = words.interval, (1, words.shuffled_median_beta)
        if words.test.rejects and interval:
            if words.burstier > 0.5 and interval.high < min(chance):
                return f"Frequent words come in bursts, “{words.words[0]}” most of all: {numbers}."
            if words.burstier < 0.5 and interval.low > max(chance):
                return f"Frequent words recur more regularly than by chance: {numbers}."
        return f"No clear sign that frequent words come in bursts: {numbers}."

    def section(self) -> Section:
        numbers = [measure.number() for measure in self.measured()]
        return Section(_TITLE, _EXPLANATION, self.verdict, numbers)


@dataclass(frozen=True, eq=False, kw_only=True)
class Recurrence(FrequentGaps):
    """One word's gaps, with P(gap > τ) = exp(−a·τ^β), and the β of all frequent words."""

    word: str
    uses: int
    beta: float
    interval: Interval | None
    a: float
    shuffled_beta: float
    test: Significance  # of the fit; its value is the most that a fitted share of gaps is off by
    rivals: Ranking
    running: RunningFrequency
    human: HumanMatch | Skipped  # of the frequent words' median β
    chosen_by_user: bool = hidden()
    survival: tuple[Floats, Floats] = hidden()  # (τ, the share of gaps longer than τ)
    shuffled_survival: tuple[Floats, Floats] = hidden()

    def measured(self) -> list[Measure]:
        # A word that the data chose differs from text to text, so its β gets no name of its own.
        if not self.chosen_by_user:
            return super().measured()
        beta = Estimate(self.beta, self.interval, self.tokens)
        return [Measure("word_beta", f"β of “{self.word}”", beta, True), *super().measured()]

    @property
    def verdict(self) -> str:
        beyond = "more than chance explains" if self.test.rejects else "which chance can explain"
        misfit = f"by up to {self.test.value:.1%} of all gaps, {beyond}"
        if not self.chosen_by_user and self.frequent and len(self.frequent.words) >= _FEWEST_WORDS:
            verdict = f"{super().verdict} For “{self.word}” the law is off {misfit}."
            return with_human(verdict, self.human)
        finding = f"No clear sign that “{self.word}” comes in bursts"
        if self.interval and self.interval.high < min(1, self.shuffled_beta):
            finding = f"“{self.word}” comes in bursts"
        elif self.interval and self.interval.low > max(1, self.shuffled_beta):
            finding = f"“{self.word}” recurs more regularly than by chance"
        verdict = (
            f"{finding}: β is {against(self.beta, self.interval, self.shuffled_beta)} when "
            f"shuffled. The law is off {misfit}."
        )
        return with_human(verdict, self.human)

    def section(self) -> Section:
        numbers = [
            number(f"β of “{self.word}”", self.beta, self.interval),
            number("its β shuffled", self.shuffled_beta),
            number("a", self.a, detail=True),
            Number("largest misfit, as a share of its gaps", self.test.value, format=".1%"),
            p_value("p of its fit", self.test),
        ]
        rows: list[list[Cell]] = [
            [f"{r.fit.model}: {r.fit.formula}", r.log_likelihood_ratio, r.aic]
            for r in self.rivals.ranked
        ]
        title = f"Models of the gaps of “{self.word}”, the best (lowest AIC) first"
        columns = ["share of gaps over τ", "ln ratio", "AIC"]
        tables = [Table(title, columns, rows, ["", "+,.1f", ""], detail=True)]
        rescaled = ", each rescaled to its own document's rate" * bool(self.scope.note)
        where = " of the document that uses it most" * bool(self.scope.note)
        running = f"Its frequency in the first n tokens{where}, with the range that chance allows."
        figures = [
            Figure("recurrence", [self._panel()], f"Gaps between uses of “{self.word}”{rescaled}."),
            Figure("recurrence-running", [self.running.panel(self.word)], running),
        ]
        notes = [self.scope.note] * bool(self.scope.note) + human_notes(self.human)
        if frequent := self.frequent:
            overall = [
                number("median β of frequent words", frequent.median_beta, frequent.interval),
                number("median β shuffled", frequent.shuffled_median_beta),
                *human_numbers(self.human),
                p_value("p of text against shuffle", frequent.test, detail=True),
            ]
            numbers = numbers + overall if self.chosen_by_user else overall + numbers
            tables.insert(0, frequent.table())
            caption = "Each frequent word's β."
            figures.append(Figure("recurrence-words", [frequent.panel()], caption))
            notes.append(
                f"The frequent words are {len(frequent.words):,} with {frequent.uses.min():,} uses "
                f"or more, measured in {self.tokens:,} tokens."
            )
        return Section(_TITLE, _EXPLANATION, self.verdict, numbers, tables, figures, notes)

    def _panel(self) -> Panel:
        gaps, share = self.survival
        tau = np.geomspace(min(gaps[0], 1), gaps[-1], 200)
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
    min_count: int = _USUAL_MIN_COUNT,
    language: str | None = None,
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
    join: bool | None = None,
    replicas: int = 199,
    seed: int | None = None,
    threads: int | None = None,
) -> Recurrence:
    """Measure how far words come in bursts, from the gaps between their uses.

    Gaps stay inside a document, and are measured against that document's own rate.

    Parameters:
        text: the tokens in order, from `lexcount.read` or `lexcount.read_corpus`.
        word: the word, or token id, to show in detail. By default it is the burstiest of the
            hundred commonest.
        min_count: the uses that make a word frequent, at least 30.
        language: of the human baseline. By default it is guessed from the commonest types.
        genre: narrows that baseline to "fiction" or, in English, "non-fiction".
        reference: your own texts, to serve as that baseline.
        join: whether the documents are parts of one text, such as a novel's chapters.
        replicas: how many simulations the test of the fit draws.
        seed: of the shuffle, the folds and the simulations. By default a corpus's own, or 0.
        threads: how many to use. By default all cores.

    Returns:
        A `Recurrence`, with the word's `beta` and `interval`, and all frequent words in
        `frequent`. Raises `UnsupportedError` where the documents or the word's uses are too few.

    Example:
        >>> whale = lexcount.recurrence(lexcount.read("moby.txt"), "whale")
        >>> round(whale.beta, 2), round(whale.frequent.median_beta, 2)
        (0.7, 0.76)
    """
    if min_count < FEWEST_USES:
        raise UsageError(f"{keyword('min_count')} must be at least {FEWEST_USES}")
    corpus = Corpus.of(text, seed=seed, join=join)
    options = replace(baseline_options(language, genre, reference), word=word)
    with using_threads(threads):
        return _measure(corpus, options, min_count, replicas)


def _scope(corpus: Corpus) -> Scope:
    corpus.require_order(2 * FEWEST_USES)
    return Scope.of(corpus, SHORTEST_DOCUMENT)


def _collectors(corpus: Corpus, word: str | int | None) -> list[PassageCollector]:
    _scope(corpus)
    if word is None:
        return [gap_collector(corpus)]
    rank = chosen_word(corpus, word)
    return [gap_collector(corpus), gap_collector(corpus, rank, rank + 1), _richest(corpus, rank)]


def _richest(corpus: Corpus, rank: int) -> RichestPassage:
    """The collector of the document in which a word's running frequency is followed."""
    return RichestPassage(rank if len(corpus.lengths) > 1 else None)


def _measure(corpus: Corpus, options: LawOptions, min_count: int, replicas: int) -> Recurrence:
    scope, word = _scope(corpus), options.word
    corpus.collect_all(_collectors(corpus, word))
    rank = chosen_word(corpus, word)
    (name,), uses = names_of(corpus.counts, np.array([rank])), int(corpus.counts.frequencies[rank])
    which = f"the commonest word, {name!r}," if word is None else repr(name)
    if uses < FEWEST_USES:
        raise UnsupportedError(f"needs {FEWEST_USES} uses of a word; {which} has {uses}")
    gaps, shuffled = (find_gaps(corpus, rank, rank + 1, shuffled=own) for own in (False, True))
    fit = fit_gaps(gaps)
    if (n_gaps := int(fit.n_gaps[0])) < FEWEST_USES - 1:
        raise UnsupportedError(
            f"needs {FEWEST_USES - 1} gaps inside documents of {SHORTEST_DOCUMENT} tokens or more, "
            f"and {which} has {n_gaps}; {keyword('join', True)} would count gaps across documents"
        )
    a, beta, error = float(fit.a[0]), float(fit.beta[0]), float(fit.error[0])
    if np.isnan(beta):
        raise UnsupportedError(f"the gaps of {name!r} hardly vary, as in a loop, so β has no fit")
    null_model = scope.null_model if fit.spread_out[0] else INDEPENDENT_GAPS
    frequent = burstiness(corpus, min_count, scope.null_model)
    usual = frequent.median_beta if frequent and min_count == _USUAL_MIN_COUNT else None
    return Recurrence(
        frequent=frequent,
        tokens=scope.tokens,
        scope=scope,
        word=name,
        uses=uses,
        beta=beta,
        interval=Interval.around(beta, error, null_model, stdtrit(FOLDS - 1, (1 + LEVEL) / 2)),
        a=a,
        shuffled_beta=float(fit_exponents(shuffled)[0]),
        test=ks_test(gaps, a, beta, replicas, corpus.seed),
        rivals=rank_gap_models(gaps),
        running=running_frequency(corpus.collect(_richest(corpus, rank)).passage, rank),
        human=match_human("median_beta", usual, corpus, options, LAW) if frequent else NO_MEASURE,
        chosen_by_user=word is not None,
        survival=survival(gaps),
        shuffled_survival=survival(shuffled),
    )


def _measure_law(corpus: Corpus, options: LawOptions) -> Result:
    if not options.brief:
        return _measure(corpus, options, _USUAL_MIN_COUNT, options.replicas or 199)
    scope = _scope(corpus)
    if not (frequent := burstiness(corpus, _USUAL_MIN_COUNT, scope.null_model)):
        raise UnsupportedError("no word is used often enough")
    return FrequentGaps(frequent, scope.tokens, scope)


LAW = Law(
    "recurrence",
    _TITLE,
    _measure_law,
    lambda corpus, o: _collectors(corpus, o.word),
    bytes_a_sampled_token=STREAMING_LAW_BYTES,
)
