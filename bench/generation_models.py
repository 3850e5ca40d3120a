"""Models of a real shape with random weights, for timing where none can be downloaded.

Speed depends on the shape and the weight types, and hardly on the values.
"""

import ctypes
import math

import gguf
import numpy as np

VOCABULARY, HEAD, CACHED_HEADS = 151_936, 128, 8
# Qwen3's layers, width and feed-forward width.
SHAPES = {"1.7B": (28, 2048, 6144), "8B": (36, 4096, 12_288)}
_BLOCK, _POOL_BLOCKS = 256, 4096


def _pool(kind):
    """Blocks of normal weights as ggml quantises them. Billions would take it minutes."""
    from llama_cpp import llama_cpp

    values = np.random.default_rng(0).normal(0, 0.02, (_POOL_BLOCKS, _BLOCK)).astype(np.float32)
    blocks = np.empty((_POOL_BLOCKS, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
    library = llama_cpp.load_shared_library("ggml-base", llama_cpp._base_path)
    sizes = map(ctypes.c_int64, (0, _POOL_BLOCKS, _BLOCK))
    library.ggml_quantize_chunk(int(kind), values.ctypes, blocks.ctypes, *sizes, None)
    return blocks


def _tensors(layers, width, hidden):
    """Names, shapes and types. Q4_K_M gives six bits to the output and to half of two matrices."""
    kinds = gguf.GGMLQuantizationType
    yield "token_embd", (VOCABULARY, width), kinds.Q4_K
    yield "output", (VOCABULARY, width), kinds.Q6_K
    yield "output_norm", (width,), kinds.F32
    for i in range(layers):
        finer = i < layers // 8 or i >= 7 * layers // 8 or (i - layers // 8) % 3 == 2
        mixed = kinds.Q6_K if finer else kinds.Q4_K
        for name, shape, kind in [
            ("attn_norm", (width,), kinds.F32),
            ("attn_q", (width, width), kinds.Q4_K),
            ("attn_k", (CACHED_HEADS * HEAD, width), kinds.Q4_K),
            ("attn_v", (CACHED_HEADS * HEAD, width), mixed),
            ("attn_q_norm", (HEAD,), kinds.F32),
            ("attn_k_norm", (HEAD,), kinds.F32),
            ("attn_output", (width, width), kinds.Q4_K),
            ("ffn_norm", (width,), kinds.F32),
            ("ffn_gate", (hidden, width), kinds.Q4_K),
            ("ffn_up", (hidden, width), kinds.Q4_K),
            ("ffn_down", (width, hidden), mixed),
        ]:
            yield f"blk.{i}.{name}", shape, kind


def qwen3_shaped(folder, size):
    """The path of a Q4_K_M model with the shape of Qwen3 at that size, made if it is missing."""
    path = folder / f"random-qwen3-{size}-Q4_K_M.gguf"
    if path.exists():
        return path
    layers, width, hidden = SHAPES[size]
    writer = gguf.GGUFWriter(path.with_suffix(".part"), "qwen3")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_K_M)
    writer.add_context_length(40_960)
    writer.add_block_count(layers)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(hidden)
    writer.add_head_count(width // HEAD)
    writer.add_head_count_kv(CACHED_HEADS)
    writer.add_rope_freq_base(1e6)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list([*map(chr, range(33, 324)), *(f"t{i}" for i in range(291, VOCABULARY))])
    writer.add_token_merges(["t 1"])
    writer.add_bos_token_id(VOCABULARY - 1)
    writer.add_eos_token_id(VOCABULARY - 1)
    writer.add_add_bos_token(False)
    tensors, random = list(_tensors(layers, width, hidden)), np.random.default_rng(1)
    for name, shape, kind in tensors:
        values, size = gguf.GGML_QUANT_SIZES[kind]
        n_bytes = math.prod(shape) // values * size
        writer.add_tensor_info(f"{name}.weight", shape, np.dtype(np.float32), n_bytes, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    pools = {kind: _pool(kind) for kind in {kind for _, shape, kind in tensors if len(shape) > 1}}
    for _, shape, kind in tensors:
        if kind in pools:
            picks = random.integers(_POOL_BLOCKS, size=math.prod(shape) // _BLOCK)
            writer.write_tensor_data(pools[kind].take(picks, axis=0))
        else:
            writer.write_tensor_data(np.ones(shape, np.float32))
    writer.close()
    return path.with_suffix(".part").replace(path)
