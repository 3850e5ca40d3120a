"""`lexcount report`: analyse one or more sweeps."""

from pathlib import Path
from typing import Any

import click

from lexcount.cli.destination import check_destination
from lexcount.cli.options import quiet_option
from lexcount.cli.presenting import Output, output_options
from lexcount.cli.progress import progress_bar
from lexcount.errors import UsageError


@click.command()
@click.argument("sweeps", nargs=-1, required=True, metavar="DIR...")
@click.option("-t", "--tokenizer", metavar="NAME", help="As for count. Default: tekken.")
@click.option("--keep-case", is_flag=True, help="Do not lower-case words.")
@click.option("--language", metavar="NAME", help="Of the human text. Default: en.")
@click.option("--reference", multiple=True, metavar="SOURCE", help="Your own human text.")
@click.option(
    "--length", type=int, metavar="N", help="Tokens to keep. Default: what nearly all texts have."
)
@click.option("--include-prompt", is_flag=True, help="Measure each text with its prompt.")
@click.option("--field", metavar="NAME", help="The text in a JSONL file. Default: text.")
@click.option(
    "--by", multiple=True, metavar="FIELD", help="Of a JSONL file: a curve for each value."
)
@click.option(
    "-o",
    "--output",
    "table",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Write one row a text as .csv, .tsv, .jsonl or .parquet.",
)
@click.option("--encoding", metavar="NAME", help="Of files without a BOM. Default: UTF-8.")
@click.option("--threads", type=int, metavar="N", help="Default: all cores.")
@quiet_option
@output_options
def command(
    sweeps: tuple[str, ...], table: Path | None, output: Output, quiet: bool, **options: Any
) -> None:
    """Hold sweeps against human text, temperature by temperature.

    Each DIR is a folder written by `lexcount sweep`, or a JSON Lines file whose rows have `text`
    and `temperature`.
    """
    from lexcount.generation.analysis.report import report_sweeps
    from lexcount.generation.sweep.store import MANIFEST, TEXTS

    given = {name: value for name, value in options.items() if value is not None}
    if table:
        if output.html and table.resolve() == output.html.resolve():
            raise UsageError("-o and --html name the same file")
        if table.name == TEXTS and (table.parent / MANIFEST).exists():
            raise UsageError(f"{table} holds a sweep's texts; write the output somewhere else")
        check_destination(table, [*sweeps, *options["reference"]])
    with progress_bar(quiet):
        report = report_sweeps(sweeps, **given)
    if table:  # first, since `| head` ends the command
        report.save_texts(table)
    output.present(report, sweeps)
