"""The kinds of file that a table can be written as. Checking one imports no writer."""

from pathlib import Path

from lexcount.errors import UsageError

SUFFIXES = (".parquet", ".jsonl", ".csv", ".tsv")


def table_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"cannot write {path}: its name must end in {', '.join(SUFFIXES)}")
    return path.suffix.lower()
