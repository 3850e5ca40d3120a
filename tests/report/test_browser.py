"""Pages as a reader gets them, in headless Chromium."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import lexcount
import matplotlib
import pytest
import reference
from lexcount import Text
from lexcount.render.page import write_html

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def launch():
    names = [os.environ.get("LEXCOUNT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        reference.unavailable("no Chromium on PATH; install it or set LEXCOUNT_CHROMIUM")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        reference.unavailable("playwright is not installed")
    with sync_playwright() as playwright:
        yield lambda **env: playwright.chromium.launch(
            executable_path=program, args=OFFLINE, env={**os.environ, **env}, timeout=0
        )


@pytest.fixture(scope="module")
def browser(launch):
    with launch() as browser:
        yield browser


@contextmanager
def opened(browser, path, width=1100):
    """The page, which must raise no error, show no dialog and ask for nothing."""
    trouble = []
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.set_default_timeout(300_000)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda r: r.url.startswith(("data:", path.as_uri())) or trouble.append(r)
        )
        page.goto(path.as_uri())
        yield page
    assert not trouble


@pytest.fixture(scope="module")
def awkward(specimen, tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "awkward.html"
    counts = Text.from_tokens([*specimen.words, "x" * 500, '"><img src=x>', " The", " The"]).counts
    name = "</title>" + "".join(specimen.words) + "y" * 200
    write_html(specimen, path, counts=counts, title=name, provenance={"Inputs": name})
    return path


def check_whole(browser, path, result):
    """Every figure is there, and nothing sticks out of a phone's screen or a printed page."""
    panels = sum(len(figure.panels) for figure in result.section().all_figures())
    with opened(browser, path, width=340) as page:
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == panels
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        assert page.locator("main > section").first.get_attribute("id") == "findings"
        page.set_viewport_size({"width": 673, "height": 800})  # A4 within its margins
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 673


def test_awkward_words_break_no_layout(browser, awkward, specimen):
    check_whole(browser, awkward, specimen)


def laws_of(name):
    result = lexcount.measure_laws(reference.book_path(name))
    return result, result.counts


def ten_words():
    text = Text.from_tokens("abcdabefgh")
    return lexcount.measure_laws(text), text.counts


def two_books():
    result = lexcount.compare(*map(reference.book_path, ["en-alice", "en-tom-sawyer"]))
    return result, result.counts


@pytest.mark.parametrize(
    "analyse",
    [
        pytest.param(lambda: laws_of("en-tom-sawyer"), id="English"),
        pytest.param(lambda: laws_of("zh-hongloumeng"), id="Chinese", marks=pytest.mark.slow),
        ten_words,
        two_books,
    ],
)
def test_real_reports_are_whole_and_small(browser, tmp_path, analyse):
    result, counts = analyse()
    path = tmp_path / "report.html"
    write_html(result, path, counts=counts)
    assert path.stat().st_size < 3_000_000
    check_whole(browser, path, result)


def test_awkward_words_stay_text(browser, awkward):
    with opened(browser, awkward) as page:
        assert page.locator("script").count() == 1
        assert page.title().startswith("Specimen: </title><script>")
        cells = page.locator("td").all_text_contents()
        assert {"<script>alert(1)</script>", "\\x1b[31mred", '"><img␣src=x>'} < set(cells)
        assert page.locator("#findings bdi").text_content() == "שלום"


def test_search_filters_the_types(browser, awkward):
    with opened(browser, awkward) as page:
        table = page.locator(".searchable").last
        for wanted, found in [(" the", 1), ("紅", 1), ("$x^", 1), ("absent", 0), ("", 10)]:
            table.locator("input").fill(wanted)
            assert table.locator("tbody tr:visible").count() == found


@pytest.mark.skipif(not shutil.which("fc-list"), reason="needs fontconfig, to hide fonts")
def test_a_reader_without_chinese_fonts_sees_code_points(launch, awkward, tmp_path):
    fonts = tmp_path / "fonts"
    fonts.mkdir()
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), fonts)
    settings = tmp_path / "fonts.conf"
    settings.write_text(
        f"<fontconfig><dir>{fonts}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    with launch(FONTCONFIG_FILE=str(settings)) as browser, opened(browser, awkward) as page:
        cells = page.locator("td").all_text_contents()
        assert {"‹U+7D05›‹U+6A13›‹U+5922›", "שלום"} < set(cells)
        page.locator("input").last.fill("紅")
        assert page.locator(".searchable").last.locator("tbody tr:visible").count() == 1
