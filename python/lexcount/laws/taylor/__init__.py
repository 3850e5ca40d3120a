"""Taylor's law: a count's standard deviation grows as a power of its mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.passages import PassageCollector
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
from lexcount.laws.law import STREAMING_LAW_BYTES, Extent, Law, LawOptions, check_window
from lexcount.laws.scope import RichestPassage, Scope
from lexcount.laws.taylor.collector import TaylorSums
from lexcount.laws.taylor.documents import (
    FEWEST_DOCUMENTS,
    TOO_FEW,
    AcrossDocuments,
    DocumentSums,
    across_documents,
)
from lexcount.laws.taylor.windows import (
    SHORTEST_DOCUMENT,
    AcrossWindows,
    across_windows,
    window_lengths,
    window_scope,
)
from lexcount.parallel import using_threads
from lexcount.result import (
    Estimate,
    Interval,
    Measure,
    Panel,
    Result,
    Section,
    Skipped,
    attempt,
    number,
)

_FEWEST_TOKENS = 1000
_TITLE = "Taylor's law"


@dataclass(frozen=True, eq=False)
class Taylor(Result):
    """The first four fields are those of `windows`, or of `documents` where that is skipped."""

    law = "taylor"

    alpha: float
    interval: Interval | None
    shuffled_alpha: float | None
    tokens: int
    windows: AcrossWindows | Skipped
    documents: AcrossDocuments | Skipped
    human: HumanMatch | Skipped  # of α across windows

    def measured(self) -> list[Measure]:
        found = []
        if isinstance(windows := self.windows, AcrossWindows):
            alpha = Estimate(windows.alpha, windows.interval, windows.tokens)
            shuffled = Estimate(windows.shuffled_alpha, None, windows.tokens)
            found += [
                Measure("alpha", "α of word counts", alpha, depends_on_length=True, compared=True),
                Measure("shuffled_alpha", "α shuffled", shuffled),
            ]
        if isinstance(documents := self.documents, AcrossDocuments):
            alpha = Estimate(documents.alpha, documents.interval, documents.tokens)
            independent = Estimate(documents.independent_alpha, None, documents.tokens)
            found += [
                Measure("vocabulary_alpha", "α of vocabulary", alpha),
                Measure("independent_alpha", "α of independent words", independent),
            ]
        return found

    def curves(self) -> list[Panel]:
        if isinstance(self.windows, Skipped):
            return []
        points = self.windows.points()
        return [Panel([points], "mean count in a window, μ", "standard deviation, σ", log="xy")]

    @property
    def verdict(self) -> str:
        parts = self.windows, self.documents
        findings = [part.finding for part in parts if not isinstance(part, Skipped)]
        if isinstance(self.windows, Skipped):
            findings.append(f"The law within documents {self.windows.skipped}.")
        return with_human(" ".join(findings), self.human)

    def section(self) -> Section:
        numbers, figures, notes = [measure.number() for measure in self.measured()], [], []
        numbers += human_numbers(self.human)
        if isinstance(windows := self.windows, AcrossWindows):
            figures.append(windows.figure())
            typically = "typically " * (windows.n_windows * windows.window != windows.tokens)
            notes.append(f"{windows.n_windows:,} windows of {typically}{windows.window:,} tokens.")
            notes += [windows.scope.note] * bool(windows.scope.note)
        if isinstance(documents := self.documents, AcrossDocuments):
            numbers.append(number("α of random documents", documents.shuffled_alpha, detail=True))
            figures.append(documents.figure())
            notes.append(
                "Across documents, μ and σ are those of the number of types in documents of like "
                f"length; there are {documents.n_documents.sum():,} in {len(documents.mean)} bins."
            )
        parts = self.windows, self.documents
        notes += [f"{part.title}: {part.skipped}." for part in parts if isinstance(part, Skipped)]
        return Section(
            _TITLE,
            explanation="Count each word in equal windows of text. The law says that the count's "
            "spread, its standard deviation σ, grows as its mean μ to the power α. Words placed at "
            "random give about 0.5, and topics raise α, up to 1.",
            verdict=self.verdict,
            numbers=numbers,
            figures=figures,
            notes=notes + human_notes(self.human),
        )


def taylor(
    text: Corpus | Text | Counts,
    *,
    window: int | None = None,
    corpus: Counts | None = None,
    language: str | None = None,
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
    join: bool | None = None,
    replicas: int = 199,
    seed: int | None = None,
    threads: int | None = None,
) -> Taylor:
    """Fit σ ∝ μ^α for words' counts across windows, and for vocabulary across documents.

    Windows stay inside a document, and are measured against that document's own rates.

    Parameters:
        text: the tokens in order, from `lexcount.read` or `lexcount.read_corpus`. Counts made with
            `documents=True` serve for the part across documents.
        window: its length in tokens. By default it is 5,000, or a sixteenth of a shorter document.
        corpus: counts made with `documents=True`, of a corpus of which `text` is only a part.
            They are then used across documents.
        language: of the human baseline. By default it is guessed from the commonest types.
        genre: narrows that baseline to "fiction" or, in English, "non-fiction".
        reference: your own texts, to serve as that baseline.
        join: whether the documents are parts of one text, such as a novel's chapters.
        replicas: how many random documents the control across documents draws.
        seed: of the shuffle, the folds and the control. By default a corpus's own, or 0.
        threads: how many to use. By default all cores.

    Returns:
        A `Taylor`, with the two parts in `windows` and `documents`; one of them may be `Skipped`.
        Raises `UnsupportedError` where the text supports neither.

    Example:
        >>> found = lexcount.taylor(lexcount.read("moby.txt"))
        >>> round(found.alpha, 2), found.windows.window
        (0.58, 5000)
    """
    check_window(window)
    if replicas < 1:
        raise UsageError(f"{keyword('replicas')} must be at least 1")
    own = Corpus.of(text, seed=seed, join=join)
    larger = corpus and corpus.document_tokens is not None and corpus.n_tokens > own.n_tokens
    options = replace(
        baseline_options(language, genre, reference), window=window, replicas=replicas
    )
    with using_threads(threads):
        return _measure(own, options, corpus if larger else None)


def _sums(corpus: Corpus, window: int | None) -> TaylorSums:
    corpus.require_order(_FEWEST_TOKENS)
    scope = attempt(partial(window_scope, corpus, window))
    many = corpus.n_documents >= FEWEST_DOCUMENTS
    return TaylorSums(scope if isinstance(scope, Scope) else None, window, many)


def _collectors(corpus: Corpus, window: int | None) -> list[PassageCollector]:
    return [_sums(corpus, window), RichestPassage()]


def _measure(corpus: Corpus, options: LawOptions, larger: Counts | None = None) -> Taylor:
    window, replicas = options.window, options.replicas or 199
    if corpus.ordered:
        corpus.collect_all(_collectors(corpus, window))

    def of_windows() -> AcrossWindows:
        if not corpus.ordered:
            raise UnsupportedError("needs the order of the tokens")
        sums, longest = corpus.collect(_sums(corpus, window)), corpus.collect(RichestPassage())
        return across_windows(corpus, window, sums.text, sums.shuffled, longest.passage)

    def of_documents() -> AcrossDocuments:
        counts = larger or corpus.counts
        if (larger or corpus).n_documents < FEWEST_DOCUMENTS:
            raise UnsupportedError(TOO_FEW)
        if corpus.ordered and not larger:
            sums = corpus.collect(_sums(corpus, window)).documents
        else:
            sums = DocumentSums.of_counts(counts, corpus.seed)
        return across_documents(counts, sums, replicas, corpus.seed)

    windows = attempt(of_windows, "Across windows")
    documents = attempt(of_documents, "Across documents")
    main = documents if isinstance(windows, Skipped) else windows
    if isinstance(main, Skipped):
        reason = windows if corpus.ordered and isinstance(windows, Skipped) else main
        raise UnsupportedError(reason.skipped)
    human: HumanMatch | Skipped = NO_MEASURE
    if isinstance(windows, AcrossWindows):
        usual = windows.window == window_lengths(np.array(corpus.n_tokens), None)
        human = match_human("taylor_alpha", windows.alpha if usual else None, corpus, options, LAW)
    summary = main.alpha, main.interval, main.shuffled_alpha, main.tokens
    return Taylor(*summary, windows, documents, human)


def _alike(groups: Sequence[Extent], options: LawOptions) -> LawOptions:
    lengths = [
        g.document for g in groups if g.tokens >= _FEWEST_TOKENS and g.document >= SHORTEST_DOCUMENT
    ]
    if options.window or len(groups) < 2 or not lengths:
        return options
    return replace(options, window=int(window_lengths(np.array(min(lengths)), None)))


LAW = Law(
    "taylor",
    _TITLE,
    _measure,
    lambda corpus, options: _collectors(corpus, options.window),
    _alike,
    bytes_a_sampled_token=STREAMING_LAW_BYTES,
)
