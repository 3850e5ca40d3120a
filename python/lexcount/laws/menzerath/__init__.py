"""The Menzerath–Altmann law: the greater the whole, the smaller its parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError, keyword
from lexcount.laws.law import Extent, File, Law, LawOptions
from lexcount.laws.menzerath.curves import (
    CURVES,
    FEWEST_POINTS,
    MeanSizes,
    Trend,
    law_parameters,
    trend,
)
from lexcount.laws.menzerath.sentences import Sentences
from lexcount.laws.menzerath.words import choose_lexicon, is_english, syllable_sizes
from lexcount.laws.reporting import curves_table, p_value
from lexcount.laws.sampling import Brief, direction
from lexcount.parallel import using_threads
from lexcount.result import (
    Estimate,
    Figure,
    Line,
    Mark,
    Measure,
    Number,
    Panel,
    Points,
    Result,
    Rule,
    Section,
)
from lexcount.stats.estimates import Significance
from lexcount.stats.fitting import Ranking, fit_curve, rank_curves

Level = Literal["words", "sentences"]

_WHOLE_AND_PART = {"words": ("word", "syllable"), "sentences": ("sentence", "word")}
_TITLE = "Menzerath–Altmann law"
_EXPLANATION = (
    "The greater the whole, the smaller its parts: a word of many syllables should have short "
    "syllables, and a sentence of many words short words. The size y of a part should follow the "
    "number of parts x as α·x^β·exp(−γx)."
)


@dataclass(frozen=True, eq=False)
class Menzerath(Result):
    """y = α·x^β·exp(−γx), where y is the mean size of a part, in `unit`, in wholes of x parts."""

    law = "menzerath"

    level: Level  # the wholes: words of syllables, or sentences of words
    unit: str
    lexicon: str | None
    n_covered: int  # word types found in the lexicon, or sentences
    coverage: float  # the share of the word types measured
    alpha: Estimate
    beta: Estimate
    gamma: Estimate
    test: Significance | None  # the law's χ², on n − 3 degrees of freedom
    misfit: float  # the law's largest miss of a point, as a share of that point
    trend: Trend
    rivals: Ranking
    chi2_gain: dict[str, float]  # what Table II of Altmann and Gerlach calls the likelihood ratio
    p_no_refit: dict[str, float]  # its p-values, which spend no degree of freedom on the fit
    points: MeanSizes
    shuffled: MeanSizes | None  # shuffling changes sentences, but no word
    tokens: int

    @property
    def verdict(self) -> str:
        whole, part = _WHOLE_AND_PART[self.level]
        x, y = self.points.x, self.points.y
        spread = f"{y.min():.2f} to {y.max():.2f} {self.unit}"
        if not self.trend.constant.rejects:
            return (
                f"The size of a {part} shows no clear relation to the length of its {whole}: the "
                f"means, from {spread}, lie within chance of one value."
            )
        if (sign := direction(self.trend.slope)) == 0 or sign * (y[-1] - y[0]) <= 0:
            return (
                f"The size of a {part} varies with its {whole}'s length, from {spread}, but in no "
                "one direction."
            )
        longest = f"{y[-1]:.2f} in those of {x[-1]:.0f} {part}s"
        ends = f"from {y[0]:.2f} {self.unit} in the shortest to {longest}"
        if sign > 0:
            return f"Longer {whole}s have longer {part}s, the reverse of the law: {ends}."
        beyond = "more than" if self.test and self.test.rejects else "no more than"
        return (
            f"Longer {whole}s have shorter {part}s: {ends}. The law's formula misses by up to "
            f"{self.misfit:.1%}, which is {beyond} chance allows."
        )

    def measured(self) -> list[Measure]:
        """Names end in the level and the unit, since each pair makes a different measure."""
        parameters = {
            "beta": ("β", self.beta),
            "gamma": ("γ", self.gamma),
            "alpha": ("α", self.alpha),
        }
        return [
            Measure(
                f"{name}_{self.level}_{self.unit}",
                f"{label} of {self.level}",
                own,
                self.level == "words",
            )
            for name, (label, own) in parameters.items()
        ]

    def curves(self) -> list[Panel]:
        return _curves(self.points, self.level, self.unit)

    def section(self) -> Section:
        tests = {"p of the law": self.test, "p of a constant size": self.trend.constant}
        source = (
            f"Without a lexicon, {self.n_covered:,} sentences of {self.tokens:,} words are "
            "measured, each against the rest of its document. The shuffle puts each document's "
            "words in random order."
        )
        if self.lexicon:
            source = (
                f"{self.n_covered:,} word types, {self.coverage:.0%} of all, are found in "
                f"{self.lexicon}. Each counts once, so the order of the text plays no part."
            )
            source += " A phoneme is one speech sound." * (self.unit == "phonemes")
        caption = "Means with two standard errors, and each curve's distance from them."
        part = _WHOLE_AND_PART[self.level][1]
        return Section(
            _TITLE,
            explanation=_EXPLANATION,
            verdict=self.verdict,
            numbers=[
                *(measure.number() for measure in self.measured()),
                Number("largest miss of the law", self.misfit, format=".1%"),
                *(p_value(label, test) for label, test in tests.items() if test),
            ],
            tables=[curves_table(f"{self.unit.capitalize()} a {part}", self.rivals)],
            figures=[Figure("menzerath", self._panels(), caption)],
            notes=[source],
        )

    def _panels(self) -> list[Panel]:
        x, y, sem = self.points.x, self.points.y, self.points.sem
        grid = np.geomspace(x[0], x[-1], 200)
        curves: list[Mark] = [Points(x, y, "text", y - 2 * sem, y + 2 * sem)]
        distances: list[Mark] = [Rule("y", 0)]
        for group, model in zip((1, 2, 3, 5), CURVES, strict=True):  # 4 is the shuffle's colour
            if model.name not in self.rivals.failed:
                fit, name = self.rivals[model.name].fit, model.name
                role: Literal["fit", "rival"] = "fit" if group == 1 else "rival"
                curves.append(Line(grid, model(grid, fit), name, role=role, group=group))
                distances.append(
                    Points(x, (model(x, fit) - y) / sem, name, joined=True, group=group)
                )
        if self.shuffled:
            curves.append(Points(self.shuffled.x, self.shuffled.y, "shuffled", role="control"))
        panel = _panel(curves, self.level, self.unit)
        return [panel, replace(panel, marks=distances, y_label="(curve − y) / standard error")]


def _panel(marks: list[Mark], level: Level, unit: str) -> Panel:
    whole, part = _WHOLE_AND_PART[level]
    return Panel(
        marks, f"{part}s a {whole}, x", f"{unit} a {part}, y", "x" if level == "sentences" else ""
    )


def _curves(points: MeanSizes, level: Level, unit: str) -> list[Panel]:
    x, y, sem = points.x, points.y, points.sem
    return [_panel([Points(x, y, "text", y - 2 * sem, y + 2 * sem, joined=True)], level, unit)]


class _Measured(NamedTuple):
    level: Level
    unit: str
    lexicon: str | None
    n_covered: int
    coverage: float
    tokens: int
    points: MeanSizes
    sentences: Sentences | None


def menzerath(
    text: Corpus | Text | Counts,
    *,
    level: Level | None = None,
    lexicon: File | None = None,
    hyphenation: File | None = None,
    wordnet: File | None = None,
    encoding: str | None = None,
    corpus: Counts | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int | None = None,
) -> Menzerath:
    """Fit phonemes a syllable against syllables a word, or word length against sentence length.

    Parameters
    ----------
    text
        From `lexcount.read`, `lexcount.read_corpus` or, for words alone, `lexcount.count`.
    level
        "words" or "sentences". By default it is words where a lexicon covers them.
    lexicon
        A file of pronunciations. English is looked up in the CMU dictionary by default.
    hyphenation
        A file of hyphenated words, which then gives the syllables.
    wordnet
        The folder of WordNet's files, by which nouns are first reduced to their lemmas.
    encoding
        That of `lexicon` and `hyphenation`; UTF-8 by default.
    corpus
        Counts whose word types are measured in place of the text's own.
    join
        Whether the documents are parts of one text.
    seed
        Chooses the folds and the shuffle of the sentences' words; 0 by default.
    threads
        All cores by default. They change no number.
    replicas
        Every law takes it. This one simulates nothing.

    Returns
    -------
    Menzerath
        `alpha`, `beta` and `gamma`, the measured `points`, and the `rivals` ranked.

    Example
    -------
    >>> result = lexcount.menzerath(lexcount.read("moby.txt"))
    >>> result.level, round(result.beta.value, 2)
    ('words', -0.51)
    """
    if level not in (None, "words", "sentences"):
        raise UsageError(f"{keyword('level')} must be words or sentences, not {level!r}")
    if level == "sentences" and (lexicon or hyphenation or wordnet):
        raise UsageError("sentences are measured without a lexicon, hyphenation list or WordNet")
    own = Corpus.of(text, seed=seed, join=join)
    options = LawOptions(
        lexicon=lexicon, hyphenation=hyphenation, wordnet=wordnet, lexicon_encoding=encoding
    )
    with using_threads(threads):
        return _fitted(_measure_sizes(own, corpus or own.counts, level, options))


def _measure_sizes(
    corpus: Corpus, counts: Counts, level: Level | None, options: LawOptions
) -> _Measured:
    counts.require_single_tokens()
    counts.require_all_rows("this law")
    sentences, tokenizer = None, counts.tokenizer
    of_words = tokenizer.unit == "words" and tokenizer.name != "whitespace"
    if not of_words and (sentences := Sentences(corpus)):  # the law is about words in any case
        counts = sentences.words.counts
    lists = options.lexicon, options.hyphenation, options.wordnet, options.lexicon_encoding
    by_words = level != "sentences" and counts.tokenizer.unit == "words"
    if by_words and (lexicon := choose_lexicon(counts, *lists)):
        points, covered = syllable_sizes(counts, lexicon)
        _require_points(points, "words", f" among the {covered:,} types found in {lexicon.name}")
        unit, coverage = (
            "phonemes" if lexicon.pronunciations else "letters",
            covered / counts.n_types,
        )
        return _Measured(
            "words", unit, lexicon.name, covered, coverage, counts.n_tokens, points, None
        )
    if level == "words" or not (sentences := sentences or Sentences(corpus)):
        raise UnsupportedError(
            "needs English words, words with a lexicon or hyphenation list, or text with its "
            "punctuation"
        )
    points = sentences.word_sizes()
    _require_points(points, "sentences")
    covered, tokens = int(points.n.sum()), round(float(points.n @ points.x))
    return _Measured("sentences", "characters", None, covered, 1.0, tokens, points, sentences)


def _require_points(points: MeanSizes, level: Level, source: str = "") -> None:
    if len(points.x) < FEWEST_POINTS:
        raise UnsupportedError(
            f"needs enough {level} of {FEWEST_POINTS} different lengths; "
            f"found {len(points.x)}{source}"
        )


def _fitted(found: _Measured) -> Menzerath:
    points = found.points
    rivals = rank_curves(CURVES, points.x, points.y, points.sem, null_model=points.null_model)
    law = rivals[rivals.reference].fit
    alpha, beta, gamma = law_parameters(points, law, found.tokens).values()
    chi2 = {entry.fit.model: entry.fit.test.value for entry in rivals.ranked if entry.fit.test}
    return Menzerath(
        found.level,
        found.unit,
        found.lexicon,
        found.n_covered,
        found.coverage,
        alpha=alpha,
        beta=beta,
        gamma=gamma,
        test=law.test,
        misfit=float(np.max(abs(CURVES[0](points.x, law) / points.y - 1))),
        trend=trend(points),
        rivals=rivals,
        chi2_gain={model: chi2[law.model] - value for model, value in chi2.items()},
        p_no_refit={model: float(chdtrc(len(points.x), value)) for model, value in chi2.items()},
        points=points,
        shuffled=found.sentences.word_sizes(shuffled=True) if found.sentences else None,
        tokens=found.tokens,
    )


def _measure(corpus: Corpus, options: LawOptions) -> Result:
    found = _measure_sizes(
        corpus, corpus.counts, "sentences" if options.by_sentences else None, options
    )
    if not options.brief:
        return _fitted(found)
    points = found.points
    law = fit_curve(CURVES[0], points.x, points.y, points.sem, null_model=points.null_model)
    parameters = law_parameters(points, law, found.tokens)
    measures = [
        Measure(name, label, parameters[name], True, True)
        for name, label in (("beta", "β"), ("gamma", "γ"))
    ]
    return Brief(_TITLE, _EXPLANATION, measures, _curves(points, found.level, found.unit))


def _alike(groups: Sequence[Extent], options: LawOptions) -> LawOptions:
    """Where only some groups are English, sentences are the level that all of them have."""
    if options.lexicon or options.hyphenation or options.wordnet:
        return options
    found = set()
    for group in groups:
        if group.tokens and group.counts.tokenizer.unit == "words" and group.counts.ngram == 1:
            found.add(is_english(group.counts))
            if len(found) > 1:
                return replace(options, by_sentences=True)
    return options


LAW = Law("menzerath", _TITLE, _measure, alike=_alike)
