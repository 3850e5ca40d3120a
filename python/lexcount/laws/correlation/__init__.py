"""Long-range correlation: where a word, a letter or a rare word falls tells of places far away."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.passages import PassageCollector
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.laws.baselines.matching import (
    NO_MEASURE,
    HumanMatch,
    baseline_options,
    human_notes,
    human_numbers,
    match_human,
    with_human,
)
from lexcount.laws.correlation.memory import FEWEST_WINDOWS, Memory, memory
from lexcount.laws.correlation.series import (
    LetterSeries,
    RankSeries,
    Series,
    WordSeries,
    first_rare_rank,
)
from lexcount.laws.law import STREAMING_LAW_BYTES, Extent, Law, LawOptions, one_letter
from lexcount.laws.recurrence.gaps import gap_collector
from lexcount.laws.recurrence.word import chosen_word, names_of
from lexcount.laws.reporting import against, p_value
from lexcount.laws.scope import Scope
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
    hidden,
    number,
)
from lexcount.stats.estimates import Floats

SHORTEST_DOCUMENT = 512  # tokens, which hold eight windows of 64
_FEWEST_TOKENS = 2000
_TITLE = "Long-range correlation"
_RARE_WORDS = "rare words"


@dataclass(frozen=True, eq=False)
class Correlation(Result):
    """Three series. The first five fields are of the word, if one was named, else of rare words."""

    law = "correlation"

    series: str
    gamma: float
    interval: Interval | None
    shuffled_gamma: float
    tokens: int
    word: Memory | Skipped
    letter: Memory | Skipped
    rare: Memory | Skipped
    human: HumanMatch | Skipped  # of the rare words' γ
    scope: Scope = hidden()

    @property
    def _measured_series(self) -> list[Memory]:
        return [part for part in (self.word, self.letter, self.rare) if isinstance(part, Memory)]

    @property
    def _main(self) -> Memory:
        return next(part for part in self._measured_series if part.name == self.series)

    def measured(self) -> list[Measure]:
        # A word that the data chose differs from text to text, so its γ gets no name of its own.
        named = {"word_gamma": self.word} if self.series != _RARE_WORDS else {}
        found = [
            Measure(
                name,
                f"γ of {p.name}",
                Estimate(p.gamma, p.interval, p.tokens),
                True,
                name == "gamma",
            )
            for name, p in (named | {"gamma": self.rare, "letter_gamma": self.letter}).items()
            if isinstance(p, Memory)
        ]
        if isinstance(rare := self.rare, Memory):
            shuffled = Estimate(rare.shuffled_gamma, None, rare.tokens)
            found.append(Measure("shuffled_gamma", "γ of rare words shuffled", shuffled))
        return found

    def curves(self) -> list[Panel]:
        if isinstance(rare := self.rare, Skipped):
            return []
        curve = Points(rare.windows, rare.variance / _by_chance(rare), joined=True)
        return [Panel([curve], "window in tokens, t", "variance / t, of rare words", "xy")]

    @property
    def verdict(self) -> str:
        main, chance = self._main, (1, self.shuffled_gamma)
        uses = _RARE_WORDS if self.series == _RARE_WORDS else f"uses of {self.series}"
        finding = f"No clear sign that {uses} cluster"
        if main.interval and main.test.rejects and main.interval.low > 1:
            finding = f"{uses[0].upper()}{uses[1:]} cluster"
        elif main.interval and main.interval.high < min(chance):
            finding = f"{uses[0].upper()}{uses[1:]} are spread more evenly than by chance"
        low, high = main.fitted_range
        verdict = (
            f"{finding} over {low:,} to {high:,} tokens: γ is "
            f"{against(self.gamma, self.interval, self.shuffled_gamma)} when "
            f"shuffled. The power law is off by up to {main.misfit:.0%}."
        )
        return with_human(verdict, self.human)

    def section(self) -> Section:
        measured = self._measured_series
        rows = [
            [
                part.name,
                number("", part.gamma, part.interval),
                part.shuffled_gamma,
                p_value("", part.test),
                Number("", part.misfit, format=".0%"),
                number("", part.alpha, part.alpha_interval),
                _exponential_ratio(part),
                part.tokens,
            ]
            for part in measured
        ]
        columns = ["series", "γ", "γ shuffled", "p", "misfit", "α of C(τ)", "ln ratio", "tokens"]
        caption = "Each series, with the power law over the range fitted, and its shuffle."
        parts = self.word, self.letter, self.rare
        notes = [
            "The autocorrelation C(τ) says how much a use raises the chance of another τ places "
            "on. It is fitted as τ^−α, where α should be 2 − γ; a positive ln ratio means that an "
            "exponential decay, which has a limited reach, is likelier.",
            *[self.scope.note] * bool(self.scope.note),
            *[f"{part.title}: {part.skipped}." for part in parts if isinstance(part, Skipped)],
            *human_notes(self.human),
        ]
        return Section(
            _TITLE,
            explanation="Count the rare words (the rarest sixteenth of the tokens), a word or a "
            "letter in windows of t tokens. The law says that the count's variance grows as t^γ. "
            "Random order gives γ = 1. Uses that cluster, through topics or a drift in "
            "vocabulary, give more, up to 2.",
            verdict=self.verdict,
            numbers=[
                number(f"γ of {self.series}", self.gamma, self.interval),
                number("γ shuffled", self.shuffled_gamma),
                *human_numbers(self.human),
                p_value("p of text against shuffle", self._main.test),
            ],
            tables=[Table("Each series", columns, rows)],
            figures=[Figure("correlation", _panels(measured), caption)],
            notes=notes,
        )


def _exponential_ratio(one: Memory) -> Number | None:
    if one.decay is None or one.decay.failed:
        return None
    return Number("", one.decay["exponential"].log_likelihood_ratio, format="+.1f")


def _by_chance(one: Memory) -> Floats:
    """The variance in each size of window, were it to grow from the shuffle's as t."""
    return np.asarray(one.windows * one.shuffled_variance[0] / one.windows[0])


