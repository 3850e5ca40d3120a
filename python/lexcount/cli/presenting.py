"""The `--json`, `--html`, `--plots` and `--details` options, and showing a result as they ask.

@click.command()
@click.argument("sources", nargs=-1)
@output_options
def command(sources: tuple[str, ...], output: Output) -> None:
    output.present(analyse(sources), sources, seed=0)
"""

import functools
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from lexcount.cli.destination import check_folder, check_new_folder, check_report
from lexcount.cli.flags import json_with_flags, section_with_flags
from lexcount.data.counts import Counts
from lexcount.errors import KEYWORD_MENTION
from lexcount.printable import printable
from lexcount.render.plots import FORMATS, figures_by_stem, write_plots
from lexcount.result import Result, Section
from lexcount.sources.file import public_name

_NAMES_IN_TITLE = 3
_LONG_LIST = 1000  # items; a longer list is one line of JSON
_encode = json.JSONEncoder(allow_nan=False).encode

_STARS = "***"


@dataclass(frozen=True)
class _WithFlags(Result):
    """A result as the user of a command reads it."""

    described: Section

    def section(self) -> Section:
        return self.described


@dataclass(frozen=True)
class Output:
    """Where a command's result is to go."""

    as_json: bool = False
    html: Path | None = None
    plots: Path | None = None
    quiet: bool = False
    protected: Sequence[str] = ()  # arguments that may name inputs, which no output may replace
    details: bool = True  # false where a command shows only its findings unless asked

    def check(self) -> None:
        """Refuse a bad destination before the work starts."""
        if self.html:
            check_folder(self.html)
            check_report(self.html, self.protected)
        if self.plots:
            check_new_folder(self.plots)

    def present(
        self,
        result: Result,
        inputs: Sequence[str],
        *,
        seed: int | None = None,
        counts: Counts | Mapping[str, Counts] | None = None,
    ) -> None:
        """Print the result and write its files. `counts` gives the page its table of top types."""
        shown = functools.cache(lambda: _WithFlags(section_with_flags(result.section())))
        try:
            if self.as_json:
                sys.stdout.writelines(_json_pieces(result.to_lazy_dict()))
            else:
                self._print(shown().section())
            sys.stdout.flush()
        finally:  # `| head` closes the pipe, and the files are still wanted
            if self.plots:
                self._write_plots(shown(), self.plots)
            if self.html:
                self._write_page(shown(), self.html, inputs, seed, counts)

    def _print(self, section: Section) -> None:
        from lexcount.render.terminal import print_section

        print_section(section, details=self.details)
        if not self.details and sys.stdout.isatty():
            self._tell("")
            self._tell("Add --details for the numbers and tables behind each finding.")

    def _write_plots(self, result: Result, folder: Path) -> None:
        stems = figures_by_stem(result)
        for name in (f"{stem}.{kind}" for stem in stems for kind in FORMATS):
            check_report(folder / name, self.protected)
        write_plots(result, folder)
        self._tell(
            f"Wrote {len(stems)} figure{'s' * (len(stems) != 1)} (SVG, PDF, PNG) in {folder}"
        )

    def _write_page(
        self,
        result: Result,
        path: Path,
        inputs: Sequence[str],
        seed: int | None,
        counts: Counts | Mapping[str, Counts] | None,
    ) -> None:
        from lexcount.render.page import write_html

        provenance = {"Command": command_line(sys.argv[1:])}
        provenance["Inputs"] = "\n".join(map(_described, inputs))
        if seed is not None:
            provenance["Seed"] = str(seed)
        write_html(result, path, counts=counts, title=_subject(inputs), provenance=provenance)
        self._tell(f"Wrote the report {path}")

    def _tell(self, message: str) -> None:
        if not self.quiet:
            click.echo(printable(message), err=True)


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the three options. The command receives them, already checked, as `output`."""
    path = click.Path(path_type=Path, readable=False)

    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @click.option("--html", type=path, metavar="FILE", help="Write a self-contained report.")
    @click.option("--plots", type=path, metavar="DIR", help="Write figures as SVG, PDF and PNG.")
    @functools.wraps(command)
    def with_output(*, as_json: bool, html: Path | None, plots: Path | None, **rest: Any) -> Any:
        given = click.get_current_context().params
        values = [value for name, value in given.items() if name not in ("html", "plots")]
        items = [item for v in values for item in (v if isinstance(v, tuple) else (v,))]
        protected = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
        details = rest.pop("details", True)
        output = Output(as_json, html, plots, bool(given.get("quiet")), protected, details)
        output.check()
        return command(output=output, **rest)

    return with_output


# With `output_options`, for a command whose tables would fill many screens.
details_option = click.option(
    "--details", is_flag=True, help="Print the numbers and tables too, not only the findings."
)


def _json_pieces(values: dict[str, Any]) -> Iterator[str]:
    """A member that is an iterator is written as a list, an item at a time."""
    for number, (key, value) in enumerate(values.items()):
        yield f"{',' if number else '{'}\n  {_encode(key)}: "
        if isinstance(value, Iterator):
            yield "["
            for index, item in enumerate(value):
                yield f"{',' * bool(index)}\n    {_json_text(item, None)}"
            yield "\n  ]"
        else:
            yield _json_text(value, "\n  ")
    yield "\n}\n" if values else "{}\n"


def _json_text(value: Any, margin: str | None) -> str:
    """Without a margin, on one line."""
    encode = _encode if margin is None else functools.partial(_indented, margin=margin)
    text: str = encode(value)
    return encode(json_with_flags(value)) if re.search(KEYWORD_MENTION, text) else text


def _indented(value: Any, margin: str) -> str:
    """JSON with an indent of two. Python indents slowly, so a very long list stays on one line."""
    inner = margin + "  "
    if isinstance(value, dict) and value:
        items = (f"{_encode(str(key))}: {_indented(v, inner)}" for key, v in value.items())
        return f"{{{inner}{f',{inner}'.join(items)}{margin}}}"
    if isinstance(value, list) and 0 < len(value) <= _LONG_LIST:
        return f"[{inner}{f',{inner}'.join(_indented(item, inner) for item in value)}{margin}]"
    return _encode(value)


def _described(name: str) -> str:
    size = f" ({os.path.getsize(name):,} bytes)" if os.path.isfile(name) else ""
    return "standard input" if name == "-" else printable(public_name(name, _STARS)) + size


def _subject(inputs: Sequence[str]) -> str:
    names = [Path(public_name(name)).name or public_name(name) for name in inputs[:_NAMES_IN_TITLE]]
    others = len(inputs) - len(names)
    return ", ".join(names) + (f" and {others:,} more" if others else "")


def command_line(arguments: Sequence[str]) -> str:
    """The command as a colleague can paste it, without the user's secrets."""
    return " ".join(["lexcount", *(_quoted(public_name(a, _STARS)) for a in arguments)])


def _quoted(argument: str) -> str:
    if argument.isprintable():
        return shlex.quote(argument)
    plain = (
        chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}"
        for b in os.fsencode(argument)
    )
    return f"$'{''.join(plain)}'"
