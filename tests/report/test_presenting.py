import json
import os
import shutil
import subprocess
import sys

import click
import pytest
from lexcount import LexcountError
from lexcount.cli import compare
from lexcount.cli.flags import learn_flags, with_flags
from lexcount.cli.presenting import Output, command_line, output_options
from lexcount.errors import keyword
from lexcount.result import Skipped


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, result=None):
        @click.command()
        @click.argument("sources", nargs=-1)
        @output_options
        def command(sources, output):
            output.present(result or Skipped("too short"), sources, seed=7)

        monkeypatch.setattr(sys, "argv", ["lexcount", *arguments])
        command.main(list(arguments), standalone_mode=False)

    return run


def test_json_has_stdout_to_itself(run, capsys):
    run("--json", "--html", "out.html")
    out, err = capsys.readouterr()
    assert json.loads(out) == {"skipped": "too short"}
    assert "out.html" in err


@pytest.mark.parametrize("source", ["books/a.html", "books", "books/*.html", "**/a.*", "link", "."])
def test_an_input_is_never_replaced(run, tmp_path, source):
    book = tmp_path / "books/a.html"
    book.parent.mkdir()
    book.write_text("my only copy")
    os.symlink(book, "link")
    with pytest.raises(LexcountError, match="also an input"):
        run(source, "--html", "books/a.html")
    assert book.read_text() == "my only copy"


def test_a_figure_never_replaces_an_input(run, tmp_path, specimen):
    drawing = tmp_path / "script-alert-1-script.svg"
    drawing.write_text("mine")
    with pytest.raises(LexcountError, match="also an input"):
        run(drawing.name, "--plots", ".", result=specimen)
    assert drawing.read_text() == "mine"


def test_a_forgotten_file_name_costs_no_book(run, tmp_path):
    (tmp_path / "a.txt").write_text("my only copy")
    with pytest.raises(LexcountError, match="not a report"):
        run("--html", "a.txt", "b.txt")


def test_earlier_output_inside_an_input_folder_is_renewed(run, tmp_path, specimen):
    run(".", "--html", "out.html", "--plots", "figures", result=specimen)
    run(".", "second", "--html", "out.html", "--plots", "figures", result=specimen)
    assert "second" in (tmp_path / "out.html").read_text("utf-8")


@pytest.mark.parametrize("target", ["absent/out.html", "."])
def test_a_bad_destination_is_refused_before_the_work(run, capsys, target):
    with pytest.raises(LexcountError, match="cannot write"):
        run("--html", target)
    assert not capsys.readouterr().out


def test_a_page_says_how_to_repeat_it_without_secrets(run, tmp_path):
    run("https://ann:SECRET@example.org/a b.txt?token=SECRET", "--html", "out.html")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "SECRET" not in page
    assert "https://***@example.org/a b.txt?***&#x27; --html out.html" in page
    assert "<dt>Seed</dt><dd>7</dd>" in page


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_command_gives_a_shell_the_same_arguments():
    names = ["it's $(echo x).txt", "a\x1b[31m'\\b", "紅 *", "two\nlines"]
    script = 'lexcount() { printf "%s\\0" "$@"; }; ' + command_line(names)
    echoed = subprocess.run(["bash", "-c", script], capture_output=True).stdout
    assert echoed.decode().split("\0")[:-1] == names


@pytest.mark.parametrize(
    ("mention", "shown"),
    [
        (keyword("spill_dir"), "--spill-dir"),
        (keyword("errors", "replace"), "--errors replace"),
        (keyword("field", "a b"), "--field 'a b'"),
        (keyword("keep_case", True), "--keep-case"),
        (keyword("equal_length", False), "--no-equal-length"),
        ("`no_such_flag`.txt", "`no_such_flag`.txt"),
        ("“`limit`”", "“`limit`”"),
    ],
)
def test_keywords_become_flags_and_users_words_do_not(mention, shown):
    learn_flags(compare.command)
    assert with_flags(f"try {mention} now") == f"try {shown} now"


@pytest.mark.parametrize("arguments", [["--json"], ["--html", "out.html"]])
def test_every_output_names_flags(run, capsys, tmp_path, arguments):
    learn_flags(compare.command)
    run(*arguments, result=Skipped(f"raise {keyword('limit', 5)}"))
    for output in (capsys.readouterr().out, *(page.read_text() for page in tmp_path.iterdir())):
        assert "raise --limit 5" in output


def test_the_hint_in_a_terminal_is_a_line_of_its_own(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    Output(False, None, None, False, (), details=False).present(Skipped("too short"), [])
    assert capsys.readouterr().err.startswith("\nAdd --details")
