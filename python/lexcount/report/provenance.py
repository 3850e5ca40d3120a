"""The command behind a page, as a colleague can paste it and without the user's secrets."""

import os
import re
import shlex
from collections.abc import Sequence

# A password may hold "/" or "@", so all up to the last "@" goes, unless it is plainly in the
# path, as the revision is in hf://datasets/name@main.
_LOGIN = re.compile(r"(?:[^/]*:.*|[^/]*)@", re.S)
_QUERY = re.compile(r"[?#;]")


def without_secrets(argument: str) -> str:
    """`argument` with the login and the query of any URL in it replaced by stars."""
    return "::".join(map(_masked, re.split(r"::(?=\w+://)", argument)))


def _masked(link: str) -> str:
    scheme, separator, rest = link.partition("://")
    login, query = _LOGIN.match(rest), _QUERY.search(rest)
    address = rest[login.end() if login else 0 : query.start() if query else None]
    return scheme + separator + ("***@" if login else "") + address + ("?***" if query else "")


def command_line(arguments: Sequence[str]) -> str:
    return " ".join(["lexcount", *(_quoted(without_secrets(a)) for a in arguments)])


def _quoted(argument: str) -> str:
    if argument.isprintable():
        return shlex.quote(argument)
    plain = (
        chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}"
        for b in os.fsencode(argument)
    )
    return f"$'{''.join(plain)}'"
