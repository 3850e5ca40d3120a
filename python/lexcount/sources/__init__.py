"""Discovery, decompression and formats: from paths and objects to batches of UTF-8."""

from lexcount.sources.discovery import Source, Sources, expand
from lexcount.sources.formats import FORMATS
from lexcount.sources.options import ReadOptions
from lexcount.sources.planning import Plan, plan, plan_texts, sharing_field, split

__all__ = [
    "FORMATS",
    "Plan",
    "ReadOptions",
    "Source",
    "Sources",
    "expand",
    "plan",
    "plan_texts",
    "sharing_field",
    "split",
]
