"""How economically each tokenizer spells a text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lexcount.data.counts import Counts, bytes_per_token
from lexcount.result import Bars, Estimate, EstimateRow, Figure, Panel, Result, Section, Table

_MEASURES = "bytes_per_token", "tokens_per_word", "vocabulary_used", "unknown_share", "lost_share"
_NOTABLE_LOSS = 0.001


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
    unknown_share: float | None  # of the tokens
    lost_share: float | None  # of the bytes

    @classmethod
    def of(cls, name: str, counts: Counts, words: int | None, lost: int | None) -> Economy:
        """`lost` is how many bytes no token spells, where that was measured.

        Each is charged a token, as it would cost a tokenizer with byte fallback. So losing text
        never makes a tokenizer look better.
        """
        n, size, unknown = counts.n_tokens, counts.tokenizer.vocabulary_size, counts.n_unknown
        charged = n + max((lost or 0) - unknown, 0)
        if lost is None and unknown and not bytes_per_token(counts):
            charged = 0  # too much may be lost for any figure
        return cls(
            name,
            n,
            counts.n_types,
            counts.n_bytes / charged if counts.n_bytes and charged else None,
            charged / words if words and charged else None,
            size,
            counts.n_types / size if size else None,
            unknown / n if size and n else None,
            lost / counts.n_bytes if size and lost is not None and counts.n_bytes else None,
        )


def loss_sentence(name: str, text: str, lost: float | None, unknown: float | None) -> str:
    """Empty unless the loss is worth a reader's notice."""
    if max(lost or 0, unknown or 0) < _NOTABLE_LOSS:
        return ""
    if lost is None:
        return f"{name} loses some of {text}: {unknown or 0:.1%} of the tokens are unknown."
    why = f", where {unknown:.1%} of the tokens are unknown" if unknown else ""
    return f"{name} loses {lost:.1%} of the bytes of {text}{why}."


@dataclass(frozen=True)
class Tokenizers(Result):
    """How economically each tokenizer spells each source."""

    rows: tuple[Economy, ...]

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for row in self.rows:
            for name in _MEASURES:
                if (value := getattr(row, name)) is not None:
                    estimate = Estimate(value, tokens=row.tokens)
                    yield EstimateRow("tokenizers", name, estimate, {"group": row.name})

    def section(self) -> Section:
        columns = ["", "tokens", "bytes a token", "tokens a word", "vocabulary", "share used"]
        columns += ["unknown", "bytes lost"]
        rows = [
            (
                r.name,
                r.tokens,
                r.bytes_per_token,
                r.tokens_per_word,
                r.vocabulary_size,
                r.vocabulary_used,
                r.unknown_share,
                r.lost_share,
            )
            for r in self.rows
        ]
        panels = [
            Panel([Bars([name], [value], group=i) for i, name, value in known], columns[column], "")
            for column in (2, 3)
            if (known := [(i, str(r[0]), r[column] or 0) for i, r in enumerate(rows) if r[column]])
        ]
        formats = ["", "", ".2f", ".2f", "", ".1%", ".2%", ".2%"]
        return Section(
            "Tokenizers",
            explanation="More bytes a token means a shorter sequence for the same text. Words are "
            "counted by the default word rule, and every figure is for the whole source. Each "
            "byte that a tokenizer loses is charged as one token.",
            verdict=self.verdict,
            tables=[Table("", columns, rows, formats, finding=True)],
            figures=[Figure("tokenizers", panels)] if panels else [],
        )

    @property
    def verdict(self) -> str:
        known = sorted((r.bytes_per_token, r.name) for r in self.rows if r.bytes_per_token)
        sentences = [
            loss_sentence(r.name, "its text", r.lost_share, r.unknown_share) for r in self.rows
        ]
        if len(known) > 1:
            (least, worst), (most, best) = known[0], known[-1]
            span = f"A token holds from {least:.2f} bytes ({worst}) to {most:.2f} ({best})."
            sentences.insert(0, span)
        return " ".join(filter(None, sentences))
