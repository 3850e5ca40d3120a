"""The timing code, and the benchmark harness that stands on it."""

import shutil
import subprocess
import sys
from pathlib import Path

import lexcount
import pytest
from lexcount import timing
from lexcount.timing import Contender, alternate

ROOT = Path(__file__).parents[2]


def test_contenders_take_turns_and_a_slow_one_can_stop_early():
    calls = []
    timings = alternate(
        {
            "a": lambda: calls.append("a"),
            "b": lambda: calls.append("b") or len(calls),
            "c": Contender(lambda: calls.append("c"), rounds=1),
        }
    )
    assert "".join(calls) == "abcbaab"
    assert [len(t.seconds) for t in timings.values()] == [3, 3, 1]
    assert timings["b"].answer == 7


def test_preparation_is_not_timed(monkeypatch):
    clock = []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: sum(clock))
    costs = iter([1, 9, 2])
    contender = Contender(clock.append, prepare=lambda: clock.append(100) or next(costs))
    timed = alternate({"x": contender})["x"]
    assert (timed.seconds, timed.median) == ((1, 9, 2), 2)


def test_no_rounds_is_refused():
    with pytest.raises(lexcount.UsageError):
        alternate({}, rounds=0)


RACES = """
from scoreboard import Race, race_table

def test_agreeing(race):
    race("Sums", "right", {"lexcount": lambda: 4, "peer": lambda: 4}, listed={"idle": lambda: None})

def test_differing(race):
    race("Sums", "wrong", {"lexcount": lambda: 4, "peer": lambda: 5})

def test_arithmetic():
    def row(fast):
        seconds = {"us": 1, "fast": fast, "slow": 50, "listed": 0.5}
        return Race("x", seconds, ("fast", "slow"), 100, "MB", target=3, mean_target=3)

    lines = race_table("T", [row(2), row(8)]).splitlines()
    assert lines[4] == "| x | 100 MB/s | 50 MB/s | 2 MB/s | 200 MB/s | 2x | 3x: **missed** |"
    assert lines[6].endswith("| 4x | 3x: met |")
"""


def test_the_harness_fails_a_wrong_answer_and_lists_only_checked_rows(tmp_path):
    ignored = shutil.ignore_patterns("test_*", ".*", "__pycache__")
    shutil.copytree(ROOT / "bench", tmp_path / "bench", ignore=ignored)
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    (tmp_path / "bench/test_races.py").write_text(RACES)
    command = [sys.executable, "-m", "pytest", "bench", "--markdown=tables.md"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 2 passed" in output
    assert "FAILED bench/test_races.py::test_differing" in output
    tables = (tmp_path / "tables.md").read_text()
    assert "| right |" in tables
    assert "wrong" not in tables
