"""What a result says about itself in words and numbers, apart from where it is shown."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

from lexcount.display.figures import Figure
from lexcount.printable import printable


@dataclass(frozen=True)
class Number:
    """A named value with its 95% interval, and the null model behind the interval or p-value.

    `format` is a format spec, such as ".1%"; by default whole numbers get commas and others three
    digits. A `detail` is in pages, and left out of the terminal's summary.
    """

    label: str
    value: float | str | None
    interval: tuple[float, float] | None = None
    null: str = ""
    format: str = ""
    detail: bool = False


# As a cell, a Number shows its value and interval; give it an empty label.
Cell = str | float | Number | None


@dataclass(frozen=True, eq=False)
class Table:
    """Rows under column headings. `formats` has a format spec for each column, or none at all."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    formats: Sequence[str] = ()
    detail: bool = False  # in pages, and left out of the terminal's summary
    terminal_rows: int | None = None  # how many rows the terminal shows; all by default
    searchable: bool = False

    def shown_rows(self) -> list[list[str]]:
        formats = self.formats or [""] * len(self.columns)
        return [[show(*pair) for pair in zip(row, formats, strict=True)] for row in self.rows]

    def holds_text(self, column: int) -> bool:
        cells = [row[column] for row in self.rows if row[column] is not None]
        return bool(cells) and all(isinstance(cell, str) for cell in cells)


@dataclass(frozen=True, eq=False)
class Section:
    """One result as a reader meets it.

    A result made of results lists their sections as `parts`. A page opens with the verdicts of
    the parts; the terminal sketches the first panel of the first figure where `sketch` is set.
    """

    title: str
    explanation: str = ""  # two lines for a reader who has never met this measure
    verdict: str = ""  # one plain sentence on what the data support
    numbers: Sequence[Number] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    notes: Sequence[str] = ()  # conditions, such as the stretch of text or the baseline used
    parts: Sequence[Section] = ()
    skipped: str = ""  # why there is no result
    sketch: bool = False

    def walk(self) -> Iterator[Section]:
        """This section and all below it, in reading order."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def all_figures(self) -> list[Figure]:
        return [figure for section in self.walk() for figure in section.figures]


def show(cell: Cell, spec: str = "") -> str:
    """A value as a reader sees it; a missing one is a dash."""
    if isinstance(cell, Number):
        value = show(cell.value, cell.format or spec or _shared_format(cell))
        return f"{value} {show_interval(cell, spec)}" if cell.interval else value
    if isinstance(cell, str):
        return printable(cell)
    if cell is None or math.isnan(cell):
        return "–"
    if math.isinf(cell):
        return "∞" if cell > 0 else "−∞"
    if 0 < cell < 1e-99:  # a p-value that has all but underflowed
        return "< 1e-99"
    if type(cell).__name__ == "bool":  # Python's or NumPy's
        return "yes" if cell else "no"
    shown = format(cell, spec or _usual_format(cell))
    return shown if shown.strip("-0.%") else shown.lstrip("-")  # no "-0.00"


def show_type(name: str) -> str:
    """A type with its spaces visible, since " the" and "the" are different tokens."""
    return name.replace(" ", "␣")


def show_interval(number: Number, spec: str = "") -> str:
    if number.interval is None:
        return ""
    low, high = (
        show(end, number.format or spec or _shared_format(number)) for end in number.interval
    )
    return f"[{low}, {high}]"


def show_value(number: Number) -> str:
    return show(number.value, number.format or _shared_format(number))


def _shared_format(number: Number) -> str:
    """One format for a value and its interval, with digits enough to tell the ends apart."""
    if number.interval is None or not all(map(math.isfinite, number.interval)):
        return ""
    low, high = number.interval
    spec = _usual_format(max(abs(low), abs(high)))
    if spec == ".3f" and 0 < high - low < 0.002:
        return ".4f"
    return ".2f" if spec == ".1f" and high - low < 1 else spec


def _usual_format(value: float) -> str:
    size = abs(value)
    if isinstance(value, Integral) or size == 0 or 100 <= size < 1e15:
        return ",.0f"
    if 0.01 <= size < 100:
        return ".3f" if size < 10 else ".1f"
    return ".4f" if 0.001 <= size < 0.01 else ".2g"
