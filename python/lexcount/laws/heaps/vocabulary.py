"""The vocabulary at other sizes: expected in a smaller sample, forecast for a larger one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lexcount.errors import UsageError
from lexcount.laws.frequencies import Frequencies
from lexcount.result import NORMAL_QUANTILE, Interval, Result
from lexcount.stats.estimates import SHUFFLED
from lexcount.stats.spectrum import Spectrum, expected_types, rarefy

FARTHEST = 1000  # times the data

# The spread of ln(forecast / truth) for each factor of e in size, over the reference books.
_DRIFT = 0.065


@dataclass(frozen=True)
class Vocabulary(Result):
    """How many types `n_tokens` tokens hold."""

    n_tokens: int
    n_types: float
    interval: Interval | None


def vocabulary_at(sample: Frequencies, n: float) -> Vocabulary:
    """Exact rarefaction up to the sample's size, and a forecast beyond it."""
    if not 0 <= n <= FARTHEST * sample.n_tokens:
        raise UsageError(f"the size must lie from 0 to {FARTHEST:,} times the tokens counted")
    size, spectrum = round(n), sample.spectrum
    if size <= sample.n_tokens:
        mean, error = map(float, rarefy(spectrum, size))
        return Vocabulary(size, mean, Interval.around(mean, error, SHUFFLED))
    reach = np.log(size / sample.n_tokens)
    gain = _log_gain(spectrum, reach)
    on_halves = [_log_gain(half, reach) for half in sample.halves.rows()]
    noise = sample.interval(0.0, on_halves, of_types=True)
    margin = np.hypot(noise.high if noise else 0.0, NORMAL_QUANTILE * _DRIFT * reach)
    most = sample.n_types + size - sample.n_tokens
    if sample.counts is not None and sample.counts.tokenizer.vocabulary_size:
        most = min(most, sample.counts.tokenizer.vocabulary_size)
    forecasts = sample.n_types * np.exp(gain + np.array([0, -margin, margin]))
    types, low, high = np.clip(forecasts, sample.n_types, most).tolist()
    null_model = f"{sample.null_model}, and topics that drift as in a book"
    return Vocabulary(size, types, Interval(low, high, null_model))


def _log_gain(spectrum: Spectrum, reach: float) -> float:
    """ln(V at e^reach times the size / V now).

    The slope of ln V on ln n is now the share of hapaxes (Good and Turing). Heaps' law holds it
    constant; here it goes on decaying as it has over the last decade of the rarefaction curve.
    """
    slope = float(spectrum.seen(1) / spectrum.n_types)
    if not slope:
        return 0.0
    before, after = expected_types(spectrum, spectrum.n_tokens / 10 * np.exp([-0.05, 0.05]))
    earlier = max(np.log(after / before) / 0.1, slope)
    decay = max(np.log(earlier / slope) / np.log(10), 1e-9)
    return float(-slope * np.expm1(-decay * reach) / decay)
