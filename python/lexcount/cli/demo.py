"""`lexcount demo`."""

import os
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path
from platform import python_version

import click

from lexcount.cli.destination import made_here
from lexcount.cli.presenting import Output, details_option, output_options
from lexcount.errors import LexcountError
from lexcount.printable import printable

_SUBJECT = "The Python language reference"


@click.command("demo")
@details_option
@output_options
def command(output: Output) -> None:
    """Measure every law on Python's language reference, and write a report. Needs no download."""
    from lexcount.counting import read_texts
    from lexcount.laws.measuring import measure_laws

    text = read_texts([language_reference()])
    subject = f"{_SUBJECT} ({python_version()})"
    click.echo(f"{subject}, as an example. Try your own text: lexcount laws FILE\n", err=True)
    page = output.html or _free_path()
    result = measure_laws(text, language="en")
    replace(output, html=page, quiet=True).present(result, [subject], seed=0, counts=text.counts)
    click.echo(f"\nWrote the report {printable(str(page.absolute()))}", err=output.as_json)


def language_reference() -> str:
    """The text behind Python's help(), with each paragraph once: its topics overlap."""
    try:
        from pydoc_data.topics import topics
    except ImportError as error:
        raise LexcountError("this Python has no pydoc_data; try: lexcount laws FILE") from error
    paragraphs = (p for _, topic in sorted(topics.items()) for p in topic.split("\n\n"))
    return "\n\n".join(dict.fromkeys(paragraphs))


def _free_path() -> Path:
    """A name that is unused, or holds only an earlier demo's report."""
    folder = Path() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp(prefix="lexcount-"))
    paths = (folder / f"lexcount-demo{f'-{n}' * (n > 1)}.html" for n in count(1))
    return next(
        path
        for path in paths
        if not os.path.lexists(path) or (made_here(path) and _SUBJECT.encode() in path.read_bytes())
    )
