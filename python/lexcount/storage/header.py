"""What a saved file says of itself, in its Parquet metadata. See docs/formats.md."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import partial
from typing import Any

import numpy as np

from lexcount import __version__
from lexcount.data.counts import LONGEST_NGRAM, Pruned, TokenizerInfo
from lexcount.data.group_columns import GroupTotals
from lexcount.data.notes import Notes
from lexcount.data.table import Ints
from lexcount.errors import InputError
from lexcount.storage.stacked import StackedCounts

FORMAT_VERSION = 2  # only of n-grams and of pruned counts, which version 1 would misread
_TALLY = re.compile(r"(.+): (\d[\d,]*)", re.DOTALL)
_UNITS = ("words", "characters", "model", "ids")


def encode_header(stack: StackedCounts) -> bytes:
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "written_by": __version__}
    header |= {"tokenizer": asdict(stack.tokenizer), "notes": stack.notes.sentences()}
    if stack.tokenizer.ngram == 1 and not stack.pruned:
        header["format_version"] = 1
        del header["tokenizer"]["ngram"]
    header["reading"] = asdict(stack.notes)
    totals = stack.totals
    if stack.pruned:
        header |= {
            "min_count": min(own.min_count for own in stack.pruned),
            "top": stack.pruned[0].top,
        }
        header["left_out"] = [[own.counts, own.types] for own in stack.pruned]
        totals = totals._replace(types=totals.types + _missing_rows(stack.pruned))
    columns = {name: column.tolist() for name, column in totals._asdict().items()}
    if stack.grouped:
        header["groups"] = {"group": stack.labels} | columns
    else:
        header |= {name: column[0] for name, column in columns.items()}
    written = _as_json(header)  # once, since a million groups take half a second
    return _object(written | {"checksum": str(_checksum(written))}).encode()


def _as_json(header: dict[str, Any]) -> dict[str, str]:
    """The checksum sorts keys. It does not cover the notes, which keep their order."""
    dumps = partial(json.dumps, default=int)
    return {key: dumps(value, sort_keys=key != "reading") for key, value in header.items()}


def _object(written: dict[str, str]) -> str:
    return "{" + ", ".join(f'"{key}": {value}' for key, value in written.items()) + "}"


def _checksum(written: dict[str, str]) -> int:
    """Parquet's checksums cover its pages and not its metadata, where the totals are."""
    keys = ["tokenizer", "groups", *GroupTotals._fields]
    keys += [key for key in ("min_count", "top", "left_out") if key in written]
    return zlib.crc32(_object({key: written.get(key, "null") for key in sorted(keys)}).encode())


def decode_header(encoded: bytes, name: str) -> StackedCounts:
    """A stack without rows. Raises ValueError, KeyError or TypeError if it is malformed."""
    header = json.loads(encoded)
    if (version := header["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"{name}: these counts are in format version {version}, written by a newer lexcount; "
            f"this one reads up to version {FORMAT_VERSION}, so upgrade it"
        )
    saved = {"unknown_id": None, "ngram": 1} | header[
        "tokenizer"
    ]  # release 0.1 did not record them
    tokenizer = TokenizerInfo(*(saved[field.name] for field in fields(TokenizerInfo)))
    if "groups" in header:
        labels, *numbers = (header["groups"][name] for name in ("group", *GroupTotals._fields))
        if set(map(type, labels)) - {str} or len(set(labels)) < len(labels):
            raise ValueError("its groups are not distinct names")
    else:
        labels, numbers = [None], [[header[name]] for name in GroupTotals._fields]
    if not all(_are_totals(column, len(labels)) for column in numbers):
        raise ValueError("a total is not a whole number")
    texts = (tokenizer.name, tokenizer.identity, tokenizer.path)
    if not (
        tokenizer.unit in _UNITS
        and all(isinstance(text, str) for text in texts)
        and isinstance(tokenizer.vocabulary_size, int | None)
        and isinstance(tokenizer.unknown_id, int | None)
        and tokenizer.ngram in range(1, LONGEST_NGRAM + 1)
    ):
        raise ValueError("its tokenizer is unknown")
    if header.get("checksum") not in (None, _checksum(_as_json(header))):  # release 0.1 wrote none
        raise ValueError("its totals do not match their checksum")
    totals = GroupTotals(*np.array(numbers, np.int64))
    pruned = _pruned(header) if "left_out" in header else None
    if pruned:
        if len(pruned) != len(labels):
            raise ValueError("some group's missing rows are not listed")
        totals = totals._replace(types=totals.types - _missing_rows(pruned))
    return StackedCounts(tokenizer, [*labels], totals, _notes(header), [], pruned=pruned)


def _are_totals(column: list[Any], n_groups: int) -> bool:
    if len(column) != n_groups or set(map(type, column)) - {int}:
        return False
    return bool(0 <= min(column, default=0) <= max(column, default=0) < 1 << 63)


def _missing_rows(pruned: Sequence[Pruned]) -> Ints:
    return np.array([sum(own.types) for own in pruned], np.int64)


def _pruned(header: dict[str, Any]) -> list[Pruned]:
    rule = Pruned(int(header["min_count"]), None if header["top"] is None else int(header["top"]))
    return [rule.lacking(*np.array(own, np.int64)) for own in header["left_out"]]


def _notes(header: dict[str, Any]) -> Notes:
    if reading := header.get("reading"):
        lists = "remarks", "skipped", "damaged"
        remarks, skipped, damaged = (tuple(map(str, reading[name])) for name in lists)
        tallies, formats = (
            {k: int(n) for k, n in dict(reading[name]).items()} for name in ("tallies", "formats")
        )
        return Notes(remarks, skipped, tallies, formats, damaged)
    # Release 0.1 stored only the sentences.
    matches = {note: _TALLY.fullmatch(note) for note in map(str, header["notes"])}
    tallies = {match[1]: int(match[2].replace(",", "")) for match in matches.values() if match}
    return Notes(tuple(note for note, match in matches.items() if not match), (), tallies)
