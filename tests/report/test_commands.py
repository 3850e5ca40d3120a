"""`demo` and `compare` as a user runs them."""

import json
import sys

import lexcount
import pytest
import reference
from lexcount import cli


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["lexcount", *map(str, arguments)])
        assert cli._run() == status
        return capsys.readouterr()

    return run


def test_the_demo_names_its_report_and_spares_other_files(run, tmp_path):
    mine = tmp_path / "lexcount-demo.html"
    mine.write_text("<!DOCTYPE html> my own page")
    out = run("demo").out
    report = tmp_path / "lexcount-demo-2.html"
    assert out.splitlines()[-1] == f"Wrote the report {report}"
    assert "Skipped" not in out
    assert mine.read_text() == "<!DOCTYPE html> my own page"
    assert report.stat().st_size < 3_000_000

    from lexcount.cli.demo import _free_path

    assert _free_path().name == report.name  # its own earlier report gives way


def test_the_demo_spares_a_report_of_another_text(run, tmp_path):
    from lexcount.cli.demo import _free_path

    (tmp_path / "few.txt").write_text("a few words")
    run("laws", "few.txt", "--only", "zipf", "--html", "lexcount-demo.html")
    assert _free_path().name == "lexcount-demo-2.html"


def test_compare_prints_json_and_drops_gutenberg_text(run):
    books = map(reference.book_path, ["en-alice", "en-tom-sawyer"])
    result = json.loads(run("compare", *books, "--only", "zipf,heaps", "--json").out)
    assert result["length"] == len(reference.ascii_words(reference.book("en-alice")))
    assert result["pairs"][0]["divergence"]["significant"]
    difference = result["laws"]["heaps"]["measures"]["beta"]["differences"][0]
    assert difference["interval"]["low"] < difference["value"] < difference["interval"]["high"]


def test_compare_takes_saved_counts_and_several_tokenizers(run):
    book = reference.book_path("en-alice")
    run("count", book, "--strip-gutenberg", "-o", "alice.parquet")
    assert "No difference is significant" in run("compare", "alice.parquet", book).out
    assert (
        "tokens a word"
        in run("compare", book, "-t", "words", "-t", "tekken", "--only", "zipf", "--details").out
    )


def test_file_names_stay_text(run, tmp_path):
    names = ["$x^$ \x1b[2J.txt", "<b>[red]\u202e.txt"]
    for name in names:
        (tmp_path / name).write_text("one two two three " * 50)
    out = run("compare", *names, "--only", "diversity", "--html", "out.html").out
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "<b>[red]\\u202e" in out
    assert "&lt;b&gt;[red]\\u202e" in page
    assert not {"\x1b", "\u202e"} & {*out, *page}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [(["a.txt"], 2, "two sources"), (["a.txt", "absent.txt"], 1, "absent.txt")],
)
def test_compare_refuses_in_one_line(run, tmp_path, arguments, status, message):
    (tmp_path / "a.txt").write_text("a few words")
    (line,) = run("compare", *arguments, status=status).err.splitlines()
    assert message in line


def test_a_sweep_shows_the_curves_of_its_texts(tmp_path):
    prose = reference.book("en-alice")[5000:15000]
    texts = {0.5: "over and " * 1200, 1.0: prose}
    path = tmp_path / "texts.jsonl"
    path.write_text("\n".join(json.dumps({"temperature": t, "text": x}) for t, x in texts.items()))
    figures = {f.name: f for f in lexcount.report_sweeps(path).section().all_figures()}
    looping, human = figures["sweep-examples"].panels[0].marks
    assert (looping.label, human.label) == ("T = 0.5", "T = 1")
    assert looping.y[-1] < 5 < 300 < human.y[-1]


@pytest.mark.parametrize("n_files", [1, 300])
def test_output_left_among_the_texts_is_not_counted_next_time(tmp_path, n_files):
    for number in range(n_files):
        (tmp_path / f"{number}.txt").write_text("a b c a d b " * 20)
    text = lexcount.read(tmp_path)
    network = lexcount.network(text)
    lexcount.write_html(network, tmp_path / "report")
    lexcount.write_plots(network, tmp_path / "figures", formats=["svg"])
    network.write_graphml(tmp_path / "words.graphml")
    again = lexcount.count(tmp_path)
    assert (again.n_tokens, len(again.notes)) == (len(text), 3)
