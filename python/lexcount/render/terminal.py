"""Sections in a terminal: the main numbers, then the sentence that sums them up."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import rich.table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from lexcount.render import sketch
from lexcount.result import Number, Section, Table, show, show_interval, show_value

_PROSE_WIDTH = 100
_MANY_PARTS = 4
_UNLIMITED = 5000  # a pipe gets every row and sentence on one line, for grep


def print_section(section: Section, console: Console | None = None) -> None:
    console = console or Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED

    def write(blocks: Iterable[RenderableType]) -> None:
        for block in blocks:
            prose = isinstance(block, Text) and console.is_terminal
            width = min(console.width, _PROSE_WIDTH) if prose else None
            console.print(Padding(block, (0, 0, 0, 2)), width=width)

    with console.capture() as captured:
        for part in section.walk():
            console.print(Text(show(part.title), "bold"))
            write(_blocks(part, console))
            console.print()
        if summary := _summary(section, console):  # last, where the eye rests
            console.print(Text("In short", "bold"))
            write(summary)
    lines = captured.get().rstrip().split("\n")
    print("\n".join(line.rstrip() for line in lines), file=console.file)


def _summary(section: Section, console: Console) -> list[RenderableType]:
    """The overall verdict, and on a screen that the parts have scrolled off, theirs again."""
    overall = [Text(show(section.verdict), "cyan")] if section.parts and section.verdict else []
    findings = [part for part in section.parts if part.verdict]
    if not console.is_terminal or len(findings) < _MANY_PARTS:
        return [*overall]
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(overflow="fold", max_width=26)
    grid.add_column(overflow="fold", max_width=_PROSE_WIDTH, style="cyan")
    for part in findings:
        grid.add_row(Text(show(part.title)), Text(show(part.verdict)))
    return [grid, *overall]


def _blocks(section: Section, console: Console) -> Iterator[RenderableType]:
    if section.skipped:
        yield Text(f"Skipped: {show(section.skipped)}", "dim")
    if numbers := [number for number in section.numbers if not number.detail]:
        yield _numbers(numbers)
    for table in section.tables:
        if table.rows and not table.detail:
            yield from [Text(" ")] * bool(numbers or table.title)
            yield from _table(table, console.width - 2)
    roomy = console.is_terminal and console.width >= sketch.WIDTH + 2
    dots = roomy and console.encoding.startswith("utf") and not console.is_dumb_terminal
    if dots and section.sketch and section.figures:
        drawing = sketch.sketch(section.figures[0].panels[0])
        if drawing:
            yield Padding(drawing, (1, 0))
    for note in section.notes:
        yield Text(show(note), "dim")
    if section.verdict and not section.parts:
        yield Text(show(section.verdict), "cyan")


def _numbers(numbers: Sequence[Number]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(overflow="fold")
    grid.add_column(overflow="fold", justify="right", style="bold")
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold", style="dim")
    for number in numbers:
        cells = show(number.label), show_value(number), show_interval(number)
        grid.add_row(*map(Text, cells), Text(show(number.null)))
    return grid


def _table(table: Table, width: int) -> Iterator[RenderableType]:
    rows = replace(table, rows=table.rows[: table.terminal_rows]).shown_rows()
    if table.title:
        left_out = f" (first {len(rows)} of {len(table.rows):,})" * (len(rows) < len(table.rows))
        yield Text(show(table.title) + left_out, "italic")
    for columns in _groups_that_fit(table, rows, width):
        grid = rich.table.Table(box=None, pad_edge=False, header_style="dim")
        for i in columns:
            prose = table.holds_text(i)
            heading = Text(show(table.columns[i]))
            grid.add_column(heading, justify="left" if prose else "right", overflow="fold")
        for row in rows:
            grid.add_row(*(Text(row[i]) for i in columns))
        yield grid


def _groups_that_fit(table: Table, rows: list[list[str]], width: int) -> list[list[int]]:
    """Columns in groups that each begin with the first, so that no number is ever broken."""
    widths = [
        2 + min(max(cell_len(show(heading)), *(cell_len(row[i]) for row in rows)), width // 2)
        for i, heading in enumerate(table.columns)
    ]
    groups = [[0]]
    for i in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[j] for j in groups[-1]) + widths[i] > width + 2:
            groups.append([0])
        groups[-1].append(i)
    return groups
