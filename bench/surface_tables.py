"""What is done with a `Counts` or a `Text`, each as a function of a sample and a folder."""

from collections import Counter
from dataclasses import replace
from functools import partial

import lexcount
import numpy as np
import polars as pl
import pyarrow as pa
from lexcount import Text
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from surface_inputs import Case

WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": pl.DataFrame.write_csv,
    "tsv": partial(pl.DataFrame.write_csv, separator="\t"),
    "jsonl": pl.DataFrame.write_ndjson,
}


def fresh(counts):
    """Without anything that an earlier call has cached."""
    return replace(counts, table=replace(counts.table))


def save(suffix, sample, folder):
    frame = pl.from_arrow(sample.counts.to_arrow())
    peer = partial(WRITERS[suffix], frame, folder / f"theirs.{suffix}")
    return Case(partial(sample.counts.save, folder / f"ours.{suffix}"), {"polars": peer})


def save_groups(sample, folder):
    groups = lexcount.count(sample.file("jsonl"), by="site")
    peer = partial(pl.from_arrow(groups.to_arrow()).write_parquet, folder / "theirs.parquet")
    return Case(partial(groups.save, folder / "ours.parquet"), {"polars": peer})


def save_documents(sample, folder):
    counts = lexcount.count_texts(sample.lines, documents=True)
    counts.save_documents(path := folder / "ours.parquet")
    peer = partial(pl.read_parquet(path).write_parquet, folder / "theirs.parquet")
    return Case(partial(counts.save_documents, path), {"polars": peer})


def load(sample, folder):
    sample.counts.save(path := folder / "counts.parquet")
    return Case(partial(lexcount.load, path), {"polars": partial(pl.read_parquet, path)})


def merge(sample, folder):
    paths = [folder / f"{part}.parquet" for part in range(4)]
    for part, path in enumerate(paths):
        lexcount.count_texts(sample.lines[part::4]).save(path)
    sums = pl.scan_parquet(paths).group_by("type").agg(pl.sum("count"), pl.min("first_position"))
    ranked = sums.sort("count", "first_position", descending=[True, False])
    return Case(
        partial(lexcount.merge, paths),
        {"polars": ranked.collect},
        agree=lambda counts, frame: np.array_equal(counts.frequencies, frame["count"]),
    )


def to_arrow(sample, _):
    counts, types = sample.counts, sample.counts.types()
    columns = {"type": types, "count": counts.frequencies, "first": counts.first_positions}
    return Case(counts.to_arrow, {"pyarrow, from a list": partial(pa.table, columns)})


def most_common(n, sample, _):
    counter = Counter(dict(sample.counts.most_common()))
    peer = {"Counter": partial(counter.most_common, n)}
    return Case(partial(sample.counts.most_common, n), peer, agree=list.__eq__)


def lookups(sample, _):
    counts, frame = sample.counts, pl.from_arrow(sample.counts.to_arrow())
    words = counts.types()[:: -(-len(counts) // 100)]

    def ours():
        unindexed = fresh(counts)
        return [unindexed[word] for word in words]

    def with_polars():
        return [frame["count"][frame["type"].index_of(word)] for word in words]

    return Case(ours, {"polars": with_polars}, agree=list.__eq__)


def spectrum(sample, _):
    peer = {"np.unique": partial(np.unique, sample.counts.frequencies, return_counts=True)}
    return Case(lambda: fresh(sample.counts).spectrum(), peer, agree=np.array_equal)


def growth(sample, _):
    counts, at = sample.counts, sample.counts.growth()[0]
    peer = {"np.sort": lambda: (at, np.searchsorted(np.sort(counts.first_positions), at))}
    return Case(partial(counts.growth, at), peer, agree=np.array_equal)


def plot(sample, _):
    def drawn(draw):
        canvas = FigureCanvasAgg(Figure())
        draw(canvas.figure.subplots())
        canvas.draw()

    counts = sample.counts
    peer = partial(drawn, lambda ax: ax.loglog(np.arange(len(counts)) + 1, counts.frequencies, "."))
    return Case(partial(drawn, lambda ax: fresh(counts).plot(ax)), {"Matplotlib": peer})


def from_ids(sample, _):
    peer = partial(np.unique, sample.ids, return_inverse=True, return_counts=True)
    return Case(partial(Text.from_ids, sample.ids), {"np.unique": peer})


def from_tokens(sample, _):
    tokens = sample.text.split()
    peer = {"pyarrow": lambda: pa.array(tokens).dictionary_encode()}
    return Case(partial(Text.from_tokens, tokens), peer)


def shuffled(sample, _):
    text = lexcount.read(sample.file())
    alone = {"permuting": lambda: np.random.default_rng(0).permutation(text.ranks)}
    return Case(text.shuffled, alone, floor=True)


def stretch(sample, _):
    text = lexcount.read(sample.file())
    half = text.ranks[len(text) // 2 :]
    peer = {"np.unique": partial(np.unique, half, return_inverse=True, return_counts=True)}
    return Case(partial(text.stretch, len(text) // 2, len(text)), peer)


def measure(call, sample, _):
    reading = partial(lexcount.read, sample.file())
    return Case(lambda: call(reading()), {"read": reading}, floor=True)


TABLE_CASES = {f"Counts.save, .{suffix}": partial(save, suffix) for suffix in WRITERS} | {
    "Counts.save_documents": save_documents,
    "Groups.save": save_groups,
    "load": load,
    "merge": merge,
    "Counts.to_arrow": to_arrow,
    "Counts.most_common, ten": partial(most_common, 10),
    "Counts.most_common, all": partial(most_common, None),
    "Counts, 100 lookups": lookups,
    "Counts.spectrum": spectrum,
    "Counts.growth": growth,
    "Counts.plot": plot,
}
TEXT_CASES = {
    "Text.from_ids": from_ids,
    "Text.from_tokens": from_tokens,
    "Text.shuffled": shuffled,
    "Text.stretch": stretch,
    "diversity": partial(measure, lexcount.diversity),
    "describe": partial(measure, lexcount.describe),
}
