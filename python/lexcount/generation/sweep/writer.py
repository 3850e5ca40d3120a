"""Writing texts: workers that each take a batch from its prompts to its end."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lexcount import _core
from lexcount.errors import InputError
from lexcount.generation.llama.decoder import Decoder, Stopped
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.layout import Layout
from lexcount.generation.sweep.pace import Pace
from lexcount.generation.sweep.prompts import Prompt
from lexcount.generation.sweep.protocol import Protocol, Sampling, TextKey
from lexcount.generation.sweep.store import INFORMATION, GeneratedText
from lexcount.parallel import run_together

_TICK_SECONDS = 0.25


def make_sampler(
    sampling: Sampling,
    seed: int,
    banned: Sequence[int] = (),
    prompt: Sequence[int] = (),
    repeat_window: int = Protocol.repeat_window,
) -> _core.Sampler:
    filters = (sampling.top_k, sampling.top_p, sampling.min_p, sampling.repeat_penalty)
    return _core.Sampler(sampling.temperature, *filters, repeat_window, seed, banned, prompt)


@dataclass(frozen=True)
class Writer:
    """Workers are threads: they share the weights, and all the work is outside the GIL."""

    model: LanguageModel
    protocol: Protocol
    prompt: Prompt
    keep: Callable[[list[GeneratedText]], None]  # called by workers as soon as texts are whole
    pace: Pace

    def write(self, keys: Sequence[TextKey], layout: Layout, tick: Callable[[], None]) -> None:
        """Write them all, calling `tick` now and then in this thread."""
        batches = deque(keys[i : i + layout.batch] for i in range(0, len(keys), layout.batch))
        stop, working = threading.Event(), threading.Semaphore(0)
        n_workers = min(layout.workers, len(batches))

        def work() -> None:
            try:
                self._work(batches, layout, stop)
            finally:
                working.release()

        def watch() -> None:
            for _ in range(n_workers):
                while not working.acquire(timeout=_TICK_SECONDS):
                    tick()
            tick()

        # The model is freed next, so no worker may outlive this call.
        run_together(watch, work, n_workers, stop.set, patience=None)

    def _work(
        self, batches: deque[Sequence[TextKey]], layout: Layout, stop: threading.Event
    ) -> None:
        n_tokens = len(self.prompt) + self.protocol.length
        with (
            suppress(Stopped),
            Decoder(self.model, layout.batch, n_tokens, layout.threads, stop) as decoder,
        ):
            while True:
                try:
                    batch = batches.popleft()
                except IndexError:
                    return
                self._write_batch(decoder, batch)

    def _write_batch(self, decoder: Decoder, batch: Sequence[TextKey]) -> None:
        protocol, ends = self.protocol, self.model.end_tokens
        banned = [] if protocol.allow_end else ends
        texts = []
        for key in batch:
            seed = key.seed(protocol.seed)
            prompt = self.prompt.ids(self.model, seed)
            sampler = make_sampler(key.sampling, seed, banned, prompt, protocol.repeat_window)
            texts.append((key, prompt, sampler))
        logits = decoder.start([prompt for _, prompt, _ in texts])
        for position in range(protocol.length):
            try:
                tokens = _core.draw_each([sampler for *_, sampler in texts], logits)
            except ValueError as error:
                raise InputError(f"{self.model.paths[0]} is damaged: {error}") from None
            self.pace.advance(len(texts), position)
            if position == protocol.length - 1:
                break
            for slot in reversed([i for i, token in enumerate(tokens) if token in ends]):
                self.keep([self._finish(*texts[slot])])
                self.pace.end_early(position + 1)
                decoder.drop(slot)
                texts[slot], tokens[slot] = texts[-1], tokens[-1]
                del texts[-1], tokens[-1]
            if not texts:
                return
            logits = decoder.step(tokens)
        self.keep([self._finish(*text) for text in texts])

    def _finish(self, key: TextKey, prompt: list[int], sampler: _core.Sampler) -> GeneratedText:
        ids, spell = sampler.drawn(), self.model.spell
        means = (total / len(ids) for total in sampler.information())
        information = dict(zip(INFORMATION, means, strict=True))
        seed = key.seed(self.protocol.seed)
        return GeneratedText(key, seed, prompt, spell(prompt), ids, spell(ids), information)
