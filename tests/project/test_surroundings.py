"""The command under an odd locale or without its usual streams."""

import os

from processes import run, summary


def test_a_pattern_keeps_its_accents_in_an_ascii_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    found = summary("count", "-", "-t", "regex:é+", input="café été", env=os.environ | locale)
    assert found["tokens"] == 3


def test_a_closed_standard_output_still_leaves_the_file(tmp_path):
    run("count", "-", "-o", tmp_path / "a.csv", input="word", preexec_fn=lambda: os.close(1))
    assert "word" in (tmp_path / "a.csv").read_text()
