"""The back end that runs a GGUF model in this process."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import check_kernels
from lexcount.generation.llama.memory import measure_room
from lexcount.generation.llama.model import LanguageModel, fingerprint, locate
from lexcount.generation.sweep.backend import Backend, Keep, Plan, Say, Start
from lexcount.generation.sweep.drafts import Drafts
from lexcount.generation.sweep.layout import Limits, choose_layout, largest_batch
from lexcount.generation.sweep.pace import Pace, doubling_depth
from lexcount.generation.sweep.protocol import TextKey
from lexcount.generation.sweep.writer import Writer
from lexcount.parallel import run_together
from lexcount.prose import counted


class LocalBackend(Backend):
    """`stack` frees the model."""

    def __init__(
        self,
        stack: ExitStack,
        model: str | os.PathLike[str],
        gpu_layers: int | None,
        fast: bool,
        limits: Limits,
        say: Say,
    ):
        paths, self._limits, self._say = locate(model), limits, say

        def load() -> None:
            self._model = stack.enter_context(LanguageModel(paths, gpu_layers, fast, limits.memory))

        def hash_files() -> None:
            self._sha256 = fingerprint(paths)

        # Each takes seconds for a large model, so they run side by side.
        run_together(load, hash_files, 1, lambda: None)
        self.vocabulary, self.device = self._model, self._model.device

    def describe_model(self) -> dict[str, Any]:
        model = self._model
        return {
            "file": model.paths[0].name,
            "sha256": self._sha256,
            "quantisation": model.quantisation,
            "architecture": model.architecture,
            "parameters": model.n_parameters,
            "context": model.context,
            "end_tokens": model.end_tokens,
        }

    def accept(self, plan: Plan) -> None:
        model, self._plan = self._model, plan
        plan.check_context(model.context, f"{model.paths[0].name} was trained on")
        most = largest_batch(model, plan.n_texts, self._limits)
        self._room = measure_room(model, plan.n_tokens, most, self._limits.memory)

    def begin(self, n_texts: int) -> Start:
        layout = self._layout = choose_layout(self._model, self._room, n_texts, self._limits)
        if failure := check_kernels(self._model, layout.batch, layout.threads * layout.workers):
            self._say(failure)
        return Start(
            f"{counted(layout.workers, 'worker')} with {counted(layout.threads, 'thread')} and "
            f"{counted(layout.batch, 'text')} at a time",
            doubling_depth(self._model, self._room, layout.batch),
        )

    def describe_run(self) -> dict[str, Any]:
        llama = runtime.llama()
        return {
            "reproducible": self._model.reproducible,
            **asdict(self._layout),
            "llama_cpp_python": llama.__version__,
            "llama_cpp": llama.llama_version().decode(),
            "build": llama.llama_print_system_info().decode().strip(" |"),
        }

    def write(
        self,
        keys: Sequence[TextKey],
        drafts: Drafts,
        keep: Keep,
        pace: Pace,
        tick: Callable[[], None],
    ) -> None:
        layout = choose_layout(self._model, self._room, len(keys), self._limits)
        Writer(self._model, self._plan, drafts, keep, pace).write(keys, layout, tick)
