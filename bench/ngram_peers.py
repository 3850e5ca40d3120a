"""N-gram counts by other libraries. From ids, each returns (distinct, counts, rows of ids)."""

import json

import chdb
import lexcount
import numpy as np
import polars as pl
import pyarrow as pa
from word_peers import UNUSUAL, WORD

TOP = 1000
BLOCK = 1 << 16  # NumPy is faster on slices that stay in cache

# One GROUP BY runs out of memory, even from a file, so the trigrams are parted by hash first.
DUCKDB = r"""
import duckdb, os, sys
folder, output, spill, memory, threads = sys.argv[1:]
config = {"threads": threads, "memory_limit": memory, "temp_directory": spill}
connection = duckdb.connect(config=config | {"preserve_insertion_order": False})
connection.execute("SET enable_progress_bar = false")
connection.execute(rf'''
COPY (
    WITH texts AS (
        SELECT text FROM read_json('{folder}/*.jsonl*', columns = {{'text': 'VARCHAR'}})
        UNION ALL SELECT text FROM read_parquet('{folder}/*.parquet')
    ), words AS (
        SELECT nfc_normalize(replace(replace(text, chr(173), ''), '’', chr(39))) AS plain,
            regexp_extract_all(plain, '[^\s\v\x85\pZ]+') AS w FROM texts
    ), trigrams AS (
        SELECT unnest(w[:-3]) AS a, unnest(w[2:-2]) AS b, unnest(w[3:]) AS c
        FROM words WHERE len(w) > 2
    )
    SELECT concat_ws(' ', a, b, c) AS type, hash(type) % 8 AS part FROM trigrams
) TO '{spill}/every' (FORMAT parquet, COMPRESSION lz4, PARTITION_BY part)''')
os.mkdir(output)
for part in range(8):
    connection.execute(f'''
    COPY (SELECT type, count(*) AS count FROM '{spill}/every/part={part}/*.parquet' GROUP BY type)
    TO '{output}/{part}.parquet' (FORMAT parquet, COMPRESSION zstd)''')
"""


def word_ids(path):
    """(ids, the words by id). The few lines that a pattern cannot split are left to lexcount."""
    line, words = pl.col("line"), pl.Categories.random()
    lines = pl.scan_lines(path, name="line", glob=False).collect(engine="streaming")["line"]
    rows = (lines.str.len_bytes() != lines.str.len_chars()).arg_true()  # those that are not ASCII
    others = lines.gather(rows)
    plain = others.str.replace_many(["’", "‘", "\xad"], ["'", "'", ""]).str.normalize("NFC")
    unusual = others.str.contains(rf"{UNUSUAL}|[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Thai}}]")
    if unusual.any():
        text = lexcount.read_texts(others.filter(unusual).to_list())
        split = np.split(np.array(text.counts.types())[text.ranks], text.document_offsets[1:-1])
        plain = plain.scatter(unusual.arg_true(), [*map(" ".join, split)])
    lines = lines.scatter(rows, plain) if len(rows) else lines
    found = line.str.to_lowercase().str.extract_all(WORD).explode().drop_nulls()
    coded = lines.to_frame().lazy().select(found.cast(pl.Categorical(words)))
    return coded.collect(engine="streaming")["line"].to_physical().to_numpy(), words.to_series()


def rolled(ids, n, base):
    """Each run of `n` ids as a number in this base, modulo 2^64."""
    keys = np.empty(len(ids) - n + 1, np.uint64)
    for start in range(0, len(keys), BLOCK):
        own = keys[start : start + BLOCK]
        wide = ids[start : start + len(own) + n - 1].astype(np.uint64)
        own[:] = wide[: len(own)]
        for offset in range(1, n):
            own *= np.uint64(base)
            own += wide[offset : offset + len(own)]
    return keys


def digits(keys, n, base):
    return np.column_stack([keys // np.uint64(base**p) % np.uint64(base) for p in range(n)[::-1]])


def commonest(keys):
    """(distinct, counts, keys). Sorts `keys`."""
    keys.sort()
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True])
    counts = np.diff(starts)
    # A partition is slow among many ties, so most rows are ruled out first.
    rows = np.flatnonzero(counts >= np.sort(counts[::64])[-TOP])
    rows = rows[np.argsort(-counts[rows])[:TOP]]
    return len(counts), counts[rows], keys[starts[rows]]


def with_numpy(ids, n):
    base = int(ids.max()) + 1
    if base**n < 2**64:
        distinct, counts, keys = commonest(rolled(ids, n, base))
        return distinct, counts, digits(keys, n, base)
    # Too long for 64 bits, so the opening trigrams are numbered first.
    openings, numbers = np.unique(rolled(ids[: 3 - n], 3, base), return_inverse=True)
    rest = np.uint64(base ** (n - 3))
    distinct, counts, keys = commonest(
        numbers.view(np.uint64) * rest + rolled(ids[3:], n - 3, base)
    )
    parts = digits(openings[keys // rest], 3, base), digits(keys % rest, n - 3, base)
    return distinct, counts, np.hstack(parts)


def with_rolling_hash(ids, n):
    """Only the winners are held against the text, so the number of distinct ones is unproven."""
    hashes = rolled(ids, n, 0x9E3779B97F4A7C15)
    distinct, counts, keys = commonest(hashes.copy())
    likely = np.zeros(1 << 20, bool)
    likely[(keys & np.uint64(len(likely) - 1)).view(np.int64)] = True
    places = np.flatnonzero(likely[hashes.view(np.int64) & (len(likely) - 1)])
    order = np.argsort(keys)
    winners = order.take(keys.searchsorted(hashes[places], sorter=order), mode="clip")
    places, winners = (own[keys[winners] == hashes[places]] for own in (places, winners))
    uses = np.lib.stride_tricks.sliding_window_view(ids, n)[places]
    rows = np.empty((TOP, n), ids.dtype)
    rows[winners] = uses
    assert (rows[winners] == uses).all()
    return distinct, counts, rows


def with_clickhouse(ids, n, threads):
    base, first = int(ids.max()) + 1, min(n, 3)
    columns = {"a": rolled(ids[: len(ids) - n + first], first, base)}
    columns |= {"b": rolled(ids[3:], n - 3, base)} if n > 3 else {}
    packed, keys = pa.table(columns), ", ".join(columns)  # noqa: F841 (the query names it)
    query = f"""SELECT count() AS n, {keys} FROM Python(packed) GROUP BY {keys}
        ORDER BY n DESC LIMIT {TOP} SETTINGS max_threads = {threads}, exact_rows_before_limit = 1"""
    result = json.loads(chdb.query(query, "JSONCompact").bytes())
    counts, *parts = np.array([[*map(int, row)] for row in result["data"]], np.uint64).T
    rows = [digits(own, size, base) for own, size in zip(parts, (first, n - 3), strict=False)]
    return result["rows_before_limit_at_least"], counts, np.hstack(rows)
