"""Reading a book or a file of texts as UTF-8, compressed or not and whatever its BOM."""

import os
from collections.abc import Iterator

from lexcount.errors import InputError
from lexcount.sources.content import open_content
from lexcount.sources.file import File, is_url
from lexcount.sources.formats import FORMATS
from lexcount.sources.gutenberg import Stripper
from lexcount.sources.options import ReadOptions, codec_name


def _file(path: str | os.PathLike[str], encoding: str | None) -> File:
    name = os.fspath(path)
    if not is_url(name) and os.path.isdir(name := os.path.expanduser(name)):
        raise InputError(f"{name} is a folder; name a file")
    return File(name, None, ReadOptions(format="text"), codec_name(encoding or "utf-8"))


def read_book(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Its text, with LF line ends and without a Project Gutenberg header or licence."""
    file = _file(path, encoding)
    with open_content(file) as content:
        stripper = Stripper(content.tallies)
        data = b"".join(map(bytes, stripper.strip(content.utf8())))
    try:
        return data.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise file.undecodable("utf-8", stripper.original_offset(error.start)) from None


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[bytes]:
    with open_content(_file(path, encoding)) as content:
        if FORMATS[content.format].binary:
            raise content.file.error(f"is {content.format.title()}, not JSON Lines")
        pending: list[bytes] = []
        for block in content.utf8():
            *lines, rest = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
            for line in lines:
                yield b"".join([*pending, line])
                pending.clear()
            pending.append(rest)
        yield b"".join(pending)
