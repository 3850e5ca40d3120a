"""A text thinned until its tokens are as good as independent (Gerlach and Altmann, 2019)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexcount.data.table import Ranks
from lexcount.errors import UnsupportedError
from lexcount.laws.frequencies import FEWEST_TOKENS, Frequencies
from lexcount.laws.zipf.fits import Thinning
from lexcount.laws.zipf.simulation import summarise
from lexcount.stats.estimates import INDEPENDENT_TOKENS, Floats
from lexcount.stats.spectrum import Spectrum, block_halves
from lexcount.stats.thinning import independence_lag

_OFFSETS = 16


@dataclass(frozen=True, eq=False)
class Thinned:
    """Every `lag`-th token, from several starts. Tests take the first; estimates, their mean."""

    thinning: Thinning
    strands: list[Ranks]

    @classmethod
    def of(cls, sample: Frequencies) -> Thinned | None:
        """None where order is unknown."""
        if (tokens := sample.tokens) is None:
            return None
        # Ties share a rank: broken by first position, they would plant a trend in any text.
        counts = np.bincount(tokens)
        _, group, sizes = np.unique(-counts, return_inverse=True, return_counts=True)
        lag = independence_lag(np.log(np.cumsum(sizes) - (sizes - 1) / 2)[group][tokens])
        size = len(tokens) // lag
        starts = np.unique(np.arange(_OFFSETS) * lag // _OFFSETS)
        null_model = INDEPENDENT_TOKENS if lag == 1 else f"{INDEPENDENT_TOKENS} {lag:,} apart"
        null_model += sample.stretch and f" in {sample.stretch}"
        strands = [np.unique(tokens[start::lag][:size], return_inverse=True)[1] for start in starts]
        return cls(Thinning(lag, size, null_model), [s.astype(np.uint32) for s in strands])

    @cached_property
    def spectra(self) -> list[Spectrum]:
        if (size := self.thinning.effective_size) < FEWEST_TOKENS:
            raise UnsupportedError(f"too little independent data: the effective size is {size:,}")
        return [Spectrum.of(np.bincount(strand)) for strand in self.strands]

    @cached_property
    def summary(self) -> Floats:
        return np.asarray(summarise(Spectrum.stack(self.spectra)).mean(0))

    @cached_property
    def summary_on_halves(self) -> Floats:
        return np.asarray(np.mean([summarise(block_halves(s)) for s in self.strands], axis=0))
