"""HTTP with one server: JSON both ways, streams of events, and a key that goes nowhere else."""

from __future__ import annotations

import json
import os
import re
import ssl
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit

from lexcount import __version__
from lexcount.errors import InputError, UsageError
from lexcount.printable import printable
from lexcount.sources.file import public_name

KEY_VARIABLE = "LEXCOUNT_API_KEY"
_MOST_BYTES = 64 << 20  # of one answer or event
_BUSY = (408, 425, 429, 502, 503, 504, 529)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")

Json = dict[str, Any]


class Refused(InputError):
    """The server will not take this request, now or later."""

    def __init__(self, message: str, status: int = 0):
        super().__init__(message)
        self.status = status


class Unavailable(InputError):
    """The server is away or busy, which is no fault of the request."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0):
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Failed(Unavailable):
    """The server took the request and failed, as it may every time."""


class Crowded(Failed):
    """The server dropped a text to make room for others."""


class Client:
    """`api` is the URL under which /models lies, and `root` that of the server's own routes."""

    def __init__(self, url: str, timeout: float):
        try:
            parts = urlsplit(url)
            valid = parts.hostname and parts.port != 0 and re.fullmatch(r"[!-~]+", url)
        except ValueError:
            valid = False
        # These messages do not repeat the URL, which may hold a secret.
        if re.search("[@?#]", url):
            raise UsageError(f"a server's URL takes no login or query; put a key in {KEY_VARIABLE}")
        if not valid:
            raise UsageError("a server's URL is written like http://localhost:8080")
        if parts.path.lower().endswith(".gguf"):
            raise UsageError("that URL is a file's: download it, or write hf:OWNER/REPO/FILE.gguf")
        path = re.sub(r"(/chat)?/completions?$|/models$", "", parts.path.rstrip("/"))
        path = path if re.search(r"/v\d", path) else f"{path}/v1"
        self.api = f"{parts.scheme}://{parts.netloc}{path}"
        self.root, self._timeout = self.api.removesuffix("/v1"), timeout

        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise UsageError(f"{KEY_VARIABLE} has a line break or a character that is not ASCII")
        local = bool(_LOOPBACK.fullmatch(parts.hostname or ""))
        self.key_is_exposed = bool(self._key) and parts.scheme == "http" and not local
        # No handler follows a redirect. A proxy sees into plain HTTP, so only a tunnel is used.
        self._opener = urllib.request.OpenerDirector()
        if parts.scheme == "http":
            self._opener.add_handler(urllib.request.HTTPHandler())
        else:
            self._opener.add_handler(
                urllib.request.HTTPSHandler(context=ssl.create_default_context())
            )
            if not local and (proxy := urllib.request.getproxies().get("https")):
                self._opener.add_handler(urllib.request.ProxyHandler({"https": proxy}))

    def ask(self, url: str, body: Json | None = None) -> Json:
        """GET, or with a body POST."""
        with self._open(url, body) as response:
            return self._parse(url, response.read(_MOST_BYTES))

    def events(self, url: str, body: Json) -> Iterator[Json | None]:
        """The objects of a stream, and None for its "[DONE]". A plain answer is one object."""
        with self._open(url, body) as response:
            if response.headers.get_content_type() != "text/event-stream":
                yield self._parse(url, response.read(_MOST_BYTES))
                return
            while (line := response.readline(_MOST_BYTES)).endswith(b"\n"):
                name, _, data = line.partition(b":")
                if name == b"data" and data.strip():
                    yield None if data.strip() == b"[DONE]" else self._parse(url, data)
                elif name == b"error":  # as older versions of llama-server write it
                    raise self._error(url, 500, data)

    def quote(self, text: object) -> str:
        """What the server said, fit to be shown: short, on one line, and without the key."""
        shown = str(text)
        if self._key:
            for spelling in (self._key, json.dumps(self._key)[1:-1], repr(self._key)[1:-1]):
                shown = shown.replace(spelling, "***")
            # Some servers show a key's ends, with stars between.
            shown = re.sub(r"[\w-]*\*{3,}[\w-]*", "***", shown)
        return f"“{printable(' '.join(shown.split())[:400])}”"

    @contextmanager
    def _open(self, url: str, body: Json | None) -> Iterator[HTTPResponse]:
        headers = {"Content-Type": "application/json", "User-Agent": f"lexcount/{__version__}"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, headers)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                if 300 <= response.status < 400:
                    place = self.quote(public_name(response.headers.get("Location", "")))
                    raise InputError(
                        f"{url} redirects to {place}, which a sweep does not follow; if you trust "
                        "that server, give its URL"
                    )
                if response.status != 200:
                    wait = response.headers.get("Retry-After", "")
                    seconds = float(wait) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait) else 0
                    raise self._error(url, response.status, response.read(1 << 20), seconds)
                yield response
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            reason = self.quote(getattr(cause, "strerror", None) or cause)
            problem = f"no answer from {self.root}: {reason}"
            untrusted = isinstance(cause, ssl.SSLCertVerificationError)
            raise (InputError if untrusted else Unavailable)(problem) from None

    def _parse(self, url: str, data: bytes) -> Json:
        try:
            answer = json.loads(data.decode(errors="replace"))
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            said = self.quote(data.decode(errors="replace"))
            raise Failed(f"{self.root} did not answer as an OpenAI-compatible server does: {said}")
        if error := answer.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise self._error(url, code if isinstance(code, int) and code >= 400 else 500, data)
        return answer

    def _error(self, url: str, status: int, data: bytes, retry_after: float = 0) -> InputError:
        if status in (401, 403):
            advice = "refused the key in" if self._key else "wants a key; put it in"
            return InputError(f"{self.root} {advice} {KEY_VARIABLE} (status {status})")
        said: Any = data.decode(errors="replace")
        with suppress(ValueError, RecursionError, AttributeError):
            said = json.loads(said)
            for field in ("error", "detail", "message"):
                said = said.get(field) or said
        message = f"{url} answered with status {status}: {self.quote(said)}"
        message += "; check the URL" * (status == 404)
        if status in _BUSY:
            return Unavailable(message, status, retry_after)
        if status < 500:
            return Refused(message, status)
        return (Crowded if "Context size has been exceeded" in message else Failed)(message, status)
