"""The entropy of blocks of n symbols, for as long as the text samples them well."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import digamma, exp1

from lexcount import _core
from lexcount.data.corpus import SAMPLE_TOKENS, Corpus, Sample
from lexcount.data.counts import Counts
from lexcount.data.passages import gathered, mixed
from lexcount.data.table import Ints, Strings
from lexcount.data.text import Text
from lexcount.laws.ngram_tables import each_batch, each_part, room_left, sorted_ngrams
from lexcount.laws.sampling import WHOLE_AND_HALVES, Tokens, arrays, every_token
from lexcount.stats.estimates import Floats

Unit = Literal["tokens", "letters", "bytes"]

LONGEST = 12
MOST_UNSEEN = 0.1  # Good and Turing's estimate of the chance of a block that never occurred
_SPELLED_BYTES = 1 << 24  # of a sample of the usual size, and more of a larger one
_MOST_BYTES = 1 << 30
_RUN_TOKENS = 1 << 12
_MEMORY_A_BYTE = 10  # to count the blocks that it spells, without a table
_FEW_TOKENS = 4  # blocks of tokens seldom recur at this size, and shorter rows sort faster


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


def _spelled_bytes(sample: Tokens) -> int:
    counts = sample.counts
    spaces = counts.n_tokens * (counts.tokenizer.unit == "words")
    n_bytes = counts.frequencies @ np.diff(counts.table.spellings.offsets) + spaces
    return int(n_bytes) * sample.n_tokens // counts.n_tokens


def fits_twice(corpus: Corpus, sample: Tokens) -> bool:
    """Whether the text and its shuffle can be spelled side by side."""
    return 2 * _MEMORY_A_BYTE * _spelled_bytes(sample) < room_left(corpus)


def part_to_spell(corpus: Corpus, sample: Tokens) -> Tokens:
    """Every token, if those are to be read. Of a mere sample, evenly spaced runs of about 16 MB.

    A token has several letters, and each letter begins a dozen blocks, so spelling all of a full
    sample would take longer than the other laws together. The part keeps the sample's counts.
    """
    if not isinstance(sample, Sample):
        return sample
    text, counts, n_bytes = sample.text, sample.counts, _spelled_bytes(sample)
    wanted = min(_SPELLED_BYTES * max(len(text) / SAMPLE_TOKENS, 1), _MOST_BYTES)
    if n_bytes <= wanted:
        return sample
    if len(text) == corpus.n_tokens:  # a table gives the same counts, more slowly
        fits = n_bytes <= _MOST_BYTES and _MEMORY_A_BYTE * n_bytes < room_left(corpus)
        return sample if fits else every_token(corpus)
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
    data, offsets = counts.table.spellings.trimmed()
    if counts.tokenizer.unit != "words":
        return Strings(data, offsets)
    spaced = np.insert(data, offsets[1:], ord(" "))
    return Strings(spaced, offsets + np.arange(len(offsets)))


def count_blocks(
    sample: Tokens,
    unit: Unit,
    shuffled: bool = False,
    longest: int = LONGEST,
    most_unseen: float = MOST_UNSEEN,
) -> list[BlockCounts]:
    """The blocks inside documents, up to the last size that is sampled well enough.

    Letters come from the tokens, not from the raw text, so that a shuffle has its own.
    """
    speller = None
    if unit != "tokens":
        if sample.counts.tokenizer.unit == "ids":
            return []
        speller = _core.Speller(*_spellings(sample.counts), unit == "letters")
    if isinstance(sample, Sample):
        tokens = arrays(sample, shuffled=shuffled)
        if speller is None:
            sizes = _core.count_token_blocks(tokens, longest, most_unseen)
        else:
            sizes = _core.count_spelled_blocks(tokens, speller, longest, most_unseen)
        return [*map(BlockCounts._make, sizes)]
    if speller is None and longest > _FEW_TOKENS:
        short = _from_table(sample, None, shuffled, _FEW_TOKENS, most_unseen)
        if len(short) < _FEW_TOKENS:
            return short
    if speller and unit == "letters":
        each_batch(sample, shuffled, lambda: lambda batch, _: speller.learn(batch))
        if speller.overflowed:
            return []
    return _from_table(sample, speller, shuffled, longest, most_unseen)


def _from_table(
    corpus: Corpus, speller: _core.Speller | None, shuffled: bool, longest: int, most_unseen: float
) -> list[BlockCounts]:
    """The sizes end as a sample's do: see `BlockLimits` in cpp/ngrams/blocks.hpp."""
    alphabet = speller.alphabet if speller else corpus.counts.n_types + 1
    with sorted_ngrams(
        corpus, shuffled, longest, alphabet, lambda out, batch, _: out.write_blocks(batch, speller)
    ) as table:
        parts = each_part(corpus, table.blocks, "Counting blocks")
    sizes = [_added([*map(BlockCounts._make, own)]) for own in zip(*parts, strict=True)]

    def sampled(size: BlockCounts) -> bool:
        total = size.blocks.sum()
        return bool(2 * total > sizes[0].blocks.sum() and size.singles.sum() / total <= most_unseen)

    return [*takewhile(sampled, sizes)]


def _added(parts: list[BlockCounts]) -> BlockCounts:
    """For parts that have no block in common."""
    counts, kinds, blocks, singles, log_counts = zip(*parts, strict=True)
    distinct, row = np.unique(np.concatenate(counts), return_inverse=True)
    total = np.bincount(row, np.concatenate(kinds)).astype(np.int64)
    return BlockCounts(
        distinct, total, *(np.sum(own, axis=0) for own in (blocks, singles, log_counts))
    )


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
