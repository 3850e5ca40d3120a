"""The commands and functions that no other benchmark times, worst first."""

import gc
from dataclasses import replace
from operator import attrgetter

import corpora
import mixed
import pytest
import surface_commands as commands
import surface_options as options
import surface_reading as reading
import surface_tables as tables
from surface_inputs import logs, prose

PEERS, FLOORS = "Beside the fastest peer", "Beside a part of the job"
CALL_ROUNDS = {"book": 7, "large": None}  # short calls vary the most
# On a book these take about a millisecond, which nobody waits for.
LARGE_ONLY = {"Counts.to_arrow", "Counts.most_common, ten", "Counts.spectrum", "Counts.growth"}
LARGE_ONLY |= {"Text.shuffled", "Text.stretch", "count_ids, array", "count_ids, rows of 64"}


def at_each_size(cases):
    pairs = [(name, size) for name in cases for size in CALL_ROUNDS]
    kept = [(name, size) for name, size in pairs if size == "large" or name not in LARGE_ONLY]
    return pytest.mark.parametrize(("name", "size"), kept)


@pytest.fixture(scope="module", autouse=True)
def worst_first(scoreboard):
    """One column for all the peers, since each row has its own."""

    def folded(row):
        best = min(row.rivals, key=row.seconds.get)
        seconds = {"lexcount": row.seconds["lexcount"], "other": row.seconds[best]}
        return replace(row, case=f"{row.case}: {best}", seconds=seconds, rivals=("other",))

    gc.freeze()  # or collecting before each call would take longer than the short calls
    yield
    gc.unfreeze()
    for title in {PEERS, FLOORS} & scoreboard.races.keys():
        rows = (folded(row) for row in scoreboard.races[title] if row.rivals)
        scoreboard.races[title] = sorted(rows, key=attrgetter("ratio"))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Bytecode and vocabularies are compiled before any command is timed."""
    folder = tmp_path_factory.mktemp("first")
    for make in (commands.tekken, commands.merge, commands.compare, commands.demo):
        make(prose("tiny"), folder).ours()


@pytest.fixture
def run(race):
    def run(case, *labels, rounds=None):
        title, contenders = FLOORS if case.floor else PEERS, {"lexcount": case.ours} | case.others
        race(title, ", ".join(labels), contenders, agree=case.agree, rounds=rounds)

    return run


@at_each_size(reading.CASES)
def test_reading(run, name, size):
    run(reading.CASES[name](prose(size)), name, size, rounds=CALL_ROUNDS[size])


@at_each_size(tables.TABLE_CASES)
def test_tables(run, name, size, tmp_path):
    run(tables.TABLE_CASES[name](logs(size), tmp_path), name, size, rounds=CALL_ROUNDS[size])


@at_each_size(tables.TEXT_CASES)
def test_texts(run, name, size, tmp_path):
    run(tables.TEXT_CASES[name](prose(size), tmp_path), name, size, rounds=CALL_ROUNDS[size])


@at_each_size(commands.CASES)
def test_commands(run, compiled, name, size, tmp_path):
    run(commands.CASES[name](prose(size), tmp_path), name, size)


@pytest.mark.parametrize("name", commands.CASES_WITHOUT_INPUT)
def test_commands_without_input(run, compiled, name, tmp_path):
    run(commands.CASES_WITHOUT_INPUT[name](None, tmp_path), name)


@at_each_size(commands.SLOW_CASES)
def test_analyses(run, compiled, name, size, tmp_path):
    run(commands.SLOW_CASES[name](prose(size), tmp_path), name, size, rounds=1)


@pytest.mark.parametrize("size", ["book", "1 GB"])
@pytest.mark.parametrize("name", options.CASES)
def test_options(run, compiled, name, size, tmp_path):
    rows = prose("book").file("jsonl") if size == "book" else mixed.shards()
    field = "site" if size == "book" else "source"
    run(options.CASES[name](rows, field, tmp_path), name, size, rounds=3 if size == "book" else 1)


@pytest.mark.parametrize("tokenizer", ["whitespace", "characters", r"regex:\w+"])
def test_gigabyte_rules(run, tokenizer):
    case = commands.streamed(tokenizer, corpora.load("linux").path)
    run(case, f"lexcount count -t {tokenizer.partition(':')[0]}", "1.3 GB", rounds=1)


def test_gigabyte_pipe(run):
    run(commands.piped(corpora.load("linux").path), "lexcount count -", "1.3 GB", rounds=1)
