"""Each kind of mark as Matplotlib artists."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from lexcount.render.lettering import drawable, literal, write
from lexcount.render.looks import INK, Look
from lexcount.render.thinning import floats, visible
from lexcount.result import Band, Bars, Labels, Line, Mark, Points, Rule, Span

_SHADE = 0.2
_AROUND = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_LAYERS = {"reference": 2.1, "control": 2.2, "data": 2.3, "rival": 2.4, "fit": 2.5}


def draw_mark(ax: Axes, mark: Mark, look: Look, log: str) -> Artist | None:
    """Draw a mark that needs nothing of the others, and return what stands for it in a legend."""
    match mark:
        case Points():
            return _points(ax, mark, look, log)
        case Line():
            rows = visible(mark.x, mark.y, log, joined=True)
            thickness = 1.7 if mark.role == "data" else 1.2
            (line,) = ax.plot(floats(mark.x)[rows], floats(mark.y)[rows], linewidth=thickness)
        case Rule() if np.isfinite(mark.at):
            line = (ax.axvline if mark.axis == "x" else ax.axhline)(mark.at, linewidth=1)
        case Band():
            x, low, high = np.broadcast_arrays(floats(mark.x), floats(mark.low), floats(mark.high))
            rows = np.union1d(*(visible(x, edge, log, joined=True) for edge in (low, high)))
            return ax.fill_between(
                x[rows], low[rows], high[rows], color=look.colour, alpha=_SHADE, linewidth=0
            )
        case Span() if np.isfinite(mark.low + mark.high):
            shade = ax.axvspan if mark.axis == "x" else ax.axhspan
            return shade(mark.low, mark.high, color=look.colour, alpha=0.15, linewidth=0)
        case _:
            return None
    line.set(color=look.colour, linestyle=look.dashes, zorder=_LAYERS[mark.role])
    return line


def _points(ax: Axes, mark: Points, look: Look, log: str) -> Artist:
    rows = visible(mark.x, mark.y, log, joined=mark.joined)
    x, y = floats(mark.x)[rows], floats(mark.y)[rows]
    layer = _LAYERS[mark.role]
    if mark.low is not None and mark.high is not None:
        low, high = floats(mark.low)[rows], floats(mark.high)[rows]
        ax.vlines(x, low, high, color=look.colour, linewidth=1, zorder=layer)
    hollow = mark.role == "control"
    (line,) = ax.plot(
        x,
        y,
        color=look.colour,
        marker=look.marker,
        markersize=4.5 if len(rows) <= 40 else 2.8,
        markerfacecolor="none" if hollow else look.colour,
        markeredgewidth=0.7 if hollow else 0,
        alpha=1 if len(rows) <= 150 else 0.7,
        linestyle=look.dashes if mark.joined else "none",
        linewidth=1.1,
        zorder=layer,
    )
    return line


def bar_names(marks: Sequence[Mark]) -> list[str]:
    return list(dict.fromkeys(n for mark in marks if isinstance(mark, Bars) for n in mark.names))


def draw_bars(ax: Axes, series: Sequence[tuple[Bars, Look]]) -> list[Artist]:
    """Draw all of a panel's bars, side by side where they share a name."""
    names = bar_names([bars for bars, _ in series])
    shared = sum(np.isfinite(floats(bars.values)).sum() for bars, _ in series) > len(names)
    height = 0.75 / (len(series) if shared else 1)
    handles: list[Artist] = []
    for turn, (bars, look) in enumerate(series):
        offset = (turn - (len(series) - 1) / 2) * height if shared else 0
        rows = np.array([names.index(name) + offset for name in bars.names])
        drawn = ax.barh(rows, floats(bars.values), height, color=look.colour, zorder=2)
        handles.append(drawn[0])
        if bars.low is not None and bars.high is not None:
            ax.hlines(rows, floats(bars.low), floats(bars.high), color=INK, linewidth=1, zorder=3)
    shown = [drawable(name, 26) for name in names]
    ax.set_yticks(range(len(names)), shown, **literal(*shown))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
    return handles


def draw_labels(ax: Axes, marks: Sequence[Labels], log: str) -> None:
    """Name points where there is room, once the axes have their final size and limits."""
    frame = ax.get_window_extent()
    drawn = [np.asarray(line.get_xydata()) for line in ax.lines if line.get_marker() != "None"]
    points = ax.transData.transform(np.concatenate([np.empty((0, 2)), *drawn]))
    taken: list[Bbox] = []
    for mark in marks:
        x, y = floats(mark.x), floats(mark.y)
        for row in visible(x[:100], y[:100], log, joined=False):
            label = ax.annotate("", (x[row], y[row]), (0, 0), textcoords="offset points", size=8)
            label.set(color=INK, horizontalalignment="center", verticalalignment="center")
            write(label, mark.names[row], 24)
            centred = label.get_window_extent().padded(1)
            places = [centred.translated(*(way * np.add(centred.size, 4) / 2)) for way in _AROUND]
            free = [
                box
                for box in places
                if frame.count_contains(box.corners()) == 4 and not box.count_overlaps(taken)
            ]
            best = min(free, key=lambda box: box.count_contains(points), default=None)
            if best is None or best.count_contains(points):
                label.remove()
                continue
            label.xyann = tuple(np.subtract(best.min, centred.min) * 72 / ax.figure.dpi)
            taken.append(best)
