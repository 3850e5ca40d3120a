"""Generation against a `create_completion` loop and llama-server, in tokens a second.

LLAMA_SERVER is the path of a llama-server built from llama-cpp-python's own source; without it
that peer is left out. LLAMA_SERVER_SLOTS lists the slot counts to try, such as 16,32. On a GPU,
LLAMA_SERVER_SAMPLING says where the server draws its tokens: host, gpu, or both as host,gpu.
"""

import os
import tempfile
from contextlib import ExitStack

import generation_models
import generation_peers as peers
import lexcount
import pytest
import small_models
from lexcount.generation.llama import runtime
from lexcount.machine import cache_folder
from lexcount.timing import alternate

OURS, LOOP = "lexcount sweep", "create_completion loop"


@pytest.mark.parametrize(
    ("length", "usual_slots", "loop_target", "server_target"),
    [(256, "32,64", 3, 1.5), pytest.param(2000, "8,16", 2, 1.3, marks=pytest.mark.slow)],
    ids=["short", "long"],
)
def test_generation(figure, threads, pytestconfig, length, usual_slots, loop_target, server_target):
    path, program = small_models.smollm(), os.environ.get("LLAMA_SERVER")
    slot_counts = [int(n) for n in os.environ.get("LLAMA_SERVER_SLOTS", usual_slots).split(",")]
    texts = max(slot_counts)

    def sweep():
        """Loading, hashing the model and storing the texts are timed; the peers' loading is not."""
        with tempfile.TemporaryDirectory() as folder:
            options = {"temperatures": 1, "texts": texts, "length": length, "threads": threads}
            return lexcount.sweep(path, folder, gpu_layers=0, **options).new_tokens

    contenders = {OURS: sweep, LOOP: peers.completion_loop(path, length, threads)}
    servers = {f"llama-server, {slots} slots": slots for slots in slot_counts if program}
    with ExitStack() as stack:
        for name, slots in servers.items():
            contenders[name] = stack.enter_context(
                peers.server(program, path, length, threads, slots)
            )
        timings = alternate(contenders, pytestconfig.getoption("--rounds"))
    for name, n_texts in {OURS: texts, **servers}.items():
        assert timings[name].answer == n_texts * length

    title = f"Generating texts of {length:,} tokens"
    rates = {name: timing.answer / timing.median for name, timing in timings.items()}
    for name, rate in rates.items():
        figure(title, f"{name}, {texts} texts" if name == OURS else name, rate, "tokens/s")
    figure(title, "against the loop", rates[OURS] / rates[LOOP], "x", at_least=loop_target)
    if servers:
        best = max(rates[name] for name in servers)
        figure(title, "against the best server", rates[OURS] / best, "x", at_least=server_target)


@pytest.mark.slow
@pytest.mark.parametrize("length", [256, 2000])
@pytest.mark.parametrize("size", generation_models.SHAPES)
def test_on_a_gpu(figure, threads, pytestconfig, size, length):
    """The contenders take turns, since each wants most of the GPU's memory."""
    if not (runtime.devices("gpu") and (program := os.environ.get("LLAMA_SERVER"))):
        pytest.skip("it needs a GPU, and LLAMA_SERVER")
    (folder := cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    path, texts = generation_models.qwen3_shaped(folder, size), 256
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
        for slots in map(int, os.environ.get("LLAMA_SERVER_SLOTS", "32,64,128").split(",")):
            with peers.server(program, path, length, threads, slots, True, place == "gpu") as write:
                theirs = timed(write)
            assert theirs.answer == slots * length
            best = max(best, rate := theirs.answer / theirs.median)
            figure(title, f"llama-server, {slots} slots, sampling on the {place}", rate, "tokens/s")
    figure(title, "against the best server", rates[""] / best, "x", at_least=2)
