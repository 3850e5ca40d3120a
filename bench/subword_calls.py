"""Calls for `fresh.first_call`: the fastest peers for SentencePiece's BPE, WordPiece and Unigram.

Each peer's function loads a tokenizer.json, and returns what turns a batch of bytes into ids.
"""

import re
from functools import partial

import numpy as np
from token_calls import in_batches, tally_on_threads, tokenizers_batches

# No token of these vocabularies has a newline, and BERT and XLM-R drop it.
_BEFORE_A_NEWLINE = re.compile(rb"(?<=[^\r])\n")


def chunks(path, prefix, size=1 << 18):
    """A file's bytes. With `prefix` they open with a space, as Mistral's text does."""
    with open(path, "rb") as file:
        rest = b" " * prefix
        while data := file.read(size):
            if found := _BEFORE_A_NEWLINE.search(data, max(len(data) - (1 << 14), 0)):
                yield rest + memoryview(data)[: found.start()]
                rest = data[found.start() :]
            else:
                rest += data
        yield rest


def peer_counts(peer, path, description, size, threads, prefix):
    if peer == "nanotoken, whole file":
        return _nanotoken_whole(path, description, size, threads)
    if peer == "tokenizers":
        return tokenizers_batches(path, description, size, threads, partial(chunks, prefix=prefix))
    encode = _PEERS[peer](str(description))
    return partial(in_batches, chunks(path, prefix), encode, size, threads)


def _texts(batch):
    return [chunk.decode() for chunk in batch]


def _gigatoken(description):
    import awkward  # noqa: F401, since gigatoken would import it in the call
    import gigatoken

    tokenizer = gigatoken.Tokenizer(description)
    return lambda batch: [tokenizer.encode_batch(batch).layout.content.data]


def _nanotoken(description):
    import nanotoken

    tokenizer = nanotoken.Tokenizer(description)
    return lambda batch: [tokenizer.encode_batch(batch, add_special_tokens=False).ids]


def _nanotoken_whole(path, description, size, threads):
    import nanotoken

    tokenizer = nanotoken.Tokenizer(str(description))

    def call():
        ids = tokenizer.encode_files(path, add_special_tokens=False).ids
        return tally_on_threads(ids, size, threads)

    return call


def _tokie(description):
    import tokie

    tokenizer = tokie.Tokenizer.from_json(description)
    return lambda batch: [tokenizer.encode_batch_flat(_texts(batch), False)[0]]


def _splintr(description):
    import splintr

    tokenizer = splintr.from_json(description)
    return lambda batch: [np.frombuffer(tokenizer.encode_batch_flat(_texts(batch))[0], np.uint32)]


_PEERS = {
    "gigatoken": _gigatoken,
    "nanotoken": _nanotoken,
    "tokie": _tokie,
    "splintr": _splintr,
}
