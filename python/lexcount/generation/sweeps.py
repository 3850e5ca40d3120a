"""`sweep`: generate texts over a range of temperatures, into a folder that can be resumed."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lexcount.counting.budget import parse_size
from lexcount.errors import InputError, UsageError
from lexcount.generation import manifest as manifests
from lexcount.generation.files import read_book
from lexcount.generation.layout import Limits, room_for_texts
from lexcount.generation.model import Model
from lexcount.generation.model_files import locate
from lexcount.generation.outcome import Sweep, summarise
from lexcount.generation.pace import Progress
from lexcount.generation.prompts import Prompt, make_prompt, random_stretch
from lexcount.generation.protocol import Job, Protocol, whole_number
from lexcount.generation.running import Run
from lexcount.generation.sampling import Values, grid
from lexcount.generation.store import Store

MOST_TEXTS = 1_000_000
_LLAMA_3_VOCABULARY = 128_256


@dataclass(frozen=True)
class Preset:
    temperatures: str
    texts: int
    length: int
    large_llama_temperatures: str | None = None


PRESETS = {
    "quick": Preset("0.5:1.5:0.1", texts=6, length=1000),
    "paper": Preset("0.4:1.5:0.1", texts=50, length=24_000, large_llama_temperatures="0.4:2.5:0.1"),
}


def sweep(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    temperatures: Values | None = None,
    texts: int | None = None,
    length: int | None = None,
    seed: int = 0,
    preset: str = "quick",
    top_k: Values = 0,
    top_p: Values = 1.0,
    min_p: Values = 0.0,
    repeat_penalty: Values = 1.0,
    repeat_window: int = Protocol.repeat_window,
    prompt: str | os.PathLike[str] | None = None,
    prompt_tokens: int = 2000,
    encoding: str | None = None,
    chat: bool = False,
    allow_end: bool = False,
    search: bool = False,
    language: str = "en",
    threads: int | None = None,
    workers: int | None = None,
    batch: int | None = None,
    memory: int | str | None = None,
    gpu_layers: int | None = None,
    fast: bool = False,
    progress: Callable[[Progress], None] | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> Sweep:
    """Write `texts` texts of `length` tokens at each temperature into the folder `output`.

    Texts that are there already are kept, so the same call resumes or extends a sweep. Keywords
    mirror the options of `lexcount sweep`. `progress` is called a few times a second, and `say`
    with the device chosen and an early estimate of the time needed.
    """
    if preset not in PRESETS:
        raise UsageError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    usual = PRESETS[preset]
    filters = {"top_k": top_k, "top_p": top_p, "min_p": min_p, "repeat_penalty": repeat_penalty}
    cells = grid(
        temperature=usual.temperatures if temperatures is None else temperatures, **filters
    )
    texts = whole_number("texts", usual.texts if texts is None else texts)
    length = usual.length if length is None else length
    protocol = Protocol(length, seed, bool(chat), bool(allow_end), repeat_window, bool(fast))
    limits = Limits(threads, workers, batch, None if memory is None else parse_size(memory))
    whole_number("prompt_tokens", prompt_tokens)
    whole_number("gpu_layers", gpu_layers or 0, least=0, most=10_000)
    if texts * len(cells) > MOST_TEXTS:
        raise UsageError(f"a sweep may have at most {MOST_TEXTS:,} texts")
    if search:
        from lexcount.generation.searching import check_searchable, search_sweep

        check_searchable(cells, protocol, language)
    store = Store(output)
    store.check_writable()
    book = None if prompt is None else read_book(prompt, encoding)

    with Model(locate(model), gpu_layers, fast, limits.memory) as loaded:
        if temperatures is None and usual.large_llama_temperatures and _is_large_llama(loaded):
            cells = grid(temperature=usual.large_llama_temperatures, **filters)
        stretch = [] if book is None else random_stretch(loaded, book, prompt_tokens, protocol.seed)
        start = make_prompt(loaded, stretch, protocol.chat)
        _check_context(loaded, start, protocol.length)
        room_for_texts(loaded, len(start) + protocol.length, limits)
        book_name = None if prompt is None else Path(os.fspath(prompt).partition("?")[0]).name
        manifest = manifests.describe_sweep(loaded, protocol, start, book_name, cells)
        with store.locked():
            if old := store.manifest():
                manifest = manifests.extend(old, manifest, str(store.folder))
            facts = {"texts": texts, "search": bool(search)}
            run = Run(loaded, protocol, store, manifest, limits, facts, progress, say)
            if search:
                return summarise(run, search_sweep(run, cells, texts, language))
            # A text at every setting comes before a second at any, so a part is a whole curve.
            run.write([Job(cell, index) for index in range(texts) for cell in cells])
            return summarise(run, ())


def _is_large_llama(model: Model) -> bool:
    is_llama_3 = model.architecture == "llama" and model.n_vocabulary == _LLAMA_3_VOCABULARY
    return is_llama_3 and model.n_parameters > 2e9


def _check_context(model: Model, prompt: Prompt, length: int) -> None:
    if len(prompt) + length > model.context:
        raise InputError(
            f"{model.paths[0].name} was trained on a context of {model.context:,} tokens, and this "
            f"sweep needs {len(prompt):,} for the prompt and {length:,} for the text; "
            + (
                f"--length may be at most {model.context - len(prompt):,}"
                if len(prompt) < model.context
                else "lower --prompt-tokens"
            )
        )
