"""Taylor's law for the vocabulary of documents: Figure 5 of Altmann and Gerlach."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lexcount import _core
from lexcount.data.corpus import INDEPENDENT_DOCUMENTS
from lexcount.data.counts import Counts
from lexcount.data.passages import FOLDS, Keys, mixed
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.laws.reporting import against
from lexcount.result import Figure, Interval, Line, Mark, Panel, Points, hidden
from lexcount.stats import lines
from lexcount.stats.blocks import halves, interval_from_halves
from lexcount.stats.estimates import Floats

SHORTEST = 30  # tokens: in a shorter document nearly every token is a new type
_FEWEST_ALIKE = 16
_FEWEST_BINS = 3
FEWEST_DOCUMENTS = _FEWEST_ALIKE * _FEWEST_BINS
TOO_FEW = f"needs {_FEWEST_ALIKE} documents at each of {_FEWEST_BINS} different lengths"
_BIN_EDGES = SHORTEST * 1.4 ** np.arange(1, 56)  # the last bin begins at 3 billion tokens
_DOCUMENTS_SHOWN = 5000
_LONGEST_DRAWN = 1 << 20


class Spread(NamedTuple):
    """One column a bin of lengths. Row 0 is all documents; the rest follow `halves()`."""

    documents: Floats
    length: Floats
    mean: Floats
    deviation: Floats


class Predicted(NamedTuple):
    mean: Floats
    poisson_deviation: Floats  # each word a Poisson process, so that the length varies too
    deviation: Floats  # independent words in a document of exactly that length


class DocumentSums:
    """Sums of documents' tokens x and types y, by fold and by bin of lengths."""

    def __init__(self) -> None:
        self._sums = np.zeros((6, FOLDS * (len(_BIN_EDGES) + 1)), np.int64)  # 1, x, y, xx, xy, yy
        self._keys = np.zeros(0, np.uint64)  # the lowest so far, which make an even sample
        self.shown = np.zeros((2, 0), np.int64)  # (tokens, types) of that sample

    @classmethod
    def of_counts(cls, counts: Counts, seed: int) -> DocumentSums:
        x, y, sums = counts.document_tokens, counts.document_types, cls()
        if x is None or y is None:
            raise UnsupportedError(
                "needs the order of the tokens, or counts made with documents=True"
            )
        rows = np.lexsort((y, x))[np.count_nonzero(x < SHORTEST) :]  # the same in any shard order
        keys = mixed(np.arange(len(rows), dtype=np.uint64), seed % (1 << 63))
        sums.add(x[rows], y[rows], (keys % FOLDS).astype(np.int64), keys)
        return sums

    def add(self, x: Ints, y: Ints, folds: Ints, keys: Keys) -> None:
        cells = np.searchsorted(_BIN_EDGES, x, "right") * FOLDS + folds
        for sums, term in zip(
            self._sums, (np.ones_like(x), x, y, x * x, x * y, y * y), strict=True
        ):
            np.add.at(sums, cells, term)
        self._show(keys, np.array([x, y]))

    def merge(self, other: Self) -> None:
        self._sums += other._sums
        self._show(other._keys, other.shown)

    def _show(self, keys: Keys, sizes: Ints) -> None:
        if len(self._keys) == _DOCUMENTS_SHOWN:
            keys, sizes = keys[keys < self._keys[-1]], sizes[:, keys < self._keys[-1]]
        if len(keys):
            keys = np.append(self._keys, keys)
            lowest = np.argsort(keys, kind="stable")[:_DOCUMENTS_SHOWN]
            self._keys, self.shown = keys[lowest], np.hstack([self.shown, sizes])[:, lowest]

    def spread(self) -> Spread:
        """The spread about each bin's own line of types on length.

        About the bin's mean it would measure the bin's width, and give exponent 1 for any text.
        """
        sums = self._sums.reshape(6, -1, FOLDS).astype(float)
        full = sums[:, sums[0].sum(axis=1) >= _FEWEST_ALIKE]
        n, sx, sy, sxx, sxy, syy = np.vstack([np.ones(FOLDS), halves()]) @ full.transpose(0, 2, 1)
        with np.errstate(all="ignore"):
            xx, xy, yy = sxx - sx * sx / n, sxy - sx * sy / n, syy - sy * sy / n
            sloped = xx > 0.25
            variance = (yy - np.where(sloped, xy * xy / xx, 0)) / (n - 1 - sloped)
            deviation = np.where((n >= 4) & (variance > 1e-6), np.sqrt(variance), np.nan)
            kept = np.isfinite(deviation[0])
            return Spread(*(column[:, kept] for column in (n, sx / n, sy / n, deviation)))


