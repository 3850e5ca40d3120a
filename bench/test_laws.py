"""`lexcount laws` as a whole command: on a book, on a mixed corpus, and on many small groups."""

import json
import resource
import time
from typing import NamedTuple

import mixed
import reference
from processes import LEXCOUNT, peak_of


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    printed: str


def run(*command):
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    peak, printed = peak_of(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(time.perf_counter() - started, cpu, peak / 2**20, printed)


def all_laws(*arguments, command=LEXCOUNT):
    found = run(*command, "laws", *arguments)
    assert "Skipped" not in found.printed and "Word network" in found.printed
    return found


def test_a_book(figure):
    seconds = min(all_laws(reference.book_path("en-moby-dick")).seconds for _ in range(3))
    figure("All laws", "Moby Dick", seconds, "s", at_most=5)


def test_a_gigabyte(figure):
    folder = mixed.shards()
    counting = min(run(*LEXCOUNT, "count", folder).seconds for _ in range(2))
    small, large = (all_laws(own, "--memory=1G") for own in (mixed.shards(100), folder))
    figure("All laws", "`count` of 1 GB", counting, "s")
    figure("All laws", "1 GB under `--memory 1G`", large.seconds, "s")
    figure("All laws", "over the time of `count`", large.seconds / counting, "times", at_most=15)
    figure("All laws", "its peak memory", large.megabytes, "MiB", at_most=1024)
    figure("All laws", "the peak on 100 MB", small.megabytes, "MiB")
    figure("All laws", "time, 1 GB over 100 MB", large.seconds / small.seconds, "times", at_most=11)


def test_against_the_last_release(figure, released):
    folder = mixed.shards(80)
    ours, theirs = all_laws(folder), all_laws(folder, command=released)
    figure("All laws", "80 MB", ours.seconds, "s")
    figure(
        "All laws",
        "the last release's time over ours",
        theirs.seconds / ours.seconds,
        "times",
        at_least=4,
    )


def write_groups(path, n_groups):
    """Stretches of 1,000 words from the English books, each starting a little after the last."""
    books = [name for name in reference.book_encodings() if name.startswith("en-")]
    words = " ".join(map(reference.book, books)).split()
    starts = range(0, len(words) - 1000, (len(words) - 1000) // n_groups)
    with open(path, "w") as file:
        for group, start in enumerate(starts[:n_groups]):
            print(
                json.dumps({"g": group, "text": " ".join(words[start : start + 1000])}), file=file
            )
    return path


def test_ten_thousand_groups(figure, released, tmp_path):
    """The last release would take hours, so its time a group is the rise from 10 groups to 50."""
    few, more = (
        run(*released, "laws", write_groups(tmp_path / "few.jsonl", n), "--by=g") for n in (10, 50)
    )
    ours = run(*LEXCOUNT, "laws", write_groups(tmp_path / "all.jsonl", 10_000), "--by=g")
    for field, name in ("seconds", "wall"), ("cpu_seconds", "CPU"):
        own, theirs = (
            getattr(ours, field) / 10_000,
            (getattr(more, field) - getattr(few, field)) / 40,
        )
        figure("10,000 groups", f"{name} time a group", 1000 * own, "ms")
        figure(
            "10,000 groups",
            f"the last release's {name} time over ours",
            theirs / own,
            "times",
            at_least=20,
        )
    figure("10,000 groups", "peak memory", ours.megabytes, "MiB")
