"""`lexcount count`."""

import time
from pathlib import Path
from typing import Any

import click

from lexcount.cli.destination import check_destination
from lexcount.cli.options import min_count_option, ngram_option, source_options
from lexcount.cli.progress import progress_bar, show_notes
from lexcount.cli.summary import print_summary
from lexcount.counting import count
from lexcount.counting.ranking import reading_once
from lexcount.data.collocations import Association
from lexcount.data.counts import Counts
from lexcount.errors import UsageError
from lexcount.parallel import using_threads
from lexcount.tokenizers import load_tokenizer

_FILE = click.Path(path_type=Path, readable=False)


@click.command("count")
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--top", type=click.IntRange(0), default=10, metavar="N", help="Types to show.")
@click.option(
    "-o", "--output", type=_FILE, metavar="FILE", help="Save as .parquet, .jsonl, .csv or .tsv."
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option(
    "--documents",
    "document_table",
    type=_FILE,
    metavar="FILE",
    help="Write each document's place and sizes here, and add document frequencies to -o.",
)
@click.option("--id-field", metavar="NAME", help="With --documents: a row's id. Default: id.")
@click.option(
    "--scores", is_flag=True, help="With --documents: add repetition, order and diversity."
)
@ngram_option
@min_count_option
@click.option(
    "--rank-by",
    type=click.Choice(["pmi", "logdice", "g2"], case_sensitive=False),
    help="Show the bigrams whose tokens attract each other most.",
)
@source_options
def command(
    sources: tuple[str, ...],
    top: int,
    output: Path | None,
    as_json: bool,
    document_table: Path | None,
    rank_by: Association | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Count the words or tokens of files, folders, globs, URLs or standard input (-)."""
    for flag, given in ("--scores", options["scores"]), ("--id-field", options["id_field"]):
        if given and not document_table:
            raise UsageError(f"{flag} adds to the table of documents; name one with --documents")
    destinations = [path for path in (output, document_table) if path]
    if len({path.resolve() for path in destinations}) < len(destinations):
        raise UsageError("-o and --documents name the same file")
    for path in destinations:
        check_destination(path, [*sources, *filter(None, [options["metadata"]])])
    if (options["ids"] or options["dtype"]) and options["strip_gutenberg"]:
        raise UsageError("--strip-gutenberg does not apply to token ids")
    if options["tokenizer"] is not None:  # loaded first, so that MB/s is the speed of counting
        options["tokenizer"] = load_tokenizer(options["tokenizer"], keep_case=options["keep_case"])
    if rank_by and options["ngram"] not in (None, 2):
        raise UsageError("--rank-by needs bigrams: --ngram 2")
    if rank_by and options["by"]:
        raise UsageError("--rank-by takes one table; choose a group with --where, and not --by")
    # Association needs every row, so its table is pruned afterwards.
    min_count = options.pop("min_count") if rank_by else options["min_count"]
    if rank_by:
        options["ngram"] = 2
    elif (options["ngram"] or 1) > 1 and not output:
        options["top"] = top  # only the rows that are shown need be spelled and ranked

    started = time.perf_counter()
    is_plain = not document_table and (options["ngram"] or 1) == 1
    with progress_bar(quiet), reading_once(is_plain):
        result = count(sources, documents=bool(document_table), **options)
    collocations = None
    if rank_by and isinstance(result, Counts):
        floor = {} if min_count is None else {"min_count": min_count}
        with using_threads(options["threads"]):
            collocations = result.collocations(top, rank_by=rank_by, **floor)
        result = result.prune(min_count or 1)
    seconds = time.perf_counter() - started

    show_notes(result.notes, quiet)
    with using_threads(options["threads"]):
        if output:
            result.save(output)
        if document_table:
            result.save_documents(document_table)
    print_summary(result, seconds, top, as_json, collocations)