@dataclass(frozen=True, eq=False)
class AcrossDocuments:
    """σ = prefactor·μ^α for the number of types, over bins of documents of like length."""

    alpha: float
    interval: Interval | None
    prefactor: float
    independent_alpha: float  # predicted over the same lengths; it tends to 0.5 in long documents
    poisson_alpha: float  # the same where length fluctuates too, as in the published figure
    shuffled_alpha: float | None  # of documents that are drawn at random from the corpus's tokens
    misfit: float  # how far a bin's σ typically is from the line, as a share of it
    tokens: int  # of the documents in the bins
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

    @property
    def finding(self) -> str:
        chance, subject = self.independent_alpha, "the spread of vocabulary size grows"
        finding = f"there is no clear sign that {subject} faster than by chance"
        if self.interval and chance not in self.interval:
            finding = (
                f"{subject} {'faster' if self.alpha > chance else 'more slowly'} than by chance"
            )
        return (
            f"Across documents {finding}: α is {against(self.alpha, self.interval, chance)} "
            f"for independent words, and the power law is typically "
            f"{self.misfit:.0%} off."
        )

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
            spread.append(Points(*self.shuffled, "random documents", role="control"))
        panels = [
            Panel([Line(*self.ranks, role="data")], "rank, r", "frequency, f(r)", log="xy"),
            Panel(growth, "tokens in the document, N", "types, V", log="xy"),
            Panel(spread, "mean vocabulary, μ", "standard deviation, σ", log="xy"),
        ]
        caption = (
            "The corpus's frequencies, the vocabulary that they predict, and its fluctuations."
        )
        return Figure("taylor-documents", panels, caption)


def across_documents(
    counts: Counts, sums: DocumentSums, replicas: int, seed: int
) -> AcrossDocuments:
    spread = sums.spread()
    n, length, mean, deviation = (column[0] for column in spread)
    if len(n) < _FEWEST_BINS:
        raise UnsupportedError(TOO_FEW)
    if mean.max() < 1.3 * mean.min():
        raise UnsupportedError("vocabulary hardly grows with the length of the documents")
    line, predicted = _line(spread.mean, spread.deviation), independent_vocabulary(counts, length)
    alpha, prefactor = float(line.slope[0]), math.exp(line.intercept[0])
    poisson, independent = _line(predicted.mean, np.array(predicted[1:])).slope.tolist()
    shuffled = _random_vocabulary(counts, length, replicas, seed)
    k, sharing = counts.spectrum()
    grid = np.geomspace(sums.shown[0].min(), sums.shown[0].max(), 50)
    return AcrossDocuments(
        alpha=alpha,
        interval=interval_from_halves(alpha, line.slope[1:], null_model=INDEPENDENT_DOCUMENTS),
        prefactor=prefactor,
        independent_alpha=independent,
        poisson_alpha=poisson,
        shuffled_alpha=shuffled and float(_line(*shuffled).slope),
        misfit=math.expm1(np.log(deviation / (prefactor * mean**alpha)).std()),
        tokens=round(float(n @ length)),
        n_documents=n.astype(np.int64),
        length=length,
        mean=mean,
        deviation=deviation,
        independent_mean=predicted.mean,
        independent_deviation=predicted.deviation,
        poisson_deviation=predicted.poisson_deviation,
        shuffled=shuffled,
        documents=(sums.shown[0], sums.shown[1]),
        predicted=(grid, independent_vocabulary(counts, grid).mean),
        ranks=(np.cumsum(sharing[::-1]), k[::-1] / counts.n_tokens),
    )


def _line(mean: Floats, deviation: Floats) -> lines.Line:
    with np.errstate(all="ignore"):
        return lines.fit_line(np.log(mean), np.log(deviation), deviation > 0)


def _random_vocabulary(
    counts: Counts, lengths: Floats, replicas: int, seed: int
) -> tuple[Floats, Floats] | None:
    """(mean, deviation) of the types in `replicas` random documents, or in fewer long ones.

    A shuffle within documents would leave their vocabulary as it is, so it is no control here.
    """
    drawn = np.rint(lengths[lengths <= _LONGEST_DRAWN]).astype(np.int64)
    if len(drawn) < _FEWEST_BINS or replicas < 2:
        return None
    reach = np.searchsorted(drawn, min(counts.n_tokens, 400_000) / np.arange(1, replicas + 1))
    reach[:_FEWEST_ALIKE] = len(drawn)
    types = _core.draw_vocabularies(*counts.spectrum(), drawn, reach, seed % (1 << 64))
    reached = types > 0
    return types.mean(axis=0, where=reached), types.std(axis=0, ddof=1, where=reached)


def independent_vocabulary(counts: Counts, lengths: Floats) -> Predicted:
    """The vocabulary of documents whose words are drawn one by one from the whole corpus."""
    k, types = counts.spectrum()
    expected = np.outer(lengths, k / counts.n_tokens)
    absent = np.exp(-expected)
    poisson = (absent * (1 - absent)) @ types
    fixed = poisson - ((expected * absent) @ types) ** 2 / lengths
    return Predicted((1 - absent) @ types, np.sqrt(poisson), np.sqrt(np.maximum(fixed, 0)))
