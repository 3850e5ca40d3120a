"""Sections in a terminal: their findings on one screen, or in full with small plots."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import rich.table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from lexcount.render.thinning import Floats, scaled
from lexcount.result import (
    Line,
    Number,
    Panel,
    Points,
    Section,
    Table,
    show,
    show_interval,
    show_value,
)

_PROSE_WIDTH = 100
_MANY_PARTS = 4
_FINDING_ROWS = 12  # of the opening table, without details
# Without details: whether a title runs into its verdict, and the rows of the opening table.
_LAYOUTS = (False, _FINDING_ROWS), (True, _FINDING_ROWS), (True, 8), (True, 5), (True, 3)
_LINES_AFTER = 4  # a hint, the files written and the prompt
_UNLIMITED = 5000  # a pipe gets every row and sentence on one line, for grep

_COLUMNS, _ROWS = 48, 9
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # a cell's 4 by 2 bits
_COLOURS = ("blue", "yellow", "green", "magenta", "cyan", "red")
_GUTTER = 11
_SKETCH_WIDTH = _GUTTER + _COLUMNS + 2


def print_section(
    section: Section, console: Console | None = None, *, details: bool = True
) -> None:
    """With `details`, every part's numbers and tables; without, only what each part found."""
    console = console or Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED
    lines = _in_full(section, console) if details else _on_one_screen(section, console)
    print("\n".join(line.rstrip() for line in lines), file=console.file)


def _in_full(section: Section, console: Console) -> list[str]:
    with console.capture() as captured:
        for part in section.walk():
            _write(console, part.title, _blocks(part, console))
        if summary := _summary(section, console):  # last, where the eye rests
            _write(console, "In short", summary)
    return captured.get().rstrip().split("\n")


def _on_one_screen(section: Section, console: Console) -> list[str]:
    """In the roomiest layout that fits. Where none does, the screen scrolls in any case."""
    tried = []
    for run_in, rows in _LAYOUTS:
        with console.capture() as captured:
            _write(console, section.title, _findings(section, console, run_in, rows))
        tried.append(lines := captured.get().rstrip().split("\n"))
        if not console.is_terminal or len(lines) + _LINES_AFTER <= console.height:
            return lines
    return tried[0]


def _write(console: Console, title: str, blocks: Iterable[RenderableType]) -> None:
    console.print(Text(show(title), "bold"))
    for block in blocks:
        prose = isinstance(block, Text) and console.is_terminal
        width = min(console.width, _PROSE_WIDTH) if prose else None
        console.print(Padding(block, (0, 0, 0, 2)), width=width)
    console.print()


def _findings(
    section: Section, console: Console, run_in: bool, most_rows: int
) -> Iterator[RenderableType]:
    if numbers := [number for number in section.numbers if not number.detail]:
        yield Text("; ".join(f"{show(number.label)} {show(number)}" for number in numbers))
    for table in [table for table in section.tables if table.rows and not table.detail][:1]:
        # Only a table with a title can say that it was cut short.
        most = most_rows if table.title else _FINDING_ROWS
        shown = replace(table, terminal_rows=min(table.terminal_rows or most, most))
        yield from _table(shown, console.width - 2, wrap=not (run_in and table.title))
    if section.parts:
        yield Text(" ")
        yield from _run_in(section.parts) if run_in else [_verdicts(section.parts)]
    for table in (t for part in section.parts for t in part.tables if t.finding and t.rows):
        yield Text(" ")
        yield from _table(table, console.width - 2)
    yield Text(" ")
    for note in section.notes:
        yield Text(show(note), "dim")
    if section.skipped or section.verdict:
        yield _verdict(section)


def _verdict(section: Section) -> Text:
    if section.skipped:
        return Text(f"Skipped: {show(section.skipped)}", "dim")
    return Text(show(section.verdict), "cyan")


