"""`compare` beside counting both sources, and beside a polars join of two saved counts."""

import json
import sys

import mixed
import numpy as np
import pytest
import reference
from lexcount.data.counts import Counts, TokenizerInfo
from lexcount.data.table import FrequencyTable, Strings
from lexcount.timing import alternate
from processes import LEXCOUNT, peak_of, spelled

TITLE = "Comparing"

# Less than lexcount does: no sample of equal size, no floor and no test.
POLARS = """
import json, sys, polars as pl
a, b = (pl.scan_parquet(path).select("type", "count") for path in sys.argv[1:])
joined = a.join(b, on="type", how="full", coalesce=True).fill_null(0)
x, y = pl.col("count"), pl.col("count_right")
p, q, n = x / x.sum(), y / y.sum(), x.sum() + y.sum()
def term(share, other):
    return pl.when(share > 0).then(share * (share / other).log()).otherwise(0)
bits = (term(p, (p + q) / 2) + term(q, (p + q) / 2)).sum() / 2 / 0.6931471805599453
g2 = 2 * (term(x, (x + y) * (x.sum() / n)) + term(y, (x + y) * (y.sum() / n)))
table = joined.collect()
top = table.with_columns(g2=g2).top_k(100, by="g2").sort("g2", descending=True)
print(json.dumps([table.select(bits).item(), top["type"][0]]))
"""


def run(threads, *arguments):
    peak, printed = peak_of(*LEXCOUNT, *arguments, "--json", f"--threads={threads}")
    return peak, json.loads(printed)


def two_corpora(folder, megabytes):
    """The mixed corpus, and its shards in reverse without the junk."""
    whole, filtered = mixed.shards(megabytes), folder / "filtered"
    filtered.mkdir()
    for number, shard in enumerate(sorted(whole.iterdir(), reverse=True)):
        if "junk" not in shard.name:
            (filtered / f"{number:03}-{shard.name}").symlink_to(shard)
    return whole, filtered


@pytest.mark.parametrize(
    ("megabytes", "only", "at_most"), [(1000, ["--only=keywords"], 3), (100, [], None)]
)
def test_corpora(figure, tmp_path, threads, megabytes, only, at_most):
    sources = two_corpora(tmp_path, megabytes)
    contenders = {
        "compare": lambda: run(threads, "compare", *sources, *only, "--memory=1G"),
        "count": lambda: [run(threads, "count", source)[1]["tokens"] for source in sources],
    }
    ours, counting = alternate(contenders, 1).values()
    peak, result = ours.answer
    assert [source["tokens"] for source in result["sources"]] == counting.answer
    assert result["significant"]
    case = f"two corpora of {megabytes:,} MB, {'keywords' if only else 'all laws'}"
    figure(TITLE, f"{case}: time", ours.median, "s")
    figure(
        TITLE, f"{case}: over counting both", ours.median / counting.median, "x", at_most=at_most
    )
    figure(TITLE, f"{case}: peak memory", peak >> 20, "MiB", at_most=1024)


def save_counts(path, n_types, seed):
    """Zipf's law, with noise in the common types. Half of the rarest are in no other table."""
    rng, numbers = np.random.default_rng(seed), np.arange(n_types)
    counts = 1 + rng.poisson(n_types / (numbers + 1) * rng.lognormal(0, 0.1, n_types))
    numbers[n_types // 2 :: 2] += (1 + seed) * n_types
    order = np.lexsort((rng.random(n_types), -counts))
    words = Strings(spelled(numbers[order])[:, :7].ravel(), 7 * np.arange(n_types + 1))
    table = FrequencyTable(counts[order], np.arange(n_types), words)
    Counts(table, TokenizerInfo("words", "words", "words"), int(counts.sum())).save(path)
    return path


def test_saved_counts(race, figure, tmp_path, threads):
    paths = [save_counts(tmp_path / f"{seed}.parquet", 10**7, seed) for seed in (0, 1)]

    def ours():
        (pair,) = run(threads, "compare", *paths, "--only=keywords")[1]["pairs"]
        return pair["divergence"]["whole_bits"], pair["keywords"]["strongest"][0]["type"]

    def polars():
        return json.loads(peak_of(sys.executable, "-c", POLARS, *paths)[1])

    race(
        "Comparing saved counts",
        "10 million types each",
        {"lexcount": ours, "polars": polars},
        agree=lambda a, b: a[0] == pytest.approx(b[0]) and a[1] == b[1],
        target=0.5,
    )
    peak, _ = run(threads, "compare", *paths, "--memory=512M")
    figure(TITLE, "two saved counts, all laws: peak memory", peak >> 20, "MiB", at_most=512)


def test_books(figure, threads):
    books = [reference.book_path(name) for name in ("en-moby-dick", "en-tom-sawyer")]
    (timing,) = alternate({"books": lambda: run(threads, "compare", *books)}).values()
    figure(TITLE, "Moby Dick and Tom Sawyer, all laws", timing.median, "s")
