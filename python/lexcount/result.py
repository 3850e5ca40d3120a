"""What every result is made of, and how it describes itself once for every renderer.

A result is a frozen dataclass that derives from `Result`. It lists its numbers in `measured()`,
which gives `estimates()` and what `compare` sets side by side, and its words, tables and figures
in `section()`, which the terminal, pages, notebooks and Matplotlib all render:

    @dataclass(frozen=True)
    class Growth(Result):
        law = "heaps"
        beta: Estimate
        n: Ints = hidden()  # kept for the figure, left out of to_dict()
        types: Ints = hidden()

        @property
        def verdict(self) -> str:
            return f"Vocabulary grows as n^{self.beta.value:.2f}."

        def measured(self) -> list[Measure]:
            return [Measure("beta", "β", self.beta, depends_on_length=True)]

        def section(self) -> Section:
            panel = Panel([Points(self.n, self.types)], "tokens read, n", "types seen, V", "xy")
            return Section(
                "Heaps' law",
                verdict=self.verdict,
                numbers=[measure.number() for measure in self.measured()],
                figures=[Figure("heaps", [panel], "Types among the first n tokens.")],
            )

Every string is plain text, in Unicode (α, χ², ±): no markup, no `$…$`. Pass users' words and file
names as they are, and the renderers keep them text. A figure leaves out values that an axis cannot
show (NaN, or zero on a log axis), and thins points that would hide one another.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lexcount.backends import Tabular, backend
from lexcount.errors import UnsupportedError
from lexcount.printable import printable

if TYPE_CHECKING:
    import pyarrow as pa
    from matplotlib.axes import Axes

Value = TypeVar("Value")

_ROWS_AT_ONCE = 1 << 15
_PLAIN_TYPES = {str, int, bool, type(None)}

NORMAL_QUANTILE = 1.959963984540054  # of a 95% interval


@dataclass(frozen=True)
class Interval:
    """A 95% interval."""

    low: float
    high: float
    null_model: str

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def __str__(self) -> str:
        return f"[{self.low:.4g}, {self.high:.4g}] ({self.null_model})"

    def mapped(self, function: Callable[[float], float]) -> Interval:
        """The interval of a monotonic function of the value."""
        low, high = sorted(float(function(end)) for end in (self.low, self.high))
        return Interval(low, high, self.null_model)

    @classmethod
    def around(
        cls, value: float, error: float, null_model: str, quantile: float = NORMAL_QUANTILE
    ) -> Interval | None:
        """From a standard error; None where that is not a number."""
        if not (math.isfinite(value) and math.isfinite(error)):
            return None
        return cls(float(value - quantile * error), float(value + quantile * error), null_model)


@dataclass(frozen=True)
class Estimate:
    """A value, with its own interval where the data give one, and the tokens that it rests on."""

    value: float
    interval: Interval | None = None
    tokens: int | None = None

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        return f"{self.value:.4g} {self.interval or ''}".rstrip()


class Measure(NamedTuple):
    """An estimate under its names. One `name` never stands for two estimators."""

    name: str  # in `estimates()` and JSON
    label: str  # for readers
    estimate: Estimate
    depends_on_length: bool = False
    compared: bool = False  # whether `compare` tests it between sources

    def number(self, *, detail: bool = False) -> Number:
        return number(self.label, self.estimate.value, self.estimate.interval, detail=detail)


class EstimateRow(NamedTuple):
    """One row of `estimates()`."""

    law: str
    measure: str
    estimate: Estimate
    labels: Mapping[str, str | None] = {}  # the columns before `law`, such as `group`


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
    finding: bool = False  # the terminal shows it beside the verdicts, even without details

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


def number(
    label: str, value: float | None, interval: Interval | None = None, *, detail: bool = False
) -> Number:
    # Ends that meet, at a bound or because no block differs, are no sign of precision.
    if interval is None or (width := interval.high - interval.low) < 1e-9:
        return Number(label, value, detail=detail)
    spec = f".{min(int(2 - np.log10(width)), 8)}f" if width < 0.002 else ""  # ends that differ
    return Number(label, value, (interval.low, interval.high), interval.null_model, spec, detail)


def hidden(**options: Any) -> Any:
    """A dataclass field that `to_dict()` and the repr leave out. Takes `field`'s options."""
    return field(repr=False, compare=False, metadata={"hidden": True}, **options)


