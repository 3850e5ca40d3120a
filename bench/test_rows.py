"""What a condition and a second `by` add to plain counting. A ratio of 0.83 is 20% more time."""

import csv
import json
import random
from functools import lru_cache, partial

import corpora
import lexcount
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FOLDER = corpora.FOLDER / "rows"
MIXED = ("gcide", "linux-doc", "cyrillic")
TARGET = 1 / 1.2
LANGUAGES = ("en", "de", "fr", "ru")


@lru_cache(1)
def rows_of(size):
    """Rows of `size` characters, with fields that are drawn anew for each: the worst order."""
    rng, rows = random.Random(0), []
    for block in (block for name in MIXED for block in corpora.load(name).blocks()):
        for start in range(0, len(block), size):
            fields = {"lang": rng.choice(LANGUAGES), "year": rng.randrange(2020, 2024)}
            rows.append(
                fields | {"score": round(rng.random(), 4), "text": block[start : start + size]}
            )
    return rows


def prepared(size, suffix):
    path = FOLDER / f"rows-of-{size}.{suffix}"
    if path.exists():
        return path
    FOLDER.mkdir(parents=True, exist_ok=True)
    rows, unfinished = rows_of(size), path.with_suffix(".part")
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), unfinished, (4 << 20) // size)
    else:
        with open(unfinished, "w", encoding="utf-8", newline="") as file:
            if suffix == "csv":
                csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
            else:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return unfinished.rename(path)


def tokens(path, **options):
    found = lexcount.count(path, **options)
    return sum(c.n_tokens for c in found.values()) if options.get("by") else found.n_tokens


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    ("size", "tokenizer"), [(200, "words"), (200, "tekken"), (4000, "words"), (4000, "tekken")]
)
def test_rows(race, tokenizer, size, suffix, threads):
    path, loaded = prepared(size, suffix), lexcount.load_tokenizer(tokenizer)
    count = partial(tokens, path, tokenizer=loaded, threads=threads)
    case = f"{tokenizer}, {suffix}, rows of {size:,}"
    timed = partial(race, case=case, work=path.stat().st_size / 1e6, target=TARGET)
    # Every row passes, so that nothing is saved by counting less.
    timed("A condition", contenders={"where": partial(count, where="score>=0"), "plain": count})
    timed(
        "A second by",
        contenders={"two": partial(count, by=["lang", "year"]), "plain": count},
        listed={"one": partial(count, by="lang")},
    )
