"""What a figure holds, apart from how it is drawn: marks on panels.

Values that an axis cannot show (NaN, or zero on a log axis) are left out, and points that would
hide one another are thinned. Give a large table by its spectrum, never a row at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import ArrayLike

# What a mark means, which decides its look:
#   data       what was measured
#   fit        the law, fitted to it
#   rival      another model; each gets its own colour and dashes
#   control    shuffled text or a null model
#   reference  a guide to the eye, such as a slope or the human range
Role = Literal["data", "fit", "rival", "control", "reference"]


@dataclass(frozen=True, eq=False)
class _Styled:
    """Marks of one `group` share a colour: one text's points and fit, a curve and its band.

    Groups count from 0; use them where several texts, words or models share a panel. Without
    a group the role picks the colour. A mark with no label stays out of the legend.
    """

    role: Role = field(default="data", kw_only=True)
    group: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Points(_Styled):
    """Markers, with error bars from `low` to `high` if given, and a line through if `joined`."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    joined: bool = False


@dataclass(frozen=True, eq=False)
class Line(_Styled):
    """A curve. It is a fit unless `role` says otherwise."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    role: Role = field(default="fit", kw_only=True)


@dataclass(frozen=True, eq=False)
class Band(_Styled):
    """The shaded range from `low` to `high` at each x."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    label: str = ""
    role: Role = field(default="control", kw_only=True)


@dataclass(frozen=True, eq=False)
class Rule(_Styled):
    """A straight line across the panel where `axis` equals `at`: Rule("y", 0) is horizontal."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    role: Role = field(default="reference", kw_only=True)


@dataclass(frozen=True, eq=False)
class Span(_Styled):
    """A shaded strip across the panel where `axis` lies between `low` and `high`."""

    axis: Literal["x", "y"]
    low: float
    high: float
    label: str = ""
    role: Role = field(default="reference", kw_only=True)


@dataclass(frozen=True, eq=False)
class Bars(_Styled):
    """Horizontal bars, the first on top. Several `Bars` share the rows whose names are equal."""

    names: Sequence[str]
    values: ArrayLike
    label: str = ""
    low: ArrayLike | None = None
    high: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Labels(_Styled):
    """Names beside points, most important first. One that would overlap another is dropped."""

    x: ArrayLike
    y: ArrayLike
    names: Sequence[str]


Mark = Points | Line | Band | Rule | Span | Bars | Labels


@dataclass(frozen=True, eq=False)
class Panel:
    """One pair of axes. `log` names the logarithmic ones."""

    marks: Sequence[Mark]
    x_label: str
    y_label: str
    log: Literal["", "x", "y", "xy"] = ""
    title: str = ""
    x_limits: tuple[float | None, float | None] = (None, None)
    y_limits: tuple[float | None, float | None] = (None, None)


@dataclass(frozen=True, eq=False)
class Figure:
    """One or more panels. `name`, such as "zipf-rivals", becomes the stem of its files."""

    name: str
    panels: Sequence[Panel]
    caption: str = ""
