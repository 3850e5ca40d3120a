from dataclasses import dataclass

import numpy as np
import pytest
from lexcount.result import (
    Band,
    Bars,
    Figure,
    Labels,
    Line,
    Number,
    Panel,
    Points,
    Result,
    Rule,
    Section,
    Skipped,
    Span,
    Table,
)

AWKWARD = [
    "<script>alert(1)</script>",
    "$x^$",
    "\x1b[31mred",
    "[/bold]",
    "שלום",
    "紅樓夢",
    "_a\u202eb",
]


@dataclass(frozen=True)
class Specimen(Result):
    """Every kind of mark, with awkward words wherever a user's text can go."""

    words: tuple[str, ...]

    def section(self):
        words, x = self.words, np.arange(1, 8)
        curves = Panel(
            [
                Points(x, 100 / x, words[0], low=90 / x, high=110 / x),
                Line(x, 100 / x**1.1, words[1]),
                Line(x, 100 * np.exp(-8.0 * x + 8), words[6], role="rival"),
                Band(x, 40 / x - 8, 60 / x, words[2]),
                Points(x, 50 / x, words[5], role="control", joined=True),
                Rule("y", 20, words[3]),
                Span("x", 2, 3, words[4]),
                Labels(x, 100 / x, words),
            ],
            words[1],
            words[5],
            log="xy",
            title=words[1] + words[4],
        )
        bars = Panel([Bars(words, x, "one", x - 0.5, x + 0.5), Bars(words, -x, "two")], "size", "")
        part = Section(
            words[0],
            explanation=" ".join(words),
            verdict=" ".join(words),
            numbers=[Number(word, 1.5, (1.25, 1.75), word) for word in words],
            tables=[
                Table(
                    words[3],
                    [words[0], "n"],
                    [(w, i) for i, w in enumerate(words)],
                    searchable=True,
                )
            ],
            figures=[Figure("../" + words[0], [curves, bars], " ".join(words))],
            notes=words,
            sketch=True,
        )
        return Section("Specimen", parts=[part, Skipped("too short", "Heaps' law").section()])


@pytest.fixture(scope="session")
def specimen():
    return Specimen(tuple(AWKWARD))
