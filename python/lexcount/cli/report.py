"""`lexcount report`: analyse one or more sweeps."""

from typing import Any

import click

from lexcount.cli.options import quiet_option
from lexcount.cli.presenting import Output, output_options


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
@click.option("--encoding", metavar="NAME", help="Of files without a BOM. Default: UTF-8.")
@click.option("--threads", type=int, metavar="N", help="Default: all cores.")
@quiet_option
@output_options
def command(sweeps: tuple[str, ...], output: Output, quiet: bool, **options: Any) -> None:
    """Hold sweeps against human text, temperature by temperature.

    Each DIR is a folder written by `lexcount sweep`, or a JSON Lines file whose rows have `text`
    and `temperature`.
    """
    from lexcount.generation.analysis.report import report_sweeps

    given = {name: value for name, value in options.items() if value is not None}
    output.present(report_sweeps(sweeps, **given), sweeps)
