"""Compiled vocabularies kept on disk, so that only a tokenizer's first use parses it."""

import json
import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lexcount import __version__, _core
from lexcount.data.table import Strings
from lexcount.errors import LexcountError
from lexcount.machine import cache_folder, return_freed_memory
from lexcount.output import replacing
from lexcount.tokenizers.bpe import CompiledBpe
from lexcount.tokenizers.library import Compiled, LibraryTokenizer, Loaded
from lexcount.tokenizers.subwords import CompiledSubwords

_KINDS: dict[str, type[Compiled]] = {
    kind.__name__: kind for kind in (CompiledBpe, CompiledSubwords)
}


def cached(
    source: Path, read: Callable[[], Loaded], part: str = "", beside: Iterable[Path] = ()
) -> Loaded:
    """`read()`, or its result from a time when the file, and those beside it, were as they are now.

    `part` says which vocabulary is meant, where the file defines several.
    """
    if not source.is_file():  # a pipe gives other content each time
        return read()
    source = source.resolve()
    stamp: list[object] = [part, __version__, os.stat(_core.__file__).st_mtime_ns]
    for file in source, *filter(Path.is_file, beside):
        status = file.stat()
        stamp += [str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    name = zlib.crc32(os.fsencode(f"{source}\0{part}\0{_core.__file__}"))
    path = cache_folder() / "vocabularies" / f"{name:08x}.bin"
    with suppress(OSError, ValueError):
        return _read(path, stamp)
    loaded = read()
    if not isinstance(loaded, LibraryTokenizer):
        with suppress(OSError, LexcountError):  # a read-only home only makes every use the first
            _write(path, stamp, loaded)
    return_freed_memory()  # or it would count against a cap
    return loaded


def _write(path: Path, stamp: list[object], compiled: Compiled) -> None:
    fields, tables = compiled.stored()
    arrays: list[Any] = [compiled.spellings.offsets, compiled.spellings.data, *tables]
    sizes = [array.nbytes for array in arrays]
    header = json.dumps([stamp, type(compiled).__name__, fields, sizes]).encode()
    header += b" " * (-(len(header) + 1) % 8) + b"\n"  # the offsets that follow stay aligned
    body = b"".join([header, *(array.tobytes() for array in arrays)])
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(body + zlib.crc32(body).to_bytes(4))


def _read(path: Path, stamp: list[object]) -> Compiled:
    content = path.read_bytes()
    body = np.frombuffer(content, np.uint8)[:-4]
    if zlib.crc32(body.data) != int.from_bytes(content[-4:]):
        raise ValueError("damaged")
    start = content.index(b"\n") + 1
    written, kind, fields, sizes = json.loads(content[:start])
    if written != stamp:
        raise ValueError("out of date")
    offsets, data, *tables = np.split(body[start:], np.cumsum(sizes[:-1]))
    return _KINDS[kind].restored(fields, Strings(data, offsets.view(np.int64)), tables)
