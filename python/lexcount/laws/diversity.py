"""The measures of lexical diversity that people expect beside the laws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.passages import FOLDS, PassageCollector, Passages
from lexcount.data.table import Ints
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
from lexcount.laws.frequencies import FEWEST_TOKENS, READ_AS_COUNTS, Frequencies, fold_collectors
from lexcount.laws.law import STREAMING_LAW_BYTES, Law, LawOptions
from lexcount.parallel import using_threads
from lexcount.prose import counted
from lexcount.result import (
    Estimate,
    Figure,
    Interval,
    Line,
    Measure,
    Number,
    Panel,
    Result,
    Section,
    Skipped,
    hidden,
)
from lexcount.stats.blocks import halves
from lexcount.stats.estimates import Floats
from lexcount.stats.spectrum import Spectrum, rarefy

_WINDOW = 50
_HDD_DRAWS = 42  # McCarthy and Jarvis's
_SHORTEST_FOR_MTLD = 50  # of a document among others; a shorter one seldom ends a single run
_HALVES = halves()

_LABELS = {
    "type_token_ratio": "type-token ratio",
    "hapax_share": "share of types seen once",
    "entropy": "entropy, bits",
    "yule_k": "Yule's K",
    "hdd": "HD-D",
    "mattr": "MATTR, window of {}",
    "mtld": "MTLD",
}
_DEPEND_ON_LENGTH = ("type_token_ratio", "hapax_share", "entropy")


@dataclass(frozen=True)
class Diversity(Result):
    """A measure that the text is too short for is None; so are MATTR and MTLD without order."""

    law = "diversity"
    n_tokens: int
    n_types: int
    type_token_ratio: float
    hapax_share: float
    entropy: float  # bits a token, of the observed frequencies
    yule_k: float
    hdd: float | None  # the expected type-token ratio of 42 tokens
    mattr: float | None
    mattr_window: int
    mtld: float | None
    coverage: dict[int, float]  # the share of tokens that the k commonest types make up
    intervals: dict[str, Interval]  # by field
    ordered_tokens: dict[str, int]  # how many tokens MATTR and MTLD rest on, by field
    stretch: str  # what MATTR and MTLD read, unless that is everything
    human: HumanMatch | Skipped  # of MATTR
    human_mtld: HumanMatch | Skipped
    spectrum: Spectrum = hidden()
    bare_counts: bool = hidden(default=False)

    def covered_by(self, top_types: int) -> float:
        """The share of tokens that the commonest `top_types` types make up."""
        return float(self.spectrum.share_of_top(top_types))

    @property
    def verdict(self) -> str:
        k, types = self.spectrum.k[::-1], self.spectrum.types[::-1]
        reached = np.append(0, np.cumsum(k * types)), np.append(0, np.cumsum(types))
        half = math.ceil(np.interp(self.n_tokens / 2, *reached) - 1e-9)
        verdict = (
            f"Half the text is its {counted(half, 'commonest type')}, "
            f"and {self.hapax_share:.0%} of the types occur once."
        )
        if self.mattr is None:
            return verdict
        window, types_inside = self.mattr_window, self.mattr * self.mattr_window
        verdict += f" On average, {window:,} tokens in a row hold {types_inside:,.1f} types."
        return with_human(verdict, self.human, f"the type-token ratio of {_WINDOW} tokens")

    def measured(self) -> list[Measure]:
        """MATTR comes first, as the main measure, since length does not move it."""
        return [
            Measure(
                # Another window makes another measure.
                f"mattr_{self.mattr_window}"
                if name == "mattr" and self.mattr_window != _WINDOW
                else name,
                label.format(self.mattr_window),
                Estimate(
                    value, self.intervals.get(name), self.ordered_tokens.get(name, self.n_tokens)
                ),
                depends_on_length=name in _DEPEND_ON_LENGTH,
                compared=True,
            )
            for name, label in sorted(_LABELS.items(), key=lambda item: item[0] != "mattr")
            if (value := getattr(self, name)) is not None
        ]

    def curves(self) -> list[Panel]:
        ranks = np.unique(np.geomspace(1, self.n_types, 200).round())
        line = Line(ranks, self.spectrum.share_of_top(ranks), role="data")
        return [Panel([line], "commonest types", "share of tokens", "x")]

    def section(self) -> Section:
        numbers = [measure.number() for measure in self.measured()]
        numbers += human_numbers(self.human) + human_numbers(self.human_mtld)
        for top, share in self.coverage.items():
            label = f"tokens in the top {top:,} types"
            numbers.append(Number(label, share, format=".1%", detail=top not in (100, 1000)))
        notes = [READ_AS_COUNTS] * self.bare_counts + human_notes(self.human)
        if self.stretch:
            notes.append(
                f"MATTR and MTLD read {self.stretch}; {keyword('join', True)} would read the "
                "documents as parts of one text."
            )
        return Section(
            "Lexical diversity",
            explanation=(
                "How varied the vocabulary is: a richer text has a lower Yule's K, and more of all "
                "the rest. The first three measures depend on length, so compare texts of unequal "
                "length by Yule's K, HD-D, MATTR or MTLD."
            ),
            verdict=self.verdict,
            numbers=numbers,
            figures=[Figure("coverage", self.curves(), "Coverage by the commonest types.")],
            notes=notes,
        )


class WindowsAndRuns:
    """The sums behind MATTR and MTLD, with a row a fold; see cpp/stats/diversity.hpp."""

    def __init__(self, n_types: int, window: int, shortest: int) -> None:
        self.key = n_types, window, shortest
        self.sums = np.zeros((FOLDS, 7), np.int64)

    @classmethod
    def wanted_by(cls, corpus: Corpus, window: int) -> WindowsAndRuns:
        shortest = 1 if corpus.n_documents == 1 else _SHORTEST_FOR_MTLD
        return cls(corpus.counts.n_types, min(window, corpus.n_tokens + 1), shortest)

    def fresh(self) -> Self:
        return type(self)(*self.key)

    def add(self, batch: Passages) -> None:
        _core.tally_diversity(batch.ranks, batch.offsets, *batch.blocks(), *self.key, self.sums)

    def merge(self, other: Self) -> None:
        self.sums += other.sums


def diversity(
    data: Corpus | Text | Counts | ArrayLike,
    *,
    text: Text | None = None,
    window: int = _WINDOW,
    language: str | None = None,
    genre: str | None = None,
    reference: Text | Sequence[Text] | None = None,
    join: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    replicas: int | None = None,
) -> Diversity:
    """Measure lexical diversity, on every token.

    Parameters
    ----------
    data : Corpus, Text, Counts or array
        MATTR and MTLD need order, which a Corpus or a Text keeps. A bare array is read as
        **counts, one for each type**; give token ids as `Text.from_ids(ids)`.
    text : Text, optional
        The order of all the tokens that `data` counted.
    window : int
        The length of MATTR's window, in tokens.
    language : str, optional
        Chooses the human baseline. By default it is guessed from the commonest types.
    genre : str, optional
        Narrows that baseline to "fiction" or, in English, "non-fiction".
    reference : Text or list of Text, optional
        Your own texts, to serve as that baseline.
    join : bool, optional
        Whether the documents are parts of one text. Otherwise no window or run spans two.
    seed : int, optional
        Decides the folds behind the intervals. By default a corpus's own, or 0.
    threads : int, optional
        By default all cores. It never changes the result.
    replicas : int, optional
        Taken as by every law. Nothing here is simulated, so it changes nothing.

    Returns
    -------
    Diversity

    Example
    -------
    >>> lexcount.diversity(lexcount.read("moby.txt")).mtld
    """
    if not isinstance(window, Integral) or window < 1:
        raise UsageError(f"{keyword('window')} must be a whole number of tokens, at least 1")
    options = baseline_options(language, genre, reference)
    with using_threads(threads):
        frequencies = Frequencies.of(data, text=text, seed=seed, join=join)
        return _diversity(frequencies, int(window), options)


def _diversity(frequencies: Frequencies, window: int, options: LawOptions) -> Diversity:
    spectrum, n = frequencies.spectrum, frequencies.n_tokens
    if not n:
        raise UnsupportedError("there are no tokens")
    sums = np.zeros((FOLDS, 7), np.int64)
    if (corpus := frequencies.ordered) is not None:
        corpus.collect_all(_collectors(corpus, None, window))
        sums = corpus.collect(WindowsAndRuns.wanted_by(corpus, window)).sums
    totals = sums.sum(0)
    read = {"mattr": int(totals[2]), "mtld": int(totals[3])}
    found = [*_of_counts(Spectrum(spectrum.k[None], spectrum.types[None]))[0], *_of_order(totals)]
    values = {name: float(v) for name, v in zip(_LABELS, found, strict=True) if math.isfinite(v)}
    intervals = {}
    if n >= FEWEST_TOKENS:
        on_halves = np.hstack([_of_counts(frequencies.halves), _of_order(_HALVES @ sums)])
        margins = frequencies.margins(
            on_halves, of_types=[name == "hapax_share" for name in _LABELS]
        )
        for name, value, margin in zip(_LABELS, found, margins, strict=True):
            too_short = name in read and read[name] < FOLDS * max(window, FEWEST_TOKENS)
            if not too_short and (interval := frequencies.interval(value, margin)):
                intervals[name] = interval
    stretch = ""
    if corpus is not None and corpus.n_documents > 1 and (least := min(read.values())) < n:
        shortest = max(window, _SHORTEST_FOR_MTLD)
        stretch = (
            f"the documents of {shortest:,} tokens or more, which hold {least:,} of {n:,} tokens"
        )
    usual = values | {"mattr": values.get("mattr") if window == _WINDOW else None}
    human, human_mtld = (
        match_human(name, usual[name], corpus, options, LAW) if name in values else NO_MEASURE
        for name in ("mattr", "mtld")
    )
    tops = [top for top in (10, 100, 1000, 10_000, 100_000) if top < frequencies.n_types]
    return Diversity(
        n_tokens=n,
        n_types=frequencies.n_types,
        type_token_ratio=values["type_token_ratio"],
        hapax_share=values["hapax_share"],
        entropy=values["entropy"],
        yule_k=values["yule_k"],
        hdd=values.get("hdd"),
        mattr=values.get("mattr"),
        mattr_window=window,
        mtld=values.get("mtld"),
        coverage=dict(zip(tops, spectrum.share_of_top(tops).tolist(), strict=True)),
        intervals=intervals,
        ordered_tokens=read,
        stretch=stretch,
        human=human,
        human_mtld=human_mtld,
        spectrum=spectrum,
        bare_counts=frequencies.corpus is None,
    )


def _of_counts(spectra: Spectrum) -> Floats:
    """A row for each spectrum, with the first five measures of `_LABELS`."""
    k, types, n = spectra.k, spectra.types, spectra.n_tokens
    hdd = [
        rarefy(row, _HDD_DRAWS, size)[0] if size >= _HDD_DRAWS else np.nan
        for row, size in zip(spectra.rows(), n.tolist(), strict=True)
    ]
    return np.column_stack(
        [
            spectra.n_types / n,
            spectra.seen(1) / spectra.n_types,
            (types * k * np.log2(n[:, None] / k)).sum(-1) / n,
            1e4 * (types * k * (k - 1)).sum(-1) / n**2,
            np.array(hdd) / _HDD_DRAWS,
        ]
    )


def _of_order(sums: Ints) -> Floats:
    """MATTR and MTLD, along the last axis; not finite where no window fits or nothing repeats."""
    window_types, window_tokens, _, forward, forward_factors, backward, backward_factors = sums.T
    with np.errstate(all="ignore"):
        mtld = (forward / forward_factors + backward / backward_factors) / 2 * _core.WHOLE_FACTOR
        return np.array([window_types / window_tokens, mtld]).T


def _collectors(
    corpus: Corpus, options: LawOptions | None, window: int = _WINDOW
) -> list[PassageCollector]:
    return [*fold_collectors(corpus, options), WindowsAndRuns.wanted_by(corpus, window)]


def _measure(corpus: Corpus, options: LawOptions) -> Diversity:
    return _diversity(Frequencies.of(corpus), _WINDOW, options)


LAW = Law(
    "diversity",
    "Lexical diversity",
    _measure,
    _collectors,
    bytes_a_sampled_token=STREAMING_LAW_BYTES,
)
