"""Tokens a second, and a time left that allows for late tokens costing more than early ones."""

from __future__ import annotations

import threading
import time

from lexcount.generation.llama.memory import Room
from lexcount.generation.llama.model import LanguageModel
from lexcount.parallel import Progress

# On a CPU, the arithmetic for one weight takes about as long as reading this many bytes of cache.
_BYTES_PER_WEIGHT = 0.2


class Pace:
    """Counts work in early tokens: one at depth d costs 1 + d / `doubling_depth`."""

    def __init__(self, doubling_depth: float, n_texts: int, prompt: int, length: int):
        self._doubling_depth, self._prompt = doubling_depth, prompt
        self._total, self._total_work = n_texts * length, n_texts * self._work(0, length)
        self.tokens, self._done = 0, 0.0
        self._lock, self._start = threading.Lock(), time.monotonic()
        self._first_step: tuple[float, float] | None = None

    def _work(self, start: float, stop: float) -> float:
        return (stop - start) * (1 + (self._prompt + (start + stop) / 2) / self._doubling_depth)

    def advance(self, n_texts: int, position: float) -> None:
        with self._lock:
            self.tokens += n_texts
            self._done += n_texts * self._work(position, position + 1)
            # The rate is taken from here, or reading prompts and drafts would count against it.
            if position and not self._first_step:
                self._first_step = (time.monotonic(), self._done)

    def leave_out(self, start: int, stop: int) -> None:
        """These tokens of one text need no drawing: it has them already, or has ended."""
        with self._lock:
            self._total -= stop - start
            self._total_work -= self._work(start, stop)

    def take_back(self, n_tokens: int) -> None:
        """A text has lost its first tokens, and begins again. The time that they took is spent."""
        with self._lock:
            self.tokens -= n_tokens
            self._total_work += self._work(0, n_tokens)

    def progress(self) -> Progress:
        now, left = time.monotonic(), None
        if self._first_step and self._done > self._first_step[1]:
            since, before = self._first_step
            left = max(0.0, self._total_work - self._done) * (now - since) / (self._done - before)
        return Progress("Generating", self.tokens, self._total, "tokens", left)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start


def doubling_depth(model: LanguageModel, room: Room, batch: int) -> float:
    """The depth at which reading a text's cache takes as long as the rest of a token."""
    arithmetic = 0 if model.gpus else _BYTES_PER_WEIGHT * model.n_parameters
    return max(arithmetic, model.file_bytes / batch) / max(1, room.cache_bytes_per_token)


def duration_text(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} seconds"
