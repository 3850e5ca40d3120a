"""A small dump as real ones are: languages, code and junk, in shards sorted by source."""

import json
import random
from pathlib import Path

import pyarrow as pa
import reference
from pyarrow import parquet

BOOKS = {"en": "en-beagle", "de": "de-tom-sawyer", "fr": "fr-iliade", "ru": "ru-voyna-i-mir-1"}


def documents_by_source():
    rng = random.Random(0)
    texts = {language: reference.book(name)[2000:400_000] for language, name in BOOKS.items()}
    library = sorted(Path(json.__file__).parents[1].glob("[a-d]*.py"))
    texts["code"] = "".join(path.read_text("utf-8") for path in library)[:400_000]
    texts["junk"] = "\n".join(rng.randbytes(20).hex(" ", 4) for _ in range(2000))
    texts["junk"] += "\nclick here to accept all cookies" * 1500
    found = {}
    for source, text in texts.items():
        found[source], start = [], 0
        while start < len(text):
            stop = text.find("\n", start + int(rng.lognormvariate(8.3, 1.2))) + 1 or len(text)
            found[source].append(text[start:stop])
            start = stop
    return found


def write_shards(folder, documents=None):
    """The paths, in order: two shards a source, one as JSONL.zst and one as Parquet."""
    folder.mkdir(exist_ok=True)
    for number, (source, texts) in enumerate((documents or documents_by_source()).items()):
        rows = [{"source": source, "text": text} for text in texts]
        half = len(rows) // 2
        with pa.output_stream(folder / f"{number}-{source}-a.jsonl.zst") as file:
            file.write("".join(json.dumps(row) + "\n" for row in rows[:half]).encode())
        table = pa.Table.from_pylist(rows[half:])
        parquet.write_table(table, folder / f"{number}-{source}-b.parquet", 10)
    return sorted(folder.iterdir())
