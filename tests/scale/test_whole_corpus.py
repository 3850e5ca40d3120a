"""The laws describe all of a dump, however it is ordered, divided or shared among threads."""

import dump
import lexcount
import pytest
from clusters import loopback_cluster
from lexcount.data.passages import Scan
from lexcount.parallel import listening
from oracles import tuned

SETTINGS = {"limit": 60_000, "replicas": 19}
# Of the growth curve in the order given, which is meant to follow that order.
AS_GIVEN = {"beta", "beta_no_prefactor", "R", "late_beta"}


def estimates(laws):
    return {(row["law"], row["measure"]): row for row in laws.estimates().to_pylist()}


def forbid_reading_here(monkeypatch):
    """All but the single stretches of the sample that are set beside human text."""
    run = Scan.run

    def run_on_a_stretch(scan, *arguments):
        assert len(scan.spans.lengths) == 1 and scan.spans.lengths[0] < SETTINGS["limit"]
        return run(scan, *arguments)

    monkeypatch.setattr(Scan, "run", run_on_a_stretch)


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return dump.write_shards(tmp_path_factory.mktemp("dump"))


@pytest.fixture(scope="module")
def laws(shards):
    return lexcount.measure_laws(shards, **SETTINGS)


def test_no_law_is_skipped_and_each_says_what_it_read(laws):
    assert not any(isinstance(result, lexcount.Skipped) for result in laws.results.values())
    found = estimates(laws)
    assert (
        found["diversity", "mtld"]["tokens"] > 0.99 * laws.counts.n_tokens > 4 * SETTINGS["limit"]
    )
    assert found["network", "clustering"]["tokens"] == SETTINGS["limit"]


def test_threads_buffers_and_the_choice_of_laws_change_nothing(shards, laws):
    with tuned(cache_bytes=1 << 18, table_bytes=0):
        for only in (
            "zipf,diversity,taylor,network",
            "heaps,recurrence,entropy,menzerath",
            "correlation,information",
        ):
            alone = estimates(lexcount.measure_laws(shards, only=only, threads=1, **SETTINGS))
            assert alone == {k: row for k, row in estimates(laws).items() if k[0] in only}


def test_the_order_of_the_shards_moves_only_the_curve_in_that_order(shards, laws):
    forward, backward = estimates(laws), estimates(lexcount.measure_laws(shards[::-1], **SETTINGS))
    assert backward["heaps", "R"]["value"] != forward["heaps", "R"]["value"]
    for key in (forward.keys() | backward.keys()) - {("heaps", name) for name in AS_GIVEN}:
        row = forward[key]
        allowed = 1e-6 if row["low"] is None else (row["high"] - row["low"]) / 10
        assert backward[key]["value"] == pytest.approx(row["value"], abs=allowed), key


def test_a_text_in_memory_gives_the_same(shards, laws):
    assert estimates(lexcount.measure_laws(lexcount.read(shards), **SETTINGS)) == estimates(laws)


def test_a_checkpoint_gives_the_same_and_resumes(shards, laws, tmp_path, monkeypatch):
    kept = SETTINGS | {"checkpoint": tmp_path, "shard_size": "250K"}
    assert estimates(lexcount.measure_laws(shards, **kept)) == estimates(laws)
    forbid_reading_here(monkeypatch)
    assert estimates(lexcount.measure_laws(shards, **kept)) == estimates(laws)


def test_a_cluster_gives_the_same_and_its_workers_read_the_tokens(
    shards, laws, tmp_path, monkeypatch
):
    forbid_reading_here(monkeypatch)
    with loopback_cluster(tmp_path, 2) as (_, client):
        found = lexcount.measure_laws(shards, client=client, shard_size="250K", **SETTINGS)
    assert estimates(found) == estimates(laws)


def test_every_phase_reports_its_progress(shards):
    heard = []
    with listening(heard.append):
        lexcount.measure_laws(shards, only="diversity,entropy", **SETTINGS)
    last = {progress.phase: progress for progress in heard}
    assert {"Counting", "Reading in order", "Sampling", "Fitting the laws"} <= last.keys()
    assert all(progress.done == progress.total > 0 for progress in last.values())
