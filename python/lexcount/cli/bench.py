"""`lexcount bench`."""

from typing import Any

import click

from lexcount.cli.options import source_options
from lexcount.cli.presenting import Output, output_options
from lexcount.cli.progress import progress_bar, show_notes
from lexcount.counting.throughput import bench
from lexcount.errors import UsageError, keyword


@click.command("bench")
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "--rounds",
    type=click.IntRange(1),
    metavar="N",
    help="Runs at each number of threads. Default: what fits in ten seconds.",
)
@source_options
@output_options
def command(
    sources: tuple[str, ...], rounds: int | None, quiet: bool, output: Output, **options: Any
) -> None:
    """Time counting a corpus at 1, 2, 4, … threads, beside merely reading it.

    Given a .gguf model instead, time generation by batch size, workers and depth.
    """
    if len(sources) == 1 and sources[0].lower().endswith(".gguf"):
        from lexcount.generation.throughput import model_throughput

        given = {name for name, value in options.items() if value not in (None, False)}
        if unusable := given - {"threads", "memory"} | ({"rounds"} if rounds else set()):
            raise UsageError(f"{keyword(min(unusable))} applies to counting, not to a model")
        limits = {name: options[name] for name in ("threads", "memory")}
        speeds = model_throughput(sources[0], say=lambda note: show_notes([note], quiet), **limits)
        return output.present(speeds, sources)
    if options.pop("by") is not None:
        raise UsageError("--by does not apply: bench times one count of the whole corpus")
    with progress_bar(quiet):
        result = bench(sources, rounds=rounds, **options)
    output.present(result, sources)
