"""What a saved file says of itself, in its Parquet metadata. See docs/formats.md."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from lexcount import __version__
from lexcount.counts import TokenizerInfo
from lexcount.errors import InputError
from lexcount.groups import Labelled

KEY = b"lexcount"
FORMAT_VERSION = 1
_UNITS = ("words", "characters", "model", "ids")


class Totals(NamedTuple):
    group: str | None
    tokens: int
    types: int
    documents: int
    bytes: int
    file_bytes: int


class Header(NamedTuple):
    tokenizer: TokenizerInfo
    totals: list[Totals]
    notes: tuple[str, ...]


def encode_header(results: Labelled) -> bytes:
    sample = next(iter(results.values()))
    totals = [
        Totals(label, c.n_tokens, c.n_types, c.n_documents, c.n_bytes, c.n_file_bytes)._asdict()
        for label, c in results.items()
    ]
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "written_by": __version__}
    header |= {"tokenizer": asdict(sample.tokenizer), "notes": sample.notes}
    if None in results:
        header |= {name: value for name, value in totals[0].items() if name != "group"}
    else:
        header["groups"] = totals
    return json.dumps(header).encode()


def decode_header(encoded: bytes, name: str) -> Header:
    """Raises ValueError, KeyError or TypeError if it is malformed."""
    header = json.loads(encoded)
    if (version := header["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"{name}: these counts are in format version {version}, written by a newer lexcount; "
            f"this one reads up to version {FORMAT_VERSION}, so upgrade it"
        )
    tokenizer = TokenizerInfo(**header["tokenizer"])
    grouped = "groups" in header
    totals = [
        Totals(str(row["group"]) if grouped else None, *(row[n] for n in Totals._fields[1:]))
        for row in (header["groups"] if grouped else [header])
    ]
    if not all(type(n) is int and 0 <= n < 1 << 63 for row in totals for n in row[1:]):
        raise ValueError("a total is not a whole number")
    if len({row.group for row in totals}) < max(len(totals), 1):
        raise ValueError("its groups are not distinct")
    texts = (tokenizer.name, tokenizer.identity, tokenizer.path)
    if tokenizer.unit not in _UNITS or not all(isinstance(text, str) for text in texts):
        raise ValueError("its tokenizer is unknown")
    return Header(tokenizer, totals, tuple(map(str, header["notes"])))
