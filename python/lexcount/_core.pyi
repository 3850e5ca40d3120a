"""The compiled loops of lexcount."""

import numpy as np
from numpy.typing import NDArray

_Bytes = bytes | bytearray | memoryview | NDArray[np.uint8]
_Ints = NDArray[np.int64]

# cpp/bind/sources.cpp. A search gives -1 if it finds nothing, and each path ends in a NUL.
def translate_newlines(data: _Bytes, out: _Bytes, /) -> int:
    """The size of the translation in `out`, or -1 if `data` needs none."""

def find_line_start(data: _Bytes, start: int, /) -> int: ...
def count_line_ends(data: _Bytes, /) -> int: ...
def find_gutenberg_hint(data: _Bytes, start: int, /) -> int: ...
def file_sizes(paths: bytes, /) -> _Ints: ...
def read_small_files(
    paths: bytes, sizes: _Ints, openings: list[bytes], gutenberg: bool, raw: bool, out: _Bytes, /
) -> _Ints: ...
