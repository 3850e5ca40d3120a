"""`Comparison`: everything that `lexcount.compare` found."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.comparison.contrasts import Contrast
from lexcount.comparison.divergence import LEVEL, Divergence
from lexcount.comparison.efficiency import Tokenizers
from lexcount.comparison.keywords import Keywords
from lexcount.comparison.vocabulary import Overlap
from lexcount.data.counts import Counts
from lexcount.result import Result, Section, Skipped, Table, hidden


@dataclass(frozen=True)
class Totals:
    name: str
    tokenizer: str
    tokens: int
    types: int
    compared_tokens: int
    compared_types: int


@dataclass(frozen=True)
class Pair(Result):
    """The vocabularies of two texts, type by type."""

    names: tuple[str, str]
    divergence: Divergence | Skipped
    keywords: Keywords | Skipped
    overlap: Overlap | Skipped

    @property
    def significant(self) -> bool:
        return isinstance(self.divergence, Divergence) and self.divergence.significant

    def section(self) -> Section:
        parts = [part.section() for part in (self.divergence, self.keywords, self.overlap)]
        return Section(" and ".join(self.names), verdict=parts[0].verdict, parts=parts)


@dataclass(frozen=True)
class Comparison(Result):
    """`divergence`, `keywords` and `overlap` are those of the first pair."""

    sources: tuple[Totals, ...]
    length: int | None  # of every text as compared; None if they keep their own lengths
    significant: bool  # whether any divergence or any law's measure differs beyond chance
    pairs: tuple[Pair, ...]
    laws: dict[str, Contrast | Skipped]
    tokenizers: Tokenizers | None
    seed: int
    notes: tuple[str, ...]
    counts: dict[str, Counts] = hidden()

    @property
    def divergence(self) -> Divergence | Skipped:
        return self.pairs[0].divergence

    @property
    def keywords(self) -> Keywords | Skipped:
        return self.pairs[0].keywords

    @property
    def overlap(self) -> Overlap | Skipped:
        return self.pairs[0].overlap

    def section(self) -> Section:
        pairs = [pair.section() for pair in self.pairs if isinstance(pair.divergence, Divergence)]
        parts = [
            *([self.tokenizers.section()] if self.tokenizers else []),
            *(pairs[0].parts if len(self.sources) == 2 and pairs else pairs),
            *(law.section() for law in self.laws.values()),
        ]
        columns = ["", "tokenizer", "tokens", "types", "tokens compared", "types among them"]
        rows = [list(vars(totals).values()) for totals in self.sources]
        return Section(
            "Comparison",
            verdict=self._verdict(),
            tables=[Table("", columns, rows)],
            notes=self.notes,
            parts=parts,
        )

    def _verdict(self) -> str:
        laws = [law for law in self.laws.values() if isinstance(law, Contrast)]
        found = ["the frequencies of their types"] * any(pair.significant for pair in self.pairs)
        if differing := [law.title for law in laws if law.differing()]:
            found.append(f"{len(differing)} of the {len(laws)} laws compared")
        if found:
            return f"They differ beyond chance in {' and in '.join(found)}."
        tested = [
            p for p in self.pairs if isinstance(p.divergence, Divergence) and p.divergence.test
        ]
        if not tested and not any(law.measures for law in laws):
            return "There is too little text to tell a difference from chance."
        return f"No difference is significant at the {LEVEL:.0%} level."
