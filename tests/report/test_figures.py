from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from lexcount import Counts, Text, UsageError
from lexcount.data.overview import rank_frequency
from lexcount.render import lettering
from lexcount.render.drawing import images, lay_out
from lexcount.render.plots import write_plots
from lexcount.render.thinning import visible
from lexcount.result import Labels, Panel, Points
from matplotlib import pyplot

# Matplotlib only warns when it draws an empty box.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_plot_on_the_users_axes_keeps_words_as_text(specimen):
    settings = dict(matplotlib.rcParams)
    figure, ax = pyplot.subplots()
    assert specimen.plot(ax) is ax
    figure.canvas.draw()  # "$x^$" would fail here as mathematics
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_xlabel()) == ("log", "log", "$x^$")
    assert {"<script>alert(1)</script>", "\\x1b[31mred", "_a\\u202eb"} < set(legend_of(ax))
    assert dict(matplotlib.rcParams) == settings


def test_plot_without_axes_draws_every_panel(specimen):
    ax = specimen.plot(panel=1)
    assert ax.figure.axes.index(ax) == 1
    with pytest.raises(UsageError, match="there are"):
        specimen.plot(figure="absent")


def test_a_plunging_rival_does_not_flatten_the_data(specimen):
    assert specimen.plot().get_ylim()[0] > 0.5


def test_without_a_font_characters_show_as_code_points(specimen, monkeypatch):
    base = lettering._fonts()[:1]
    monkeypatch.setattr(lettering, "_fonts", lambda: base)
    monkeypatch.setattr(lettering, "_family", lettering._family.__wrapped__)
    ax = specimen.plot()
    ax.figure.canvas.draw()
    assert ax.get_ylabel() == "‹U+7D05›‹U+6A13›‹U+5922›"


def test_names_of_points_never_overlap():
    x, y = np.random.default_rng(0).random((2, 60))
    names = [f"word{i}" for i in range(60)]
    (ax,) = lay_out(pyplot.figure(), [Panel([Points(x, y), Labels(x, y, names)], "x", "y")])
    boxes = [label.get_window_extent() for label in ax.texts]
    assert 10 < len(boxes) < 60
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_everything_drawn_lies_on_the_sheet(specimen):
    figure = specimen.plot().figure
    drawn = figure.get_tightbbox()
    assert min(drawn.min) >= 0
    assert (drawn.max <= figure.get_size_inches()).all()


def test_files_are_valid_repeatable_and_stay_in_their_folder(specimen, tmp_path):
    svg, pdf, png = paths = write_plots(specimen, tmp_path / "one")
    assert sorted(paths) == sorted(tmp_path.rglob("*.*"))
    assert {path.parent.name for path in paths} == {"one"}
    assert not [node for node in ElementTree.parse(svg).iter() if "script" in node.tag]
    assert pdf.read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in pdf.read_bytes()
    assert pyplot.imread(png).shape[1] == 2700
    assert write_plots(specimen, tmp_path / "two", ["svg"])[0].read_bytes() == svg.read_bytes()


@pytest.mark.parametrize("values", [[], [0], [3], [np.nan, np.inf], [2, 2]])
@pytest.mark.parametrize("log", ["", "xy"])
def test_panels_with_next_to_nothing_still_draw(values, log):
    assert b"</svg>" in images([Panel([Points(values, values)], "x", "y", log=log)], ["svg"])[0]


def test_thinning_bounds_the_points_and_keeps_outliers():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    x[77] = y[77] = 9
    kept = visible(x, y, "", joined=False)
    assert 77 in kept
    assert len(kept) < 1500


def test_rank_frequency_comes_from_the_spectrum_alone():
    counts = Text.from_ids(np.random.default_rng(0).zipf(1.5, 50_000)).counts
    ranks, frequencies = rank_frequency(counts)
    assert (ranks[0], ranks[-1]) == (1, counts.n_types)
    assert (frequencies == counts.frequencies[ranks - 1]).all()

    class Huge(Counts):
        n_types = 10**8 + 1

        def spectrum(self):
            return np.array([1, 10**9]), np.array([10**8, 1])

    ranks, frequencies = rank_frequency(Huge(None, counts.tokenizer, 0))
    assert (len(ranks) <= 400, ranks[-1], frequencies[0]) == (True, 10**8 + 1, 10**9)


def test_counts_and_texts_show_themselves():
    text = Text.from_tokens(["a", "<b>", "a"])
    assert text.plot().lines[0].get_xydata().tolist() == [[1, 2], [2, 1]]
    assert "&lt;b&gt;" in text._repr_html_()
    assert "<img" in text.counts._repr_html_()
