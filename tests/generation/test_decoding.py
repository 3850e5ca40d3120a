"""Logits against llama.cpp's own, and against themselves in any batch."""

import ctypes
import json
import re
import sys
from functools import partial
from pathlib import Path

import lexcount
import numpy as np
import pytest
from lexcount import _core
from lexcount.generation.llama import decoder as decoding
from lexcount.generation.llama import runtime
from lexcount.generation.llama.decoder import Decoder, make_kernels
from lexcount.generation.llama.model import LanguageModel
from lexcount.generation.sweep.protocol import Sampling
from lexcount.generation.sweep.samplers import make_sampler
from plain_llama import error, our_logits, own_llama, own_logits
from random_models import random_model


def test_greedy_texts_equal_llama_cpps(model, base_path):
    prompts = [model.tokenize(text) for text in ("The", "It was a dark and stormy night;")]
    samplers = [make_sampler(Sampling(temperature=0), 0) for _ in prompts]
    with Decoder(model, 2, 64) as decoder:
        logits = decoder.start(prompts)
        for _ in range(48):
            logits = decoder.step(_core.draw_each(samplers, logits))
    llama = own_llama(base_path)
    for prompt, sampler in zip(prompts, samplers, strict=True):
        theirs = llama.generate(prompt, temp=0)
        assert sampler.drawn() == [next(theirs) for _ in range(48)]


def test_logits_in_a_batch_are_llama_cpps_for_one_text(model, base_path):
    prompt, tokens = list(range(1000, 1252)), list(range(300, 308))  # it passes a step of the cache
    theirs = own_logits(own_llama(base_path), prompt, tokens)
    np.testing.assert_array_equal(our_logits(model, prompt, tokens, batch=5), theirs)


@pytest.mark.parametrize("architecture", ["llama", "qwen3moe"])
@pytest.mark.parametrize("quantisation", ["F32", "F16", "BF16", "Q8_0", "Q4_0", "Q4_K_M", "IQ4_NL"])
def test_logits_depend_on_neither_batch_nor_threads(
    tmp_path, monkeypatch, quantisation, architecture
):
    path, tokens = random_model(tmp_path, quantisation, architecture), range(20, 26)
    with LanguageModel([path], gpu_layers=0) as model:
        alone = our_logits(model, [7], tokens, batch=1)
        for batch, threads in [(2, 1), (19, 1), (40, 1)]:
            np.testing.assert_array_equal(our_logits(model, [7], tokens, batch, threads), alone)
        for batch, threads in [(1, 2), (9, 3)] if quantisation == "Q8_0" else [(9, 2)]:
            np.testing.assert_array_equal(our_logits(model, [7], [], batch, threads), alone[:1])
        for bits, batch in [(0, 11), (256, 1), (256, 11), (256, 14)]:
            monkeypatch.setattr(decoding, "make_kernels", partial(make_kernels, bits))
            np.testing.assert_array_equal(our_logits(model, [7], tokens, batch), alone)
    # llama.cpp repacks some types, and then rounds otherwise.
    assert error(alone, own_logits(own_llama(path), [7], tokens)) < 0.02


def test_the_kernels_still_match_this_release_of_llama_cpp(model):
    """If they did not, texts would stay right and come several times slower."""
    info, f16, q8_0 = runtime.llama().llama_print_system_info(), 1, 8
    if sys.platform == "win32" or b"AVX2 = 1" not in info:
        pytest.skip("the kernels need AVX2, and GCC or Clang")
    assert make_kernels(256).vector_bits(q8_0) == 256
    if b"AVX512_VNNI = 1" in info:
        assert (make_kernels().vector_bits(f16), make_kernels().vector_bits(q8_0)) == (512, 512)
    elif b"AVX512 = 1" not in info:
        assert make_kernels().vector_bits(f16) == 256


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ggml_is_loaded_once():
    """A second copy would have its own list of back ends, which llama.cpp never sees."""
    make_kernels()
    files = set(re.findall(r"/(libggml[\w-]*)(\.so\S*)", Path("/proc/self/maps").read_text()))
    assert len(files) == len({name for name, _ in files}) >= 3


def ggml(name, *arguments):
    """Calls one of ggml's functions, whose arguments and result all fit in a pointer."""
    signature = ctypes.CFUNCTYPE(*[ctypes.c_size_t] * (len(arguments) + 1))
    return signature(runtime.ggml_address(name))(*arguments)


class Arena(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("memory", ctypes.c_void_p), ("bare", ctypes.c_bool))


@pytest.mark.parametrize(
    ("request_", "taken"),
    [
        (("ggml_prec_set_acc", 10), True),
        (("ggml_prec_set_acc", 5), False),
        (("ggml_prec_set_src", 15, 1), False),
        (("ggml_mul_mat_set_hint", 1), False),
    ],
    ids=str,
)
def test_a_product_with_parameters_that_we_do_not_know_is_left_alone(request_, taken):
    begin = ctypes.CFUNCTYPE(ctypes.c_size_t, Arena)(runtime.ggml_address("ggml_init"))
    arena, kernels = begin(Arena(1 << 16)), make_kernels()
    node = ggml("ggml_mul_mat", arena, *(ggml("ggml_new_tensor_1d", arena, 0, 64) for _ in "ab"))
    ggml(request_[0], node, *request_[1:])
    visit, owner = kernels.callback()
    runtime.llama().ggml_backend_sched_eval_callback(visit)(node, True, owner)
    assert ctypes.string_at(ggml("ggml_op_desc", node)) == (b"CUSTOM" if taken else b"MUL_MAT")
    ggml("ggml_free", arena)


@pytest.mark.parametrize(
    ("name", "stand_in", "reason"),
    [
        ("ggml_tensor_overhead", "ggml_graph_overhead", "its tensors have an unknown layout"),
        ("ggml_get_type_traits_cpu", "ggml_get_type_traits", "dot products has an unknown layout"),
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
        monkeypatch.setattr(Decoder, "step", lambda d, t: step(d, t) * (1.2 if d._kernels else 1))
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
