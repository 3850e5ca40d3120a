"""`model_throughput`: tokens a second by batch size, workers and depth."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from lexcount import _core
from lexcount.counting.budget import parse_size
from lexcount.errors import keyword
from lexcount.generation.llama.decoder import MOST_SEQUENCES, Decoder, check_kernels
from lexcount.generation.llama.memory import measure_room
from lexcount.generation.llama.model import LanguageModel, locate
from lexcount.generation.sweep.layout import GPU_WORKERS, Layout, Limits
from lexcount.generation.sweep.protocol import Sampling, whole_number
from lexcount.generation.sweep.samplers import make_sampler
from lexcount.machine import available_cores
from lexcount.parallel import run_together
from lexcount.result import Cell, Figure, Number, Panel, Points, Result, Section, Table
from lexcount.timing import alternate

_CPU_BATCHES, _GPU_BATCHES = [1, 6, 12, 24, 48], [1, 16, 32, 64, 128, 256]
_SECONDS = 0.5  # for each setting
_FEWEST_STEPS, _MOST_STEPS = 2, 32
_ALL_STEPS = _MOST_STEPS + 2  # with the two that warm up


@dataclass(frozen=True)
class Rate:
    depth: int
    workers: int
    threads: int  # for each worker
    batch: int
    tokens_per_second: float


@dataclass(frozen=True)
class ModelThroughput(Result):
    model: str
    quantisation: str
    device: str
    rates: list[Rate]
    best: Rate  # at the greatest depth

    def section(self) -> Section:
        best, batches = self.best, sorted({rate.batch for rate in self.rates})
        lines: dict[tuple[int, int, int], dict[int, float]] = {}
        for rate in self.rates:
            key = (rate.depth, rate.workers, rate.threads)
            lines.setdefault(key, {})[rate.batch] = rate.tokens_per_second
        rows: list[list[Cell]] = [[*key, *map(line.get, batches)] for key, line in lines.items()]
        columns = ["depth", "workers", "threads each", *(f"batch {batch}" for batch in batches)]
        marks = [
            Points([*line], [*line.values()], f"depth {d:,}, workers {w}", joined=True, group=i)
            for i, ((d, w, _), line) in enumerate(lines.items())
        ]
        return Section(
            f"Speed of {self.model}",
            explanation="Tokens a second over all workers, sampling included. Depth is how many "
            "tokens a text has already: each new one must read them all.",
            verdict=f"At depth {best.depth:,} a sweep is fastest with "
            f"{keyword('workers', best.workers)} {keyword('batch', best.batch)}.",
            numbers=[
                Number("best tokens a second", best.tokens_per_second),
                Number("on", self.device),
                Number("quantisation", self.quantisation),
            ],
            tables=[Table("Tokens a second", columns, rows)],
            figures=[Figure("model-speed", [Panel(marks, "batch", "tokens a second", log="x")])],
        )


def model_throughput(
    model: str | os.PathLike[str],
    *,
    depths: Sequence[int] = (128, 2000),
    batches: Sequence[int] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    gpu_layers: int | None = None,
    fast: bool = False,
    say: Callable[[str], None] = lambda message: None,
) -> ModelThroughput:
    """Time the decoding and sampling of `sweep` at each setting that fits in memory.

    Parameters
    ----------
    model
        A GGUF file, or `hf:OWNER/REPO/FILE.gguf`.
    depths
        How many tokens the texts have already when they are timed.
    batches
        How many texts a worker writes at once. A batch of one is always timed. The default is
        up to 48 on a CPU, and up to 256 on a GPU.
    threads, memory, gpu_layers, fast
        As for `sweep`.
    say
        Called with a sentence as each depth begins.

    Returns
    -------
    ModelThroughput
        Its `rates` has tokens a second for each setting, and `best` is the fastest setting at the
        greatest depth.

    Example
    -------
    >>> best = lexcount.model_throughput("model.gguf", depths=[1000]).best
    >>> lexcount.sweep("model.gguf", "runs/base", workers=best.workers, batch=best.batch)
    """
    limits = Limits(threads, memory=None if memory is None else parse_size(memory))
    depths = sorted({whole_number("depths", depth) for depth in depths})
    sizes = sorted({1, *(whole_number("batches", n, most=MOST_SEQUENCES) for n in batches or ())})
    cores, rates = threads or available_cores(), []
    with LanguageModel(locate(model), gpu_layers, fast, limits.memory) as loaded:
        if failure := check_kernels(loaded, sizes[-1], cores):
            say(failure)
        sizes = sizes if batches is not None else _GPU_BATCHES if loaded.gpus else _CPU_BATCHES
        many = (
            [min(cores, n) for n in (2, GPU_WORKERS)]
            if loaded.gpus
            else [cores // n for n in (1, 2, 4, 8)]
        )
        counts = sorted({1, *filter(None, many)})
        for depth in sorted({max(1, min(depth, loaded.context - _ALL_STEPS)) for depth in depths}):
            room = measure_room(loaded, depth + _ALL_STEPS, sizes[-1], limits.memory)
            say(f"Timing {loaded.paths[0].name} at depth {depth:,} on the {loaded.device}.")
            snapshots: dict[int, bytes] = {}
            for workers in (count for count in counts if room.batch(count)):
                layouts = [Layout(workers, cores // workers, b) for b in sizes]
                fitting = [layout for layout in layouts if layout.batch <= room.batch(workers)]
                most = fitting[-1].batch
                if most not in snapshots:  # one serves any decoder with room for as many texts
                    snapshots[most] = snapshot_at(loaded, most, depth, cores)
                rates += time_layouts(loaded, fitting, depth, snapshots[most])
    best = max(rates, key=lambda rate: (rate.depth, rate.tokens_per_second))
    return ModelThroughput(loaded.paths[0].name, loaded.quantisation, loaded.device, rates, best)


def snapshot_at(model: LanguageModel, batch: int, depth: int, threads: int) -> bytes:
    """The cache of one text of `depth` tokens, for decoders with room for `batch` texts."""
    stop, prompt = threading.Event(), [i % model.n_vocabulary for i in range(500, 500 + depth)]
    with Decoder(model, batch, depth + _ALL_STEPS, threads, stop) as decoder:
        _side_by_side([partial(decoder.start, [prompt])], stop)
        return decoder.snapshot()


def time_layouts(
    model: LanguageModel, layouts: Sequence[Layout], depth: int, snapshot: bytes
) -> list[Rate]:
    """The layouts differ only in their batch, which rises."""
    stop, largest, rates = threading.Event(), layouts[-1], []

    def seconds(batch: int, steps: int) -> float:
        tasks = [partial(_advance, decoder, batch, largest.threads, steps) for decoder in decoders]
        return alternate({"steps": lambda: _side_by_side(tasks, stop)}, rounds=1)["steps"].median

    with ExitStack() as stack:
        make = partial(Decoder, model, largest.batch, depth + _ALL_STEPS, largest.threads, stop)
        decoders = [stack.enter_context(make()) for _ in range(largest.workers)]
        for layout in layouts:
            for decoder in decoders:
                decoder.restore(snapshot, layout.batch)
            seconds(layout.batch, 1)  # llama.cpp copies the caches only now
            steps = max(_FEWEST_STEPS, min(_MOST_STEPS, int(_SECONDS / seconds(layout.batch, 1))))
            rate = layout.workers * layout.batch * steps / seconds(layout.batch, steps)
            rates.append(Rate(depth, layout.workers, layout.threads, layout.batch, rate))
    return rates


def _side_by_side(tasks: Sequence[Callable[[], object]], stop: threading.Event) -> None:
    """None runs in this thread, whose idle OpenMP team would stay and slow the later ones."""
    waiting = list(tasks)

    def run_one() -> None:
        waiting.pop()()

    run_together(lambda: None, run_one, len(tasks), stop.set, patience=None)


def _advance(decoder: Decoder, batch: int, threads: int, steps: int) -> None:
    samplers, tokens = [make_sampler(Sampling(), seed) for seed in range(batch)], [0] * batch
    for _ in range(steps):
        tokens = _core.draw_each(samplers, decoder.step(tokens), threads)
