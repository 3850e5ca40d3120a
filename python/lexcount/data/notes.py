"""What reading skipped or changed. It is kept as data, and becomes sentences only when shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_MOST_LISTED = 100
UNLISTED = "more files skipped"
_SKIPPED_ROWS = "rows skipped ("  # how the tally of a row past a limit opens


@dataclass(frozen=True)
class Notes:
    remarks: tuple[str, ...] = ()  # each said once, however many shards say it
    skipped: tuple[str, ...] = ()  # files that were passed over, each as "name: reason"
    tallies: Mapping[str, int] = field(default_factory=dict)  # such as {"rows without text": 3}
    formats: Mapping[str, int] = field(default_factory=dict)  # files read, such as {"jsonl": 3}
    damaged: tuple[str, ...] = ()  # as `skipped`, but all are listed

    @classmethod
    def joined(cls, parts: Iterable[Notes]) -> Notes:
        """Of consecutive parts of the input. Past a hundred, skipped files and rows are tallied."""
        remarks: dict[str, None] = {}
        skipped: dict[str, None] = {}
        tallies: Counter[str] = Counter()
        formats: Counter[str] = Counter()
        damaged: dict[str, None] = {}
        for part in parts:
            formats.update(part.formats)
            damaged |= dict.fromkeys(part.damaged)
            remarks |= dict.fromkeys(part.remarks)
            skipped |= dict.fromkeys(part.skipped)
            tallies.update(part.tallies)
        tallies[UNLISTED] += max(len(skipped) - _MOST_LISTED, 0)
        for row in sorted(p for p in tallies if p.startswith(_SKIPPED_ROWS))[_MOST_LISTED:]:
            tallies["more rows skipped"] += tallies.pop(row)
        listed, counted = tuple(skipped)[:_MOST_LISTED], dict(sorted((+tallies).items()))
        return cls(tuple(remarks), listed, counted, dict(sorted(formats.items())), tuple(damaged))

    def sentences(self) -> tuple[str, ...]:
        tallies = (f"{phrase}: {n:,}" for phrase, n in sorted(self.tallies.items()) if n)
        skipped = (f"skipped {file}" for file in (*self.skipped, *self.damaged))
        damaged = [f"damaged files skipped: {len(self.damaged):,}"] if self.damaged else []
        return (*self.remarks, *skipped, *tallies, *damaged)
