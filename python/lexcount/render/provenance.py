"""The command behind a page, as a colleague can paste it and without the user's secrets."""

import os
import shlex
from collections.abc import Sequence

from lexcount.sources.file import public_name

STARS = "***"


def command_line(arguments: Sequence[str]) -> str:
    return " ".join(["lexcount", *(_quoted(public_name(a, STARS)) for a in arguments)])


def _quoted(argument: str) -> str:
    if argument.isprintable():
        return shlex.quote(argument)
    plain = (
        chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}"
        for b in os.fsencode(argument)
    )
    return f"$'{''.join(plain)}'"
