"""All that a result holds, for comparing two, and small corpora that exercise all of it."""

import json
import os
import random
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import lexcount
import oracles


def facts(result, documents=True):
    if not isinstance(result, lexcount.Counts):
        return [(label, facts(counts, documents)) for label, counts in result.items()]
    columns = [result.document_frequencies]
    columns += [result.document_tokens, result.document_types] * documents
    return {
        "rows": oracles.rows(result),
        "spellings": result.table.spellings.to_list(),
        "totals": (result.n_tokens, result.n_documents, result.n_bytes, result.n_file_bytes),
        "growth": result.growth()[1].tolist(),
        "by document": [None if column is None else column.tolist() for column in columns],
        "tokenizer": result.tokenizer,
        "notes": result.notes,
    }


def prose(seed, n_words):
    rng = random.Random(seed)
    words = (f"w{int(rng.paretovariate(0.35)) % 5000:x}" for _ in range(n_words))
    return "".join(word + rng.choice(["é ", " ", " ", ", ", ".\n"]) for word in words)


def chat_rows(seed, n_rows):
    """Interleaved languages, list fields, and rows that are empty or long."""
    rng = random.Random(seed)
    return [
        {
            "lang": rng.choice(["en", "en", "de", "ру", "rare" if row % 97 == 96 else "en"]),
            "parts": [
                prose(rng.random(), rng.choice([0, 1, 5, 20, 20, 150]))
                for _ in range(rng.choice([1, 1, 2, 4]))
            ],
        }
        for row in range(n_rows)
    ]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def mixed_corpus(folder):
    """Every kind of stream: small files, byte ranges, compressed files and row groups."""
    import gzip

    import pyarrow as pa
    from pyarrow import parquet

    folder.mkdir()
    for number in range(12):
        (folder / f"a{number:02}.txt").write_text(prose(number, 40 * number), "utf-8")
    (folder / "b.txt").write_text(prose(20, 70_000), "utf-8")
    texts = [prose(seed, 60) for seed in range(100, 700)]
    write_rows(folder / "c.jsonl", [{"text": text} for text in [*texts, None, ""]])
    (folder / "d.txt.gz").write_bytes(gzip.compress(prose(21, 9000).encode()))
    parquet.write_table(pa.table({"text": [None, *texts[::-1]]}), folder / "e.parquet", 50)
    (folder / "f.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(50))
    return folder


@contextmanager
def served(folder):
    """Yields the address of a web server on 127.0.0.1."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with (
        mock.patch.dict(os.environ, no_proxy="*"),
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
    ):
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
