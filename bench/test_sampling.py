"""What each sampler costs, and a sweep through llama-server against that server's own speed.

LLAMA_SERVER is the path of a llama-server; without it, the one that the tests use is taken.
"""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor

import lexcount
import pytest
import small_models
from lexcount import _core
from lexcount.generation.llama.decoder import Decoder
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.protocol import Sampling
from lexcount.generation.sweep.samplers import make_sampler
from lexcount.timing import alternate
from llama_server import DIRECT, LlamaServer

SAMPLERS = [
    {},
    {"presence_penalty": 0.5},
    {"dry": 0.8},
    {"top_n_sigma": 1},
    {"xtc": 0.5},
    {"top_p": 0.9},
    {"typical": 0.9},
    {"typical": 0.9, "top_k": 40},
]
DRAWS = 100


def test_samplers(figure, pytestconfig):
    with LanguageModel([small_models.smollm()], gpu_layers=0) as model:
        prompt = model.tokenize("Once upon a time there was a")
        with Decoder(model, 1, len(prompt)) as decoder:
            logits = decoder.start([prompt])

        def contender(sampling):
            sampler = make_sampler(sampling, 0, model.end_tokens, prompt, model=model)
            return lambda: [_core.draw_each([sampler], logits) for _ in range(DRAWS)]

        cells = [Sampling(**settings) for settings in SAMPLERS]
        contenders = {cell.describe_filters() or "pure": contender(cell) for cell in cells}
        for name, timing in alternate(contenders, pytestconfig.getoption("--rounds")).items():
            figure("Drawing a token", name, 1e6 * timing.median / DRAWS, "µs")


@pytest.mark.parametrize(("slots", "texts", "tokens"), [(8, 8, 256), (32, 64, 64)])
def test_through_a_server(figure, threads, pytestconfig, slots, texts, tokens):
    def ask(seed, length=tokens):
        """The least that a client can do: no stream, no prompt to make and nothing to store."""
        request = {"prompt": [1000 + seed], "n_predict": length, "ignore_eos": True, "seed": seed}
        request |= {"samplers": ["temperature"], "temperature": 1}
        with DIRECT.open(f"{server.url}/completion", json.dumps(request).encode()) as answer:
            return json.load(answer)["tokens_predicted"]

    def bare(length=tokens):
        with ThreadPoolExecutor(slots) as pool:
            return sum(pool.map(ask, range(texts), [length] * texts))

    def sweep(length=tokens):
        with tempfile.TemporaryDirectory() as folder:
            options = {"temperatures": 1, "texts": texts, "length": length}
            return lexcount.sweep(server.url, folder, **options).new_tokens

    contenders = {"lexcount sweep": sweep, "bare requests": bare}
    options = ["--no-kv-unified", "--flash-attn", "on"]
    with LlamaServer(small_models.smollm(), *options, slots=slots, threads=threads) as server:
        for contender in contenders.values():
            contender(length=2)  # to warm up
        timings = alternate(contenders, pytestconfig.getoption("--rounds"))
    title, (ours, theirs) = (
        f"{texts} texts of {tokens} tokens through {slots} slots",
        timings.values(),
    )
    for name, timing in timings.items():
        assert timing.answer == texts * tokens
        figure(title, name, timing.answer / timing.median, "tokens/s")
    figure(
        title, "share of the server's speed", 100 * theirs.median / ours.median, "%", at_least=95
    )
