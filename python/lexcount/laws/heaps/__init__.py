"""Heaps' law: the vocabulary grows as a power of the length of the text."""

from lexcount.laws.heaps.analysis import LAW, heaps
from lexcount.laws.heaps.result import Heaps

__all__ = ["LAW", "Heaps", "heaps"]
