"""Each kind of mark as Matplotlib artists, and its look. No two differ by colour alone."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.transforms import Bbox

from lexcount.render.lettering import drawable, literal, write
from lexcount.render.thinning import floats, visible
from lexcount.result import Band, Bars, Labels, Line, Mark, Points, Role, Rule, Span

_SHADE = 0.2
_AROUND = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_LAYERS = {"reference": 2.1, "control": 2.2, "data": 2.3, "rival": 2.4, "fit": 2.5}

INK = "#1a1a1a"
GREY = "#6b6b6b"
# Okabe and Ito's palette for colour-blind readers, without its yellow, which is lost on white.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)
_COLOURS: dict[Role, Sequence[str]] = {
    "data": (BLUE, GREEN, PURPLE, SKY, VERMILION, ORANGE),
    "fit": (INK, VERMILION, GREEN, PURPLE),
    "rival": (VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY),
    "control": (ORANGE, PURPLE, GREEN),
    "reference": (GREY,),
}
_DASH, _DOT, _DASH_DOT = (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5))
_LONG, _SHORT, _DASH_DOT_DOT = (0, (8, 2)), (0, (2, 1)), (0, (5, 1.5, 1, 1.5, 1, 1.5))
_DASHES: dict[Role, Sequence[Any]] = {
    "data": ("-", _LONG, _SHORT, _DASH_DOT, _DOT, _DASH_DOT_DOT),
    "fit": (_DASH, _DASH_DOT, _LONG, _SHORT),
    "rival": (_DASH_DOT, _DOT, _LONG, _SHORT, _DASH_DOT_DOT, "-"),
    "control": (_SHORT, _DOT, _LONG),
    "reference": (_DOT, _LONG, _DASH_DOT),
}
_MARKERS = "os^DvP"
_Kind = tuple[Role, type, int | None]


class Look(NamedTuple):
    colour: str
    dashes: Any
    marker: str


def looks(marks: Sequence[Mark]) -> list[Look]:
    """One look for each of a panel's marks."""
    groups = 1 + max((mark.group for mark in marks if mark.group is not None), default=0)
    seen: Counter[_Kind] = Counter()
    labelled: dict[_Kind, Look] = {}
    found = []
    for mark in marks:
        kind = (mark.role, Band if isinstance(mark, Span) else type(mark), mark.group)
        label = getattr(mark, "label", "")
        if kind in labelled and not label:  # one entry in the legend stands for them all
            found.append(labelled[kind])
            continue
        turn = seen[kind]
        seen[kind] += 1
        if mark.group is None:
            colour = _nth(_COLOURS[mark.role], turn)
        else:
            colour = _group_colour(mark.group, groups)
            if (mark.role == "data" and groups <= len(PALETTE)) or isinstance(mark, Points):
                turn = mark.group
        found.append(Look(colour, _nth(_DASHES[mark.role], turn), _nth(_MARKERS, turn)))
        if label:
            labelled[kind] = found[-1]
    return found


def _group_colour(group: int, groups: int) -> str:
    if groups <= len(PALETTE):
        return PALETTE[group]
    # So many groups are usually ordered, as temperatures are, and a ramp shows the order.
    return to_hex(colormaps["viridis"](0.9 * group / (groups - 1)))


def _nth(cycle: Sequence[Any], turn: int) -> Any:
    return cycle[turn % len(cycle)]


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
