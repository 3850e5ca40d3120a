"""Phrases: the n-grams that one source over-uses, joined where they are pieces of the same text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from lexcount.comparison.dealing import ALARM_RATE, Deals, Unit
from lexcount.comparison.keywords import (
    commoner_in,
    dealt_false_discovery_rates,
    g2_of,
    small_chance,
)
from lexcount.comparison.vocabulary import Chosen, JointSpectrum
from lexcount.data.corpus import Corpus
from lexcount.data.counts import Counts
from lexcount.data.passages import Passages, mixed
from lexcount.data.table import MISSING, Ints, Ranks
from lexcount.parallel import parallel_map
from lexcount.printable import printable
from lexcount.result import Result, Section, Table

_LISTED = 50  # of each source
_IN_VERDICT = 3
_TRIMMED = 2  # parts, those that use an n-gram most
_CANDIDATES = 50_000
_SEEDS, _READINGS = 150, 4
_USES = 32  # of each seed, whose surroundings are read
_REACH = 96  # n-grams on each side of a use
_COUNTS_AT_ONCE = 1 << 18


class Phrase(NamedTuple):
    """The numbers are those of `ngram`, the strongest piece. Most of its uses are in `phrase`."""

    phrase: str
    ngram: str
    counts: tuple[int, int]
    commoner_in: int  # 0 for the first text, 1 for the second
    log2_ratio: float  # this and the rest are as for a keyword, but of the trimmed counts
    g2: float
    q: float


@dataclass(frozen=True)
class Phrases(Result):
    """Up to fifty phrases of each source, strongest first, whether significant or not."""

    phrases: tuple[Phrase, ...]
    fdr: float
    unit: Unit
    names: tuple[str, str]

    def of(self, side: int, n: int | None = None) -> list[Phrase]:
        """The phrases of the first text (0) or the second (1), or their `n` strongest."""
        return [phrase for phrase in self.phrases if phrase.commoner_in == side][:n]

    @property
    def significant(self) -> bool:
        """Whether some phrase is sure enough to show that the sources differ."""
        return any(phrase.q <= ALARM_RATE for phrase in self.phrases)

    @property
    def verdict(self) -> str:
        clauses = [
            f"{name} over-uses " + ", ".join(f"“{_shortened(own, 60)}”" for own in found)
            for side, name in enumerate(self.names)
            if (found := [p.phrase for p in self.of(side) if p.q <= self.fdr][:_IN_VERDICT])
        ]
        return "; ".join(clauses) + "." if clauses else "No phrase is over-used beyond chance."

    def section(self) -> Section:
        return Section(
            "Phrases",
            explanation="Runs of tokens that one source uses more than the other. Pieces of one "
            "phrase are joined, and the numbers are of its strongest piece. The ratio and test "
            f"discount the two {self.unit} that use it most, as a loop would.",
            verdict=self.verdict,
            tables=[table for side in (0, 1) if (table := self._table(side)).rows],
        )

    def _table(self, side: int) -> Table:
        rows = [
            (
                printable(_shortened(p.phrase, 200)),
                *p.counts,
                2 ** abs(p.log2_ratio),
                p.g2,
                small_chance(p.q),
                "yes" if p.q <= self.fdr else "no",
            )
            for p in self.of(side)
        ]
        columns = ["phrase", *self.names, "times as frequent", "G²", "q", "significant"]
        formats = ["", "", "", ",.1f", ",.0f", "", ""]
        title = f"The phrases of {self.names[side]}"
        return Table(title, columns, rows, formats, terminal_rows=10, searchable=True, finding=True)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def phrases(
    corpora: Sequence[Corpus],
    whole: JointSpectrum,
    tested: Chosen,
    deals: Deals,
    fdr: float,
    names: tuple[str, str],
) -> Phrases:
    """Tested as keywords are, on the trimmed counts."""
    deals, trimmed = _trimmed(deals, tested.types)
    left = trimmed.any(axis=0)
    tested, trimmed = Chosen(tested.types[left], tested.entries[left]), trimmed[:, left]
    counts, sizes = whole.counts[:, tested.entries], _by_source(deals, deals.sizes)
    g2, sides = g2_of(trimmed, sizes), commoner_in(trimmed, sizes)
    q = dealt_false_discovery_rates(deals, tested.types, sides)
    ratios = np.subtract(*np.log2(np.maximum(trimmed, 0.5) / sizes[:, None]))
    found, n_pieces = list[Phrase](), list[int]()
    for side, corpus in enumerate(corpora):
        own = np.flatnonzero((sides == side) & (g2 > 1e-6))
        own = own[np.argsort(-g2[own], kind="stable")[:_CANDIDATES]]
        joined = _joined(corpus, whole.vocabulary.rows(tested.types[own])[side])
        seeds = own[[*joined]]
        columns = whole.vocabulary.names(tested.types[seeds]), map(tuple, counts.T[seeds].tolist())
        numbers = (column[seeds].tolist() for column in (sides, ratios, g2, q))
        texts = (_text(pieces, corpus.counts) for pieces in joined.values())
        found += map(Phrase, texts, *columns, *numbers)
        n_pieces += map(len, joined.values())
    # Many true n-grams may be a single phrase, while each false one is a phrase of its own.
    rates = np.array([phrase.q for phrase in found])
    factors = [np.mean(n_pieces, where=rates <= rate) for rate in rates]
    found = [p._replace(q=min(float(p.q * n), 1.0)) for p, n in zip(found, factors, strict=True)]
    return Phrases(tuple(sorted(found, key=lambda phrase: -phrase.g2)), fdr, deals.unit, names)


def _trimmed(deals: Deals, types: Ints) -> tuple[Deals, Ints]:
    """The deals, and both sources' counts, if no part used a type more than the part that is third.

    The rule does not ask which source a part is from, so the parts can still be dealt fairly.
    """
    step = max(_COUNTS_AT_ONCE // len(deals.sizes), 1)

    def capped(counts: Ints) -> Ints:
        return np.minimum(counts, np.sort(counts)[:, -_TRIMMED - 1, None])

    def of_some(start: int) -> tuple[Ints, Ints]:
        counts = capped(whole := deals.counts(types[start : start + step]))
        return _by_source(deals, counts.T), (whole - counts).sum(axis=0)

    sums, removed = zip(*parallel_map(of_some, range(0, len(types), step)), strict=True)
    sizes = np.maximum(deals.sizes - sum(removed), 1)
    return replace(deals, sizes=sizes, counts=lambda some: capped(deals.counts(some))), np.hstack(
        sums
    )


def _by_source(deals: Deals, by_part: Ints) -> Ints:
    return np.add.reduceat(by_part, [0, int(deals.hands[0].sum())])


def joined_phrases(corpus: Corpus, rows: Ints) -> dict[int, str]:
    """The phrases around n-grams that fall in strength, by the place in `rows` of each seed."""
    return {at: _text(pieces, corpus.counts) for at, pieces in _joined(corpus, rows).items()}


def _joined(corpus: Corpus, rows: Ints) -> dict[int, list[int]]:
    """Each phrase's pieces, by the index of its *seed* in `rows`, which fall in strength."""
    counts, found, taken = corpus.counts, dict[int, list[int]](), set[int]()
    waiting = dict(enumerate(rows.tolist()))
    for _ in range(_READINGS):
        last = sorted(found)[_LISTED - 1] if len(found) >= _LISTED else len(rows)
        waiting = {at: row for at, row in waiting.items() if at < last and row not in taken}
        if not (seeds := dict(_far_apart(waiting, counts))):
            break
        (uses,) = corpus.scan([_Surroundings(np.array([*seeds.values()]))], "Joining phrases")
        for number, (at, row) in enumerate(seeds.items()):
            if row not in taken:
                pieces = _grown(uses.of(number), counts)
                # A common piece, such as "one of the", may be in many phrases.
                shared = counts.frequencies[[*taken.intersection(pieces)]]
                if 2 * len(shared) <= len(pieces) and (shared > 4 * counts.frequencies[row]).all():
                    found[at] = pieces
                taken.update(pieces)
    return dict(sorted(found.items())[:_LISTED])


