"""Writing texts: workers that each take a batch from its prompts to its end."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lexcount import _core
from lexcount.errors import InputError
from lexcount.generation.decoder import Decoder, Stopped
from lexcount.generation.layout import Layout
from lexcount.generation.model import Model
from lexcount.generation.pace import Pace
from lexcount.generation.prompts import Prompt
from lexcount.generation.protocol import Job, Protocol
from lexcount.generation.records import INFORMATION, Written
from lexcount.generation.sampling import Sampling
from lexcount.generation.workers import run_together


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

    model: Model
    protocol: Protocol
    prompt: Prompt
    keep: Callable[[list[Written]], None]  # called by workers as soon as texts are whole
    pace: Pace

    def write(self, jobs: Sequence[Job], layout: Layout, tick: Callable[[], None]) -> None:
        """Write them all, calling `tick` now and then in this thread."""
        batches = deque(jobs[i : i + layout.batch] for i in range(0, len(jobs), layout.batch))
        stop = threading.Event()
        work = partial(self._work, batches, layout, stop)
        run_together([work] * min(layout.workers, len(batches)), stop, tick)

    def _work(self, batches: deque[Sequence[Job]], layout: Layout, stop: threading.Event) -> None:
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

    def _write_batch(self, decoder: Decoder, batch: Sequence[Job]) -> None:
        protocol, ends = self.protocol, self.model.end_tokens
        banned = [] if protocol.allow_end else ends
        texts = []
        for job in batch:
            seed = job.seed(protocol.seed)
            prompt = self.prompt.ids(self.model, seed)
            sampler = make_sampler(job.sampling, seed, banned, prompt, protocol.repeat_window)
            texts.append((job, prompt, sampler))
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

    def _finish(self, job: Job, prompt: list[int], sampler: _core.Sampler) -> Written:
        ids, spell = sampler.drawn(), self.model.spell
        means = (total / len(ids) for total in sampler.information())
        information = dict(zip(INFORMATION, means, strict=True))
        seed = job.seed(self.protocol.seed)
        return Written(job, seed, prompt, spell(prompt), ids, spell(ids), information)
