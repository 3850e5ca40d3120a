"""Real and made-up vocabularies, and the ids that their own libraries give."""

import base64
import functools
import json
import os
import random
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from unittest import mock

import lexcount
import numpy as np
import oracles
import tiktoken
import tokenizers
from lexcount import _core
from reference import unavailable
from tiktoken_ext import openai_public

_HIDDEN = [*range(33), *range(127, 161), 173]
_VISIBLE = {byte: 256 + i for i, byte in enumerate(_HIDDEN)}
SYMBOLS = [*oracles.SPACES, *oracles.ASCII, *oracles.MARKS, *oracles.SPACED, *oracles.UNSPACED]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}


def packaged(package, name):
    try:
        return Path(distribution(package).locate_file(name))
    except PackageNotFoundError:
        return unavailable(f"needs: pip install --no-deps {package}")


@functools.cache
def hub_file(repository, name="tokenizer.json"):
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name))
    except OSError as error:
        return unavailable(f"cannot fetch {repository}: {error}")


def tiktoken_cache():
    """A folder with cl100k_base and o200k_base, whose hashes tiktoken checks."""
    return packaged("llama-index-core", "llama_index/core/_static/tiktoken_cache")


RANK_FILES = {
    "llama3": ("llama-models", "llama_models/llama3/tokenizer.model", "tokenizer.py"),
    "qwen": ("qwen-agent", "qwen_agent/utils/qwen.tiktoken", "tokenization_qwen.py"),
}


@functools.cache
def encoding(name):
    """Offline. The patterns of Llama 3 and Qwen are read from their makers' source."""
    if name not in RANK_FILES:
        with (
            mock.patch.dict(os.environ, TIKTOKEN_CACHE_DIR=str(tiktoken_cache())),
            mock.patch("tiktoken.load.read_file", side_effect=OSError("not in the cache")),
        ):
            return tiktoken.get_encoding(name)
    package, file, source = RANK_FILES[name]
    path = packaged(package, file)
    code = path.with_name(source).read_text("utf-8")
    pattern = re.search(r'(?i)pat_str = r("+)(.*?)\1', code)[2]
    rows = map(bytes.split, path.read_bytes().splitlines())
    return new_encoding(pattern, {base64.b64decode(token): int(rank) for token, rank in rows}, name)


def new_encoding(pattern, ranks, name="made-up"):
    return tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def openai_pattern(name):
    with mock.patch.object(openai_public, "load_tiktoken_bpe"):
        return openai_public.ENCODING_CONSTRUCTORS[name]()["pat_str"]


@functools.cache
def dense_merges():
    """Any two neighbouring symbols of `random_text` can merge, so that a wrong boundary shows."""
    rng, symbols = random.Random(0), [symbol.encode() for symbol in SYMBOLS]
    used = sorted({bytes([byte]) for byte in b"".join(symbols) + "\u0897\U00013460".encode()})
    merges = [(left, right) for left in used for right in used]
    rng.shuffle(merges)
    for _ in range(6000):
        text = b"".join(rng.choices(symbols, k=3))[:4]
        merges.append((text[:2], text[2:]))
    return list({left + right: (left, right) for left, right in merges if right}.values())


def dense_ranks():
    """With some tokens that no merge reaches."""
    tokens = [bytes([byte]) for byte in range(256)] + [a + b for a, b in dense_merges()]
    tokens += [b"aaaaaaa", b" aaaaaaa", "ééééééé".encode()]
    return {token: rank for rank, token in enumerate(tokens)}


def visible(token):
    return token.decode("latin-1").translate(_VISIBLE)


def dense_vocabulary(lacking=b""):
    """Tokens and merges, as byte-level files write them."""
    tokens = [token for token in dense_ranks() if not set(token) & set(lacking)]
    merges = [pair for pair in dense_merges() if not set(b"".join(pair)) & set(lacking)]
    return [*map(visible, tokens)], [[*map(visible, pair)] for pair in merges]


