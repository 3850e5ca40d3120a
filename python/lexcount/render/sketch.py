"""A panel as a small plot of Braille dots, for terminals."""

import numpy as np
from rich.text import Text

from lexcount.render.thinning import Floats, scaled
from lexcount.result import Line, Panel, Points, show

_COLUMNS, _ROWS = 48, 9
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # a cell's 4 by 2 bits
_COLOURS = ("blue", "yellow", "green", "magenta", "cyan", "red")
_GUTTER = 11
WIDTH = _GUTTER + _COLUMNS + 2


def sketch(panel: Panel) -> Text | None:
    """The panel's data, and the first fit behind them; None if they would fill no area."""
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