def _verdicts(parts: Sequence[Section]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(overflow="fold", max_width=26)
    grid.add_column(overflow="fold")
    for part in parts:
        if part.skipped or part.verdict:
            grid.add_row(Text(show(part.title)), _verdict(part))
    return grid


def _run_in(parts: Sequence[Section]) -> Iterator[Text]:
    for part in parts:
        if part.skipped or part.verdict:
            yield Text.assemble((f"{show(part.title)}: ", "bold"), _verdict(part))


def _summary(section: Section, console: Console) -> list[RenderableType]:
    """The overall verdict, and on a screen that the parts have scrolled off, theirs again."""
    overall = [Text(show(section.verdict), "cyan")] if section.parts and section.verdict else []
    findings = [part for part in section.parts if part.verdict]
    if not console.is_terminal or len(findings) < _MANY_PARTS:
        return [*overall]
    return [_verdicts(findings), *overall]


def _blocks(section: Section, console: Console) -> Iterator[RenderableType]:
    if section.skipped:
        yield _verdict(section)
    if numbers := [number for number in section.numbers if not number.detail]:
        yield _numbers(numbers)
    for table in section.tables:
        if table.rows and not table.detail:
            yield from [Text(" ")] * bool(numbers or table.title)
            yield from _table(table, console.width - 2)
    roomy = console.is_terminal and console.width >= _SKETCH_WIDTH + 2
    dots = roomy and console.encoding.startswith("utf") and not console.is_dumb_terminal
    if dots and section.sketch and section.figures:
        drawing = _sketch(section.figures[0].panels[0])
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


def _table(table: Table, width: int, *, wrap: bool = True) -> Iterator[RenderableType]:
    rows = replace(table, rows=table.rows[: table.terminal_rows]).shown_rows()
    groups = _groups_that_fit(table, rows, width)
    if table.title:
        left_out = f" (first {len(rows)} of {len(table.rows):,})" * (len(rows) < len(table.rows))
        left_out += ", in the columns that fit" * (len(groups) > 1 and not wrap)
        yield Text(show(table.title) + left_out, "italic")
    for columns in groups if wrap else groups[:1]:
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


def _sketch(panel: Panel) -> Text | None:
    """The panel's data and first fit in Braille dots; None if they would fill no area."""
    curves = [mark for mark in panel.marks if isinstance(mark, Points | Line)]
    data = [mark for mark in curves if mark.role == "data"][: len(_COLOURS)]
    fits = [mark for mark in curves if mark.role == "fit"][: int(len(data) == 1)]
    layers = [_places(mark, panel.log) for mark in data + fits]
    measured = np.concatenate([np.empty((0, 2)), *layers[: len(data)]])
    if not len(measured) or not np.ptp(measured, axis=0).all():
        return None
    low, high = measured.min(axis=0), measured.max(axis=0)
    cells = [_cells((places - low) / (high - low)) for places in layers]
    styles = [*_COLOURS[: len(data)], *["dim"] * len(fits)]

    def tick(ends: Floats, axis: int) -> str:
        value = 10 ** ends[axis] if "xy"[axis] in panel.log else ends[axis]
        return show(value, ",.0f" if 100 <= abs(value) < 1e7 else ".2g")

    scale = " (log–log)" if panel.log == "xy" else ""
    drawing = Text()
    drawing.append(f"{'':{_GUTTER}}{show(panel.y_label)}{scale}\n", "dim")
    for row in range(_ROWS):
        label = {0: tick(high, 1), _ROWS - 1: tick(low, 1)}.get(row, "")
        drawing.append(f"{label:>{_GUTTER - 1}} {'┤' if label else '│'}", "dim")
        for column in range(_COLUMNS):
            layer = next((i for i, grid in enumerate(cells) if grid[row, column]), None)
            if layer is None:
                drawing.append(" ")
            else:
                drawing.append(chr(0x2800 + cells[layer][row, column]), styles[layer])
        drawing.append("\n")
    first, last = tick(low, 0), tick(high, 0)
    middle = show(panel.x_label).center(_COLUMNS - len(first) - len(last) - 2)
    drawing.append(f"{'':{_GUTTER}}└{'─' * _COLUMNS}\n", "dim")
    drawing.append(f"{'':{_GUTTER}} {first} {middle} {last}", "dim")
    for mark, style in zip(data + fits, styles, strict=True):
        if mark.label and len(layers) > 1:
            drawing.append(f"\n{'':{_GUTTER}} ⠒⠒ {show(mark.label)}", style)
    return drawing


def _places(mark: Points | Line, log: str) -> Floats:
    places = np.column_stack([scaled(mark.x, "x" in log), scaled(mark.y, "y" in log)])
    places = places[~np.isnan(places).any(axis=1)]
    if len(places) < 2 or (isinstance(mark, Points) and not mark.joined):
        return places
    places = places[np.argsort(places[:, 0])]
    across = np.linspace(places[0, 0], places[-1, 0], 2 * _COLUMNS)
    return np.column_stack([across, np.interp(across, *places.T)])


def _cells(places: Floats) -> np.ndarray:
    """The dots of each character cell, for places between 0 and 1."""
    across, up = places[((places >= 0) & (places <= 1)).all(axis=1)].T
    column, right = np.divmod(np.rint(across * (2 * _COLUMNS - 1)).astype(int), 2)
    row, down = np.divmod(np.rint((1 - up) * (4 * _ROWS - 1)).astype(int), 4)
    grid = np.zeros((_ROWS, _COLUMNS), int)
    np.bitwise_or.at(grid, (row, column), _DOTS[down, right])
    return grid
