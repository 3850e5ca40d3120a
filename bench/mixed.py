"""A corpus as real dumps are: languages, code and junk, in shards that are sorted by source."""

import base64
import json
import random
import tempfile
from itertools import chain, islice
from pathlib import Path

import corpora
import pyarrow as pa
import synthetic
from pyarrow import parquet

FULL_MEGABYTES = 1000
_PROSE = ("gcide", "linux-doc", "european", "cyrillic", "cjk")
_SHARD_BYTES = 32 << 20


def shards(megabytes=FULL_MEGABYTES):
    """The folder of a gigabyte, or of an even share of its documents. Made once, then kept."""
    folder = corpora.FOLDER / f"mixed-{megabytes}"
    if not folder.exists():
        corpora.FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=corpora.FOLDER) as drafts:
            (draft := Path(drafts, "shards")).mkdir()
            for number, (source, texts) in enumerate(_by_shard(megabytes / FULL_MEGABYTES)):
                write = _write_parquet if number % 2 else _write_jsonl
                write(draft / f"{number:03}-{source}", source, texts)
            draft.rename(folder)
    return folder


def _by_shard(share):
    room, rng = FULL_MEGABYTES * 10**6, random.Random(0)
    sources = {name: corpora.load(name).blocks() for name in _PROSE}
    sources |= {"junk": _junk(), "code": corpora.load("linux").blocks()}
    for source, blocks in sources.items():
        texts, size = [], 0
        for text in _documents(blocks):
            if (room := room - (n_bytes := len(text.encode()))) < 0:
                break
            if rng.random() < share:
                texts.append(text)
            if (size := size + n_bytes) > _SHARD_BYTES:
                yield source, texts
                texts, size = [], 0
        if texts:
            yield source, texts


def _documents(blocks):
    """Whole lines, in log-normal lengths from a sentence to a short book."""
    rng = random.Random(1)
    for block in blocks:
        start = 0
        while start < len(block):
            stop = block.find("\n", start + int(rng.lognormvariate(7.8, 1.4))) + 1 or len(block)
            yield block[start:stop]
            start = stop


def _junk():
    rng = random.Random(2)
    lines = chain(synthetic.log_lines(200_000), synthetic.number_rows(200_000))
    while block := "".join(islice(lines, 5000)):
        yield block
    for _ in range(10):
        yield base64.encodebytes(rng.randbytes(750_000)).decode()
        yield "Click here to accept all cookies.\n" * 20_000


def _write_jsonl(stem, source, texts):
    rows = (json.dumps({"source": source, "text": text}, ensure_ascii=False) for text in texts)
    with pa.output_stream(f"{stem}.jsonl.zst") as file:
        file.write("".join(f"{row}\n" for row in rows).encode())


def _write_parquet(stem, source, texts):
    table = pa.table({"source": [source] * len(texts), "text": texts})
    parquet.write_table(table, f"{stem}.parquet", 1000, compression="zstd")
