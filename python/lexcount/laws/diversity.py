"""The measures of lexical diversity that people expect beside the laws."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import Ranks
from lexcount.data.text import Text
from lexcount.errors import UnsupportedError, UsageError
from lexcount.laws.frequencies import FEWEST_TOKENS, Frequencies
from lexcount.laws.law import Law, LawOptions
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
    hidden,
    number,
)
from lexcount.stats.blocks import BLOCKS, block_edges, halves
from lexcount.stats.estimates import Floats
from lexcount.stats.spectrum import Spectrum, expected_types

_HDD_DRAWS = 42  # McCarthy and Jarvis's, as is the threshold
_MTLD_THRESHOLD = 0.72

# By field: the label, and the measure of a spectrum.
_OF_COUNTS: dict[str, tuple[str, Callable[[Spectrum], float | Floats]]] = {
    "type_token_ratio": ("type-token ratio", lambda s: s.n_types / s.n_tokens),
    "hapax_share": ("share of types seen once", lambda s: s.seen(1) / s.n_types),
    "entropy": (
        "entropy, bits",
        lambda s: s.types @ (s.k * np.log2(s.n_tokens / s.k)) / s.n_tokens,
    ),
    "yule_k": ("Yule's K", lambda s: 1e4 * s.types @ (s.k * (s.k - 1)) / s.n_tokens**2),
    "hdd": (
        "HD-D",
        lambda s: (
            expected_types(s, _HDD_DRAWS) / _HDD_DRAWS if s.n_tokens >= _HDD_DRAWS else np.nan
        ),
    ),
}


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
    stretch: str  # what MATTR and MTLD read, unless that is everything
    spectrum: Spectrum = hidden()

    def covered_by(self, top_types: int) -> float:
        """The share of tokens that the commonest `top_types` types make up."""
        return float(self.spectrum.share_of_top(top_types))

    def measured(self) -> list[Measure]:
        labels = {name: label for name, (label, _) in _OF_COUNTS.items()}
        labels |= {"mattr": f"MATTR, window of {self.mattr_window}", "mtld": "MTLD"}
        return [
            Measure(
                name,
                label,
                Estimate(value, self.intervals.get(name), self.n_tokens),
                name in ("type_token_ratio", "hapax_share", "entropy"),
                True,
            )
            for name, label in labels.items()
            if (value := getattr(self, name)) is not None
        ]

    def curves(self) -> list[Panel]:
        return list(self.section().figures[0].panels)

    def section(self) -> Section:
        labels = {name: label for name, (label, _) in _OF_COUNTS.items()}
        labels |= {"mattr": f"MATTR, window of {self.mattr_window}", "mtld": "MTLD"}
        numbers = [number(v, getattr(self, k), self.intervals.get(k)) for k, v in labels.items()]
        for top, share in self.coverage.items():
            label = f"tokens in the top {top:,} types"
            numbers.append(Number(label, share, format=".1%", detail=top not in (100, 1000)))
        ranks = np.unique(np.geomspace(1, self.n_types, 200).round())
        shares = self.spectrum.share_of_top(ranks)
        panel = Panel([Line(ranks, shares, role="data")], "commonest types", "share of tokens", "x")
        half = int(np.ceil(np.interp(0.5, shares, ranks) - 1e-9))
        return Section(
            "Lexical diversity",
            explanation=(
                "How varied the vocabulary is. The first three measures depend on length: compare "
                "texts of unequal length by Yule's K, HD-D, MATTR or MTLD."
            ),
            verdict=(
                f"Half the text is its {half:,} commonest type{'s' * (half != 1)}, "
                f"and {self.hapax_share:.0%} of the types occur once."
            ),
            numbers=[entry for entry in numbers if entry.value is not None],
            figures=[Figure("coverage", [panel], "Coverage by the commonest types.")],
            notes=[f"MATTR and MTLD are of {self.stretch}."] if self.stretch else [],
        )


def diversity(
    data: Counts | Text | ArrayLike, *, text: Text | None = None, window: int = 50, seed: int = 0
) -> Diversity:
    """Lexical diversity. MATTR (over `window` tokens) and MTLD need a Text, or `text`."""
    if window < 1:
        raise UsageError("the window must hold at least one token")
    sample = Frequencies.of(data, text, seed)
    if not sample.n_tokens:
        raise UnsupportedError("there are no tokens")
    spectrum, ordered = sample.spectrum, data if isinstance(data, Text) else text
    values = {name: float(measure(spectrum)) for name, (_, measure) in _OF_COUNTS.items()}
    on_halves: dict[str, ArrayLike] = {}
    if sample.n_tokens >= FEWEST_TOKENS:
        for name, (_, measure) in _OF_COUNTS.items():
            on_halves[name] = np.array([measure(half) for half in sample.halves.rows()])
    if ordered is not None and sample.tokens is not None:
        values["mattr"], values["mtld"] = _in_order(ordered.ranks, window)
        if len(sample.tokens) >= BLOCKS * max(window, FEWEST_TOKENS):
            blocks = np.split(sample.tokens, block_edges(len(sample.tokens))[1:-1])
            means = halves() @ np.array([_in_order(b, window) for b in blocks]) / (BLOCKS // 2)
            on_halves["mattr"], on_halves["mtld"] = means.T
    intervals = {
        name: sample.interval(values[name], found, of_types=name == "hapax_share")
        for name, found in on_halves.items()
    }
    known = {name: value for name, value in values.items() if np.isfinite(value)}
    tops = [top for top in (10, 100, 1000, 10_000, 100_000) if top < sample.n_types]
    read = sample.n_tokens if ordered is None else len(ordered)
    return Diversity(
        n_tokens=sample.n_tokens,
        n_types=sample.n_types,
        type_token_ratio=values["type_token_ratio"],
        hapax_share=values["hapax_share"],
        entropy=values["entropy"],
        yule_k=values["yule_k"],
        hdd=known.get("hdd"),
        mattr=known.get("mattr"),
        mattr_window=window,
        mtld=known.get("mtld"),
        coverage=dict(zip(tops, spectrum.share_of_top(tops).tolist(), strict=True)),
        intervals={name: interval for name, interval in intervals.items() if interval},
        stretch=f"the first {read:,} tokens" if read < sample.n_tokens else "",
        spectrum=spectrum,
    )


def _in_order(tokens: Ranks, window: int) -> tuple[float, float]:
    """MATTR and MTLD; NaN where the text is shorter than the window, or repeats nothing."""
    mattr = _core.moving_type_token_ratio(tokens, window) if len(tokens) >= window else np.nan
    factors = [_core.count_factors(tokens, _MTLD_THRESHOLD, way) for way in (False, True)]
    return mattr, float(np.mean([len(tokens) / f if f else np.nan for f in factors]))


def _measure(corpus: Corpus, options: LawOptions) -> Diversity:
    return diversity(
        corpus.counts, text=corpus.sample.text if corpus.ordered else None, seed=corpus.seed
    )


LAW = Law("diversity", "Lexical diversity", _measure)
