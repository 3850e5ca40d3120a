"""Zipf's law: the count of a type falls as a power of its rank."""

from lexcount.laws.zipf.analysis import LAW, zipf, zipf_tail
from lexcount.laws.zipf.fits import PowerFit
from lexcount.laws.zipf.result import Zipf

__all__ = ["LAW", "PowerFit", "Zipf", "zipf", "zipf_tail"]
