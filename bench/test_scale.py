"""Tables larger than memory, merging, clusters, groups and figures by document."""

import json
import os
import sys
from functools import partial

import corpora
import duckdb
import lexcount
import mixed
import polars as pl
import pytest
import test_formats
import word_peers
from clusters import loopback_cluster
from lexcount.parallel import using_threads
from lexcount.timing import Contender
from processes import LEXCOUNT, peak_of, write_distinct_words
from surface_tables import WRITERS

CAP = 1 << 30
both_tokenizers = pytest.mark.parametrize("tokenizer", ["words", "tekken"])

# Under the cap DuckDB runs out of memory unless it groups and sorts in separate queries.
_DUCKDB = """
import duckdb, sys, tempfile
order, out, threads, *queries = sys.argv[1:]
with tempfile.TemporaryDirectory(prefix=out) as folder:
    settings = {"memory_limit": "1GiB", "threads": threads, "temp_directory": folder}
    run = duckdb.connect(config=settings | {"preserve_insertion_order": False}).execute
    run("SET enable_progress_bar = false")
    for number, query in enumerate(queries):
        run(f"COPY ({query}) TO '{folder}/{number}.parquet' (COMPRESSION uncompressed)")
    run(f"COPY (FROM '{folder}/*.parquet' ORDER BY {order}) TO '{out}' (COMPRESSION zstd)")
"""
# Less than lexcount does: it splits at spaces only, and finds no first positions.
# It takes the words in two halves, since grouping all at once runs out of memory.
_COUNT = r"""
SELECT type, count(*) AS count FROM (
    SELECT unnest(string_split(line, ' ')) AS type
    FROM read_csv('{}', columns = {{'line': 'VARCHAR'}}, delim = E'\x1f', quote = '', escape = '',
                  header = false, auto_detect = false, buffer_size = 4000000)
) WHERE type <> '' AND hash(type) % 2 = {} GROUP BY type
"""
_MERGE = """
SELECT type, sum(count)::BIGINT AS count, min(first_position) AS first_position FROM ({})
GROUP BY type
"""
_ARROW_MERGE = """
import json, sys, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq
pa.set_cpu_count(int(sys.argv[3]))
def shifted(path, start):
    table = pq.read_table(path)
    return table.set_column(2, "first_position", pc.add(table[2], start))
table = pa.concat_tables(shifted(*part) for part in json.loads(sys.argv[1]))
table = table.group_by("type").aggregate([("count", "sum"), ("first_position", "min")])
table = table.rename_columns(["type", "count", "first_position"])
table = table.sort_by([("count", "descending"), ("first_position", "ascending")])
pq.write_table(table, sys.argv[2], compression="zstd", use_dictionary=["count"])
"""


# It neither ranks the types nor finds their first positions.
_POLARS_GROUPS = """
import sys, polars as pl
path, out, word = sys.argv[1:]
words = pl.col("text").str.normalize("NFC").str.to_lowercase().str.extract_all(word)
rows = pl.scan_ndjson(path).select("group", type=words).explode("type").drop_nulls()
rows.group_by("group", "type").agg(count=pl.len().cast(pl.Int64)).sink_parquet(out)
"""


def writing(out, *command):
    """A contender whose answer is (its output, its peak resident bytes)."""
    return lambda: (out, peak_of(*command)[0])


def ours(out, threads, *arguments):
    return writing(out, *LEXCOUNT, *arguments, "-o", out, f"--threads={threads}")


def with_duckdb(out, threads, order, *queries):
    return writing(out, sys.executable, "-c", _DUCKDB, order, out, threads, *queries)


def same_rows(columns, first, second):
    digest = f"SELECT count(*), bit_xor(hash({columns})) FROM '{{}}'"
    return len({duckdb.sql(digest.format(out)).fetchall()[0] for out, _ in (first, second)}) == 1


def list_peaks(figure, case, timings):
    for name, timing in timings.items():
        limit = CAP >> 20 if name == "lexcount" else None
        figure("Peak memory", f"{case}: {name}", timing.answer[1] >> 20, "MiB", at_most=limit)
        timing.answer[0].unlink()


def same_tables(first, second):
    return first.to_arrow().equals(second.to_arrow())


@pytest.mark.slow
def test_100_million_words(race, figure, threads, tmp_path):
    if not (words := corpora.FOLDER / "distinct-words.txt").exists():
        words.parent.mkdir(parents=True, exist_ok=True)
        write_distinct_words(words.with_suffix(".part"), 100_000_000).rename(words)
    halves = [_COUNT.format(words, half) for half in range(2)]
    capped, free = tmp_path / "capped.parquet", tmp_path / "free.parquet"
    timings = race(
        "100 million distinct words under a cap of 1 GiB",
        "count and save",
        {
            "lexcount": ours(capped, threads, "count", words, "--memory=1G"),
            "DuckDB": with_duckdb(tmp_path / "duckdb.parquet", threads, "count DESC", *halves),
        },
        listed={"lexcount, no cap": ours(free, threads, "count", words, "--memory=1T")},
        agree=partial(same_rows, "type, count"),
        target=2,
    )
    assert capped.read_bytes() == free.read_bytes()
    slowdown = timings["lexcount"].median / timings["lexcount, no cap"].median
    figure("The cost of a cap", "1 GiB against none", slowdown, "times as long", at_most=2.5)
    list_peaks(figure, "100 million words", timings)


