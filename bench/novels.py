"""Novels out of public git repositories, each at a fixed commit."""

import subprocess
import tempfile
from pathlib import Path

import packages
from lxml import etree
from reference import unavailable

ELTEC = {
    "eng": "3db3b6738a836f0e1b276b6c9703e42f4297f978",
    "deu": "d1eed488bd579ee95151b1a291a0056a90c36fa4",
    "fra": "83f0a43fdb967cd1db646027a1a237307e4924a1",
}
RUSSIAN = "JoannaBy/RussianNovels", "0398a127fecf9b0a113ded163658f9c112c83ec5"
CHINESE = "luoxuhai/chinese-novel", "aecdc1a1b8153011f3446ebc5a0d89c3a24fc122"
# Very long books. The published figures were measured without them.
LEFT_OUT = ("ENG18460_Reynolds.xml", "DEU024.xml", "DEU048.xml", "Sholokhov_TikhiiDon.txt")


def files(repository, commit, *patterns):
    """The bytes of each matching file of a repository on GitHub. No other file is downloaded."""
    with tempfile.TemporaryDirectory() as clone:
        for command in (
            ["init"],
            ["remote", "add", "origin", f"https://github.com/{repository}"],
            ["sparse-checkout", "set", "--no-cone", *patterns, *(f"!{name}" for name in LEFT_OUT)],
            ["fetch", "--depth=1", "--filter=blob:none", "origin", commit],
            ["checkout", commit],
        ):
            done = subprocess.run(["git", "-C", clone, *command], capture_output=True, text=True)
            if done.returncode:
                unavailable(f"cannot fetch {repository}: {done.stderr.strip()}")
        for pattern in patterns:
            yield from map(Path.read_bytes, sorted(Path(clone).glob(pattern)))


def eltec(language):
    """The European Literary Text Collection: each paragraph as a line, and a blank one after it."""
    for data in files(f"COST-ELTeC/ELTeC-{language}", ELTEC[language], "level1/*.xml"):
        body = etree.fromstring(data, etree.XMLParser(collect_ids=False)).find(".//{*}body")
        for paragraph in body.iter("{*}p", "{*}l", "{*}head"):
            yield " ".join("".join(paragraph.itertext()).split()) + "\n\n"


def russian():
    return (data.decode("utf-8", "ignore") for data in files(*RUSSIAN, "corpus/*.txt"))


def chinese(*genres):
    """Classical novels, which the repository keeps as a page for each chapter."""
    for page in files(*CHINESE, *(f"resources/{genre}/*/*.html" for genre in genres)):
        lines = map(str.strip, packages.from_html(page.decode()).split("\n"))
        yield "".join(f"{line}\n" for line in lines if line)
