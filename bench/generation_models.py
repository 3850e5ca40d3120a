"""Models of a real shape with random weights, for timing where none can be downloaded.

Speed depends on the shape and the weight types, and hardly on the values.
"""

import ctypes
import math

import gguf
import numpy as np

HEAD, CACHED_HEADS = 128, 8
# Qwen3's layers, width, feed-forward width and vocabulary. "Wide" is a seventh of the 1.7B model in
# both layers and vocabulary, so that a token's time is shared out as it is in the whole model.
SHAPES = {
    "wide": (4, 2048, 6144, 21_696),
    "1.7B": (28, 2048, 6144, 151_936),
    "8B": (36, 4096, 12_288, 151_936),
}
_BLOCK, _POOL_BLOCKS = 256, 4096


def _pool(kind):
    """Blocks of normal weights as ggml quantises them. Billions would take it minutes."""
    from llama_cpp import llama_cpp

    values = np.random.default_rng(0).normal(0, 0.02, (_POOL_BLOCKS, _BLOCK)).astype(np.float32)
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.empty((_POOL_BLOCKS, _BLOCK // weights * size), np.uint8)
    library = llama_cpp.load_shared_library("ggml-base", llama_cpp._base_path)
    sizes = map(ctypes.c_int64, (0, _POOL_BLOCKS, _BLOCK))
    library.ggml_quantize_chunk(int(kind), values.ctypes, blocks.ctypes, *sizes, None)
    return blocks


def _tensors(layers, width, hidden, vocabulary, quantisation):
    """Names, shapes and types, as llama-quantize mixes them.

    The output has six bits or more, and in Q4_K_M and Q5_K_M so have half of two matrices.
    """
    kinds = gguf.GGMLQuantizationType
    usual = kinds[quantisation.removesuffix("_M")]
    yield "token_embd", (vocabulary, width), usual
    yield "output", (vocabulary, width), usual if quantisation in ("Q8_0", "F16") else kinds.Q6_K
    yield "output_norm", (width,), kinds.F32
    for i in range(layers):
        finer = i < layers // 8 or i >= 7 * layers // 8 or (i - layers // 8) % 3 == 2
        mixed = kinds.Q6_K if finer and quantisation.endswith("_M") else usual
        for name, shape, kind in [
            ("attn_norm", (width,), kinds.F32),
            ("attn_q", (width, width), usual),
            ("attn_k", (CACHED_HEADS * HEAD, width), usual),
            ("attn_v", (CACHED_HEADS * HEAD, width), mixed),
            ("attn_q_norm", (HEAD,), kinds.F32),
            ("attn_k_norm", (HEAD,), kinds.F32),
            ("attn_output", (width, width), usual),
            ("ffn_norm", (width,), kinds.F32),
            ("ffn_gate", (hidden, width), usual),
            ("ffn_up", (hidden, width), usual),
            ("ffn_down", (width, hidden), mixed),
        ]:
            yield f"blk.{i}.{name}", shape, kind


def qwen3_shaped(folder, size, quantisation="Q4_K_M"):
    """The path of a model with the shape of Qwen3 at that size, made if it is missing."""
    path = folder / f"random-qwen3-{size}-{quantisation}.gguf"
    if path.exists():
        return path
    layers, width, hidden, vocabulary = SHAPES[size]
    writer = gguf.GGUFWriter(path.with_suffix(".part"), "qwen3")
    kinds = gguf.LlamaFileType
    writer.add_file_type(getattr(kinds, f"MOSTLY_{quantisation}", kinds.GUESSED))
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
    writer.add_token_list([*map(chr, range(33, 324)), *(f"t{i}" for i in range(291, vocabulary))])
    writer.add_token_merges(["t 1"])
    writer.add_bos_token_id(vocabulary - 1)
    writer.add_eos_token_id(vocabulary - 1)
    writer.add_add_bos_token(False)
    tensors, random = list(_tensors(*SHAPES[size], quantisation)), np.random.default_rng(1)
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
