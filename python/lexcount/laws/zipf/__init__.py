"""Zipf's law: the count of a type falls as a power of its rank."""

from lexcount.laws.zipf.analysis import LAW, zipf
from lexcount.laws.zipf.result import Zipf
from lexcount.laws.zipf.tail import zipf_tail

__all__ = ["LAW", "Zipf", "zipf", "zipf_tail"]
