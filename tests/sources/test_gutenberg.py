import gzip
from collections import Counter

import pytest
import reference
from lexcount.sources.gutenberg import Stripper
from reading import read, save

HEADERS = "Project Gutenberg headers dropped"
FOOTERS = "Project Gutenberg footers dropped"


def whole(name):
    return reference.book_path(name).read_text(reference.book_encodings()[name])


def book(title, body):
    return (
        f"Header of {title}\n\n*** START OF THE PROJECT GUTENBERG EBOOK {title} ***\n{body}\n"
        f"*** END OF THE PROJECT GUTENBERG EBOOK {title} ***\n\nlicence terms\n"
    )


def test_each_reference_book_follows_the_convention():
    for name, encoding in reference.book_encodings().items():
        path = reference.book_path(name)
        result = read(path, 30_000, encoding=encoding, strip_gutenberg=True)
        assert result.texts == [reference.book(name)], name
        assert result.tallies[HEADERS] == (reference.book(name) != whole(name))
        assert result.file_bytes == path.stat().st_size


@pytest.mark.parametrize(("chunk_bytes", "order"), [(50_000, 1), (1 << 20, -1)])
def test_joined_books_lose_only_headers_and_licences(tmp_path, chunk_bytes, order):
    names = sorted(reference.book_encodings(), key=lambda name: name[::-1])[::order]
    path = save(tmp_path / "all.txt", "".join(map(whole, names)))
    (text,) = read(path, chunk_bytes, strip_gutenberg=True).texts
    assert text.split() == "".join(map(reference.book, names)).split()


def test_a_short_work_between_books_is_kept(tmp_path):
    poem = "Tyger Tyger, burning bright\n" * 50
    path = save(tmp_path / "a.txt", whole("en-alice").join([poem] * 3))
    (text,) = read(path, strip_gutenberg=True).texts
    assert text.split() == reference.book("en-alice").join([poem] * 3).split()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_small_books(tmp_path, newline, pack):
    text = (book("A", "one") + "\ufeff" + book("B", "two")).replace("\n", newline)
    result = read(save(tmp_path / "a.txt", pack(text.encode())), strip_gutenberg=True)
    assert result.texts[0].split() == ["one", "two"]
    assert result.tallies == {HEADERS: 2, FOOTERS: 2}


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("no markers, though Project Gutenberg is named\n*** a rule ***\n", None),
        ("see *** START OF THE BOOK *** and the End of Project Gutenberg\n", None),
        ("header\n***START OF X***\nbody", "\nbody"),
        ("body\n  end of this project gutenberg etext\nlicence", "body\n"),
        (
            "*** START OF X\nbody\n*** START OF Y\nmore\n***END OF THIS",
            "\nbody\n*** START OF Y\nmore\n",
        ),
    ],
)
def test_markers(tmp_path, text, kept):
    assert read(save(tmp_path / "a.txt", text), strip_gutenberg=True).texts == [kept or text]


def test_a_marker_at_any_distance_from_the_end_of_a_block(tmp_path):
    for shift in range(0, 120, 7):
        body = "word " * (3 * 65536 // 5 - 30) + "x" * shift
        path = save(tmp_path / "a.txt", book("A", body) + book("B", body))
        assert read(path, 65536, strip_gutenberg=True).texts == [f"\n{body}\n" * 2]


def test_a_marker_anywhere_about_the_seam_of_two_large_blocks():
    """Blocks with no marker are passed on unjoined, which must not hide a header above one."""
    filler = b"word word\n" * 60_000
    header = b"An e-text of A\n\n*** START OF THE BOOK A ***"
    one = header + b"\none\n*** END OF THE BOOK A ***\n"
    for shift in range(len(one)):
        blocks = [filler, filler + one[:shift], one[shift:] + filler, filler]
        stripper = Stripper(tallies := Counter())
        assert b"".join(stripper.strip(blocks)) == 2 * filler + b"\none\n" + 2 * filler
        assert tallies == {HEADERS: 1, FOOTERS: 1}
        assert stripper.original_offset(3 * len(filler)) == 3 * len(filler) + len(one) - 5


def test_text_is_whole_unless_asked(tmp_path):
    assert read(save(tmp_path / "a.txt", book("A", "one"))).texts == [book("A", "one")]


def test_a_run_of_end_markers_is_one_licence(tmp_path):
    """Each marker once searched a whole window, so megabytes of them took many minutes."""
    path = save(tmp_path / "a.txt", "body\n" + "*** END OF THE X\n" * 1000)
    result = read(path, strip_gutenberg=True)
    assert (result.texts, result.tallies) == (["body\n"], {FOOTERS: 1})


OLD_HEADER = (
    "A made-up header of a Project Gutenberg Etext\n\n"
    "***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\nLegal words.\n"
)
SMALL_PRINT_ENDS = [
    "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.01.01.99*END*",
    "*END THE SMALL PRINT! FOR PUBLIC DOMAIN EBOOKS*Ver.02/11/02*END*",
    "*END THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*\nVer.04.29.93*END*",
    "*END*THE SMALL PRINT!*END*\nMore words\n*** START OF THE PROJECT GUTENBERG EBOOK X ***",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("end", SMALL_PRINT_ENDS)
def test_old_small_print(tmp_path, end, newline):
    text = f"{OLD_HEADER}{end}\n\nred fox\n\nEnd of the Project Gutenberg Etext of Animals\n"
    result = read(save(tmp_path / "a.txt", text.replace("\n", newline)), strip_gutenberg=True)
    assert result.texts[0].split() == ["red", "fox"]
    assert result.tallies == {HEADERS: 1, FOOTERS: 1}


def test_old_books_without_footers_joined(tmp_path):
    body = "red fox\n" * 2000
    text = f"{OLD_HEADER}{SMALL_PRINT_ENDS[0]}\n{body}" * 3
    result = read(save(tmp_path / "a.txt", text), strip_gutenberg=True)
    assert (result.texts[0].split(), result.tallies) == (body.split() * 3, {HEADERS: 3})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("title", ["A LONG\nTITLE", "A VERY\nVERY LONG\nTITLE", "A TITLE\n"])
def test_markers_that_wrap(tmp_path, title, newline):
    text = book("A", "red fox").replace("EBOOK A ", f"EBOOK {title} ").replace("\n ***", "\n***")
    result = read(save(tmp_path / "a.txt", text.replace("\n", newline) * 2), strip_gutenberg=True)
    assert result.texts[0].split() == ["red", "fox"] * 2


def test_a_rule_of_stars_is_not_the_end_of_a_marker(tmp_path):
    text = "*** START OF THE BOOK\n\nred fox\n***\nblue owl"
    assert "red fox" in read(save(tmp_path / "a.txt", text), strip_gutenberg=True).texts[0]
