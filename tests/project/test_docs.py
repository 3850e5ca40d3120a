"""The examples of the introductory pages run, and every link leads somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from pydoc_data.topics import topics

import lexcount
import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
RUNNABLE = ["README.md", "docs/guide.md", "docs/commands.md", "docs/python.md"]
RUNNABLE += ["docs/documents.md", "docs/vocabulary.md", "docs/ngrams.md"]
RUNNABLE += ["docs/corpora.md", "docs/groups.md"]


@pytest.mark.parametrize("page", RUNNABLE)
def test_examples_run(tmp_path, page):
    texts = sorted(set(topics.values()))
    (tmp_path / "book.txt").write_text("\n".join(texts[::2]), "utf-8")
    (tmp_path / "other.txt").write_text("\n".join(texts[1::2]), "utf-8")
    (tmp_path / "crawl").mkdir()
    rows = [json.dumps({"text": text, "language": f"en-{i % 2}"}) for i, text in enumerate(texts)]
    (tmp_path / "crawl/0.jsonl").write_text("\n".join(rows))

    (tmp_path / "books").mkdir()
    for n in range(6):
        (tmp_path / f"books/{n}.txt").write_text("\n".join(texts[n::6]), "utf-8")
    authors = [f"{n}.txt,{'AB'[n % 2]}\n" for n in range(6)]
    (tmp_path / "books.csv").write_text("".join(["file,author\n", *authors]))

    blocks = re.findall(
        r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S
    )
    assert blocks
    shell = f'lexcount() {{ "{sys.executable}" -m lexcount "$@"; }}\n'
    runners = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    for language, runner in runners.items():
        script = shell * (language == "sh") + "".join(
            code for kind, code in blocks if kind == language
        )
        environment = os.environ | {"MPLBACKEND": "agg"}
        done = subprocess.run([*runner, script], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_public_name_is_documented():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in lexcount.__all__ if not re.search(rf"`{name}\b", page)] == []
