"""Tests of the plain law: its own samples, ranked as the data were, against the thinned text."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lexcount import _core
from lexcount.data.corpus import Corpus
from lexcount.data.table import Ranks
from lexcount.errors import UnsupportedError
from lexcount.laws.folds import block_halves
from lexcount.laws.frequencies import FEWEST_TOKENS
from lexcount.laws.zipf.fits import Thinning
from lexcount.stats.estimates import INDEPENDENT_TOKENS, Floats, Significance
from lexcount.stats.fitting import FitError
from lexcount.stats.replicas import monte_carlo_test, simulate_natively
from lexcount.stats.spectrum import Spectrum
from lexcount.stats.thinning import independence_lag

_STARTS = 16
_RANK_POWERS = np.linspace(0, 1, 80)
# How far each least-squares line misses, by the estimator's name, as `measure_ranks` orders them.
_LINES = {"least_squares": "R²", "binned": "R²", "cumulative": "MAPE"}


@dataclass(frozen=True, eq=False)
class Thinned:
    """Every `lag`-th token of a corpus's sample, after Gerlach and Altmann (2019)."""

    thinning: Thinning
    tokens: Ranks

    @classmethod
    def of(cls, corpus: Corpus) -> Thinned:
        text = corpus.sample.text
        # Ties share a rank: broken by first position, they would plant a trend in any text.
        ties = text.counts.spectrum()[1][::-1]
        log_ranks = np.repeat(np.log(np.cumsum(ties) - (ties - 1) / 2).astype(np.float32), ties)
        lag = independence_lag(log_ranks[text.ranks], text.document_offsets)
        null_model = INDEPENDENT_TOKENS
        if lag > 1:
            null_model += f" {lag:,} apart" + " inside documents" * (corpus.n_documents > 1)
        if len(text) < corpus.n_tokens:
            null_model += f" in a sample of {len(text):,}"
        return cls(Thinning(lag, len(text) // lag, null_model, len(text)), text.ranks)

    @cached_property
    def spectrum(self) -> Spectrum:
        """Of the tokens from the first start, which are those that tests take."""
        if (size := self.thinning.effective_size) < FEWEST_TOKENS:
            raise UnsupportedError(f"too little independent data: the effective size is {size:,}")
        return _spectrum(self._from(0))

    @cached_property
    def summaries(self) -> tuple[Floats, Floats]:
        """The mean summary over several starts, which is steadier, and the same on each half."""
        starts = np.unique(np.arange(_STARTS) * self.thinning.lag // _STARTS)
        strands = [self._from(start) for start in starts]
        whole = summarise(Spectrum.stack(map(_spectrum, strands))).mean(0)
        return whole, np.mean([summarise(block_halves(strand)) for strand in strands], axis=0)

    def _from(self, start: int) -> Ranks:
        return self.tokens[start :: self.thinning.lag][: self.thinning.effective_size]


def _spectrum(tokens: Ranks) -> Spectrum:
    return Spectrum.of(np.bincount(tokens))


def summarise(spectra: Spectrum) -> Floats:
    """What the fit matches, in a row a spectrum: the mean of ln rank, and ln(types seen)."""
    return _core.measure_ranks(spectra.k, spectra.types, np.zeros(0), False)[:, :2]


@dataclass(frozen=True, eq=False)
class Trial:
    """The plain law, fitted to one spectrum through its ranked samples, and tested on it."""

    alpha: float  # corrected for ranking
    error: float
    support: float  # how many types the law has; infinite for the one normalised by ζ
    summary: Floats
    slopes: Floats  # how α follows the summary
    tests: dict[str, Significance]  # "ranks", and for the finite law one for each line


def try_plain_law(
    spectrum: Spectrum, *, finite: bool, replicas: int, seed: int, null_model: str
) -> Trial:
    alpha, support, slopes = _core.match_power_law(spectrum.k, spectrum.types, finite)
    if math.isnan(alpha):
        raise FitError("no power law gives ranks like these")
    n, ranks = float(spectrum.n_tokens), np.unique(((2 * spectrum.n_types) ** _RANK_POWERS).round())
    draw = partial(_core.simulate_power_law, alpha, support, n, ranks, finite)
    own = _core.measure_ranks(spectrum.k, spectrum.types, ranks, finite)
    rows = np.vstack(
        [own, simulate_natively(draw, replicas, seed=seed, purpose="plain law", size=n)]
    )
    summary = own[0, :2]
    shifts = (summary - rows[1:, :2]) @ slopes

    # Refitting a replica moves the law by what its summary predicts; the rest is its misfit.
    # Replicas also vary in length, as the data cannot, so what that predicts goes too.
    rows -= rows.mean(0)
    for column in (0, 1, 2) if finite else (0, 2):
        known = rows[:, column].copy()
        if (squares := known @ known) > 1e-18:
            rows -= known[:, None] * (known @ rows / squares)
    misses = np.abs(rows[:, 3:])
    columns = {"ranks": ("KS distance", misses[:, len(_LINES) :].max(1))}
    for column, (name, statistic) in enumerate(_LINES.items() if finite else ()):
        if not math.isnan(misses[0, column]):  # as all are, if any replica has no line
            columns[name] = (f"{statistic} less that of the law's samples", misses[:, column])
    tests = {
        name: monte_carlo_test(statistic, values[0], values[1:], null_model)
        for name, (statistic, values) in columns.items()
    }
    return Trial(alpha + float(shifts.mean()), float(shifts.std()), support, summary, slopes, tests)
