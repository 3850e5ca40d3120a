"""One llama.cpp context, which takes a batch of texts forward a token at a time."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lexcount import _core
from lexcount.errors import LexcountError
from lexcount.generation.llama import runtime
from lexcount.generation.llama.model import LanguageModel
from lexcount.parallel import run_together

Logits = NDArray[np.float32]

MOST_SEQUENCES = 256  # llama.cpp's limit
CACHE_STEP = 256  # llama.cpp pads each sequence's cache to this
_TRIAL_TEXTS = 20  # llama.cpp has kernels for sixteen texts, for four and for one
_TRIAL_TOLERANCE = 0.05  # a mean error, as a share of the logits' spread
_BELOW_BLAS = 31  # a BLAS build hands larger products to BLAS, which rounds in its own way


class Stopped(Exception):
    """A decoder was told to stop."""


def cache_length(n_tokens: int) -> int:
    return -(-n_tokens // CACHE_STEP) * CACHE_STEP


def _as_bytes(buffer: Any) -> Any:
    return ctypes.cast(buffer, ctypes.POINTER(ctypes.c_uint8))


def open_context(
    model: LanguageModel,
    handle: int,
    batch: int,
    n_tokens: int,
    threads: int = 1,
    hook: _core.Hook | None = None,
) -> int:
    """A llama.cpp context with a cache for each text. The caller frees it."""
    llama = runtime.llama()
    options = llama.llama_context_default_params()
    options.n_ctx = batch * cache_length(n_tokens)
    options.n_seq_max = options.n_outputs_max = batch
    options.n_batch = options.n_ubatch = MOST_SEQUENCES
    options.n_threads = options.n_threads_batch = threads
    options.kv_unified = False
    if model.reproducible:
        # llama.cpp's flash attention splits its sums by batch size and thread count, so it is on
        # only where ours takes its place.
        options.flash_attn_type = (
            llama.LLAMA_FLASH_ATTN_TYPE_ENABLED
            if model.kernels.attends
            else llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        )
        if runtime.devices("blas"):
            options.n_ubatch = _BELOW_BLAS
    if hook:
        visit, options.cb_eval_user_data = hook.callback()
        options.cb_eval = llama.ggml_backend_sched_eval_callback(visit)
    context: int = llama.llama_init_from_model(handle, options)
    if not context:
        raise LexcountError(
            f"cannot make room for {batch} texts of {n_tokens:,} tokens: {runtime.take_error()}"
        )
    return context


def check_kernels(model: LanguageModel, batch: int, threads: int) -> str | None:
    """Try our kernels on the whole model, in a batch of up to `batch`.

    If they fail, the model goes on with llama.cpp alone, and the result says so for the user.
    """

    def trial(texts: range, own_kernels: bool = True) -> Logits:
        """The logits after two tokens of the last of these numbered texts."""
        with Decoder(model, len(texts), 2, threads, own_kernels=own_kernels) as decoder:
            decoder.start([[(1000 + text) % model.n_vocabulary] for text in texts])
            if decoder.hook and decoder.hook.declined_attention:
                raise RuntimeError("this model's attention is of a kind that they do not know")
            tokens = [(1100 + text) % model.n_vocabulary for text in texts]
            return np.array(decoder.step(tokens)[-1])

    def check() -> None:
        # A fault spoils every text. Rounding, which a deep model magnifies, spoils only some.
        for text in range(_TRIAL_TEXTS):
            alone = range(text, text + 1)
            theirs, ours = trial(alone, own_kernels=False), trial(alone)
            if not np.isfinite(theirs).all():
                return  # the weights are damaged, which the first draw reports
            if np.abs(ours - theirs).mean() <= _TRIAL_TOLERANCE * theirs.std():
                break
        else:
            raise RuntimeError("its logits and theirs differ")
        if not np.array_equal(
            trial(range(alone.stop - min(batch, _TRIAL_TEXTS), alone.stop)), ours
        ):
            raise RuntimeError("this model's logits depend on the batch all the same")

    if not model.reproducible:
        return None
    try:
        # Not in this thread, whose idle OpenMP team would stay and slow the workers' teams.
        run_together(lambda: None, check, 1, lambda: None, patience=None)
    except RuntimeError as error:
        model.reproducible = False
        return (
            f"This build of llama.cpp cannot use lexcount's kernels, as {error}. Going on with "
            "llama.cpp alone, so texts depend on their batch."
        )
    return None


class Decoder:
    """Room for `batch` texts of `n_tokens`, prompts included. Use it in a `with` block.

    Logits are a view that the next call overwrites.
    """

    def __init__(
        self,
        model: LanguageModel,
        batch: int,
        n_tokens: int,
        threads: int = 1,
        stop: threading.Event | None = None,
        *,
        own_kernels: bool = True,
    ):
        self._llama = llama = runtime.llama()
        self._model, self._stop = model, stop
        hooked = model.reproducible and own_kernels
        self.hook = _core.Hook(runtime.ggml_address, model.kernels) if hooked else None
        self._context = open_context(model, model.handle, batch, n_tokens, threads, self.hook)
        self._cache = llama.llama_get_memory(self._context)
        self._batch = llama.llama_batch_init(MOST_SEQUENCES, 0, 1)
        self._tokens, self._positions, self._wanted = (
            np.ctypeslib.as_array(pointer, (MOST_SEQUENCES,))
            for pointer in (self._batch.token, self._batch.pos, self._batch.logits)
        )
        np.ctypeslib.as_array(self._batch.n_seq_id, (MOST_SEQUENCES,))[:] = 1
        self._lengths = np.zeros(0, np.int32)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._llama.llama_batch_free(self._batch)
        self._llama.llama_free(self._context)

    def start(self, prompts: Sequence[Sequence[int]]) -> Logits:
        """Drop the texts so far and begin one from each prompt. Equal prompts are read once."""
        self._llama.llama_memory_clear(self._cache, False)
        if all(len(prompt) == 1 for prompt in prompts):
            self._lengths = np.zeros(len(prompts), np.int32)
            self._assign(range(len(prompts)))
            return self.step([token for (token,) in prompts])
        logits = np.empty((len(prompts), self._model.n_vocabulary), np.float32)
        readers: dict[tuple[int, ...], int] = {}
        for sequence, prompt in enumerate(prompts):
            reader = readers.setdefault(tuple(prompt), sequence)
            if reader == sequence:
                logits[sequence] = self._read(sequence, prompt, 0)
            else:
                logits[sequence] = logits[reader]
                self._llama.llama_memory_seq_cp(self._cache, reader, sequence, -1, -1)
        self._lengths = np.array([len(prompt) for prompt in prompts], np.int32)
        self._assign(range(len(prompts)))
        return logits

    def step(self, tokens: Sequence[int]) -> Logits:
        """Add a token to each text, and return the logits of their next ones."""
        return self._step(tokens, wanted=True)

    def catch_up(self, continuations: Sequence[Sequence[int]]) -> None:
        """Add tokens that were drawn before to the first texts, which come longest first.

        In the reproducible mode the cache gets the very bits that steps would have given it.
        """
        if self._model.recurrent and self._model.reproducible:
            # For several tokens of a text, llama.cpp may compute a state in another way.
            for column in zip_longest(*continuations):
                self._step([token for token in column if token is not None], wanted=False)
            return
        for sequence, tokens in enumerate(continuations):
            if tokens:
                self._read(sequence, tokens, self._lengths[sequence])
                self._lengths[sequence] += len(tokens)
        self._assign(range(len(self._lengths)))

    def drop(self, sequence: int) -> None:
        """End a text. The last one takes its place, since a gap would split the batch."""
        last = len(self._lengths) - 1
        if sequence != last:
            self._llama.llama_memory_seq_cp(self._cache, last, sequence, -1, -1)
        self._llama.llama_memory_seq_rm(self._cache, last, -1, -1)
        self._lengths[sequence] = self._lengths[last]
        self._lengths = self._lengths[:last]

    def snapshot(self) -> bytes:
        """The first text's cache."""
        state = ctypes.create_string_buffer(self._llama.llama_state_seq_get_size(self._context, 0))
        self._llama.llama_state_seq_get_data(self._context, _as_bytes(state), len(state), 0)
        return state.raw

    def restore(self, snapshot: bytes, n_texts: int) -> None:
        """Drop the texts so far and begin `n_texts` where the snapshot's text stood."""
        llama = self._llama
        llama.llama_memory_clear(self._cache, False)
        if not llama.llama_state_seq_set_data(self._context, _as_bytes(snapshot), len(snapshot), 0):
            raise LexcountError(f"llama.cpp failed to restore a text: {runtime.take_error()}")
        for sequence in range(1, n_texts):
            llama.llama_memory_seq_cp(self._cache, 0, sequence, -1, -1)
        self._lengths = np.full(
            n_texts, llama.llama_memory_seq_pos_max(self._cache, 0) + 1, np.int32
        )
        self._assign(range(n_texts))

    def _assign(self, sequences: Sequence[int]) -> None:
        for slot, sequence in enumerate(sequences):
            self._batch.seq_id[slot][0] = sequence

    def _step(self, tokens: Sequence[int], *, wanted: bool) -> Logits:
        n = len(tokens)
        self._tokens[:n], self._positions[:n] = tokens, self._lengths[:n]
        self._wanted[:n], self._wanted[n - 1] = wanted, True
        self._lengths[:n] += 1
        return self._decode(n, n if wanted else 1)

    def _read(self, sequence: int, tokens: Sequence[int], first: int) -> Any:
        self._assign([sequence] * min(len(tokens), MOST_SEQUENCES))
        for start in range(0, len(tokens), MOST_SEQUENCES):
            part = tokens[start : start + MOST_SEQUENCES]
            n = len(part)
            self._tokens[:n], self._positions[:n] = part, first + start + np.arange(n)
            self._wanted[:n] = np.arange(n) == n - 1
            logits = self._decode(n, 1)
        return logits[0]

    def _decode(self, n_tokens: int, n_outputs: int) -> Logits:
        if self._stop and self._stop.is_set():
            raise Stopped
        self._batch.n_tokens = n_tokens
        if self._llama.llama_decode(self._context, self._batch):
            raise LexcountError(f"llama.cpp failed to decode: {runtime.take_error()}")
        logits = self._llama.llama_get_logits(self._context)
        return np.ctypeslib.as_array(logits, (n_outputs, self._model.n_vocabulary))
