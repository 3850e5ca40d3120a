"""`lexcount merge`."""

import time
from pathlib import Path
from typing import Any

import click

from lexcount.cli.destination import check_destination
from lexcount.cli.options import min_count_option, quiet_option, resource_options
from lexcount.cli.progress import show_notes
from lexcount.cli.summary import print_summary
from lexcount.counting import merge
from lexcount.counting.ranking import reading_once
from lexcount.parallel import using_threads


@click.command("merge")
@click.argument(
    "parts", metavar="COUNTS...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Save as .parquet, .jsonl, .csv or .tsv.",
)
@click.option("--top", type=click.IntRange(0), default=10, metavar="N", help="Types to show.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@min_count_option
@resource_options
@quiet_option
def command(
    parts: tuple[str, ...], output: Path, top: int, as_json: bool, quiet: bool, **resources: Any
) -> None:
    """Add up saved counts, in order, as if their texts had been counted in one pass."""
    check_destination(output, parts)
    started = time.perf_counter()
    with reading_once():
        result = merge(parts, **resources)
    seconds = time.perf_counter() - started
    show_notes(result.notes, quiet)
    with using_threads(resources["threads"]):
        result.save(output)
    print_summary(result, seconds, top, as_json)
