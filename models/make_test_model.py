"""Make the small GGUF models that the tests, benchmarks and documented study use.

    python models/make_test_model.py [--instruct] [--quantisation Q8_0]

It fetches SmolLM2-135M (Apache 2.0, by Hugging Face) from the hub, writes it as GGUF into
lexcount's cache folder, and prints the path. It needs the `gguf` package, and no torch.
"""

import argparse
import json
import os
import re
import tempfile
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from lexcount.generation.llama import runtime
from lexcount.machine import cache_folder


def read_safetensors(path):
    """Each tensor as 32-bit floats. NumPy has no bfloat16, which is their upper half."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    header = json.loads(bytes(data[8:start]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        begin, end = (start + offset for offset in entry["data_offsets"])
        halves = np.asarray(data[begin:end]).view("<u2").reshape(entry["shape"])
        yield name, (halves.astype(np.uint32) << 16).view(np.float32)


def pair_rotated_rows(weights, n_heads):
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    halves = weights.reshape(n_heads, 2, -1, weights.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weights.shape)


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_vocabulary(writer, config, tokenizer, options):
    ids = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [kinds.CONTROL if i in special else kinds.NORMAL for i in range(len(ids))]
    )
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if "chat_template" in options:
        writer.add_chat_template(options["chat_template"])


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def convert(repo, path):
    config, tokenizer, options = (
        json.loads(Path(hf_hub_download(repo, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(repo.partition("/")[2])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    add_shape(writer, config)
    add_vocabulary(writer, config, tokenizer, options)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q": config["num_attention_heads"], "k": config["num_key_value_heads"]}
    for name, weights in read_safetensors(hf_hub_download(repo, "model.safetensors")):
        if rotated := re.search(r"\.([qk])_proj\.", name):
            weights = pair_rotated_rows(weights, heads[rotated[1]])
        stored = weights.astype(np.float16) if weights.ndim == 2 else weights
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    finish(writer)


def quantise(source, target, quantisation):
    llama = runtime.llama()
    options = llama.llama_model_quantize_default_params()
    options.ftype = gguf.LlamaFileType[f"MOSTLY_{quantisation}"]
    if llama.llama_model_quantize(os.fsencode(source), os.fsencode(target), options):
        raise RuntimeError(runtime.take_error())


def make(instruct=False, quantisation="Q8_0"):
    """The model's path in the cache, where it is made if it is missing."""
    name = "SmolLM2-135M-Instruct" if instruct else "SmolLM2-135M"
    path = cache_folder() / "models" / f"{name}-{quantisation}.gguf"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            halves, quantised = Path(folder, "F16.gguf"), Path(folder, "quantised.gguf")
            convert(f"HuggingFaceTB/{name}", halves)
            quantise(halves, quantised, quantisation)
            quantised.replace(path)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--instruct", action="store_true", help="the instruction-tuned model")
    parser.add_argument("--quantisation", default="Q8_0", help="Q8_0, Q4_K_M, F16 and so on")
    print(make(**vars(parser.parse_args())))
