"""Running `lexcount` as a process, and corpora with more types than fit a small cap."""

import json
import subprocess
import sys

import numpy as np

LEXCOUNT = (sys.executable, "-m", "lexcount")

# A child inherits its parent's peak, so a small process stands between.
_WATCHER = (
    "import resource, subprocess, sys; status = subprocess.run(sys.argv[1:]).returncode;"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def run(*arguments, status=0, **settings):
    done = subprocess.run(
        [*LEXCOUNT, *map(str, arguments)], capture_output=True, text=True, **settings
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def summary(*arguments, **settings):
    return json.loads(run(*arguments, "--json", **settings).stdout)


def peak_of(*command):
    """(the command's peak resident bytes, what it printed)."""
    watched = [sys.executable, "-c", _WATCHER, *map(str, command)]
    done = subprocess.run(watched, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    printed, _, peak = done.stdout.rstrip().rpartition("\n")
    return int(peak) * (1 if sys.platform == "darwin" else 1024), printed


def spelled(numbers):
    """Rows of seven letters and a space. Distinct numbers give distinct words, in no order."""
    rest = (np.asarray(numbers, np.int64) + 1) * 2_654_435_761 % 26**7
    rows = np.full((len(rest), 8), ord(" "), np.uint8)
    for column in range(7):
        rest, letter = np.divmod(rest, 26)
        rows[:, column] = letter + ord("a")
    return rows


def write_distinct_words(path, n_types, first=0):
    """Each of `n_types` words once, and after every fourth an earlier one, by Zipf's law."""
    rng = np.random.default_rng(first)
    with open(path, "wb") as file:
        for start in range(0, n_types, 1 << 16):
            fresh = np.arange(start, min(start + (1 << 16), n_types)).reshape(-1, 4)
            again = ((fresh[:, 3] + 1) ** rng.random(len(fresh))).astype(np.int64) - 1
            rows = spelled(first + np.column_stack([fresh, again]).ravel())
            rows[19::20, 7] = ord("\n")
            file.write(rows.data)
    return path
