"""URLs, through fsspec."""

import re
from typing import IO, Any

from lexcount.errors import InputError
from lexcount.printable import printable
from lexcount.sources.file import is_web, one_line, public_name, without_query

_PATIENCE_SECONDS = 120
_VERSION_KEYS = ("etag", "last-modified", "last_modified", "mtime", "blob_id", "created")
_MAGIC = re.compile(r"[*?[]")


def _locate(url: str) -> tuple[Any, str]:
    import fsspec

    if not is_web(url):
        filesystem, path = fsspec.url_to_fs(url)
        return filesystem, path
    from aiohttp import ClientTimeout

    # By default any download is cut off after five minutes, however well it is going.
    timeout = ClientTimeout(sock_connect=_PATIENCE_SECONDS, sock_read=_PATIENCE_SECONDS)
    settings = {"timeout": timeout, "trust_env": True}
    return fsspec.filesystem("http", client_kwargs=settings, encoded="%" in url), url


def open_url(url: str) -> IO[bytes]:
    filesystem, path = _locate(url)
    # One plain request, which any server can answer, rather than a request for each range.
    settings = {"block_size": 0, "size": -1} if is_web(url) else {}
    opened: IO[bytes] = filesystem.open(path, "rb", **settings)
    return opened


def version_of(url: str) -> list[str] | None:
    """What changes when the file does; None if its server tells nothing of the kind."""
    try:
        filesystem, path = _locate(url)
        filesystem.invalidate_cache(path)
        details = {key.lower(): value for key, value in filesystem.info(path).items()}
    except Exception as error:
        raise failure(url, error) from None
    marks = [str(details[key]) for key in _VERSION_KEYS if details.get(key)]
    return [str(details.get("size")), *marks] if marks else None


def list_urls(url: str) -> list[str] | None:
    """The files of a remote folder or glob; None if `url` names one file."""
    if is_web(url) and "*" not in without_query(url):
        return None
    try:
        filesystem, path = _locate(url)
        if not is_web(url) and filesystem.isfile(path):
            return None
        pattern = path if _MAGIC.search(path) else f"{path.rstrip('/')}/**"
        base = _MAGIC.split(pattern)[0].rpartition("/")[0]
        found = filesystem.glob(pattern, detail=True)
    except Exception as error:
        raise failure(url, error) from None
    return [
        name if is_web(url) else filesystem.unstrip_protocol(name)
        for name, details in found.items()
        if details["type"] == "file" and "/." not in name.removeprefix(base)
    ]


def failure(url: str, error: Exception) -> InputError:
    cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
    if status := getattr(error.__cause__ or error, "status", None):
        reason = f"the server answered {status}"
    elif isinstance(cause, FileNotFoundError):
        reason = "not found"
    else:
        reason = one_line(str(cause).replace(url, public_name(url)) or type(cause).__name__)
    return InputError(f"{printable(public_name(url))}: cannot be fetched: {reason}")
