"""Writing texts: workers that each take a batch from its prompts to its end."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from lexcount import _core
from lexcount.errors import InputError
from lexcount.generation.llama.decoder import Decoder, Logits, Stopped
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.backend import Keep, Plan
from lexcount.generation.sweep.drafts import Draft, Drafts
from lexcount.generation.sweep.layout import Layout
from lexcount.generation.sweep.pace import Pace
from lexcount.generation.sweep.protocol import TextKey
from lexcount.generation.sweep.samplers import make_sampler
from lexcount.generation.sweep.store import INFORMATION, GeneratedText
from lexcount.parallel import run_together

_TICK_SECONDS = 0.25
_SAVE_SECONDS = 30


class _OpenText(NamedTuple):
    key: TextKey
    prompt: list[int]
    sampler: _core.Sampler
    saved: list[int]  # the tokens that an earlier run drew


@dataclass(frozen=True)
class Writer:
    """Workers are threads: they share the weights, and all the work is outside the GIL."""

    model: LanguageModel
    plan: Plan
    drafts: Drafts
    keep: Keep  # called by workers as soon as texts are whole
    pace: Pace

    def write(self, keys: Sequence[TextKey], layout: Layout, tick: Callable[[], None]) -> None:
        """Write them all, calling `tick` now and then in this thread."""
        # Texts of like length share a batch, which then shrinks from its end.
        keys = sorted(keys, key=lambda key: -self.drafts.length(key))
        batches = deque(keys[i : i + layout.batch] for i in range(0, len(keys), layout.batch))
        stop, ended = threading.Event(), threading.Semaphore(0)
        n_workers = min(layout.workers, len(batches))

        def work() -> None:
            try:
                self._work(batches, layout, stop)
            finally:
                ended.release()

        def watch() -> None:
            for _ in range(n_workers):
                while not ended.acquire(timeout=_TICK_SECONDS):
                    tick()
            tick()

        # The model is freed next, so no worker may outlive this call.
        run_together(watch, work, n_workers, stop.set, patience=None)

    def _work(self, batches: deque[list[TextKey]], layout: Layout, stop: threading.Event) -> None:
        n_tokens = self.plan.n_tokens
        with (
            suppress(Stopped),
            Decoder(self.model, layout.batch, n_tokens, layout.threads, stop) as decoder,
        ):
            while True:
                try:
                    keys = batches.popleft()
                except IndexError:
                    return
                texts = list(map(self._open, keys))
                try:
                    self._write_batch(decoder, texts, layout.threads)
                except Stopped:
                    self._save(texts)
                    raise

    def _open(self, key: TextKey) -> _OpenText:
        model, protocol, seed = self.model, self.plan.protocol, self.plan.seed(key)
        prompt = self.plan.prompts[key.prompt_index].ids(model, seed)
        banned = model.suppressed_tokens + ([] if protocol.allow_end else model.end_tokens)
        sampler = make_sampler(key.sampling, seed, banned, prompt, protocol, model)
        if draft := self.drafts.get(key):
            sampler.resume(draft.ids, draft.information)
        return _OpenText(key, prompt, sampler, draft.ids if draft else [])

    def _write_batch(self, decoder: Decoder, texts: list[_OpenText], threads: int) -> None:
        """`texts` come longest first, and each leaves the list when it is whole."""

        def draw(some: list[_OpenText], logits: Logits) -> list[int]:
            try:
                return _core.draw_each([text.sampler for text in some], logits, threads)
            except ValueError as error:
                raise InputError(f"{self.model.paths[0]} is damaged: {error}") from None

        length, ends = self.plan.protocol.length, set(self.model.end_tokens)
        logits = decoder.start([text.prompt for text in texts])
        saved = [text.saved for text in texts if text.saved]
        tokens = [ids[-1] for ids in saved] + draw(texts[len(saved) :], logits[len(saved) :])
        self.pace.advance(len(texts) - len(saved), 0)
        decoder.catch_up([ids[:-1] for ids in saved])
        sizes, due = [len(text.saved) or 1 for text in texts], time.monotonic() + _SAVE_SECONDS
        while True:
            whole = [i for i, size in enumerate(sizes) if size == length or tokens[i] in ends]
            if whole:
                self.keep([self._finish(texts[slot]) for slot in whole])
            for slot in reversed(whole):
                self.pace.leave_out(sizes[slot], length)
                decoder.drop(slot)
                texts[slot], tokens[slot], sizes[slot] = texts[-1], tokens[-1], sizes[-1]
                del texts[-1], tokens[-1], sizes[-1]
            if not texts:
                return
            if time.monotonic() >= due:
                self._save(texts)
                due = time.monotonic() + _SAVE_SECONDS
            tokens = draw(texts, decoder.step(tokens))
            self.pace.advance(len(texts), sum(sizes) / len(sizes))
            sizes = [size + 1 for size in sizes]

    def _save(self, texts: list[_OpenText]) -> None:
        drafts = [Draft(t.key, t.sampler.drawn(), t.sampler.information()) for t in texts]
        self.drafts.save([draft for draft in drafts if draft.ids])

    def _finish(self, text: _OpenText) -> GeneratedText:
        ids, spell = text.sampler.drawn(), self.model.spell
        means = (total / len(ids) for total in text.sampler.information())
        information = dict(zip(INFORMATION, means, strict=True))
        key, prompt = text.key, text.prompt
        seed, given = self.plan.seed(key), self.plan.prompts[key.prompt_index].as_given()
        return GeneratedText(key, seed, prompt, spell(prompt), ids, spell(ids), information, given)
