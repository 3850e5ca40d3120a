"""What a saved file says of itself, in its Parquet metadata. See docs/formats.md."""

import json
from dataclasses import asdict, fields
from typing import Any

from lexcount import __version__
from lexcount.data.counts import TokenizerInfo
from lexcount.errors import InputError
from lexcount.storage.stack import Stack, Totals

FORMAT_VERSION = 1
_UNITS = ("words", "characters", "model", "ids")


def encode_header(stack: Stack) -> bytes:
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "written_by": __version__}
    header |= {"tokenizer": asdict(stack.tokenizer), "notes": stack.notes}
    columns = {name: [row[i] for row in stack.totals] for i, name in enumerate(Totals._fields)}
    if stack.grouped:
        header["groups"] = columns
    else:
        header |= {name: columns[name][0] for name in Totals._fields[1:]}
    return json.dumps(header, default=int).encode()


def decode_header(encoded: bytes, name: str) -> Stack:
    """A stack without rows. Raises ValueError, KeyError or TypeError if it is malformed."""
    header = json.loads(encoded)
    if (version := header["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"{name}: these counts are in format version {version}, written by a newer lexcount; "
            f"this one reads up to version {FORMAT_VERSION}, so upgrade it"
        )
    tokenizer = TokenizerInfo(*(header["tokenizer"][field.name] for field in fields(TokenizerInfo)))
    if "groups" in header:
        labels, *numbers = (header["groups"][name] for name in Totals._fields)
        if not all(type(label) is str for label in labels) or len(set(labels)) < len(labels):
            raise ValueError("its groups are not distinct names")
    else:
        labels, numbers = [None], [[header[name]] for name in Totals._fields[1:]]
    if not all(type(n) is int and 0 <= n < 1 << 63 for column in numbers for n in column):
        raise ValueError("a total is not a whole number")
    texts = (tokenizer.name, tokenizer.identity, tokenizer.path)
    if not (
        tokenizer.unit in _UNITS
        and all(isinstance(text, str) for text in texts)
        and isinstance(tokenizer.vocabulary_size, int | None)
    ):
        raise ValueError("its tokenizer is unknown")
    totals = [Totals(*row) for row in zip(labels, *numbers, strict=True)]
    return Stack(tokenizer, totals, tuple(map(str, header["notes"])), [])
