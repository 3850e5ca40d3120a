"""Running all the laws, or some, on one text or on each of several."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from lexcount.data.counts import Counts, top_types, total_numbers, totals
from lexcount.laws.registry import Law, Study
from lexcount.result import Result, Section, attempt, hidden, plain

_TOP_TYPES = 10


@dataclass(frozen=True)
class Laws(Result):
    """Each law's result, or `Skipped`, as `laws.zipf` or `laws["zipf"]`."""

    results: dict[str, Result]
    seed: int
    seconds: float
    notes: tuple[str, ...]
    ordered_tokens: int | None  # how many tokens the laws of order read; None for saved counts
    counts: Counts = hidden()

    def __getitem__(self, law: str) -> Any:
        return self.results[law]

    def __getattr__(self, law: str) -> Any:
        if law in vars(self).get("results", ()):
            return self.results[law]
        raise AttributeError(f"these laws do not include {law!r}")

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts
        return {
            **totals(counts),
            "seconds": self.seconds,
            "top": top_types(counts, _TOP_TYPES),
            "tokenizer": counts.tokenizer.name,
            "ordered_tokens": self.ordered_tokens,
            "seed": self.seed,
            "notes": list(self.notes),
            **plain(self.results),
        }

    def section(self) -> Section:
        return Section(
            "The laws of language",
            numbers=total_numbers(self.counts),
            notes=self.notes,
            parts=[result.section() for result in self.results.values()],
        )


def run_laws(laws: Iterable[Law], study: Study, seconds_before: float = 0.0) -> Laws:
    """A law that the input cannot support is skipped with its reason, and the others still run."""
    started, counts, start = time.perf_counter(), study.counts, study.start
    results = {law.name: attempt(partial(law.measure, study), law.title) for law in laws}
    notes: Sequence[str] = counts.notes
    if start is not None and len(start) < counts.n_tokens:
        stretch = f"What needs order reads the first {len(start):,} tokens; the rest uses them all."
        notes = [*notes, stretch]
    seconds = seconds_before + time.perf_counter() - started
    ordered = None if start is None else len(start)
    return Laws(results, study.seed, seconds, tuple(notes), ordered, counts)
