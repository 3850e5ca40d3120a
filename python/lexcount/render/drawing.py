"""Whole figures: panels laid out with their legends beneath, on screen or as image files."""

import io
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import ScaledTranslation

from lexcount.errors import UnsupportedError, UsageError
from lexcount.output import MAKER
from lexcount.render.lettering import BASE_FONT, width
from lexcount.render.marks import bar_names, draw_labels
from lexcount.render.panels import draw_legend, draw_panel
from lexcount.result import Labels, Panel, Section

# In inches. A panel fills a phone's width, or a journal's column at three quarters of its size.
_PANEL_WIDTH = 4.5
_AXES_HEIGHT = 2.7
_BAR_HEIGHT = 0.19
_MARGIN = 0.08
_OVERHANG = 0.25  # of the last tick label
_LEGEND_WIDTH, _LEGEND_SAMPLE = 64, 8  # in letters

_STYLE: dict[str, Any] = {
    "font.family": BASE_FONT,
    "font.size": 9.5,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "svg.hashsalt": MAKER,  # the same figure gives the same bytes
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
    "png": {"Software": MAKER},
}


def plot(section: Section, name: str | None, panel: int, ax: Axes | None) -> Axes:
    """Draw one of a section's figures in a new window, or one of its panels on `ax`."""
    figures = section.all_figures()
    if not figures:
        raise UnsupportedError(section.skipped or f"{section.title} has no figure")
    figure = next((f for f in figures if name in (None, f.name)), None)
    if figure is None:
        raise UsageError(f"no figure {name!r}; there are {', '.join(f.name for f in figures)}")
    if not 0 <= panel < len(figure.panels):
        raise UsageError(f"figure {figure.name!r} has panels 0 to {len(figure.panels) - 1}")
    if ax is None:
        from matplotlib import pyplot

        with matplotlib.style.context(_STYLE):
            return lay_out(pyplot.figure(layout="none"), figure.panels)[panel]
    draw_legend(ax, draw_panel(ax, figure.panels[panel]), 40, loc="best")
    _name_points(ax, figure.panels[panel])
    return ax


def images(panels: Sequence[Panel], formats: Sequence[str]) -> list[bytes]:
    """The panels as one image in each format: "svg", "pdf" or "png"."""
    found = []
    with _house_style():
        canvas = FigureCanvasAgg(matplotlib.figure.Figure())
        lay_out(canvas.figure, panels)
        for kind in formats:
            file = io.BytesIO()
            canvas.figure.savefig(file, format=kind, dpi=300, metadata=_METADATA[kind])
            found.append(file.getvalue())
    return found


def _house_style() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", _STYLE])


def lay_out(sheet: matplotlib.figure.Figure, panels: Sequence[Panel]) -> list[Axes]:
    """Draw the panels in a grid, and size the sheet to hold them."""
    across = 2 if len(panels) == 4 else min(len(panels), 3)
    sheet.set_size_inches(_PANEL_WIDTH, _AXES_HEIGHT)
    axes = [sheet.add_axes((0.15, 0, 0.8, 1)) for _ in panels]
    margins = [_draw(sheet, ax, panel) for ax, panel in zip(axes, panels, strict=True)]
    depth = 0.0
    places = []  # left, depth of the bottom edge, width, height
    for row in range(math.ceil(len(panels) / across)):
        members = range(row * across, min((row + 1) * across, len(panels)))
        height = max(_height(panels[i]) for i in members)
        depth += max(margins[i][1] for i in members) + height
        for i in members:
            left = margins[i][0]
            span = _PANEL_WIDTH - left - _OVERHANG
            places.append((i % across * _PANEL_WIDTH + left, depth, span, height))
        depth += max(margins[i][2] for i in members)
    breadth = across * _PANEL_WIDTH
    sheet.set_size_inches(breadth, depth)
    for ax, panel, (left, bottom, span, height) in zip(axes, panels, places, strict=True):
        ax.set_position((left / breadth, 1 - bottom / depth, span / breadth, height / depth))
        _name_points(ax, panel)
    return axes


def _draw(sheet: matplotlib.figure.Figure, ax: Axes, panel: Panel) -> tuple[float, float, float]:
    """Draw a panel, and return the inches it needs to the left of its axes, above and below."""
    key = draw_panel(ax, panel)
    frame = ax.get_window_extent()
    beside, beneath = (axis.get_tightbbox() or frame for axis in (ax.yaxis, ax.xaxis))
    left = (frame.x0 - beside.x0) / sheet.dpi + _MARGIN
    below = (frame.y0 - beneath.y0) / sheet.dpi + _MARGIN
    # Beneath the axes a legend can hide no data, whatever their shape.
    corner = ax.transAxes + ScaledTranslation(2 * _MARGIN - left, -below, sheet.dpi_scale_trans)
    abreast = _legend_columns([_LEGEND_SAMPLE + width(label) for _, label in key])
    placement = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": corner}
    draw_legend(
        ax,
        key,
        _LEGEND_WIDTH - _LEGEND_SAMPLE,
        ncols=abreast,
        borderaxespad=0,
        borderpad=0.2,
        **placement,
    )
    if legend := ax.get_legend():
        below += legend.get_window_extent().height / sheet.dpi + _MARGIN
    title_lines = len(ax.get_title("left").splitlines())
    return left, 1.5 * _MARGIN + 0.19 * title_lines, below


def _legend_columns(widths: list[int]) -> int:
    """The most columns in which entries of these widths fit."""
    for columns in range(min(len(widths), 4), 1, -1):
        if sum(column.max() for column in np.array_split(widths, columns)) <= _LEGEND_WIDTH:
            return columns
    return 1


def _height(panel: Panel) -> float:
    bars = len(bar_names(panel.marks))
    return max(1.2, _BAR_HEIGHT * bars) if bars else _AXES_HEIGHT


def _name_points(ax: Axes, panel: Panel) -> None:
    if labels := [mark for mark in panel.marks if isinstance(mark, Labels)]:
        ax.autoscale_view()
        draw_labels(ax, labels, panel.log)
