"""One panel on one pair of axes, with its ticks. Notebooks, files and pages all draw here."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from lexcount.render.lettering import write
from lexcount.render.marks import GREY, draw_bars, draw_mark, looks
from lexcount.render.thinning import Floats, floats, scaled
from lexcount.result import Bars, Labels, Line, Panel, Points

Key = list[tuple[Artist, str]]

_OVERSHOOT = 0.15  # how far a model may stretch the axis past the data, as a share of their range

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_TICKS = 7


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


class LogTicks(Locator):
    """Powers of ten; on a short axis 2 and 5 as well, and on a very short one even steps."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        powers = range(math.floor(math.log10(vmin)), math.ceil(math.log10(vmax)) + 1)
        stride = max(1, math.ceil((len(powers) - 2) / _MOST_TICKS))
        for steps in ((1,), (1, 3), (1, 2, 5)):
            ticks = [s * 10.0**p for p in powers if p % stride == 0 for s in steps]
            ticks = [tick for tick in ticks if vmin <= tick <= vmax]
            if len(ticks) >= 3:
                return ticks
        return [tick for tick in MaxNLocator(4).tick_values(vmin, vmax) if vmin <= tick <= vmax]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if not 0 < v1 < math.inf:
            return 1, 10
        low = v0 if v0 > 0 else getattr(self.axis, "get_minpos", lambda: v1)()
        return (low, v1) if low < v1 else (v1 / 2, v1 * 2)


class PlainLabels(Formatter):
    """0.5 and 20,000 where those are short, and otherwise 10⁶ or 2×10⁻⁴.

    They are in Unicode, since Matplotlib's math parser is slow to start.
    """

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        sizes = np.abs(values)
        largest = sizes.max(initial=0)
        sizes[sizes < 1e-12 * largest] *= getattr(self.axis, "get_scale", str)() == "log"
        short = largest < 1e5 or (largest < 1e6 and 0 in sizes)
        short &= sizes[sizes > 0].min(initial=1) >= 0.999e-3
        return [
            "−" * bool(value < 0 < size) + (f"{size:,.6g}" if short or not size else _power(size))
            for value, size in zip(values, sizes, strict=True)
        ]


def _power(size: float) -> str:
    digits, exponent = f"{size:.4e}".split("e")
    if int(exponent) in (0, 1):
        return f"{size:g}"
    digits = digits.rstrip("0").rstrip(".")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if digits == "1" else f"{digits}×{power}"
