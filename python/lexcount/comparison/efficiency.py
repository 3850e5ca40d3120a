"""How economically each tokenizer spells a text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lexcount.data.counts import Counts
from lexcount.result import Bars, Estimate, EstimateRow, Figure, Panel, Result, Section, Table


@dataclass(frozen=True)
class Economy:
    """One tokenizer on the whole of one source. What does not apply is None."""

    name: str
    tokens: int
    types: int
    bytes_per_token: float | None
    tokens_per_word: float | None
    vocabulary_size: int | None
    vocabulary_used: float | None

    @classmethod
    def of(cls, name: str, counts: Counts, words: int | None) -> Economy:
        size = counts.tokenizer.vocabulary_size
        return cls(
            name,
            counts.n_tokens,
            counts.n_types,
            counts.n_bytes / counts.n_tokens if counts.n_bytes else None,
            counts.n_tokens / words if words else None,
            size,
            counts.n_types / size if size else None,
        )


@dataclass(frozen=True)
class Tokenizers(Result):
    """How economically each tokenizer spells each source."""

    rows: tuple[Economy, ...]

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for row in self.rows:
            for name in ("bytes_per_token", "tokens_per_word", "vocabulary_used"):
                if (value := getattr(row, name)) is not None:
                    estimate = Estimate(value, tokens=row.tokens)
                    yield EstimateRow("tokenizers", name, estimate, {"group": row.name})

    def section(self) -> Section:
        columns = ["", "tokens", "bytes a token", "tokens a word", "vocabulary", "share used"]
        rows = [
            (
                r.name,
                r.tokens,
                r.bytes_per_token,
                r.tokens_per_word,
                r.vocabulary_size,
                r.vocabulary_used,
            )
            for r in self.rows
        ]
        panels = [
            Panel([Bars([name], [value], group=i) for i, name, value in known], columns[column], "")
            for column in (2, 3)
            if (known := [(i, str(r[0]), r[column] or 0) for i, r in enumerate(rows) if r[column]])
        ]
        return Section(
            "Tokenizers",
            explanation="More bytes a token means a shorter sequence for the same text. Words are "
            "counted by the default word rule, and every figure is for the whole source.",
            verdict=self.verdict,
            tables=[Table("", columns, rows, ["", "", ".2f", ".2f", "", ".1%"], finding=True)],
            figures=[Figure("tokenizers", panels)] if panels else [],
        )

    @property
    def verdict(self) -> str:
        known = sorted((r.bytes_per_token, r.name) for r in self.rows if r.bytes_per_token)
        if len(known) < 2:
            return ""
        (least, worst), (most, best) = known[0], known[-1]
        return f"A token holds from {least:.2f} bytes ({worst}) to {most:.2f} ({best})."
