"""Taylor's law: a count's standard deviation grows as a power of its mean."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError
from lexcount.laws.law import Law, check_window
from lexcount.laws.sequence.stream import Stream, text_and_shuffle
from lexcount.laws.taylor.vocabulary import AcrossDocuments, across_documents
from lexcount.laws.taylor.windows import window_counts
from lexcount.parallel import using_threads
from lexcount.result import (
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
    Skipped,
    attempt,
    hidden,
    number,
)
from lexcount.stats.blocks import BLOCKS, interval_from_halves
from lexcount.stats.estimates import Floats
from lexcount.stats.lines import fit_line

_USUAL_WINDOW = 5000
_FEWEST_TOKENS = 1000
_FEWEST_WORDS = 5


@dataclass(frozen=True, eq=False)
class AcrossWindows:
    """σ = prefactor·μ^α over words, for their counts in windows of one text."""

    alpha: float
    interval: Interval | None
    prefactor: float
    shuffled_alpha: float
    window: int
    n_windows: int
    mean: Floats = hidden()  # of each word, by rank
    deviation: Floats = hidden()
    shuffled_mean: Floats = hidden()
    shuffled_deviation: Floats = hidden()

    def figure(self) -> Figure:
        ends = np.array([1 / self.n_windows, self.mean.max()])
        marks: list[Mark] = [
            Points(self.mean, self.deviation, "text"),
            Points(self.shuffled_mean, self.shuffled_deviation, "shuffled", role="control"),
            Line(ends, self.prefactor * ends**self.alpha, f"α = {self.alpha:.2f}"),
            Line(ends, np.sqrt(ends), "independent words, α = 0.5", role="reference"),
        ]
        panel = Panel(marks, "mean count in a window, μ", "standard deviation, σ", log="xy")
        return Figure("taylor", [panel], f"Each word's count in windows of {self.window:,} tokens.")


@dataclass(frozen=True, eq=False)
class Taylor(Result):
    """The first three fields are those of `windows`; where order is unknown, of `documents`."""

    law = "taylor"

    alpha: float
    interval: Interval | None
    shuffled_alpha: float | None
    windows: AcrossWindows | Skipped
    documents: AcrossDocuments | Skipped
    tokens: int

    @property
    def verdict(self) -> str:
        return self.section().verdict

    def measured(self) -> list[Measure]:
        return [Measure("alpha", "α", Estimate(self.alpha, self.interval, self.tokens), True, True)]

    def curves(self) -> list[Panel]:
        if isinstance(part := self.windows, Skipped):
            return []
        points = Points(part.mean, part.deviation)
        return [Panel([points], "mean count in a window, μ", "standard deviation, σ", log="xy")]

    def section(self) -> Section:
        numbers, figures, notes, findings = [], [], [], []
        if isinstance(windows := self.windows, AcrossWindows):
            numbers += [
                number("α of word counts", windows.alpha, windows.interval),
                number("α shuffled", windows.shuffled_alpha),
            ]
            figures.append(windows.figure())
            notes.append(f"{windows.n_windows:,} windows of {windows.window:,} tokens.")
            findings.append(_finding("word counts", windows, windows.shuffled_alpha))
        if isinstance(documents := self.documents, AcrossDocuments):
            numbers += [
                number("α of vocabulary", documents.alpha, documents.interval),
                number("α of independent words", documents.independent_alpha),
                number("α of shuffled documents", documents.shuffled_alpha, detail=True),
            ]
            figures.append(documents.figure())
            findings.append(_finding("vocabularies", documents, documents.independent_alpha))
        parts = self.windows, self.documents
        notes += [f"{part.title}: {part.skipped}." for part in parts if isinstance(part, Skipped)]
        return Section(
            "Taylor's law",
            explanation="A count's standard deviation grows as its mean to the power α. "
            "Independent words give 0.5; topics make fluctuations grow faster, up to α = 1.",
            verdict=f"Fluctuations of {'; those of '.join(findings)}.",
            numbers=numbers,
            figures=figures,
            notes=notes,
        )


def _finding(subject: str, part: AcrossWindows | AcrossDocuments, chance: float) -> str:
    pace = "faster than" if part.alpha > chance else "more slowly than"
    if part.interval is None or chance in part.interval or 0.5 in part.interval:
        pace = "much as"
    return f"{subject} grow {pace} by chance (α = {part.alpha:.2f} against {chance:.2f})"


def taylor(
    text: Corpus | Text | Counts,
    *,
    window: int | None = None,
    corpus: Counts | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Taylor:
    """Fit σ ∝ μ^α for word counts across windows, and for vocabulary across documents.

    `window` is 5,000 tokens by default, or a sixteenth of a shorter text. Counts made with
    `documents=True` serve for the second part, alone or as the `corpus` that `text` begins.
    """
    check_window(window)
    own = Corpus.of(text, seed=seed)
    with using_threads(threads):
        data = own.sample.text if own.ordered else own.counts
        return _measure(data, window, corpus or own.counts, own.seed)


LAW = Law("taylor", "Taylor's law", lambda c, o: taylor(c, window=o.window))


def _measure(text: Text | Counts, window: int | None, corpus: Counts, seed: int) -> Taylor:
    counts, streams = text.counts if isinstance(text, Text) else text, None
    windows: AcrossWindows | Skipped = Skipped("needs the order of the tokens", "Across windows")
    if isinstance(text, Text):
        streams = text_and_shuffle(text, seed, least=_FEWEST_TOKENS)
        size = window or min(_USUAL_WINDOW, len(text) // BLOCKS)
        windows = attempt(partial(_across_windows, streams, size), "Across windows")
    if corpus and corpus.document_tokens is not None and corpus.n_tokens > counts.n_tokens:
        counts, streams = corpus, None
    documents = attempt(partial(across_documents, counts, streams), "Across documents")
    main = documents if isinstance(windows, Skipped) else windows
    if isinstance(main, Skipped):
        reason = windows if isinstance(text, Text) and isinstance(windows, Skipped) else main
        raise UnsupportedError(reason.skipped)
    return Taylor(
        main.alpha, main.interval, main.shuffled_alpha, windows, documents, counts.n_tokens
    )


def _across_windows(streams: tuple[Stream, Stream], window: int) -> AcrossWindows:
    n_windows = len(streams[0]) // window
    if n_windows < BLOCKS:
        raise UnsupportedError(
            f"needs {BLOCKS} windows of {window:,} tokens; there are {n_windows}"
        )
    own, control = (window_counts(stream, window) for stream in streams)
    means = own.mean[own.deviation > 0]
    if len(means) < _FEWEST_WORDS or means.max() < 2 * means.min():
        raise UnsupportedError("needs words of different frequencies whose counts vary")
    with np.errstate(divide="ignore"):
        line, shuffled = (
            fit_line(np.log(one.mean), np.log(one.deviation), one.deviation > 0)
            for one in (own, control)
        )
    return AcrossWindows(
        alpha=float(line.slope),
        interval=interval_from_halves(float(line.slope), own.slopes_on_halves),
        prefactor=float(np.exp(line.intercept)),
        shuffled_alpha=float(shuffled.slope),
        window=window,
        n_windows=n_windows,
        mean=own.mean,
        deviation=own.deviation,
        shuffled_mean=control.mean,
        shuffled_deviation=control.deviation,
    )
