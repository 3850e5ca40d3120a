"""Tekken counts by other libraries, each at the best settings found. All return counts by rank."""

import base64
import functools
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

import gigatoken
import tiktoken
import token_calls
from lexcount.timing import Contender

SPECIAL_IDS = 1000
RANKS = 131_072 - SPECIAL_IDS
# After a newline, a token can go on into white space or a slash. These bytes may begin one.
MAY_JOIN = b" \t\n\v\f\r/\xc2\xe1\xe2\xe3"


@functools.cache
def vocabulary():
    """(Tekken's pattern, {token: rank})"""
    path = distribution("mistral-common").locate_file("mistral_common/data/tekken_240718.json")
    model = json.loads(path.read_bytes())
    ranks = {base64.b64decode(t["token_bytes"]): t["rank"] for t in model["vocab"][:RANKS]}
    return model["config"]["pattern"], ranks


def chunks(path, size=1 << 20):
    """A file's bytes, cut only where no token spans the cut."""
    with open(path, "rb") as file:
        while parts := [part for part in (file.read(size), file.readline()) if part]:
            while (ahead := file.peek(1)) and ahead[0] in MAY_JOIN:
                parts.append(file.readline())
            yield b"".join(parts)


tally = functools.partial(token_calls.tally, size=RANKS)


def in_batches(path, encode, threads):
    return token_calls.in_batches(chunks(path), encode, RANKS, threads)


def cold_gigatoken():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tekken.tiktoken")
        lines = (b"%s %d\n" % (base64.b64encode(t), rank) for t, rank in vocabulary()[1].items())
        path.write_bytes(b"".join(lines))
        return gigatoken.Tokenizer.from_tiktoken(path, pretokenizer="nemotron")


def gigatoken_whole(path, threads):
    def run(tokenizer):
        ids = tokenizer.encode_files(path).layout.content.data
        return token_calls.tally_on_threads(ids, RANKS, threads)

    return Contender(run, prepare=cold_gigatoken)


def gigatoken_batches(path, threads):
    def run(tokenizer):
        return in_batches(path, lambda b: [tokenizer.encode_batch(b).layout.content.data], threads)

    return Contender(run, prepare=cold_gigatoken)


@functools.cache
def tiktoken_encoding():
    pattern, ranks = vocabulary()
    return tiktoken.Encoding("tekken", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def tiktoken_ids(chunk):
    return tiktoken_encoding().encode_to_numpy(chunk.decode(), disallowed_special=())


def with_tiktoken(path, threads):
    def run(_):
        with ThreadPoolExecutor(threads) as pool:
            return in_batches(path, lambda batch: pool.map(tiktoken_ids, batch), threads)

    return Contender(run, prepare=tiktoken_encoding, rounds=1)


@functools.cache
def tokenizer_json():
    """Tekken as a byte-level tokenizer.json, where any two tokens that spell a third may merge."""
    pattern, ranks = vocabulary()
    hidden = [*range(33), *range(127, 161), 173]
    visible = {byte: 256 + i for i, byte in enumerate(hidden)}
    vocab = {token.decode("latin-1").translate(visible): rank for token, rank in ranks.items()}
    halves = ((token[:i], token[i:]) for token in vocab for i in range(1, len(token)))
    merges = [(left, right) for left, right in halves if left in vocab and right in vocab]
    steps = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False},
        {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
    ]
    model = {"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": True}
    splitter = {"type": "Sequence", "pretokenizers": steps}
    return json.dumps(
        {"version": "1.0", "added_tokens": [], "pre_tokenizer": splitter, "model": model}
    )


def with_tokenizers(path, threads):
    def prepare():
        return token_calls.tokenizers_encoder(tokenizer_json(), threads)

    return Contender(lambda encode: in_batches(path, encode, threads), prepare=prepare, rounds=1)
