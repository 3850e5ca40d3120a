"""The compiled loops of lexcount."""

from collections.abc import Iterator
from enum import Enum

import numpy as np
from numpy.typing import NDArray

_Bytes = bytes | bytearray | memoryview | NDArray[np.uint8]
_Ints = NDArray[np.int64]

# cpp/bind/sources.cpp. A search gives -1 if it finds nothing, and each path ends in a NUL.
def translate_newlines(data: _Bytes, out: _Bytes, /) -> int:
    """The size of the translation in `out`, or -1 if `data` needs none."""

def find_line_start(data: _Bytes, start: int, /) -> int: ...
def whole_lines_size(data: _Bytes, /) -> int: ...
def scan_csv(data: _Bytes, delimiter: str, /) -> tuple[int, int, int]:
    """The end of the last whole row, the first misquoted cell, and a cell that is left open."""

JSON_SLACK: int

class JsonLayout(Enum):
    LINES = ...
    SEQUENCE = ...
    BEFORE_ARRAY = ...
    IN_ARRAY = ...
    AFTER_ARRAY = ...

class JsonRows:
    offsets: _Ints
    documents: _Ints
    groups: _Ints
    labels: list[str]
    without_text: int
    bad_rows: int
    surrogates: int
    saw_field: bool
    saw_group: bool
    consumed: int
    layout: JsonLayout
    problem: bytes
    skippable: bool

def read_json_rows(
    data: _Bytes,
    layout: JsonLayout,
    last: bool,
    field: bytes,
    group: bytes,
    lenient: bool,
    out: _Bytes,
    /,
) -> JsonRows: ...
def count_line_ends(data: _Bytes, /) -> int: ...
def find_gutenberg_hint(data: _Bytes, start: int, /) -> int: ...
def pack_strings(texts: Iterator[object], size: int, /) -> tuple[bytes, _Ints, list[object]]: ...
def file_sizes(paths: bytes, /) -> _Ints: ...
def read_small_files(
    paths: bytes, sizes: _Ints, openings: list[bytes], gutenberg: bool, raw: bool, out: _Bytes, /
) -> _Ints: ...

# cpp/bind/stats.cpp. A fit is a row of xmin, exponent, KS distance and size; NaN if there is none.
def fit_power_tails(
    values: NDArray[np.float64], weights: NDArray[np.float64], xmin: float, fewest: float, /
) -> NDArray[np.float64]: ...
def moving_type_token_ratio(tokens: NDArray[np.uint32], window: int, /) -> float: ...
def count_factors(tokens: NDArray[np.uint32], threshold: float, backwards: bool, /) -> float: ...
