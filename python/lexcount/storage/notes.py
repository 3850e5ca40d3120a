"""Notes on what reading skipped or changed. Those that count something add up across shards."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

_TALLY = re.compile(r"(.+): (\d[\d,]*)", re.DOTALL)


def tally_notes(tallies: Mapping[str, int]) -> tuple[str, ...]:
    return tuple(f"{phrase}: {number:,}" for phrase, number in sorted(tallies.items()) if number)


def merged_notes(parts: Iterable[Iterable[str]]) -> tuple[str, ...]:
    plain: dict[str, None] = {}
    tallies: Counter[str] = Counter()
    for note in (note for notes in parts for note in notes):
        if match := _TALLY.fullmatch(note):
            tallies[match[1]] += int(match[2].replace(",", ""))
        else:
            plain[note] = None
    return (*plain, *tally_notes(tallies))
