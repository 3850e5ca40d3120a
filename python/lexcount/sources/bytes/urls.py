"""URLs of any protocol. HTTP has a module of its own, and the rest is fsspec's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lexcount.errors import InputError
from lexcount.printable import printable
from lexcount.sources.file import (
    UnavailableError,
    is_web,
    one_line,
    public_name,
    without_query,
)

_VERSION_KEYS = ("etag", "last-modified", "last_modified", "mtime", "blob_id", "created")
_MAGIC = re.compile(r"[*?[]")


@contextmanager
def fetching(url: str) -> Iterator[None]:
    """Each protocol has errors of its own. They become one that names the URL, less its secrets."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
        if status := getattr(error.__cause__ or error, "status", None):
            reason = f"the server answered {status}"
        elif isinstance(cause, FileNotFoundError):
            reason = "not found"
        else:
            told = str(cause).replace(url, public_name(url)) or type(cause).__name__
            reason = one_line(" ".join(map(public_name, told.split())))
        name = printable(public_name(url))
        raise UnavailableError(f"{name}: cannot be fetched: {reason}") from None


def _locate(url: str) -> tuple[Any, str]:
    import fsspec

    filesystem, path = fsspec.url_to_fs(url)
    return filesystem, path


@contextmanager
def open_url(url: str) -> Iterator[Any]:
    opened: Any
    with fetching(url):
        if is_web(url):
            from lexcount.sources.bytes.web import Download

            opened = Download(url)
        else:
            filesystem, path = _locate(url)  # which closes its archive once it is let go
            opened = filesystem.open(path, "rb")
    with opened:
        yield opened


def version_of(url: str) -> list[str] | None:
    """What changes when the file does; None if its server tells nothing of the kind."""
    with fetching(url):
        if is_web(url):
            with open_url(url) as download:  # a signed URL is good for GET alone
                details = {"size": download.headers.get("Content-Length"), **download.headers}
        else:
            filesystem, path = _locate(url)
            filesystem.invalidate_cache(path)
            details = filesystem.info(path)
    details = {key.lower(): value for key, value in details.items()}
    marks = [str(details[key]) for key in _VERSION_KEYS if details.get(key)]
    return [str(details.get("size")), *marks] if marks else None


def list_urls(url: str) -> list[str] | None:
    """The files of a remote folder or glob; None if `url` names one file."""
    with fetching(url):
        if is_web(url):
            if "*" not in without_query(url).split("/", 3)[-1]:
                return None
            from lexcount.sources.bytes.web import glob

            return glob(url)
        filesystem, path = _locate(url)
        if filesystem.isfile(path):
            return None
        pattern = (
            path if _MAGIC.search(path) else f"{path.rstrip('/')}/**".removeprefix("/" * (not path))
        )
        base = _MAGIC.split(pattern)[0].rpartition("/")[0]
        found = filesystem.glob(pattern, detail=True)
    names = [
        name
        for name, details in found.items()
        if details["type"] == "file" and "/." not in f"/{name.removeprefix(base)}"
    ]
    # In a chain, such as zip://*.txt::a.zip, the names belong to the first link that has a path.
    chain = re.fullmatch(r"((?:\w+::)*)(\w+://)(?:(?!::).)*(::.+)?", url, re.S)
    if chain and (chain[1] or chain[3]):
        return [chain[1] + chain[2] + name + (chain[3] or "") for name in names]
    return [*map(filesystem.unstrip_protocol, names)]
