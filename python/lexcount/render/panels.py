"""One panel on one pair of axes. Notebooks, files and pages all draw through here."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from lexcount.render.lettering import write
from lexcount.render.looks import GREY, looks
from lexcount.render.marks import draw_bars, draw_mark
from lexcount.render.thinning import Floats, floats, scaled
from lexcount.render.ticks import LogTicks, PlainLabels
from lexcount.result import Bars, Labels, Line, Panel, Points

Key = list[tuple[Artist, str]]

_OVERSHOOT = 0.15  # how far a model may stretch the axis past the data, as a share of their range


def draw_panel(ax: Axes, panel: Panel) -> Key:
    """Draw all but the legend and the names of points, and return the legend's entries."""
    alone = not ax.has_data()
    _prepare(ax, panel)
    styled = list(zip(panel.marks, looks(panel.marks), strict=True))
    models = [(m, look) for m, look in styled if isinstance(m, Line) and m.role in ("fit", "rival")]
    handles = {
        m: draw_mark(ax, m, look, panel.log) for m, look in styled if (m, look) not in models
    }
    measured = _heights(ax, "y" in panel.log)
    handles |= {mark: draw_mark(ax, mark, look, panel.log) for mark, look in models}
    if bars := [(mark, look) for mark, look in styled if isinstance(mark, Bars) and mark.names]:
        handles |= zip((mark for mark, _ in bars), draw_bars(ax, bars), strict=True)
    elif alone and models and np.ptp(measured) > 0:
        _keep_data_in_view(ax, *measured, log="y" in panel.log)
    if panel.x_limits != (None, None):
        ax.set_xlim(*panel.x_limits)
    if panel.y_limits != (None, None):
        ax.set_ylim(*panel.y_limits)
    if "x" not in panel.log:
        digits = np.searchsorted([100, 100_000], np.abs(ax.get_xlim()).max())
        ax.locator_params("x", nbins=(8, 6, 4)[digits])  # longer labels need more room
    return [
        (handle, mark.label)
        for mark in panel.marks
        if not isinstance(mark, Labels) and mark.label and (handle := handles[mark])
    ]


def draw_legend(ax: Axes, key: Key, columns: int, **placement: Any) -> None:
    """Add a legend whose labels wrap at `columns` letters."""
    if not key:
        return
    legend = ax.legend(
        [handle for handle, _ in key],
        [""] * len(key),
        frameon=False,
        fontsize=8.5,
        handlelength=2.4,
        handletextpad=0.6,
        columnspacing=1.2,
        labelspacing=0.35,
        **placement,
    )
    for sample in legend.get_lines():
        sample.set(markersize=4.5, alpha=1)
    for text, (handle, label) in zip(legend.get_texts(), key, strict=True):
        write(text, label, columns, lines=2)
        handle.set_label(text.get_text().replace("$", r"\$"))  # for a legend the user redraws


def _prepare(ax: Axes, panel: Panel) -> None:
    for name, axis, set_scale in (("x", ax.xaxis, ax.set_xscale), ("y", ax.yaxis, ax.set_yscale)):
        if name in panel.log:
            set_scale("log")
            axis.set_major_locator(LogTicks())
        else:
            whole = name == "x" and _whole_x(panel)
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
        axis.set_major_formatter(PlainLabels())
        axis.set_minor_locator(NullLocator())
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, length=3, grid_color="#e8e8e8", grid_linewidth=0.6, gridOn=True)
    ax.set_axisbelow(True)
    if any(isinstance(mark, Labels) for mark in panel.marks):
        ax.margins(0.09)
    write(ax.xaxis.label, panel.x_label, 50, lines=2)
    write(ax.yaxis.label, panel.y_label, 36, lines=2)
    if panel.title:
        write(ax.set_title("", loc="left", y=1, size=10, pad=8), panel.title, 46, lines=2)


def _whole_x(panel: Panel) -> bool:
    places = [floats(mark.x) for mark in panel.marks if isinstance(mark, Points)]
    return bool(places) and all((x == x.round()).all() for x in places)


def _heights(ax: Axes, log: bool) -> Floats:
    """The lowest and highest position of what has been drawn so far."""
    return scaled([ax.dataLim.minposy if log else ax.dataLim.ymin, ax.dataLim.ymax], log)


def _keep_data_in_view(ax: Axes, low: float, high: float, *, log: bool) -> None:
    """Let a model that plunges or soars leave the frame instead of flattening the data."""
    room = _OVERSHOOT * (high - low)
    ends = np.clip(_heights(ax, log), low - room, high + room) + np.array([-room, room]) / 3
    ax.set_ylim(*(10**ends if log else ends))
