"""The members of zip and tar archives, as bytes. Nothing is unpacked to disk."""

import io
import os
import re
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple, Self, cast

from isal import isal_zlib

from lexcount.sources.bytes.compression import decompress
from lexcount.sources.bytes.stored import BlockReader
from lexcount.sources.file import File, one_line
from lexcount.sources.signatures import document_kind

# An archive may unpack to this many bytes, and this many times its own size besides.
FREE_BYTES = 256 << 20
MAX_EXPANSION = 200
MAX_NESTING = 3
MEMBER_BYTES = 2048  # what a member counts for beyond its size, since even an empty one takes time

_BLOCK_BYTES = 1 << 20
_AT_ONCE_BYTES = 1 << 13  # deflate packs 1,032 to one at best, so this is at most 8 MiB
_MAX_HEADER_BYTES = 1 << 20
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_END = struct.Struct("<4s6xH10x")
# The name, size and checksum of a regular file whose name has no prefix.
_PLAIN_HEADER = re.compile(rb"(?s)(.{100}).{24}([0-7]{11})[\0 ].{12}([0-7]{6})\0 0.{188}\0.{166}\Z")
_ZIP_METHODS = {0: None, 8: "deflate", 12: "bzip2", 14: "xz", 93: "zstd"}


class Member(NamedTuple):
    name: str
    size: int
    blocks: Callable[[], Iterator[bytes]] | None  # None for a link or a device


class Allowance:
    """What an archive and all that it holds may still unpack to."""

    def __init__(self, archive: File, stored_bytes: Callable[[], int], share: float = 1) -> None:
        self._archive, self._stored_bytes = archive, stored_bytes
        self._spent = -FREE_BYTES * share

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > 0 and self._spent > MAX_EXPANSION * self._stored_bytes():
            raise self._archive.error(
                f"it unpacks to more than the limit of {FREE_BYTES >> 20} "
                f"MiB plus {MAX_EXPANSION} times its size; if it is sound, unpack it and count that"
            )

    def metered(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.spend(len(block))
            yield block


def _relative(name: str) -> str:
    if name.startswith((".", "/")) or "\\" in name:  # some Windows tools write backslashes
        steps = name.replace("\\", "/").split("/")
        return "/".join(step for step in steps if step not in ("", ".", ".."))
    return name


class ZipEntry(NamedTuple):
    """What a zip's directory says of a member."""

    name: str
    offset: int
    packed: int
    size: int
    checksum: int
    method: int
    flags: int
    is_link: bool


@contextmanager
def open_zip(file: File) -> Iterator[IO[bytes]]:
    try:
        with open(file.path, "rb", buffering=1 << 17) as source:
            file.require_unchanged(os.fstat(source.fileno()))
            yield source
    except OSError as error:
        raise file.unreadable(error) from None


def zip_entries(source: IO[bytes], archive: File) -> list[ZipEntry]:
    """Sorted by path, as a folder is. Of two with one name the later counts, as on unpacking."""
    try:
        with zipfile.ZipFile(source) as directory:
            listed = directory.infolist()
            # zipfile does not notice when a damaged entry swallows the next.
            source.seek(-len(directory.comment) - _END.size, io.SEEK_END)
            signature, count = _END.unpack(source.read(_END.size))
            if signature == b"PK\x05\x06" and count not in (0xFFFF, len(listed) & 0xFFFF):
                raise ValueError("its directory lacks members")
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, struct.error) as error:
        raise archive.error(
            f"the zip archive is truncated or corrupt ({one_line(error)})"
        ) from None
    entries = {}
    for info in listed:
        if info.filename.endswith(("/", "\\")):
            continue
        name, is_link = info.filename, info.external_attr >> 28 == 0o12
        if not (info.flag_bits & 0x800 or name.isascii()):
            # Unix tools write UTF-8 without saying so, which zipfile takes for code page 437.
            name = name.encode("cp437", "replace").decode(errors="surrogateescape")
        name = _relative(name)
        sizes = info.header_offset, info.compress_size, info.file_size
        entries[name] = ZipEntry(
            name, *sizes, info.CRC, info.compress_type, info.flag_bits, is_link
        )
    if kind := document_kind(entries):
        raise archive.not_text(kind)
    if sum(entry.packed for entry in entries.values()) > source.seek(0, io.SEEK_END):
        raise archive.error("the zip archive is corrupt: its members overlap, as a zip bomb's do")
    return sorted(entries.values())


def zip_blocks(source: IO[bytes], entry: ZipEntry, archive: File) -> Iterator[bytes]:
    """zipfile inflates at a third of ISA-L's speed, and sets no bound on its other methods."""

    def refuse(problem: str) -> Exception:
        return archive.member(entry.name).error(problem)

    left, checksum = entry.size, 0
    for block in _unpacked(source, entry, refuse):
        if (left := left - len(block)) < 0:
            break
        checksum = isal_zlib.crc32(block, checksum)
        if left == 0 and checksum != entry.checksum:
            break
        yield block
    if left or checksum != entry.checksum:
        raise refuse("it is corrupt: its size or checksum is wrong")


