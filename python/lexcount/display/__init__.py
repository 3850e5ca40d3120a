"""How a result describes itself, once, for the terminal, pages, notebooks and Matplotlib.

A result is a frozen dataclass that derives from `Result` and defines `section()`:

    @dataclass(frozen=True)
    class Growth(Result):
        beta: float
        interval: tuple[float, float]
        n: Ints = hidden()  # kept for the figure, left out of to_dict()
        types: Ints = hidden()

        def section(self) -> Section:
            panel = Panel(
                [Points(self.n, self.types, "text"), Line(self.n, self.n**self.beta, "power law")],
                x_label="tokens read, n", y_label="types seen, V", log="xy",
            )
            return Section(
                "Heaps' law",
                explanation="Vocabulary grows as a power of the length of the text.",
                verdict=f"Vocabulary grows as n^{self.beta:.2f}.",
                numbers=[Number("β", self.beta, self.interval, null="blocks of text")],
                figures=[Figure("heaps", [panel], "Types among the first n tokens.")],
            )

Every string is plain text, in Unicode (α, χ², ±): no markup, no `$…$`. Pass users' words and file
names as they are, and the renderers keep them text. Matplotlib loads only when something is drawn.
"""

from lexcount.display.figures import (
    Band,
    Bars,
    Figure,
    Labels,
    Line,
    Mark,
    Panel,
    Points,
    Role,
    Rule,
    Span,
)
from lexcount.display.result import Result, Skipped, hidden, plain
from lexcount.display.sections import Cell, Number, Section, Table, show, show_type

__all__ = [
    "Band",
    "Bars",
    "Cell",
    "Figure",
    "Labels",
    "Line",
    "Mark",
    "Number",
    "Panel",
    "Points",
    "Result",
    "Role",
    "Rule",
    "Section",
    "Skipped",
    "Span",
    "Table",
    "hidden",
    "plain",
    "show",
    "show_type",
]
