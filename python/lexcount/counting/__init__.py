"""Threads, the memory budget and merging: from batches to counts."""

from lexcount.counting.api import (
    count,
    count_and_read,
    count_ids,
    count_texts,
    load,
    merge,
    read,
    read_corpus,
    read_texts,
)

__all__ = [
    "count",
    "count_and_read",
    "count_ids",
    "count_texts",
    "load",
    "merge",
    "read",
    "read_corpus",
    "read_texts",
]
