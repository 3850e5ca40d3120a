"""Calls for `fresh.first_call`: lexcount and the fastest tokenizers, given a tokenizer.json.

Each function loads a vocabulary and imports what the call will need, and returns the call. A peer's
call gives counts by id, or the ids in order if `size`, the size of the vocabulary, is None.
"""

import importlib
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np

_LATIN_OR_CYRILLIC = rb"(?:(?<=[a-z])|(?<=[\xd0\xd1].)) (?=[a-z\xd0\xd1])"
_JOINT = re.compile(_LATIN_OR_CYRILLIC + rb"|(?<=[\xe5-\xe9]..)" + "。".encode())


def our_counts(path, source, threads, raw=False):
    """The counts, and the growth curve that no peer is asked for."""
    import lexcount

    tokenizer, count = lexcount.load_tokenizer(source), lexcount.count

    def call():
        counts = count(path, tokenizer=tokenizer, threads=threads, raw=raw)
        counts.growth()
        return counts

    return call


def our_text(path, source, threads, raw=False):
    import lexcount

    tokenizer = lexcount.load_tokenizer(source)
    return partial(lexcount.read, path, tokenizer=tokenizer, threads=threads, raw=raw)


def chunks(path, size=1 << 20):
    """A file's bytes, cut only where neither GPT-2 nor Tekken joins.

    That is at a space between letters. Chinese has none, and is cut before a full stop.
    """
    with open(path, "rb") as file:
        rest = b""
        while data := file.read(size):
            joint = _JOINT.search(data, max(len(data) - (1 << 14), 0))
            if joint:
                yield rest + memoryview(data)[: joint.start()]
                rest = data[joint.start() :]
            else:
                rest += data
        yield rest


def tally(ids, size):
    """np.bincount widens its input first, so slices that fit the cache are up to 4x faster."""
    counts = np.zeros(size, np.int64)
    for start in range(0, len(ids), 1 << 20):
        counts += np.bincount(ids[start : start + (1 << 20)], minlength=size)
    return counts


def tally_on_threads(ids, size, threads):
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(partial(tally, size=size), np.array_split(ids, threads)))


def in_batches(source, encode, size, threads):
    """Encode 16 chunks a thread at a time, while other threads tally the batch before."""
    batches = iter(lambda: list(islice(source, 16 * threads)), [])
    if size is None:
        return [ids for batch in batches for ids in encode(batch)]
    with ThreadPoolExecutor(threads) as pool:
        tallies = [pool.submit(tally, ids, size) for batch in batches for ids in encode(batch)]
        return sum(done.result() for done in tallies)


def _gigatoken(description):
    import awkward  # noqa: F401, since gigatoken would import it in the call
    import gigatoken

    return gigatoken.Tokenizer.from_json(description.read_text("utf-8"))


def gigatoken_whole(path, description, size, threads):
    tokenizer = _gigatoken(description)

    def call():
        ids = tokenizer.encode_files(path).layout.content.data
        return [ids] if size is None else tally_on_threads(ids, size, threads)

    return call


def gigatoken_batches(path, description, size, threads, cut=chunks):
    tokenizer = _gigatoken(description)

    def encode(batch):
        return [tokenizer.encode_batch(batch).layout.content.data]

    return partial(in_batches, cut(path), encode, size, threads)


def flat_batches(library, path, description, size, threads, cut=chunks):
    """snaptokens and fastokens, which take strings and give all their ids as one buffer."""
    tokenizer = importlib.import_module(library).Tokenizer.from_file(str(description))

    def encode(batch):
        ids, _ = tokenizer.encode_batch_flat([chunk.decode() for chunk in batch])
        return [np.frombuffer(ids, np.uint32)]

    return partial(in_batches, cut(path), encode, size, threads)


def tokenizers_encoder(description, threads):
    """Hugging Face's library, compiled, with its ids taken as arrays."""
    import tokenizers

    tokenizers.set_max_threads(threads)
    tokenizer = tokenizers.Tokenizer.from_str(description).compile()

    def encode(batch):
        rows = tokenizer.encode_batch([c.decode() for c in batch], add_special_tokens=False)
        return [np.from_dlpack(row.ids_dlpack) for row in rows]

    return encode


def tokenizers_batches(path, description, size, threads, cut=chunks):
    encode = tokenizers_encoder(description.read_text("utf-8"), threads)
    return partial(in_batches, cut(path), encode, size, threads)
