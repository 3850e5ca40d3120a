"""The entropy of blocks of n symbols, for as long as the text samples them well."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, exp1

from lexcount.laws.ngrams import number_pairs
from lexcount.stats.blocks import BLOCKS, block_edges, halves
from lexcount.stats.estimates import Floats

LONGEST = 12
MOST_UNSEEN = 0.1  # Good and Turing's estimate of the chance of a block that never occurred


@dataclass(frozen=True)
class BlockEntropies:
    """Entry n − 1 is for blocks of n symbols. Entropies are in bits."""

    entropy: Floats
    error: Floats  # sampling noise, and an allowance for the bias that is left
    on_halves: Floats  # one row for each row of `halves()`


def corrected_entropy(counts: NDArray[np.uint32]) -> tuple[float, float]:
    """(Chao, Wang and Jost's estimate, the plug-in estimate), in bits.

    The first adds what unseen blocks contribute, judged from those seen once and twice.
    """
    spectrum = np.bincount(counts[counts < 1024], minlength=3)
    k = np.concatenate([np.arange(1, len(spectrum)), counts[counts >= 1024]])
    mass = k * np.concatenate([spectrum[1:], np.ones(len(k) - len(spectrum) + 1)])
    total = mass.sum()
    seen = mass @ (digamma(total) - digamma(k)) / total
    once, twice = spectrum[1], spectrum[2]
    rate = min(2 * twice / once if twice else 2 / (once - 1), 500) if once > 1 else 500
    unseen = once / total * np.exp(rate) * exp1(rate)
    return float((seen + unseen) / np.log(2)), float(mass @ np.log2(total / k) / total)


def block_entropies(symbols: NDArray[np.uint32]) -> BlockEntropies:
    """H(1), H(2) … up to the last n whose blocks are sampled well enough."""
    rows, shifts = [], []
    symbols, counts = number_pairs(np.zeros_like(symbols), symbols)  # an alphabet without gaps
    codes = symbols
    for n in range(1, LONGEST + 1):
        if n > 1:
            codes, counts = number_pairs(codes[:-1], symbols[n - 1 :])
        unseen = np.count_nonzero(counts == 1) / len(codes)
        if unseen > MOST_UNSEEN:
            break
        entropy, plug_in = corrected_entropy(counts)
        # To first order, a stretch of text moves the entropy by its blocks' mean surprisal.
        surprisal = -np.log2(counts, dtype=np.float32)
        stretches = np.split(codes, block_edges(len(codes))[1:-1])
        means = np.array([surprisal.take(part).mean(dtype=float) for part in stretches])
        noise = means.var(ddof=1) / BLOCKS + len(counts) / len(codes) ** 2
        rows.append((entropy, np.sqrt(noise + ((entropy - plug_in) / 2) ** 2)))
        shifts.append(halves() @ (means - means.mean()) / (BLOCKS / 2))
    values, errors = np.reshape(rows, (-1, 2)).T
    on_halves = values + np.reshape(shifts, (-1, len(halves()))).T
    return BlockEntropies(values, errors, on_halves)
