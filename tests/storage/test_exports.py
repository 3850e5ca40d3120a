"""Hostile types stay text in CSV, TSV and terminals, and stay whole in Parquet and JSONL."""

import base64
import csv
import json
import os
import stat
import subprocess

import lexcount
import polars as pl
import pytest
from lexcount.output import replacing
from processes import LEXCOUNT, run, write_distinct_words
from sameness import write_rows

FORMULAS = ["=1+1", "+a", "-2", "@sum(a1)", '=cmd|"/c,calc"!a0']
OTHERS = ["<script>", "$x$", "\x1b[2j", 'a"b', "a,b", "back\\slash", "\x00", "\x7f\x9b", "\u202ex"]
HOSTILE = FORMULAS + OTHERS
LABEL = "\t=x\n\u2028"


@pytest.fixture
def hostile(tmp_path):
    return write_rows(tmp_path / "in.jsonl", [{"text": " ".join(HOSTILE), "k": LABEL}])


def test_parquet_and_jsonl_are_lossless(tmp_path, hostile):
    groups = lexcount.count(hostile, tokenizer="whitespace", by="k")
    expected = [(LABEL, name, 1, position) for position, name in enumerate(HOSTILE)]
    groups.save(tmp_path / "c.parquet")
    assert pl.read_parquet(tmp_path / "c.parquet").rows() == expected
    groups.save(tmp_path / "c.jsonl")
    lines = (tmp_path / "c.jsonl").read_text("utf-8").splitlines()
    assert [tuple(json.loads(line).values()) for line in lines] == expected


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("TSV", "\t")])
def test_cells_are_inert(tmp_path, hostile, suffix, delimiter):
    path = tmp_path / f"c.{suffix}"
    lexcount.count(hostile, tokenizer="whitespace", by="k").save(path)
    with open(path, encoding="utf-8", newline="") as file:
        cells = list(csv.DictReader(file, delimiter=delimiter))
    assert [row["type"] for row in cells] == [
        *("'" + formula for formula in FORMULAS),
        *("<script>", "$x$", r"\x1b[2j", 'a"b', "a,b", "back\\slash", r"\x00", r"\x7f\x9b"),
        r"\u202ex",
    ]
    assert {(row["group"], row["count"]) for row in cells} == {(r"\t=x\n\u2028", "1")}


def test_half_a_character_keeps_its_bytes(tmp_path):
    counts = lexcount.count_texts(["𐐀 =\n\n𒀱"], tokenizer="tekken")
    spellings = counts.table.spellings.to_list()
    assert b"\xf0" in spellings
    for name in ("c.parquet", "c.jsonl", "c.csv"):
        counts.save(tmp_path / name)
    assert pl.read_parquet(tmp_path / "c.parquet")["bytes"].to_list() == spellings
    for table in (pl.read_ndjson(tmp_path / "c.jsonl"), pl.read_csv(tmp_path / "c.csv")):
        assert [base64.b64decode(cell.lstrip("'")) for cell in table["bytes"]] == spellings
        assert table["id"].to_list() == counts.ids.tolist() and r"\xf0" in table["type"]


def test_the_terminal_gets_no_control_character(hostile):
    for by in ([], ["--by", "k"]):
        printed = run("count", hostile, "-t", "whitespace", "--top", 20, *by).stdout
        assert printed.replace("\n", "").isprintable() and "=1+1" in printed


@pytest.mark.parametrize("source", ["in.jsonl", ".", "*.jsonl", "link.jsonl", "-"])
def test_an_output_that_is_an_input_is_refused(tmp_path, hostile, source):
    (tmp_path / "link.jsonl").symlink_to(hostile)
    before = hostile.read_bytes()
    for option in ("-o", "--documents"):
        with open(hostile) as file:
            done = run("count", source, option, hostile, status=2, cwd=tmp_path, stdin=file)
        assert "also an input" in done.stderr and hostile.read_bytes() == before


def test_a_bad_destination_is_refused_before_counting(tmp_path):
    assert ".parquet" in run("count", "missing", "-o", "c.xlsx", status=2).stderr
    assert "folder" in run("count", "missing", "-o", tmp_path / "no/c.csv", status=1).stderr


def test_a_closed_pipe_ends_quietly_and_the_output_is_kept(tmp_path):
    words = write_distinct_words(tmp_path / "w.txt", 20_000)
    command = [*LEXCOUNT, "count", words, "--top", "20000", "-o", tmp_path / "c.parquet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert lexcount.load(tmp_path / "c.parquet").n_types == 20_000


def test_replacing_keeps_rights_and_links_and_spares_a_live_draft(tmp_path):
    target, link = tmp_path / ("é" * 120), tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    with replacing(link) as slow:
        slow.write(b"slow")
        with replacing(link) as quick:
            quick.write(b"quick")
        assert target.read_text() == "quick"
    assert link.is_symlink() and target.read_text() == "slow"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640 and len(os.listdir(tmp_path)) == 2
