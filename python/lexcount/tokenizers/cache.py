"""Compiled vocabularies kept on disk, so that only a tokenizer's first use parses it."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lexcount import __version__, _core
from lexcount.data.table import Strings
from lexcount.errors import LexcountError
from lexcount.machine import cache_folder
from lexcount.output import replacing
from lexcount.tokenizers.bpe import CompiledBpe
from lexcount.tokenizers.library import LibraryTokenizer
from lexcount.tokenizers.rules import SplitRule


def cached(
    source: Path, read: Callable[[], CompiledBpe | LibraryTokenizer], part: str = ""
) -> CompiledBpe | LibraryTokenizer:
    """`read()`, or its result from a time when the file was as it is now.

    `part` says which vocabulary is meant, where the file defines several.
    """
    if not source.is_file():  # a pipe gives other content each time
        return read()
    source = source.resolve()
    status, build = source.stat(), os.stat(_core.__file__)
    stamp = [str(source), part, status.st_size, status.st_mtime_ns, status.st_ctime_ns, __version__]
    stamp.append(build.st_mtime_ns)
    name = zlib.crc32(os.fsencode(f"{source}\0{part}\0{_core.__file__}"))
    path = cache_folder() / "vocabularies" / f"{name:08x}.bin"
    with suppress(OSError, ValueError):
        return _read(path, stamp)
    compiled = read()
    if isinstance(compiled, CompiledBpe):
        with suppress(OSError, LexcountError):  # a read-only home only makes every use the first
            _write(path, stamp, compiled)
    return compiled


def _write(path: Path, stamp: list[object], compiled: CompiledBpe) -> None:
    data, offsets = compiled.spellings
    fields: list[object] = [stamp, compiled.identity, compiled.rule, compiled.added, compiled.whole]
    fields += [offsets.nbytes, len(data)]
    header = json.dumps(fields).encode()
    header += b" " * (-(len(header) + 1) % 8) + b"\n"  # the offsets that follow stay aligned
    body = b"".join([header, offsets.tobytes(), data.tobytes(), compiled.image.tobytes()])
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(body + zlib.crc32(body).to_bytes(4))


def _read(path: Path, stamp: list[object]) -> CompiledBpe:
    content = path.read_bytes()
    body = np.frombuffer(content, np.uint8)[:-4]
    if zlib.crc32(body.data) != int.from_bytes(content[-4:]):
        raise ValueError("damaged")
    start = content.index(b"\n") + 1
    written, identity, rule, added, whole, offset_bytes, data_bytes = json.loads(content[:start])
    if written != stamp:
        raise ValueError("out of date")
    offsets, data, image = np.split(body[start:], [offset_bytes, offset_bytes + data_bytes])
    literals = [(text, token) for text, token in added]
    return CompiledBpe(
        identity, SplitRule(*rule), literals, whole, Strings(data, offsets.view(np.int64)), image
    )
