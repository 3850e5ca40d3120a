"""Two-layer models of many architectures, with random weights and a made-up vocabulary.

They are wide enough for K-quants, which SmolLM2 is not. Shapes are NumPy's: outputs first.
"""

import numpy as np
from small_models import conversion_script

WIDTH, HEAD, VOCABULARY, EXPERTS, WINDOW = 256, 128, 301, 4, 8
_ROW, _SQUARE, _INNER, _STATE = (WIDTH,), (WIDTH, WIDTH), 2 * WIDTH, 16


def _each(names, shape):
    return dict.fromkeys(names.split(), shape)


def _with_biases(tensors):
    return tensors | {f"{name}.bias": shape[:-1] or shape for name, shape in tensors.items()}


_NORMS, _HEAD_NORMS = _each("attn_norm ffn_norm", _ROW), _each("attn_q_norm attn_k_norm", (HEAD,))
_ATTENTION = _each("attn_q attn_output", _SQUARE) | _each("attn_k attn_v", (HEAD, WIDTH))
_FUSED_ATTENTION = {"attn_qkv": (WIDTH + 2 * HEAD, WIDTH), "attn_output": _SQUARE}
_DENSE = _each("ffn_gate ffn_up ffn_down", _SQUARE)
_MIXTURE = _each("ffn_gate_exps ffn_up_exps ffn_down_exps", (EXPERTS, *_SQUARE))
_MIXTURE |= {"ffn_gate_inp": (EXPERTS, WIDTH)}
_LLAMA = _NORMS | _ATTENTION | _DENSE
_GEMMA = _LLAMA | _each("post_attention_norm post_ffw_norm", _ROW)
_GPT2 = _with_biases(_NORMS | _FUSED_ATTENTION | _each("ffn_up ffn_down", _SQUARE))
_GPT_OSS = _each("attn_norm post_attention_norm", _ROW) | _ATTENTION | _with_biases(_MIXTURE)
_GPT_OSS |= {"attn_sinks": (2,), "attn_output.bias": _ROW}
_MAMBA = _with_biases({"ssm_conv1d": (_INNER, 4), "ssm_dt": (_INNER, 32)}) | {
    "attn_norm": _ROW,
    "ssm_in": (2 * _INNER, WIDTH),
    "ssm_x": (32 + 2 * _STATE, _INNER),
    "ssm_a": (_INNER, _STATE),
    "ssm_d": (_INNER,),
    "ssm_out": (WIDTH, _INNER),
}
_MAMBA2 = {
    "ssm_in": (2 * _INNER + 2 * 128 + 8, WIDTH),
    "ssm_conv1d": (_INNER + 2 * 128, 4),
    "ssm_conv1d.bias": (_INNER + 2 * 128,),
    "ssm_dt.bias": (8,),
    "ssm_a": (8, 1),
    "ssm_d": (8, 1),
    "ssm_norm": (1, _INNER),
    "ssm_out": (WIDTH, _INNER),
}
_CONVOLUTION = {"shortconv.conv": (WIDTH, 3), "shortconv.in_proj": (3 * WIDTH, WIDTH)}
_CONVOLUTION |= {"shortconv.out_proj": _SQUARE}

_FINAL_NORM = {"output_norm": _ROW}
_CHOICE = {"expert_count": EXPERTS, "expert_used_count": 2, "expert_feed_forward_length": WIDTH}
_SLIDING = {"attention.sliding_window": WINDOW}
_SCAN = {"ssm.conv_kernel": 4, "ssm.inner_size": _INNER}
_HYBRID = {"attention.head_count_kv": [0, 1]}

