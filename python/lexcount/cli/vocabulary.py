"""`lexcount vocabulary`."""

import math
from pathlib import Path
from typing import Any

import click

from lexcount.cli.destination import check_destination
from lexcount.cli.options import quiet_option, reading_options, resource_options
from lexcount.cli.presenting import Output, output_options
from lexcount.cli.progress import progress_bar
from lexcount.comparison.usage import vocabulary
from lexcount.errors import UsageError
from lexcount.parallel import threads_that_fit, within_memory

_BYTES_FOR_SAVING = 64 << 20  # with Arrow, which is not loaded yet


@click.command("vocabulary")
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "-t",
    "--tokenizer",
    multiple=True,
    required=True,
    metavar="NAME",
    help="tekken, a tiktoken name, hf:REPO, or a model's file: .json, .model, .gguf and others. "
    "Repeatable.",
)
@click.option(
    "-o",
    "--output",
    "id_table",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Write every id with its count, as .parquet, .jsonl, .csv or .tsv.",
)
@output_options
@reading_options
@resource_options
@quiet_option
def command(
    sources: tuple[str, ...], id_table: Path | None, output: Output, quiet: bool, **options: Any
) -> None:
    """Show how well models' tokenizers suit a text, and which of their ids it leaves unused."""
    if options.pop("keep_case"):
        raise UsageError("--keep-case does not apply to a model's tokenizer")
    if id_table:
        check_destination(id_table, [*sources, *filter(None, [options["metadata"]])])
    with progress_bar(quiet):
        result = vocabulary(sources, **options)
    if id_table:
        with within_memory(options["memory"] or math.inf), threads_that_fit(_BYTES_FOR_SAVING):
            result.save_ids(id_table)
    output.present(result, sources)
