"""The entropy of blocks of n symbols, for as long as the text samples them well."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import digamma, exp1

from lexcount import _core
from lexcount.data.corpus import SAMPLE_TOKENS, Sample
from lexcount.data.counts import Counts
from lexcount.data.passages import gathered, mixed
from lexcount.data.table import Ints, Strings
from lexcount.data.text import Text
from lexcount.laws.sampling import WHOLE_AND_HALVES, arrays
from lexcount.stats.estimates import Floats

Unit = Literal["tokens", "letters", "bytes"]

LONGEST = 12
MOST_UNSEEN = 0.1  # Good and Turing's estimate of the chance of a block that never occurred
_SPELLED_BYTES = 1 << 24  # of a sample of the usual size, and more of a larger one
_MOST_BYTES = 1 << 30
_RUN_TOKENS = 1 << 12


class BlockCounts(NamedTuple):
    """The blocks of one size: `kinds[i]` distinct ones occur `counts[i]` times each."""

    counts: Ints
    kinds: Ints
    blocks: Ints  # how many begin in each fold
    singles: Ints  # how many of those occur only once
    log_counts: Floats  # the sum of log₂ of the counts of a fold's blocks


@dataclass(frozen=True)
class BlockEntropies:
    """Entry n − 1 is for blocks of n symbols. Entropies are in bits."""

    entropy: Floats
    error: Floats  # sampling noise, and an allowance for the bias that is left
    on_halves: Floats  # one row for each row of `halves()`
    chance: Floats  # the variance from blocks that match by chance, which the halves hardly see


def part_to_spell(sample: Sample) -> Sample:
    """Evenly spaced runs of tokens that spell about 16 MB; the whole sample, if that spells less.

    A token has several letters, and each letter begins a dozen blocks, so spelling all of a full
    sample would take longer than the other laws together. The part keeps the sample's counts.
    """
    text, counts = sample.text, sample.text.counts
    spaces = len(text) * (counts.tokenizer.unit == "words")
    n_bytes = counts.frequencies @ np.diff(counts.table.spellings.offsets) + spaces
    wanted = min(_SPELLED_BYTES * max(len(text) / SAMPLE_TOKENS, 1), _MOST_BYTES)
    if n_bytes <= wanted:
        return sample
    starts = np.union1d(text.document_offsets[:-1], np.arange(0, len(text), _RUN_TOKENS))
    lengths, run = np.diff(starts, append=len(text)), starts // _RUN_TOKENS
    kept = (run * (wanted / n_bytes)) % 1 < wanted / n_bytes
    document = np.searchsorted(text.document_offsets, starts, "right") - 1
    # A fold's edge moves to where the tokens before it that are kept come to an end.
    kept_before = np.append(0, np.cumsum(lengths * kept))
    edges = np.interp(sample.folds.edges, np.append(starts, len(text)), kept_before).round()
    ranks = gathered(text.ranks, starts[kept], lengths[kept])
    return Sample(
        Text(ranks, counts, np.append(0, np.cumsum(lengths[kept]))),
        sample.folds._replace(edges=edges.astype(np.int64)),
        mixed(sample.keys[document], run)[kept],
    )


def _spellings(counts: Counts) -> Strings:
    """With a space after each word."""
    data, offsets = counts.table.spellings
    if counts.tokenizer.unit != "words":
        return Strings(data, offsets)
    spaced = np.insert(data[: offsets[-1]], offsets[1:], ord(" "))
    return Strings(spaced, offsets + np.arange(len(offsets)))


def count_blocks(
    sample: Sample,
    unit: Unit,
    shuffled: bool = False,
    longest: int = LONGEST,
    most_unseen: float = MOST_UNSEEN,
) -> list[BlockCounts]:
    """The blocks inside documents, up to the last size that is sampled well enough.

    Letters come from the tokens, not from the raw text, so that a shuffle has its own.
    """
    tokens, counts = arrays(sample, shuffled=shuffled), sample.text.counts
    if unit == "tokens":
        return [*map(BlockCounts._make, _core.count_token_blocks(tokens, longest, most_unseen))]
    if counts.tokenizer.unit == "ids":
        return []
    (data, offsets), letters = _spellings(counts), unit == "letters"
    sizes = _core.count_spelled_blocks(tokens, data, offsets, letters, longest, most_unseen)
    return [*map(BlockCounts._make, sizes)]


def corrected_entropy(counts: Ints, kinds: Ints) -> tuple[float, float]:
    """(Chao, Wang and Jost's estimate, the plug-in estimate) in bits, from a rising spectrum.

    The first adds what unseen blocks contribute, judged from those seen once and twice.
    """
    mass = counts * kinds
    total = int(mass.sum())
    seen = digamma(total) - mass @ digamma(counts) / total
    rarest = dict(zip(counts[:2].tolist(), kinds[:2].tolist(), strict=True))
    once, twice = rarest.get(1, 0), rarest.get(2, 0)
    rate = min(2 * twice / once if twice else 2 / (once - 1), 500) if once > 1 else 500
    unseen = once / total * np.exp(rate) * exp1(rate)
    return float((seen + unseen) / np.log(2)), float(mass @ np.log2(total / counts) / total)


def block_entropies(sizes: list[BlockCounts]) -> BlockEntropies:
    entropy, plug_in = np.array([corrected_entropy(size.counts, size.kinds) for size in sizes]).T
    blocks, singles, log_counts = (
        WHOLE_AND_HALVES @ np.array([getattr(size, column) for size in sizes]).T
        for column in ("blocks", "singles", "log_counts")
    )
    # To first order, a part of the text moves the entropy by its blocks' mean surprisal. Those seen
    # once also bring the correction with them, unless they are too few to be its cause.
    correction = np.minimum((entropy - plug_in) * blocks[0] / np.maximum(singles[0], 1), 4)
    bits = singles * correction - log_counts
    shifts = (bits[1:] - blocks[1:] * (bits[0] / blocks[0])) / (blocks[0] / 2)
    chance = np.array([size.kinds.sum() for size in sizes]) / blocks[0] ** 2
    variance = np.mean(shifts**2, axis=0) + chance + ((entropy - plug_in) / 2) ** 2
    return BlockEntropies(entropy, np.sqrt(variance), entropy + shifts, chance)
