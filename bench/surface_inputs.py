"""One text at three sizes, in every form that the surface benchmarks read."""

import bz2
import csv
import io
import json
import lzma
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import corpora
import lexcount
from lexcount.output import replacing

SIZES = {"tiny": 1000, "book": 1_200_000, "large": -1}  # in characters
GROUPS = 100
GUTENBERG = "*** {} OF THE PROJECT GUTENBERG EBOOK SAMPLE ***\n"


class Case(NamedTuple):
    """Peers do the same job as `ours`, or less. A floor does only a part that ours cannot skip."""

    ours: Callable
    others: dict[str, Callable]
    floor: bool = False
    agree: Callable | None = None


def records(text):
    return [{"site": f"s{i % GROUPS}", "text": line} for i, line in enumerate(text.split("\n"))]


def delimited(text, delimiter):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, ["site", "text"], delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(records(text))
    return buffer.getvalue().encode()


def as_json(value):
    return json.dumps(value, ensure_ascii=False).encode()


def damaged(text):
    """A stray byte every 10 kB."""
    data = text.encode()
    return b"\xff".join(data[start : start + 10_000] for start in range(0, len(data), 10_000))


FORMS = {
    "txt": str.encode,
    "csv": lambda text: delimited(text, ","),
    "tsv": lambda text: delimited(text, "\t"),
    "json": lambda text: as_json(records(text)),
    "jsonl": lambda text: b"\n".join(map(as_json, records(text))),
    "txt.xz": lambda text: lzma.compress(text.encode(), preset=1),
    "txt.bz2": lambda text: bz2.compress(text.encode()),
    "utf-16.txt": lambda text: text.encode("utf-16"),
    "latin-1.txt": lambda text: text.encode("latin-1", "ignore"),
    "damaged.txt": damaged,
    "ebook.txt": lambda text: text.join(map(GUTENBERG.format, ("START", "END"))).encode(),
}


class Sample:
    def __init__(self, corpus, size):
        self.corpus, self.size = corpus, size

    @cached_property
    def text(self):
        with corpora.load(self.corpus).path.open(encoding="utf-8") as file:
            return (file.read(SIZES[self.size]) + file.readline()).strip() + "\n"

    @cached_property
    def lines(self):
        return self.text.splitlines()

    @cached_property
    def counts(self):
        return lexcount.count(self.file())

    @cached_property
    def ids(self):
        return lexcount.read(self.file(), tokenizer="tekken").ids

    def file(self, form="txt"):
        path = corpora.FOLDER / "surface" / f"{self.corpus}-{self.size}.{form}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(FORMS[form](self.text))
        return path


@cache
def prose(size):
    return Sample("european", size)


@cache
def logs(size):
    """Many more types than prose has, for whatever works on a table."""
    return Sample("logs", size)
