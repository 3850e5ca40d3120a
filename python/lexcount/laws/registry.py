"""The laws that a full analysis runs, in the order of the report."""

from __future__ import annotations

from collections.abc import Iterable

from lexcount.errors import UsageError
from lexcount.laws.correlation import LAW as CORRELATION
from lexcount.laws.diversity import LAW as DIVERSITY
from lexcount.laws.entropy import LAW as ENTROPY
from lexcount.laws.heaps import LAW as HEAPS
from lexcount.laws.information import LAW as INFORMATION
from lexcount.laws.law import Law
from lexcount.laws.menzerath import LAW as MENZERATH
from lexcount.laws.network import LAW as NETWORK
from lexcount.laws.recurrence import LAW as RECURRENCE
from lexcount.laws.taylor import LAW as TAYLOR
from lexcount.laws.zipf import LAW as ZIPF

LAWS = [
    ZIPF,
    HEAPS,
    MENZERATH,
    RECURRENCE,
    CORRELATION,
    ENTROPY,
    INFORMATION,
    TAYLOR,
    NETWORK,
    DIVERSITY,
]


def choose_laws(only: str | Iterable[str] | None, ngram: int = 1) -> list[Law]:
    """All laws, or those named in a list or a string such as "zipf,heaps"."""
    if only is None:
        return LAWS if ngram == 1 else [ZIPF, HEAPS, DIVERSITY]  # the others rest on neighbours
    names = {n.strip().lower() for n in (only.split(",") if isinstance(only, str) else only)} - {""}
    known = [law.name for law in LAWS]
    if not names or names - set(known):
        problem = f"unknown law {min(names - set(known))!r}" if names else "no law is named"
        raise UsageError(f"{problem}; choose from {', '.join(known)}")
    return [law for law in LAWS if law.name in names]
