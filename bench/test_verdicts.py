"""The time that a report takes on a sweep of the paper's size."""

import json
import subprocess
import sys

import corpora
import numpy as np
from lexcount.generation.analysis.texts import tokenise
from lexcount.timing import alternate

TEMPERATURES, TEXTS, LENGTH = 12, 50, 24_000


def test_analysis(figure, tmp_path, threads):
    """Stretches of novels stand for the texts. None loops, so each one gets every measure."""
    (novels,) = tokenise([corpora.load("english").path.read_text("utf-8")], "tekken")[1]
    size, path = int(1.25 * LENGTH), tmp_path / "texts.jsonl"
    starts = np.linspace(0, len(novels.ranks) - size, TEMPERATURES * TEXTS).astype(int).tolist()
    with path.open("w") as file:
        for number, start in enumerate(starts):
            row = {
                "temperature": number % TEMPERATURES,
                "text": novels.stretch(start, start + size),
            }
            print(json.dumps(row), file=file)
    command = [sys.executable, "-m", "lexcount", "report", path, "--json"]
    command += ["--length", str(LENGTH), "--threads", str(threads)]
    reports = []

    def report():
        reports.append(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))

    seconds = alternate({"report": report}, 1)["report"].median
    points = reports[0]["sweeps"][0]["temperatures"]
    n_texts = sum(point["texts"] for point in points)
    assert n_texts == len(starts)
    assert all(point[name] for point in points for name in ("memory", "self_bleu", "gamma"))
    figure("A report on a sweep", f"{n_texts} texts, in all", seconds, "s")
    figure("A report on a sweep", f"{n_texts} texts, a text", seconds / n_texts, "s", at_most=0.1)
