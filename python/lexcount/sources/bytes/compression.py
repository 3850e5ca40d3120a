"""Decompression in bounded blocks. Truncation and damage anywhere are errors."""

import io
import sys
from collections.abc import Callable, Iterator
from typing import Any, cast

from lexcount.sources.file import one_line

_INPUT_BYTES = 1 << 18


def decompress(
    kind: str, stored: io.RawIOBase, refuse: Callable[[str], Exception], block_bytes: int
) -> Iterator[bytes]:
    """`refuse` makes the error for a problem, as `File.error` does."""
    blocks, damage = _CODECS[kind](stored, block_bytes)
    try:
        yield from blocks
    except EOFError:
        raise refuse(f"the {kind} data is truncated") from None
    except (OSError, damage) as error:
        raise refuse(f"the {kind} data is corrupt ({one_line(error)})") from None


def _members(stored: io.RawIOBase, start: Callable[[], Any], block_bytes: int) -> Iterator[bytes]:
    """All the members of a file. `lzma.open` and `bz2.open` would end quietly at a damaged one."""
    data = b""
    while data or (data := stored.read(_INPUT_BYTES) or b""):
        if not (data := data.lstrip(b"\0")):  # padding
            continue
        member = start()
        while not member.eof:
            if not data and member.needs_input and not (data := stored.read(_INPUT_BYTES) or b""):
                raise EOFError
            if block := member.decompress(data, block_bytes):
                yield block
            data = b""
        data = member.unused_data


_Codec = tuple[Iterator[bytes], type[Exception]]


def _gzip(stored: io.RawIOBase, block_bytes: int) -> _Codec:
    from isal import igzip, isal_zlib

    reader = igzip.IGzipFile(fileobj=stored, mode="rb")
    return iter(lambda: reader.read(block_bytes), b""), cast(type[Exception], isal_zlib.error)


def _deflate(stored: io.RawIOBase, block_bytes: int) -> _Codec:
    from isal import igzip_lib

    def blocks() -> Iterator[bytes]:
        inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_DEFLATE)
        while not inflater.eof:
            data = b""
            if inflater.needs_input and not (data := stored.read(_INPUT_BYTES) or b""):
                raise EOFError
            yield inflater.decompress(data, block_bytes)

    return blocks(), cast(type[Exception], igzip_lib.IsalError)


def _zstd(stored: io.RawIOBase, block_bytes: int) -> _Codec:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    # Files made with `zstd --long=31`, such as the Reddit dumps, need the widest window.
    window = zstd.DecompressionParameter.window_log_max
    options: dict[int, int] = {window: window.bounds()[1]}
    members = _members(stored, lambda: zstd.ZstdDecompressor(options=options), block_bytes)
    return members, zstd.ZstdError


def _xz(stored: io.RawIOBase, block_bytes: int) -> _Codec:
    import lzma

    return _members(stored, lzma.LZMADecompressor, block_bytes), lzma.LZMAError


def _bzip2(stored: io.RawIOBase, block_bytes: int) -> _Codec:
    import bz2

    return _members(stored, bz2.BZ2Decompressor, block_bytes), OSError


_CODECS = {"gzip": _gzip, "deflate": _deflate, "zstd": _zstd, "xz": _xz, "bzip2": _bzip2}
