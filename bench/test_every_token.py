"""`laws --limit all`: time and memory from tables on disk, and with every token in memory."""

import json
import time

import mixed
import processes
import pytest

TITLE = "Entropy, information content and the network on every token"
CAP = 256


def run(law, *options):
    shards = sorted(mixed.shards(100).iterdir())[::2]
    command = *processes.LEXCOUNT, "laws", *shards, "--only", law, "--json"
    started = time.perf_counter()
    peak, printed = processes.peak_of(*command, *options)
    return json.loads(printed), time.perf_counter() - started, peak / 2**20


@pytest.mark.parametrize(
    ("law", "number"),
    [("entropy", "rate"), ("information", "bits_a_token"), ("network", "n_edges")],
)
def test_every_token_within_the_cap(figure, law, number):
    found, seconds, peak = run(law, "--limit", "all", "--memory", f"{CAP}M")
    expected, seconds_held, peak_held = run(law, "--limit", 10**8)
    assert found[law]["tokens"] == found["tokens"] > 5_000_000
    assert found[law][number] == pytest.approx(expected[law][number], abs=1e-6)
    figure(TITLE, f"{law}, from tables", seconds, "s")
    figure(TITLE, f"{law}, from tables, peak memory", peak, "MB", at_most=CAP)
    figure(TITLE, f"{law}, all in memory", seconds_held, "s")
    figure(TITLE, f"{law}, all in memory, peak memory", peak_held, "MB")
