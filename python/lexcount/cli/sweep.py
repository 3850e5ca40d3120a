"""`lexcount sweep`: generate texts over a range of temperatures."""

from __future__ import annotations

import sys
from typing import Any

import click

from lexcount.cli.flags import with_flags
from lexcount.cli.options import quiet_option
from lexcount.cli.presenting import Output
from lexcount.cli.progress import progress_bar
from lexcount.generation.sweep.api import PRESETS, sweep
from lexcount.printable import printable


@click.command()
@click.argument("model", metavar="MODEL_OR_URL")
@click.option("-o", "--output", required=True, metavar="DIR", help="The sweep's folder.")
@click.option("--temperatures", metavar="VALUES", help="Default: 0.5:1.5:0.1. 0 is greedy.")
@click.option("--texts", type=int, metavar="N", help="For each setting and prompt. Default: 6.")
@click.option("--length", type=int, metavar="N", help="Tokens in each text. Default: 2000.")
@click.option("--seed", type=int, metavar="N", help="Default: 0.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="paper: 0.4 to 1.5 (2.5 for large Llamas), 50 texts, 24,000 tokens.",
)
@click.option("--search", is_flag=True, help="Write a third as many, near where R turns human.")
@click.option("--language", metavar="NAME", help="Of the human text for --search. Default: en.")
@click.option("--top-k", metavar="VALUES", help="Default: 0, which is off.")
@click.option("--top-p", metavar="VALUES", help="Default: 1, which is off.")
@click.option("--min-p", metavar="VALUES", help="Default: 0, which is off.")
@click.option("--typical", metavar="VALUES", help="Default: 1, which is off.")
@click.option("--top-n-sigma", metavar="VALUES", help="Default: 0, which is off.")
@click.option("--xtc", metavar="VALUES", help="The chance that XTC acts. Default: 0.")
@click.option("--xtc-threshold", type=float, metavar="P", help="Default: 0.1.")
@click.option("--dry", metavar="VALUES", help="DRY's multiplier. Default: 0, which is off.")
@click.option("--dry-base", type=float, metavar="X", help="Default: 1.75.")
@click.option("--dry-allowed-length", type=int, metavar="N", help="Default: 2.")
@click.option("--dry-window", type=int, metavar="N", help="Tokens searched. Default: 64.")
@click.option("--repeat-penalty", metavar="VALUES", help="Default: 1, which is off.")
@click.option("--presence-penalty", metavar="VALUES", help="Default: 0, which is off.")
@click.option("--frequency-penalty", metavar="VALUES", help="Default: 0, which is off.")
@click.option("--repeat-window", type=int, metavar="N", help="Tokens penalised. Default: 64.")
@click.option("--prompt", metavar="BOOK", help="Start from a random stretch of this text file.")
@click.option("--prompt-tokens", type=int, metavar="N", help="Of the stretch. Default: 2000.")
@click.option(
    "--prompts", metavar="FILE", help="Your own: one a line, or JSON Lines with prompt or messages."
)
@click.option("--system", metavar="TEXT", help="A system message. It turns on --chat.")
@click.option("--encoding", metavar="NAME", help="Of the book or prompts. Default: UTF-8.")
@click.option("--chat", is_flag=True, help="Put the prompt in the model's chat template.")
@click.option("--allow-end", is_flag=True, help="Let an end token stop a text early.")
@click.option("--threads", type=int, metavar="N", help="In all. Default: all cores.")
@click.option("--workers", type=int, metavar="N", help="Default: chosen to fit.")
@click.option("--batch", type=int, metavar="N", help="Texts for each worker. Default: to fit.")
@click.option("--memory", metavar="SIZE", help="Cap such as 8G. Default: 80% of the machine's.")
@click.option("--gpu-layers", type=int, metavar="N", help="Default: all. 0 keeps to the CPU.")
@click.option("--fast", is_flag=True, help="llama.cpp's own kernels; texts vary with the batch.")
@click.option("--served-model", metavar="NAME", help="Of a server that has several.")
@click.option("--concurrency", type=int, metavar="N", help="Texts asked of a server at once.")
@click.option(
    "--patience", type=float, metavar="SECONDS", help="With a silent server. Default: 300."
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@quiet_option
def command(model: str, output: str, as_json: bool, quiet: bool, **options: Any) -> None:
    """Generate texts from a GGUF model or a server, over a range of temperatures.

    Give a .gguf file, hf:OWNER/REPO/FILE.gguf, or the URL of an OpenAI-compatible server, whose
    key is read from LEXCOUNT_API_KEY. VALUES are a number, a list such as 0,50 or a range such as
    0.4:1.5:0.1; every combination is swept. The same command resumes a sweep, or extends it with
    more texts, values or prompts. Analyse it with `lexcount report DIR`.
    """

    def say(message: str) -> None:
        if not quiet:
            print(printable(with_flags(message)), file=sys.stderr)  # rich keeps this above its bar

    given = {name: value for name, value in options.items() if value is not None}
    with progress_bar(quiet):
        result = sweep(model, output, say=say, **given)
    Output(as_json).present(result, [model])
