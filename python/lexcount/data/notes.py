"""What reading skipped or changed. It is kept as data, and becomes sentences only when shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_MOST_LISTED = 100
_UNLISTED = "more files skipped"


@dataclass(frozen=True)
class Notes:
    remarks: tuple[str, ...] = ()  # each said once, however many shards say it
    skipped: tuple[str, ...] = ()  # files that were passed over, each as "name: reason"
    tallies: Mapping[str, int] = field(default_factory=dict)  # such as {"rows without text": 3}

    @classmethod
    def joined(cls, parts: Iterable[Notes]) -> Notes:
        """Of consecutive parts of the input. Past a hundred, skipped files are tallied."""
        remarks: dict[str, None] = {}
        skipped: dict[str, None] = {}
        tallies: Counter[str] = Counter()
        for part in parts:
            remarks |= dict.fromkeys(part.remarks)
            skipped |= dict.fromkeys(part.skipped)
            tallies.update(part.tallies)
        tallies[_UNLISTED] += max(len(skipped) - _MOST_LISTED, 0)
        return cls(tuple(remarks), tuple(skipped)[:_MOST_LISTED], dict(sorted((+tallies).items())))

    def sentences(self) -> tuple[str, ...]:
        tallies = (f"{phrase}: {n:,}" for phrase, n in sorted(self.tallies.items()) if n)
        return (*self.remarks, *(f"skipped {file}" for file in self.skipped), *tallies)
