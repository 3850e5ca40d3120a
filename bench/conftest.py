"""Options and fixtures that every benchmark shares. docs/benchmarks/README.md has the method.

def test_sorting(race, corpus):
    lines = corpus.path.read_bytes().splitlines()
    race("Sorting", corpus.label, {"lexcount": ..., "sorted": lambda: sorted(lines)}, target=2)
"""

import os
from pathlib import Path

import corpora
import numpy as np
import pytest
from lexcount.machine import available_cores
from lexcount.timing import alternate
from scoreboard import Race, Scoreboard

SCOREBOARD = pytest.StashKey[Scoreboard]()


def pytest_addoption(parser):
    add = parser.getgroup("lexcount benchmarks").addoption
    add("--rounds", type=int, default=3, help="times that each contender runs")
    add("--threads", type=int, default=available_cores(), help="threads for every contender")
    add("--corpus", action="append", help="a corpus's name, or your own UTF-8 file; repeatable")
    add("--peers", help="run only the peers whose names start with one of these: a,b")
    add("--released", help="the lexcount command of the last release, to race against")
    add("--markdown", type=Path, help="also write the tables to this file")


def pytest_configure(config):
    config.stash[SCOREBOARD] = Scoreboard()
    # These libraries size their pools once, from the environment.
    for pool in ("POLARS_MAX_THREADS", "RAYON_NUM_THREADS"):
        os.environ[pool] = str(config.getoption("--threads"))


def pytest_generate_tests(metafunc):
    """`corpus` is each of --corpus, else of the test's `corpora` mark, else of the usual ones."""
    if "corpus" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("corpora")
        names = metafunc.config.getoption("--corpus") or (mark.args if mark else corpora.USUAL)
        metafunc.parametrize("corpus", names, indirect=True)


@pytest.fixture
def corpus(request):
    """A `corpora.Corpus`, prepared and in the page cache."""
    return corpora.load(request.param)


@pytest.fixture(scope="session")
def threads(pytestconfig):
    return pytestconfig.getoption("--threads")


@pytest.fixture
def released(pytestconfig):
    if not (command := pytestconfig.getoption("--released")):
        pytest.skip("name the last release's command with --released")
    return [command]


@pytest.fixture(scope="session")
def scoreboard(pytestconfig):
    return pytestconfig.stash[SCOREBOARD]


@pytest.fixture
def figure(scoreboard):
    """figure(title, case, value, unit, at_most= or at_least=) lists a measure that is no race."""
    return scoreboard.add_figure


def same(ours, theirs):
    np.testing.assert_equal(ours, theirs)


def hand_to_pytest_benchmark(benchmark, group, timings):
    """Its public calls time one function at a stretch; ours alternate, so we pass the times in."""
    benchmark._mode = "race"
    for name, timing in timings.items():
        benchmark.name, benchmark.fullname, benchmark.group = name, f"{group}: {name}", group
        stats = benchmark._make_stats(iterations=1)
        for seconds in timing.seconds:
            stats.update(seconds)


@pytest.fixture
def race(benchmark, pytestconfig):
    """Time contenders in alternation, check their answers, and add a row to the table `title`.

    contenders   {name: function or timing.Contender}; the first is ours. The ratio is the median
                 time of the fastest other one over ours.
    agree        agree(our answer, theirs) raises or returns False if they differ. Exact equality
                 by default; None where no answers can be compared.
    listed       more contenders, shown but left out of the ratio; checked unless they return None
    work, unit   the size of the job, to show rates in place of times: work=corpus.megabytes
    target       the least ratio wanted in this row
    mean_target  the least geometric mean wanted of the rows that give one
    rounds       in place of --rounds
    Returns {name: timing.Timing}.
    """

    def run(
        title,
        case,
        contenders,
        *,
        agree=same,
        listed=None,
        work=None,
        unit="MB",
        target=None,
        mean_target=None,
        rounds=None,
    ):
        ours = next(iter(contenders))
        wanted = (ours, *(pytestconfig.getoption("--peers") or "").split(","))
        field = {n: c for n, c in (contenders | (listed or {})).items() if n.startswith(wanted)}
        if ours != "lexcount":  # a race against ourselves has no peers to choose from
            field = contenders | (listed or {})
        timings = alternate(field, rounds or pytestconfig.getoption("--rounds"))
        for name, timing in list(timings.items())[1:]:
            if agree and (name in contenders or timing.answer is not None):
                outcome = agree(timings[ours].answer, timing.answer)
                assert outcome is None or outcome, f"{name} disagrees with {ours}"
        hand_to_pytest_benchmark(benchmark, f"{title}, {case}", timings)
        seconds = {name: timing.median for name, timing in timings.items()}
        rivals = tuple(name for name in field if name in contenders and name != ours)
        row = Race(case, seconds, rivals, work, unit, target, mean_target)
        pytestconfig.stash[SCOREBOARD].races[title].append(row)
        return timings

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    if text := "\n".join(config.stash[SCOREBOARD].tables()):
        terminalreporter.write_sep("=", f"medians, {config.getoption('--threads')} threads")
        terminalreporter.write_line(text)
        if path := config.getoption("--markdown"):
            path.write_text(text, "utf-8")
