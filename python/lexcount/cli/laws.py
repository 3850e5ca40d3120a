"""`lexcount laws`."""

from typing import Any

import click

from lexcount.cli.options import source_options
from lexcount.cli.presenting import Output, output_options
from lexcount.cli.progress import progress_bar


@click.command("laws")
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--only", metavar="LAW,...", help="Such as zipf,heaps. Default: all of them.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Of the simulations.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="Tokens that the laws of order read. Default: 20 million, or one million with --by.",
)
@click.option(
    "--language",
    metavar="CODE",
    help="Of the human baseline: de, en, es, fr, ja, ru, zh or all. Default: the likeliest.",
)
@click.option(
    "--reference",
    metavar="SOURCE",
    multiple=True,
    type=click.Path(readable=False),
    help="Your own human texts for the baseline, one a file. Repeatable.",
)
@output_options
@source_options
def command(
    sources: tuple[str, ...],
    seed: int,
    reference: tuple[str, ...],
    output: Output,
    quiet: bool,
    **options: Any,
) -> None:
    """Fit and test the statistical laws of language on texts or saved counts."""
    # Here, so that --help need not load SciPy.
    from lexcount.laws.measuring import measure_laws
    from lexcount.laws.suite import Laws

    with progress_bar(quiet) as progress:
        result = measure_laws(
            sources, seed=seed, reference=reference or None, progress=progress, **options
        )
    if isinstance(result, Laws):
        output.present(result, sources, seed=seed, counts=result.counts)
    else:
        counts = {name: laws.counts for name, laws in result.groups.items()}
        output.present(result, sources, seed=seed, counts=counts)
