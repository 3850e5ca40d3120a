"""`sweep`: generate texts over a range of temperatures, into a folder that can be resumed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lexcount.counting.budget import parse_size
from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.files import read_book
from lexcount.generation.llama.memory import measure_room
from lexcount.generation.llama.model import LanguageModel, fingerprint, locate
from lexcount.generation.sweep import manifest as manifests
from lexcount.generation.sweep.drafts import DRAFTS
from lexcount.generation.sweep.layout import Limits, largest_batch
from lexcount.generation.sweep.prompts import Prompt, make_prompt, random_stretch
from lexcount.generation.sweep.protocol import Protocol, TextKey, Values, grid, whole_number
from lexcount.generation.sweep.run import SweepRun
from lexcount.generation.sweep.store import Manifest, SweepStore
from lexcount.parallel import Listener, current_listener, listening, run_together
from lexcount.result import Number, Result, Section

if TYPE_CHECKING:
    from lexcount.generation.sweep.search import SearchOutcome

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


@dataclass(frozen=True)
class Sweep(Result):
    """What a run of `sweep` did."""

    folder: Path
    device: str
    texts: int  # in the folder
    new_texts: int
    new_tokens: int
    seconds: float
    tokens_per_second: float | None
    found: Sequence[SearchOutcome]

    def section(self) -> Section:
        numbers = [Number("texts stored", self.texts), Number("written now", self.new_texts)]
        if self.new_texts:
            numbers += [
                Number("tokens a second", self.tokens_per_second),
                Number("on", self.device),
            ]
        numbers += [
            Number(
                f"R is human at temperature ({found.sampler})",
                "none in this range" if found.temperature is None else found.temperature,
                found.interval,
                null="independent texts" if found.interval else "",
                format=".2f",
            )
            for found in self.found
        ]
        command = f"lexcount report {shlex.quote(str(self.folder))}"
        return Section("Sweep", verdict=f"To analyse it, run: {command}", numbers=numbers)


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
    progress: Listener | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> Sweep:
    """Write `texts` texts of `length` tokens at each temperature into the folder `output`.

    Texts that are there already are kept, so the same call resumes or extends a sweep.

    Parameters
    ----------
    model
        A GGUF file, or `hf:OWNER/REPO/FILE.gguf` for one on the Hugging Face hub.
    output
        The sweep's folder.
    temperatures
        A number, several, or text such as "0.4:1.5:0.1,2". Temperature 0 is greedy.
    texts, length
        How many texts to write at each setting, and how many tokens in each after its prompt.
    seed
        With a text's setting and index, it decides that text's own seed.
    preset
        "quick" or "paper": the defaults of `temperatures`, `texts` and `length`.
    top_k, top_p, min_p, repeat_penalty
        Filters, off by default. Each takes values as `temperatures` does, and every combination
        is swept.
    repeat_window
        How many recent tokens the penalty acts on.
    prompt, prompt_tokens, encoding
        A book, the length of the stretch of it that starts every text, and the book's encoding.
        Without a book each text starts from one random token.
    chat
        Whether to put the prompt in the model's chat template.
    allow_end
        Whether an end token may stop a text. Otherwise end tokens are never drawn.
    search, language
        Whether to write only a third of the texts, near the temperature at which R reaches the
        mean of human text in that language.
    threads, workers, batch
        Threads in all, workers, and texts that each worker writes at once. They are chosen to fit.
    memory
        A cap on the computer's memory, in bytes or as text such as "8G".
    gpu_layers
        How many layers go to a GPU, where llama.cpp was built for one. The default is all.
    fast
        Whether to use llama.cpp's own kernels, with which a text depends on its batch.
    progress
        Called a few times a second with the tokens `done`, their `total` and the `seconds_left`.
    say
        Called with sentences for the user, such as the device chosen and the time needed.

    Returns
    -------
    Sweep
        How many `texts` the `folder` holds, the `new_texts` of this run and their speed, and what
        a search `found`.

    Example
    -------
    >>> lexcount.sweep("model.gguf", "runs/base", temperatures="0.6:1.2:0.1", top_k=[0, 50])
    >>> print(lexcount.report_sweeps("runs/base").verdict)
    """
    if preset not in PRESETS:
        raise UsageError(f"{keyword('preset')} must be one of {', '.join(PRESETS)}, not {preset!r}")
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
        from lexcount.generation.sweep.search import check_searchable, search_sweep

        check_searchable(cells, protocol, language)
    store = SweepStore(output)
    store.check_writable()
    book = None if prompt is None else read_book(prompt, encoding)

    with ExitStack() as stack:
        loaded, sha256 = _load_and_hash(stack, locate(model), gpu_layers, fast, limits.memory)
        if temperatures is None and usual.large_llama_temperatures and _is_large_llama(loaded):
            cells = grid(temperature=usual.large_llama_temperatures, **filters)
        stretch = [] if book is None else random_stretch(loaded, book, prompt_tokens, protocol.seed)
        start = make_prompt(loaded, book or "", stretch, protocol.chat)
        book_name = None if prompt is None else Path(os.fspath(prompt).partition("?")[0]).name
        asked = manifests.describe_sweep(loaded, sha256, protocol, start, book_name, cells)

        def merged() -> Manifest:
            old = store.manifest()
            return manifests.extend(old, asked, stretch, str(store.folder)) if old else asked

        # These checks come before the lock, so that a refused sweep leaves no folder behind.
        start = manifests.stored_prompt(merged())
        _check_context(loaded, start, protocol.length)
        most = largest_batch(loaded, texts * len(cells), limits)
        room = measure_room(loaded, len(start) + protocol.length, most, limits.memory)
        with store.locked(), listening(progress or current_listener()):
            if not store.manifest():  # any drafts are those of a sweep that has been deleted
                (store.folder / DRAFTS).unlink(missing_ok=True)
            facts = {"texts": texts, "search": bool(search)}
            run = SweepRun(loaded, protocol, store, merged(), limits, room, facts, say)
            if search:
                return _summarise(run, search_sweep(run, cells, texts, language))
            # A text at every setting comes before a second at any, so a part is a whole curve.
            run.write([TextKey(cell, index) for index in range(texts) for cell in cells])
            return _summarise(run, ())


def _load_and_hash(
    stack: ExitStack, paths: list[Path], gpu_layers: int | None, fast: bool, memory: int | None
) -> tuple[LanguageModel, str]:
    """Each takes seconds for a large model, so they run side by side. `stack` frees the model."""
    models: list[LanguageModel] = []
    hashes: list[str] = []
    run_together(
        lambda: models.append(stack.enter_context(LanguageModel(paths, gpu_layers, fast, memory))),
        lambda: hashes.append(fingerprint(paths)),
        1,
        lambda: None,
    )
    return models[0], hashes[0]


def _is_large_llama(model: LanguageModel) -> bool:
    is_llama_3 = model.architecture == "llama" and model.n_vocabulary == _LLAMA_3_VOCABULARY
    return is_llama_3 and model.n_parameters > 2e9


def _check_context(model: LanguageModel, prompt: Prompt, length: int) -> None:
    if len(prompt) + length > model.context:
        raise InputError(
            f"{model.paths[0].name} was trained on a context of {model.context:,} tokens, and this "
            f"sweep needs {len(prompt):,} for the prompt and {length:,} for the text; "
            + (
                f"{keyword('length')} may be at most {model.context - len(prompt):,}"
                if len(prompt) < model.context
                else f"lower {keyword('prompt_tokens')}"
            )
        )


def _summarise(run: SweepRun, found: Sequence[SearchOutcome]) -> Sweep:
    tokens, seconds = (run.pace.tokens, run.pace.seconds) if run.pace else (0, 0.0)
    return Sweep(
        folder=run.store.folder,
        device=run.model.device,
        texts=len(run.done),
        new_texts=run.written,
        new_tokens=tokens,
        seconds=seconds,
        tokens_per_second=tokens / seconds if seconds else None,
        found=tuple(found),
    )
