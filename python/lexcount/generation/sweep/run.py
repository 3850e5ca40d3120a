"""One run of a sweep: writing the texts that its folder lacks, and telling the user how it goes."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import mean
from typing import Any

from lexcount import __version__
from lexcount.generation.sweep.backend import Backend, Plan, Say
from lexcount.generation.sweep.drafts import Drafts
from lexcount.generation.sweep.pace import Pace, duration_text
from lexcount.generation.sweep.protocol import TextKey
from lexcount.generation.sweep.store import GeneratedText, Manifest, SweepStore
from lexcount.parallel import report
from lexcount.prose import counted

_ESTIMATE_AFTER_SECONDS = 10
_LONG_SECONDS = 6 * 3600


class SweepRun:
    def __init__(
        self,
        backend: Backend,
        plan: Plan,
        store: SweepStore,
        manifest: Manifest,
        search: bool,
        say: Say,
    ):
        self.backend, self.plan, self.store = backend, plan, store
        self._manifest, self._say, self._estimated = manifest, say, False
        self._facts: dict[str, Any] = {
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "texts": plan.texts,
            "search": search,
            "device": backend.device,
            "lexcount": __version__,
        }
        self._recorded: dict[str, Any] | None = None
        self.done = {record.key for record in store.records()}
        self._drafts = Drafts(store.folder, plan.protocol.length, backend.vocabulary.n_vocabulary)
        self._drafts.discard(self.done)
        self.written = 0
        self.pace: Pace | None = None

    def write(self, keys: Sequence[TextKey], later: int = 0) -> None:
        """Write those of `keys` that are missing. `later` texts will follow, in other calls."""
        if not (missing := [key for key in keys if key not in self.done]):
            return
        pace = self.pace = self.pace or self._begin(len(missing), later)
        if saved := [length for length in map(self._drafts.length, missing) if length]:
            self._say(
                f"Resuming {counted(len(saved), 'unfinished text')}, whose {sum(saved):,} tokens "
                "the model first reads again."
            )
        for length in saved:
            pace.leave_out(0, length)
        try:
            self.backend.write(missing, self._drafts, self._keep, pace, lambda: self._tick(pace))
        except KeyboardInterrupt:
            kept = "Whole and unfinished" if self.backend.keeps_drafts else "Whole"
            self._say(f"{kept} texts are kept, and the same command resumes the sweep.")
            raise
        self.written += len(missing)

    def _begin(self, n_texts: int, later: int) -> Pace:
        start, length = self.backend.begin(n_texts), self.plan.protocol.length
        # Without drafts, the settings wait for a text: a request that is refused must fix nothing.
        if self.backend.keeps_drafts:
            self._record()
        kept = f" ({len(self.done):,} stored already)" if self.done else ""
        self._say(
            f"Writing {counted(n_texts + later, 'text')} of {counted(length, 'token')}{kept} "
            f"on the {self.backend.device}: {start.layout}."
        )
        prompt = round(mean(map(len, self.plan.prompts)))
        return Pace(start.doubling_depth, n_texts + later, prompt, length)

    def _record(self) -> None:
        if (run := self._facts | self.backend.describe_run()) != self._recorded:
            self.store.save_manifest(self._manifest | {"runs": [*self._manifest["runs"], run]})
            self._recorded = run

    def _keep(self, texts: list[GeneratedText]) -> None:
        if not self.backend.keeps_drafts:
            self._record()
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
