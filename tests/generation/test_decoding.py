"""Logits against llama.cpp's own, and against themselves in any batch."""

import json
import re
import sys
from pathlib import Path

import lexcount
import numpy as np
import pytest
import small_models
from lexcount import _core
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import Decoder, check_kernels
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.protocol import Sampling
from lexcount.generation.sweep.samplers import make_sampler
from plain_llama import error, our_logits, own_llama, own_logits
from random_models import random_model


@pytest.fixture(scope="module")
def unquantised():
    """Quantised weights round their inputs to bytes, so on them any two kernels drift apart."""
    with LanguageModel([small_models.smollm(quantisation="F16")], gpu_layers=0) as loaded:
        yield loaded


def test_greedy_texts_equal_llama_cpps(unquantised):
    prompts = [unquantised.tokenize(text) for text in ("The", "It was a dark and stormy night;")]
    samplers = [make_sampler(Sampling(temperature=0), 0) for _ in prompts]
    with Decoder(unquantised, 2, 64) as decoder:
        logits = decoder.start(prompts)
        for _ in range(48):
            logits = decoder.step(_core.draw_each(samplers, logits))
    llama = own_llama(unquantised.paths[0])
    for prompt, sampler in zip(prompts, samplers, strict=True):
        theirs = llama.generate(prompt, temp=0)
        assert sampler.drawn() == [next(theirs) for _ in range(48)]


def test_a_real_model_is_as_true_to_its_unquantised_weights_as_in_llama_cpp(model, unquantised):
    """The drift of one text is a matter of chance, so this takes the mean of many."""
    licence = (Path(__file__).parents[2] / "LICENSE").read_text()
    texts = np.lib.stride_tricks.sliding_window_view(model.tokenize(licence), 12)[::5][:32]

    def logits(model, own_kernels):
        with Decoder(model, len(texts), 12, own_kernels=own_kernels) as decoder:
            decoder.start(texts[:, :1].tolist())
            return np.array([decoder.step(tokens).copy() for tokens in texts.T[1:].tolist()])

    truth = logits(unquantised, False)
    assert error(logits(unquantised, True), truth) < 0.002
    assert error(logits(model, True), truth) < 1.1 * error(logits(model, False), truth)
    assert check_kernels(model, 20, 1) is None


@pytest.mark.parametrize("architecture", ["llama", "qwen3moe"])
@pytest.mark.parametrize("quantisation", ["F32", "F16", "BF16", "Q8_0", "Q4_0", "Q4_K_M", "IQ4_NL"])
def test_logits_depend_on_neither_batch_nor_threads(
    tmp_path, monkeypatch, quantisation, architecture
):
    path, tokens = random_model(tmp_path, quantisation, architecture), range(20, 26)
    theirs = own_logits(own_llama(path), [7], tokens)
    for kernels in _core.decoding_kernels():
        monkeypatch.setenv("LEXCOUNT_KERNEL", kernels.name)
        with LanguageModel([path], gpu_layers=0) as model:
            alone = our_logits(model, [7], tokens, batch=1)
            for batch in (2, 11, 19, 40):
                np.testing.assert_array_equal(our_logits(model, [7], tokens, batch), alone)
            for batch, threads in [(1, 2), (9, 3)] if quantisation == "Q8_0" else [(9, 2)]:
                np.testing.assert_array_equal(our_logits(model, [7], [], batch, threads), alone[:1])
        assert error(alone, theirs) < 0.02


@pytest.mark.parametrize("kernels", [kernels.name for kernels in _core.decoding_kernels()])
def test_a_long_text_is_the_same_beside_a_longer_one(tmp_path, monkeypatch, kernels):
    """Past 512 tokens llama.cpp splits a lone text's attention, and a batch pads its caches."""
    monkeypatch.setenv("LEXCOUNT_KERNEL", kernels)
    prompt = np.random.default_rng(0).integers(300, size=600).tolist()
    path = random_model(tmp_path, context=2048)
    with LanguageModel([path], gpu_layers=0) as model, Decoder(model, 2, 1201) as decoder:
        decoder.start([prompt, prompt * 2])
        alone = our_logits(model, prompt, [9], batch=1, threads=2)[-1]
        np.testing.assert_array_equal(decoder.step([9, 9])[0], alone)


def test_an_unknown_kernel_is_refused(tiny_path, monkeypatch):
    monkeypatch.setenv("LEXCOUNT_KERNEL", "mmx")
    with pytest.raises(lexcount.UsageError, match=r"no kernel mmx here.*scalar"):
        LanguageModel([tiny_path])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ggml_is_loaded_once():
    """A second copy would have its own list of back ends, which llama.cpp never sees."""
    _core.Hook(runtime.ggml_address, runtime.choose_kernels())
    files = set(re.findall(r"/(libggml[\w-]*)(\.so\S*)", Path("/proc/self/maps").read_text()))
    assert len(files) == len({name for name, _ in files}) >= 3


@pytest.mark.parametrize(
    ("name", "stand_in", "reason"),
    [
        ("ggml_tensor_overhead", "ggml_graph_overhead", "its tensors have an unknown layout"),
        ("ggml_flash_attn_ext_add_sinks", "ggml_nbytes", "its tensors have an unknown layout"),
        ("ggml_custom_4d", "ggml_gone", "no function ggml_gone"),
        (None, None, "its logits and theirs differ"),
    ],
)
def test_a_sweep_goes_on_without_kernels_that_fail(
    tiny_path, tmp_path, monkeypatch, name, stand_in, reason
):
    address, step, said = runtime.ggml_address, Decoder.step, []
    monkeypatch.setattr(runtime, "ggml_address", lambda n: address(stand_in if n == name else n))
    if name is None:
        monkeypatch.setattr(Decoder, "step", lambda d, t: step(d, t) * (1.2 if d.hook else 1))
    options = {"temperatures": 1, "texts": 2, "length": 5, "threads": 1, "gpu_layers": 0}
    assert lexcount.sweep(tiny_path, tmp_path, say=said.append, **options).texts == 2
    assert reason in said[0] and "llama.cpp alone" in said[0]
    assert json.loads((tmp_path / "sweep.json").read_text())["runs"][0]["reproducible"] is False


def test_texts_go_on_unchanged_when_others_share_their_prompt_or_end(tiny_path):
    prompts = [[1, 2, 3], [4, 5], [1, 2, 3], [6, 7, 8, 9], [4, 5]]
    with LanguageModel([tiny_path], gpu_layers=0) as model, Decoder(model, 5, 16) as decoder:
        for _ in range(2):  # the second time over a used cache
            decoder.start(prompts)
            decoder.step([10, 11, 12, 13, 14])
            decoder.drop(3)
            decoder.drop(0)
            logits = decoder.step([20, 21, 22])
            for row, (text, token) in enumerate([(4, 20), (1, 21), (2, 22)]):
                alone = our_logits(model, prompts[text], [10 + text, token], batch=1)
                np.testing.assert_array_equal(logits[row], alone[-1])


def test_the_converted_model_knows_english_and_spells_every_byte(model):
    with Decoder(model, 1, 16) as decoder:
        logits = decoder.start([model.tokenize("one, two, three, four, five, six, seven,")])
        assert model.spell([int(logits.argmax())]) == b" eight"
    text = "naïve 日本語 🐋" + " " * 70 + "-" * 130
    ids = model.tokenize(text)
    assert model.spell(ids) == text.encode()
    assert max(len(model.spell([token])) for token in ids) > 32
