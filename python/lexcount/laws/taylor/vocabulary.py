"""Taylor's law for the vocabulary of documents: Figure 5 of Altmann and Gerlach."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.sequence.stream import Stream
from lexcount.laws.taylor.documents import (
    FEWEST_ALIKE,
    SHORTEST,
    Spread,
    independent_vocabulary,
    types_by_document,
    vocabulary_spread,
)
from lexcount.parallel import parallel_map
from lexcount.result import Figure, Interval, Line, Mark, Panel, Points, hidden
from lexcount.stats import lines
from lexcount.stats.blocks import interval_from_halves
from lexcount.stats.estimates import Floats

_FEWEST_BINS = 3
_DOCUMENTS_DRAWN = 5000


@dataclass(frozen=True, eq=False)
class AcrossDocuments:
    """σ = prefactor·μ^α for the number of types, over bins of documents of like length."""

    alpha: float
    interval: Interval | None
    prefactor: float
    independent_alpha: float  # predicted over the same lengths; it tends to 0.5 in long documents
    poisson_alpha: float  # the same where length fluctuates too, as in the published figure
    shuffled_alpha: float | None  # None where the order of the tokens is unknown
    n_documents: Ints  # this and the rest have one entry a bin
    length: Floats
    mean: Floats
    deviation: Floats
    independent_mean: Floats
    independent_deviation: Floats
    poisson_deviation: Floats
    shuffled: tuple[Floats, Floats] | None = hidden()  # (mean, deviation)
    documents: tuple[Ints, Ints] = hidden()  # (tokens, types) of an even sample
    predicted: tuple[Floats, Floats] = hidden()  # the same for independent words
    ranks: tuple[Ints, Floats] = hidden()  # (rank, frequency) in the corpus

    def figure(self) -> Figure:
        growth: list[Mark] = [
            Points(*self.documents, "documents"),
            Line(self.length, self.mean, "their mean"),
            Line(*self.predicted, "independent words", role="rival"),
        ]
        spread: list[Mark] = [
            Points(self.mean, self.deviation, "documents"),
            Line(self.mean, self.prefactor * self.mean**self.alpha, f"α = {self.alpha:.2f}"),
            Line(self.independent_mean, self.poisson_deviation, "Poisson words", role="rival"),
            Line(self.independent_mean, self.independent_deviation, "same, at fixed length",
                 role="control"),
        ]  # fmt: skip
        if self.shuffled:
            spread.append(Points(*self.shuffled, "shuffled", role="control"))
        panels = [
            Panel([Line(*self.ranks, role="data")], "rank, r", "frequency, f(r)", log="xy"),
            Panel(growth, "tokens in the document, N", "types, V", log="xy"),
            Panel(spread, "mean vocabulary, μ", "standard deviation, σ", log="xy"),
        ]
        caption = (
            "The corpus's frequencies, the vocabulary that they predict, and its fluctuations."
        )
        return Figure("taylor-documents", panels, caption)


def across_documents(counts: Counts, streams: tuple[Stream, Stream] | None) -> AcrossDocuments:
    """From a text and its shuffle, or else from the sizes of documents that `counts` kept."""
    shuffled = None
    too_few = UnsupportedError(
        f"needs {FEWEST_ALIKE} documents at each of {_FEWEST_BINS} different lengths"
    )
    if counts.n_documents < FEWEST_ALIKE * _FEWEST_BINS:
        raise too_few
    if streams:
        lengths = np.diff(streams[0].document_offsets)
        types, shuffled_types = parallel_map(types_by_document, streams)
        shuffled = vocabulary_spread(lengths, shuffled_types)
    elif counts.document_tokens is not None and counts.document_types is not None:
        lengths, types = counts.document_tokens, counts.document_types
    else:
        raise UnsupportedError("needs the order of the tokens, or counts made with documents=True")
    spread = vocabulary_spread(lengths, types)
    n, length, mean, deviation = (column[0] for column in spread)
    if len(n) < _FEWEST_BINS:
        raise too_few
    if mean.max() < 1.3 * mean.min():
        raise UnsupportedError("vocabulary hardly grows with the length of the documents")
    line, predicted = _line(spread), independent_vocabulary(counts, length)
    with np.errstate(divide="ignore"):
        poisson, independent = lines.fit_line(np.log(predicted.mean), np.log(predicted[1:])).slope
    k, sharing = counts.spectrum()
    last_ranks = np.cumsum(sharing[::-1])
    drawn = np.flatnonzero(lengths >= SHORTEST)
    drawn = drawn[:: len(drawn) // _DOCUMENTS_DRAWN + 1]
    grid = np.geomspace(lengths[drawn].min(), lengths[drawn].max(), 50)
    return AcrossDocuments(
        alpha=float(line.slope[0]),
        interval=interval_from_halves(float(line.slope[0]), line.slope[1:]),
        prefactor=float(np.exp(line.intercept[0])),
        independent_alpha=float(independent),
        poisson_alpha=float(poisson),
        shuffled_alpha=shuffled and float(_line(shuffled).slope[0]),
        n_documents=n.astype(np.int64),
        length=length,
        mean=mean,
        deviation=deviation,
        independent_mean=predicted.mean,
        independent_deviation=predicted.deviation,
        poisson_deviation=predicted.poisson_deviation,
        shuffled=shuffled and (shuffled.mean[0], shuffled.deviation[0]),
        documents=(lengths[drawn], types[drawn]),
        predicted=(grid, independent_vocabulary(counts, grid).mean),
        ranks=(last_ranks, k[::-1] / counts.n_tokens),
    )


def _line(spread: Spread) -> lines.Line:
    with np.errstate(all="ignore"):
        usable = np.isfinite(spread.deviation)
        return lines.fit_line(np.log(spread.mean), np.log(spread.deviation), usable)
