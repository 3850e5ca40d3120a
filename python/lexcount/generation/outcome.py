"""What a run of `sweep` did."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lexcount.generation.running import Run
from lexcount.result import Number, Result, Section


@dataclass(frozen=True)
class Found:
    """Where a search found R to reach the human mean; None if it does nowhere in the range."""

    sampler: str
    temperature: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Sweep(Result):
    folder: Path
    device: str
    texts: int  # in the folder
    new_texts: int
    new_tokens: int
    seconds: float
    tokens_per_second: float | None
    found: Sequence[Found]

    def section(self) -> Section:
        numbers = [Number("texts stored", self.texts), Number("written now", self.new_texts)]
        if self.new_texts:
            numbers += [
                Number("tokens a second", self.tokens_per_second),
                Number("on", self.device),
            ]
        numbers += [
            Number(
                f"R is human at temperature ({found.sampler})",
                "none in this range" if found.temperature is None else found.temperature,
                found.interval,
                null="independent texts" if found.interval else "",
                format=".2f",
            )
            for found in self.found
        ]
        command = f"lexcount report {shlex.quote(str(self.folder))}"
        return Section("Sweep", verdict=f"To analyse it, run: {command}", numbers=numbers)


def summarise(run: Run, found: Sequence[Found]) -> Sweep:
    end = run.pace.progress() if run.pace else None
    return Sweep(
        folder=run.store.folder,
        device=run.model.device,
        texts=len(run.done),
        new_texts=run.written,
        new_tokens=end.tokens if end else 0,
        seconds=end.seconds if end else 0.0,
        tokens_per_second=end.tokens_per_second if end else None,
        found=tuple(found),
    )
