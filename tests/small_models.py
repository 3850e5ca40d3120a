"""GGUF models for tests and benchmarks: SmolLM2-135M, and tiny ones with random weights."""

import functools
import runpy
from pathlib import Path

import numpy as np
from reference import unavailable


@functools.cache
def _script():
    try:
        import llama_cpp  # noqa: F401

        return runpy.run_path(str(Path(__file__).parents[1] / "models/make_test_model.py"))
    except ModuleNotFoundError as error:
        unavailable(f"{error.name} is not installed")


def smollm(instruct=False):
    """Made once, into lexcount's cache folder."""
    make = _script()["make"]
    try:
        return make(instruct)
    except OSError as error:
        unavailable(f"cannot fetch SmolLM2 from the hub: {error}")


def random_model(folder, quantisation, experts=0, poison=False):
    """A two-layer Llama wide enough for K-quants, which SmolLM2 is not. It has no tokenizer."""
    script, width, vocabulary = _script(), 256, 301
    writer = script["gguf"].GGUFWriter(folder / "random.gguf", "llama")
    shape = {
        "max_position_embeddings": 512,
        "hidden_size": width,
        "num_hidden_layers": 2,
        "intermediate_size": width,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "rope_theta": 10_000,
        "rms_norm_eps": 1e-5,
    }
    script["add_shape"](writer, shape)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([f"t{i}" for i in range(vocabulary)])
    writer.add_token_merges(["t 1"])
    tensors = {"token_embd": (vocabulary, width), "output_norm": (width,)}
    layer = {"attn_norm": (width,), "ffn_norm": (width,)}
    layer |= dict.fromkeys(("attn_q", "attn_output"), (width, width))
    layer |= dict.fromkeys(("attn_k", "attn_v"), (width // 2, width))
    if experts:
        writer.add_expert_count(experts)
        writer.add_expert_used_count(2)
        layer["ffn_gate_inp"] = (experts, width)
    for part in ("ffn_gate", "ffn_up", "ffn_down"):
        layer |= {f"{part}_exps": (experts, width, width)} if experts else {part: (width, width)}
    tensors |= {f"blk.{i}.{name}": size for i in range(2) for name, size in layer.items()}
    random = np.random.default_rng(0)
    for name, size in tensors.items():
        weights = random.normal(0, 0.06, size) if len(size) > 1 else np.ones(size)
        if poison and name == "output_norm":
            weights[0] = np.nan
        writer.add_tensor(f"{name}.weight", weights.astype(np.float32))
    script["finish"](writer)
    if quantisation == "F32":
        return folder / "random.gguf"
    script["quantise"](folder / "random.gguf", folder / f"{quantisation}.gguf", quantisation)
    return folder / f"{quantisation}.gguf"