def test_merging(race, figure, threads, tmp_path):
    """Four shards of 8 million types, each of which shares half of them with the next."""
    parts, start = [], 0
    for number in range(4):
        words = write_distinct_words(tmp_path / "words.txt", 8_000_000, 4_000_000 * number)
        (counts := lexcount.count(words)).save(path := tmp_path / f"{number}.parquet")
        parts.append((str(path), start))
        start += counts.n_tokens
    words.unlink()
    shifted = "SELECT type, count, first_position + {1} AS first_position FROM '{0}'"
    query = _MERGE.format(" UNION ALL ".join(shifted.format(*part) for part in parts))
    paths, out = [path for path, _ in parts], tmp_path / "arrow.parquet"
    timings = race(
        "Merging saved counts under a cap of 1 GiB",
        "32 million rows to 20 million",
        {
            "lexcount": ours(tmp_path / "ours.parquet", threads, "merge", *paths, "--memory=1G"),
            "DuckDB": with_duckdb(
                tmp_path / "duckdb.parquet", threads, "count DESC, first_position", query
            ),
            "Arrow, no cap": writing(
                out, sys.executable, "-c", _ARROW_MERGE, json.dumps(parts), out, threads
            ),
        },
        agree=partial(same_rows, "type, count, first_position"),
    )
    list_peaks(figure, "merging", timings)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("dask"), 2) as (_, client):
        yield client


@pytest.mark.corpora("huge")
@both_tokenizers
def test_cluster(race, client, corpus, tokenizer):
    count = partial(lexcount.count, tokenizer=lexcount.load_tokenizer(tokenizer))
    count(corpora.load("gcide").path, client=client)  # the workers import lexcount
    race(
        "Two one-thread workers against two threads",
        f"{corpus.label}, {tokenizer}",
        {
            "workers": partial(count, corpus.path, client=client),
            "threads": partial(count, corpus.path, threads=2),
        },
        agree=same_tables,
        work=corpus.megabytes,
        target=0.8,
    )


@pytest.mark.corpora("linux")
@both_tokenizers
def test_checkpoint(race, corpus, tokenizer, threads, tmp_path_factory):
    count = partial(lexcount.count, corpus.path, tokenizer=tokenizer, threads=threads)
    fresh = partial(tmp_path_factory.mktemp, "checkpoint")
    race(
        "With a checkpoint against without",
        f"{corpus.label}, {tokenizer}",
        {"with": Contender(lambda folder: count(checkpoint=folder), fresh), "without": count},
        agree=same_tables,
        work=corpus.megabytes,
    )


@pytest.mark.parametrize("case", ["documents.jsonl", "million-rows.parquet", "small-files", "text"])
@both_tokenizers
def test_documents(race, case, tokenizer, threads):
    texts = [corpora.load(name).path for name in corpora.USUAL[:4]]
    sources = texts if case == "text" else test_formats.prepared(case)
    count = partial(
        lexcount.count,
        sources,
        tokenizer=tokenizer,
        threads=threads,
        format=test_formats.format_of(case),
    )
    race(
        "Figures by document against plain counting",
        f"{'four large text files' if case == 'text' else case}, {tokenizer}",
        {"by document": partial(count, documents=True), "plain": count},
        agree=lambda first, second: (
            first.to_arrow().drop("document_frequency") == second.to_arrow()
        ),
        target=0.5,
    )


def test_groups(race, threads):
    count = partial(
        lexcount.count, test_formats.prepared("small-files"), threads=threads, format="text"
    )
    race(
        "A result for each file against one for all",
        "100,000 files, words",
        {"by file": partial(count, by="file"), "plain": count},
        agree=lambda groups, whole: sum(c.n_tokens for c in groups.values()) == whole.n_tokens,
    )


def test_a_million_groups(race, figure, threads, tmp_path):
    """Each is one row of 100 characters of English."""
    text = " ".join(corpora.load("gcide").path.read_text("utf-8").split())
    starts = (100 * number % (len(text) - 100) for number in range(10**6))
    rows = ({"group": f"user{n}", "text": text[at : at + 100]} for n, at in enumerate(starts))
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    out = tmp_path / "polars.parquet"
    timings = race(
        "A million groups",
        "count and save",
        {
            "lexcount": ours(tmp_path / "ours.parquet", threads, "count", path, "--by=group"),
            "polars": writing(
                out, sys.executable, "-c", _POLARS_GROUPS, path, out, word_peers.WORD
            ),
        },
        agree=partial(same_rows, '"group", type, count'),
    )
    for name, timing in timings.items():
        figure("Peak memory", f"a million groups: {name}", timing.answer[1] >> 20, "MiB")


def test_loading_and_exporting(race, threads, tmp_path):
    counts = lexcount.count(write_distinct_words(tmp_path / "words.txt", 10**7))
    frame, title = counts.to_polars(), "Ten million types"
    for suffix in "parquet", "csv", "jsonl":
        contenders = {
            "lexcount": partial(counts.save, tmp_path / f"ours.{suffix}"),
            "polars": partial(flushed, WRITERS[suffix], frame, tmp_path / f"theirs.{suffix}"),
        }
        with using_threads(threads):
            race(title, f"save, .{suffix}", contenders, agree=None)
    path = tmp_path / "ours.parquet"
    contenders = {
        "lexcount": lambda: len(lexcount.load(path, threads=threads)),
        "polars": lambda: len(pl.read_parquet(path)),
    }
    race(title, "load", contenders)


def flushed(write, frame, path):
    """To the disk, as lexcount's files are."""
    with open(path, "wb") as file:
        write(frame, file)
        os.fsync(file.fileno())


@both_tokenizers
def test_memory_by_threads(figure, tokenizer):
    for threads in 2, 16, 64:
        command = *LEXCOUNT, "count", mixed.shards(), "-t", tokenizer, f"--threads={threads}"
        case = f"mixed, {tokenizer}, {threads} threads"
        figure("Peak memory", case, peak_of(*command)[0] >> 20, "MiB")
