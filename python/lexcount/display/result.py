"""`Result`: what every result can do once it describes itself."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lexcount.display.sections import Number, Section, show

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def hidden(**options: Any) -> Any:
    """A dataclass field that `to_dict()` and the repr leave out. Takes `field`'s options."""
    return field(repr=False, compare=False, metadata={"hidden": True}, **options)


def plain(value: Any) -> Any:
    """`value` as JSON can hold it: dicts, lists, strings and finite numbers. NaN becomes None."""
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


def _public_fields(instance: Any) -> dict[str, Any]:
    names = (f.name for f in fields(instance) if not f.metadata.get("hidden"))
    return {name: getattr(instance, name) for name in names}


def _plain_fields(instance: Any) -> dict[str, Any]:
    return {name: plain(value) for name, value in _public_fields(instance).items()}


class Result:
    """Base of all results, which are frozen dataclasses."""

    def __init_subclass__(cls) -> None:
        # @dataclass would replace an inherited repr with one that prints whole arrays.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def section(self) -> Section:
        """The result's words, numbers, tables and figures. By default, its single values."""
        values = _public_fields(self).items()
        numbers = [Number(k, v) for k, v in values if isinstance(v, int | float | str)]
        return Section(type(self).__name__, numbers=numbers)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, ready for JSON."""
        return _plain_fields(self)

    def plot(self, ax: Axes | None = None, *, figure: str | None = None, panel: int = 0) -> Axes:
        """Draw the first figure, or the one named, and return the axes of `panel`.

        Given `ax`, draw that panel alone on it.
        """
        from lexcount.display.drawing import plot

        return plot(self.section(), figure, panel, ax)

    def _repr_html_(self) -> str:
        from lexcount.display.markup import notebook_html

        return notebook_html(self.section())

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
