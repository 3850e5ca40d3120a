"""kill -9, Ctrl-C and a full disk: earlier outputs stay, nothing is left, the rerun is exact."""

import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import sys
import time

import lexcount
import psutil
import pytest
from oracles import tuned
from processes import LEXCOUNT, run, write_distinct_words

# Runs the command, and holds it at the start of a phase.
_HOLDING = """
import importlib, sys, time
module, name = sys.argv.pop(1).rsplit(".", 1)
def hold(*_):
    print(flush=True)
    for _ in range(60_000):
        time.sleep(0.01)
setattr(importlib.import_module(module), name, hold)
importlib.import_module("lexcount.cli").main()
"""
PHASES = {
    "counting": "lexcount.counting.one_pass.parts_of",
    "merging": "lexcount.counting.ranking.for_each",
    "saving": "lexcount.storage.arrow._types",
}


class Job:
    """A count that spills, and replaces an earlier output."""

    def __init__(self, folder, words):
        self.words, self.out, self.spill = words, folder / "out" / "c.parquet", folder / "spill"
        self.out.parent.mkdir()
        self.spill.mkdir()
        lexcount.count_texts(["earlier"]).save(self.out)
        self.earlier = self.out.read_bytes()
        self.uncapped = ["count", words, "-o", self.out, f"--spill-dir={self.spill}"]
        self.arguments = [*self.uncapped, "--memory=152M"]

    def reaching(self, phase):
        command = [sys.executable, "-c", _HOLDING, PHASES[phase], *self.arguments]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert process.stdout.readline(), process.stderr.read()
        return process

    def left_behind(self):
        return sorted({*os.listdir(self.spill), *os.listdir(self.out.parent)} - {self.out.name})

    def is_exact(self):
        return lexcount.load(self.out).to_arrow() == lexcount.count(self.words).to_arrow()


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return write_distinct_words(tmp_path_factory.mktemp("words") / "w.txt", 1_000_000)


@pytest.fixture
def job(tmp_path, words):
    return Job(tmp_path, words)


def cpu_seconds(usage):
    return usage.ru_utime + usage.ru_stime


@pytest.mark.parametrize("phase", PHASES)
def test_ctrl_c(job, phase):
    with job.reaching(phase) as process:
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == (b"", 130)
    assert job.out.read_bytes() == job.earlier and job.left_behind() == []


def test_kill_during_a_save(job):
    with job.reaching("saving") as process:
        if sys.platform == "linux":
            links = [entry.path for entry in os.scandir(f"/proc/{process.pid}/fd")]
            spills = [os.stat(link) for link in links if str(job.spill) in os.readlink(link)]
            assert {(stat.S_IMODE(s.st_mode), s.st_nlink) for s in spills} == {(0o600, 0)}
        process.kill()
    assert job.out.read_bytes() == job.earlier and len(job.left_behind()) == 1
    run(*job.arguments)
    assert job.left_behind() == [] and job.is_exact()


@pytest.mark.parametrize(("memory", "message"), [("152M", "cannot spill"), ("2G", "cannot write")])
def test_a_full_disk(job, memory, message):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = run(*job.uncapped, f"--memory={memory}", status=1, preexec_fn=limit_files)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert job.out.read_bytes() == job.earlier and job.left_behind() == []


def test_spill_files_close_with_the_counts(words):
    before = psutil.Process().num_fds()
    with tuned(held_bytes=0, table_bytes=0):
        counts = lexcount.count(words)
    assert psutil.Process().num_fds() > before
    del counts
    assert psutil.Process().num_fds() == before


@pytest.mark.parametrize("kills", [3, pytest.param(50, marks=pytest.mark.slow)])
def test_kill_at_random_moments(tmp_path, job, kills):
    """Moments are drawn in processor time, so that a busy machine does not shift them."""
    rng, kept = random.Random(kills), tmp_path / "kept"
    arguments = [*job.uncapped, "--checkpoint", kept, "--shard-size=2M", "--memory=160M"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*arguments)
    whole = cpu_seconds(resource.getrusage(resource.RUSAGE_CHILDREN)) - cpu_seconds(before)
    assert job.is_exact()
    exact = job.out.read_bytes()
    for _ in range(kills):
        shutil.rmtree(kept)
        job.out.write_bytes(job.earlier)
        moment = whole * rng.uniform(0.2, 1)
        with psutil.Popen([*LEXCOUNT, *arguments], stdout=subprocess.DEVNULL) as process:
            while (
                process.status() != psutil.STATUS_ZOMBIE and sum(process.cpu_times()[:2]) < moment
            ):
                time.sleep(0.002)
            process.kill()
        assert job.out.read_bytes() in (job.earlier, exact)
        done = {path: path.stat().st_ino for path in kept.glob("shard-*")}
        run(*arguments)
        assert job.out.read_bytes() == exact and job.left_behind() == []
        assert all(path.stat().st_ino == inode for path, inode in done.items())
        assert not list(kept.glob("*.part"))
