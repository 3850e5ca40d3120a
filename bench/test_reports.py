"""What a page adds to an analysis, and whether the size of a corpus slows its plots."""

import subprocess
import sys
from functools import partial

import lexcount
import numpy as np
import pytest
import reference
from lexcount.data.counts import Counts, TokenizerInfo
from lexcount.data.table import FrequencyTable, Strings
from lexcount.render.drawing import images
from lexcount.timing import alternate

# In a process of its own, since loading Matplotlib is part of what a page costs.
WRITE_PAGE = """
import sys, time, lexcount
laws = lexcount.measure_laws(sys.argv[1])
started = time.perf_counter()
lexcount.write_html(laws, sys.argv[2], counts=laws.counts)
print(time.perf_counter() - started)
"""


@pytest.mark.parametrize("book", ["en-moby-dick", "zh-hongloumeng"])
def test_page(figure, tmp_path, book):
    page = tmp_path / "page.html"
    command = [sys.executable, "-c", WRITE_PAGE, reference.book_path(book), page]
    seconds = float(subprocess.run(command, capture_output=True, check=True).stdout)
    figure("A book's page", f"{book}, time added", seconds, "s", at_most=3)
    figure("A book's page", f"{book}, size", page.stat().st_size / 1e6, "MB", at_most=3)


def ideal_counts(n_types):
    """Counts that follow Zipf's law, with nameless types."""
    ranks = np.arange(1, n_types + 1)
    frequencies = n_types // ranks
    first_positions = (ranks - 1) * 10
    nameless = Strings(np.zeros(0, np.uint8), np.broadcast_to(np.int64(0), n_types + 1))
    table = FrequencyTable(frequencies, first_positions, nameless)
    return Counts(table, TokenizerInfo("words", "words", "words"), int(frequencies.sum()))


def test_plots(figure):
    def draw(result):
        return images(result.section().figures[0].panels, ["png"])

    book = lexcount.count(reference.book_path("en-moby-dick"))
    for name, counts in {"Moby Dick": book, "100 million types": ideal_counts(10**8)}.items():
        for law in (lexcount.zipf, lexcount.heaps):
            timing = alternate({"plot": partial(draw, law(counts))}, 3)["plot"]
            figure("Drawing a figure as PNG", f"{law.__name__}, {name}", timing.median, "s")
