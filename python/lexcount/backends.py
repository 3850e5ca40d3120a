"""Convenience methods whose work is done by a higher layer or by another library.

`counts.save()` needs storage, and `result.plot()` a renderer, both of which are built on those
types. As pandas does for plotting, such a method looks its back end up by name when it is called.
These are the only calls that go up the layers.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from lexcount.errors import LexcountError

if TYPE_CHECKING:
    import pyarrow as pa

Backend = Literal[
    "data.overview", "render.drawing", "render.markup", "storage.arrow", "storage.saving"
]


def backend(name: Backend) -> ModuleType:
    return import_module(f"lexcount.{name}")


class Tabular:
    """Data frames for whatever has an Arrow table. Neither library is a dependency."""

    def to_arrow(self) -> pa.Table:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """The table as a pandas DataFrame."""
        _library("pandas")
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """The table as a polars DataFrame."""
        return _library("polars").from_arrow(self.to_arrow())


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise LexcountError(f"to_{name}() needs {name}; run: pip install {name}") from error
