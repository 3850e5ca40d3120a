"""The `lexcount` command. Each subcommand is a module here that parses, calls and prints."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

import click

from lexcount import __version__
from lexcount.cli.flags import learn_flags, with_flags
from lexcount.errors import LexcountError, UsageError
from lexcount.printable import printable

# Each module defines `command`, and is imported only when used: not even to list them.
COMMANDS = {
    "demo": "Measure every law on a text that needs no download.",
    "count": "Count words or tokens.",
    "laws": "Fit and test the statistical laws of language.",
    "compare": "Compare sources, or one source under several tokenizers.",
    "vocabulary": "Show how well tokenizers suit a text, and which ids it leaves unused.",
    "merge": "Add up saved counts.",
    "bench": "Time counting a corpus, or generating from a model.",
    "sweep": "Generate texts from a GGUF model over a range of temperatures.",
    "report": "Hold sweeps against human text, temperature by temperature.",
}


class _ClosedPipeError(Exception):
    """Gets past click, which would exit with status 1."""


def _refuse_repeats(context: click.Context, args: list[str]) -> None:
    """click would keep the last value of an option, and drop the others without a word."""
    given: list[click.Parameter] = []
    with suppress(click.UsageError):  # the real parsing reports it
        given = context.command.make_parser(context).parse_args([*args])[2]
    for option in dict.fromkeys(given):
        once = isinstance(option, click.Option) and not option.multiple
        is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
        if once and not is_switch and given.count(option) > 1:
            names = "/".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{names} can be given only once", context)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise _ClosedPipeError from None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([*COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"lexcount.cli.{cmd_name}").command
        learn_flags(command)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lexcount")
def lexcount() -> None:
    """Measure the statistical laws of language, by word or LLM token."""


def _fail(message: str, status: int) -> int:
    click.echo(f"lexcount: {printable(with_flags(message))}", err=True)
    return status


def _run() -> int:
    try:
        status = lexcount.main(prog_name="lexcount", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except (BrokenPipeError, _ClosedPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except LexcountError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("out of memory", 1)


def main() -> None:
    """Run the command line, with one line and an exit status for any expected failure."""
    if sys.getfilesystemencoding() == "ascii" and not "".join(sys.argv).isascii():
        # Such a locale garbles a pattern, word or field, which would then silently match nothing.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 - None after the shell's >&-
    # OpenBLAS's idle threads spin for a tenth of a second on the cores that ours need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to ten megabytes for each thread that has used it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    terminated = []

    def terminate(number: int, _: object) -> None:
        terminated.append(number)
        raise KeyboardInterrupt

    # Batch systems and containers stop a job with SIGTERM, which should tidy up as Ctrl-C does.
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
    status = _run()
    gc.freeze()  # so that exiting need not search them either
    if status == 130:
        # A thread may still be waiting on a pipe or a server.
        os._exit(128 + signal.SIGTERM if terminated else status)
    sys.exit(status)
