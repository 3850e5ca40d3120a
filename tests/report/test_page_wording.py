"""A page defines its terms and sets its formulas, and leaves the user's words as they are."""

import re

import lexcount
import pytest
import reference
from lexcount.render.markup import prose
from lexcount.render.terms import terms_used
from lexcount.result import Section, Table


@pytest.mark.parametrize(
    ("plain", "html"),
    [
        ("grows as n^0.81.", "grows as <var>n</var><sup>0.81</sup>."),
        ("r^-α", "<var>r</var><sup>−α</sup>"),
        ("exp(−(τ/e^s)^β)", "exp(−(τ/<var>e</var><sup>s</sup>)<sup>β</sup>)"),
        ("as k^(1 + 1/α)", "as <var>k</var><sup>1 + 1/α</sup>"),
        ("x^2", "x^2"),  # a type, in a table
        ("it favours “x^2”", "it favours “x^2”"),
        ("the file a^b_c <i>", "the file a^b_c &lt;i&gt;"),
    ],
)
def test_powers_are_raised_in_formulas_only(plain, html):
    assert prose(plain) == html


def test_only_the_terms_used_are_defined():
    words = Table("", ["word"], [("entropy",)], searchable=True)
    section = Section("", verdict="Its MAPE is low, as is that of “median”.", tables=[words])
    assert [*terms_used(Section("", parts=[section]))] == ["MAPE"]


def test_a_books_page_leaves_no_abbreviation_or_caret(tmp_path, monkeypatch):
    monkeypatch.setattr("lexcount.render.markup._image", lambda panel: "")
    book = lexcount.read(reference.book_path("en-alice"))
    halves = book.stretch(0, 13_000), book.stretch(13_000, len(book))
    for result in (lexcount.measure_laws(book), lexcount.compare(*halves)):
        lexcount.write_html(result, tmp_path / "page.html")
        main = re.search("<main>(.*)</main>", (tmp_path / "page.html").read_text("utf-8"), re.S)[1]
        body, terms = (re.sub("<.*?>", " ", part) for part in main.split('id="terms"'))
        assert "^" not in body + terms
        abbreviations = set(re.findall(r"\b[A-Z]{2,}\b|[A-Zχ]²", body)) - {"CMU"}
        assert len(abbreviations) > 2
        assert {own for own in abbreviations if own not in terms} == set()
