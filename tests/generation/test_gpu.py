"""The GPU path against plain llama.cpp on the same device, for any of llama.cpp's GPU back ends.

LLAMA_CPP_LIB_PATH names the folder of such a build, if llama-cpp-python's own is for the CPU.
"""

import json
from contextlib import ExitStack
from dataclasses import replace

import lexcount
import numpy as np
import pytest
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import Decoder
from lexcount.generation.llama.memory import buffers, measure_room
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.pace import Pace
from plain_llama import error, own_llama, own_logits
from random_models import random_model
from scipy.special import log_softmax

pytestmark = pytest.mark.slow

# A batch takes other kernels than one text does, and they round differently.
TOLERANCE = 0.05


def needs_a_gpu():
    if not runtime.devices("gpu"):
        pytest.skip("llama.cpp finds no GPU")


@pytest.fixture(params=[None, 2, 0], ids=["all layers", "some layers", "no layers"])
def layers(request):
    """Two are the output and the second of the model's two layers."""
    if request.param != 0:
        needs_a_gpu()
    return request.param


def plain(path, layers):
    """It reads a prompt in our steps, since their size decides which device computes them."""
    steps = {"n_batch": 256, "n_ubatch": 256, "op_offload": layers != 0}
    return own_llama(path, n_gpu_layers=-1 if layers is None else layers, **steps)


@pytest.mark.parametrize("architecture", ["qwen3", "qwen3moe", "gemma3", "mamba", "lfm2"])
def test_logits_when_texts_share_a_prompt_or_end(tmp_path, architecture, layers):
    path = random_model(tmp_path, "Q8_0", architecture)
    prompts = [[1, 2, 3], list(range(4, 290)), [1, 2, 3], [6, 7]] * 3
    texts = [(prompt, []) for prompt in prompts]
    random, seen = np.random.default_rng(0), []
    with LanguageModel([path], layers) as model, Decoder(model, len(texts), 320) as decoder:
        assert bool(model.gpus) == (layers != 0)
        decoder.start(prompts)
        for ending in ([], [], [9, 0], [], [3], [8, 2, 1], []):
            for slot in ending:
                decoder.drop(slot)
                texts[slot] = texts[-1]
                texts.pop()
            tokens = random.integers(300, size=len(texts)).tolist()
            texts = [(p, [*ids, token]) for (p, ids), token in zip(texts, tokens, strict=True)]
            seen += zip(texts, decoder.step(tokens).copy(), strict=True)
    llama = plain(path, layers)
    errors = np.array([error(logits, own_logits(llama, *text)[-1]) for text, logits in seen])
    print(f"error: median {np.median(errors):.4f}, greatest {errors.max():.4f}")
    # Rounding can tip a token's choice of experts, which changes all its logits.
    assert np.quantile(errors, 0.9 if architecture == "qwen3moe" else 1) < TOLERANCE
    (_, tokens), logits = seen[-1]
    assert error(logits, own_logits(llama, [9], tokens[-1:])[-1]) > 2 * TOLERANCE


def test_an_interrupted_sweep_draws_from_llama_cpps_logits(tmp_path, monkeypatch, layers):
    path, folder = random_model(tmp_path, "Q4_K_M", "qwen3"), tmp_path / "sweep"
    options = {"temperatures": 1, "texts": 70, "length": 100, "allow_end": True, "threads": 2}
    advance = Pace.advance

    def fail_halfway(pace, n_texts, position):
        if position >= 50:
            raise OSError("halfway")
        advance(pace, n_texts, position)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="halfway"):
        patch.setattr("lexcount.generation.sweep.writer._SAVE_SECONDS", 0)
        patch.setattr(Pace, "advance", fail_halfway)
        lexcount.sweep(path, folder, gpu_layers=layers, **options)
    said = []
    result = lexcount.sweep(path, folder, gpu_layers=layers, say=said.append, **options)
    assert (result.texts, result.device.startswith("GPU")) == (70, layers != 0)
    assert any(message.startswith("Resuming") for message in said)
    rows = list(map(json.loads, (folder / "texts.jsonl").read_bytes().splitlines()))
    llama = plain(path, layers)
    assert 5 < sum(len(row["ids"]) < 100 for row in rows) < 65
    for row in rows:
        ids = row["ids"]
        assert llama.token_eos() not in ids[:-1]
        assert len(ids) == 100 or ids[-1] == llama.token_eos()
        nats = -log_softmax(own_logits(llama, row["prompt_ids"], ids[:-1]), axis=1)
        bits = nats[range(len(ids)), ids].mean() / np.log(2)
        # Logits that belonged to another text would add about a bit.
        assert row["model_surprisal"] == pytest.approx(bits, abs=0.1)


@pytest.mark.parametrize("layers", [None, 2], ids=["all layers", "some layers"])
@pytest.mark.parametrize("architecture", ["qwen3", "gemma3", "granitehybrid"])
def test_the_memory_foreseen_is_what_the_gpu_gives_up(tmp_path, architecture, layers):
    needs_a_gpu()
    path = random_model(tmp_path, "Q8_0", architecture, context=32_768)

    def free():
        return sum(gpu.free_memory for gpu in runtime.gpus_used(model.loading_log))

    with LanguageModel([path], layers) as model, ExitStack() as stack:
        room = measure_room(model, 30_000, 32, None)
        batch, before = min(32, room.batch(1)), free()
        with runtime.recording() as log:
            stack.enter_context(Decoder(model, batch, 30_000))
        # A software driver's free memory never changes, so there we take llama.cpp's word.
        logged = [sizes[gpu.name] for sizes in buffers(model, log.getvalue()) for gpu in model.gpus]
        taken = before - free() or sum(logged)
    assert batch >= 4
    foreseen = sum(f.each_worker + batch * f.each_text for f in room.footprints if f.gpu)
    print(f"{foreseen / 2**20:.0f} MiB foreseen, {taken / 2**20:.0f} MiB taken")
    assert taken == pytest.approx(foreseen, rel=0.05)


def test_a_text_too_long_for_the_driver_is_refused(tmp_path, monkeypatch):
    needs_a_gpu()
    monkeypatch.setattr(runtime, "largest_tensor", lambda gpu: 4 << 20)
    with pytest.raises(lexcount.InputError, match="too long for this GPU's driver"):
        lexcount.sweep(random_model(tmp_path, context=32_768), tmp_path / "sweep", length=30_000)


def test_a_small_gpu_bounds_the_batch_or_is_refused(tmp_path, monkeypatch):
    needs_a_gpu()
    path, devices = random_model(tmp_path, context=32_768), runtime.devices

    def sweep_with(free):
        def smaller(kind):
            return [replace(device, free_memory=free) for device in devices(kind)]

        def stop(progress):
            raise KeyboardInterrupt

        monkeypatch.setattr(runtime, "devices", smaller)
        lexcount.sweep(path, tmp_path / "sweep", texts=20, length=30_000, progress=stop)

    with pytest.raises(lexcount.InputError, match="too little GPU memory"):
        sweep_with(10 << 20)
    with pytest.raises(KeyboardInterrupt):
        sweep_with(400 << 20)
    (run,) = json.loads((tmp_path / "sweep/sweep.json").read_text())["runs"]
    # A text's cache is 30 MiB, and the two layers may be on two GPUs.
    assert 4 <= run["workers"] * run["batch"] <= 10 * min(2, len(devices("gpu")))
