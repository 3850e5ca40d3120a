"""The memory that a sweep may use."""

from lexcount.machine import available_memory

USABLE_SHARE = 0.8  # the rest is for the system, Python and error in our sums


def usable_memory(limit: int | None) -> float:
    return USABLE_SHARE * available_memory() if limit is None else limit


def size_text(n_bytes: float) -> str:
    return f"{n_bytes / 2**30:,.1f} GiB" if n_bytes >= 2**30 else f"{n_bytes / 2**20:,.0f} MiB"