def plain(value: Any) -> Any:
    """`value` as JSON can hold it: dicts, lists, strings and finite numbers. NaN becomes None."""
    if type(value) is float:
        return value if math.isfinite(value) else None
    if type(value) in _PLAIN_TYPES:
        return value
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return _plain_fields(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@cache
def _public_names(kind: Any) -> list[str]:
    return [f.name for f in fields(kind) if not f.metadata.get("hidden")]


def _public_fields(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in _public_names(instance.__class__)}


def _plain_fields(instance: Any) -> dict[str, Any]:
    return {name: plain(value) for name, value in _public_fields(instance).items()}


def _estimates_table(rows: list[EstimateRow]) -> pa.Table:
    import pyarrow as pa

    intervals = [row.estimate.interval for row in rows]
    columns = {
        name: pa.array([row.labels.get(name) for row in rows], pa.string())
        for name in dict.fromkeys(name for row in rows for name in row.labels)
    }
    columns["law"] = pa.array([row.law for row in rows], pa.string())
    columns["measure"] = pa.array([row.measure for row in rows], pa.string())
    columns["value"] = pa.array([float(row.estimate) for row in rows], pa.float64())
    for name, kind in (
        ("low", pa.float64()),
        ("high", pa.float64()),
        ("null_model", pa.string()),
    ):
        columns[name] = pa.array([own and getattr(own, name) for own in intervals], kind)
    columns["tokens"] = pa.array([row.estimate.tokens for row in rows], pa.int64())
    return pa.table(columns)


class Result(Tabular):
    """Base of all results, which are frozen dataclasses."""

    law: ClassVar[str] = ""  # its name in `estimates()`

    def __init_subclass__(cls) -> None:
        # @dataclass would replace an inherited repr with one that prints whole arrays.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    @property
    def verdict(self) -> str:
        """What the data support, in plain words. A result made of results has a line for each."""
        section = self.section()
        parts = [f"{p.title}: {p.skipped or p.verdict}" for p in section.parts]
        return section.skipped or section.verdict or "\n".join(parts)

    def measured(self) -> list[Measure]:
        """The numbers that the result reports, the main one first."""
        return []

    def curves(self) -> list[Panel]:
        """What `compare` overlays for several sources: panels of one mark each."""
        return []

    def estimate_rows(self) -> Iterator[EstimateRow]:
        for measure in self.measured():
            yield EstimateRow(self.law, measure.name, measure.estimate)

    def estimates(self) -> pa.Table:
        """An Arrow table with one row a number.

        The columns are `law`, `measure`, `value`, the ends `low` and `high` of its own 95%
        interval, the `null_model` that the interval assumes, and the `tokens` that it rests on.
        A result by group has `group` and the metadata's columns first.
        """
        import pyarrow as pa

        rows = (row for row in self.estimate_rows() if math.isfinite(row.estimate.value))
        tables = [_estimates_table(list(islice(rows, _ROWS_AT_ONCE)))]
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            tables.append(_estimates_table(some))
        return pa.concat_tables(tables, promote_options="default")

    def to_arrow(self) -> pa.Table:
        """The same table as `estimates()`."""
        return self.estimates()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `estimates()` as .csv, .tsv, .jsonl or .parquet."""
        backend("storage.saving").save_table(self.estimates(), path)

    def section(self) -> Section:
        """The result's words, numbers, tables and figures. By default, its single values."""
        values = _public_fields(self).items()
        numbers = [Number(k, v) for k, v in values if isinstance(v, int | float | str)]
        return Section(type(self).__name__, numbers=numbers)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, ready for JSON."""
        own_verdict = type(self).verdict is not Result.verdict
        return _plain_fields(self) | ({"verdict": self.verdict} if own_verdict else {})

    def to_lazy_dict(self) -> dict[str, Any]:
        """As `to_dict`, but a list too large for memory may be an iterator."""
        return self.to_dict()

    def plot(self, ax: Axes | None = None, *, figure: str | None = None, panel: int = 0) -> Axes:
        """Draw the first figure, or the one named, and return the axes of `panel`.

        Given `ax`, draw that panel alone on it.
        """
        axes: Axes = backend("render.drawing").plot(self.section(), figure, panel, ax)
        return axes

    def _repr_html_(self) -> str:
        return str(backend("render.markup").notebook_html(self.section()))

    def __repr__(self) -> str:
        section = self.section()
        facts = [f"{n.label} = {show(n)}" for n in section.numbers if not n.detail]
        sentences = [
            f"{'' if part is section else part.title + ': '}{part.skipped or part.verdict}"
            for part in (section, *section.parts)
            if part.skipped or part.verdict
        ]
        return "\n  ".join(map(show, [f"{type(self).__name__}({', '.join(facts)})", *sentences]))


@dataclass(frozen=True)
class Skipped(Result):
    """Stands in for a result that the input cannot support: Skipped(str(error), "Heaps' law")."""

    skipped: str
    title: str = hidden(default="Skipped")

    def section(self) -> Section:
        return Section(self.title, skipped=self.skipped)


def attempt(measure: Callable[[], Value], title: str = "Skipped") -> Value | Skipped:
    """The measure, or the reason why the input cannot support it."""
    try:
        return measure()
    except UnsupportedError as error:
        return Skipped(str(error), title)