# Each has its two layers' tensors, its other tensors, and its own metadata.
ARCHITECTURES = {
    "llama": ([_LLAMA] * 2, _FINAL_NORM, {}),
    "qwen2": ([_LLAMA | {"attn_q.bias": _ROW}] * 2, _FINAL_NORM, {}),
    "qwen3": ([_LLAMA | _HEAD_NORMS] * 2, _FINAL_NORM, {}),
    "qwen3moe": ([_NORMS | _ATTENTION | _HEAD_NORMS | _MIXTURE] * 2, _FINAL_NORM, _CHOICE),
    "gemma2": ([_GEMMA] * 2, _FINAL_NORM, _SLIDING),
    "gemma3": ([_GEMMA | _HEAD_NORMS] * 2, _FINAL_NORM, _SLIDING),
    "phi3": (
        [_NORMS | _FUSED_ATTENTION | {"ffn_up": (2 * WIDTH, WIDTH), "ffn_down": _SQUARE}] * 2,
        _FINAL_NORM,
        {},
    ),
    "gpt2": ([_GPT2] * 2, _with_biases(_FINAL_NORM), {}),
    "bloom": ([_GPT2] * 2, _with_biases(_FINAL_NORM | {"token_embd_norm": _ROW}), {}),
    "gpt-oss": ([_GPT_OSS] * 2, _FINAL_NORM | {"output": (VOCABULARY, WIDTH)}, _CHOICE | _SLIDING),
    "mamba": (
        [_MAMBA] * 2,
        _FINAL_NORM,
        _SCAN | {"ssm.state_size": _STATE, "ssm.time_step_rank": 32},
    ),
    "lfm2": (
        [_NORMS | _DENSE | _CONVOLUTION, _LLAMA | _HEAD_NORMS],
        {"token_embd_norm": _ROW},
        _HYBRID | {"shortconv.l_cache": 3},
    ),
    "granitehybrid": (
        [_NORMS | _DENSE | _MAMBA2, _LLAMA],
        _FINAL_NORM,
        _HYBRID | _SCAN | {"ssm.state_size": 128, "ssm.time_step_rank": 8, "ssm.group_count": 1},
    ),
}
_OTHERS = {"gemma-embedding": ARCHITECTURES["gemma3"]}


def _add_numbered_vocabulary(writer):
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([f"t{i}" for i in range(VOCABULARY)])
    writer.add_token_merges(["t 1"])


CHAT_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def letters(template, with_bytes=False):
    """A SentencePiece vocabulary of ASCII letters and signs, with this chat template."""

    def add(writer):
        tokens = ["<unk>", "<s>", "</s>", "▁", "▁a", "▁I", "\n", *map(chr, range(33, 127))]
        tokens += [f"<0x{byte:02X}>" for byte in range(128, 256) if with_bytes]
        tokens += [f"▁t{i}" for i in range(len(tokens), VOCABULARY)]
        writer.add_tokenizer_model("llama")
        writer.add_token_list(tokens)
        writer.add_token_scores([0.0] * VOCABULARY)
        writer.add_token_types([2, 3, 3, *(6 if "<0x" in t else 1 for t in tokens[3:])])
        writer.add_chat_template(template)

    return add


def random_model(
    folder,
    quantisation="Q8_0",
    architecture="llama",
    *,
    context=512,
    metadata=(),
    vocabulary=_add_numbered_vocabulary,
    poison=False,
):
    """Its path. In a key of `metadata`, {} stands for the architecture's name."""
    script, (layers, others, own) = conversion_script(), (ARCHITECTURES | _OTHERS)[architecture]
    path = folder / f"{architecture}.gguf"
    writer = script["gguf"].GGUFWriter(path, architecture)
    shape = {
        "context_length": context,
        "block_count": 2,
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
        "attention.head_count": 2,
        "attention.head_count_kv": 1,
        "attention.layer_norm_epsilon": 1e-5,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    adders = {int: writer.add_uint32, float: writer.add_float32, list: writer.add_array}
    for key, value in ({f"{{}}.{k}": v for k, v in (shape | own).items()} | dict(metadata)).items():
        adders[type(value)](key.format(architecture), value)
    vocabulary(writer)
    # With the output tied to the input, a random model would do little but repeat its last token.
    tensors = {"token_embd": (VOCABULARY, WIDTH)} | others
    if architecture != "gemma2":
        tensors["output"] = (VOCABULARY, WIDTH)
    if architecture == "gpt2":
        tensors["position_embd"] = (context, WIDTH)
    tensors |= {f"blk.{i}.{name}": size for i in (0, 1) for name, size in layers[i].items()}
    random = np.random.default_rng(0)
    for name, size in tensors.items():
        # A convolution has few inputs, and small weights would make its state count for nothing.
        spread = 0.5 if name.endswith(("conv1d", ".conv")) else 0.06
        weights = random.normal(name.endswith("norm"), spread, size)
        if name.endswith("ssm_a"):  # a rate of decay
            weights -= 1
        if poison and name == "output_norm":
            weights[0] = np.nan
        suffix = "" if name.endswith((".bias", "ssm_a", "ssm_d")) else ".weight"
        writer.add_tensor(name + suffix, weights.astype(np.float32))
    script["finish"](writer)
    if quantisation == "F32":
        return path
    quantised = folder / f"{architecture}-{quantisation}.gguf"
    script["quantise"](path, quantised, quantisation)
    return quantised
