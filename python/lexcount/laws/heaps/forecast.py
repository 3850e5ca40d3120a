"""The vocabulary at other sizes: expected in a smaller sample, forecast for a larger text.

A forecast starts from the present slope of ln V on ln n. Heaps' law holds that slope constant.
Here it goes on falling as fast as the data show it to fall, which may be not at all.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexcount.errors import UsageError
from lexcount.laws.baselines.table import forecast_drift
from lexcount.laws.frequencies import Frequencies
from lexcount.laws.heaps.growth import Curve
from lexcount.result import NORMAL_QUANTILE, Interval, Result
from lexcount.stats.estimates import SHUFFLED
from lexcount.stats.spectrum import Spectrum, rarefy

FARTHEST = 1000  # times the data

_DECAY_NOISE = 2  # sampling moves the decay with the slope, which widens the slope's margin
_LEAD, _MOST_LEAD = 0.7, 0.05
_DOUBLINGS = 2.0 ** np.arange(-6, 1)
_LEAST_INNOVATION = 0.3


@dataclass(frozen=True)
class Vocabulary(Result):
    """How many types `n_tokens` tokens hold."""

    n_tokens: int
    n_types: float
    interval: Interval | None


class Trend(NamedTuple):
    """The slope of ln V now, and the share of itself that it loses for each factor of e in size."""

    slope: float
    decay: float
    lead: float  # what topics that go on changing add to the slope
    noise: float  # the slope's standard error, where it was read off the curve
    assumption: str

    @classmethod
    def of_documents(cls, passages: Spectrum, n_passages: int) -> Trend:
        return cls(*_rarefied(passages, n_passages), 0, 0, "more of the same mixture")

    @classmethod
    def of_text(cls, spectrum: Spectrum, curve: Curve) -> Trend:
        """From the counts, unless the text keeps adding types faster than they can explain.

        That happens where a type's chance grows with its use, as in Simon's process. There the
        curve itself gives the slope, which falls only if it has fallen beyond chance.
        """
        n = float(spectrum.n_tokens)
        log_types = np.interp(np.log(n * _DOUBLINGS), curve.log_n, curve.log_types)
        shuffled = np.log(rarefy(spectrum, n * _DOUBLINGS[3:])[0])
        slopes = np.diff(shuffled) / math.log(2)
        excess = np.diff(log_types[3:]) / math.log(2) - slopes
        if not (excess > _LEAST_INNOVATION * (1 - slopes)).all():
            # A first half that is poorer than a random half shows topics that change.
            lead = min(_LEAD * max(float(shuffled[-2] - log_types[-2]), 0), _MOST_LEAD)
            return cls(*_rarefied(spectrum, n), lead, 0, "topics that drift as in a book")
        step = math.log(8)
        early, late = (np.diff(log_types[::3]) / step).tolist()
        early_noise, late_noise = (np.exp(-log_types[[0, 3]] / 2) / step).tolist()  # Poisson's
        decay = math.log(early / late) / step if min(early, 1) - late > 3 * early_noise else 0.0
        slope = min(late, 1.0) * math.exp(-decay * step / 2)
        return cls(slope, decay, 0, late_noise, "new types that keep coming as they have")


def _rarefied(spectrum: Spectrum, units: float) -> tuple[float, float]:
    """Good and Turing's slope, the share of types in one unit alone, and its fall over a decade."""
    slope = float(spectrum.seen(1) / spectrum.n_types)
    if not slope:
        return 0.0, 0.0
    before, after = rarefy(spectrum, units / 10 * np.exp([-0.05, 0.05]), units)[0].tolist()
    return slope, math.log10(max(math.log(after / before) / 0.1 / slope, 1))


@dataclass(frozen=True, eq=False)
class Forecast:
    spectrum: Spectrum
    trend: Trend
    slope_margin: float  # from sampling
    # What a forecast cannot know: the spread of ln(truth / forecast) for each factor of e in size,
    # beyond sampling. It is set on the books of the human baselines.
    drift: float
    null_model: str
    most_types: int | None  # that the tokenizer has

    @classmethod
    def of(cls, frequencies: Frequencies, trend: Trend, slope_margin: float) -> Forecast:
        corpus = frequencies.corpus
        assert corpus is not None
        tokenizer = corpus.counts.tokenizer
        return cls(
            frequencies.spectrum,
            trend,
            slope_margin if slope_margin > 0 else 0,
            forecast_drift(tokenizer.name),
            f"{frequencies.null_model}, and {trend.assumption}",
            tokenizer.vocabulary_size,
        )

    def at(self, n: float) -> Vocabulary:
        """Exact rarefaction up to the size of the text, and a forecast beyond it."""
        n_tokens, n_types = int(self.spectrum.n_tokens), int(self.spectrum.n_types)
        if not 0 <= n <= FARTHEST * n_tokens:
            raise UsageError(f"the size must lie from 0 to {FARTHEST:,} times the tokens counted")
        if (size := round(n)) <= n_tokens:
            mean, error = map(float, rarefy(self.spectrum, size))
            return Vocabulary(size, mean, Interval.around(mean, error, SHUFFLED))
        gain, sampling, by_drift = self._ahead(size)
        margin = math.hypot(sampling, by_drift * self.drift)
        most = min(n_types + size - n_tokens, self.most_types or math.inf)
        types, low, high = (
            float(max(min(n_types * math.exp(gain + shift), most), n_types))
            for shift in (0, -margin, margin)
        )
        return Vocabulary(size, types, Interval(low, high, self.null_model))

    def needed_drift(self, size: int, n_types: int) -> float:
        """The least drift at which the interval for `size` tokens would hold `n_types`."""
        gain, sampling, by_drift = self._ahead(size)
        error = math.log(n_types / float(self.spectrum.n_types)) - gain
        return math.sqrt(max(error**2 - sampling**2, 0)) / by_drift

    def _ahead(self, size: int) -> tuple[float, float, float]:
        """The gain in ln V, its margin from sampling, and its margin for a drift of 1."""
        (slope, decay, lead, noise, _) = self.trend
        reach = math.log(size / float(self.spectrum.n_tokens))
        gain = slope * (-math.expm1(-decay * reach) / decay if decay > 1e-9 else reach)
        gain += lead * reach * (slope > 0)
        # Past tenfold the errors compound, and the more so as a model's vocabulary runs out.
        compounding = math.sqrt(max(reach / math.log(10), 1))
        spread = NORMAL_QUANTILE * reach * compounding
        sampling = math.hypot(_DECAY_NOISE * self.slope_margin * reach, spread * noise)
        return gain, sampling, spread * (compounding if self.most_types else 1)
