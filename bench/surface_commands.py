"""Commands as whole processes, each as a function of a sample and a folder."""

import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from subprocess import PIPE

import corpora
from surface_inputs import Case
from word_peers import WORD

# pip compiles what it installs. Without bytecode, starting takes several times as long.
ENVIRONMENT = {
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(corpora.FOLDER / "surface" / "bytecode"),
    "OPENBLAS_NUM_THREADS": "1",
}
FITTING = "click, rich.table, scipy.optimize, scipy.special"
COUNTER = """
import collections, re, sys
print(collections.Counter(re.findall(r"\\w+", open(sys.argv[1]).read().lower())).most_common(10))
"""
# Less than the rule for words, so that it need load nothing but polars.
POLARS = f"""
import sys, polars as pl
pieces = pl.scan_lines(sys.argv[1], name="word").select(pl.col("word").str.split(" ").explode())
words = pl.col("word").str.normalize("NFC").str.to_lowercase().str.extract_all({WORD!r})
query = pieces.group_by("word").len("n").with_columns(words).explode("word").drop_nulls()
table = query.group_by("word").sum().sort("n", descending=True).collect(engine="streaming")
print(table.head(10))
for path in sys.argv[2:]:
    (table.write_csv if path.endswith("csv") else table.write_parquet)(path)
"""
POLARS_MERGE = """
import sys, polars as pl
sums = pl.scan_parquet(sys.argv[2:]).group_by("type").agg(pl.sum("count"), pl.min("first_position"))
sums.sort("count", "first_position", descending=[True, False]).sink_parquet(sys.argv[1])
"""


def python(*arguments, piped=None):
    def run():
        with ExitStack() as stack:
            cat = piped and stack.enter_context(subprocess.Popen(["cat", piped], stdout=PIPE))
            command, environment = [sys.executable, *arguments], os.environ | ENVIRONMENT
            stdin = cat and cat.stdout
            subprocess.run(command, stdin=stdin, env=environment, capture_output=True, check=True)

    return run


lexcount = partial(python, "-m", "lexcount")


def beside_imports(arguments, libraries):
    return Case(lexcount(*arguments), {"imports": python("-c", f"import {libraries}")}, floor=True)


def count(suffix, sample, folder):
    path, outputs = sample.file(), [folder / f"counts.{suffix}"] if suffix else []
    peers = {"polars": python("-c", POLARS, path, *outputs)}
    if sample.size != "large" and not suffix:
        peers["Counter"] = python("-c", COUNTER, path)
    return Case(lexcount("count", path, *(f"--output={output}" for output in outputs)), peers)


def piped(path):
    return Case(lexcount("count", "-", piped=path), {"a file": lexcount("count", path)}, floor=True)


def streamed(tokenizer, path):
    words = {"counting words": lexcount("count", path)}
    return Case(lexcount("count", path, "-t", tokenizer), words, floor=True)


def merge(sample, folder):
    parts = [folder / "first.parquet", folder / "second.parquet"]
    for part in parts:
        sample.counts.save(part)
    peer = python("-c", POLARS_MERGE, folder / "theirs.parquet", *parts)
    return Case(lexcount("merge", *parts, "-o", folder / "ours.parquet"), {"polars": peer})


def tekken(sample, _):
    return beside_imports(["count", sample.file("jsonl"), "-ttekken"], "click, numpy")


def laws(options, libraries, sample, _):
    return beside_imports(["laws", sample.file(), *options], libraries)


def compare(sample, _):
    files = sample.file(), sample.file("latin-1.txt")
    return beside_imports(["compare", *files, "--errors", "replace"], FITTING)


def demo(_, folder):
    libraries = f"{FITTING}, matplotlib.figure"
    return beside_imports(["demo", "--html", folder / "demo.html"], libraries)


CASES = {
    "lexcount count": partial(count, None),
    "lexcount count -o .parquet": partial(count, "parquet"),
    "lexcount count -o .csv": partial(count, "csv"),
    "lexcount count -": lambda sample, _: piped(sample.file()),
    "lexcount count -t tekken": tekken,
    "lexcount merge": merge,
    "lexcount laws --only zipf,heaps": partial(laws, ["--only", "zipf,heaps"], FITTING),
}
SLOW_CASES = {"lexcount laws": partial(laws, [], FITTING), "lexcount compare": compare}
CASES_WITHOUT_INPUT = {
    "lexcount --version": lambda *_: beside_imports(["--version"], "click"),
    "lexcount --help": lambda *_: beside_imports(["--help"], "click"),
    "lexcount demo": demo,
}
