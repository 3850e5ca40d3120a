"""One run of a sweep: writing the texts that its folder lacks, and telling the user how it goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from lexcount.generation import manifest as manifests
from lexcount.generation.layout import Layout, Limits, choose_layout
from lexcount.generation.model import Model
from lexcount.generation.pace import Pace, Progress, doubling_depth, duration_text
from lexcount.generation.protocol import Job, Protocol
from lexcount.generation.records import Written
from lexcount.generation.store import Manifest, Store
from lexcount.generation.writer import Writer

_ESTIMATE_AFTER_SECONDS = 10
_LONG_SECONDS = 6 * 3600


class Run:
    def __init__(
        self,
        model: Model,
        protocol: Protocol,
        store: Store,
        manifest: Manifest,
        limits: Limits,
        facts: dict[str, Any],
        progress: Callable[[Progress], None] | None,
        say: Callable[[str], None],
    ):
        self.model, self._protocol, self.store = model, protocol, store
        self._manifest, self._limits, self._progress, self._say = manifest, limits, progress, say
        self._prompt = manifests.stored_prompt(manifest)
        self._facts, self._estimated = facts, False
        self.done = {record.job for record in store.records()}
        self.written = 0
        self.pace: Pace | None = None

    def write(self, jobs: Sequence[Job], later: int = 0) -> None:
        """Write those of `jobs` that are missing. `later` texts will follow, in other calls."""
        if not (missing := [job for job in jobs if job not in self.done]):
            return
        n_tokens = len(self._prompt) + self._protocol.length
        layout = choose_layout(self.model, len(missing), n_tokens, self._limits)
        pace = self.pace = self.pace or self._begin(layout, len(missing) + later)
        writer = Writer(self.model, self._protocol, self._prompt, self._keep, pace)
        writer.write(missing, layout, lambda: self._tick(pace.progress()))
        self.written += len(missing)

    def _begin(self, layout: Layout, n_texts: int) -> Pace:
        length, device = self._protocol.length, self.model.device
        self._manifest["runs"].append(
            manifests.describe_run(**self._facts, device=device, **asdict(layout))
        )
        self.store.save_manifest(self._manifest)
        kept = f" ({len(self.done):,} are stored already)" if self.done else ""
        self._say(
            f"Writing {_counted(n_texts, 'text')} of {length:,} tokens{kept} on the {device}: "
            f"{_counted(layout.workers, 'worker')} with {_counted(layout.threads, 'thread')} and "
            f"{_counted(layout.batch, 'text')} at a time."
        )
        return Pace(doubling_depth(self.model, layout.batch), n_texts, len(self._prompt), length)

    def _keep(self, texts: list[Written]) -> None:
        self.store.append(texts)
        self.done.update([text.job for text in texts])

    def _tick(self, progress: Progress) -> None:
        if self._progress:
            self._progress(progress)
        left = progress.seconds_left
        if not self._estimated and left and progress.seconds >= _ESTIMATE_AFTER_SECONDS:
            self._estimated = True
            self._say(estimate_text(progress.tokens_per_second, left))


def estimate_text(tokens_per_second: float, seconds_left: float) -> str:
    left = duration_text(seconds_left)
    text = f"{tokens_per_second:,.1f} tokens a second so far; about {left} left."
    if seconds_left < _LONG_SECONDS:
        return text
    return (
        f"{text} That is a long run: fewer --texts, a shorter --length or --search would cut it. "
        "After Ctrl-C the same command resumes it."
    )


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
