"""Vocabularies that write each byte as a printable character, as GPT-2's files do."""

from collections.abc import Collection, Iterable

import numpy as np

from lexcount.data.table import Ints

_HIDDEN = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_TO_BYTES = {byte: 0xFFFD for byte in _HIDDEN} | {256 + i: byte for i, byte in enumerate(_HIDDEN)}


def to_bytes(token: str) -> bytes:
    """Empty if no bytes are written so."""
    try:
        return token.translate(_TO_BYTES).encode("latin-1")
    except UnicodeEncodeError:
        return b""


def merge_ids(merges: Iterable[Iterable[str]], ids: dict[str, int]) -> Ints | None:
    """Pairs of ids, end to end. None unless every merge makes one token of two."""
    try:
        triples = [(ids[left], ids[right], ids[left + right]) for left, right in merges]
    except (KeyError, ValueError):
        return None
    return np.array(triples, np.int64).reshape(-1, 3)[:, :2].ravel()


def may_cover(first: Collection[str], second: Collection[str]) -> bool:
    """Whether one of `second` can begin inside one of `first`, or where that begins."""
    others = set(second)
    openings = {token[:end] for token in others for end in range(1, len(token))}
    lengths = set(map(len, others))
    return any(
        (start and token[start:] in openings)
        or any(token[start : start + length] in others for length in lengths)
        for token in first
        for start in range(len(token))
    )
