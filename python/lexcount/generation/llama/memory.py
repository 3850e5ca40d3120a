"""The memory that decoders need, from what llama.cpp allocates for small and simulated ones.

No formula serves every architecture: layers differ in their heads, and some keep a state of fixed
size in place of a cache. llama.cpp logs each buffer that it allocates, so we read the sizes there.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from lexcount.errors import InputError, LexcountError, keyword
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import CACHE_STEP, cache_length, open_context
from lexcount.generation.llama.model import USABLE_SHARE, LanguageModel, size_text, usable_memory

_BUFFER = re.compile(r": +(\S+) +(\w[\w ]*?) buffer size = +([\d.]+) MiB")
_CACHE = re.compile(r" cells, +(\d+) layers, (.*)")  # its parts follow: K and V, or a state's
_UNEVEN = 2  # the log gives only the sum over layers, and one may be larger than the others
_ROUNDING = 0.005  # MiB, of the sizes in the log
_HOST = ""
# What llama.cpp does not log, in bytes on the host. Tests hold the sum against the process's peak.
_PROCESS, _EACH_TYPE = 80 << 20, 600  # Python and its libraries; a token of the vocabulary
_EACH_WORKER, _EACH_TOKEN = 16 << 20, 256  # graphs; the cache's index, and a text's ids


@dataclass(frozen=True)
class Footprint:
    """Bytes in one place: the computer's own memory, or a GPU's."""

    gpu: bool
    usable: float
    shared: float
    each_worker: float
    each_text: float

    def batch(self, workers: int) -> int:
        """The most texts that each of so many workers can hold."""
        left = (self.usable - self.shared) / workers - self.each_worker
        return max(0, int(left // max(1, self.each_text)))


@dataclass(frozen=True)
class Room:
    """The room for texts of `n_tokens`, prompts included."""

    n_tokens: int
    footprints: list[Footprint]
    cache_bytes_per_token: float
    most_batch: float = math.inf  # whatever the memory

    def batch(self, workers: int) -> int:
        return int(min(self.most_batch, *(place.batch(workers) for place in self.footprints)))


def measure_room(model: LanguageModel, n_tokens: int, batch: int, memory: int | None) -> Room:
    """For batches up to `batch`. Raises InputError if not even one text fits."""
    usable = {gpu.name: USABLE_SHARE * gpu.free_memory for gpu in model.gpus}
    usable[_HOST] = usable_memory(memory)
    # A cache is a fixed state and so much for each token, so two short ones give any length.
    logs = [_allocate(model, model.handle, 1, n * CACHE_STEP) for n in (1, 2)]
    short, longer = (buffers(model, log)[0] for log in logs)
    slope = {place: (longer[place] - short[place]) / CACHE_STEP for place in usable}
    cache = {p: short[p] + slope[p] * (cache_length(n_tokens) - CACHE_STEP) for p in usable}
    cache[_HOST] += _EACH_TOKEN * cache_length(n_tokens)
    # A simulated decoder allocates its logits and its cache's index, so it must not be too large.
    most = min(usable[p] // (cache[p] + 4 * model.n_vocabulary) for p in usable)
    most_batch = _most_in_one_tensor(model, logs, n_tokens)
    batch = max(2, int(min(batch, most, most_batch)))
    one, many = (
        buffers(model, _allocate(model, model.simulated, n, n_tokens))[1] for n in (1, batch)
    )
    weights = buffers(model, model.loading_log)[1][_HOST]
    footprints = []
    for place, limit in usable.items():
        growth = max(0, many[place] - one[place]) / (batch - 1)
        shared, each_worker = 0.0, one[place] - growth
        if place == _HOST:
            shared = weights + _PROCESS + _EACH_TYPE * model.n_vocabulary
            each_worker += _EACH_WORKER
        footprint = Footprint(place != _HOST, limit, shared, each_worker, cache[place] + growth)
        if not footprint.batch(1):
            need = shared + each_worker + footprint.each_text
            raise InputError(
                f"too little {'GPU ' * footprint.gpu}memory: one text of {n_tokens:,} tokens needs "
                f"{size_text(need)} with this model, and {size_text(limit)} may be used; take a "
                f"shorter {keyword('length')} or a smaller quantisation"
                + f", or fewer {keyword('gpu_layers')}"
                * footprint.gpu
            )
        footprints.append(footprint)
    return Room(n_tokens, footprints, sum(slope.values()), most_batch)


def _most_in_one_tensor(model: LanguageModel, logs: list[str], n_tokens: int) -> float:
    """A layer's keys for a whole batch are one tensor, and llama.cpp aborts if it is too large."""
    limit = min(map(runtime.largest_tensor, model.gpus), default=math.inf)
    short, longer = (
        [
            (float(size) + _ROUNDING) * 2**20 / max(1, int(layers))
            for layers, parts in _CACHE.findall(log)
            for size in re.findall(r"([\d.]+) MiB", parts)
        ]
        for log in logs
    )
    steps = cache_length(n_tokens) // CACHE_STEP - 1
    each_text = max((a + (b - a) * steps for a, b in zip(short, longer, strict=True)), default=1)
    if (most := limit / (_UNEVEN * each_text)) < 1:
        raise InputError(
            f"a text of {n_tokens:,} tokens is too long for this GPU's driver, which takes at most "
            f"{size_text(limit)} in one piece; take a shorter {keyword('length')}, or "
            f"{keyword('gpu_layers', 0)}"
        )
    return most


def _allocate(model: LanguageModel, handle: int, batch: int, n_tokens: int) -> str:
    """What llama.cpp logs as it makes such a decoder."""
    with runtime.recording() as log:
        runtime.llama().llama_free(open_context(model, handle, batch, n_tokens))
    if not buffers(model, log.getvalue())[1]:
        raise LexcountError("this build of llama.cpp does not say how much memory it allocates")
    return log.getvalue()


def buffers(model: LanguageModel, log: str) -> tuple[dict[str, float], dict[str, float]]:
    """The bytes in each place of the caches, and of all other buffers."""
    gpus = {gpu.name for gpu in model.gpus}
    caches: dict[str, float] = defaultdict(float)
    others: dict[str, float] = defaultdict(float)
    for name, use, size in _BUFFER.findall(log):
        device = name.partition("_")[0]  # CUDA0 and MTL0_Mapped are a GPU's; CUDA_Host is not
        sizes = others if use in ("model", "compute", "output") else caches
        sizes[device if device in gpus else _HOST] += (float(size) + _ROUNDING) * 2**20
    return caches, others
