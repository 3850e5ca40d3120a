"""One run of a sweep: writing the texts that its folder lacks, and telling the user how it goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from lexcount.generation.llama.decoder import check_kernels
from lexcount.generation.llama.memory import Room
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep import manifest as manifests
from lexcount.generation.sweep.drafts import Drafts
from lexcount.generation.sweep.layout import Layout, Limits, choose_layout
from lexcount.generation.sweep.pace import Pace, doubling_depth, duration_text
from lexcount.generation.sweep.protocol import Protocol, TextKey
from lexcount.generation.sweep.store import GeneratedText, Manifest, SweepStore
from lexcount.generation.sweep.writer import Writer
from lexcount.parallel import report

_ESTIMATE_AFTER_SECONDS = 10
_LONG_SECONDS = 6 * 3600


class SweepRun:
    def __init__(
        self,
        model: LanguageModel,
        protocol: Protocol,
        store: SweepStore,
        manifest: Manifest,
        limits: Limits,
        room: Room,
        facts: dict[str, Any],
        say: Callable[[str], None],
    ):
        self.model, self._protocol, self.store = model, protocol, store
        self._manifest, self._limits, self._say = manifest, limits, say
        self._prompt = manifests.stored_prompt(manifest)
        self._room, self._facts, self._estimated = room, facts, False
        self.done = {record.key for record in store.records()}
        self._drafts = Drafts(store.folder, protocol.length, model.n_vocabulary)
        self._drafts.discard(self.done)
        self.written = 0
        self.pace: Pace | None = None

    def write(self, keys: Sequence[TextKey], later: int = 0) -> None:
        """Write those of `keys` that are missing. `later` texts will follow, in other calls."""
        if not (missing := [key for key in keys if key not in self.done]):
            return
        layout = choose_layout(self.model, self._room, len(missing), self._limits)
        pace = self.pace = self.pace or self._begin(layout, len(missing) + later)
        if saved := [length for length in map(self._drafts.length, missing) if length]:
            self._say(
                f"Resuming {_counted(len(saved), 'unfinished text')}, whose {sum(saved):,} tokens "
                "the model first reads again."
            )
        for length in saved:
            pace.leave_out(0, length)
        writer = Writer(self.model, self._protocol, self._prompt, self._drafts, self._keep, pace)
        writer.write(missing, layout, lambda: self._tick(pace))
        self.written += len(missing)

    def _begin(self, layout: Layout, n_texts: int) -> Pace:
        length, device = self._protocol.length, self.model.device
        if failure := check_kernels(self.model, layout.batch, layout.threads * layout.workers):
            self._say(failure)
        facts = self._facts | {"device": device, "reproducible": self.model.reproducible}
        self._manifest["runs"].append(manifests.describe_run(**facts, **asdict(layout)))
        self.store.save_manifest(self._manifest)
        kept = f" ({len(self.done):,} are stored already)" if self.done else ""
        self._say(
            f"Writing {_counted(n_texts, 'text')} of {length:,} tokens{kept} on the {device}: "
            f"{_counted(layout.workers, 'worker')} with {_counted(layout.threads, 'thread')} and "
            f"{_counted(layout.batch, 'text')} at a time."
        )
        depth = doubling_depth(self.model, self._room, layout.batch)
        return Pace(depth, n_texts, len(self._prompt), length)

    def _keep(self, texts: list[GeneratedText]) -> None:
        self.store.append(texts)
        self.done.update(keys := [text.key for text in texts])
        self._drafts.discard(keys)

    def _tick(self, pace: Pace) -> None:
        report(progress := pace.progress())
        left = progress.seconds_left
        if not self._estimated and left and pace.seconds >= _ESTIMATE_AFTER_SECONDS:
            self._estimated = True
            self._say(estimate_text(pace.tokens / pace.seconds, left))


def estimate_text(tokens_per_second: float, seconds_left: float) -> str:
    left = duration_text(seconds_left)
    text = f"{tokens_per_second:,.1f} tokens a second so far; about {left} left."
    if seconds_left < _LONG_SECONDS:
        return text
    return (
        f"{text} That is a long run: fewer or shorter texts, or a search, would cut it. "
        "After Ctrl-C the same command resumes it."
    )


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
