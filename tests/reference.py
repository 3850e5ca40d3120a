"""The reference books and values, which live outside the repository."""

import csv
import functools
import json
import os
import re
from pathlib import Path

import pytest

FOLDER = Path(
    os.environ.get("LEXCOUNT_REFERENCE", Path(__file__).resolve().parents[2] / "shared/reference")
)


def unavailable(reason):
    """Skip a test whose material is missing, except under CI, where that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def path(name):
    if not FOLDER.is_dir():
        unavailable(f"no reference data at {FOLDER}; set LEXCOUNT_REFERENCE")
    return FOLDER / name


@functools.cache
def expected():
    return json.loads(path("expected.json").read_text("utf-8"))


@functools.cache
def book_encodings():
    """{name: encoding} of every book."""
    with path("SOURCES.tsv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file, delimiter="\t") if r["file"].startswith("books/")]
    return {Path(r["file"]).stem: r["encoding"].replace("-bom", "-sig") for r in rows}


def book_path(name):
    return path(f"books/{name}.txt")


@functools.cache
def book(name):
    """A book's text without its Gutenberg header and licence, by the reference conventions."""
    text = book_path(name).read_text(book_encodings()[name])
    if start := re.search(r"^\*\*\* ?START OF .*$", text, re.M):
        text = text[start.end() :]
    end = re.search(
        r"^ *(\*\*\* ?END OF TH|End of (the |this )?Project Gutenberg)", text, re.M | re.I
    )
    return text[: end.start()] if end else text


def ascii_words(text):
    return re.findall(r"[a-z0-9]+(?:'[a-z0-9]+)*", text.lower().replace("\u2019", "'"))