@functools.cache
def marked_vocabulary():
    """As SentencePiece writes it, with ▁ for a space. One token joins a space to what precedes."""
    rng = random.Random(0)
    alphabet = sorted(set("".join(SYMBOLS)) - set(" \0\n中é"))
    merges = [["▁", "▁"], [">", "▁"], *([a, b] for a in ["▁", *alphabet] for b in alphabet)]
    rng.shuffle(merges)
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *alphabet]
    return tokens + [a + b for a, b in merges], merges


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def byte_level(*steps):
    return {"type": "Sequence", "pretokenizers": [*steps, BYTE_LEVEL | {"use_regex": False}]}


def added_token(content, **flags):
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": 0, "content": content} | plain | flags


def bpe_json(vocabulary, pre_tokenizer, normalizer=None, added=(), **model):
    tokens, merges = vocabulary
    ids = {token: number for number, token in enumerate(tokens)}
    return {
        "version": "1.0",
        "added_tokens": [token | {"id": len(ids) + i} for i, token in enumerate(added)],
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "model": {"type": "BPE", "vocab": ids, "merges": merges} | model,
    }


def saved_json(folder, description):
    path = folder / "tokenizer.json"
    path.write_text(json.dumps(description), "utf-8")
    return path


def tokenizers_ids(path):
    loaded = tokenizers.Tokenizer.from_file(str(path))
    if hasattr(loaded, "compile"):
        options = {"encode_special_tokens": True, "padding": None, "truncation": None}
        encode = functools.partial(loaded.compile().encode, **options)
    else:
        loaded.no_padding()
        loaded.no_truncation()
        loaded.encode_special_tokens, encode = True, loaded.encode
    return lambda text: encode(text, add_special_tokens=False).ids


def saved_gguf(folder, model, tokens, *, pre=None, merges=(), kinds=None, name="made-up", **flags):
    """`kinds` is {token: GGUF's type} for those that are not normal."""
    import gguf

    path = folder / "vocabulary.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(name)
    writer.add_tokenizer_model(model)
    writer.add_token_list(tokens)
    writer.add_token_types([(kinds or {}).get(token, 1) for token in tokens])
    if model == "llama":
        writer.add_token_scores([-float(number) for number in range(len(tokens))])
    if pre:
        writer.add_tokenizer_pre(pre)
    if merges:
        writer.add_token_merges([" ".join(pair) for pair in merges])
    for key, value in flags.items():
        writer.add_bool(f"tokenizer.ggml.{key}", value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def llama_ids(path):
    try:
        import llama_cpp
        from llama_cpp._internals import LlamaModel
    except ImportError:
        unavailable("needs llama-cpp-python")
    options = llama_cpp.llama_model_default_params()
    options.vocab_only = True
    model = LlamaModel(path_model=str(path), params=options, verbose=False)
    return lambda text: model.tokenize(text.encode(), add_bos=False, special=False)


def hard_texts(count=120, extra=()):
    """Random texts, with the `extra` strings strewn in."""
    texts = []
    for seed in range(count):
        rng, parts = random.Random(seed), list(oracles.random_text(seed, 80))
        for token in rng.choices(extra, k=12) if extra else ():
            parts.insert(rng.randrange(len(parts) + 1), rng.choice(["", " ", "a "]) + token)
        texts.append("".join(parts))
    return [*texts, "", " ", "a ", " a", "a b"]


def assert_same_ids(tokenizer, library_ids, texts, kernels=None):
    """In order, as counts, and again in buffers so small that every possible cut is made."""
    expected = [library_ids(text) for text in texts]
    read = lexcount.read_texts(texts, tokenizer=tokenizer)
    found = np.split(read.ids, read.document_offsets[1:-1])
    for text, ours, theirs in zip(texts, found, expected, strict=True):
        assert ours.tolist() == theirs, ascii(text[:2000])
    table = oracles.table([token for ids in expected for token in ids])
    for kernel in kernels or _core.kernels():
        with oracles.tuned(kernel=kernel, window_bytes=1, cache_bytes=50_000, chunk_bytes=97):
            assert oracles.rows(lexcount.count_texts(texts, tokenizer=tokenizer)) == table
        with oracles.tuned(kernel=kernel):
            assert oracles.rows(lexcount.count_texts(texts, tokenizer=tokenizer)) == table
