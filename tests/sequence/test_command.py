import json
import subprocess
import sys

import igraph
import lexcount
import pytest
import reference


def laws(*arguments):
    command = [sys.executable, "-m", "lexcount", "laws", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_each_law_takes_its_options(tmp_path):
    book, hyphenation = reference.book_path("en-alice"), reference.path("lexicons/mhyph.txt")
    result = laws(
        book,
        "--only=menzerath,recurrence,correlation,taylor,network",
        *("--word=Alice", "--letter=q", "--window=500", "--span=2"),
        *(f"--hyphenation={hyphenation}", "--lexicon-encoding=mac-roman"),
        f"--graphml={tmp_path / 'alice.graphml'}",
    )
    assert result["menzerath"]["lexicon"] == "cmudict and mhyph.txt"
    expected = lexcount.recurrence(lexcount.read(book), "alice")
    assert result["recurrence"]["beta"] == pytest.approx(expected.beta)
    assert result["correlation"]["series"] == "“alice”"
    assert result["correlation"]["letter"]["name"] == "the letter q"
    assert result["taylor"]["windows"]["window"] == 500
    assert result["network"]["span"] == 2
    assert igraph.read(tmp_path / "alice.graphml").ecount() == result["network"]["n_edges"]


def test_saved_counts_give_menzerath_and_skip_what_needs_order(tmp_path):
    lexcount.count(reference.book_path("en-alice")).save(tmp_path / "alice.parquet")
    result = laws(tmp_path / "alice.parquet", "--only=menzerath,entropy,taylor")
    assert result["menzerath"]["beta"]["value"] < 0
    assert "order" in result["entropy"]["skipped"] and "skipped" in result["taylor"]


def test_a_graph_is_renewed_but_never_shares_a_file_with_the_page(tmp_path):
    (tmp_path / "a.txt").write_text("a b c a d b " * 20)
    arguments = tmp_path, "--only=network", "--graphml", tmp_path / "words.graphml"
    assert laws(*arguments)["tokens"] == laws(*arguments)["tokens"] == 120
    with pytest.raises(subprocess.CalledProcessError) as refused:
        laws(*arguments[:-1], tmp_path / "new", "--html", tmp_path / "new")
    assert b"same file" in refused.value.stderr
