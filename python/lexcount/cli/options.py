"""The options that every command which reads text shares.

They reach the command as keywords of the same names as `lexcount.count` takes, None where the user
gave none, so a command can pass them on as `**options`.
"""

import functools
from collections.abc import Callable
from typing import Any

import click

from lexcount.cli.progress import show_log, show_notes
from lexcount.counting.budget import MIB, ProcessCap, parse_size
from lexcount.errors import UsageError
from lexcount.machine import peak_memory
from lexcount.sources import FORMATS
from lexcount.sources.options import ERRORS

Command = Callable[..., Any]


def _all_of(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _process_cap(_: click.Context, __: click.Parameter, size: str | None) -> ProcessCap | None:
    if size is None:
        return None
    return ProcessCap(parse_size(size))


def _minding_the_cap(command: Command) -> Command:
    """The fits, the figures and the loading of a tokenizer take memory that no cap can shrink."""

    @functools.wraps(command)
    def checked(**options: Any) -> Any:
        context = click.get_current_context()
        if (cap := options["memory"]) is None:
            return command(**options)
        if context.command.name in ("laws", "compare"):
            draws = context.params.get("html") or context.params.get("plots")
            least, purpose = ("384M", "with figures") if draws else ("256M", "to fit the laws")
            if cap < parse_size(least):
                raise UsageError(f"--memory must be at least {least} {purpose}")
        result = command(**options)
        if (peak := peak_memory()) > cap:
            passed = (
                f"This run took {-(-peak // MIB)}M at its peak, which is more than --memory. Some "
                "work cannot spill to disk, such as compiling a vocabulary on its first use."
            )
            show_notes([passed], bool(context.params.get("quiet")))
        return result

    return checked


def _with_log(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    if value is not None:
        show_log(lambda: bool(context.params.get("quiet")))
    return value


def _repeatable(flag: str, metavar: str, meaning: str) -> Callable[[Command], Command]:
    """Its value is None, one string or a list, as a caller in Python would give it."""

    def simplest(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> Any:
        return [*values] if len(values) > 1 else next(iter(values), None)

    help_ = f"{meaning} Repeatable."
    return click.option(flag, metavar=metavar, multiple=True, callback=simplest, help=help_)


def _sample_size(_: click.Context, __: click.Parameter, size: str | None) -> int | str | None:
    return size if size in (None, "all") else int(click.IntRange(1)(size))


limit_option = click.option(
    "--limit",
    metavar="N|all",
    callback=_sample_size,
    help="Tokens for entropy, information content and the network. Default: 5 million.",
)
tokenizer_option = click.option(
    "-t",
    "--tokenizer",
    metavar="NAME",
    help="words (default), words:tr, whitespace, characters, regex:PATTERN, tekken, a tiktoken "
    "name, hf:REPO, or a model's file: .json, .model, .gguf and others.",
)

ngram_option = click.option(
    "--ngram", type=int, metavar="N", help="The types are runs of N tokens, up to 64."
)

min_count_option = click.option(
    "--min-count", type=int, metavar="K", help="Keep only the types seen at least K times."
)

quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress and no notes.")

resource_options = _all_of(
    _minding_the_cap,
    click.option("--threads", type=int, metavar="N", help="Default: all cores."),
    click.option(
        "--memory",
        metavar="SIZE",
        callback=_process_cap,
        help="Cap on the whole process, such as 4G. Default: half of the machine's.",
    ),
    click.option(
        "--spill-dir", metavar="DIR", type=click.Path(), help="Where counts past the cap go."
    ),
)

reading_options = _all_of(
    click.option("--keep-case", is_flag=True, help="Do not lower-case words."),
    _repeatable("--field", "NAME", "The text of a row, such as messages.content."),
    _repeatable("--where", "FIELD=VALUE", "Keep only these rows; also !=, <, <=, > and >=."),
    click.option("--format", type=click.Choice([*FORMATS]), help="Default: by name and content."),
    click.option("--ids", is_flag=True, help="The sources are token ids, which -t can name."),
    click.option("--dtype", metavar="TYPE", help="Of the ids in flat files, such as uint16."),
    click.option("--encoding", metavar="NAME", help="Of files without a BOM. Default: UTF-8."),
    click.option("--errors", type=click.Choice(ERRORS), help="On bad bytes, rows and files."),
    click.option("--raw", is_flag=True, help="Keep the BOM and the line ends of text files."),
    click.option(
        "--strip-gutenberg/--no-strip-gutenberg",
        default=None,
        help="Drop Project Gutenberg's header and licence. Default: yes, except for count.",
    ),
    _repeatable("--by", "FIELD", "One result for each `file`, or value of a field."),
    click.option("--metadata", metavar="TABLE", type=click.Path(), help="Fields for each file."),
)

sharding_options = _all_of(
    click.option(
        "--cluster",
        metavar="ADDRESS",
        callback=_with_log,
        help="Count on the workers of this Dask scheduler.",
    ),
    click.option(
        "--checkpoint",
        metavar="DIR",
        type=click.Path(),
        callback=_with_log,
        help="Keep counted shards here, and resume from them.",
    ),
    click.option("--shard-size", metavar="SIZE", help="With --cluster or --checkpoint."),
)

# Adds `quiet` too, which is the command's own to handle.
source_options = _all_of(
    tokenizer_option, reading_options, resource_options, sharding_options, quiet_option
)
