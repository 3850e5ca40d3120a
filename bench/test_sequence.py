"""The laws that need order: time and memory on a book, and on corpora of two sizes."""

import json
import subprocess
import sys

import corpora
import numpy as np
import reference

TOKENS = 20_000_000
SEVEN = "menzerath,recurrence,correlation,entropy,information,taylor,network"

# A fresh process, so that imports and the loading of cmudict are part of the time.
MEASURED = """
import resource, sys, time
started = time.perf_counter()
from lexcount.cli import main
try:
    main()
finally:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10),
          file=sys.stderr)
"""


def seconds_and_megabytes(path, threads, limit):
    arguments = [
        "laws",
        path,
        "--only",
        SEVEN,
        "--json",
        f"--threads={threads}",
        f"--limit={limit}",
    ]
    run = subprocess.run(
        [sys.executable, "-c", MEASURED, *arguments], capture_output=True, text=True, check=True
    )
    laws = json.loads(run.stdout)
    assert not any("skipped" in laws[law] for law in SEVEN.split(","))
    return laws["ordered_tokens"], *map(float, run.stderr.split()[-2:])


def test_a_book(figure, threads):
    _, seconds, _ = seconds_and_megabytes(reference.book_path("en-moby-dick"), threads, TOKENS)
    figure("The seven laws", "Moby Dick", seconds, "s", at_most=3)


def test_ten_times_the_size(figure, threads, tmp_path):
    """Real text in many languages. The small file is every tenth block of the large one."""
    blocks = list(corpora.joined("gcide", "linux-doc", "european", "cyrillic", "scripts"))
    measured = []
    for step in 10, 1:
        (tmp_path / "text.txt").write_text("".join(blocks[::step]), "utf-8")
        tokens, seconds, megabytes = seconds_and_megabytes(
            tmp_path / "text.txt", threads, TOKENS // step
        )
        figure("The seven laws", f"{tokens:,} tokens", seconds, "s", at_most=45)
        figure("The seven laws", f"{tokens:,} tokens, peak memory", megabytes, "MB")
        measured.append((tokens * np.log(tokens), seconds, megabytes))
    allowed, time_growth, memory_growth = np.divide(measured[1], measured[0])
    figure("The seven laws", "growth of time", time_growth, "times", at_most=allowed)
    figure("The seven laws", "growth of memory", memory_growth, "times", at_most=allowed)
