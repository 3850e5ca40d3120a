"""How many texts run at once, on how many workers and threads, within the memory there is."""

from __future__ import annotations

from dataclasses import dataclass

from lexcount.errors import InputError, keyword
from lexcount.generation.llama.decoder import MOST_SEQUENCES
from lexcount.generation.llama.memory import Room
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.protocol import whole_number
from lexcount.machine import available_cores

_CPU_BATCH, _GPU_BATCH = 48, 128  # larger ones are hardly faster
# With fewer texts than these, a worker spends its time fetching weights.
_WORTH_A_CPU_WORKER, _WORTH_A_GPU_WORKER = 6, 32
# While one worker's logits are copied and its tokens drawn, the others keep the GPU busy.
GPU_WORKERS = 4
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


def largest_batch(model: LanguageModel, n_texts: int, limits: Limits) -> int:
    return min(n_texts, limits.batch or (_GPU_BATCH if model.gpus else _CPU_BATCH))


def choose_layout(model: LanguageModel, room: Room, n_texts: int, limits: Limits) -> Layout:
    """Workers never wait for each other, so many with one thread beat one with many."""
    cores = limits.threads or min(available_cores(), _MOST_THREADS)

    def each_can_have(workers: int, batch: int) -> bool:
        return workers == 1 or min(room.batch(workers), n_texts // workers) >= batch

    if limits.workers:
        workers = min(limits.workers, n_texts)
    elif model.gpus:
        most = min(cores, GPU_WORKERS) if model.wholly_on_gpus else 1
        least = limits.batch or _WORTH_A_GPU_WORKER
        workers = max(w for w in range(1, most + 1) if each_can_have(w, least))
    else:
        # The most workers that leave hardly a core idle.
        even = (w for w in range(1, cores + 1) if cores % w <= cores // 8)
        workers = max(w for w in even if each_can_have(w, limits.batch or _WORTH_A_CPU_WORKER))
    batch, fitting = largest_batch(model, n_texts, limits), room.batch(workers)
    if not limits.batch:
        rounds = -(-n_texts // (workers * max(1, min(batch, fitting))))
        batch = -(-n_texts // (workers * rounds))
    if batch > fitting:
        raise InputError(
            f"too little memory for {workers * batch:,} texts of {room.n_tokens:,} tokens at once: "
            f"{workers * fitting:,} fit; lower {keyword('batch')} or {keyword('workers')}"
        )
    return Layout(workers, max(1, cores // workers), batch)
