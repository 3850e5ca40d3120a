"""Whole `count` commands against those of the last release, which must not be faster."""

import json
import subprocess
import sys
from pathlib import Path

import corpora
import pytest

OURS = Path(sys.executable).with_name("lexcount")  # started as the other is


def files_of(folder, suffix, size, n_files):
    text = corpora.load("gcide").path.read_text("utf-8")
    for number in range(n_files):
        own = text[(start := number * size % (len(text) - size)) : start + size]
        row = json.dumps({"text": own}) + "\n"
        (folder / f"{number}{suffix}").write_text(own if suffix == ".txt" else row, "utf-8")
    return folder


def rows_of(folder, size):
    with open(path := folder / "rows.jsonl", "w", encoding="utf-8") as file:
        for block in corpora.joined("gcide", "linux-doc", "cyrillic"):
            for start in range(0, len(block), size):
                print(
                    json.dumps({"text": block[start : start + size]}, ensure_ascii=False), file=file
                )
    return path


CASES = {
    "one text of 1.3 GB": lambda _: corpora.load("linux").path,
    "one Cyrillic text of 35 MB": lambda _: corpora.load("cyrillic").path,
    "one text of 3 kB": lambda folder: files_of(folder, ".txt", 3000, 1) / "0.txt",
    "16,000 texts of 3 kB": lambda folder: files_of(folder, ".txt", 3000, 16_000),
    "JSONL, 114 MB in rows of 4,000 characters": lambda folder: rows_of(folder, 4000),
    "JSONL, the same in rows of 200": lambda folder: rows_of(folder, 200),
    "4,000 JSONL files of one row": lambda folder: files_of(folder, ".jsonl", 3000, 4000),
}


@pytest.mark.parametrize("case", CASES)
def test_counting(race, released, tmp_path, threads, case):
    path = CASES[case](tmp_path)

    def counted(*command):
        arguments = ["count", path, "--json", f"--threads={threads}"]
        return json.loads(subprocess.check_output([*command, *arguments]))["bytes"]

    contenders = {"lexcount": lambda: counted(OURS), "released": lambda: counted(*released)}
    race("Against the last release", case, contenders, target=1, rounds=5)
