"""The notes on files that were skipped. They go into every page, group and saved table."""

from collections.abc import Sequence

_MOST_LISTED = 100
_OPENINGS = ("skipped ", "files skipped (")


def with_few_skips(notes: Sequence[str]) -> tuple[str, ...]:
    """The notes, with all but the first skipped files as one tally."""
    unlisted = set([note for note in notes if note.startswith(_OPENINGS)][_MOST_LISTED:])
    tally = [f"more files skipped: {len(unlisted):,}"] if unlisted else []
    return (*(note for note in notes if note not in unlisted), *tally)
