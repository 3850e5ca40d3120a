"""HTTP: downloads that survive a busy server or a dropped connection, and globs over listings."""

import io
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from html.parser import HTMLParser
from time import sleep
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import aiohttp
import fsspec
from fsspec.asyn import sync
from isal.isal_zlib import crc32

from lexcount.sources.file import without_query

PAUSES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # seconds before each new attempt, until one gets further
_PATIENCE_SECONDS = 120
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_BLOCK_BYTES = 1 << 20
_MAX_LISTING_BYTES = 64 << 20
_MAX_DEPTH = 32

_hosts_that_answered: set[str] = set()


class ReplyError(Exception):
    """The server's reply is not the file."""


class _BusyError(ReplyError):
    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.seconds = min(int(retry_after), _PATIENCE_SECONDS) if retry_after.isdecimal() else 0


class Download(io.RawIOBase):
    """The body of a URL, byte for byte as the server sends it."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._filesystem = fsspec.filesystem(
            "http",
            encoded="%" in url,
            client_kwargs={
                # By default a download is cut off after five minutes, however well it is going.
                "timeout": aiohttp.ClientTimeout(
                    sock_connect=_PATIENCE_SECONDS, sock_read=_PATIENCE_SECONDS
                ),
                "trust_env": True,
                "requote_redirect_url": False,  # which would break a signature
                "auto_decompress": False,  # aiohttp does not check that the stream ended
            },
        )
        self._reply: Any = None
        self._position = self._checksum = 0
        self._size: int | None = None
        self.headers: Any = {}  # of the reply that began the file
        self.address = url  # after redirects
        self._attempt(0)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        return self.readall() if size < 0 else self._attempt(size)

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _hang_up(self) -> None:
        if self._reply is not None:
            self._filesystem.loop.call_soon_threadsafe(self._reply.close)
            self._reply = None

    def _attempt(self, size: int) -> bytes:
        pauses = iter(PAUSES)
        while True:
            try:
                data: bytes = sync(self._filesystem.loop, self._read, size)
                return data
            except Exception as error:
                self._hang_up()
                if not self._may_pass(error) or (pause := next(pauses, None)) is None:
                    raise
                sleep(max(pause, getattr(error, "seconds", 0)))

    def _may_pass(self, error: Exception) -> bool:
        if isinstance(error, aiohttp.ClientConnectorError):  # a mistyped host fails at once
            return urlsplit(self._url).netloc in _hosts_that_answered
        broken = aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, TimeoutError
        return isinstance(error, (_BusyError, *broken))

    async def _read(self, size: int) -> bytes:
        if self._reply is None:
            await self._connect()
        if not size:
            return b""
        data = await _arrived(self._reply.content, size)
        if not data and self._position < (self._size or 0):
            raise _BusyError("the reply was cut short")
        self._position += len(data)
        self._checksum = crc32(data, self._checksum)
        return data

    async def _connect(self) -> None:
        headers = {"Accept-Encoding": "identity"}
        if self._position and (version := _version(self.headers)):
            headers |= {"Range": f"bytes={self._position}-", "If-Range": version}
        session = await self._filesystem.set_session()
        address = self._filesystem.encode_url(self._url)
        self._reply = reply = await session.get(address, headers=headers)
        _hosts_that_answered.add(urlsplit(self._url).netloc)
        answer = f"the server answered {reply.status}"
        if reply.status in _PASSING_STATUSES:
            raise _BusyError(answer, reply.headers.get("Retry-After", ""))
        if reply.status == 206 and "Range" in headers:
            if _version(reply.headers) not in (None, headers["If-Range"]):
                raise ReplyError("the file changed while it was being read")
            span = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", reply.headers.get("Content-Range", ""))
            if not span or int(span[1]) != self._position:
                raise ReplyError("the server sent another part of the file than was asked for")
            self._size = self._size if span[2] == "*" else int(span[2])
        elif reply.status in (200, 203):
            await self._catch_up()
            self.headers, self.address = reply.headers, str(reply.url)
            self._size = reply.content_length
        elif reply.status == 404:
            raise ReplyError(f"not found ({answer})")
        else:
            raise ReplyError(answer + (", which is not the file" if reply.status < 400 else ""))

    async def _catch_up(self) -> None:
        """Where the server starts over, what it sends again must be what was read before."""
        left, checksum = self._position, 0
        while left and (data := await self._reply.content.read(min(left, _BLOCK_BYTES))):
            left, checksum = left - len(data), crc32(data, checksum)
        if left or checksum != self._checksum:
            raise ReplyError("the file changed while it was being read")


async def _arrived(body: aiohttp.StreamReader, size: int) -> bytes:
    """aiohttp reports a dropped connection at once, ahead of the bytes that came before it."""
    if (error := body.exception()) is None:
        return await body.read(size)
    body.set_exception(None)  # type: ignore[arg-type]
    data = body.read_nowait(size)
    body.set_exception(error)
    if not data:
        raise error
    return data


def _version(headers: Any) -> str | None:
    """What If-Range takes, which a weak ETag is not."""
    tag = headers.get("ETag", "")
    return None if tag.startswith("W/") else tag or headers.get("Last-Modified")


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self.targets += [value for name, value in attrs if name == "href" and value]


def _entries(folder: str, query: str) -> list[str]:
    """The names that a folder's page links to, as URLs spell them. A folder's ends in a slash."""
    with Download(folder + query) as download:
        if "html" not in download.headers.get("Content-Type", "html"):
            raise ReplyError("its folder has no page of links for a glob to match")
        page = io.BufferedReader(download).read(_MAX_LISTING_BYTES + 1)
    if len(page) > _MAX_LISTING_BYTES:
        raise ReplyError(f"its listing is longer than the limit of {_MAX_LISTING_BYTES >> 20} MiB")
    links = _Links()
    links.feed(page.decode(errors="replace"))
    here, names = urlsplit(download.address), {}
    for link in (urlsplit(urljoin(download.address, target)) for target in links.targets):
        parent, _, name = link.path.removesuffix("/").rpartition("/")
        inside = link.hostname == here.hostname and unquote(parent + "/") == unquote(here.path)
        if inside and name and not link.query and not unquote(name).startswith("."):
            names[unquote(name)] = name.replace(" ", "%20") + "/" * link.path.endswith("/")
    return [*names.values()]


def _matches(folder: str, steps: list[str], query: str, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        raise ReplyError(f"its folders nest deeper than the limit of {_MAX_DEPTH}")
    deep = steps[0] == "**"
    step, *rest = steps[deep:] or ["*"]
    for name in _entries(folder, query):
        matched = fnmatchcase(unquote(name.removesuffix("/")), unquote(step))
        if not name.endswith("/"):
            if matched and not rest:
                yield folder + name + query
            continue
        if matched and rest:
            yield from _matches(folder + name, rest, query, depth + 1)
        if deep:
            yield from _matches(folder + name, steps, query, depth + 1)


def glob(pattern: str) -> list[str]:
    """The files that a pattern matches in a server's pages of links."""
    path = without_query(pattern)
    folder = path[: path.rindex("/", 0, path.index("*")) + 1]
    steps = path.removeprefix(folder).split("/")
    return [*dict.fromkeys(_matches(folder, steps, pattern.removeprefix(path), 0))]
