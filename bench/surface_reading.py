"""Ways of reading and splitting text, each as a function of a sample."""

import bz2
import lzma
import re
from collections import Counter
from functools import partial

import lexcount
import numpy as np
import polars as pl
import tekken_peers
import word_peers
from lexcount.timing import Contender
from surface_inputs import Case

PAIRS = r"\w+ \w+"


def tally(frame, pattern, by=()):
    """Matches that hold no space, sought only in the distinct pieces between spaces."""
    pieces = frame.select(*by, pl.col("text").str.split(" ")).explode("text")
    matches = pl.col("text").str.normalize("NFC").str.to_lowercase().str.extract_all(pattern)
    distinct = pieces.group_by(*by, "text").len().with_columns(matches).explode("text")
    return distinct.group_by(*by, "text").agg(pl.sum("len")).collect(engine="streaming")


def in_python(sample, count):
    """Plain Python is the fastest peer only while starting a library costs more than the job."""
    return {} if sample.size == "large" else {"Counter": count}


def count_texts(sample):
    def with_counter():
        return Counter(re.findall(r"\w+", "\n".join(sample.lines).lower()))

    peers = {"polars": lambda: tally(pl.LazyFrame({"text": sample.lines}), word_peers.WORD)}
    return Case(lambda: lexcount.count_texts(sample.lines), peers | in_python(sample, with_counter))


def rows(form, scan, sample, by=None):
    path = sample.file(form)
    peer = {"polars": lambda: tally(scan(path).lazy(), word_peers.WORD, [by] if by else [])}
    return Case(partial(lexcount.count, path, by=by), peer)


def rule(tokenizer, pattern, sample):
    path = sample.file()

    def with_polars():
        lines = pl.scan_lines(path, name="text")
        if " " not in pattern:
            return tally(lines, pattern)
        matches = pl.col("text").str.normalize("NFC").str.to_lowercase().str.extract_all(pattern)
        return lines.select(matches.explode()).group_by("text").len().collect(engine="streaming")

    python = in_python(sample, lambda: Counter(re.findall(pattern, path.read_text().lower())))
    ours = partial(lexcount.count, path, tokenizer=tokenizer)
    return Case(ours, {"polars": with_polars} | python)


def characters(sample):
    def with_numpy():
        return np.bincount(np.frombuffer(path.read_text().lower().encode("utf-32-le"), np.uint32))

    path = sample.file()
    return Case(partial(lexcount.count, path, tokenizer="characters"), {"np.bincount": with_numpy})


def beside_plain(call, form, sample, **options):
    plain = {"plain counting": partial(lexcount.count, sample.file())}
    return Case(partial(call, sample.file(form), **options), plain, floor=True)


def compressed(form, codec, sample):
    path = sample.file(form)
    alone = {"decompressing": lambda: codec.decompress(path.read_bytes())}
    return Case(partial(lexcount.count, path), alone, floor=True)


def encoded(sample, ours, theirs):
    def same_ids(text, rows):
        return np.array_equal(text.ids - tekken_peers.SPECIAL_IDS, rows.layout.content.data)

    run = partial(ours, tokenizer=lexcount.load_tokenizer("tekken"))
    return Case(run, {"gigatoken": Contender(theirs, tekken_peers.cold_gigatoken)}, agree=same_ids)


def read_tekken(sample):
    path = sample.file()
    return encoded(sample, partial(lexcount.read, path), lambda peer: peer.encode_files(path))


def read_texts_tekken(sample):
    lines = sample.lines
    return encoded(sample, partial(lexcount.read_texts, lines), lambda p: p.encode_batch(lines))


def read_texts(sample):
    counting = {"count_texts": partial(lexcount.count_texts, sample.lines)}
    return Case(partial(lexcount.read_texts, sample.lines), counting, floor=True)


def count_ids(shape, sample):
    def same_counts(counts, theirs):
        return np.array_equal(counts.frequencies, theirs[counts.ids])

    ids = shape(sample.ids)
    peer = {"np.bincount": lambda: np.bincount(np.ravel(ids))}
    return Case(partial(lexcount.count_ids, ids), peer, agree=same_counts)


count = partial(beside_plain, lexcount.count)
CASES = {
    "count_texts": count_texts,
    "count, CSV": partial(rows, "csv", pl.scan_csv),
    "count, TSV": partial(rows, "tsv", partial(pl.scan_csv, separator="\t")),
    "count, JSON array": partial(rows, "json", pl.read_json),
    "count, by a field": partial(rows, "jsonl", pl.scan_ndjson, by="site"),
    "count, whitespace": partial(rule, "whitespace", r"\S+"),
    "count, regex for words": partial(rule, r"regex:\w+", r"\w+"),
    "count, regex for pairs": partial(rule, f"regex:{PAIRS}", PAIRS),
    "count, characters": characters,
    "count, xz": partial(compressed, "txt.xz", lzma),
    "count, bzip2": partial(compressed, "txt.bz2", bz2),
    "count, UTF-16": partial(count, "utf-16.txt"),
    "count, Latin-1": partial(count, "latin-1.txt", encoding="latin-1"),
    "count, errors replaced": partial(count, "damaged.txt", errors="replace"),
    "count, Gutenberg stripped": partial(count, "ebook.txt", strip_gutenberg=True),
    "count, documents": partial(count, "jsonl", documents=True),
    "count_and_read": partial(beside_plain, lexcount.count_and_read, "txt", limit=10**6),
    "read": partial(beside_plain, lexcount.read, "txt"),
    "read, Tekken": read_tekken,
    "read_texts": read_texts,
    "read_texts, Tekken": read_texts_tekken,
    "count_ids, array": partial(count_ids, np.asarray),
    "count_ids, rows of 64": partial(count_ids, lambda a: a[: len(a) // 64 * 64].reshape(-1, 64)),
    "count_ids, list": partial(count_ids, np.ndarray.tolist),
}