def _unpacked(
    source: IO[bytes], entry: ZipEntry, refuse: Callable[[str], Exception]
) -> Iterator[bytes]:
    if entry.flags & 1 or entry.method not in _ZIP_METHODS:
        how = "encrypted" if entry.flags & 1 else f"packed by zip's method {entry.method}"
        raise refuse(f"it is {how}; unpack it with 7-Zip and count that")
    source.seek(min(max(entry.offset, 0), 1 << 40))
    header = source.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size)
    signature, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(header)
    if signature != b"PK\x03\x04":
        raise refuse("it is corrupt: its header is missing")
    source.seek(name_bytes + extra_bytes, io.SEEK_CUR)
    if entry.method == zipfile.ZIP_DEFLATED and entry.packed <= _AT_ONCE_BYTES:
        try:
            return iter([isal_zlib.decompress(source.read(entry.packed), -isal_zlib.MAX_WBITS)])
        except cast(type[Exception], isal_zlib.error) as error:
            raise refuse(f"the deflate data is corrupt ({one_line(error)})") from None
    packed = _slices(source, entry.packed)
    if (kind := _ZIP_METHODS[entry.method]) is None:
        return packed
    if kind == "xz":
        packed = _as_lzma_file(packed, entry)
    return decompress(kind, BlockReader(packed), refuse, _BLOCK_BYTES)


def _as_lzma_file(packed: Iterator[bytes], entry: ZipEntry) -> Iterator[bytes]:
    """Zip puts four bytes before LZMA's five of settings, and leaves out the size after them."""
    first, has_end_mark = next(packed, b""), entry.flags & 2
    yield first[4:9] + (b"\xff" * 8 if has_end_mark else entry.size.to_bytes(8, "little"))
    yield first[9:]
    yield from packed


def _slices(source: IO[bytes] | BlockReader, size: int) -> Iterator[bytes]:
    while size > 0 and (block := source.read(min(size, _BLOCK_BYTES))):
        size -= len(block)
        yield block


class _Tape(BlockReader):
    """Lets tarfile read headers from a stream, and shows where it stopped and why.

    tarfile ends quietly at a damaged header, and would read a long name of any size into memory.
    """

    def __init__(self, blocks: Iterator[bytes]) -> None:
        super().__init__(blocks)
        self.position = self.header_bytes = 0
        self.last = b""

    def take(self, size: int) -> bytes:
        if (end := self._used + size) <= len(self._block):  # as nearly always
            data, self._used = self._block[self._used : end], end
        else:
            data = super().read(size)
        self.position += len(data)
        if len(data) < size:
            raise EOFError
        return data

    def read(self, size: int = -1, /) -> bytes:
        self.header_bytes += size
        if size < 0 or self.header_bytes > _MAX_HEADER_BYTES:
            raise tarfile.ReadError(f"a header is longer than {_MAX_HEADER_BYTES >> 20} MiB")
        self.last = self.take(size)
        return self.last

    def tell(self) -> int:
        return self.position

    def seek(self, position: int, whence: int = 0, /) -> int:
        if position < self.position:
            raise tarfile.ReadError("a member's size is negative")
        if (used := self._used + position - self.position) <= len(self._block):  # as over padding
            self._used, self.position = used, position
        while self.position < position:
            self.take(min(position - self.position, _BLOCK_BYTES))
        return position


class _Header(tarfile.TarInfo):
    """Of an ordinary file's header, reads only what is needed here: a fourth of the work."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        plain = _PLAIN_HEADER.match(buf)
        if not plain or int(plain[3], 8) != sum(buf) - sum(buf[148:156]) + 8 * ord(" "):
            return super().frombuf(buf, encoding, errors)
        info = cls(plain[1].partition(b"\0")[0].decode(encoding, errors))
        info.size = int(plain[2], 8)
        return info


def tar_members(blocks: Iterator[bytes], archive: File) -> Iterator[Member]:
    """In the order stored. A member can be read only until the next is drawn."""
    tape = _Tape(blocks)

    def contents(size: int) -> Iterator[bytes]:
        for start in range(0, size, _BLOCK_BYTES):
            try:
                yield tape.take(min(size - start, _BLOCK_BYTES))
            except EOFError:
                raise archive.error("the tar archive is truncated") from None

    try:
        while True:
            tar = tarfile.TarFile(fileobj=tape, tarinfo=_Header, encoding="utf-8")
            while info := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                tape.header_bytes = 0
                if info.sparse is not None:
                    raise tarfile.ReadError("it holds a sparse file; unpack it and count that")
                if info.isreg():
                    yield Member(_relative(info.name), info.size, partial(contents, info.size))
                elif not info.isdir():
                    yield Member(_relative(info.name), info.size, None)
            if any(tape.last):
                raise tarfile.ReadError(f"no header at byte offset {tape.position - 512}")
            if not tape.skip_zeros():  # else archives were joined with cat
                return
    except EOFError:
        raise archive.error("the tar archive is truncated") from None
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        raise archive.error(f"the tar archive is corrupt ({one_line(error)})") from None
