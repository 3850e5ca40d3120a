"""A result's figures as files fit for print."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from lexcount.errors import LexcountError, UsageError, keyword
from lexcount.output import replacing
from lexcount.result import Figure, Result

FORMATS = ("svg", "pdf", "png")


def write_plots(
    result: Result, folder: str | os.PathLike[str], formats: Sequence[str] = FORMATS
) -> list[Path]:
    """Write every figure of a result as files fit for print.

    Parameters
    ----------
    result
        What `measure_laws`, `compare`, `report_sweeps` or a single law gave.
    folder
        Where the files go; it is made if need be. A figure's name is the stem of its files.
    formats
        Any of "svg", "pdf" (with its fonts embedded) and "png" (at 300 dpi).

    Returns
    -------
    list of Path
        The files written, figure by figure.

    Example
    -------
    >>> zipf = lexcount.zipf(lexcount.read("moby.txt"))
    >>> lexcount.write_plots(zipf, "figures", formats=["pdf"])[0].name
    'zipf.pdf'
    """
    from lexcount.render.drawing import images

    if not set(formats) <= set(FORMATS):
        raise UsageError(f"{keyword('formats')} must be a list drawn from {', '.join(FORMATS)}")
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise LexcountError(f"cannot write in {folder}: {error.strerror}") from error
    paths = []
    for stem, figure in figures_by_stem(result).items():
        for kind, image in zip(formats, images(figure.panels, formats), strict=True):
            paths.append(Path(folder, f"{stem}.{kind}"))
            with replacing(paths[-1]) as file:
                file.write(image)
    return paths


def figures_by_stem(result: Result) -> dict[str, Figure]:
    """Each figure under a distinct file name that is safe everywhere, whatever words it holds."""
    found: dict[str, Figure] = {}
    for figure in result.section().all_figures():
        stem = base = re.sub(r"[\W_]+", "-", figure.name.lower(), flags=re.A)[:80].strip("-")
        copies = 1
        while not stem or stem in found:
            copies += 1
            stem = f"{base or 'figure'}-{copies}"
        found[stem] = figure
    return found
