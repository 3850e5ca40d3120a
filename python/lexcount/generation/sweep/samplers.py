"""A text's sampler: lexcount's draw, behind llama.cpp's own penalties and newer filters."""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Sequence

from lexcount import _core
from lexcount.generation.llama import runtime
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.protocol import DRY_BREAKERS, PENALTIES, Protocol, Sampling

_USUAL = Protocol(length=1000)
# Each model's DRY samplers before any token. llama.cpp reads the whole vocabulary to make one.
_fresh_dry: weakref.WeakKeyDictionary[LanguageModel, dict[tuple[float, ...], int]]
_fresh_dry = weakref.WeakKeyDictionary()


def make_sampler(
    sampling: Sampling,
    seed: int,
    banned: Sequence[int] = (),
    prompt: Sequence[int] = (),
    protocol: Protocol = _USUAL,
    model: LanguageModel | None = None,
) -> _core.Sampler:
    """Only DRY needs the `model`."""
    llama, active = runtime.llama(), sampling.active
    penalties, window = [], 0
    if active.keys() & PENALTIES:
        # llama.cpp allocates a whole window at once.
        window = min(protocol.repeat_window, len(prompt) + protocol.length)
        sizes = sampling.repeat_penalty, sampling.frequency_penalty, sampling.presence_penalty
        n_vocabulary = model.n_vocabulary if model else 0
        penalties.append(llama.llama_sampler_init_penalties(n_vocabulary, window, *sizes))
    if sampling.dry:
        assert model
        penalties.append(_dry(model, sampling.dry, protocol))
        window = max(window, protocol.dry_window)

    own, filters = (sampling.top_k, sampling.top_p, sampling.min_p), _core.LlamaFilters()
    if active.keys() & {"top_n_sigma", "typical", "xtc"}:
        # These stand between the three filters that we have, so llama.cpp runs them all.
        own, filters = (0, 1.0, 0.0), _filters(sampling, protocol.xtc_threshold)
    return _core.Sampler(
        sampling.temperature,
        *own,
        sampling.xtc,
        window,
        _chain(penalties),
        filters,
        seed,
        banned,
        prompt,
    )


def _filters(sampling: Sampling, xtc_threshold: float) -> _core.LlamaFilters:
    llama, active = runtime.llama(), sampling.active

    def steps(*axes: str) -> _core.LlamaSampler:
        makers = {
            "top_n_sigma": llama.llama_sampler_init_top_n_sigma,
            "top_k": llama.llama_sampler_init_top_k,
            "typical": lambda p: llama.llama_sampler_init_typical(p, 0),
            "top_p": lambda p: llama.llama_sampler_init_top_p(p, 0),
            "min_p": lambda p: llama.llama_sampler_init_min_p(p, 0),
            # Our own random numbers decide when it acts, since only they can be resumed.
            "xtc": lambda _: llama.llama_sampler_init_xtc(1, xtc_threshold, 0, 0),
        }
        return _chain([makers[axis](active[axis]) for axis in axes if axis in active])

    return _core.LlamaFilters(
        steps("top_n_sigma"),
        steps("top_k"),
        steps("typical"),
        steps("top_p", "min_p"),
        steps("xtc"),
    )


def _dry(model: LanguageModel, multiplier: float, protocol: Protocol) -> int:
    llama, made = runtime.llama(), _fresh_dry.setdefault(model, {})
    window = min(protocol.dry_window, model.context)
    settings = multiplier, protocol.dry_base, protocol.dry_allowed_length, window
    if settings not in made:
        breakers = (ctypes.c_char_p * len(DRY_BREAKERS))(*map(str.encode, DRY_BREAKERS))
        vocabulary = llama.llama_model_get_vocab(model.handle)
        made[settings] = fresh = llama.llama_sampler_init_dry(
            vocabulary, *settings, breakers, len(breakers)
        )
        weakref.finalize(model, llama.llama_sampler_free, fresh).atexit = False
    return llama.llama_sampler_clone(made[settings])  # type: ignore[no-any-return]


def _chain(steps: list[int]) -> _core.LlamaSampler:
    """It frees them."""
    if not steps:
        return _core.LlamaSampler()
    llama = runtime.llama()
    chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    for step in steps:
        llama.llama_sampler_chain_add(chain, step)
    return _core.LlamaSampler(*_functions(), ctypes.cast(chain, ctypes.c_void_p).value or 0)


@functools.cache
def _functions() -> tuple[int, int, int]:
    accept, apply, free = (
        runtime.ggml_address(f"llama_sampler_{name}") for name in ("accept", "apply", "free")
    )
    return accept, apply, free