def _far_apart(waiting: dict[int, int], counts: Counts) -> Iterator[tuple[int, int]]:
    """N-grams of like count that first occur side by side are likely one phrase, so one will do."""
    rows, seen = [*waiting.values()], set[tuple[int, int]]()
    places = counts.first_positions[rows] // (_REACH // 2)
    levels = np.log2(counts.frequencies[rows]).astype(int)
    for seed, *near in zip(waiting.items(), places.tolist(), levels.tolist(), strict=True):
        if (key := (near[0], near[1])) not in seen and len(seen) < _SEEDS:
            seen.add(key)
            yield seed


def _grown(uses: list[list[int]], counts: Counts) -> list[int]:
    """The longest run of n-grams around a seed that over half of its uses share."""
    pieces, least = [uses[0][_REACH]], max(len(uses) // 2 + 1, 2)
    for step in (1, -1):
        for column in range(_REACH + step, _REACH + step * (_REACH + 1), step):
            ((row, n_uses),) = Counter(use[column] for use in uses).most_common(1)
            if row == MISSING or n_uses < least or row in pieces:  # a loop is shown once round
                break
            a, b = (_tokens(own, counts) for own in (pieces[-1], row)[::step])
            if a[1:] != b[:-1]:  # they lie in two fields
                break
            pieces.append(row)
            uses = [use for use in uses if use[column] == row]
        pieces.reverse()
    return pieces


def _spelling(row: int, counts: Counts) -> bytes:
    return counts.table.rows(row, row + 1).spellings.to_list()[0]


def _tokens(row: int, counts: Counts) -> list[str]:
    if counts.ids is not None:
        return [*map(str, counts.ids[row].tolist())]
    text = _spelling(row, counts).decode()
    return text.split(" ") if counts.tokenizer.unit == "words" else [*text]


def _text(pieces: list[int], counts: Counts) -> str:
    if counts.tokenizer.unit != "model":
        tokens = _tokens(pieces[0], counts) + [_tokens(row, counts)[-1] for row in pieces[1:]]
        return ("" if counts.tokenizer.unit == "characters" else " ").join(tokens)
    # A spelling does not show where a model's tokens meet, so each adds what the last one lacks.
    spellings = [_spelling(row, counts) for row in pieces]
    text = spellings[0]
    for a, b in pairwise(spellings):
        text += b[
            next((n for n in reversed(range(len(a))) if a.endswith(b[:n]) and n < len(b)), 0) :
        ]
    return text.decode(errors="backslashreplace")


class _Surroundings:
    """Collects the n-grams around a few uses of each of some, from as many passages as it can."""

    key = None

    def __init__(self, rows: Ints) -> None:
        self._rows = rows
        self._numbers = np.full(rows.max() + 2, -1, np.int16)
        self._numbers[rows] = np.arange(len(rows))
        self._seeds, self._draws = np.zeros(0, np.int16), np.zeros(0, np.uint64)
        self._around: Ranks = np.zeros((0, 2 * _REACH + 1), np.uint32)

    def fresh(self) -> Self:
        return type(self)(self._rows)

    def add(self, batch: Passages) -> None:
        numbers = self._numbers.take(batch.ranks, mode="clip")
        at = np.flatnonzero(numbers >= 0)
        at = at[np.argsort(numbers[at], kind="stable")]
        seeds, passages = numbers[at], batch.offsets.searchsorted(at, "right") - 1
        nth = _nth(seeds.astype(np.int64) * len(batch.keys) + passages)
        at, seeds, passages, nth = (own[nth < _USES] for own in (at, seeds, passages, nth))
        draws = nth.astype(np.uint64) << 56 | mixed(batch.keys[passages], nth) >> 8
        every = np.append(self._seeds, seeds), np.append(self._draws, draws)
        new = (kept := _lowest(*every))[kept >= len(self._seeds)] - len(self._seeds)
        if len(new):
            places, passages = at[new, None] + np.arange(-_REACH, _REACH + 1), passages[new, None]
            inside = (places >= batch.offsets[passages]) & (places < batch.offsets[passages + 1])
            around = np.where(inside, batch.ranks.take(places, mode="clip"), MISSING)
            self._keep(seeds[new], draws[new], around)

    def merge(self, other: Self) -> None:
        self._keep(other._seeds, other._draws, other._around)

    def of(self, number: int) -> list[list[int]]:
        uses: list[list[int]] = self._around[self._seeds == number].tolist()
        return uses

    def _keep(self, *more: Any) -> None:
        own = self._seeds, self._draws, self._around
        seeds, draws, around = (np.concatenate([a, b]) for a, b in zip(own, more, strict=True))
        kept = _lowest(seeds, draws)
        self._seeds, self._draws, self._around = seeds[kept], draws[kept], around[kept]


def _nth(rising: Any) -> Ints:
    """Each value's number among its equals."""
    return np.asarray(np.arange(len(rising)) - np.searchsorted(rising, rising))


def _lowest(seeds: Any, draws: Any) -> Ints:
    order = np.lexsort((draws, seeds))
    return np.asarray(order[_nth(seeds[order]) < _USES])
