"""`lexcount compare`."""

from typing import Any

import click

from lexcount.cli.options import (
    limit_option,
    ngram_option,
    quiet_option,
    reading_options,
    resource_options,
    sharding_options,
)
from lexcount.cli.presenting import Output, details_option, output_options
from lexcount.cli.progress import progress_bar


@click.command("compare")
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "-t",
    "--tokenizer",
    multiple=True,
    metavar="NAME",
    help="As for count. Repeat to compare several.",
)
@click.option(
    "--only",
    metavar="LAWS",
    help="Such as zipf,heaps; or keywords, for only the divergence, keywords and overlap.",
)
@click.option(
    "--equal-length/--no-equal-length",
    default=True,
    help="Sample the others down to the smallest, where length matters. Default: yes.",
)
@limit_option
@click.option("--join", is_flag=True, help="Each source's documents are parts of one text.")
@click.option("--fdr", default=0.05, metavar="RATE", help="Of keywords that may be false: 0.05.")
@click.option("--replicas", type=int, metavar="N", help="Random deals in a test. Default: 499.")
@click.option("--seed", default=0, metavar="N", help="Of the samples and tests. Default: 0.")
@ngram_option
@details_option
@output_options
@reading_options
@resource_options
@sharding_options
@quiet_option
def command(sources: tuple[str, ...], output: Output, quiet: bool, **options: Any) -> None:
    """Compare two or more sources, or one source under several tokenizers."""
    from lexcount.comparison.comparing import compare  # so that --help need not load SciPy

    with progress_bar(quiet):
        result = compare(sources, **options)
    output.present(result, sources, seed=result.seed, counts=result.counts)