def _panels(measured: list[Memory]) -> list[Panel]:
    growth: list[Mark] = []
    decay: list[Mark] = []
    for group, one in enumerate(measured):
        unit = _by_chance(one)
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


def correlation(
    text: Corpus | Text,
    word: str | int | None = None,
    *,
    letter: str | None = None,
    language: str | None = None,
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
    join: bool | None = None,
    replicas: int = 199,
    seed: int | None = None,
    threads: int | None = None,
) -> Correlation:
    """Measure how far the uses of a word, of a letter and of the rare words cluster.

    Windows stay inside a document, and are measured against that document's own rate.

    Parameters:
        text: the tokens in order, from `lexcount.read` or `lexcount.read_corpus`.
        word: a word or token id. By default it is the burstiest of the hundred commonest.
        letter: one character. By default it is the commonest letter.
        language: of the human baseline. By default it is guessed from the commonest types.
        genre: narrows that baseline to "fiction" or, in English, "non-fiction".
        reference: your own texts, to serve as that baseline.
        join: whether the documents are parts of one text, such as a novel's chapters.
        replicas: how many simulations the test against the shuffle draws.
        seed: of the shuffle, the folds and the simulations. By default a corpus's own, or 0.
        threads: how many to use. By default all cores.

    Returns:
        A `Correlation`, with the three series in `word`, `letter` and `rare`. Its `gamma` is the
        word's if one was named, and otherwise that of the rare words. Raises `UnsupportedError`
        where the documents are too short.

    Example:
        >>> found = lexcount.correlation(lexcount.read("moby.txt"))
        >>> round(found.gamma, 2), found.rare.fitted_range
        (1.47, (128, 4096))
    """
    letter = one_letter(letter)
    corpus = Corpus.of(text, seed=seed, join=join)
    options = baseline_options(language, genre, reference)
    with using_threads(threads):
        return _measure(corpus, replace(options, replicas=replicas, word=word, letter=letter))


def _scope(corpus: Corpus) -> Scope:
    corpus.require_order(_FEWEST_TOKENS)
    return Scope.of(corpus, SHORTEST_DOCUMENT)


def _rare_series(corpus: Corpus) -> Series:
    return RankSeries(_scope(corpus), first_rare_rank(corpus.counts), corpus.counts.n_types)


def _letter_series(corpus: Corpus, letter: str | None) -> LetterSeries:
    make = partial(LetterSeries, _scope(corpus), corpus.counts, one_letter(letter))
    return corpus.kept(("letter series", letter), make)


def _word_series(corpus: Corpus, word: str | int | None) -> WordSeries:
    return WordSeries(_scope(corpus), corpus.counts, chosen_word(corpus, word))


def _collectors(corpus: Corpus, options: LawOptions) -> list[PassageCollector]:
    """Unless a word is named, its series waits for a second reading, since the gaps choose it."""
    _scope(corpus)
    wanted: list[Callable[[], PassageCollector]] = [partial(_rare_series, corpus)]
    if not options.brief:
        word = partial(_word_series, corpus, options.word)
        wanted += [
            partial(_letter_series, corpus, options.letter),
            partial(gap_collector, corpus) if options.word is None else word,
        ]
    return [made for make in wanted if not isinstance(made := attempt(make), Skipped)]


def _measure(corpus: Corpus, options: LawOptions) -> Correlation:
    corpus.collect_all(_collectors(corpus, options))
    replicas = 199 if options.replicas is None else options.replicas

    def measure(name: str, series: Series) -> Memory:
        filled = corpus.collect(series)
        return memory(
            name,
            filled,
            replicas,
            corpus.seed,
            options.longest_window,
            with_decay=not options.brief,
        )

    def of_word() -> Memory:
        series = _word_series(corpus, options.word)
        return measure(f"“{names_of(corpus.counts, np.array([series.first]))[0]}”", series)

    def of_letter() -> Memory:
        series = _letter_series(corpus, options.letter)
        return measure(f"the letter {series.letter}", series)

    main = rare = attempt(lambda: measure(_RARE_WORDS, _rare_series(corpus)), "Rare words")
    word: Memory | Skipped = Skipped("not compared", "A word")
    letter: Memory | Skipped = Skipped("not compared", "A letter")
    if not options.brief:
        word = attempt(of_word, "A word") if options.word is None else of_word()
        letter = attempt(of_letter, "A letter")
        if options.word is not None or (isinstance(rare, Skipped) and isinstance(word, Memory)):
            main = word
    if isinstance(main, Skipped):
        raise UnsupportedError(main.skipped)
    summary = main.name, main.gamma, main.interval, main.shuffled_gamma, main.tokens
    human: HumanMatch | Skipped = NO_MEASURE
    if isinstance(rare, Memory):
        usual = None if options.longest_window else rare.gamma
        human = match_human("gamma", usual, corpus, options, LAW)
    return Correlation(*summary, word, letter, rare, human, _scope(corpus))


def _alike(groups: Sequence[Extent], options: LawOptions) -> LawOptions:
    longest = [
        min(g.tokens // FEWEST_WINDOWS, g.document // 8)
        for g in groups
        if g.tokens >= _FEWEST_TOKENS and g.document >= SHORTEST_DOCUMENT
    ]
    return replace(options, longest_window=min(longest)) if len(longest) > 1 else options


LAW = Law(
    "correlation", _TITLE, _measure, _collectors, _alike, bytes_a_sampled_token=STREAMING_LAW_BYTES
)
