"""How many texts run at once, on how many workers and threads, within the memory there is."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.errors import InputError, keyword
from lexcount.generation.llama.decoder import MOST_SEQUENCES, cache_length
from lexcount.generation.llama.model import USABLE_SHARE, LanguageModel, size_text, usable_memory
from lexcount.generation.sweep.protocol import whole_number
from lexcount.machine import available_cores

_CPU_BATCH, _GPU_BATCH = 24, 64  # larger ones are hardly faster, and lose more to an interruption
_WORTH_A_WORKER = 6  # texts: with fewer, a worker spends its time fetching weights
_MOST_THREADS = 512  # ggml's limit


@dataclass(frozen=True)
class Limits:
    """What the user has fixed. None is chosen to fit."""

    threads: int | None = None  # in all
    workers: int | None = None
    batch: int | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        most = {"threads": _MOST_THREADS, "workers": _MOST_THREADS, "batch": MOST_SEQUENCES}
        for name, limit in most.items():
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), most=limit)


@dataclass(frozen=True)
class Layout:
    workers: int
    threads: int  # for each worker
    batch: int  # texts for each worker


def room_for_texts(model: LanguageModel, n_tokens: int, limits: Limits) -> int:
    """How many texts fit beside the weights. Raises InputError if not even one does."""
    each = model.cache_bytes_per_token * cache_length(n_tokens) + 16 * model.n_vocabulary
    on_host = 1 - model.gpu_share
    host = usable_memory(limits.memory)
    weights = on_host * model.file_bytes
    places = [("", host, weights, on_host * each + 8 * model.n_vocabulary)]
    if model.gpus:
        free = USABLE_SHARE * model.free_gpu_memory
        places.append(("GPU ", free, 0, model.gpu_share * each))
    for kind, usable, fixed, per_text in places:
        if fixed + per_text > usable:
            raise InputError(
                f"too little {kind}memory: one text of {n_tokens:,} tokens needs "
                f"{size_text(fixed + per_text)} with this model, and {size_text(usable)} may be "
                f"used; take a shorter {keyword('length')} or a smaller quantisation"
            )
    return int(min((usable - fixed) // per_text for _, usable, fixed, per_text in places))


def choose_layout(model: LanguageModel, n_texts: int, n_tokens: int, limits: Limits) -> Layout:
    """Workers never wait for each other, so many with one thread beat one with many."""
    room = room_for_texts(model, n_tokens, limits)
    cores = limits.threads or min(available_cores(), _MOST_THREADS)
    at_once = min(room, n_texts)
    if limits.workers:
        workers = min(limits.workers, n_texts)
    else:
        most = 1 if model.gpus else max(1, at_once // (limits.batch or _WORTH_A_WORKER))
        # The most workers that leave hardly a core idle.
        workers = max(w for w in range(1, min(most, cores) + 1) if cores % w <= cores // 8)
    usual = _GPU_BATCH if model.gpus else _CPU_BATCH
    largest = limits.batch or max(1, min(usual, room // workers))
    rounds = -(-n_texts // (workers * largest))
    even = -(-n_texts // (workers * rounds))
    batch = min(limits.batch, n_texts) if limits.batch else even
    if workers * batch > room:
        raise InputError(
            f"too little memory for {workers * batch:,} texts of {n_tokens:,} tokens at once: "
            f"{room:,} fit; lower {keyword('batch')} or {keyword('workers')}"
        )
    return Layout(workers, max(1, cores // workers), batch)
