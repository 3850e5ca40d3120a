"""The null model of a comparison: take both sources apart, and deal the parts out afresh.

Whole documents move, so a word that belongs to one book is as bursty in a dealt source as in a real
one. Where there are too few documents, blocks of text move instead, and where order is unknown,
tokens.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from lexcount.comparison.parts import PartCounts, Parts, Windows
from lexcount.comparison.vocabulary import JointSpectrum, JointVocabulary, Uses
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.table import Ints
from lexcount.errors import UnsupportedError
from lexcount.stats.estimates import Floats
from lexcount.stats.replicas import generator

Unit = Literal["documents", "blocks", "tokens"]

# A comparison makes several tests, and all together should rarely raise a false alarm.
ALARM_RATE = 0.01
DEALS = 499
FEWEST_DOCUMENTS = 5  # on each side: the fewest for which a deal can be as rare as ALARM_RATE
FEWEST_TOKENS = 100

_BLOCKS = 24  # in the shorter text: few, so that a block outlasts a topic
_GROUPS = 48  # of documents, in the smaller source
_FEWEST_PARTS = 8
_MOST_PARTS = 720
_MOST_COUNTS = 48 << 20  # of all types in all parts of one source, which limits the parts too
_SHORTEST_WINDOW = 2000


def unit_of(corpora: Sequence[Corpus]) -> Unit:
    """What a test between these sources deals."""
    if not all(corpus.ordered for corpus in corpora):
        return "tokens"
    enough = all(corpus.n_documents >= FEWEST_DOCUMENTS for corpus in corpora)
    return "documents" if enough else "blocks"


class EvenSample(NamedTuple):
    """Tokens from across a corpus, or all of them. Without `windows` they were drawn one by one."""

    uses: Uses
    n_tokens: int
    windows: Windows | None

    @property
    def n_types(self) -> int:
        return sum(int(np.count_nonzero(uses)) for _, uses in self.uses.batches())


def even_sample(corpus: Corpus, n_tokens: int, unit: Unit, number: int) -> EvenSample:
    """`unit` is that of all the sources together, and `number` this one's place among them."""
    table, windows = corpus.counts.table, None
    if unit != "tokens":
        # Short windows would hold scraps of many documents, and so more types than the other has.
        few = int(np.clip(n_tokens // _SHORTEST_WINDOW, FEWEST_DOCUMENTS + 1, _BLOCKS))
        windows = Windows.spread(n_tokens, corpus.n_tokens, _BLOCKS if unit == "blocks" else few)
    if n_tokens == corpus.n_tokens:
        return EvenSample(Uses.whole(table), n_tokens, windows)
    if windows is None:
        rng = generator(corpus.seed, "random sample", number)
        return EvenSample(_thinned(corpus.counts, n_tokens, rng), n_tokens, None)
    everything = Parts(np.array([0, corpus.n_tokens]), np.zeros(1, np.int64))
    (counted,) = corpus.scan([PartCounts(corpus, everything.within(windows))], "Sampling")
    uses = Uses(table, lambda start, whole: counted.of(start + np.arange(len(whole)))[:, 0])
    return EvenSample(uses, n_tokens, windows)


def _thinned(counts: Counts, n_tokens: int, rng: np.random.Generator) -> Uses:
    """Exactly `n_tokens`, drawn without replacement."""
    # Tossing a coin for each token is quick and nearly right. The few that then come in or go out,
    # to make the number exact, are drawn one by one.
    share = n_tokens / counts.n_tokens

    def tossed(_: int, whole: Ints) -> Ints:
        if whole[0] == 1:  # most types, and several times as quick
            return (rng.random(len(whole)) < share).astype(np.int64)
        return rng.binomial(whole, share)

    nearly = Uses(counts.table, tossed)
    n_kept = sum(int(uses.sum()) for _, uses in nearly.batches())
    adding = n_kept < n_tokens
    pool = counts.n_tokens - n_kept if adding else n_kept
    moved = rng.choice(pool, abs(n_tokens - n_kept), replace=False)

    def made_exact(start: int, whole: Ints) -> Ints:
        kept = nearly.at(start + np.arange(len(whole)))
        ends = np.cumsum(whole - kept if adding else kept)
        here = moved[(moved >= 0) & (moved < ends[-1])]
        np.add.at(kept, np.searchsorted(ends, here, "right"), 1 if adding else -1)
        moved[:] -= ends[-1]
        return kept

    return Uses(counts.table, made_exact)


def divide(
    corpora: Sequence[Corpus], samples: Sequence[EvenSample] | None, n_types: int
) -> list[Parts]:
    """Parts of like size in two ordered corpora, in which `n_types` are to be counted.

    The parts of `samples` hold all of those. Without samples they hold all of the smaller corpus,
    and as much of the larger as a test can gain from.
    """
    sizes = [each.n_tokens for each in samples or corpora]
    most = int(np.clip(_MOST_COUNTS // max(n_types, 1), 2 * _GROUPS, _MOST_PARTS))
    least_size = max(sizes) / most if samples else 0
    if min(sizes) < _FEWEST_PARTS * least_size:
        raise UnsupportedError("the texts differ too much in length for a test")
    if unit_of(corpora) == "blocks":
        size = max(min(sizes) / _BLOCKS, least_size)
        return [_blocks(own, n, size, most) for own, n in zip(corpora, sizes, strict=True)]
    documents = [Parts.of_documents(corpus) for corpus in corpora]
    if samples:
        pairs = zip(documents, samples, strict=True)
        documents = [own.within(sample.windows) if sample.windows else own for own, sample in pairs]
    lengths = (n / len(own) for own, n in zip(documents, sizes, strict=True))
    size = max(min(sizes) / _GROUPS, least_size, *lengths)
    divided = []
    for own, n in zip(documents, sizes, strict=True):
        n_groups = max(round(n / size), _FEWEST_PARTS)
        alone = len(own) <= min(2 * n_groups, most)  # groups of one or two would be unlike
        divided.append((own if alone else own.grouped(n_groups)).first(most))
    sizes = [round(float(own.sizes.mean())) for own in divided]
    if not samples and max(sizes) > 4 * min(sizes):
        # Beside whole novels, the excess in a few short texts would be lost in the novels' noise.
        longer = sizes.index(max(sizes))
        divided[longer] = divided[longer].middles(2 * min(sizes))
    return divided


def _blocks(corpus: Corpus, n_tokens: int, size: float, most: int) -> Parts:
    n_blocks = round(n_tokens / size)
    if n_blocks > most:
        n_blocks, n_tokens = most, round(most * size)
    return Parts.of_windows(Windows.spread(n_tokens, corpus.n_tokens, n_blocks), corpus.n_tokens)


@dataclass(frozen=True, eq=False)
class Deals:
    """Row 0 of `hands` marks the first source's own parts, and each other row is another deal."""

    unit: Unit
    sizes: Ints  # of the first source's parts, and then the second's
    hands: Floats
    counts: Callable[[Ints], Ints]  # for some of the joint types, a row of their counts by part

    @classmethod
    def of_parts(
        cls,
        unit: Unit,
        vocabulary: JointVocabulary,
        counted: Sequence[PartCounts],
        n_deals: int,
        seed: int,
    ) -> Deals:
        def counts(types: Ints) -> Ints:
            pairs = zip(counted, vocabulary.rows(types), strict=True)
            return np.hstack([own.of(rows) for own, rows in pairs])

        first, second = (own.parts.sizes for own in counted)
        hands = _hands(len(first), len(second), n_deals, seed)
        return cls(unit, np.append(first, second), hands, counts)

    @classmethod
    def of_tokens(
        cls, spectrum: JointSpectrum, types: Ints, entries: Ints, n_deals: int, seed: int
    ) -> Deals:
        """Throw the tokens of `types`, given in rising order, into parts at random."""
        rng, drawn = generator(seed, "parts"), []
        size = max(spectrum.tokens.min() / _BLOCKS, spectrum.tokens.max() / _MOST_PARTS)
        for counts, n_tokens in zip(spectrum.counts[:, entries], spectrum.tokens, strict=True):
            if (n_parts := round(n_tokens / size)) < _FEWEST_PARTS:
                raise UnsupportedError("the texts differ too much in length for a test")
            with_others = np.append(counts, n_tokens - counts.sum())
            drawn.append(rng.multinomial(with_others, np.full(n_parts, 1 / n_parts)))
        table, hands = np.hstack(drawn), _hands(drawn[0].shape[1], drawn[1].shape[1], n_deals, seed)
        return cls("tokens", table.sum(axis=0), hands, lambda some: table[types.searchsorted(some)])

    @property
    def part_tokens(self) -> int:
        return round(float(self.sizes.mean()))


def null_model(unit: Unit, part_tokens: int) -> str:
    dealt = f"blocks of {part_tokens:,} tokens" if unit == "blocks" else unit
    return f"{dealt} dealt at random"


def _hands(n_first: int, n_second: int, n_deals: int, seed: int) -> Floats:
    """The real deal, and then `n_deals` at random, or every other one if there are no more."""
    n_parts = n_first + n_second
    if math.comb(n_parts, n_first) <= n_deals + 1:
        chosen = np.array(list(combinations(range(n_parts), n_first)))
        hands = np.zeros((len(chosen), n_parts))
        np.put_along_axis(hands, chosen, 1, axis=1)
        return hands
    hands = np.tile(np.repeat([1.0, 0.0], [n_first, n_second]), (n_deals + 1, 1))
    hands[1:] = generator(seed, "deals").permuted(hands[1:], axis=1)
    return hands
