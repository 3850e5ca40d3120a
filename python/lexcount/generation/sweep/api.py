"""`sweep`: generate texts over a range of temperatures, into a folder that can be resumed."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexcount.counting.budget import parse_size
from lexcount.errors import InputError, UsageError, keyword
from lexcount.generation.files import read_book
from lexcount.generation.sweep import manifest as manifests
from lexcount.generation.sweep.backend import Backend, Plan, Say
from lexcount.generation.sweep.drafts import DRAFTS
from lexcount.generation.sweep.layout import Limits
from lexcount.generation.sweep.local import LocalBackend
from lexcount.generation.sweep.prompt_file import PromptSource, read_prompts
from lexcount.generation.sweep.prompts import (
    Prompt,
    Prompts,
    chat_prompt,
    own_prompts,
    random_stretch,
)
from lexcount.generation.sweep.protocol import TUNES, Protocol, Sampling, Values, grid, whole_number
from lexcount.generation.sweep.run import SweepRun
from lexcount.generation.sweep.store import Manifest, SweepStore
from lexcount.parallel import Listener, current_listener, listening
from lexcount.result import Number, Result, Section
from lexcount.sources.file import is_web, public_name

if TYPE_CHECKING:
    from lexcount.generation.sweep.search import SearchOutcome

MOST_TEXTS = 1_000_000
_PROMPT_TOKENS = 2000
_SHORTEST_FITTED = 256  # tokens; the default length is cut no further to fit a context
_LLAMA_3_VOCABULARY = 128_256


@dataclass(frozen=True)
class Preset:
    temperatures: str
    texts: int
    length: int
    large_llama_temperatures: str | None = None


PRESETS = {
    "quick": Preset("0.5:1.5:0.1", texts=6, length=2000),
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
    unverified: Sequence[str] = ()  # settings that a server was sent, but not seen to obey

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
        notes = [f"The server did not confirm these settings: {', '.join(self.unverified)}."]
        return Section(
            "Sweep",
            verdict=f"To analyse it, run: {command}",
            numbers=numbers,
            notes=notes if self.unverified else (),
        )


def sweep(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    temperatures: Values | None = None,
    texts: int | None = None,
    length: int | None = None,
    seed: int = 0,
    preset: str = "quick",
    top_k: Values | None = None,
    top_p: Values | None = None,
    min_p: Values | None = None,
    typical: Values | None = None,
    top_n_sigma: Values | None = None,
    xtc: Values | None = None,
    dry: Values | None = None,
    repeat_penalty: Values | None = None,
    presence_penalty: Values | None = None,
    frequency_penalty: Values | None = None,
    repeat_window: int = Protocol.repeat_window,
    xtc_threshold: float = Protocol.xtc_threshold,
    dry_base: float = Protocol.dry_base,
    dry_allowed_length: int = Protocol.dry_allowed_length,
    dry_window: int = Protocol.dry_window,
    prompt: str | os.PathLike[str] | None = None,
    prompt_tokens: int = _PROMPT_TOKENS,
    prompts: PromptSource | None = None,
    system: str | None = None,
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
    served_model: str | None = None,
    concurrency: int | None = None,
    patience: float | None = None,
    progress: Listener | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> Sweep:
    """Write `texts` texts of `length` tokens at each temperature into the folder `output`.

    Texts that are there already are kept, so the same call resumes or extends a sweep.

    Parameters
    ----------
    model
        A GGUF file, `hf:OWNER/REPO/FILE.gguf` for one on the Hugging Face hub, or the URL of an
        OpenAI-compatible server. A server's key is read from the variable LEXCOUNT_API_KEY.
    output
        The sweep's folder.
    temperatures
        A number, several, or text such as "0.4:1.5:0.1,2". Temperature 0 is greedy.
    texts, length
        How many texts to write at each setting from each prompt, and how many tokens in each.
        The default length is that of the texts in the folder, or else 2,000 or as many as fit.
    seed
        With a text's setting and index, it decides that text's own seed.
    preset
        "quick" or "paper": the defaults of `temperatures`, `texts` and `length`.
    top_k, top_p, min_p, typical, top_n_sigma, xtc, dry
        Filters, off by default. Each takes values as `temperatures` does, and every combination
        is swept. `xtc` is the chance that XTC acts, and `dry` is DRY's multiplier.
    repeat_penalty, presence_penalty, frequency_penalty
        Penalties, off by default and swept in the same way.
    repeat_window
        How many recent tokens those three penalties act on.
    xtc_threshold, dry_base, dry_allowed_length, dry_window
        The other settings of XTC and DRY, one value each, with llama.cpp's defaults.
    prompt, prompt_tokens
        A book, and the length of the stretch of it that starts every text. A shorter book is used
        whole. Without a book or `prompts`, each text starts from one random token.
    prompts
        Your own prompts: a file of JSON Lines with `prompt` or `messages`, a file with one prompt
        a line, or a list of such texts or rows. Every prompt is written at every setting.
    system
        A system message for each prompt that has none. It turns on `chat`.
    encoding
        Of the book or the file of prompts.
    chat
        Whether a prompt is the user's message in the model's chat template.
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
    served_model
        Which of a server's models to ask for, where it has several.
    concurrency
        How many texts a server is asked for at once. The default is to fill llama-server's slots.
    patience
        How many seconds to go on trying a server that sends nothing. The default is 300.
    progress
        Called a few times a second with the tokens `done`, their `total` and the `seconds_left`.
    say
        Called with sentences for the user, such as the device chosen and the time needed.

    Returns
    -------
    Sweep
        How many `texts` the `folder` holds, the `new_texts` of this run and their speed, what a
        search `found`, and the settings that a server left `unverified`.

    Example
    -------
    >>> lexcount.sweep("model.gguf", "runs/base", temperatures="0.6:1.2:0.1", top_k=[0, 50])
    >>> print(lexcount.report_sweeps("runs/base").verdict)
    """
    if preset not in PRESETS:
        raise UsageError(f"{keyword('preset')} must be one of {', '.join(PRESETS)}, not {preset!r}")
    usual = PRESETS[preset]
    axes = {
        "top_k": top_k,
        "top_p": top_p,
        "min_p": min_p,
        "typical": typical,
        "top_n_sigma": top_n_sigma,
        "xtc": xtc,
        "dry": dry,
        "repeat_penalty": repeat_penalty,
        "presence_penalty": presence_penalty,
        "frequency_penalty": frequency_penalty,
    }
    filters = {axis: values for axis, values in axes.items() if values is not None}
    cells = grid(
        temperature=usual.temperatures if temperatures is None else temperatures, **filters
    )
    texts = whole_number("texts", usual.texts if texts is None else texts)
    protocol = Protocol(
        length=usual.length if length is None else length,
        seed=seed,
        chat=bool(chat) or system is not None,
        allow_end=bool(allow_end),
        repeat_window=repeat_window,
        fast=bool(fast),
        system=system,
        xtc_threshold=xtc_threshold,
        dry_base=dry_base,
        dry_allowed_length=dry_allowed_length,
        dry_window=dry_window,
    )
    _mention_unused(protocol, cells, say)
    limits = Limits(threads, workers, batch, None if memory is None else parse_size(memory))
    whole_number("gpu_layers", gpu_layers or 0, least=0, most=10_000)
    served = is_web(os.fspath(model))
    if served:
        local = asdict(limits) | {"gpu_layers": gpu_layers, "fast": fast or None}
        _refuse(local, "applies to a model file, not to a server")
    else:
        remote = {"served_model": served_model, "concurrency": concurrency, "patience": patience}
        _refuse(remote, "applies to a server's URL, not to a model file")
    if prompt is not None:
        _refuse({"prompts": prompts}, f"and {keyword('prompt')} cannot both be given")
    idle = {
        ("prompt_tokens", "prompt"): whole_number("prompt_tokens", prompt_tokens) != _PROMPT_TOKENS
        and prompt is None,
        ("language", "search"): language != "en" and not search,
        ("encoding", "prompt", "prompts"): encoding is not None and prompt is prompts is None,
    }
    for name, *needs in filter(idle.get, idle):
        _mention_idle(name, needs, say)
    if prompt is not None and re.search(r"\.(jsonl|ndjson)\b", public_name(os.fspath(prompt))):
        say(
            f"{keyword('prompt')} reads this file as a book; for its rows use {keyword('prompts')}."
        )
    store = SweepStore(output)
    store.check_writable()
    book = None if prompt is None else read_book(prompt, encoding)
    contents = [] if prompts is None else read_prompts(prompts, encoding)
    if texts * len(cells) * max(1, len(contents)) > MOST_TEXTS:
        raise UsageError(f"a sweep may have at most {MOST_TEXTS:,} texts")

    with ExitStack() as stack:
        backend: Backend
        if served:
            from lexcount.generation.server.backend import ServerBackend

            backend = ServerBackend(os.fspath(model), served_model, concurrency, patience, say)
        else:
            backend = LocalBackend(stack, model, gpu_layers, fast, limits, say)
        if temperatures is None and usual.large_llama_temperatures and _is_large_llama(backend):
            cells = grid(temperature=usual.large_llama_temperatures, **filters)
        vocabulary, stretch, book_name = backend.vocabulary, [], None
        if prompt is not None and book is not None:
            book_name = Path(public_name(os.fspath(prompt))).name
            stretch = random_stretch(vocabulary, book, prompt_tokens, protocol.seed)
            if not (stretch and book.strip()):
                raise InputError(f"{book_name} holds no text to start from")
            if len(stretch) < prompt_tokens:
                say(f"{book_name} has only {len(stretch):,} tokens, and is used whole.")
        if protocol.chat and backend.takes_ids and not contents:
            shared = chat_prompt(vocabulary, book or "", stretch, system)
        else:
            shared = Prompt([] if contents else vocabulary.opening, stretch, [])
        own = own_prompts(vocabulary if backend.takes_ids else None, contents, protocol, say)
        starts = Prompts(shared, book_name, own)
        if length is None and preset == "quick":
            fitted = _default_length(protocol.length, store, backend, own or [shared], say)
            protocol = replace(protocol, length=fitted)
        if search:
            from lexcount.generation.sweep.search import check_searchable, search_sweep

            check_searchable(cells, protocol, language)
        asked = manifests.describe_sweep(backend.describe_model(), protocol, starts, cells)

        def merged() -> Manifest:
            if not (old := store.manifest()):
                return asked
            left_out = [axis for axis in axes if axis not in filters]
            return manifests.extend(old, asked, stretch, left_out, str(store.folder))

        # These checks come before the lock, so that a refused sweep leaves no folder behind.
        plan = Plan(protocol, manifests.stored_prompts(merged()), cells, texts)
        backend.accept(plan)
        with store.locked(), listening(progress or current_listener()):
            if not store.manifest():  # any drafts are those of a sweep that has been deleted
                (store.folder / DRAFTS).unlink(missing_ok=True)
            if manifests.stored_prompts(manifest := merged()) != plan.prompts:
                raise InputError(f"another sweep has just written to {store.folder}; try again")
            if lacking := manifests.axes_not_in_rows(store.manifest(), manifest):
                say(
                    f"The folder's older rows have no field {' or '.join(lacking)}. The report "
                    "takes that for off, but other commands see a missing value."
                )
            run = SweepRun(backend, plan, store, manifest, bool(search), say)
            if search:
                return _summarise(run, search_sweep(run, language))
            run.write(plan.keys(cells, texts))
            return _summarise(run, ())


def _default_length(
    usual: int, store: SweepStore, backend: Backend, prompts: Sequence[Prompt], say: Say
) -> int:
    """A folder keeps the length that it began with, whatever the default was then."""
    if (old := store.manifest()) and isinstance(stored := old["settings"].get("length"), int):
        return stored
    if backend.takes_ids:
        room: int = backend.describe_model()["context"] - max(map(len, prompts))
        if _SHORTEST_FITTED <= room < usual:
            say(f"The context has room for texts of only {room:,} tokens, so that is their length.")
            return room
    return usual


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise UsageError(f"{keyword(name)} {reason}")


def _mention_unused(protocol: Protocol, cells: Sequence[Sampling], say: Say) -> None:
    active = {axis for cell in cells for axis in cell.active}
    for name, axes in TUNES.items():
        if getattr(protocol, name) != getattr(Protocol, name) and not active.intersection(axes):
            _mention_idle(name, axes, say)


def _mention_idle(name: str, needs: Sequence[str], say: Say) -> None:
    say(f"{keyword(name)} has no effect without {' or '.join(map(keyword, needs))}.")


def _is_large_llama(backend: Backend) -> bool:
    """A server does not tell the architecture, but only Llama 3 has this vocabulary."""
    model = backend.describe_model()
    is_llama_3 = backend.vocabulary.n_vocabulary == _LLAMA_3_VOCABULARY
    return (
        is_llama_3 and model["architecture"] in ("llama", None) and (model["parameters"] or 0) > 2e9
    )


def _summarise(run: SweepRun, found: Sequence[SearchOutcome]) -> Sweep:
    tokens, seconds = (run.pace.tokens, run.pace.seconds) if run.pace else (0, 0.0)
    return Sweep(
        folder=run.store.folder,
        device=run.backend.device,
        texts=len(run.done),
        new_texts=run.written,
        new_tokens=tokens,
        seconds=seconds,
        tokens_per_second=tokens / seconds if seconds else None,
        found=tuple(found),
        unverified=tuple(run.backend.unverified) if run.written else (),
    )
