"""Generation against llama-server and llama.cpp's own kernels, in tokens a second.

LLAMA_SERVER is the path of a llama-server built from llama-cpp-python's own source, and
LLAMA_SERVER_SLOTS lists the slot counts to try, such as 16,32. On a GPU, LLAMA_SERVER_SAMPLING
says where the server draws its tokens: host, gpu, or both as host,gpu.
"""

import os
import statistics
import tempfile
from functools import partial

import generation_models
import generation_peers as peers
import lexcount
import pytest
import small_models
from lexcount.generation.llama import runtime
from lexcount.generation.llama.memory import measure_room
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.layout import Limits, choose_layout, largest_batch
from lexcount.generation.throughput import snapshot_at, time_layouts
from lexcount.machine import cache_folder
from lexcount.timing import alternate
from scoreboard import Race

OURS = "lexcount sweep"
USUAL_TYPES = ["Q4_K_M", "Q4_0", "Q5_K_M", "Q6_K", "Q8_0"]
OTHER_TYPES = ["Q2_K", "Q3_K", "Q4_1", "Q5_0", "Q5_1", "IQ4_NL", "IQ4_XS", "MXFP4", "F16"]
TARGETS = {256: (1, 1.05), 2000: (1.3, 1.5), 8000: (2, None)}  # for each type, and for their mean
MANY_TEXTS, STEPS = 1200, 6


@pytest.fixture
def same_build():
    """The server that the tests install has other libraries than lexcount, so it is no peer."""
    if not os.environ.get("LLAMA_SERVER"):
        pytest.skip("name a llama-server in LLAMA_SERVER")


def slot_counts(usual):
    return [int(n) for n in os.environ.get("LLAMA_SERVER_SLOTS", usual).split(",")]


def model_path(name, quantisation="Q4_K_M"):
    if name == "SmolLM2":
        return small_models.smollm(quantisation=quantisation)
    (folder := cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    return generation_models.qwen3_shaped(folder, name, quantisation)


def timer_at(model, depth, threads):
    """A function that gives our tokens a second at a depth, in the layout of a large sweep."""
    limits = Limits(threads)
    room = measure_room(model, depth, largest_batch(model, MANY_TEXTS, limits), None)
    layout = choose_layout(model, room, MANY_TEXTS, limits)
    snapshot = snapshot_at(model, layout.batch, depth, threads)
    return lambda: time_layouts(model, [layout], depth, snapshot)[0].tokens_per_second


def add_row(scoreboard, title, case, rates, targets):
    seconds = {name: 1 / rate for name, rate in rates.items()}
    scoreboard.races[title].append(Race(case, seconds, tuple(rates)[1:], 1, "tokens", *targets))


@pytest.mark.parametrize(
    ("length", "quantisation"),
    [*((length, kind) for length in (256, 2000) for kind in USUAL_TYPES), (8000, "Q4_K_M")],
)
@pytest.mark.parametrize("name", ["wide", "SmolLM2"])
def test_at_mean_depth(scoreboard, same_build, threads, name, length, quantisation):
    """A token's cost grows in a straight line, so a text's mean speed is that of its middle."""
    path, depth = model_path(name, quantisation), length // 2
    counts = slot_counts("16,32,64,128" if length == 256 else "16,32,64")
    with LanguageModel([path], gpu_layers=0) as model:
        time_ours = timer_at(model, depth, threads)
        before = time_ours()
        with peers.server(path, depth + STEPS, threads, max(counts)) as server:
            server.read(depth - STEPS // 2)
            theirs = {f"server, {slots} slots": server.rate(slots, STEPS) for slots in counts}
        rates = {OURS: statistics.harmonic_mean([before, time_ours()])} | theirs
    title = f"{name} in the middle of {length:,} tokens"
    add_row(scoreboard, title, quantisation, rates, TARGETS[length])


@pytest.mark.parametrize("quantisation", USUAL_TYPES + OTHER_TYPES)
def test_products(scoreboard, threads, quantisation):
    """At this depth nearly all the time goes to the weights. F16 has no kernel of ours."""
    paths = [model_path("wide", quantisation)]
    with LanguageModel(paths, 0) as ours, LanguageModel(paths, 0, fast=True) as theirs:
        rates = {OURS: timer_at(ours, 4, threads)(), "--fast": timer_at(theirs, 4, threads)()}
    add_row(scoreboard, "Against llama.cpp's own kernels", quantisation, rates, (None, None))


@pytest.mark.slow
@pytest.mark.parametrize("length", [256, 2000])
@pytest.mark.parametrize("name", ["wide", "SmolLM2"])
def test_whole_texts(scoreboard, same_build, threads, pytestconfig, name, length):
    """Our loading, hashing and storing are timed, and the server's loading is not."""
    path, texts = model_path(name), max(slot_counts("64" if length == 256 else "32"))

    def sweep():
        with tempfile.TemporaryDirectory() as folder:
            options = {"temperatures": 1, "texts": texts, "length": length, "threads": threads}
            return lexcount.sweep(path, folder, gpu_layers=0, **options).new_tokens

    with peers.server(path, length, threads, texts) as server:
        contenders = {OURS: sweep, "server": lambda: server.write(texts, length)}
        timings = alternate(contenders, pytestconfig.getoption("--rounds"))
    assert [timing.answer for timing in timings.values()] == [texts * length] * 2
    rates = {name: timing.answer / timing.median for name, timing in timings.items()}
    case = f"{name}, {texts} texts of {length:,} tokens"
    add_row(scoreboard, "Whole sweeps at Q4_K_M", case, rates, (TARGETS[length][0], None))


@pytest.mark.slow
@pytest.mark.parametrize("length", [256, 2000])
@pytest.mark.parametrize("size", ["1.7B", "8B"])
def test_on_a_gpu(figure, same_build, threads, pytestconfig, size, length):
    """The contenders take turns, since each wants most of the GPU's memory."""
    if not runtime.devices("gpu"):
        pytest.skip("llama.cpp finds no GPU")
    path, texts = model_path(size), 256
    title = f"Generating texts of {length:,} tokens on a GPU, {size} at Q4_K_M"

    def timed(contender):
        return alternate({"": contender}, pytestconfig.getoption("--rounds"))[""]

    def sweep():
        with tempfile.TemporaryDirectory() as output:
            options = {"temperatures": 1, "texts": texts, "length": length, "threads": threads}
            return lexcount.sweep(path, output, **options)

    ours = timed(sweep)
    assert ours.answer.new_tokens == texts * length
    rates = {"": ours.answer.tokens_per_second, ", with loading": texts * length / ours.median}
    for name, rate in rates.items():
        figure(title, f"{OURS}{name}", rate, "tokens/s")
    best = 0
    for place in os.environ.get("LLAMA_SERVER_SAMPLING", "host,gpu").split(","):
        for slots in slot_counts("32,64,128"):
            with peers.server(path, length, threads, slots, True, place == "gpu") as peer:
                theirs = timed(partial(peer.write, slots, length))
            assert theirs.answer == slots * length
            best = max(best, rate := theirs.answer / theirs.median)
            figure(title, f"llama-server, {slots} slots, sampling on the {place}", rate, "tokens/s")
    figure(title, "against the best server", rates[""] / best, "x", at_least=2)
